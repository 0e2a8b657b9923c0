"""How text is put together and ordered for people."""

import re

MAX_NAME_LENGTH = 500


def count(number: int, noun: str) -> str:
    """`1 unit`, `2,470 units`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def natural_order(text: str) -> tuple[list[str | int], str]:
    """A sort key that puts `S2` before `S10`."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], text
