"""The feature sets: one record for each way of describing a moment of sound.

Every set takes the same steps: `filters` pool a spectrum into bands, `trim` drops frames from the
ends of a unit, `levels` rescales the bands, and `projection` reduces them to a few numbers.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from songtree.analysis.arrays import Doubles, Indices, Sequences, Singles
from songtree.analysis.features import projections, scales, shape
from songtree.analysis.features.projections import Projection
from songtree.analysis.features.spectra import above_noise, levels_db
from songtree.presets import titled
from songtree.wording import count, exact

Filters = Callable[[Doubles], Singles]
"""From the frequencies of an FFT's bins to weights of shape (bins, bands)."""
Yardstick = Literal["labels", "stability"]
"""What a check compares feature sets by."""


class FeatureOptions(Protocol):
    """What a feature set may read of a recipe."""

    @property
    def bands(self) -> int: ...
    @property
    def dimensions(self) -> int: ...
    @property
    def low_hz(self) -> float: ...
    @property
    def high_hz(self) -> float: ...
    @property
    def hearing_low_hz(self) -> float: ...
    @property
    def hearing_high_hz(self) -> float: ...
    @property
    def remove_noise(self) -> bool: ...
    @property
    def seed(self) -> int: ...


def _even_filters(recipe: FeatureOptions) -> Filters:
    edges_hz = np.linspace(recipe.low_hz, recipe.high_hz, recipe.bands + 1)
    return partial(scales.rectangular_filters, edges_hz)


def _triangles(recipe: FeatureOptions, scale: Callable[..., Doubles], *shaping: float) -> Filters:
    points_hz = scale(recipe.low_hz, recipe.high_hz, recipe.bands + 2, *shaping)
    return partial(scales.triangular_filters, points_hz)


def _untrimmed(power: Sequences, floor: Singles) -> tuple[Sequences, Indices]:
    return power, np.zeros(len(power), np.int64)


def _in_decibels(power: Sequences, floor: Singles, recipe: FeatureOptions) -> Singles:
    return above_noise(power, floor) if recipe.remove_noise else levels_db(power)


def _magnitudes(power: Sequences, floor: Singles, recipe: FeatureOptions) -> Singles:
    return above_noise(power, floor) if recipe.remove_noise else np.sqrt(power.frames)


def _unchanged(levels: Sequences, recipe: FeatureOptions) -> Projection:
    return projections.unchanged(levels.dimensions)


def _principal(levels: Sequences, recipe: FeatureOptions) -> Projection:
    return projections.principal_components(levels.frames, recipe.dimensions)


@dataclass(frozen=True, kw_only=True)
class FeatureSet:
    title: str
    description: str
    """For the form, after the title and a colon."""
    source: Literal["songtree", "butler", "adi"]
    """Whom the methods credit."""
    compared_by: tuple[Yardstick, ...] = ()
    """The checks that compare it with other sets, unless they are given a list."""

    bands: int
    filters: Callable[[FeatureOptions], Filters]
    taper: Callable[[int], NDArray[np.floating]] = np.hanning
    trim: Callable[[Sequences, Singles], tuple[Sequences, Indices]] = _untrimmed
    """From power and the noise floor to what is kept, and how many frames each unit lost first."""
    levels: Callable[[Sequences, Singles, FeatureOptions], Singles] = _in_decibels
    """From power and the noise floor to a number for each band, unless the set has `extras`."""
    projection: Callable[[Sequences, FeatureOptions], Projection]
    is_fitted: bool = False
    """The projection is learnt from the units, so a supervised trial must fit it in each fold."""
    keeps_bands: bool = False
    """Every band is a feature, whatever the recipe's `dimensions`."""
    skipped: int = 0
    """How many leading coefficients the projection drops."""

    extras: int = 0
    """Numbers that get no deltas and no levelling. `levels` then gives `dimensions` and these."""
    extras_variance: Callable[[Doubles], Doubles] = np.copy
    """How far they may differ within a type, given how far they vary over all units."""
    gist: Callable[[Sequences], Sequences] | None = None
    """The frames on which a unit is scored against another's model, if not all."""

    scale: str
    """For the methods: “Each unit was measured in 40 ... bands”."""
    described_by: Callable[[FeatureOptions, int], str]
    """For the methods, given how many numbers were kept: “Each frame was described by ...”."""
    trimming: str = ""
    details: str = ""
    scoring: str = ""
    """Whole sentences for the methods, on `trim`, on `levels` and on `gist`."""


_SPECTROGRAM = FeatureSet(
    title="Spectrogram",
    description="50 even bands",
    source="butler",
    compared_by=("labels",),
    bands=50,
    filters=_even_filters,
    levels=_magnitudes,
    projection=_unchanged,
    keeps_bands=True,
    scale="linear",
    described_by=lambda recipe, _: (
        f"the {'levels' if recipe.remove_noise else 'magnitudes'} in those bands"
    ),
)
_MFCC = FeatureSet(
    title="MFCC",
    description="the outline of the spectrum on the scale of human hearing",
    source="butler",
    bands=26,
    filters=lambda recipe: _triangles(recipe, scales.speech_mel_points_hz),
    taper=np.hamming,
    projection=lambda _, recipe: projections.cepstra(recipe.bands, recipe.dimensions, first=1),
    skipped=1,
    scale="mel",
    described_by=lambda _, kept: count(kept, "mel-frequency cepstral coefficient"),
)

FEATURE_SETS: dict[str, FeatureSet] = {
    "shape": FeatureSet(
        title="Shape",
        description="the outline of the spectrum, the slope of the pitch, and timing",
        source="songtree",
        compared_by=("labels", "stability"),
        bands=shape.BANDS,
        # A knee that follows the band treats infrasound and ultrasound as it does song.
        filters=lambda recipe: _triangles(recipe, scales.mel_points_hz, recipe.high_hz / 16),
        trim=shape.sounding,
        levels=lambda power, floor, recipe: shape.describe(power, floor, recipe.dimensions),
        projection=_unchanged,
        extras=shape.EXTRAS,
        extras_variance=shape.extras_variance,
        gist=shape.gist,
        scale="mel-like",
        described_by=lambda recipe, _: count(recipe.dimensions, "cepstral coefficient"),
        trimming="Near silence was trimmed from its ends.",
        details="The coefficients were those of the smoothed spectrum less half the unit’s mean "
        "spectrum. To them were added the slope of the harmonics, the frame’s place in the unit "
        "and the unit’s effective duration.",
        scoring=f"Each unit was scored on {shape.GIST_FRAMES} frames spread through its sound.",
    ),
    "mel": FeatureSet(
        title="Mel",
        description="the main patterns of a mel spectrogram",
        source="songtree",
        bands=40,
        filters=lambda recipe: _triangles(recipe, scales.mel_points_hz),
        projection=_principal,
        is_fitted=True,
        scale="mel",
        described_by=lambda _, kept: f"its first {count(kept, 'principal component')}",
    ),
    "spectrogram": _SPECTROGRAM,
    "cepstra": FeatureSet(
        title="Cepstra",
        description="the outline of the spectrum on an even scale",
        source="butler",
        compared_by=("labels",),
        bands=_SPECTROGRAM.bands,
        filters=_even_filters,
        projection=lambda _, recipe: projections.cepstra(recipe.bands, recipe.dimensions, first=0),
        scale="linear",
        described_by=lambda _, kept: count(kept, "cepstral coefficient"),
    ),
    "mfcc": _MFCC,
    "greenwood": replace(
        _MFCC,
        title="Greenwood",
        description="the outline of the spectrum on the scale of your species' hearing",
        source="adi",
        compared_by=("stability",),
        filters=lambda recipe: _triangles(
            recipe, scales.greenwood_points_hz, recipe.hearing_low_hz, recipe.hearing_high_hz
        ),
        scale="Greenwood",
        described_by=lambda recipe, kept: (
            f"{count(kept, 'cepstral coefficient')} (as in Adi et al. 2008, for a hearing range "
            f"of {exact(recipe.hearing_low_hz)} to {exact(recipe.hearing_high_hz)} Hz)"
        ),
    ),
    "ica": FeatureSet(
        title="ICA",
        description="the independent patterns of the spectrogram",
        source="butler",
        compared_by=("labels",),
        bands=_SPECTROGRAM.bands,
        filters=_even_filters,
        levels=_magnitudes,
        projection=lambda levels, recipe: projections.independent_components(
            levels.frames, recipe.dimensions, recipe.seed
        ),
        is_fitted=True,
        scale="linear",
        described_by=lambda _, kept: count(kept, "independent component"),
    ),
    "pca": FeatureSet(
        title="PCA",
        description="the main patterns of the spectrogram",
        source="butler",
        bands=_SPECTROGRAM.bands,
        filters=_even_filters,
        levels=_magnitudes,
        projection=_principal,
        is_fitted=True,
        scale="linear",
        described_by=lambda _, kept: f"its first {count(kept, 'principal component')}",
    ),
}

# A type checker cannot read the names out of a table. pydantic can.
if TYPE_CHECKING:
    FeatureKind = str
else:
    FeatureKind = Literal[tuple(FEATURE_SETS)]
FeatureChoice = Annotated[
    FeatureKind, titled({kind: each.title for kind, each in FEATURE_SETS.items()})
]


def compared_by(yardstick: Yardstick) -> list[FeatureKind]:
    return [kind for kind, each in FEATURE_SETS.items() if yardstick in each.compared_by]
