"""K-models: k-means with a hidden Markov model in place of each centroid (Butler 3.2.1)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from songtree.analysis.arrays import Doubles, Indices, Singles, groups_of
from songtree.analysis.clustering.corpus import Corpus
from songtree.analysis.hmm.models import Models
from songtree.analysis.hmm.scoring import score
from songtree.analysis.hmm.training import retrain, train
from songtree.analysis.sharing import Piece, as_record, shared_map

_MOST_ROUNDS = 30
_CANDIDATES = 4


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
    spread: bool = False,
    report: Callable[[float], None] = lambda done: None,
) -> Partition:
    """The likeliest of several runs, each from models of K units drawn at random.

    Butler draws them uniformly, which often puts two in one type and none in another. With
    `spread`, each draw favours the units that the earlier ones explain badly, as in k-means++.
    """

    def run(rng: np.random.Generator) -> Piece:
        draw = int(rng.integers(2**31))

        def scores_of(units: Indices) -> Singles:
            fit = train(corpus.sequences, list(units[:, None]), corpus.training, seed=draw)
            return score(fit.models, corpus.sequences, viterbi=viterbi)

        if spread:
            scores = _spread_founders(corpus.sequences.lengths, k, scores_of, rng)
        else:
            scores = scores_of(rng.choice(len(corpus), k, replace=False))
        found = settle(corpus, _assign(corpus, scores), draw, viterbi=viterbi)
        return as_record(labels=found.labels, fits=found.log_likelihoods, **found.models.arrays())

    runs = shared_map(run, np.random.default_rng(seed).spawn(restarts), report)
    labels, fits, *models = map(np.array, max(runs, key=lambda run: run["fits"].sum()).item())
    return Partition(labels, Models(*models), fits)


def _spread_founders(
    lengths: Indices, k: int, scores_of: Callable[[Indices], Singles], rng: np.random.Generator
) -> Singles:
    """The scores under K founders, each the most useful of a few candidates."""
    columns, best = [], np.full(len(lengths), -np.inf)
    chances = np.ones(len(lengths))
    for _ in range(k):
        scores = scores_of(rng.choice(len(lengths), _CANDIDATES, p=chances / chances.sum()))
        columns.append(scores[:, np.maximum(scores, best[:, None]).sum(axis=0).argmax()])
        best = np.maximum(best, columns[-1])
        chances = (best / lengths).max() - best / lengths + 1e-9
    return np.column_stack(columns)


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
