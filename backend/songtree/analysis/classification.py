"""Supervised trials: one model for each class, tested on units it has not seen (Butler 5.3.1)."""

from collections.abc import Callable

import numpy as np

from songtree.analysis.arrays import Indices, Singles, groups_of
from songtree.analysis.clustering.corpus import Corpus
from songtree.analysis.hmm.scoring import score
from songtree.analysis.hmm.training import train
from songtree.analysis.threads import thread_map


def stratified_folds(classes: Indices, folds: int, seed: int) -> Indices:
    """Each unit's fold, with every class spread evenly over the folds."""
    shuffled = np.random.default_rng(seed).permutation(len(classes))
    fold_of = np.empty(len(classes), np.int64)
    fold_of[shuffled[np.argsort(classes[shuffled], kind="stable")]] = (
        np.arange(len(classes)) % folds
    )
    return fold_of


def class_scores(known: Corpus, classes: Indices, unseen: Corpus, seed: int) -> Singles:
    """The log-likelihood of each unseen unit under a model of each class of the known ones."""
    models = train(known.sequences, groups_of(classes), known.training, seed=seed).models
    return score(models, unseen.sequences)


def cross_validate(
    corpus_for: Callable[[int], Corpus],
    classes: Indices,
    fold_of: Indices,
    seed: int,
    report: Callable[[float], None] = lambda done: None,
) -> Indices:
    """The class predicted for each unit by models trained on the other folds, ignoring sizes.

    `corpus_for(fold)` is all the units, in features that were fitted without that fold.
    """
    predicted = np.empty(len(classes), np.int64)

    def test(held_out: Indices) -> None:
        corpus = corpus_for(int(fold_of[held_out[0]]))
        rest = np.setdiff1d(np.arange(len(classes)), held_out)
        scores = class_scores(corpus.take(rest), classes[rest], corpus.take(held_out), seed)
        predicted[held_out] = np.unique(classes[rest])[scores.argmax(axis=1)]

    thread_map(test, groups_of(fold_of), report)
    return predicted
