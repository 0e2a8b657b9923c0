"""Reading a table that says where, when and whom each recording is of."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from songtree.errors import InputError
from songtree.formats import columns, sheets
from songtree.formats.matching import Matcher, is_audio_name
from songtree.wording import MAX_NAME_LENGTH

MAX_FIELDS = 200
_NOT_AVAILABLE = frozenset({"NA", "NaN", "#N/A"})
_NAMING = re.compile(r"name|sound|clip|track|(file|recording|rec)(id|no|nr|number)")


@dataclass(frozen=True)
class SheetReading:
    """What the user has settled about a sheet. The rest is worked out from the sheet."""

    file_column: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    keep_na: bool = False


@dataclass
class Metadata:
    parts: list[str]
    """The sheets of a workbook."""
    part: str
    notes: list[str]
    matches: dict[str, int]
    """For each column, how many recordings it names."""
    file_column: str | None = None
    problem: str | None = None
    """Why nothing can be imported as things stand."""
    values: dict[str, dict[str, str]] = field(default_factory=dict)
    """Each listed recording's values by column, as text, without the empty ones."""
    unmatched: dict[str, int] = field(default_factory=dict)
    """The names that are no recording's, each with its first row."""
    na_cells: int = 0


def field_key(name: str) -> str:
    """Names with the same key, such as `Site` and `site`, are one column."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Spellings:
    """Gives a column's name as it was first spelt."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known = dict.fromkeys(known)
        self._by_key = {field_key(name): name for name in reversed(self._known)}

    def __call__(self, name: str) -> str:
        if name in self._known:
            return name
        return self._by_key.setdefault(field_key(name), " ".join(name.split()))


@dataclass
class _Evidence:
    """How a column fares as the one that names the recordings."""

    name: str
    named: dict[int, list[str]]
    """By row, the recordings that its cell could mean."""
    weight: int
    """1 each for a heading and for cells that say "file", or -1 if it only counts the rows."""

    @property
    def recordings(self) -> int:
        return len({each for found in self.named.values() for each in found})

    def contradicts(self, other: "_Evidence") -> bool:
        return any(
            row not in other.named or set(found).isdisjoint(other.named[row])
            for row, found in self.named.items()
        )


def read_metadata(
    path: Path,
    name: str,
    recordings: Mapping[str, str],
    reading: SheetReading,
    fields: Iterable[str] = (),
) -> Metadata:
    """`recordings` gives each name that a recording goes by its present name. `fields` are the
    columns that the project has, whose spelling wins.

    A field log often covers more recordings than a project has, so rows for others are only listed.
    """
    matcher = Matcher(set(recordings.values()))
    others = Matcher(recordings)

    @cache
    def meant(cell: str) -> list[str]:
        exact = [cell] if cell in recordings else []
        found = exact or matcher.candidates(cell) or others.candidates(cell)
        return sorted({recordings[each] for each in found})

    def is_header(cells: list[str]) -> bool:
        if reading.file_column in cells:
            return True
        return bool(columns.find("file_column", cells)) and not any(map(meant, cells))

    text = sheets.open_text(path, name, reading.encoding)
    sheet = (
        sheets.text_sheet(text, is_header)
        if text
        else sheets.workbook_sheet(path, name, is_header, reading.sheet)
    )
    records = list(sheet.records)
    evidence = [
        _Evidence(
            column,
            {row: meant(cells[i]) for row, cells in records if cells[i] and meant(cells[i])},
            _weight(column, [cells[i] for _, cells in records if cells[i]]),
        )
        for i, column in enumerate(sheet.columns)
    ]
    found = Metadata(sheet.parts, sheet.part, sheet.notes, {e.name: e.recordings for e in evidence})
    try:
        key = _choose(name, evidence, reading.file_column)
        if not sheet.has_header or meant(key.name):
            raise InputError(f"{name} needs a first row that names its columns.")
        found.file_column = key.name
        _collect(found, name, records, evidence, key, Spellings(fields), keep_na=reading.keep_na)
    except InputError as error:
        found.problem, found.values = str(error), {}
    return found


def _weight(column: str, cells: list[str]) -> int:
    says_file = bool(columns.find("file_column", [column]))
    weight = says_file + (2 * sum(map(is_audio_name, cells)) > len(cells))
    if weight or _NAMING.fullmatch(columns.key(column)):
        return weight
    # Small whole numbers under any other heading name 1.wav and 2.wav only by chance.
    is_count = all(cell.isdecimal() and len(cell) <= 4 for cell in cells)
    return -1 if cells and is_count else 0


def _choose(name: str, evidence: list[_Evidence], wanted: str | None) -> _Evidence:
    if wanted is not None:
        chosen = next((each for each in evidence if each.name == wanted), None)
        if chosen is None:
            names = ", ".join(each.name for each in evidence)
            raise InputError(f"{name} has no column “{wanted}”. It has: {names}.")
        return chosen
    fitting = [each for each in evidence if each.named]
    if not fitting:
        likeliest = max(evidence, key=lambda each: each.weight)
        if likeliest.weight > 0:
            return likeliest
        raise InputError(
            f"{name} names none of the recordings. It needs a column of their file names."
        )
    best = max(fitting, key=lambda each: (each.weight, each.recordings))
    rivals = [
        each
        for each in evidence
        if each.weight > max(best.weight, 0)
        or (each.weight == best.weight and each.contradicts(best))
        or (best.weight < 2 and each.weight >= 0 and each.recordings > best.recordings)
    ]
    if rivals or best.weight < 0:
        choice = " or ".join(f"“{each.name}”" for each in [best, *rivals][:4])
        doubt = f"It could be {choice}" if rivals else f"{choice} fits, but perhaps only by chance"
        raise InputError(
            f"{name}: which column names the recordings? {doubt}. Choose it (file_column)."
        )
    return best


def _collect(
    found: Metadata,
    name: str,
    records: list[sheets.Record],
    evidence: list[_Evidence],
    key: _Evidence,
    spelt: Spellings,
    *,
    keep_na: bool,
) -> None:
    at = evidence.index(key)
    # R and pandas write row numbers under no heading, and those say nothing about a recording.
    skipped = {at, *([0] if evidence[0].name == "Column 1" and evidence[0].weight < 0 else [])}
    kept = {i: spelt(each.name) for i, each in enumerate(evidence) if i not in skipped}
    for row, cells in records:
        if row not in key.named:
            found.unmatched.setdefault(cells[at], row)
            continue
        recording, *others = key.named[row]
        if others:
            raise InputError(
                f"{name}, row {row}: “{cells[at]}” could be any of "
                f"{', '.join(key.named[row][:5])}. Give its folder too."
            )
        values = found.values.setdefault(recording, {})
        for i, column in kept.items():
            found.na_cells += (is_na := cells[i] in _NOT_AVAILABLE)
            if not (cell := cells[i]) or (is_na and not keep_na):
                continue
            if max(len(cell), len(column)) > MAX_NAME_LENGTH or "\0" in cell + column:
                raise InputError(
                    f"{name}, row {row}: “{column[:40]}” is not text of at most "
                    f"{MAX_NAME_LENGTH} characters."
                )
            if values.setdefault(column, cell) != cell:
                raise InputError(
                    f"{name}, row {row}: “{column}” of {recording} is given as both "
                    f"“{values[column]}” and “{cell}”."
                )
        if len(values) > MAX_FIELDS:
            raise InputError(f"{name} has more than {MAX_FIELDS} columns.")
    if not found.values:
        raise InputError(f"{name} names none of the recordings in its column “{key.name}”.")
