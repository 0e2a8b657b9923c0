"""From spans to feature frames, as a recipe says."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from songtree.analysis.arrays import Doubles, Indices, Sequences, Singles
from songtree.analysis.features import dynamics, projections, scales, shape
from songtree.analysis.features.projections import Projection
from songtree.analysis.features.spectra import Spectrometer, above_noise, contrast_db, decibels
from songtree.audio.source import Span
from songtree.errors import InputError
from songtree.pipeline.recipes import too_slow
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


def frame_count(span: Span, recipe: Recipe) -> int:
    return max(int((span.offset_s - span.onset_s - recipe.window_s) / recipe.hop_s), 0) + 1


def spectrometer(recipe: Recipe, rate_hz: int) -> Spectrometer:
    band = recipe.low_hz, recipe.high_hz
    hearing = recipe.hearing_low_hz, recipe.hearing_high_hz
    if recipe.features == "shape":
        # A knee that follows the band treats infrasound and ultrasound as it does song.
        points_hz = scales.mel_points_hz(*band, recipe.bands + 2, knee_hz=recipe.high_hz / 16)
        filters = partial(scales.triangular_filters, points_hz)
    elif recipe.features == "mel":
        filters = partial(scales.triangular_filters, scales.mel_points_hz(*band, recipe.bands + 2))
    elif recipe.features == "mfcc":
        points_hz = scales.speech_mel_points_hz(*band, recipe.bands + 2)
        filters = partial(scales.triangular_filters, points_hz)
    elif recipe.features == "greenwood":
        points_hz = scales.greenwood_points_hz(*band, recipe.bands + 2, *hearing)
        filters = partial(scales.triangular_filters, points_hz)
    else:
        filters = partial(scales.rectangular_filters, np.linspace(*band, recipe.bands + 1))
    taper = np.hamming if recipe.features in ("mfcc", "greenwood") else np.hanning
    return Spectrometer(rate_hz, recipe.window_s, recipe.hop_s, filters, taper)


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
    contrasts_db, firsts = contrast_db(power, floor), np.zeros(len(power), np.int64)
    if recipe.features == "shape":
        power, firsts = shape.sounding(power, floor)
    levels = power.like(_scaled(power, floor, recipe))
    return [(levels[n], spectra.noise_db, contrasts_db[n], firsts[n]) for n in range(len(power))]


def _scaled(power: Sequences, floor: Singles, recipe: Recipe) -> Singles:
    if recipe.features == "shape":
        return shape.describe(power, floor, recipe.dimensions)
    if recipe.remove_noise:
        return above_noise(power, floor)
    if recipe.features in ("spectrogram", "ica", "pca"):
        return np.sqrt(power.frames)
    return decibels(power)


def fit_transform(levels: Sequences, recipe: Recipe) -> Projection:
    match recipe.features:
        case "shape" | "spectrogram":
            return projections.unchanged(levels.dimensions)
        case "cepstra":
            return projections.cepstra(recipe.bands, recipe.dimensions, first=0)
        case "mfcc" | "greenwood":
            return projections.cepstra(recipe.bands, recipe.dimensions, first=1)
        case "ica":
            return projections.independent_components(levels.frames, recipe.dimensions, recipe.seed)
        case "mel" | "pca":
            return projections.principal_components(levels.frames, recipe.dimensions)


def features_of(levels: Sequences, recipe: Recipe, transform: Projection) -> Sequences:
    """With a finished clustering's `transform`, this puts new units in the same space."""
    frames = transform(levels.frames)
    spectral = recipe.dimensions if recipe.features == "shape" else frames.shape[1]
    features = Sequences(frames[:, :spectral], levels.lengths)
    if recipe.normalisation != "none":
        features = dynamics.normalised(features, variance=recipe.normalisation != "mean")
    features = dynamics.with_deltas(features, recipe.deltas)
    return Sequences(np.hstack([features.frames, frames[:, spectral:]]), levels.lengths)
