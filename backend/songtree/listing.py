"""Several things in one phrase."""

from collections.abc import Iterable


def joined(phrases: Iterable[str]) -> str:
    """`a`, `a and b`, `a, b and c`."""
    parts = list(phrases)
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
