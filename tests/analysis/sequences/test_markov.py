from itertools import product

import numpy as np
import pytest
from hmmlearn.hmm import CategoricalHMM

from songtree.analysis.sequences import nested
from songtree.analysis.sequences.chains import chain_log_likelihood
from songtree.analysis.sequences.nested import fit_nested
from songtree.analysis.sequences.symbols import BREAK, UNLABELLED, Spans

SIZE = 6
TYPES = range(2, SIZE)


def annotated_song(seed):
    """Random symbols under random phrases and themes, whose edges disagree."""
    random = np.random.default_rng(seed)
    symbols = np.concatenate([[BREAK], random.integers(UNLABELLED, SIZE - 1, 120), [BREAK]])

    def spans(count, kinds):
        edges = np.sort(random.choice(np.arange(1, 121), count + 1, replace=False))
        every = Spans(random.integers(kinds, size=count), edges[:-1], edges[1:])
        return every.take(np.flatnonzero(random.random(count) < 0.8))

    return symbols, spans(30, 3), spans(6, 2)


def total_probability(log_likelihood):
    return sum(np.exp(log_likelihood(np.array(each))) for each in product(TYPES, repeat=4))


@pytest.mark.parametrize("most_states", [500, 6])
@pytest.mark.parametrize("seed", range(3))
def test_nested_model_shares_a_probability_of_one_among_all_songs(seed, most_states, monkeypatch):
    monkeypatch.setattr(nested, "MOST_STATES", most_states)
    model = fit_nested(*annotated_song(seed), size=SIZE)
    assert len(model.start) <= most_states
    assert total_probability(model.log_likelihood) == pytest.approx(1)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_flat_chain_shares_a_probability_of_one_among_all_songs(order):
    training = annotated_song(0)[0]
    assert total_probability(
        lambda song: chain_log_likelihood(training, song, size=SIZE, order=order)
    ) == pytest.approx(1)


def test_forward_algorithm_agrees_with_hmmlearn_and_restarts_at_a_break():
    model = fit_nested(*annotated_song(1), size=SIZE)
    reference = CategoricalHMM(len(model.start), n_features=SIZE)
    reference.startprob_, reference.transmat_ = model.start, model.transitions
    reference.emissionprob_ = model.emissions
    song = np.random.default_rng(0).integers(2, SIZE, 80)
    assert model.log_likelihood(np.insert(song, 30, BREAK)) == pytest.approx(
        reference.score(song[:, None], [30, 50])
    )


def test_an_unlabelled_unit_is_summed_over_every_type():
    model = fit_nested(*annotated_song(2), size=SIZE)
    filled = [model.log_likelihood(np.array([2, each, 4])) for each in TYPES]
    assert model.log_likelihood(np.array([2, UNLABELLED, 4])) == pytest.approx(
        np.logaddexp.reduce(filled)
    )


def test_flat_chain_follows_witten_and_bell():
    training, share_of_3 = np.array([0, 2, 3, 2, 3, 2, 2, 0]), 2.5 / 7
    score = chain_log_likelihood(training, np.array([0, 2, 3, 0]), size=4, order=1)
    assert np.exp(score) == pytest.approx((1 - share_of_3) * (2 + 2 * share_of_3) / (3 + 2))
