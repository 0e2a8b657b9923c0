"""Divisive clustering: split the worst-fitting cluster in two, again and again (Butler 3.2.3)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from songtree.analysis.arrays import Doubles, Indices, groups_of
from songtree.analysis.clustering.corpus import Corpus
from songtree.analysis.clustering.k_models import Partition, settle
from songtree.analysis.hmm.scoring import score
from songtree.analysis.hmm.training import train
from songtree.analysis.threads import thread_map


@dataclass(frozen=True, eq=False)
class Division:
    groups: list[Indices]
    """The units of the clusters left at the end."""
    crown: Doubles
    """A linkage over `groups`. Its heights count the splits backwards: the last is at 1."""


def divide(
    corpus: Corpus,
    k: int,
    seed: int,
    *,
    restarts: int = 1,
    viterbi: bool = False,
    per_frame: bool = False,
    report: Callable[[float], None] = lambda done: None,
) -> Division:
    """Split until there are K clusters; going further never changes the earlier splits.

    Butler judges fit by the mean log-likelihood of a cluster's units, which depends on how long
    they are. `per_frame` judges it by the mean of its frames.
    """
    rng = np.random.default_rng(seed)
    # `places` says which cell of the crown will name each cluster. The first split is its last row.
    members, fits = [np.arange(len(corpus))], [0.0]
    crown = np.zeros((k - 1, 4))
    places: list[tuple[int, int] | None] = [None]
    for row in range(k - 2, -1, -1):
        worst = min((i for i in range(len(members)) if len(members[i]) > 1), key=fits.__getitem__)
        units, place = members.pop(worst), places.pop(worst)
        fits.pop(worst)
        if place is not None:
            crown[place] = k + row
        crown[row, 2] = row + 1
        part = Corpus(corpus.sequences.take(units), corpus.training)
        halves = _bisect(part, rng.spawn(restarts), viterbi)
        for side, half in enumerate(groups_of(halves.labels)):
            size = part.sequences.lengths[half].sum() if per_frame else len(half)
            members.append(units[half])
            fits.append(halves.log_likelihoods[side] / size)
            places.append((row, side))
        report(1 - row / (k - 1))
    for leaf, place in enumerate(places):
        if place is not None:
            crown[place] = leaf
    return Division(members, crown)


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
