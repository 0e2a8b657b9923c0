"""The errors that users see."""

from collections.abc import Mapping, Sequence
from typing import Any


class InputError(ValueError):
    """Something is wrong with what the user gave us.

    The message is shown as it stands, so it names the file, the row and the cause in plain words.
    """


class NotFoundError(InputError):
    """The thing asked for does not exist, or no longer does."""


class ConflictError(InputError):
    """The request was made from a view of the data that is no longer true."""


class ForbiddenError(InputError):
    """This person may not do that."""


class ThrottledError(InputError):
    """Too many tries in too short a time."""


def explain(errors: Sequence[Mapping[str, Any]]) -> str:
    """The first few of pydantic's validation errors, as one line."""
    lines = []
    for error in errors[:3]:
        where = ".".join(str(part) for part in error["loc"] if part not in ("body", "query"))
        lines.append(f"{where}: {error['msg'].removeprefix('Value error, ')}".removeprefix(": "))
    return "; ".join(lines)
