"""The short-time Fourier transform behind features, segmentation, pictures and measurements.

librosa's cannot serve: its frames lie a whole number of samples apart and keep their mean, and it
loads numba, which the web process must not. SciPy's is imported late so that commands start fast.
"""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from songtree.analysis.arrays import Doubles, Indices, Singles

Taper = Callable[[int], NDArray[np.floating]]

SILENT_POWER = 1e-20

_SAMPLES_AT_ONCE = 2**17
"""Few enough that each step finds the last one's result in the processor's cache."""
_ROUNDING = 4e-6
"""The most by which a float32 mean of equal numbers differs from them, as a share."""


def inner_taper(window: int, taper: Taper = np.hanning) -> NDArray[np.floating]:
    """The taper without its two end points, where Hann's is zero, so that every sample counts."""
    return taper(window + 2)[1:-1]


def fft_size(window: int) -> int:
    """The least length from `window` up that transforms quickly."""
    from scipy import fft

    return int(fft.next_fast_len(window, real=True))


def frequencies_hz(size: int, rate_hz: int) -> Doubles:
    return np.asarray(np.fft.rfftfreq(size, 1 / rate_hz), np.float64)


def decibels(power: NDArray[np.floating], least: float | Singles = SILENT_POWER) -> Singles:
    """Power under `least` counts as that, so that silence stays finite."""
    return np.asarray(10 * np.log10(np.maximum(power, least)), np.float32)


def power_spectra(
    samples: Singles,
    starts: Indices,
    taper: NDArray[np.floating],
    *,
    size: int,
    bins: int | None = None,
) -> Singles:
    """|DFT(taper × (frame − its mean))|², of shape (starts, bins).

    A frame is `len(taper)` samples from each start, padded with zeros to `size`. Only the lowest
    `bins` are kept, or all `size // 2 + 1`. A constant frame has exactly no power, so that digital
    silence can be told from faint noise whatever the recorder's offset.
    """
    from scipy import fft

    windows, weights = sliding_window_view(samples, len(taper)), taper.astype(np.float32)
    power = np.empty((len(starts), bins or size // 2 + 1), np.float32)
    step = max(_SAMPLES_AT_ONCE // size, 8)
    for at in range(0, len(starts), step):
        frames = windows[starts[at : at + step]]
        first, mean = frames[:, :1], frames.mean(axis=1, keepdims=True)
        frames -= np.where(np.abs(mean - first) <= _ROUNDING * np.abs(first), first, mean)
        frames *= weights
        spectra = fft.rfft(frames, size)[:, :bins]
        np.add(spectra.real**2, spectra.imag**2, out=power[at : at + step])
    return power
