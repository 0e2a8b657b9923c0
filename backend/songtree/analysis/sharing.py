"""Letting several processes, which see one folder, work on one computation.

Each runs the same code from the same seed. Where that code calls `shared_map`, a process computes
the pieces that no other has taken, and reads the rest. A piece is taken by locking its file, so the
pieces of a process that dies fall to the others, and none has to wait for any to come or stay.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from songtree.analysis.threads import inside_map, thread_map

Job = TypeVar("Job")
Piece = NDArray[Any]

_PATIENCE_S = 30
_stages: ContextVar[Iterator[Path] | None] = ContextVar("stages", default=None)


@contextmanager
def sharing(folder: Path, separator: str = "/") -> Iterator[None]:
    token = _stages.set(Path(f"{folder}{separator}{number}") for number in itertools.count())
    try:
        yield
    finally:
        _stages.reset(token)


def optional() -> AbstractContextManager[None]:
    """Around maps that some processes pass over, so that all still agree on those that follow."""
    stages = _stages.get()
    return nullcontext() if stages is None or inside_map() else sharing(next(stages), "-")


def is_shared() -> bool:
    """Maps inside a piece belong to that piece."""
    return _stages.get() is not None and not inside_map()


def as_record(**arrays: Piece) -> Piece:
    """Several arrays as one piece. Its `item()` gives them back, in order."""
    fields = [(name, array.dtype, array.shape) for name, array in arrays.items()]
    return np.array(tuple(arrays.values()), fields)


def shared_map(
    function: Callable[[Job], Piece],
    jobs: Sequence[Job],
    report: Callable[[float], None] = lambda done: None,
) -> list[Piece]:
    """Like `thread_map`, for jobs that each return one array and change nothing.

    Whether it is called, and with which jobs, must not depend on threads or the clock, nor,
    outside `optional`, on a cache.
    """
    stages = _stages.get()
    if stages is None or inside_map() or len(jobs) < 2:
        return thread_map(function, jobs, report)
    folder = next(stages)
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{index}.npy" for index in range(len(jobs))]

    def compute(index: int) -> None:
        if not paths[index].exists():
            unfinished = folder / f"{uuid4().hex}.npy"
            np.save(unfinished, function(jobs[index]))
            unfinished.replace(paths[index])

    def take(index: int, wait_s: float = 0) -> None:
        with suppress(Timeout), FileLock(paths[index].with_suffix(".lock"), timeout=wait_s):
            compute(index)

    def collect(index: int) -> Piece:
        take(index, patience_s)
        compute(index)
        return np.asarray(np.load(paths[index], mmap_mode="r"))

    started = monotonic()
    thread_map(take, range(len(jobs)), report)
    # Only a process that hangs, rather than dies, uses this up.
    patience_s = _PATIENCE_S + monotonic() - started
    return thread_map(collect, range(len(jobs)))
