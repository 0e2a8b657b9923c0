"""Units that would use up a cluster without being a type."""

import numpy as np

from songtree.analysis.arrays import Doubles

_LEAST_UNITS = 20
"""Among fewer, there is no telling what is usual."""
_MOST_SHARE = 0.2
_NOISE_DB = 6
"""Noise alone stands up to about this far over its own floor."""
_LONELY_FACTOR = 3
_LONELY_LOSS = 8


def find_junk(contrast_db: Doubles, losses: Doubles, spare: int) -> dict[int, str]:
    """Why each unit of junk is junk; or nothing, if that would be more than `spare` units.

    `losses` is the log-likelihood per frame between each unit and its nearest neighbour. A type
    of only two like units therefore stays.
    """
    if len(losses) < _LEAST_UNITS:
        return {}
    faint = contrast_db < min(_NOISE_DB, np.median(contrast_db) - _NOISE_DB)
    lonely = losses > max(_LONELY_FACTOR * np.quantile(losses, 0.75), _LONELY_LOSS)
    if (faint | lonely).sum() > min(spare, _MOST_SHARE * len(losses)):
        return {}
    return {
        unit: "It was set aside because it hardly stands out from the background noise."
        if faint[unit]
        else "It was set aside because it is unlike every other unit. It may be noise, calls that "
        "overlap, or the only example of its type."
        for unit in np.flatnonzero(faint | lonely).tolist()
    }
