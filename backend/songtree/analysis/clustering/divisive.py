"""Divisive clustering: split one cluster in two, again and again (Butler 3.2.3)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import numpy as np

from songtree.analysis.arrays import Doubles, Indices, groups_of
from songtree.analysis.clustering.corpus import Corpus
from songtree.analysis.clustering.k_models import Partition, settle
from songtree.analysis.clustering.modelling import model_clusters
from songtree.analysis.hmm.models import Models
from songtree.analysis.hmm.scoring import score
from songtree.analysis.threads import thread_map

SplitRule = Literal["gain", "per-frame", "per-unit"]


@dataclass(frozen=True, eq=False)
class Division:
    groups: list[Indices]
    """The units of the clusters left at the end."""
    crown: Doubles
    """A linkage over `groups`. Its heights count the splits backwards: the last is at 1."""
    log_likelihoods: Doubles
    """Of all units under their clusters' models, with one cluster, with two, and so on."""


@dataclass(eq=False)
class _Cluster:
    units: Indices
    model: Models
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
    continued: bool = False,
    report: Callable[[float], None] = lambda done: None,
) -> Division:
    """Split until there are K clusters; going further never changes the earlier splits.

    Butler splits the cluster with the lowest mean log-likelihood "per-unit", which depends on how
    long its units are; "per-frame" does not. Both keep splitting a type that is merely noisy, so
    "gain" tries every cluster and takes the split that adds most likelihood.

    He goes on training the cluster's model and the seed's; unless `continued`, both start afresh.
    """
    rng = np.random.default_rng(seed)

    def earlier(cluster: _Cluster) -> Models | None:
        return cluster.model if continued else None

    def halves_of(cluster: _Cluster) -> Partition:
        if cluster.halves is None:
            part = replace(corpus, scores=None).take(cluster.units)
            cluster.halves = _bisect(part, earlier(cluster), rng.spawn(restarts), viterbi)
        return cluster.halves

    @cache
    def urgency(cluster: _Cluster) -> float:
        if rule == "gain":
            # The whole is trained as the halves are, or the longer training would win.
            whole = model_clusters(corpus, [cluster.units], seed, earlier(cluster))
            return float(halves_of(cluster).merits.sum() - whole.merits[0])
        lengths = corpus.sequences.lengths[cluster.units]
        return -cluster.log_likelihood / (
            int(lengths.sum()) if rule == "per-frame" else len(lengths)
        )

    everything = np.arange(len(corpus))
    root = model_clusters(corpus, [everything], seed)
    clusters = [_Cluster(everything, root.models, root.log_likelihoods[0], None)]
    totals = [root.log_likelihoods[0]]
    crown = np.zeros((k - 1, 4))
    for row in reversed(range(k - 1)):
        chosen = max((cluster for cluster in clusters if len(cluster.units) > 1), key=urgency)
        clusters.remove(chosen)
        if chosen.cell is not None:
            crown[chosen.cell] = k + row
        crown[row, 2] = row + 1
        halves = halves_of(chosen)
        for side, half in enumerate(groups_of(halves.labels)):
            fit = halves.models.take([side]), halves.log_likelihoods[side]
            clusters.append(_Cluster(chosen.units[half], *fit, (row, side)))
        totals.append(sum(cluster.log_likelihood for cluster in clusters))
        report(1 - row / (k - 1))
    for leaf, cluster in enumerate(clusters):
        if cluster.cell is not None:
            crown[cluster.cell] = leaf
    return Division([cluster.units for cluster in clusters], crown, np.array(totals))


def _bisect(
    corpus: Corpus, parent: Models | None, draws: list[np.random.Generator], viterbi: bool
) -> Partition:
    """The half most like a random unit against the rest, then K-models with K = 2."""

    def run(rng: np.random.Generator) -> Partition:
        founder, seed = rng.integers(len(corpus), size=1), int(rng.integers(2**31))
        model = model_clusters(corpus, [founder], seed).models
        likeliest = np.argsort(-score(model, corpus.sequences)[:, 0], kind="stable")
        labels = np.zeros(len(corpus), np.int64)
        labels[likeliest[: len(corpus) // 2]] = 1
        earlier = None if parent is None else Models.join([parent, model])
        return settle(corpus, labels, seed, earlier, viterbi=viterbi)

    return max(thread_map(run, draws), key=lambda halves: halves.merits.sum())
