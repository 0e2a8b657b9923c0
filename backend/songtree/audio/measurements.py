"""What a biologist measures on one unit."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from songtree.analysis.features.fourier import SILENT_POWER
from songtree.analysis.features.noise import noise_floor
from songtree.audio.source import Audio, Samples, Span
from songtree.audio.spectra import bins_hz, power_at, sampled_power, window_frames

_MAX_SPECTRA = 2000


class Measurements(BaseModel):
    """Frequencies are null for a unit that is silent within the band."""

    duration_s: float
    peak_hz: float | None = Field(description="The frequency with the most energy")
    low_hz: float | None = Field(description="5% of the energy lies below it")
    high_hz: float | None = Field(description="95% of the energy lies below it")
    bandwidth_hz: float | None = Field(description="From the low to the high frequency")


def spectrum(span: Span, window_s: float) -> tuple[NDArray[np.float64], Samples]:
    """Frequencies, and the unit's mean power at each, less the recording's background."""
    window = window_frames(window_s, span.audio.rate_hz)
    frames = (span.offset_s - span.onset_s) * span.audio.rate_hz
    count = int(np.clip(2 * frames / window, 1, _MAX_SPECTRA))
    centres_s = span.onset_s + (np.arange(count) + 0.5) * (span.offset_s - span.onset_s) / count
    block = max(int(4e6 / max(window, frames / count)), 1)
    total = sum(
        power_at(span.audio, span.channel, centres_s[first : first + block], window).sum(axis=0)
        for first in range(0, count, block)
    )
    power = np.asarray(total / count, np.float32)
    # A clip that is nearly all unit has no background to take away.
    if frames < 0.5 * span.audio.frames:
        above = np.maximum(power - _background(span.audio, span.channel, window), 0)
        power = above if above.any() else power
    return bins_hz(window, span.audio.rate_hz), power


@lru_cache(maxsize=256)
def _background(audio: Audio, channel: int, window: int) -> Samples:
    return noise_floor(sampled_power(audio, channel, window), 0.2, averaged=1)


def measure(span: Span, *, low_hz: float, high_hz: float, window_s: float) -> Measurements:
    """Measure a unit within a band. The window sets the frequency resolution."""
    bin_hz, power = spectrum(span, window_s)
    power = np.where((bin_hz >= low_hz) & (bin_hz <= high_hz), power, 0)
    duration_s = span.offset_s - span.onset_s
    if power.max() <= SILENT_POWER:
        return Measurements(
            duration_s=duration_s, peak_hz=None, low_hz=None, high_hz=None, bandwidth_hz=None
        )
    energy = np.cumsum(power, dtype=np.float64)
    low, high = bin_hz[np.searchsorted(energy, np.array([0.05, 0.95]) * energy[-1])]
    return Measurements(
        duration_s=duration_s,
        peak_hz=bin_hz[power.argmax()],
        low_hz=low,
        high_hz=high,
        bandwidth_hz=high - low,
    )
