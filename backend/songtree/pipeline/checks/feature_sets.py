"""Other descriptions of a clustering's units, for the analyses that compare features."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from songtree.audio.source import Span
from songtree.errors import InputError
from songtree.pipeline.features import features_of, fit_transform, read_levels
from songtree.pipeline.recipes import check_features
from songtree.pipeline.settings import Recipe

if TYPE_CHECKING:
    from songtree.analysis.clustering.corpus import Corpus

_DELTAS = "", " + deltas", " + deltas + accelerations"
_LEVELLING = {
    "none": "",
    "mean": ", mean removed",
    "mean-and-variance": ", mean and spread removed",
}


def distinct(variants: Iterable[Recipe]) -> list[Recipe]:
    """Raises `InputError` if one cannot work."""
    recipes = list(dict.fromkeys(variants))
    for recipe in recipes:
        check_features(recipe)
    return recipes


def name_of(recipe: Recipe) -> str:
    return recipe.feature_set.title + _DELTAS[recipe.deltas] + _LEVELLING[recipe.normalisation]


def corpora(spans: Sequence[Span], recipes: Sequence[Recipe]) -> Iterator[Corpus]:
    """The units by each recipe in turn, reading the audio once for each kind."""
    from songtree.pipeline.engine import corpus_of

    for _, grouped in groupby(recipes, key=lambda recipe: (recipe.features, recipe.level_width)):
        alike = list(grouped)
        levels = read_levels(spans, alike[0])
        for reason in levels.left_out.values():
            raise InputError(f"A unit of the tree has no {name_of(alike[0])} features. {reason}")
        for recipe in alike:
            transform = fit_transform(levels.sequences, recipe)
            yield corpus_of(features_of(levels.sequences, recipe, transform), recipe)
