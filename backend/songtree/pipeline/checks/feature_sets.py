"""Other descriptions of a clustering's units, for the analyses that compare features."""

from collections.abc import Iterator, Sequence
from itertools import groupby, product

from songtree.analysis.arrays import Sequences
from songtree.audio.source import Span
from songtree.errors import InputError
from songtree.pipeline.checks.settings import FeaturesByLabels, FeaturesByStability
from songtree.pipeline.feature_sets import FeatureKind
from songtree.pipeline.features import features_of, fit_transform, read_levels
from songtree.pipeline.recipes import check_features
from songtree.pipeline.settings import Recipe

_NAMES: dict[FeatureKind, str] = {
    "shape": "Shape",
    "mel": "Mel",
    "spectrogram": "Spectrogram",
    "cepstra": "Cepstra",
    "mfcc": "MFCC",
    "greenwood": "Greenwood",
    "ica": "ICA",
    "pca": "PCA",
}
_DELTAS = "", " + deltas", " + deltas + accelerations"
_LEVELLING = {
    "none": "",
    "mean": ", mean removed",
    "mean-and-variance": ", mean and spread removed",
}


def variants(recipe: Recipe, settings: FeaturesByLabels | FeaturesByStability) -> list[Recipe]:
    if isinstance(settings, FeaturesByStability):
        pairs = product(settings.features, settings.normalisations)
        recipes = [recipe.but(features=kind, normalisation=how) for kind, how in pairs]
    else:
        triples = product(settings.features, settings.deltas, sorted(settings.dimensions))
        recipes = [
            recipe.but(
                features=kind,
                deltas=deltas,
                dimensions=recipe.but(features=kind).bands if kind == "spectrogram" else dimensions,
            )
            for kind, deltas, dimensions in triples
        ]
    for variant in recipes:
        check_features(variant)
    return list(dict.fromkeys(recipes))


def name_of(recipe: Recipe) -> str:
    return _NAMES[recipe.features] + _DELTAS[recipe.deltas] + _LEVELLING[recipe.normalisation]


def extracted(spans: Sequence[Span], recipes: Sequence[Recipe]) -> Iterator[Sequences]:
    """The features by each recipe in turn, reading the audio once for each kind."""

    def reading(recipe: Recipe) -> tuple[FeatureKind, int]:
        return recipe.features, recipe.dimensions * (recipe.features == "shape")

    for _, grouped in groupby(recipes, key=reading):
        alike = list(grouped)
        levels = read_levels(spans, alike[0])
        for reason in levels.left_out.values():
            raise InputError(f"A unit of the tree has no {name_of(alike[0])} features. {reason}")
        for recipe in alike:
            yield features_of(levels.sequences, recipe, fit_transform(levels.sequences, recipe))
