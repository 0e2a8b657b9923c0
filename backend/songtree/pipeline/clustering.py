"""Sorting units into types: the one call behind the command line, the workers and notebooks."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from songtree.analysis.distances import (
    exemplars,
    into_distances,
    nearest_losses,
    nearest_neighbours,
    plane_map,
    shrunk,
)
from songtree.audio.source import Span
from songtree.errors import InputError
from songtree.pipeline.band import measure_band
from songtree.pipeline.features import features_of, fit_transform, read_levels
from songtree.pipeline.junk import find_junk
from songtree.pipeline.limits import check_memory
from songtree.pipeline.recipes import draft_recipe
from songtree.pipeline.result import Clustering
from songtree.pipeline.settings import ClusterSettings, Recipe
from songtree.progress import Progress, portion, silent

_NEIGHBOURS = 10


def check(spans: Sequence[Span], settings: ClusterSettings) -> None:
    """Raise `InputError` for what cannot work. This reads no audio and loads no kernels."""
    _check_count(len(spans), settings.k, "")
    check_memory(spans, draft_recipe(spans, settings))


def cluster(
    spans: Sequence[Span], settings: ClusterSettings, progress: Progress = silent
) -> Clustering:
    check(spans, settings)
    progress("Reading the units", 0)
    from songtree.analysis.clustering.corpus import pair_scores
    from songtree.pipeline.engine import corpus_of
    from songtree.pipeline.growing import grow

    # Our own threads fill the cores, and BLAS's would let the last digits depend on their number.
    with threadpool_limits(1):
        recipe = resolve_recipe(spans, settings)
        levels = read_levels(spans, recipe, portion(progress, 0.02, 0.2))
        if levels.left_out:
            first = next(iter(levels.left_out.values()))
            note = f" Another {len(levels.left_out)} cannot be used. The first: {first}"
            _check_count(len(levels.kept), settings.k, note)
        transform = fit_transform(levels.sequences, recipe)
        features = features_of(levels.sequences, recipe, transform)
        corpus = corpus_of(features, recipe)
        scores = pair_scores(corpus, recipe.seed, portion(progress, 0.2, 0.7))
        junk = {}
        if recipe.set_aside:
            losses = nearest_losses(scores) / corpus.gist(features).lengths
            junk = find_junk(levels.contrast_db, losses, len(corpus) - (settings.k or 2))
        leaves = np.setdiff1d(np.arange(len(corpus)), list(junk))
        corpus, distances = corpus.take(leaves), into_distances(shrunk(scores, leaves))
        grown = grow(corpus, distances, recipe, settings.k, portion(progress, 0.7, 0.95))
        progress("Finding typical units", 0.95)
        left_out = levels.left_out | {int(levels.kept[unit]): why for unit, why in junk.items()}
        clustering = Clustering(
            **vars(grown),
            recipe=recipe,
            kept=levels.kept[leaves],
            left_out=dict(sorted(left_out.items())),
            noise_db=levels.noise_db[leaves],
            first_frames=levels.first_frames[leaves],
            distances=distances,
            exemplars=exemplars(distances, grown.linkage),
            neighbours=nearest_neighbours(distances, _NEIGHBOURS),
            map=plane_map(distances),
            features=corpus.sequences,
            transform=transform,
        )
    progress("Finding typical units", 1)
    return clustering


def resolve_recipe(spans: Sequence[Span], settings: ClusterSettings) -> Recipe:
    recipe = draft_recipe(spans, settings)
    if settings.preset != "auto" or None not in (settings.low_hz, settings.high_hz):
        return recipe
    low_hz, high_hz = measure_band(spans, recipe)
    return recipe.but(
        low_hz=low_hz if settings.low_hz is None else settings.low_hz,
        high_hz=high_hz if settings.high_hz is None else settings.high_hz,
    )


def _check_count(count: int, k: int | None, note: str) -> None:
    there = "there is 1" if count == 1 else f"there are {count}"
    if count < 2:
        raise InputError(f"Clustering needs at least 2 units, and {there}.{note}")
    if k is not None and k > count:
        raise InputError(f"{k} types need at least {k} units, and {there}.{note}")
