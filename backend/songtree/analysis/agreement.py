"""How far two labellings of the same units agree."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from songtree.analysis.arrays import Indices


class Agreement(NamedTuple):
    """Scores that ignore what the groups are called. Each is 1 where the groups are the same."""

    butler: float
    """I(C, L) / H(C) (Butler 2.2.4), also called homogeneity. Splitting never lowers it."""
    v_measure: float
    ari: float
    """The adjusted Rand index."""


class Contingency:
    """Labels, as rows, against clusters or other labels, over the units that both name.

    A unit without a name has None or "". The scores need one unit at least. They import
    scikit-learn only when asked for, since that takes longer than a small run.
    """

    def __init__(self, labels: Iterable[Hashable], clusters: Iterable[Hashable]) -> None:
        cells = defaultdict(list)
        for position, names in enumerate(zip(labels, clusters, strict=True)):
            if None not in names and "" not in names:
                cells[names].append(position)
        self.cells: dict[tuple[Any, Any], list[int]] = dict(cells)
        """The positions of the units with each label and cluster. No cell is empty."""
        self.rows: Counter[Any] = Counter()
        self.columns: Counter[Any] = Counter()
        for (row, column), positions in cells.items():
            self.rows[row] += len(positions)
            self.columns[column] += len(positions)
        self.units = self.rows.total()

    def agreement(self) -> Agreement:
        from sklearn import metrics

        pair = self._numbered(_numbers(self.rows), _numbers(self.columns))
        butler, _, v_measure = metrics.homogeneity_completeness_v_measure(*pair)
        ari = metrics.adjusted_rand_score(*pair)
        # Rounding can carry a ratio of two equal entropies past 1.
        return Agreement(min(float(butler), 1.0), min(float(v_measure), 1.0), float(ari))

    def kappa(self) -> float:
        """Cohen's agreement on the names themselves, beyond chance; 1 where they never differ."""
        from sklearn import metrics

        if self.units and all(row == column for row, column in self.cells):
            return 1.0
        # Names that one side alone uses never match, so they can share a number. Otherwise the
        # square table that scikit-learn makes would be vast for labels that are notes or ids.
        shared = _numbers(name for name in self.rows if name in self.columns)
        pair = self._numbered(
            dict.fromkeys(self.rows, -1) | shared, dict.fromkeys(self.columns, -2) | shared
        )
        return float(metrics.cohen_kappa_score(*pair))

    def _numbered(self, rows: dict[Any, int], columns: dict[Any, int]) -> Indices:
        """Shape (2, units)."""
        if not self.units:
            raise ValueError("No unit has a name on both sides.")
        cells = [(rows[row], columns[column]) for row, column in self.cells]
        return np.repeat(cells, [len(units) for units in self.cells.values()], axis=0).T


def _numbers(names: Iterable[Hashable]) -> dict[Any, int]:
    return {name: number for number, name in enumerate(names)}


def _entropy(counts: Indices) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def dependence(first: Indices, second: Indices) -> float:
    """Mutual information beyond chance, as a share of the most there could be.

    It is 1 where either numbering settles the other, and 0 where either is the same throughout.
    It estimates scikit-learn's adjusted mutual information (over the lesser entropy), which every
    run would otherwise have to import.
    """

    def joint_entropy(other: Indices) -> float:
        return _entropy(np.unique(first * (other.max() + 1) + other, return_counts=True)[1])

    rng = np.random.default_rng(0)
    by_chance = float(np.mean([joint_entropy(rng.permutation(second)) for _ in range(5)]))
    room = by_chance - max(_entropy(np.bincount(first)), _entropy(np.bincount(second)))
    return (by_chance - joint_entropy(second)) / room if room > 0.1 else 0.0


def permutation_distance(first: Indices, second: Indices) -> float:
    """The share of units that differ under the best matching of names (Adi, equations 2 and 5)."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = (np.unique(side, return_inverse=True)[1] for side in (first, second))
    counts = np.zeros((rows.max() + 1, columns.max() + 1), np.int64)
    np.add.at(counts, (rows, columns), 1)
    return 1 - int(counts[linear_sum_assignment(counts, maximize=True)].sum()) / len(first)
