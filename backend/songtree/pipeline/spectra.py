"""Reading units from their recordings as band spectrograms, each recording once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from songtree.analysis.arrays import Singles
from songtree.analysis.features.spectra import (
    LARGEST_SAMPLE,
    Spectrometer,
    noise_floor,
    without_tones,
)
from songtree.analysis.threads import thread_map
from songtree.audio.source import Audio, Span

_READ_WHOLE_SAMPLES = 2**22
_NOISE_STRETCHES = 100
_NOISE_WINDOWS = 1000
_LEAST_SAMPLES = 4


@dataclass(frozen=True, eq=False)
class Spectrum:
    power: Singles
    """Shape (frames, bands)."""
    floor: Singles
    """The background of the unit's recording in each band; zero if it was not asked for."""
    noise_db: float
    """The level of that background, or NaN if it was not measured apart from the calls."""


def read_spectra(
    spans: Sequence[Span],
    spectrometer: Callable[[int], Spectrometer],
    *,
    with_noise: bool,
    report: Callable[[float], None] = lambda done: None,
) -> list[Spectrum | str]:
    """For each span its spectrum, or the reason that it has none."""
    for_rate = cache(spectrometer)
    by_channel: dict[tuple[Audio, int], list[int]] = defaultdict(list)
    for index, span in enumerate(spans):
        by_channel[span.audio, span.channel].append(index)

    def read(indices: list[int]) -> list[tuple[int, Spectrum | str]]:
        own = [spans[index] for index in indices]
        found = _read_channel(own, for_rate(own[0].audio.rate_hz), with_noise)
        return list(zip(indices, found, strict=True))

    parts = thread_map(read, list(by_channel.values()), report)
    found = dict(pair for part in parts for pair in part)
    return [found[index] for index in range(len(spans))]


def _read_channel(spans: list[Span], meter: Spectrometer, with_noise: bool) -> list[Spectrum | str]:
    audio, channel = spans[0].audio, spans[0].channel
    # One read of a short recording is much quicker than a seek for each of its units.
    whole = (
        audio.read(channel, 0, audio.duration_s) if audio.frames <= _READ_WHOLE_SAMPLES else None
    )

    def samples_of(span: Span) -> Singles:
        if whole is None:
            return span.read()
        start, stop = (max(round(t * audio.rate_hz), 0) for t in (span.onset_s, span.offset_s))
        return whole[start:stop]

    powers = [_power_or_reason(samples_of(span), meter) for span in spans]
    usable = [power for power in powers if not isinstance(power, str)]
    if not usable:
        return [reason for reason in powers if isinstance(reason, str)]
    floor = np.zeros(usable[0].shape[1], np.float32)
    noise_db = np.nan
    if with_noise:
        sampled = _background(audio, channel, whole, meter)
        background = sampled[sampled.any(axis=1)]
        sounding_s = audio.duration_s * len(background) / max(len(sampled), 1)
        # Where a recording is digital silence but for its units, they are all there is to go by.
        sparse = whole is None and len(background) < _NOISE_WINDOWS // 10
        floor = noise_floor(np.concatenate(usable) if sparse else background)
        if sparse or sum(span.offset_s - span.onset_s for span in spans) > sounding_s / 2:
            floor = without_tones(floor)
        elif floor.all():
            noise_db = 10 * float(np.log10(floor).mean())
    return [
        power if isinstance(power, str) else Spectrum(power, floor, noise_db) for power in powers
    ]


def _background(audio: Audio, channel: int, whole: Singles | None, meter: Spectrometer) -> Singles:
    if whole is not None:
        return meter.sampled_power(whole, _NOISE_WINDOWS)
    windows = _NOISE_WINDOWS // _NOISE_STRETCHES
    stretch_s = min(windows * meter.window / audio.rate_hz, audio.duration_s)
    return np.concatenate(
        [
            meter.sampled_power(audio.read(channel, onset_s, onset_s + stretch_s), windows)
            for onset_s in np.linspace(0, audio.duration_s - stretch_s, _NOISE_STRETCHES)
        ]
    )


def _power_or_reason(samples: Singles, meter: Spectrometer) -> Singles | str:
    if len(samples) < _LEAST_SAMPLES:
        return "It is too short to hold any sound."
    if not np.abs(samples).max() < LARGEST_SAMPLE:
        return "Its samples are damaged: some are not numbers, or impossibly large."
    power = meter.power(samples)
    if np.ptp(samples) == 0 or power.max() < 1e-30:
        return "It is silent."
    return power
