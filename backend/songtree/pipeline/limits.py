"""Refusing a job that would not fit in memory, before it starts."""

from collections.abc import Sequence

import psutil

from songtree.analysis.threads import thread_count
from songtree.audio.source import Span
from songtree.errors import InputError
from songtree.pipeline.features import MAX_UNIT_FRAMES, frame_count
from songtree.pipeline.settings import Recipe

_SHARE_OF_MEMORY = 0.75
# A float32 matrix, and two float64 triangles while SciPy builds the tree.
_BYTES_PER_PAIR = 12
# Power, levels and their packed copy; features, their parts and their copy for the kernels.
_BYTES_PER_NUMBER = 3 * 4


def check_memory(spans: Sequence[Span], recipe: Recipe) -> int:
    """Raise `InputError` unless one clustering fits, and return how many would at once."""
    frames = sum(n for span in spans if (n := frame_count(span, recipe)) <= MAX_UNIT_FRAMES)
    for_frames = _BYTES_PER_NUMBER * frames * (recipe.bands + recipe.width)
    for_pairs = _BYTES_PER_PAIR * len(spans) ** 2
    available = _SHARE_OF_MEMORY * psutil.virtual_memory().total
    if for_frames + for_pairs > available:
        remedy = "a longer step or fewer units" if for_frames > for_pairs else "fewer units"
        raise InputError(
            f"These {len(spans):,} units need about {(for_frames + for_pairs) / 1e9:.1f} GB of "
            f"memory, and this computer can spare {available / 1e9:.1f} GB. Use {remedy}."
        )
    return int(available // (for_frames + for_pairs))


def affordable_threads(spans: Sequence[Span], recipe: Recipe) -> int:
    """For an analysis, in which each thread may hold a clustering of its own."""
    return min(thread_count(), check_memory(spans, recipe))
