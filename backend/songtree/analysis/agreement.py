"""How far two labellings of the same units agree."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from songtree.analysis.arrays import Indices

Labelling = Sequence[Hashable] | NDArray[Any]


@dataclass(frozen=True, eq=False)
class Contingency:
    """`counts[i, j]` units are named `rows[i]` in one labelling and `columns[j]` in the other."""

    rows: list[Any]
    columns: list[Any]
    counts: Indices


def contingency(first: Labelling, second: Labelling) -> Contingency:
    """Names come in sorted order, so those of one labelling must be of one type."""
    if len(first) != len(second) or not len(first):
        raise ValueError("Both labellings must name the same units, and at least one.")
    rows, row_of = _numbered(first)
    columns, column_of = _numbered(second)
    counts = np.bincount(row_of * len(columns) + column_of, minlength=len(rows) * len(columns))
    return Contingency(rows, columns, counts.reshape(len(rows), len(columns)))


def _numbered(labelling: Labelling) -> tuple[list[Any], Indices]:
    given: list[Any] = labelling.tolist() if isinstance(labelling, np.ndarray) else list(labelling)
    numbers = {name: number for number, name in enumerate(sorted(set(given)))}
    return list(numbers), np.array([numbers[name] for name in given])


def _entropy(counts: Indices) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def _information(labels: Labelling, clusters: Labelling) -> tuple[float, float, float]:
    """I(C, L), H(C) and H(L)."""
    counts = contingency(labels, clusters).counts
    of_labels, of_clusters = _entropy(counts.sum(axis=1)), _entropy(counts.sum(axis=0))
    mutual = of_labels + of_clusters - _entropy(counts)
    return min(max(mutual, 0), of_labels, of_clusters), of_labels, of_clusters


def butler_score(labels: Labelling, clusters: Labelling) -> float:
    """I(C, L) / H(C) (Butler 2.2.4), also called homogeneity. Splitting never lowers it."""
    mutual, of_labels, _ = _information(labels, clusters)
    return mutual / of_labels if of_labels else 1.0


def v_measure(labels: Labelling, clusters: Labelling) -> float:
    mutual, of_labels, of_clusters = _information(labels, clusters)
    return 2 * mutual / (of_labels + of_clusters) if of_labels + of_clusters else 1.0


def dependence(first: Indices, second: Indices) -> float:
    """Mutual information beyond chance, as a share of the most there could be.

    It is 1 where either numbering settles the other, and 0 where either is the same throughout.
    """

    def joint_entropy(other: Indices) -> float:
        return _entropy(np.unique(first * (other.max() + 1) + other, return_counts=True)[1])

    rng = np.random.default_rng(0)
    by_chance = float(np.mean([joint_entropy(rng.permutation(second)) for _ in range(5)]))
    room = by_chance - max(_entropy(np.bincount(first)), _entropy(np.bincount(second)))
    return (by_chance - joint_entropy(second)) / room if room > 0.1 else 0.0


def adjusted_rand_index(first: Labelling, second: Labelling) -> float:
    def pairs(counts: Indices) -> int:
        return int((counts * (counts - 1) // 2).sum())

    counts = contingency(first, second).counts
    in_first, in_second = pairs(counts.sum(axis=1)), pairs(counts.sum(axis=0))
    if in_first == in_second == pairs(counts):
        return 1.0
    expected = in_first * in_second / pairs(np.array([len(first)]))
    return (pairs(counts) - expected) / ((in_first + in_second) / 2 - expected)


def cohens_kappa(first: Labelling, second: Labelling) -> float:
    """Agreement on the names themselves, beyond chance. It is 1 if both use one same name."""
    table = contingency(first, second)
    shares = table.counts / len(first)
    same = np.array([[row == column for column in table.columns] for row in table.rows])
    chance = float(np.outer(shares.sum(axis=1), shares.sum(axis=0))[same].sum())
    return (float(shares[same].sum()) - chance) / (1 - chance) if chance < 1 else 1.0


def permutation_distance(first: Labelling, second: Labelling) -> float:
    """The share of units that differ under the best matching of names (Adi, equations 2 and 5)."""
    from scipy.optimize import linear_sum_assignment

    counts = contingency(first, second).counts
    return 1 - int(counts[linear_sum_assignment(counts, maximize=True)].sum()) / len(first)
