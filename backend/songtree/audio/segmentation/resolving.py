"""Settling a rule for one recording, from its preset and a fixed sample of its sound."""

import functools
import itertools
import math
from typing import Any

import numpy as np

from songtree.analysis.arrays import Singles
from songtree.analysis.features.fourier import frequencies_hz, inner_taper, power_spectra
from songtree.analysis.features.noise import noise_floor, otsu_threshold
from songtree.audio.segmentation.finding import Finder
from songtree.audio.segmentation.loudness import (
    HOPS_PER_WINDOW,
    MIN_WINDOW_SAMPLES,
    SILENT_DB,
    Loudness,
    is_padding,
)
from songtree.audio.segmentation.settings import Rule, SegmentSettings
from songtree.audio.source import Audio
from songtree.errors import InputError
from songtree.presets import PRESETS
from songtree.wording import rounded

_START_SLICES, _END_SLICES = 4, 2
"""How many slices begin and end a unit under Butler's rule, whatever their length."""
_EXCERPTS = 8
_EXCERPT_SAMPLES = 2**20
_MAX_BACKGROUND_FRAMES = 2**17
_MIN_THRESHOLD_DB, _MAX_THRESHOLD_DB = 5.0, 20.0
_THRESHOLD_SHARE = 0.23
# Lower voices make longer units: about this many cycles, from whale moans to bat chirps.
_UNIT_CYCLES = 300
_SHORTEST_SCALE_S = 0.002


def resolve(audio: Audio, channel: int, settings: SegmentSettings) -> Rule:
    """Fill in what the settings leave open. A preset's band stops at the Nyquist frequency."""
    if not 0 <= channel < audio.channels:
        raise InputError(f"There is no channel {channel + 1}: the recording has {audio.channels}.")
    _check_band(audio, settings)
    values = PRESETS[settings.preset].finding or _picked(
        audio, audio.path.stat().st_mtime_ns, channel, settings.low_hz, settings.high_hz
    )
    return _with_threshold(audio, channel, _rule(audio, values, settings), settings)


@functools.lru_cache(256)
def _picked(
    audio: Audio, modified_ns: int, channel: int, low_hz: float | None, high_hz: float | None
) -> dict[str, Any]:
    """What `auto` picks. A live preview asks at every change, and this takes up to seconds."""
    low_hz, high_hz, middle_hz = _active_band(
        audio, channel, low_hz or 0, high_hz or audio.rate_hz / 2
    )
    length_s = _unit_length_s(audio, channel, low_hz, high_hz, _UNIT_CYCLES / middle_hz)
    return _scaled(low_hz, high_hz, length_s)


def _unit_length_s(
    audio: Audio, channel: int, low_hz: float, high_hz: float, guess_s: float
) -> float:
    """Segment a sample at a ladder of time scales, and take the length that is most believable.

    Too fine a scale breaks units into scraps and too coarse a one joins them into phrases. In
    between, the length found is near the scale, and hardly changes with it.
    """
    found_s: dict[int, float] = {}
    for rung in range(-2, 6):
        scale_s = min(guess_s, 2) * 2**rung
        if scale_s < _SHORTEST_SCALE_S:
            continue
        # The user's other values play no part, so that changing one does not move the rest.
        trial = _rule(audio, _scaled(low_hz, high_hz, scale_s), SegmentSettings())
        if length_s := _typical_length_s(audio, channel, trial):
            found_s[rung] = length_s
        if rung > 0 and scale_s > 0.5 and found_s and (length_s or 0) < scale_s / 2:
            break

    def doubt(rung: int) -> float:
        change = math.log2(found_s.get(rung + 1, 2 * found_s[rung]) / found_s[rung])
        misfit = math.log2(found_s[rung] / min(guess_s, 2)) - rung
        return abs(change) + abs(misfit) / 2 + abs(rung) / 8

    return found_s[min(found_s, key=doubt)] if found_s else guess_s


def _scaled(low_hz: float, high_hz: float, length_s: float) -> dict[str, Any]:
    """The values that suit units of a typical length."""
    length_s = min(max(length_s, _SHORTEST_SCALE_S), 20)
    return {
        "method": "adaptive",
        "low_hz": low_hz,
        "high_hz": high_hz,
        "window_s": rounded(max(min(length_s / 12, 0.064), min(16 / high_hz, 2), 0.0002)),
        "min_length_s": rounded(length_s / 4),
        "max_length_s": rounded(length_s * 10),
        "min_gap_s": rounded(max(length_s / 16, (length_s - 0.1) / 7)),
        "background_s": rounded(min(length_s * 60, 20)),
        "dip_db": 20,
    }


def _rule(audio: Audio, preset: dict[str, Any], settings: SegmentSettings) -> Rule:
    """The preset under the user's values. Where the two clash, the preset gives way."""
    nyquist_hz = audio.rate_hz / 2
    given = settings.model_dump(include=set(preset), exclude_none=True)
    values = {**preset, "high_hz": min(preset["high_hz"], nyquist_hz), **given}
    if values["low_hz"] >= values["high_hz"]:
        if "low_hz" in given:
            values["high_hz"] = nyquist_hz
        elif "high_hz" in given:
            values["low_hz"] = 0
        else:
            raise InputError(
                f"The {settings.preset} preset listens above {values['low_hz']:g} Hz, but this "
                f"recording holds nothing above {nyquist_hz:g} Hz. Choose another preset."
            )
    if values["min_length_s"] > values["max_length_s"]:
        if {"min_length_s", "max_length_s"} <= given.keys():
            raise InputError("The shortest unit must not be longer than the longest unit.")
        if "min_length_s" in given:
            values["max_length_s"] = 4 * values["min_length_s"]
        else:
            values["min_length_s"] = values["max_length_s"] / 4
    window_s = values["window_s"] = max(values["window_s"], MIN_WINDOW_SAMPLES / audio.rate_hz)
    if "background_s" not in given:
        values["background_s"] = min(max(values["background_s"], 2 * values["max_length_s"]), 600)
    values["background_s"] = min(
        values["background_s"], _MAX_BACKGROUND_FRAMES * window_s / HOPS_PER_WINDOW
    )
    if values["method"] == "butler":
        values["min_length_s"] = given.get("min_length_s", _START_SLICES * window_s)
        values["min_gap_s"] = given.get("min_gap_s", _END_SLICES * window_s)
    return Rule(threshold_db=0, **values)


def _check_band(audio: Audio, settings: SegmentSettings) -> None:
    nyquist_hz = audio.rate_hz / 2
    if (settings.high_hz or 0) > nyquist_hz or (settings.low_hz or 0) >= nyquist_hz:
        raise InputError(
            f"The band must lie below {nyquist_hz:g} Hz, which is the highest frequency that a "
            f"recording sampled at {audio.rate_hz} Hz holds."
        )
    if (settings.low_hz or 0) >= (settings.high_hz or nyquist_hz):
        raise InputError("The lowest frequency must be below the highest frequency.")


def _excerpts(total: int, each: int) -> list[tuple[int, int]]:
    """Evenly spread ranges, which cover all of a short recording."""
    if total <= _EXCERPTS * each:
        bounds = np.linspace(0, total, math.ceil(total / each) + 1).astype(int).tolist()
        return list(itertools.pairwise(bounds))
    middles = ((np.arange(_EXCERPTS) + 0.5) * total / _EXCERPTS).astype(int).tolist()
    return [(middle - each // 2, middle - each // 2 + each) for middle in middles]


def _sample(loudness: Loudness) -> list[Singles]:
    each = max(round(loudness.rule.background_s / loudness.hop_s), 1)
    return [loudness.between(first, stop) for first, stop in _excerpts(loudness.frames, each)]


def _with_threshold(audio: Audio, channel: int, rule: Rule, settings: SegmentSettings) -> Rule:
    threshold_db = settings.threshold_db
    if threshold_db is None:
        loudness = Loudness(audio, channel, rule)
        threshold_db = _threshold_db(loudness, np.concatenate(_sample(loudness)))
    elif rule.method == "adaptive" and threshold_db <= 0:
        raise InputError("The threshold is a height above the background, so must be above 0 dB.")
    return rule.model_copy(update={"threshold_db": threshold_db})


def _threshold_db(loudness: Loudness, sample: Singles) -> float:
    # Noise swings more widely in a band of few bins.
    least_db = max(_MIN_THRESHOLD_DB, 10 * math.log10(1 + 9 / math.sqrt(loudness.bins)))
    if loudness.is_butler:
        sounding = sample > SILENT_DB
        if is_padding(sounding, loudness.hop_s, loudness.rule):
            sample = sample[sounding]
        sample = np.maximum(sample, sample.max() - 80)
        return round(max(otsu_threshold(sample), float(np.quantile(sample, 0.1)) + least_db), 1)
    sample = np.maximum(sample, 0)
    # Echoes and distant singers lift the level between units above the noise floor.
    middle_db = otsu_threshold(sample)
    quiet_db = float(np.quantile(sample[sample <= middle_db], 0.25))
    loud_db = float(np.median(sample[sample >= middle_db]))
    threshold_db = quiet_db + _THRESHOLD_SHARE * (loud_db - quiet_db)
    return round(min(max(threshold_db, least_db), _MAX_THRESHOLD_DB), 1)


def _typical_length_s(audio: Audio, channel: int, rule: Rule) -> float | None:
    """The median length of the units in a sample, weighted so that scraps count little."""
    loudness = Loudness(audio, channel, rule)
    excerpts = _sample(loudness)
    sample = np.concatenate(excerpts)
    # Measuring the loud cores, and bridging no gaps, keeps a phrase from passing for one unit.
    threshold_db = max(_threshold_db(loudness, sample), otsu_threshold(np.maximum(sample, 0)))
    finder = Finder(
        loudness, rule.model_copy(update={"threshold_db": threshold_db, "min_gap_s": 0})
    )
    lengths_s, weights = [], []
    for excerpt in excerpts:
        for onset_s, offset_s in finder.units(excerpt, 0):
            lengths_s.append(offset_s - onset_s)
            inside = excerpt[int(onset_s / loudness.hop_s) : math.ceil(offset_s / loudness.hop_s)]
            weights.append(np.maximum(inside - threshold_db, 0).sum())
    if not lengths_s:
        return None
    return float(np.quantile(lengths_s, 0.5, weights=weights, method="inverted_cdf"))


def _active_band(
    audio: Audio, channel: int, low_hz: float, high_hz: float
) -> tuple[float, float, float]:
    """The ends and the middle of the band in which sounds come and go."""
    window = 2 ** round(math.log2(5 * math.sqrt(audio.rate_hz)))
    hertz = frequencies_hz(window, audio.rate_hz)
    activity = np.zeros(len(hertz))
    for first, stop in _excerpts(audio.frames, _EXCERPT_SAMPLES):
        samples = audio.read(channel, first / audio.rate_hz, stop / audio.rate_hz)
        if len(samples) < 4 * window:
            continue
        starts = np.arange(0, len(samples) - window + 1, window // 2)
        spectra = power_spectra(samples, starts, inner_taper(window), size=window)
        power = (spectra[:-2] + spectra[1:-1] + spectra[2:]) / 3
        floor = np.maximum(noise_floor(power, 0.2), float(power.max()) * 1e-7 + 1e-30)
        activity += (np.maximum(10 * np.log10(power / floor + 1e-9) - 15, 0) ** 2).sum(axis=0)
    activity[(hertz < max(low_hz, hertz[2])) | (hertz > high_hz)] = 0
    # Chance peaks of noise come to far less than this.
    if activity.sum() < 100:
        return low_hz, high_hz, math.sqrt(max(low_hz, high_hz / 100) * high_hz)
    # Counting by hertz would favour high harmonics, and by octaves, low rumble.
    weights = activity / np.sqrt(np.maximum(hertz, hertz[1]))
    bottom_hz, middle_hz, top_hz = np.quantile(
        hertz, [0.02, 0.5, 0.98], weights=weights, method="inverted_cdf"
    ).tolist()
    return (
        max(rounded(bottom_hz / 2), low_hz),
        min(rounded(top_hz * 1.5), high_hz),
        middle_hz,
    )
