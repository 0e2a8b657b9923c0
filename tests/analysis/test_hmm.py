from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from songtree.analysis.arrays import Sequences
from songtree.analysis.hmm.initialisation import initial_chain, split_state
from songtree.analysis.hmm.models import Models, free_parameters
from songtree.analysis.hmm.scoring import score, state_path
from songtree.analysis.hmm.training import Training, initialise, retrain, train
from songtree.analysis.mixture import random_mixture, sample_mixture
from songtree.analysis.threads import limit_threads

SHAPES = ["ergodic", "nearly-zero", "sparse", "left-to-right"]
TOPOLOGIES = ["ergodic", "left-to-right"]


def random_models(rng, count, shape, states=4, dimensions=3):
    start = rng.random((count, states)) + 0.05
    transitions = rng.random((count, states, states)) + 0.05
    rare = (rng.random(transitions.shape) < 0.5) & ~np.eye(states, dtype=bool)
    rare &= ~np.roll(np.eye(states, dtype=bool), 1, axis=1)
    if shape == "nearly-zero":
        transitions[rare] = 1e-13
        start[:, 1:] = 1e-13
    if shape == "sparse":
        transitions[rare] = 0
        start[:, 2:] = 0
    if shape == "left-to-right":
        transitions *= initial_chain(states, shape) > 0
        start[:, 1:] = 0
    return Models(
        start / start.sum(axis=-1, keepdims=True),
        transitions / transitions.sum(axis=-1, keepdims=True),
        rng.normal(0, 3, (count, states, dimensions)),
        rng.uniform(0.05, 2, (count, states, dimensions)),
    )


def random_units(rng, count, outlier=0.0, dimensions=3):
    units = [rng.normal(0, 3, (length, dimensions)) for length in rng.integers(1, 50, count)]
    for unit in units:
        unit[rng.integers(len(unit))] += outlier * rng.normal(size=dimensions)
    return Sequences.of(units)


def reference_scores(models, units, viterbi=False):
    def one(model, frames):
        return model.decode(frames)[0] if viterbi else model.score(frames)

    references = models.to_hmmlearn()
    return [[one(m, units[i].astype(float)) for m in references] for i in range(len(units))]


@pytest.mark.parametrize("viterbi", [False, True])
@pytest.mark.parametrize("outlier", [0, 30, 1e4])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("model_count", "unit_count"), [(2, 35), (35, 2)])
def test_likelihoods_agree_with_hmmlearn(model_count, unit_count, shape, outlier, viterbi):
    rng = np.random.default_rng(0)
    models, units = random_models(rng, model_count, shape), random_units(rng, unit_count, outlier)
    expected = reference_scores(models, units, viterbi)
    np.testing.assert_allclose(score(models, units, viterbi=viterbi), expected, rtol=1e-5)


@given(st.integers(0, 10**6), st.sampled_from(SHAPES), st.integers(1, 16), st.integers(1, 40))
def test_likelihoods_agree_with_hmmlearn_at_any_size(seed, shape, states, dimensions):
    rng = np.random.default_rng(seed)
    models = random_models(rng, 2, shape, states, dimensions)
    units = random_units(rng, 3, 100, dimensions)
    np.testing.assert_allclose(score(models, units), reference_scores(models, units), rtol=1e-4)


def test_a_path_that_falls_far_behind_can_still_win():
    models = Models(
        np.array([[1.0, 0]]),
        np.array([[[0.5, 0.5], [0, 1]]]),
        np.array([[[0.0], [50]]]),
        np.ones((1, 2, 1)),
    )
    units = Sequences.of([np.array([50, 0, 50, 50] + [0] * 5000)[:, None]])
    np.testing.assert_allclose(score(models, units), reference_scores(models, units), rtol=1e-4)


@pytest.mark.parametrize("outlier", [0, 1e4])
@pytest.mark.parametrize("shape", SHAPES)
def test_state_paths_agree_with_hmmlearn(shape, outlier):
    rng = np.random.default_rng(1)
    models, units = random_models(rng, 2, shape), random_units(rng, 10, outlier)
    reference = models.to_hmmlearn()[1]
    for unit in range(len(units)):
        expected = reference.predict(units[unit].astype(float))
        np.testing.assert_array_equal(state_path(models, 1, units[unit]), expected)


@pytest.mark.parametrize("outlier", [0, 30, 1e3])
@pytest.mark.parametrize("shape", SHAPES)
def test_one_baum_welch_step_agrees_with_hmmlearn(shape, outlier):
    rng = np.random.default_rng(2)
    models, units = random_models(rng, 2, shape), random_units(rng, 90, outlier)
    groups = [np.arange(50), np.arange(50, 90)]
    plain = Training(units.variance, prior_moves=0, variance_floor=0, passes=1)
    fit = retrain(models, units, groups, plain)
    for index, reference in enumerate(models.to_hmmlearn()):
        own = units.take(groups[index])
        reference.set_params(n_iter=1, covars_prior=0).fit(own.frames.astype(float), own.lengths)
        for name, expected in Models.from_hmmlearn([reference]).arrays().items():
            found = fit.models.arrays()[name][index]
            np.testing.assert_allclose(found, expected[0], rtol=1e-3, atol=1e-4, err_msg=name)
        expected = reference.score(own.frames.astype(float), own.lengths)
        assert fit.log_likelihoods[index] == pytest.approx(expected, rel=1e-4)


def test_models_survive_a_round_trip_through_hmmlearn():
    models = random_models(np.random.default_rng(3), 3, "sparse")
    back = Models.from_hmmlearn(models.to_hmmlearn())
    np.testing.assert_equal(back.arrays(), models.arrays())


def test_training_recovers_the_generating_means():
    rng = np.random.default_rng(4)
    truth = random_mixture(1, 0.01, rng)
    units, _ = sample_mixture(truth, 60, rng)
    fit = train(units, [np.arange(60)], Training(units.variance), starts=8)
    gaps = np.abs(fit.models.means[0][:, None] - truth.means[0]).max(axis=2)
    assert gaps.min(axis=0).max() < 0.03
    assert fit.passes[0] < 10


def test_initial_states_are_a_fixed_point_of_k_means():
    units = random_units(np.random.default_rng(5), 10)
    models = initialise(units, [np.arange(10)], Training(units.variance), np.array([1]))
    nearest = ((units.frames[:, None] - models.means[0]) ** 2).sum(axis=2).argmin(axis=1)
    for state in range(5):
        frames = units.frames[nearest == state]
        np.testing.assert_allclose(models.means[0, state], frames.mean(axis=0), atol=1e-5)
        np.testing.assert_allclose(models.variances[0, state], frames.var(axis=0), rtol=1e-4)
        assert models.start[0, state] == pytest.approx(np.mean(nearest == state))
    np.testing.assert_allclose(models.transitions[0, 0], [0.6, 0.1, 0.1, 0.1, 0.1])


@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_more_passes_never_lower_the_likelihood(topology):
    units = random_units(np.random.default_rng(6), 20)
    training = Training(units.variance, topology=topology, tolerance=0)
    fits = [train(units, [np.arange(20)], replace(training, passes=n)) for n in range(6)]
    assert (np.diff([fit.log_likelihoods[0] for fit in fits]) > 0).all()


@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_units_that_are_constant_or_shorter_than_the_model_train_to_valid_models(topology):
    units = Sequences.of([np.ones((1, 2)), np.zeros((30, 2)), [[1, 2], [3, 1]]])
    fit = train(units, np.arange(3)[:, None], Training(units.variance, 8, topology))
    np.testing.assert_allclose(fit.models.transitions.sum(axis=2), 1)
    scores = score(fit.models, units)
    assert np.isfinite(scores).all()
    assert scores.argmax(axis=1).tolist() == [0, 1, 2]


def test_a_model_depends_on_neither_the_threads_nor_the_other_groups():
    units = random_units(np.random.default_rng(7), 3000)
    groups, training = np.arange(3000)[:, None], Training(units.variance, prior_frames=5)
    with limit_threads(1):
        one = train(units, groups, training).models
        one_scores = score(one.take(range(200)), units)
    with limit_threads(2):
        two = train(units, groups, training).models
        two_scores = score(two.take(range(200)), units)
    np.testing.assert_equal(one.arrays(), two.arrays())
    np.testing.assert_array_equal(one_scores, two_scores)
    alone = train(units, groups[[17]], training).models
    np.testing.assert_equal(alone.arrays(), one.take([17]).arrays())


@pytest.mark.parametrize("state", range(4))
@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_splitting_a_state_keeps_the_topology(topology, state):
    grown = split_state(random_models(np.random.default_rng(8), 2, topology), state, topology)
    np.testing.assert_allclose(grown.transitions.sum(axis=2), 1)
    np.testing.assert_allclose(grown.start.sum(axis=1), 1)
    assert ((grown.transitions > 0) == (initial_chain(5, topology) > 0)).all()


def test_free_parameters_agree_with_hmmlearn():
    reference = random_models(np.random.default_rng(9), 1, "ergodic").to_hmmlearn()[0]
    assert free_parameters(4, 3, "ergodic") == sum(
        reference._get_n_fit_scalars_per_param().values()
    )
    assert free_parameters(4, 3, "left-to-right") == 3 + 24


def test_mismatched_shapes_are_refused_before_they_reach_a_kernel():
    rng = np.random.default_rng(10)
    with pytest.raises(ValueError, match="dimensions"):
        score(random_models(rng, 1, "ergodic"), random_units(rng, 1, dimensions=5))
    with pytest.raises(ValueError, match="add up"):
        Sequences(np.zeros((3, 2), np.float32), np.array([4]))
