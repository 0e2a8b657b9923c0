"""Phrases, themes and the likeness of songs, from labelled units alone."""

from songtree.pipeline.structure.finding import find_structure, from_annotation
from songtree.pipeline.structure.held_out import compare_models
from songtree.pipeline.structure.models import (
    LabelledUnit,
    MarkedSpan,
    Structure,
    StructureSettings,
)
from songtree.pipeline.structure.songs import SongComparison, compare_songs
from songtree.pipeline.structure.strings import Level, TypeDistances, distances_between_types
from songtree.pipeline.structure.transition_matrix import transitions
from songtree.pipeline.structure.writing import write_structure

__all__ = [
    "LabelledUnit",
    "Level",
    "MarkedSpan",
    "SongComparison",
    "Structure",
    "StructureSettings",
    "TypeDistances",
    "compare_models",
    "compare_songs",
    "distances_between_types",
    "find_structure",
    "from_annotation",
    "transitions",
    "write_structure",
]
