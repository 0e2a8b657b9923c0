"""The loudness of each frame of a recording.

Frames are computed in tiles on a grid fixed to the start of the recording, and a tile depends only
on its neighbours. So a frame has the same level however, and in whatever order, it is asked for.
"""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from songtree.analysis.arrays import Singles
from songtree.analysis.features.fourier import decibels, fft_size, inner_taper, power_spectra
from songtree.analysis.features.noise import noise_floor
from songtree.audio.segmentation.settings import Rule
from songtree.audio.source import Audio

SILENT_DB = -200.0
MIN_WINDOW_SAMPLES = 16
HOPS_PER_WINDOW = 4

_CELL_FRAMES = 8
_SIDE_TILES = 4
_FLOOR_QUANTILE = 0.1
_MAX_BANDS, _MIN_BAND_BINS = 32, 3
# Keeps bands that hold only rounding error, as above an MP3's cut-off, from counting as loud.
_DYNAMIC_RANGE = 1e-8
_FFT_VALUES = 2**20
_LONGEST_GATED_S = 10


def runs(mask: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each stretch of True starts and stops."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def is_padding(sounding: NDArray[np.bool_], step_s: float, rule: Rule) -> bool:
    """Whether digital silence is a dropout in a noisy recording, and not its background.

    It is the background where it parts stretches of sound that are each short enough for a unit.
    """
    starts, stops = runs(sounding)
    return bool(
        len(starts) and (stops - starts).max() * step_s > min(rule.max_length_s, _LONGEST_GATED_S)
    )


class Loudness:
    """Frame i covers the samples from i × hop to (i + 1) × hop, with its window centred there.

    Under Butler's rule a level is the energy of a slice in dB of full scale. Otherwise it is dB
    above the background: each band is divided by its own floor, and the bands are pooled by root
    mean square, which lets a whistle in one band stand out.
    """

    def __init__(self, audio: Audio, channel: int, rule: Rule) -> None:
        self.audio, self.channel, self.rule = audio, channel, rule
        self.window = max(round(rule.window_s * audio.rate_hz), MIN_WINDOW_SAMPLES)
        self.is_butler = rule.method == "butler"
        self.hop = self.window if self.is_butler else self.window // HOPS_PER_WINDOW
        self.hop_s = self.hop / audio.rate_hz
        self.frames = math.ceil(audio.frames / self.hop)
        self._taper = np.ones(self.window) if self.is_butler else inner_taper(self.window)
        self._size = fft_size(self.window)
        self._edges = self._band_edges()
        cells = max(round(rule.background_s / self.hop_s / _CELL_FRAMES / _SIDE_TILES), 4)
        self._tile_frames = cells * _CELL_FRAMES
        self._tiles = math.ceil(self.frames / self._tile_frames)
        self._power = functools.lru_cache(4 * _SIDE_TILES)(self._tile_power)
        self._floor = functools.lru_cache(4 * _SIDE_TILES)(self._side_floor)
        self._level = functools.lru_cache(4 * _SIDE_TILES)(self._tile_level)

    @property
    def bins(self) -> int:
        return int(self._edges[-1] - self._edges[0])

    def between(self, first: int, stop: int) -> Singles:
        """The levels of the frames from `first` up to `stop`, in dB."""
        tiles = range(first // self._tile_frames, math.ceil(stop / self._tile_frames))
        levels: Singles = np.concatenate([np.empty(0, np.float32), *map(self._level, tiles)])
        return levels[first % self._tile_frames :][: stop - first]

    def _band_edges(self) -> NDArray[np.intp]:
        """In bins: evenly spaced in octaves, but never too narrow to have a steady floor."""
        bin_hz, last = self.audio.rate_hz / self._size, self._size // 2
        low = min(max(math.ceil(self.rule.low_hz / bin_hz), 1), last)
        stop = max(min(math.floor(self.rule.high_hz / bin_hz), last) + 1, low + 1)
        edges = [low]
        for left in range(_MAX_BANDS, 1, -1):
            edge = max(
                round(edges[-1] * (stop / edges[-1]) ** (1 / left)), edges[-1] + _MIN_BAND_BINS
            )
            if edge + _MIN_BAND_BINS <= stop:
                edges.append(edge)
        return np.array([*edges, stop])

    def _samples(self, first: int, stop: int) -> Singles:
        """What the frames need, mirrored where their windows overhang the recording."""
        start = first * self.hop - (self.window - self.hop) // 2
        end = start + (stop - first - 1) * self.hop + self.window
        rate_hz = self.audio.rate_hz
        samples = self.audio.read(self.channel, start / rate_hz, end / rate_hz)
        return np.pad(samples, (max(-start, 0), max(end - self.audio.frames, 0)), "reflect")

    def _tile_power(self, tile: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The mean power of a bin in each band, by frame and by cell of several frames."""
        first = tile * self._tile_frames
        stop, step = min(first + self._tile_frames, self.frames), _FFT_VALUES // self.window + 1
        parts = []
        for start in range(first, stop, step):
            samples = self._samples(start, min(start + step, stop))
            starts = np.arange(0, len(samples) - self.window + 1, self.hop)
            spectra = power_spectra(
                samples, starts, self._taper, size=self._size, bins=int(self._edges[-1])
            )
            parts.append(np.add.reduceat(spectra, self._edges[:-1], axis=1))
        power = np.concatenate(parts) / np.diff(self._edges)
        starts = np.arange(0, max(len(power) - _CELL_FRAMES, 0) + 1, _CELL_FRAMES)
        cells = np.add.reduceat(power, starts) / np.diff(starts, append=len(power))[:, None]
        return power, cells

    def _side_floor(self, first_tile: int) -> NDArray[np.float64]:
        """The mean power of the noise in each band, over one span of background."""
        tiles = range(first_tile, min(first_tile + _SIDE_TILES, self._tiles))
        cells = np.concatenate([self._power(tile)[1] for tile in tiles])
        sounding = cells.sum(axis=1) > 0
        if is_padding(sounding, self.hop_s * _CELL_FRAMES, self.rule):
            cells = cells[sounding]
        # Tapered frames overlap in time and leak across bins, so a cell's values count for fewer.
        independent = 4.4 * (np.diff(self._edges) + 1) / 2
        floor = noise_floor(cells, _FLOOR_QUANTILE, averaged=independent)
        return floor.clip(min=cells.max() * _DYNAMIC_RANGE)

    def _tile_level(self, tile: int) -> Singles:
        power, cells = self._power(tile)
        if self.is_butler:
            level = 2 * (power * np.diff(self._edges)).sum(axis=1) / self.window**2
        else:
            # The louder side counts, so that the start of a boat's noise is not taken for a unit.
            last = max(self._tiles - _SIDE_TILES, 0)
            sides = [min(max(side, 0), last) for side in (tile - _SIDE_TILES, tile + 1)]
            floor = np.maximum(*map(self._floor, sides))
            floor = np.maximum(floor, cells.max() * _DYNAMIC_RANGE + 1e-100)
            level = np.sqrt(np.mean((power / floor) ** 2, axis=1))
        return decibels(level, 10 ** (SILENT_DB / 10))
