"""Sorting units into types: the one call behind the command line, the workers and notebooks."""

from collections.abc import Sequence

from threadpoolctl import threadpool_limits

from songtree.audio.source import Span
from songtree.errors import InputError
from songtree.pipeline.band import choose_ceiling, measure_band
from songtree.pipeline.cache import NO_CACHE, Cache
from songtree.pipeline.limits import check_memory
from songtree.pipeline.recipes import draft_recipe, too_slow
from songtree.pipeline.result import Clustering
from songtree.pipeline.settings import ClusterSettings, Recipe
from songtree.progress import Progress, portion, silent


def check(spans: Sequence[Span], settings: ClusterSettings) -> None:
    """Raise `InputError` for what cannot work. This reads no audio and loads no kernels."""
    _check_count(len(spans), settings.k, "")
    check_memory(spans, draft_recipe(spans, settings))


def cluster(
    spans: Sequence[Span],
    settings: ClusterSettings,
    progress: Progress = silent,
    *,
    cache: Cache = NO_CACHE,
) -> Clustering:
    check(spans, settings)
    progress("Reading the units", 0)
    from songtree.pipeline.assembling import assemble
    from songtree.pipeline.likelihoods import Likelihoods

    # Our own threads fill the cores, and BLAS's would let the last digits depend on their number.
    with threadpool_limits(1):
        recipe = resolve_recipe(spans, settings)
        units = Likelihoods(spans, recipe, cache, portion(progress, 0.02, 0.3))
        if units.left_out:
            first = next(iter(units.left_out.values()))
            note = f" Another {len(units.left_out)} cannot be used. The first: {first}"
            _check_count(len(units.kept), settings.k, note)
        return assemble(units, recipe, settings.k, portion(progress, 0.3, 1))


def resolve_recipe(spans: Sequence[Span], settings: ClusterSettings) -> Recipe:
    recipe = draft_recipe(spans, settings)
    if settings.high_hz is None:
        recipe = recipe.but(high_hz=choose_ceiling(spans, recipe))
    if settings.preset != "auto" or None not in (settings.low_hz, settings.high_hz):
        return recipe
    held = [span for span in spans if not too_slow(span.audio.rate_hz, recipe)]
    low_hz, high_hz = measure_band(held, recipe)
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
