"""Choosing where to cut a tree by how well its clusters stand apart."""

from collections.abc import Sequence

import numpy as np

from songtree.analysis import tree
from songtree.analysis.arrays import Doubles, Singles
from songtree.analysis.distances import sums_by_group

_NEAR_BEST = 0.02


def silhouettes(distances: Singles, linkage: Doubles, ks: Sequence[int]) -> Doubles:
    """The mean silhouette of each cut, for K of 2 and more, from one pass over the distances."""
    finest = tree.cut_groups(linkage, max(ks))
    finest_sums = sums_by_group(distances, finest)
    units, means = np.arange(len(distances)), []
    for k in ks:
        labels = tree.cut_labels(linkage, k)
        sizes = np.bincount(labels)
        sums = finest_sums @ np.eye(k)[[labels[group[0]] for group in finest]]
        within = sums[units, labels] / np.maximum(sizes[labels] - 1, 1)
        sums[units, labels] = np.inf
        nearest = (sums / sizes).min(axis=1)
        widths = (nearest - within) / np.maximum(np.maximum(nearest, within), 1e-30)
        means.append(np.where(sizes[labels] > 1, widths, 0).mean())
    return np.array(means)


def finest_good_cut(ks: Sequence[int], means: Doubles) -> int:
    """The largest K whose silhouette is within 2% of the best."""
    if means.max() <= 0:
        return ks[0]
    return max(
        k for k, mean in zip(ks, means, strict=True) if mean >= (1 - _NEAR_BEST) * means.max()
    )
