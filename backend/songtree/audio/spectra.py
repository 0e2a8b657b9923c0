"""Short-time power spectra at chosen instants, for pictures and measurements."""

import numpy as np
from numpy.typing import NDArray

from songtree.analysis.features.fourier import SILENT_POWER, fft_size, frequencies_hz, power_spectra
from songtree.audio.source import Audio, Samples

_SHORT_FRAMES = 2_000_000


def window_frames(window_s: float, rate_hz: int) -> int:
    return int(np.clip(round(window_s * rate_hz), 16, 2**17))


def bins_hz(window: int, rate_hz: int) -> NDArray[np.float64]:
    return frequencies_hz(fft_size(window), rate_hz)


def power_at(audio: Audio, channel: int, centres_s: NDArray[np.float64], window: int) -> Samples:
    """Hann-windowed power, (instants, frequencies). Reads all between the first and the last."""
    starts = np.round(centres_s * audio.rate_hz).astype(np.int64) - window // 2
    # Windows that would hang over an end of the recording slide inside it instead.
    starts = starts.clip(0, max(audio.frames - window, 0))
    first = int(starts[0])
    samples = audio.read(channel, first / audio.rate_hz, (starts[-1] + window) / audio.rate_hz)
    if len(samples) < window:
        samples = np.pad(samples, (0, window - len(samples)), "edge")
    taper = np.hanning(window).astype(np.float32) / window
    return power_spectra(samples, starts - first, taper, size=fft_size(window))


def sampled_power(audio: Audio, channel: int, window: int) -> Samples:
    """Spectra from all over a recording, without digital silence. Its length does not matter."""
    window_s = window / audio.rate_hz
    places = int(np.clip(audio.duration_s / (6 * window_s), 1, 80))
    steps = (np.arange(6) + 0.5) * window_s
    starts_s = np.arange(places) * audio.duration_s / places
    # Reading a short recording whole is quicker than seeking about in it.
    reads = np.array_split(starts_s[:, None] + steps, 1 if audio.frames < _SHORT_FRAMES else places)
    power = np.concatenate([power_at(audio, channel, each.ravel(), window) for each in reads])
    sounding = power[power.max(axis=1) > SILENT_POWER]
    return np.asarray(sounding if len(sounding) else power[:1])
