"""The models of whole clusters: of one size, or each sized by BIC as it is made (Butler 4.2.3)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from songtree.analysis.arrays import Doubles, Indices
from songtree.analysis.clustering.corpus import Corpus, StateSearch
from songtree.analysis.hmm.models import Models, free_parameters
from songtree.analysis.hmm.training import Fit, retrain, train
from songtree.analysis.selection import bic
from songtree.analysis.threads import thread_map


class Modelled(NamedTuple):
    """One entry for each cluster."""

    models: Models
    log_likelihoods: Doubles
    """Of the cluster's units under its model."""
    merits: Doubles
    """What rival clusterings are compared by: the log-likelihood, or BIC where sizes differ."""


def model_size(corpus: Corpus, states: int | None = None) -> int:
    training = corpus.training
    return free_parameters(
        states or training.states, corpus.sequences.dimensions, training.topology
    )


def model_clusters(
    corpus: Corpus, groups: Sequence[Indices], seed: int, earlier: Models | None = None
) -> Modelled:
    """Train the `earlier` models further, or else new ones. A search always makes new ones."""
    if corpus.search is not None:
        return _best_sized(corpus, groups, corpus.search)
    if earlier is None:
        fit = train(corpus.sequences, groups, corpus.training, seed=seed)
    else:
        fit = retrain(earlier, corpus.sequences, groups, corpus.training)
    return Modelled(fit.models, fit.log_likelihoods, fit.log_likelihoods)


def fits_by_states(
    corpus: Corpus,
    groups: Sequence[Indices],
    search: StateSearch,
    report: Callable[[float], None] = lambda done: None,
) -> list[Fit]:
    """New models of the groups with one state, with two, and so on."""

    def fit(states: int) -> Fit:
        training = replace(corpus.training, states=states)
        return train(corpus.sequences, groups, training, seed=search.seed)

    return thread_map(fit, range(1, search.most + 1), report)


def _best_sized(corpus: Corpus, groups: Sequence[Indices], search: StateSearch) -> Modelled:
    fits = fits_by_states(corpus, groups, search)
    likelihoods = np.column_stack([fit.log_likelihoods for fit in fits])
    sizes = [model_size(corpus, fit.models.states) for fit in fits]
    scores = bic(likelihoods, sizes, [[len(group)] for group in groups])
    best = scores.argmax(axis=1)
    models = [fits[size].models.take([at]).padded(search.most) for at, size in enumerate(best)]
    return Modelled(Models.join(models), likelihoods[range(len(groups)), best], scores.max(axis=1))
