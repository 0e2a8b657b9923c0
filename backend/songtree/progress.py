"""How long computations say where they are."""

from collections.abc import Callable

Progress = Callable[[str, float], None]
"""Called with the stage, in a biologist's words, and the share of the whole job done (0 to 1)."""


def silent(stage: str, done: float) -> None:
    """Report to nobody."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """Let one step report from 0 to 1 while it fills `start` to `end` of the whole job."""
    return lambda stage, done: progress(stage, start + (end - start) * done)
