"""Wall-clock time."""

import time
from collections.abc import Callable


def seconds(job: Callable[[], object], best_of: int = 1) -> float:
    """The best of several leaves out compilation and other programs' bursts."""
    times = []
    for _ in range(best_of):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)
