"""Redraw the papers' figures into benchmarks/out/papers, and print their numbers."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.data import DATA
from benchmarks.papers import recordings, synthetic
from songtree.analysis.threads import limit_threads, thread_count

PARTS: dict[str, Callable[[Path], None]] = {
    "synthetic-methods": lambda data: synthetic.methods(),
    "recovery": lambda data: synthetic.recovery(),
    "bic": recordings.bic_over_k,
    "features": recordings.features,
    "methods": recordings.methods,
    "dissimilarity": recordings.dissimilarity,
    "dissimilarity-resolved": recordings.dissimilarity_resolved,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of labelled sets")
    parser.add_argument("--threads", type=int, default=thread_count())
    arguments = parser.parse_args()
    with threadpool_limits(1), limit_threads(arguments.threads):
        for name in arguments.only:
            start = time.perf_counter()
            PARTS[name](arguments.data)
            print(f"({name} took {time.perf_counter() - start:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
