"""How well each branch of a tree survives when some of the units are left out."""

from collections.abc import Callable

import numpy as np

from songtree.analysis import tree
from songtree.analysis.arrays import Doubles, Indices
from songtree.analysis.threads import thread_map

DRAWS = 20
SHARE = 0.8
MOST_UNITS = 600
_DEEPEST_CUT = 100
_LEAST_LEAVES = 2


def branch_support(linkage: Doubles, regrow: Callable[[Indices], Doubles], seed: int) -> Doubles:
    """For each node, its mean Jaccard overlap with the most like branch of a regrown tree.

    `regrow` builds the tree of some of the leaves. Nodes below the first hundred cuts, and those
    of which a draw seldom holds two leaves, get NaN.
    """
    count = len(linkage) + 1
    depth = min(count, _DEEPEST_CUT)
    twig_of, holds = tree.cut_labels(linkage, depth), tree.twigs_held(linkage, depth)
    twigs = np.column_stack(list(holds.values()))
    size = min(max(round(SHARE * count), 2), MOST_UNITS)

    def overlaps(rng: np.random.Generator) -> Doubles:
        units = np.sort(rng.choice(count, size, replace=False))
        regrown = regrow(units)
        shared = np.vstack([twigs[twig_of[units]], np.zeros((size - 1, len(holds)))])
        for node, (left, right) in enumerate(regrown[:, :2].astype(np.int64).tolist(), start=size):
            shared[node] = shared[left] + shared[right]
        best = (shared[size:] / (regrown[:, 3:] + shared[-1] - shared[size:])).max(axis=0)
        return np.where(shared[-1] >= _LEAST_LEAVES, best, np.nan)

    found = np.array(thread_map(overlaps, np.random.default_rng(seed).spawn(DRAWS)))
    seen = np.isfinite(found).sum(axis=0)
    support = np.full(2 * count - 1, np.nan)
    means = np.nansum(found, axis=0) / np.maximum(seen, 1)
    support[list(holds)] = np.where(seen >= DRAWS / 2, means, np.nan)
    return support
