"""From spans to feature frames, as a recipe says."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from songtree.analysis.arrays import Doubles, Indices, Sequences, Singles
from songtree.analysis.features import dynamics, projections, scales
from songtree.analysis.features.projections import Projection
from songtree.analysis.features.spectra import Spectrometer, above_noise, decibels
from songtree.audio.source import Span
from songtree.errors import InputError
from songtree.pipeline.settings import Recipe
from songtree.pipeline.spectra import Spectrum, read_spectra
from songtree.progress import Progress, silent

MAX_UNIT_FRAMES = 20_000


@dataclass(frozen=True, eq=False)
class Levels:
    """The band spectrograms of the usable units, on the scale that their features start from."""

    sequences: Sequences
    kept: Indices
    left_out: dict[int, str]
    noise_db: Doubles


def frame_count(span: Span, recipe: Recipe) -> int:
    return max(int((span.offset_s - span.onset_s - recipe.window_s) / recipe.hop_s), 0) + 1


def spectrometer(recipe: Recipe, rate_hz: int) -> Spectrometer:
    band = recipe.low_hz, recipe.high_hz
    hearing = recipe.hearing_low_hz, recipe.hearing_high_hz
    if recipe.features == "mel":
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


def read_levels(spans: Sequence[Span], recipe: Recipe, progress: Progress = silent) -> Levels:
    too_long = (
        f"It is longer than {MAX_UNIT_FRAMES * recipe.hop_s:g} s, the most that one unit can be "
        f"at a step of {recipe.hop_s:g} s."
    )
    left_out = {
        index: too_long
        for index, span in enumerate(spans)
        if frame_count(span, recipe) > MAX_UNIT_FRAMES
    }
    wanted = [index for index in range(len(spans)) if index not in left_out]
    spectra = read_spectra(
        [spans[index] for index in wanted],
        partial(spectrometer, recipe),
        with_noise=recipe.remove_noise,
        report=partial(progress, "Reading the units"),
    )
    levels = {}
    for index, spectrum in zip(wanted, spectra, strict=True):
        if isinstance(spectrum, str):
            left_out[index] = spectrum
        else:
            levels[index] = _scaled(spectrum, recipe)
    if not levels:
        raise InputError(f"None of the units can be used. The first: {left_out[0]}")
    return Levels(
        Sequences.of(list(levels.values())),
        np.array(list(levels)),
        dict(sorted(left_out.items())),
        np.array([spectrum.noise_db for spectrum in spectra if isinstance(spectrum, Spectrum)]),
    )


def _scaled(spectrum: Spectrum, recipe: Recipe) -> Singles:
    if recipe.remove_noise:
        return above_noise(spectrum.power, spectrum.floor)
    if recipe.features in ("spectrogram", "ica", "pca"):
        return np.sqrt(spectrum.power)
    return decibels(spectrum.power)


def fit_transform(levels: Sequences, recipe: Recipe) -> Projection:
    match recipe.features:
        case "spectrogram":
            return projections.unchanged(recipe.bands)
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
    features = Sequences(transform(levels.frames), levels.lengths)
    if recipe.normalisation != "none":
        features = dynamics.normalised(features, variance=recipe.normalisation != "mean")
    return dynamics.with_deltas(features, recipe.deltas)
