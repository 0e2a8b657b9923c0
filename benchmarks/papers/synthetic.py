"""The experiments on Butler's synthetic mixture, with the presets' own models and methods."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from benchmarks.papers.drawing import draw
from songtree.analysis import selection
from songtree.analysis.agreement import Contingency
from songtree.analysis.arrays import Indices, Sequences
from songtree.analysis.mixture import random_mixture, sample_mixture
from songtree.analysis.stability import split_half_dissimilarity
from songtree.pipeline import curves
from songtree.pipeline.checks.bic import BicSurface, surface
from songtree.pipeline.engine import clusterer_of, corpus_of
from songtree.pipeline.findings import Chart, HeatMap
from songtree.pipeline.recipes import preset_recipe
from songtree.pipeline.settings import ClusterMethod, Recipe
from songtree.progress import silent

CLEAR_VARIANCE = 0.03
MOST_K, MOST_STATES = 8, 7
BUTLERS = preset_recipe("butler-whale").but(method="k-models")
# The mixture is features already, with none of the deltas and extras of `auto`'s own.
OURS = preset_recipe("auto").but(method="k-models", features="pca", deltas=0)


def mixture(seed: int, k: int, variance: float, count: int) -> tuple[Sequences, Indices]:
    rng = np.random.default_rng(seed)
    return sample_mixture(random_mixture(k, variance, rng), count, rng)


def _methods_over(x_title: str, x: Sequence[float], cases: Sequence[tuple[int, float]]) -> Chart:
    # K is given, and Butler re-estimates distances only in order to choose it.
    recipe, methods, runs = BUTLERS.but(reestimate_at=0), get_args(ClusterMethod), 20
    scores = np.zeros((len(methods), len(cases), runs))
    for case, run in np.ndindex(len(cases), runs):
        k, variance = cases[case]
        units, sources = mixture(run, k, variance, 100)
        for index, method in enumerate(methods):
            (found,) = clusterer_of(recipe, method).partitions(corpus_of(units, recipe), [k], run)
            scores[index, case, run] = Contingency(sources, found).agreement().butler
    series = [curves.range_line(name, x, own) for name, own in zip(methods, scores, strict=True)]
    return Chart(kind="lines", title="", x_title=x_title, y_title="Butler's score", series=series)


def methods() -> None:
    variances, ks = [0.05, 0.1, 0.2, 0.35, 0.5], [2, 5, 10, 20]
    panels = {
        "K = 5": _methods_over("Variance σ²", variances, [(5, v) for v in variances]),
        "σ² = 0.1": _methods_over("Clusters K", ks, [(k, 0.1) for k in ks]),
    }
    draw("butler-3.2", "Methods on 100 synthetic items: mean and range of 20 runs", panels)


def _surface(units: Sequences, recipe: Recipe) -> HeatMap:
    numbers = surface(corpus_of(units, recipe), recipe, MOST_K, MOST_STATES, silent)
    figure = BicSurface().findings(numbers, 1).figures[0]
    assert isinstance(figure, HeatMap)
    return figure


def recovery() -> None:
    """How often each paper's rule finds the true sizes, and the mean of the BIC surfaces."""
    ks, panels = range(2, MOST_K + 1), {}
    sets = [mixture(seed, 5, CLEAR_VARIANCE, 200)[0] for seed in range(10)]
    print(f"\nrecovery: K = Q = 5, variance {CLEAR_VARIANCE}, 200 items, 10 seeds")
    for name, recipe in (
        ("As published", BUTLERS),
        ("As published, but N is all units", BUTLERS.but(bic_units="all")),
        ("songtree's", OURS),
    ):
        maps = [_surface(units, recipe.but(seed=seed)) for seed, units in enumerate(sets)]
        scores = np.array([each.z for each in maps], float)
        peaks = [
            (int(k) + 1, int(q) + 1)
            for _, q, k in np.argwhere(scores == scores.max(axis=(1, 2), keepdims=True))
        ]
        print(f"  {name}: BIC finds K and Q for {peaks.count((5, 5))}: {peaks}")
        print(f"  {name}: with Q = 5, K is {(scores[:, 4].argmax(axis=1) + 1).tolist()}")
        print(f"  {name}: with K = 5, Q is {(scores[:, :, 4].argmax(axis=1) + 1).tolist()}")
        panels[name] = maps[0].model_copy(update={"z": scores.mean(axis=0).tolist()})
    for name, recipe in ("As published", BUTLERS), ("songtree's", OURS):
        by_halves = []
        for seed, units in enumerate(sets):
            corpus = corpus_of(units, recipe)
            found = split_half_dissimilarity(corpus, clusterer_of(recipe), ks, 5, seed)
            by_halves.append(selection.least_dissimilar(ks, found))
        print(f"  {name}: dissimilarity finds K for {by_halves.count(5)}: {by_halves}")
    draw("butler-4.2", "BIC surface by K-models, K = Q = 5: mean of 10 synthetic sets", panels)
