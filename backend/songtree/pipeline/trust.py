"""Warnings that clusters follow how the sound was recorded, and perhaps not what was called."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from songtree.analysis.agreement import dependence
from songtree.analysis.arrays import Doubles, Indices
from songtree.analysis.features.noise import otsu_threshold
from songtree.pipeline.result import Clustering

_LEAST_UNITS = 5
"""A value that fewer units share, such as the name of a clip, says nothing about the clusters."""
_SUSPECT = 0.6
_NOISE_STEP_DB = 6


def cautions(
    clustering: Clustering, labels: ArrayLike, factors: Mapping[str, Sequence[str | None]]
) -> list[str]:
    """A sentence for each factor, and for the noise level, that the partition follows closely.

    `labels` and each factor hold one value for each leaf.
    """
    clusters = np.unique(np.asarray(labels), return_inverse=True)[1]
    found = [
        f"The clusters follow “{name}” closely ({share:.0%} of the most that they could). That is "
        "right if the calls themselves differ so; but equipment, distance or an animal's own voice "
        f"can do the same. Listen to like clusters that differ in “{name}” before you name them."
        for name, values in factors.items()
        if (share := _following(clusters, values)) >= _SUSPECT
    ]
    if (share := _following(clusters, _noise_classes(clustering.noise_db))) >= _SUSPECT:
        found.append(
            f"The clusters follow the level of background noise closely ({share:.0%} of the most "
            "that they could). One type may be split into its clear and its noisy examples."
        )
    return found


def _following(clusters: Indices, values: Sequence[str | None]) -> float:
    names, levels, sizes = np.unique(
        [value or "" for value in values], return_inverse=True, return_counts=True
    )
    telling = ((sizes >= _LEAST_UNITS) & (names != ""))[levels]
    if telling.sum() < max(4 * _LEAST_UNITS, (names != "")[levels].sum() / 2):
        return 0
    return dependence(clusters[telling], levels[telling])


def _noise_classes(noise_db: Doubles) -> list[str | None]:
    """Quiet and loud, parted where they differ most, if that is by enough to hear."""
    known = noise_db[np.isfinite(noise_db)]
    if len(known) < 2 or np.ptp(known) < _NOISE_STEP_DB:
        return [None] * len(noise_db)
    middle_db = otsu_threshold(known)
    if known[known > middle_db].mean() - known[known <= middle_db].mean() < _NOISE_STEP_DB:
        return [None] * len(noise_db)
    return [None if np.isnan(db) else "loud" if db > middle_db else "quiet" for db in noise_db]
