from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from songtree.analysis import agreement

PAIRS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=40)


@given(PAIRS)
def test_scores_agree_with_scikit_learn(pairs):
    first, second = np.array(pairs).T
    for ours, theirs in (
        (agreement.butler_score, metrics.homogeneity_score),
        (agreement.v_measure, metrics.v_measure_score),
        (agreement.adjusted_rand_index, metrics.adjusted_rand_score),
    ):
        assert ours(first, second) == pytest.approx(theirs(first, second), abs=1e-9)
    if len(np.unique(pairs)) > 1:
        expected = metrics.cohen_kappa_score(first, second)
        assert agreement.cohens_kappa(first, second) == pytest.approx(expected, abs=1e-9)


@given(PAIRS)
def test_permutation_distance_agrees_with_brute_force(pairs):
    first, second = np.array(pairs).T
    least = min(np.mean(np.array(renamed)[first] != second) for renamed in permutations(range(5)))
    assert agreement.permutation_distance(first, second) == pytest.approx(least)


def test_contingency_counts_names_against_cluster_numbers():
    table = agreement.contingency(["moan", "cry", "moan"], np.array([7, 2, 2]))
    assert (table.rows, table.columns) == (["cry", "moan"], [2, 7])
    assert table.counts.tolist() == [[1, 0], [1, 1]]


def test_two_people_who_use_one_same_name_agree_fully():
    assert agreement.cohens_kappa(["a", "a"], ["a", "a"]) == 1


def test_labellings_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="same units"):
        agreement.v_measure([1, 2], [1])
