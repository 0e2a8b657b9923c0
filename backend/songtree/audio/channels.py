"""Telling which channel of a recording holds the sound of its units."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from songtree.analysis.features.fourier import SILENT_POWER, decibels
from songtree.analysis.features.noise import noise_floor
from songtree.audio.source import Span
from songtree.audio.spectra import power_at

_UNITS = 5
_LONGEST_S = 2
_INSTANTS = 24
_BANDS = 16
_NOISE_DB = 11
"""In its luckiest band, noise alone stands up to about this far over its own lower quartile."""
_LEAD_DB = 10


def sounding_channel(spans: Sequence[Span]) -> int:
    """The channel of these units of one recording, unless their sound is plainly on another.

    That is so if they hold only background where they are, and stand well out of it elsewhere.
    """
    audio, own = spans[0].audio, spans[0].channel
    sample = spans[:: -(-len(spans) // _UNITS)]

    def contrast_db(channel: int) -> float:
        return median(_contrast_db(span, channel) for span in sample)

    if audio.channels == 1 or (own_db := contrast_db(own)) > _NOISE_DB:
        return own
    others = {channel: contrast_db(channel) for channel in range(audio.channels) if channel != own}
    best = max(others, key=others.__getitem__)
    return best if others[best] > own_db + _LEAD_DB else own


def _contrast_db(span: Span, channel: int) -> float:
    """How far a unit stands over the sound around it, in the band where it does so most."""
    audio = span.audio
    length_s = min(span.offset_s - span.onset_s, _LONGEST_S)
    window = int(np.clip(length_s * audio.rate_hz / 12, 64, 4096))
    inside_s = np.linspace(span.onset_s, span.onset_s + length_s, _INSTANTS + 2)[1:-1]
    around_s = np.linspace(
        max(span.onset_s - length_s, 0),
        min(span.onset_s + 2 * length_s, audio.duration_s),
        2 * _INSTANTS,
    )
    inside, around = (power_at(audio, channel, each, window) for each in (inside_s, around_s))
    if inside.max() <= SILENT_POWER:
        return -2 * _LEAD_DB
    bins = inside.shape[1]
    low, high = (
        round(bins * 2 * hz / audio.rate_hz)
        for hz in (span.low_hz or 0, span.high_hz or audio.rate_hz / 2)
    )
    low = min(max(low, 2), bins - 2)
    edges = np.unique(np.geomspace(low, min(max(high, low + 1), bins), _BANDS + 1).round())
    inside, around = (
        np.add.reduceat(power[:, : int(edges[-1])], edges[:-1].astype(int), axis=1)
        for power in (inside, around)
    )
    return float((decibels(inside.mean(axis=0)) - decibels(noise_floor(around, 0.25))).max())
