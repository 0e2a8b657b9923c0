"""The repertoire plate: typical units of each type, to see on common axes and to hear."""

import heapq
import io
from base64 import b64encode
from dataclasses import dataclass, replace
from math import ceil, log2

import numpy as np
import soundfile
import soxr

from songtree.analysis.arrays import Doubles
from songtree.analysis.threads import thread_map
from songtree.audio.clips import PLAYBACK_RATE_HZ, playback_clip
from songtree.audio.source import Span
from songtree.audio.spectrogram import Display, picture
from songtree.pipeline.settings import Recipe
from songtree.report.measuring import Measured
from songtree.report.repertoire import Branches, Repertoire
from songtree.report.study import Study
from songtree.wording import rounded

ROW_WIDTH, ROW_HEIGHT = 314, 112
"""The room for a type's examples, in points."""
_GAP = 7
_MANY_TYPES = 60
_MOST_EXAMPLES = 4
_LEAST_ROOM = 20
_SOUND_BYTES = 14_000_000
_LONGEST_CLIP_S = 10
_PAUSE_S = 0.35
_RATES_HZ = 8000, 11_025, 16_000, 22_050, 32_000, PLAYBACK_RATE_HZ
_CLEARLY_HEARD_HZ = 100, 10_000
_HEARD_HZ = 40, 14_000


@dataclass(frozen=True)
class Example:
    recording: str
    onset_s: float
    picture: str
    left: float
    width: float
    cut_short: bool


@dataclass(frozen=True)
class Card:
    number: int
    examples: list[Example]
    sound: str
    speed: float
    sound_cut_short: bool


@dataclass(frozen=True)
class Plate:
    cards: list[Card]
    display: Display
    time_unit: str
    row_s: float
    """The time that a whole row stands for."""


def _typical_units(study: Study, repertoire: Repertoire, shown: list[int]) -> dict[int, list[int]]:
    """Positions of units. Those that are not in the tree come last, in their own order."""
    most = 2 if len(shown) > _MANY_TYPES else _MOST_EXAMPLES
    exemplars = _exemplars(repertoire.branches, most) if repertoire.branches else {}
    found = {}
    for number in shown:
        ranked = np.array([*exemplars.get(number, ()), *repertoire.members[number]])
        found[number] = list(dict.fromkeys(study.audible(ranked)))[:most]
    return found


def _exemplars(branches: Branches, most: int) -> dict[int, list[int]]:
    """By type: those of its largest branches, largest first."""
    count, children = branches.count, branches.linkage[:, :2].astype(np.int64)
    tops: dict[int, list[tuple[int, int]]] = {}
    for node in [2 * count - 2, *children[branches.of_node[count:] < 0].ravel().tolist()]:
        if (number := int(branches.of_node[node])) >= 0:
            tops.setdefault(number, []).append((-branches.sizes[node], node))
    found = {}
    for number, waiting in tops.items():
        waiting.sort()
        units = dict[int, None]()
        while waiting and len(units) < most:
            node = heapq.heappop(waiting)[1]
            units[int(branches.exemplars[node])] = None
            for child in children[node - count].tolist() if node >= count else ():
                heapq.heappush(waiting, (-branches.sizes[child], child))
        found[number] = list(units)
    return found


def plate(study: Study, repertoire: Repertoire, measured: list[Measured]) -> Plate:
    typical = _typical_units(study, repertoire, [row.number for row in measured])
    peaks_hz = {row.number: peak[0] for row in measured if (peak := row.frequencies["peak_hz"])}
    display = study.display or _display(study.clustering.recipe, list(peaks_hz.values()))
    # A row has room for about three units of the usual length, and for nearly any one.
    usual_s, long_s = np.quantile([row.duration_s[0] for row in measured], [0.5, 0.9])
    row_s = float(max(3.8 * usual_s, 1.5 * long_s))
    width_per_s, sharpness = ROW_WIDTH / row_s, 1.2 if len(typical) > _MANY_TYPES else 2

    def example(at: int, left: float) -> Example:
        span = _first(study.units[at].span, row_s)
        width = _duration_s(span) * width_per_s
        png = picture(span, display, ceil(sharpness * width), round(sharpness * ROW_HEIGHT))
        return Example(
            study.units[at].recording,
            span.onset_s,
            _uri("image/png", png),
            left,
            width,
            _duration_s(study.units[at].span) > row_s,
        )

    def fitting(own: list[int]) -> dict[int, float]:
        """The left edge of each unit for which there is room."""
        lefts: dict[int, float] = {}
        left = 0.0
        for at in own:
            width = _duration_s(study.units[at].span) * width_per_s
            if not lefts or left + width <= ROW_WIDTH:
                lefts[at], left = left, left + max(width + _GAP, _LEAST_ROOM)
        return lefts

    usual = _speed(float(np.median(list(peaks_hz.values()) or [1000])), 1, _CLEARLY_HEARD_HZ)
    top_hz = max(display.high_hz, study.clustering.recipe.high_hz)

    def card(number: int) -> Card:
        if not typical[number]:
            return Card(number, [], "", 1, sound_cut_short=False)
        speed = _speed(peaks_hz[number], usual, _HEARD_HZ) if number in peaks_hz else usual
        lefts = fitting(typical[number])
        spans = [study.units[at].span for at in lefts]
        wav, cut_short = _sound(spans, speed, top_hz, _SOUND_BYTES // len(typical))
        examples = [example(at, left) for at, left in lefts.items()]
        return Card(number, examples, _uri("audio/wav", wav), speed, cut_short)

    return Plate(thread_map(card, list(typical)), display, "ms" if usual_s < 0.5 else "s", row_s)


def _display(recipe: Recipe, peaks_hz: list[float]) -> Display:
    """The run's own window and band, less what lies far above the types' first harmonics."""
    wanted_hz = rounded(5 * float(np.quantile(peaks_hz or [recipe.high_hz], 0.9)))
    return Display(
        low_hz=0 if recipe.low_hz < recipe.high_hz / 4 else min(recipe.low_hz, recipe.high_hz - 1),
        high_hz=min(recipe.high_hz, max(wanted_hz, recipe.low_hz + 1)),
        window_s=max(recipe.window_s, 1e-4),
        brightness=0.55,
        contrast=0.6,
        palette="grey",
    )


def _duration_s(span: Span) -> float:
    return span.offset_s - span.onset_s


def _first(span: Span, seconds: float) -> Span:
    return replace(span, offset_s=min(span.offset_s, span.onset_s + seconds))


def _speed(peak_hz: float, speed: float, heard_hz: tuple[float, float]) -> float:
    """`speed` if the peak is heard at that, or else the octaves that bring it well within reach."""
    low_hz, high_hz = heard_hz
    played_hz = max(peak_hz, 1) * speed
    if played_hz < low_hz:
        return speed * 2.0 ** ceil(log2(2 * low_hz / played_hz))
    if played_hz > high_hz:
        return speed / 2.0 ** ceil(log2(2 * played_hz / high_hz))
    return speed


def _sound(spans: list[Span], speed: float, top_hz: float, most_bytes: int) -> tuple[bytes, bool]:
    """The spans one after another at the lowest rate that holds the band, and if any was cut."""
    rate_hz = next((rate for rate in _RATES_HZ if rate >= 2 * top_hz * speed), _RATES_HZ[-1])
    room_s = most_bytes / 2 / rate_hz
    pause_s = min(_PAUSE_S, room_s / 10)
    parts: list[Doubles] = []
    cut_short = False
    for span in spans:
        allowed_s = min(room_s - pause_s, _LONGEST_CLIP_S) * speed
        cut_short |= _duration_s(span) > allowed_s
        if parts and _duration_s(span) > allowed_s and room_s < _LONGEST_CLIP_S:
            break
        clip, _ = soundfile.read(io.BytesIO(playback_clip(_first(span, allowed_s), speed)))
        parts += [soxr.resample(clip, PLAYBACK_RATE_HZ, rate_hz), np.zeros(int(pause_s * rate_hz))]
        room_s -= len(clip) / PLAYBACK_RATE_HZ + pause_s
    out = io.BytesIO()
    soundfile.write(out, np.concatenate(parts).clip(-1, 1), rate_hz, "PCM_16", format="WAV")
    return out.getvalue(), cut_short


def _uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
