"""Spreading independent jobs over the cores. No result depends on how many there are."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_limit: ContextVar[int | None] = ContextVar("thread_limit", default=None)
_inside: ContextVar[bool] = ContextVar("inside_map", default=False)


def inside_map() -> bool:
    """Whether this is one of several jobs of a `thread_map`, however many threads there are."""
    return _inside.get()


def thread_count() -> int:
    """The limit in force, or else the number of cores that this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return _limit.get() or (len(affinity(0)) if affinity else os.cpu_count() or 1)


@contextmanager
def limit_threads(count: int) -> Iterator[None]:
    token = _limit.set(count)
    try:
        yield
    finally:
        _limit.reset(token)


def thread_map(
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    report: Callable[[float], None] = lambda done: None,
) -> list[Result]:
    """Do the jobs in parallel, and `report` the share done from the calling thread.

    A map inside a job stays on that job's thread.
    """

    def run(job: Job) -> Result:
        token = _inside.set(_inside.get() or len(jobs) > 1)
        try:
            return function(job)
        finally:
            _inside.reset(token)

    def collect(results: Iterator[Result]) -> list[Result]:
        collected = []
        for result in results:
            collected.append(result)
            report(len(collected) / len(jobs))
        return collected

    threads = min(thread_count(), len(jobs))
    if threads <= 1:
        return collect(map(run, jobs))
    pool = ThreadPoolExecutor(threads, initializer=_limit.set, initargs=(1,))
    try:
        return collect(pool.map(run, jobs))
    finally:
        pool.shutdown(cancel_futures=True)
