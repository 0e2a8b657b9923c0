"""The three methods behind one call, for the analyses that work with any of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from songtree.analysis import tree
from songtree.analysis.arrays import Doubles, Indices, Singles, labels_of
from songtree.analysis.clustering.agglomerative import Linkage, agglomerate, reestimate
from songtree.analysis.clustering.corpus import Corpus, pair_scores
from songtree.analysis.clustering.divisive import Division, SplitRule, divide
from songtree.analysis.clustering.k_models import k_models
from songtree.analysis.sharing import shared_map

Report = Callable[[float], None]


@dataclass(frozen=True)
class Clusterer:
    """A method and its options; each method reads only those that concern it."""

    method: Literal["agglomerative", "divisive", "k-models"]
    linkage: Linkage = "average"
    reestimate_at: int = 0
    restarts: int = 1
    viterbi: bool = False
    spread: bool = False
    split_rule: SplitRule = "per-unit"

    def for_subsets(self, corpus: Corpus, seed: int) -> Corpus:
        """The corpus, with whatever this method can compute once for all its subsets."""
        if self.method != "agglomerative" or corpus.scores is not None:
            return corpus
        return replace(corpus, scores=pair_scores(corpus, seed))

    def merge(self, corpus: Corpus, distances: Singles, seed: int) -> Doubles:
        linkage = agglomerate(distances, self.linkage)
        if self.reestimate_at > 2:
            return reestimate(corpus, linkage, self.reestimate_at, seed)
        return linkage

    def split(self, corpus: Corpus, k: int, seed: int, report: Report) -> Division:
        return divide(
            corpus,
            k,
            seed,
            restarts=self.restarts,
            viterbi=self.viterbi,
            rule=self.split_rule,
            report=report,
        )

    def partitions(
        self, corpus: Corpus, ks: Sequence[int], seed: int, report: Report = lambda done: None
    ) -> list[Indices]:
        """The units' labels for each K. A hierarchical method builds one tree for them all."""
        if self.method == "agglomerative":
            linkage = self.merge(corpus, corpus.distances(seed, lambda _, done: report(done)), seed)
            return [tree.cut_labels(linkage, k) for k in ks]
        if self.method == "divisive":
            division = self.split(corpus, max(ks), seed, report)
            finest = labels_of(division.groups)
            return [tree.cut_labels(division.crown, k)[finest] for k in ks]

        def partition(k: int) -> Indices:
            if k == 1:
                return np.zeros(len(corpus), np.int64)
            within: Report = report if len(ks) == 1 else lambda done: None
            return k_models(
                corpus,
                k,
                seed,
                restarts=self.restarts,
                viterbi=self.viterbi,
                spread=self.spread,
                report=within,
            ).labels

        return shared_map(partition, ks, report)
