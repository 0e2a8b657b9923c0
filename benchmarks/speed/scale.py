"""Time and memory up to 100,000 units, and what landmarks lose against the exact tree."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
from sklearn.metrics import v_measure_score

from benchmarks.data import DATA, clustered, read_task
from benchmarks.timing import seconds
from songtree.analysis import tree
from songtree.pipeline.clustering import cluster
from songtree.pipeline.recipes import LANDMARKS
from songtree.pipeline.result import Clustering
from songtree.pipeline.settings import ClusterSettings

TABLE = DATA / "bengalese-bird0" / "task.csv"
RARE = 0.005


def _cost(count: int, landmarks: int | None) -> tuple[float, float, int]:
    """The finch's syllables again and again, with their edges moved by up to 3 ms."""
    real = read_task(TABLE).spans
    shifts_s = np.random.default_rng(0).uniform(-0.003, 0.003, (count, 2)).tolist()
    spans = [
        replace(span, onset_s=span.onset_s + early_s, offset_s=span.offset_s + late_s)
        for span, (early_s, late_s) in zip(real * 14, shifts_s, strict=False)
    ]
    settings, used = ClusterSettings(preset="songbird", landmarks=landmarks), []
    cluster(spans[:300], ClusterSettings(preset="songbird", landmarks=200))
    time_s = seconds(lambda: used.append(cluster(spans, settings).recipe.landmarks))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time_s, peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024), used[0]


def costs() -> None:
    times_s = []
    for count, landmarks in (20_000, None), (10_000, LANDMARKS), (100_000, None):
        with ProcessPoolExecutor(1, get_context("forkserver")) as fresh:
            time_s, peak_gb, used = fresh.submit(_cost, count, landmarks).result()
        print(f"{count:,} units, {used:,} landmarks: {time_s:.0f} s, at most {peak_gb:.1f} GB")
        times_s.append(time_s)
    print(f"  100,000 take {times_s[2] / times_s[1]:.1f} times as long as 10,000")


def losses() -> None:
    task = read_task(TABLE)
    labels, k = np.array(task.labels), len(set(task.labels))
    for given in k, None:
        means = [
            np.mean(
                [
                    v_measure_score(labels, clustered(task, "songbird", given, seed, landmarks))
                    for seed in range(3)
                ]
            )
            for landmarks in (0, LANDMARKS)
        ]
        name = "given" if given else "chosen"
        print(f"V-measure, K {name}, 3 seeds: exact {means[0]:.3f}, landmarks {means[1]:.3f}")


def _rare_scores(found: Clustering, count: int) -> tuple[float, float]:
    """The F1 of the best branch, and of the best cluster, for the first `count` spans."""
    hits = (found.kept < count).tolist()
    for left, right in found.linkage[:, :2].astype(int).tolist():
        hits.append(hits[left] + hits[right])
    sizes = np.append(np.ones(len(found.kept)), found.linkage[:, 3])
    scores = 2 * np.array(hits) / (sizes + count)
    return scores.max(), scores[tree.cut(found.linkage, found.k)].max()


def rare_types() -> None:
    task = read_task(TABLE)
    labels = np.array(task.labels)
    print(f"Each type in turn thinned to {RARE:.1%}; F1 of its best branch / cluster at chosen K:")
    for name in np.unique(labels):
        own, rest = np.flatnonzero(labels == name), np.flatnonzero(labels != name)
        few = np.random.default_rng(0).permutation(own)[: round(RARE * len(rest) / (1 - RARE))]
        spans = [task.spans[at] for at in (*few, *rest)]
        scores = []
        for landmarks in 0, LANDMARKS:
            found = cluster(spans, ClusterSettings(preset="songbird", landmarks=landmarks))
            scores.append("{:.2f} / {:.2f}".format(*_rare_scores(found, len(few))))
        print(f"  type {name}: exact {scores[0]}, landmarks {scores[1]}", flush=True)


def main() -> None:
    print()
    costs()
    losses()
    rare_types()
