"""How text is put together and ordered for people."""

import re
from collections.abc import Iterable, Sequence

MAX_NAME_LENGTH = 500


def count(number: int, noun: str) -> str:
    """`1 unit`, `2,470 units`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def natural_order(text: str) -> tuple[list[str | int], str]:
    """A sort key that puts `S2` before `S10`."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text


def listed(items: Sequence[object], most: int = 10) -> str:
    """`a, b, c`, or `a, b and 1,200 more`."""
    shown = ", ".join(map(str, items[:most]))
    return f"{shown} and {len(items) - most:,} more" if len(items) > most else shown


def joined(phrases: Iterable[str]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    parts = list(phrases)
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def exact(value: float) -> str:
    """With all its digits and no more."""
    return f"{value + 0.0:,.10g}".replace("-", "−")


def rounded(value: float) -> float:
    """To two digits, as a person would write a setting."""
    return float(f"{value:.2g}")
