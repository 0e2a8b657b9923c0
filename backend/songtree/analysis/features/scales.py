"""Frequency scales, and the filters that pool a spectrum into bands along them."""

import numpy as np

from songtree.analysis.arrays import Doubles, Singles

_GREENWOOD_K = 0.88


def _greenwood_constants(hearing_low_hz: float, hearing_high_hz: float) -> tuple[float, float]:
    gain_hz = hearing_low_hz / (1 - _GREENWOOD_K)
    return gain_hz, float(np.log10(hearing_high_hz / gain_hz + _GREENWOOD_K))


def greenwood_hz(position: Doubles, hearing_low_hz: float, hearing_high_hz: float) -> Doubles:
    """The frequency heard at a position from 0 to 1 along the cochlea: A (10^(a x) - k)."""
    gain_hz, slope = _greenwood_constants(hearing_low_hz, hearing_high_hz)
    return gain_hz * (10 ** (slope * position) - _GREENWOOD_K)


def greenwood_points_hz(
    low_hz: float, high_hz: float, count: int, hearing_low_hz: float, hearing_high_hz: float
) -> Doubles:
    gain_hz, slope = _greenwood_constants(hearing_low_hz, hearing_high_hz)
    low, high = np.log10(np.array([low_hz, high_hz]) / gain_hz + _GREENWOOD_K) / slope
    return greenwood_hz(np.linspace(low, high, count), hearing_low_hz, hearing_high_hz)


def mel_points_hz(low_hz: float, high_hz: float, count: int, knee_hz: float = 700) -> Doubles:
    """Even steps on the smooth mel scale, log(1 + f / 700 Hz), or on one with another knee."""
    points: Doubles = np.geomspace(low_hz + knee_hz, high_hz + knee_hz, count) - knee_hz
    return points


def speech_mel_points_hz(low_hz: float, high_hz: float, count: int) -> Doubles:
    """Even steps on the mel scale as Butler gives it: linear to 1 kHz and logarithmic above."""
    import librosa

    return np.asarray(librosa.mel_frequencies(count, fmin=low_hz, fmax=high_hz), np.float64)


def triangular_filters(points_hz: Doubles, bins_hz: Doubles) -> Singles:
    """Weights (bins, points - 2) that average under triangles, each at least a bin wide a side."""
    bin_hz, centres_hz = bins_hz[1], points_hz[1:-1]
    widths_hz = np.maximum(np.diff(points_hz), bin_hz)
    away_hz = bins_hz[:, None] - centres_hz
    weights = 1 - np.abs(away_hz) / np.where(away_hz < 0, widths_hz[:-1], widths_hz[1:])
    return _averaging(weights)


def rectangular_filters(edges_hz: Doubles, bins_hz: Doubles) -> Singles:
    """Weights (bins, edges - 1) that average the bins by how much of each lies in a band."""
    half_hz = bins_hz[1] / 2
    tops_hz = np.minimum(bins_hz[:, None] + half_hz, edges_hz[1:])
    return _averaging(tops_hz - np.maximum(bins_hz[:, None] - half_hz, edges_hz[:-1]))


def _averaging(weights: Doubles) -> Singles:
    weights = np.maximum(weights, 0)
    return np.asarray(weights / weights.sum(axis=0), np.float32)
