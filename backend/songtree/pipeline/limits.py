"""Refusing a job that would not fit in memory, before it starts."""

from collections.abc import Sequence

import psutil

from songtree.analysis.threads import thread_count
from songtree.audio.source import Span
from songtree.errors import InputError
from songtree.pipeline.features import MAX_UNIT_FRAMES, frame_count
from songtree.pipeline.recipes import LANDMARKS
from songtree.pipeline.settings import Recipe

_SHARE_OF_MEMORY = 0.75
_MATRIX_BYTES = 4
_SCIPY_BYTES = 8
"""For each pair, in the two float64 triangles from which SciPy builds a tree."""
_FRAME_BYTES = 4 * 4
"""For each number: its parts, their packed copy, and the copies on the way to the kernels."""


def check_memory(spans: Sequence[Span], recipe: Recipe) -> int:
    """Raise `InputError` unless one clustering fits, and return how many would at once."""
    frames = sum(n for span in spans if (n := frame_count(span, recipe)) <= MAX_UNIT_FRAMES)
    numbers = recipe.width if recipe.features == "shape" else max(recipe.bands, recipe.width)
    for_frames = _FRAME_BYTES * frames * numbers
    compared = min(len(spans), recipe.landmarks or len(spans))
    for_pairs = (_MATRIX_BYTES + _SCIPY_BYTES * (recipe.linkage != "neighbours")) * compared**2
    available = _SHARE_OF_MEMORY * psutil.virtual_memory().total
    if for_frames + for_pairs > available:
        remedy = f"Use {LANDMARKS} landmarks, or fewer units."
        if for_frames > for_pairs or compared <= LANDMARKS:
            remedy = "Use a longer step, or fewer units."
        raise InputError(
            f"These {len(spans):,} units need about {(for_frames + for_pairs) / 1e9:.1f} GB of "
            f"memory, and this computer can spare {available / 1e9:.1f} GB. {remedy}"
        )
    return int(available // (for_frames + for_pairs))


def affordable_threads(spans: Sequence[Span], recipe: Recipe) -> int:
    """For an analysis, in which each thread may hold a clustering of its own."""
    return min(thread_count(), check_memory(spans, recipe))
