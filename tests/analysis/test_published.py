"""Butler's procedures, against the same steps written out with hmmlearn."""

from dataclasses import replace

import numpy as np
import pytest

from songtree.analysis import selection, sizing
from songtree.analysis.arrays import Sequences, groups_of
from songtree.analysis.clustering.corpus import Corpus, StateSearch
from songtree.analysis.clustering.divisive import divide
from songtree.analysis.clustering.k_models import k_models
from songtree.analysis.clustering.methods import Clusterer
from songtree.analysis.clustering.modelling import model_clusters
from songtree.analysis.hmm.scoring import score
from songtree.analysis.hmm.training import Training, train
from songtree.analysis.mixture import random_mixture, sample_mixture


@pytest.fixture(scope="module")
def corpus():
    """Overlapping types, and no prior, floor or early stop that hmmlearn would lack."""
    rng = np.random.default_rng(0)
    units, _ = sample_mixture(random_mixture(3, 0.3, rng, states=2, dimensions=3), 30, rng)
    plain = {"prior_moves": 1e-12, "variance_floor": 1e-9, "passes": 2, "tolerance": 0}
    return Corpus(units, Training(units.variance, states=2, **plain))


def started_on(corpus, units, seed):
    (model,) = train(corpus.sequences, [units], corpus.training, seed=seed).models.to_hmmlearn()
    return model.set_params(n_iter=corpus.training.passes, tol=-np.inf, covars_prior=0)


def likelihoods(corpus, model):
    return np.array([model.score(corpus.sequences[unit]) for unit in range(len(corpus))])


def settled(corpus, models, labels):
    """The loop of 3.2.1: each existing model is retrained on its units, which then move."""
    while True:
        for model, group in zip(models, groups_of(labels), strict=True):
            own = corpus.sequences.take(group)
            model.fit(own.frames.astype(float), own.lengths)
        scores = np.array([likelihoods(corpus, model) for model in models])
        if (scores.argmax(axis=0) == labels).all():
            return labels, scores.max(axis=0).sum()
        labels = scores.argmax(axis=0)


@pytest.mark.parametrize("seed", range(2))
def test_k_models_goes_on_training_its_founders_models(corpus, seed):
    (rng,) = np.random.default_rng(seed).spawn(1)
    draw = int(rng.integers(2**31))
    models = [started_on(corpus, one, draw) for one in rng.choice(30, (3, 1), replace=False)]
    first = np.argmax([likelihoods(corpus, model) for model in models], axis=0)
    labels, total = settled(corpus, models, first)

    clusterer = Clusterer("k-models", continued=True)
    (found,) = clusterer.solutions(corpus, [3], seed)
    np.testing.assert_array_equal(found.labels, labels)
    assert sizing.solution_likelihoods(corpus, clusterer, [found], seed) == pytest.approx(total)
    assert k_models(corpus, 3, seed).log_likelihoods.sum() != pytest.approx(total)


def test_a_split_goes_on_training_the_clusters_model_and_the_seeds(corpus):
    whole = started_on(corpus, np.arange(30), 1)
    unsplit = likelihoods(corpus, whole).sum()
    (rng,) = np.random.default_rng(1).spawn(1)
    new = started_on(corpus, rng.integers(30, size=1), int(rng.integers(2**31)))
    scores = likelihoods(corpus, new)
    labels, total = settled(corpus, [whole, new], (scores > np.median(scores)).astype(int))

    division = divide(corpus, 2, 1, continued=True)
    np.testing.assert_array_equal(division.groups[1], np.flatnonzero(labels))
    assert division.log_likelihoods == pytest.approx([unsplit, total])


def test_the_bic_of_a_clustering_is_the_sum_of_its_clusters():
    sizes = selection.cluster_sizes([np.zeros(10, int), np.repeat([0, 1, 2], [6, 3, 1])])
    expected = [-50 - 3 * 4 * np.log(10), -20 - 3 * 4 * (np.log(6) + np.log(3) + np.log(1))]
    assert selection.summed_bic(np.array([-50, -20]), 8, sizes, 3) == pytest.approx(expected)


@pytest.fixture(scope="module")
def unequal():
    """Twenty units of a type with one state, and twenty of a type with three."""
    rng = np.random.default_rng(1)
    types = [random_mixture(1, 0.01, rng, states=states) for states in (1, 3)]
    parts = [sample_mixture(models, 20, rng)[0] for models in types]
    units = Sequences.of([part[unit] for part in parts for unit in range(20)])
    return Corpus(units, Training(units.variance), search=StateSearch(4, 0))


def test_a_search_keeps_the_size_with_the_highest_bic(unequal):
    groups = [np.arange(20), np.arange(20, 40)]
    found = model_clusters(unequal, groups, 0)
    for at, group in enumerate(groups):
        tried = []
        for states in range(1, 5):
            sized = replace(unequal, training=replace(unequal.training, states=states))
            scores = likelihoods(unequal, started_on(sized, group, 0))
            parameters = (states - 1) + states * (states - 1) + 2 * states * 10
            tried.append((scores[group].sum() - parameters / 2 * np.log(20), scores))
        merit, scores = max(tried, key=lambda each: each[0])
        assert found.merits[at] == pytest.approx(merit, rel=1e-4)
        assert score(found.models, unequal.sequences)[:, at] == pytest.approx(scores, rel=1e-4)


@pytest.mark.parametrize("method", ["divisive", "k-models"])
def test_the_nested_search_sizes_the_models_that_sort_the_units(unequal, method):
    """The fixed number of states plays no part, and the models that won are those reported."""
    clusterer = Clusterer(method, restarts=3, continued=True)
    (found,), (again,) = (
        clusterer.solutions(replace(unequal, training=replace(unequal.training, states=q)), [2], 0)
        for q in (1, 9)
    )
    assert found.log_likelihood == again.log_likelihood
    clusters = sorted(groups_of(found.labels), key=min)
    np.testing.assert_array_equal(clusters, np.arange(40).reshape(2, 20))
    fits = sizing.likelihoods_by_states(unequal, clusterer, clusters, unequal.search)
    best = selection.bic(fits, [q * q - 1 + 20 * q for q in range(1, 5)], 20).argmax(axis=1)
    assert best[0] == 0 < best[1]
    assert fits[[0, 1], best].sum() == pytest.approx(found.log_likelihood)
