"""K-models: k-means with a hidden Markov model in place of each centroid (Butler 3.2.1)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from songtree.analysis.arrays import Doubles, Indices, Singles, groups_of
from songtree.analysis.clustering.corpus import Corpus
from songtree.analysis.hmm.models import Models
from songtree.analysis.hmm.scoring import score
from songtree.analysis.hmm.training import retrain, train
from songtree.analysis.threads import thread_map

_MOST_ROUNDS = 30


@dataclass(frozen=True, eq=False)
class Partition:
    labels: Indices
    """From 0 to K - 1, each used."""
    models: Models
    log_likelihoods: Doubles
    """Of each cluster's units under its model."""


def k_models(
    corpus: Corpus,
    k: int,
    seed: int,
    *,
    restarts: int = 1,
    viterbi: bool = False,
    report: Callable[[float], None] = lambda done: None,
) -> Partition:
    """The likeliest of several runs, each from models of K units drawn at random."""

    def run(rng: np.random.Generator) -> Partition:
        founders = rng.choice(len(corpus), k, replace=False)
        draw = int(rng.integers(2**31))
        models = train(corpus.sequences, list(founders[:, None]), corpus.training, seed=draw).models
        labels = _assign(corpus, score(models, corpus.sequences, viterbi=viterbi))
        return settle(corpus, labels, draw, viterbi=viterbi)

    runs = thread_map(run, np.random.default_rng(seed).spawn(restarts), report)
    return max(runs, key=lambda partition: partition.log_likelihoods.sum())


def settle(corpus: Corpus, labels: Indices, seed: int, *, viterbi: bool) -> Partition:
    """Train and reassign in turn, until the memberships stay or come round again."""
    sequences, training = corpus.sequences, corpus.training
    fit = train(sequences, groups_of(labels), training, seed=seed)
    seen = set()
    for _ in range(_MOST_ROUNDS):
        seen.add(labels.tobytes())
        moved = _assign(corpus, score(fit.models, sequences, viterbi=viterbi))
        if moved.tobytes() in seen:
            break
        labels = moved
        fit = retrain(fit.models, sequences, groups_of(labels), training)
    return Partition(labels, fit.models, fit.log_likelihoods)


def _assign(corpus: Corpus, scores: Singles) -> Indices:
    """Each unit's likeliest model. A model left empty takes the unit that is explained worst."""
    labels: Indices = scores.argmax(axis=1)
    per_frame = scores.max(axis=1) / corpus.sequences.lengths
    sizes = np.bincount(labels, minlength=scores.shape[1])
    for empty in np.flatnonzero(sizes == 0):
        unit = np.where(sizes[labels] > 1, per_frame, np.inf).argmin()
        sizes[labels[unit]] -= 1
        labels[unit], sizes[empty] = empty, 1
    return labels
