"""From spans to feature frames, as a recipe says."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from songtree.analysis.arrays import Doubles, Indices, Sequences, Singles
from songtree.analysis.features import dynamics
from songtree.analysis.features.projections import Projection
from songtree.analysis.features.spectra import Spectrometer, contrast_db
from songtree.audio.files import sha256_of
from songtree.audio.source import Audio, Span
from songtree.errors import InputError
from songtree.pipeline.cache import Arrays, Cache
from songtree.pipeline.settings import Recipe
from songtree.pipeline.spectra import Spectra, read_spectra
from songtree.progress import Progress, silent

MAX_UNIT_FRAMES = 20_000


@dataclass(frozen=True, eq=False)
class UnitLevels:
    """The band spectrograms of the usable units, on the scale that their features start from."""

    sequences: Sequences
    kept: Indices
    left_out: dict[int, str]
    noise_db: Doubles
    contrast_db: Doubles
    first_frames: Indices
    """How many frames of near silence were passed over at each unit's start."""


@dataclass(frozen=True, eq=False)
class Described:
    """The usable units as features, numbered from 0. No later step needs their sound."""

    recipe: Recipe
    features: Sequences
    transform: Projection
    kept: Indices
    left_out: dict[int, str]
    noise_db: Doubles
    contrast_db: Doubles
    first_frames: Indices
    cache: Cache
    """Where what is computed from these units, and from no others, is kept."""


def describe_units(
    spans: Sequence[Span], recipe: Recipe, cache: Cache, progress: Progress = silent
) -> Described:
    def compute() -> Arrays:
        levels = read_levels(spans, recipe, progress)
        transform = fit_transform(levels.sequences, recipe)
        return {
            "frames": features_of(levels.sequences, recipe, transform).frames,
            "lengths": levels.sequences.lengths,
            "kept": levels.kept,
            "unusable": np.array(list(levels.left_out)),
            "reasons": np.array(list(levels.left_out.values())),
            "noise_db": levels.noise_db,
            "contrast_db": levels.contrast_db,
            "first_frames": levels.first_frames,
            **vars(transform),
        }

    own = cache.about(partial(_sound_of, spans))
    read = own.get(recipe.up_to("features"), compute)
    return Described(
        recipe,
        Sequences(read["frames"], read["lengths"]),
        Projection(read["centre"], read["basis"]),
        read["kept"],
        dict(zip(read["unusable"].tolist(), read["reasons"].tolist(), strict=True)),
        read["noise_db"],
        read["contrast_db"],
        read["first_frames"],
        own,
    )


def _sound_of(spans: Sequence[Span]) -> object:
    """Stands for the sound of these spans, wherever their files lie."""
    content = cache(_content)
    return [(content(span.audio), span.channel, span.onset_s, span.offset_s) for span in spans]


def _content(audio: Audio) -> str:
    return audio.sha256 or sha256_of(audio.path)


def too_slow(rate_hz: int, recipe: Recipe) -> str | None:
    """Why a unit sampled at this rate cannot be measured as the recipe says, if it cannot."""
    if recipe.high_hz > rate_hz / 2:
        return (
            f"Its recording is sampled at {rate_hz} Hz and holds nothing above {rate_hz / 2:g} Hz, "
            f"but the band reaches {recipe.high_hz:g} Hz."
        )
    if recipe.window_s * rate_hz < 4:
        return (
            f"Its recording is sampled at {rate_hz} Hz, which is too slow for a window of "
            f"{recipe.window_s:g} s."
        )
    return None


def frame_count(span: Span, recipe: Recipe) -> int:
    return max(int((span.offset_s - span.onset_s - recipe.window_s) / recipe.hop_s), 0) + 1


def spectrometer(recipe: Recipe, rate_hz: int) -> Spectrometer:
    kind = recipe.feature_set
    return Spectrometer(rate_hz, recipe.window_s, recipe.hop_s, kind.filters(recipe), kind.taper)


def read_levels(spans: Sequence[Span], recipe: Recipe, progress: Progress = silent) -> UnitLevels:
    too_long = (
        f"It is longer than {MAX_UNIT_FRAMES * recipe.hop_s:g} s, the most that one unit can be "
        f"at a step of {recipe.hop_s:g} s."
    )
    left_out = {
        index: reason
        for index, span in enumerate(spans)
        if (
            reason := too_slow(span.audio.rate_hz, recipe)
            or too_long * (frame_count(span, recipe) > MAX_UNIT_FRAMES)
        )
    }
    wanted = [index for index in range(len(spans)) if index not in left_out]
    spectra = read_spectra(
        [spans[index] for index in wanted],
        partial(spectrometer, recipe),
        partial(_measured, recipe),
        with_noise=recipe.remove_noise,
        report=partial(progress, "Reading the units"),
    )
    usable = {}
    for index, spectrum in zip(wanted, spectra, strict=True):
        if isinstance(spectrum, str):
            left_out[index] = spectrum
        else:
            usable[index] = spectrum
    if not usable:
        raise InputError(f"None of the units can be used. The first: {left_out[0]}")
    frames, noise_db, contrasts_db, first_frames = zip(*usable.values(), strict=True)
    return UnitLevels(
        Sequences.of(frames),
        np.array(list(usable)),
        dict(sorted(left_out.items())),
        np.array(noise_db),
        np.array(contrasts_db),
        np.array(first_frames),
    )


def _measured(recipe: Recipe, spectra: Spectra) -> list[tuple[Singles, float, float, int]]:
    power, floor = spectra.power, spectra.floor
    contrasts_db = contrast_db(power, floor)
    power, firsts = recipe.feature_set.trim(power, floor)
    levels = power.like(recipe.feature_set.levels(power, floor, recipe))
    return [(levels[n], spectra.noise_db, contrasts_db[n], firsts[n]) for n in range(len(power))]


def fit_transform(levels: Sequences, recipe: Recipe) -> Projection:
    return recipe.feature_set.projection(levels, recipe)


def features_of(levels: Sequences, recipe: Recipe, transform: Projection) -> Sequences:
    """With a finished clustering's `transform`, this puts new units in the same space."""
    frames = transform(levels.frames)
    spectral = frames.shape[1] - recipe.feature_set.extras
    features = Sequences(frames[:, :spectral], levels.lengths)
    if recipe.normalisation != "none":
        features = dynamics.normalised(features, variance=recipe.normalisation != "mean")
    features = dynamics.with_deltas(features, recipe.deltas)
    return Sequences(np.hstack([features.frames, frames[:, spectral:]]), levels.lengths)
