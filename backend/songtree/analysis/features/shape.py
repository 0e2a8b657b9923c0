"""Our own features: what stays the same between two renditions of one call.

Each frame has the outline of its spectrum, which blurs small shifts of pitch; the slope of its
harmonics, which ignores pitch altogether; its place in the unit; and the unit's duration.
"""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from songtree.analysis.arrays import Doubles, Sequences, Singles
from songtree.analysis.features.projections import Projection, cepstra
from songtree.analysis.features.spectra import above_noise

BANDS = 96
SLOPES = 6
EXTRAS = SLOPES + 2
"""After the outline come the slopes, the place and the duration."""
PLACE = -2

_FAINT_EDGE = 0.04
_MARGIN_DB = 2
_MOST_SHIFT = 4
_GIST_FRAMES = 20


@cache
def _blur(bands: float) -> Singles:
    weights = np.exp(-0.5 * (np.subtract.outer(np.arange(BANDS), np.arange(BANDS)) / bands) ** 2)
    # Subnormal numbers would slow every product.
    return np.asarray(np.where(weights > 1e-6, weights, 0) / weights.sum(axis=0), np.float32)


@cache
def _cosines(size: int, count: int) -> Singles:
    return cepstra(size, count, first=0).basis.astype(np.float32)


def sounding(power: Singles, floor: Singles) -> slice:
    """The frames of a unit without the near silence at its ends."""
    amplitude = np.sqrt(np.maximum(power - 2 * floor, 0).sum(axis=1))
    loud = np.flatnonzero(amplitude >= _FAINT_EDGE * amplitude.max())
    return slice(int(loud[0]), int(loud[-1]) + 1)


def describe(power: Singles, floor: Singles) -> Singles:
    """One unit's frames, each of `BANDS` numbers: the cosines of its outline, then the `EXTRAS`."""
    dimensions = BANDS - EXTRAS
    outline = _evened(above_noise(power @ _blur(2), floor @ _blur(2), _MARGIN_DB))
    weights = (outline**2).sum(axis=1, dtype=np.float64) + 1e-9
    frames = np.empty((len(power), BANDS), np.float32)
    # A unit's mean spectrum is part call, and part voice, distance and equipment.
    frames[:, :dimensions] = (outline - outline.mean(axis=0) / 2) @ _cosines(BANDS, dimensions)
    frames[:, dimensions:PLACE] = _slopes(_evened(above_noise(power, floor, _MARGIN_DB)))
    # Both count sound and not time, so that echoes and loosely drawn edges hardly move them.
    frames[:, PLACE] = (np.cumsum(weights) - weights / 2) / weights.sum()
    frames[:, -1] = np.log(weights.sum() ** 2 / (weights**2).sum())
    return frames


def selection(dimensions: int) -> Projection:
    """Keeps that many numbers of the outline, and the `EXTRAS`."""
    return Projection(np.zeros(BANDS), np.eye(BANDS)[:, [*range(dimensions), *range(-EXTRAS, 0)]])


def _evened(levels: Singles) -> Singles:
    """Faint frames raised part of the way to the loudest."""
    return np.asarray(levels * (1.4 / (levels.max(axis=1, keepdims=True) + 0.4)))


def _slopes(levels: Singles) -> Singles:
    """How well each frame's ridges match those of the frames beside it, shifted up or down."""
    ridges = (levels - levels @ _blur(3)) @ _blur(0.5)
    padded = np.zeros((len(ridges) + 2, BANDS + 2 * _MOST_SHIFT), np.float32)
    padded[1:-1, _MOST_SHIFT:-_MOST_SHIFT] = ridges
    shifted = sliding_window_view(padded, BANDS, axis=1)
    matches = np.einsum("tb,tsb->ts", ridges, shifted[2:] + shifted[:-2, ::-1])
    energy = (ridges**2).sum(axis=1, keepdims=True)
    matches /= energy + energy.max() / 2 + 1e-9
    return np.asarray(matches @ _cosines(2 * _MOST_SHIFT + 1, SLOPES))


def extras_variance(measured: Doubles) -> Doubles:
    """How far the `EXTRAS` may differ within a type, given how far they vary over all units."""
    slopes = measured[:SLOPES]
    return np.array([*(slopes + 0.4 * slopes.mean()) / 2, 1 / 36, 0.5])


def gist(features: Sequences) -> Sequences:
    """The same number of frames from each unit, at even steps through its sound.

    Loud moments are drawn more often than faint ones, which mostly hold noise and echo.
    """
    units = np.arange(len(features))
    ends = features.starts + features.lengths - 1
    places = features.frames[:, PLACE] + np.repeat(2.0 * units, features.lengths)
    wanted = 2.0 * units[:, None] + (np.arange(_GIST_FRAMES) + 0.5) / _GIST_FRAMES
    nearest = np.searchsorted((places[:-1] + places[1:]) / 2, wanted)
    chosen = np.clip(nearest, features.starts[:, None], ends[:, None])
    return Sequences(features.frames[chosen.ravel()], np.full(len(features), _GIST_FRAMES))
