"""Score every method on every task, and print the means by group.

The other methods' labels are kept in benchmarks/out/quality; delete it to run them again.
"""

import argparse
import csv
import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score, v_measure_score

from benchmarks.data import DATA, Task, clustered, read_task
from benchmarks.quality import peers
from songtree.analysis.arrays import Indices
from songtree.presets import Preset

OUT = Path(__file__).parents[1] / "out" / "quality"


def ours(task: Task, preset: Preset, seed: int) -> Iterator[tuple[str, Indices]]:
    run = cache(partial(clustered, task, seed=seed))
    for name, used in ("songtree", preset), ("songtree auto", "auto"):
        yield f"{name}, K given", run(used, len(set(task.labels)))
        yield f"{name}, K chosen", run(used, None)


def others(task: Task, name: str, preset: Preset, seeds: range) -> Iterator[tuple[str, Indices]]:
    k = len(set(task.labels))
    levels = cache(partial(peers.spectrograms, task.spans, preset))
    points = cache(lambda seed: peers.embed(levels(), seed))
    warped = cache(lambda: peers.ward(peers.warping_distances(levels()), k))
    butler: Preset = "butler-speech" if preset == "speech" else "butler-whale"
    methods: dict[str, Callable[[int], Indices]] = {
        "Butler's recipe, K given": partial(clustered, task, butler, k),
        "UMAP + Ward, K given": lambda seed: peers.ward(points(seed), k),
        "DTW + Ward, K given": lambda seed: warped(),
        "UMAP + HDBSCAN, K chosen": lambda seed: peers.hdbscan(points(seed)),
    }
    for seed in seeds:
        path = OUT / f"{name}-{seed}.json"
        if not path.exists():
            found = {method: run(seed).tolist() for method, run in methods.items()}
            path.write_text(json.dumps(found), encoding="utf-8")
        for method, labels in json.loads(path.read_bytes()).items():
            yield method, np.array(labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only-songtree", action="store_true", help="skip the other methods")
    arguments = parser.parse_args()
    seeds = range(arguments.seeds)
    OUT.mkdir(parents=True, exist_ok=True)
    with (DATA / "tasks.csv").open(encoding="utf-8") as file:
        rows: list[dict[str, Any]] = list(csv.DictReader(file))
    by_group: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    near: dict[str, int] = defaultdict(int)
    for row in rows:
        task, scores = read_task(DATA / row["table"]), defaultdict(list)
        results = [result for seed in seeds for result in ours(task, row["preset"], seed)]
        if not arguments.only_songtree:
            results += others(task, row["task"], row["preset"], seeds)
        for method, labels in results:
            agreement = [of(task.labels, labels) for of in (v_measure_score, adjusted_rand_score)]
            scores[method].append([*agreement, len(set(labels[labels >= 0]))])
        classes = len(set(task.labels))
        print(f"{row['task']}: {len(task.labels)} units, {classes} classes", flush=True)
        for method, found in scores.items():
            v, ari, k = np.mean(found, axis=0)
            spread = np.std(found, axis=0)[0]
            print(f"  {method:26} V {v:.3f} ± {spread:.3f}  ARI {ari:.3f}  K {k:.1f}")
            by_group[method][row["group"]].append([v, ari, k])
            near[method] += bool(classes / 1.5 <= k <= classes * 1.5)

    groups = sorted({row["group"] for row in rows})
    print(f"\n| V-measure / ARI / K | {' | '.join(groups)} |\n|{'---|' * (len(groups) + 1)}")
    for method, means in by_group.items():
        cells = ["{:.3f} / {:.2f} / {:.0f}".format(*np.mean(means[g], axis=0)) for g in groups]
        print(f"| {method} | {' | '.join(cells)} |")
    for method, count in near.items():
        if method.endswith("chosen"):
            print(f"{method}: within a factor of 1.5 on {count} of {len(rows)} tasks")


if __name__ == "__main__":
    main()
