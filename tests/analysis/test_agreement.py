import tracemalloc
from collections import Counter
from itertools import combinations, permutations
from math import log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from songtree.analysis.agreement import Contingency, dependence, permutation_distance

PAIRS = st.lists(st.tuples(st.integers(0, 4), st.integers(1, 5)), min_size=1, max_size=40)


def entropy(names):
    return -sum(count / len(names) * log(count / len(names)) for count in Counter(names).values())


@pytest.mark.filterwarnings("error")
@settings(deadline=None)
@given(PAIRS)
def test_the_scores_are_those_of_their_definitions(pairs):
    labels, clusters = zip(*pairs, strict=True)
    table = Contingency(labels, clusters)
    found = table.agreement()
    both = entropy(labels) + entropy(clusters)
    mutual = both - entropy(pairs)
    assert found.butler == pytest.approx(mutual / entropy(labels) if entropy(labels) else 1)
    assert found.v_measure == pytest.approx(2 * mutual / both if both else 1)
    assert max(found) <= 1

    together = Counter((a[0] == b[0], a[1] == b[1]) for a, b in combinations(pairs, 2))
    (a, b), (c, d) = ([together[x, y] for y in (True, False)] for x in (True, False))
    ari = 2 * (a * d - b * c) / ((a + b) * (b + d) + (a + c) * (c + d)) if b or c else 1
    assert found.ari == pytest.approx(ari)

    same, chance = np.mean(np.equal(labels, clusters)), np.equal.outer(labels, clusters).mean()
    assert table.kappa() == pytest.approx((same - chance) / (1 - chance) if chance < 1 else 1)


def test_only_units_that_both_sides_name_are_counted():
    table = Contingency(["moan", "cry", None, "moan", "", "moan", "cry"], [0, 2, 5, 2, 5, 0, None])
    assert table.cells == {("moan", 0): [0, 5], ("cry", 2): [1], ("moan", 2): [3]}
    assert (table.units, table.rows, table.columns) == (4, {"moan": 3, "cry": 1}, {0: 2, 2: 2})


def test_labels_that_are_all_different_need_no_square_table():
    notes = [f"note {number}" for number in range(4000)]
    table = Contingency(["moan"] * 4000 + notes, ["moan"] * 4000 + ["cry"] * 4000)
    tracemalloc.start()
    kappa, agreement = table.kappa(), table.agreement()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert kappa == pytest.approx((0.5 - 0.25) / (1 - 0.25))
    assert agreement.butler == pytest.approx(log(2) / (log(2) + log(4000) / 2))
    assert peak_bytes < 10e6


@pytest.mark.parametrize("score", [Contingency.agreement, Contingency.kappa])
def test_labellings_that_share_no_unit_have_no_score(score):
    with pytest.raises(ValueError, match="both sides"):
        score(Contingency(["moan", None], [None, "cry"]))


def test_labellings_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="shorter"):
        Contingency([1, 2], [1])


@given(PAIRS)
def test_permutation_distance_agrees_with_brute_force(pairs):
    first, second = np.array(pairs).T
    least = min(np.mean(np.array(names)[first] != second) for names in permutations(range(1, 6)))
    assert permutation_distance(first, second) == pytest.approx(least)


@pytest.mark.parametrize("kept", [0, 0.5, 0.9, 1])
def test_dependence_is_near_the_adjusted_mutual_information(kept):
    rng = np.random.default_rng(0)
    first = rng.integers(12, size=300)
    second = np.where(rng.random(300) < kept, first // 2, rng.integers(6, size=300))
    expected = metrics.adjusted_mutual_info_score(first, second, average_method="min")
    assert dependence(first, second) == pytest.approx(expected, abs=0.02)
