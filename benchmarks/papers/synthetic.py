"""The experiments on Butler's synthetic mixture, with the methods as published."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from benchmarks.papers.drawing import draw
from songtree.analysis import selection, sizing
from songtree.analysis.agreement import Contingency
from songtree.analysis.arrays import Doubles, Indices
from songtree.analysis.clustering.corpus import Corpus
from songtree.analysis.clustering.methods import Clusterer
from songtree.analysis.hmm.training import Training
from songtree.analysis.mixture import random_mixture, sample_mixture
from songtree.analysis.stability import split_half_dissimilarity
from songtree.pipeline import curves
from songtree.pipeline.engine import clusterer_of
from songtree.pipeline.findings import Chart, HeatMap, Mark
from songtree.pipeline.recipes import preset_recipe
from songtree.pipeline.settings import ClusterMethod

K_MODELS = Clusterer("k-models", restarts=8)
CLEAR_VARIANCE = 0.03


def mixture(seed: int, k: int, variance: float, count: int) -> tuple[Corpus, Indices]:
    rng = np.random.default_rng(seed)
    units, sources = sample_mixture(random_mixture(k, variance, rng), count, rng)
    return Corpus(units, Training(units.variance)), sources


def _methods_over(x_title: str, x: Sequence[float], cases: Sequence[tuple[int, float]]) -> Chart:
    methods, runs = get_args(ClusterMethod), 20
    scores = np.zeros((len(methods), len(cases), runs))
    for case, run in np.ndindex(len(cases), runs):
        k, variance = cases[case]
        corpus, sources = mixture(run, k, variance, 100)
        for index, method in enumerate(methods):
            (found,) = Clusterer(method).partitions(corpus, [k], run)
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


def _surface(corpus: Corpus, clusterer: Clusterer, ks: range, states: range, seed: int) -> Doubles:
    rows = []
    for count in states:
        sized = Corpus(corpus.sequences, replace(corpus.training, states=count))
        likelihoods = sizing.partition_likelihoods(
            sized, clusterer.partitions(sized, ks, seed), seed
        )
        rows.append(selection.bic(likelihoods, np.array(ks) * sizing.model_size(sized), len(sized)))
    return np.array(rows)


def bic_curves() -> None:
    sizes = range(1, 10)
    corpus, sources = mixture(0, 5, CLEAR_VARIANCE, 200)
    surface = _surface(corpus, K_MODELS, sizes, sizes, 0)
    one = np.flatnonzero(sources == 0)
    (likelihoods,) = sizing.grown_likelihoods(corpus, [one], sizes[-1])
    scores = selection.bic(likelihoods, [sizing.model_size(corpus, q) for q in sizes], len(one))
    over_states = Chart(
        kind="lines",
        title="",
        x_title="States Q",
        y_title="BIC",
        series=[curves.line("BIC", sizes, scores)],
        marks=[Mark(name="Peak", x=selection.peak(sizes, scores))],
    )
    panels = {"Q held at 5": curves.bic_chart(sizes, surface[4]), "One cluster": over_states}
    draw("butler-4.1", "BIC on a synthetic mixture with K = Q = 5", panels)
    heat_map = HeatMap(
        title="",
        x_title="Clusters K",
        y_title="States Q",
        z_title="BIC",
        x=list(sizes),
        y=list(sizes),
        z=surface.tolist(),
    )
    draw("butler-4.2", "BIC surface, synthetic, K = Q = 5", {"K-models, best of 8": heat_map})


def recovery() -> None:
    """How often each paper's rule finds the true sizes, with our K-models and with theirs."""
    sizes, ks = range(3, 8), range(2, 9)
    corpora = [mixture(seed, 5, CLEAR_VARIANCE, 200)[0] for seed in range(10)]
    print(f"\nrecovery: K = Q = 5, variance {CLEAR_VARIANCE}, 200 items, 10 seeds")
    for name, clusterer in (
        ("songtree's K-models", clusterer_of(preset_recipe("auto"), "k-models")),
        ("published K-models, best of 8", K_MODELS),
    ):
        by_bic, by_halves = [], []
        for seed, corpus in enumerate(corpora):
            surface = _surface(corpus, clusterer, sizes, sizes, seed)
            by_bic.append(tuple(selection.peak(sizes, surface.max(axis=axis)) for axis in (0, 1)))
            found = split_half_dissimilarity(corpus, clusterer, ks, 5, seed)
            by_halves.append(selection.least_dissimilar(ks, found))
        print(f"  {name}: BIC finds K and Q for {by_bic.count((5, 5))}: {by_bic}")
        print(f"  {name}: dissimilarity finds K for {by_halves.count(5)}: {by_halves}")
