"""Divisive clustering: split one cluster in two, again and again (Butler 3.2.3)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from songtree.analysis.arrays import Doubles, Indices, groups_of
from songtree.analysis.clustering.corpus import Corpus
from songtree.analysis.clustering.k_models import Partition, settle
from songtree.analysis.hmm.scoring import score
from songtree.analysis.hmm.training import train
from songtree.analysis.threads import thread_map

SplitRule = Literal["gain", "per-frame", "per-unit"]


@dataclass(frozen=True, eq=False)
class Division:
    groups: list[Indices]
    """The units of the clusters left at the end."""
    crown: Doubles
    """A linkage over `groups`. Its heights count the splits backwards: the last is at 1."""


@dataclass(eq=False)
class _Cluster:
    units: Indices
    log_likelihood: float
    cell: tuple[int, int] | None
    """The cell of the crown that names this cluster; the root has none."""
    halves: Partition | None = None


def divide(
    corpus: Corpus,
    k: int,
    seed: int,
    *,
    restarts: int = 1,
    viterbi: bool = False,
    rule: SplitRule = "per-unit",
    report: Callable[[float], None] = lambda done: None,
) -> Division:
    """Split until there are K clusters; going further never changes the earlier splits.

    Butler splits the cluster with the lowest mean log-likelihood "per-unit", which depends on how
    long its units are; "per-frame" does not. Both keep splitting a type that is merely noisy, so
    "gain" tries every cluster and takes the split that adds most likelihood.
    """
    rng = np.random.default_rng(seed)

    def halves_of(cluster: _Cluster) -> Partition:
        if cluster.halves is None:
            part = Corpus(corpus.sequences.take(cluster.units), corpus.training)
            cluster.halves = _bisect(part, rng.spawn(restarts), viterbi)
        return cluster.halves

    @cache
    def urgency(cluster: _Cluster) -> float:
        if rule == "gain":
            # The halves start afresh, so the whole must too, or its longer training would win.
            whole = train(corpus.sequences, [cluster.units], corpus.training, seed=seed)
            return float(halves_of(cluster).log_likelihoods.sum() - whole.log_likelihoods[0])
        lengths = corpus.sequences.lengths[cluster.units]
        return -cluster.log_likelihood / (
            int(lengths.sum()) if rule == "per-frame" else len(lengths)
        )

    # The root has no rival, so its likelihood is never needed.
    clusters = [_Cluster(np.arange(len(corpus)), 0.0, None)]
    crown = np.zeros((k - 1, 4))
    for row in reversed(range(k - 1)):
        chosen = max((cluster for cluster in clusters if len(cluster.units) > 1), key=urgency)
        clusters.remove(chosen)
        if chosen.cell is not None:
            crown[chosen.cell] = k + row
        crown[row, 2] = row + 1
        halves = halves_of(chosen)
        for side, half in enumerate(groups_of(halves.labels)):
            clusters.append(_Cluster(chosen.units[half], halves.log_likelihoods[side], (row, side)))
        report(1 - row / (k - 1))
    for leaf, cluster in enumerate(clusters):
        if cluster.cell is not None:
            crown[cluster.cell] = leaf
    return Division([cluster.units for cluster in clusters], crown)


def _bisect(corpus: Corpus, draws: list[np.random.Generator], viterbi: bool) -> Partition:
    """The half most like a random unit against the rest, then K-models with K = 2."""

    def run(rng: np.random.Generator) -> Partition:
        founder, seed = rng.integers(len(corpus), size=1), int(rng.integers(2**31))
        model = train(corpus.sequences, [founder], corpus.training, seed=seed).models
        likeliest = np.argsort(-score(model, corpus.sequences)[:, 0], kind="stable")
        labels = np.zeros(len(corpus), np.int64)
        labels[likeliest[: len(corpus) // 2]] = 1
        return settle(corpus, labels, seed, viterbi=viterbi)

    return max(thread_map(run, draws), key=lambda halves: halves.log_likelihoods.sum())
