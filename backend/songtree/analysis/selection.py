"""Rules that choose the number of clusters or of states (Butler, chapter 4; Adi et al. 2.2)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from songtree.analysis.arrays import Doubles


def bic(
    log_likelihood: ArrayLike, parameters: ArrayLike, units: ArrayLike, weight: float = 1.0
) -> Doubles:
    """Butler 4.1.1, where higher is better. `weight` is the sensitivity that 6.3.1 proposes."""
    penalty = 0.5 * np.asarray(parameters) * np.log(np.asarray(units))
    return np.asarray(np.asarray(log_likelihood) - weight * penalty, np.float64)


def peak(sizes: Sequence[int], scores: Doubles) -> int:
    return sizes[int(scores.argmax())]


def knee(sizes: Sequence[int], scores: Doubles) -> int:
    """Where the rise flattens: the point farthest above the line from the start to the peak.

    It is the peak itself if the curve never bends over on the way there.
    """
    top = int(scores.argmax())
    if top < 2:
        return sizes[top]
    line = np.interp(sizes[: top + 1], [sizes[0], sizes[top]], [scores[0], scores[top]])
    above = scores[: top + 1] - line
    return sizes[int(above.argmax())] if above.max() > 1e-9 * np.ptp(scores) else sizes[top]


def least_dissimilar(ks: Sequence[int], dissimilarities: Doubles) -> int:
    """Adi's estimate of K from an array (splits, ks). A tie goes to the larger K."""
    means = dissimilarities.mean(axis=0)
    return max(k for k, mean in zip(ks, means, strict=True) if mean <= means.min() + 1e-12)
