"""Gathering the units that no type explains into proposed types."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse.csgraph import connected_components

from songtree.analysis.arrays import Doubles, Indices, Sequences, groups_of
from songtree.audio.source import Span
from songtree.pipeline.clustering import cluster
from songtree.pipeline.dictionary.calibration import learn_types
from songtree.pipeline.dictionary.contents import Dictionary
from songtree.pipeline.engine import corpus_of
from songtree.pipeline.settings import ClusterSettings
from songtree.progress import Progress

_LEAST_UNITS = 3
_MOST_CLUSTERED = 1000


def propose(
    dictionary: Dictionary,
    spans: Sequence[Span],
    features: Sequences,
    known_fits: Doubles,
    progress: Progress,
) -> Indices:
    """Each new unit's proposed type, from 0 for the largest, or -1 if it resembles too few others.

    `known_fits` is how well each unit fits the best of the dictionary's own types.
    """
    proposals, recipe = np.full(len(spans), -1), dictionary.recipe
    if len(spans) < _LEAST_UNITS:
        return proposals
    sample = np.sort(np.random.default_rng(recipe.seed).permutation(len(spans))[:_MOST_CLUSTERED])
    same = recipe.model_dump(include={"preset", "seed", "low_hz", "high_hz", "window_s", "hop_s"})
    # Matching takes no notice of boxes, so neither may this.
    unboxed = [replace(spans[index], low_hz=None, high_hz=None) for index in sample]
    clustering = cluster(unboxed, ClusterSettings(**same), progress)
    groups = [sample[clustering.kept[group]] for group in groups_of(clustering.labels())]
    training = corpus_of(features, recipe).training
    tolerance = float(np.median(dictionary.matcher.tolerance))

    def fits_to(units: Sequence[Indices]) -> Doubles:
        return learn_types(features, units, training, recipe.seed).fits(features)

    # A clustering splits even one type. Join groups that differ no more than a known type's units.
    fits = fits_to(groups)
    across = np.array([np.median(fits[group], axis=0) for group in groups])
    accepted = across.diagonal()[:, None] - across < tolerance
    joined = connected_components(accepted & accepted.T, directed=False)[1]
    groups = [np.concatenate([groups[i] for i in own]) for own in groups_of(joined.astype(int))]

    # A model fits whatever it was trained on, so each half of a group must vouch for the other.
    groups = [group for group in groups if len(group) >= _LEAST_UNITS]
    if not groups:
        return proposals
    halves = [fits_to([group[half::2] for group in groups]) for half in (0, 1)]
    fits = (halves[0] + halves[1]) / 2
    for number, group in enumerate(groups):
        for half in (0, 1):
            fits[group[half::2], number] = halves[1 - half][group[half::2], number]
    best = fits.argmax(axis=1)
    explained = fits.max(axis=1) > known_fits + tolerance / 2
    sizes = np.bincount(best[explained], minlength=len(groups))
    explained &= sizes[best] >= _LEAST_UNITS
    proposals[explained] = np.argsort(np.argsort(-sizes, kind="stable"))[best[explained]]
    return proposals
