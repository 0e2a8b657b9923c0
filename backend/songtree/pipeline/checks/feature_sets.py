"""Other descriptions of a clustering's units, for the analyses that compare features."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, repeat
from typing import TYPE_CHECKING

import numpy as np

from songtree.analysis.arrays import Indices, Sequences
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


def levels_by(spans: Sequence[Span], recipes: Sequence[Recipe]) -> Iterator[Sequences]:
    """What each recipe's features start from, reading the audio once for each kind."""
    for _, grouped in groupby(recipes, key=lambda recipe: (recipe.features, recipe.level_width)):
        alike = list(grouped)
        levels = read_levels(spans, alike[0])
        for reason in levels.left_out.values():
            raise InputError(f"A unit of the tree has no {name_of(alike[0])} features. {reason}")
        yield from repeat(levels.sequences, len(alike))


def described(levels: Sequences, recipe: Recipe) -> Corpus:
    from songtree.pipeline.engine import corpus_of

    return corpus_of(features_of(levels, recipe, fit_transform(levels, recipe)), recipe)


def fitted_by_fold(levels: Sequences, recipe: Recipe, fold_of: Indices) -> Callable[[int], Corpus]:
    """For a fold, all the units in features that were fitted to the other folds alone."""
    from songtree.pipeline.engine import corpus_of

    rests = {fold: np.flatnonzero(fold_of != fold) for fold in np.unique(fold_of).tolist()}
    # Fitted here, not on the folds' threads: ICA silences a warning, which is not thread-safe.
    transforms = {fold: fit_transform(levels.take(rest), recipe) for fold, rest in rests.items()}

    def corpus_for(fold: int) -> Corpus:
        features = features_of(levels, recipe, transforms[fold])
        return replace(corpus_of(features.take(rests[fold]), recipe), sequences=features)

    return corpus_for
