"""The likelihoods of clusterings under models of different sizes, for BIC (Butler 4.2)."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from songtree.analysis.arrays import Doubles, Indices, groups_of
from songtree.analysis.clustering.corpus import Corpus, StateSearch
from songtree.analysis.clustering.methods import Clusterer, Solution
from songtree.analysis.clustering.modelling import fits_by_states
from songtree.analysis.hmm.initialisation import split_state
from songtree.analysis.hmm.models import Models
from songtree.analysis.hmm.training import retrain, train
from songtree.analysis.threads import thread_map

STARTS = 8
"""One k-means start often leaves two states in one, and BIC then asks for a model too many."""


def distinct_clusters(partitions: Sequence[Indices]) -> tuple[list[Indices], list[Indices]]:
    """Each cluster once, since cuts of one tree share most; and which ones each partition has."""
    numbers: dict[bytes, int] = {}
    members = [
        np.array([numbers.setdefault(group.tobytes(), len(numbers)) for group in groups_of(labels)])
        for labels in partitions
    ]
    return [np.frombuffer(key, np.int64) for key in numbers], members


def solution_likelihoods(
    corpus: Corpus,
    clusterer: Clusterer,
    solutions: Sequence[Solution],
    seed: int,
    report: Callable[[float], None] = lambda done: None,
) -> Doubles:
    """What BIC scores. As published, that is the method's own models, or one new one a cluster."""
    own = np.array([solution.log_likelihood for solution in solutions])
    if clusterer.continued and not np.isnan(own).any():
        report(1)
        return own
    partitions = [solution.labels for solution in solutions]
    return partition_likelihoods(corpus, clusterer, partitions, seed, report)


def partition_likelihoods(
    corpus: Corpus,
    clusterer: Clusterer,
    partitions: Sequence[Indices],
    seed: int,
    report: Callable[[float], None] = lambda done: None,
) -> Doubles:
    """For each partition, the units' summed log-likelihood under new models of their clusters."""
    clusters, members = distinct_clusters(partitions)
    starts = 1 if clusterer.continued else STARTS
    fit = train(
        corpus.sequences, clusters, corpus.training, seed=seed, starts=starts, report=report
    )
    return np.array([fit.log_likelihoods[own].sum() for own in members])


def likelihoods_by_states(
    corpus: Corpus,
    clusterer: Clusterer,
    clusters: Sequence[Indices],
    search: StateSearch,
    report: Callable[[float], None] = lambda done: None,
) -> Doubles:
    """Shape (clusters, states). As published, each size is a new model; otherwise one is grown."""
    if not clusterer.continued:
        return grown_likelihoods(corpus, clusters, search.most, report)
    fits = fits_by_states(corpus, clusters, search, report)
    return np.column_stack([fit.log_likelihoods for fit in fits])


def grown_likelihoods(
    corpus: Corpus,
    clusters: Sequence[Indices],
    max_states: int,
    report: Callable[[float], None] = lambda done: None,
) -> Doubles:
    """Each cluster's log-likelihood with 1 to `max_states` states, shape (clusters, states).

    Models grow by successive state splitting (6.3.1): every state is tried for two passes, and the
    best split is trained on. Nothing is drawn at random.
    """
    training, sequences = corpus.training, corpus.sequences
    trial = replace(training, passes=2)

    def grow(cluster: Indices) -> list[float]:
        fit = train(sequences, [cluster], replace(training, states=1))
        found = [fit.log_likelihoods[0]]
        for states in range(1, max_states):
            splits = [split_state(fit.models, state, training.topology) for state in range(states)]
            tried = retrain(Models.join(splits), sequences, [cluster] * states, trial)
            best = tried.models.take([int(tried.log_likelihoods.argmax())])
            fit = retrain(best, sequences, [cluster], training)
            found.append(fit.log_likelihoods[0])
        return found

    return np.array(thread_map(grow, clusters, report))
