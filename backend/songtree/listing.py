"""Several things in one phrase."""

from collections.abc import Iterable


def listed(items: Iterable[str], most: int = 5) -> str:
    """`a`, `a and b`, `a, b and c`; past `most` of them, `a, b and 7 more`."""
    shown = list(items)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
