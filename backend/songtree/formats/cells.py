"""Text and numbers as they stand in the cells of a table."""

import math
import re

MISSING = frozenset({"", "na", "nan", "n/a", "#n/a", "null", "none", "-", "–"})

_FORMULA = re.compile(r"""['\s]*[=+\-@]|'+\"""")
_HARMLESS = re.compile(r"[-+]?\d+(\.\d+)?([eE][-+]?\d+)?|[-+]")
_TO_SYMBOLS = str.maketrans("\t\n\r", "␉␊␍")
_FROM_SYMBOLS = str.maketrans("␉␊␍", "\t\n\r")

_CLOCK = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):([0-5]?\d(?:[.,]\d+)?)")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_MARKED_THOUSANDS = re.compile(
    r"\d{1,3}(?:(,\d{3})+\.\d*|(?:\.\d{3})+,\d*|(,\d{3}){2,}|(?:\.\d{3}){2,})"
)


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def guard_unquoted(text: str) -> str:
    """Guard text for Raven and Audacity, whose files cannot quote a tab or a line break."""
    text = text.translate(_TO_SYMBOLS)
    return f"'{text}" if text.lstrip().startswith('"') else guard(text)


def unguard(cell: str) -> str:
    """Undo `guard` and `guard_unquoted`."""
    if cell.startswith("'") and (cell.startswith("'\"") or guard(cell[1:]) == cell):
        cell = cell[1:]
    return cell if cell.isascii() else cell.translate(_FROM_SYMBOLS)


def number(cell: str) -> float | None:
    """The finite number in a cell, with a decimal point or comma, or as [h:]m:s in seconds."""
    try:
        value = float(cell.replace(",", "."))
    except ValueError:
        if clock := _CLOCK.fullmatch(cell):
            hours, minutes, seconds = clock.groups("0")
            return 3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", "."))
        if marked := _MARKED_THOUSANDS.fullmatch(cell):
            return number(cell.replace("," if marked[1] or marked[2] else ".", ""))
        joined = _SPACED_THOUSANDS.sub("", cell)
        return number(joined) if joined != cell else None
    return value if math.isfinite(value) and "_" not in cell else None
