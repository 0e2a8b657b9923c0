"""The repertoire plate: typical units of each type, to see on common axes and to hear."""

import heapq
import io
from base64 import b64encode
from dataclasses import dataclass, replace
from math import ceil, log2

import numpy as np
import soundfile
import soxr

from songtree.audio.clips import PLAYBACK_RATE_HZ, playback_clip
from songtree.audio.source import Span
from songtree.audio.spectrogram import Display, picture
from songtree.report.axes import Axis
from songtree.report.measuring import Measured
from songtree.report.study import Repertoire, Study

_LEFT, _RIGHT, _TOP, _BOTTOM, _GAP = 36, 346, 4, 104, 8
_MANY_TYPES = 60
_SOUND_BYTES = 9_000_000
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
    panels: list[Axis]
    """The time axis of each place in a card, in `time_unit`."""
    time_unit: str
    frequency: Axis
    frequency_unit: str


def typical_units(study: Study, repertoire: Repertoire, shown: list[int]) -> dict[int, list[int]]:
    """Positions of spans: the exemplars of each type's largest branches, largest first."""
    clustering, count = study.clustering, len(repertoire.of_leaf)
    children = clustering.linkage[:, :2].astype(np.int64)
    tops = children[repertoire.of_node[count:] < 0].ravel() if len(repertoire.names) > 1 else [-1]
    branches: dict[int, list[tuple[int, int]]] = {}
    for node in np.arange(2 * count - 1)[tops].tolist():
        branches.setdefault(repertoire.of_node[node], []).append((-repertoire.sizes[node], node))
    found = {}
    for number in shown:
        waiting, leaves = sorted(branches[number]), dict[int, None]()
        while waiting and len(leaves) < (2 if len(shown) > _MANY_TYPES else 3):
            node = heapq.heappop(waiting)[1]
            leaves[clustering.exemplars[node]] = None
            for child in children[node - count].tolist() if node >= count else ():
                heapq.heappush(waiting, (-repertoire.sizes[child], child))
        found[number] = clustering.kept[list(leaves)].tolist()
    return found


def plate(
    study: Study, typical: dict[int, list[int]], measured: list[Measured], display: Display
) -> Plate:
    durations_s = [_duration_s(study.spans[at]) for own in typical.values() for at in own]
    # One very long unit must not shrink all the others to slivers.
    panel_s = min(max(durations_s), 2 * float(np.quantile(durations_s, 0.75)))
    places = max(*map(len, typical.values()), 2)
    width = (_RIGHT - _LEFT + _GAP) / places - _GAP
    sharpness = 1.2 if len(typical) > _MANY_TYPES else 2

    def example(at: int) -> Example:
        span = _first(study.spans[at], panel_s)
        drawn = width * _duration_s(span) / panel_s
        png = picture(span, display, ceil(sharpness * drawn), round(sharpness * (_BOTTOM - _TOP)))
        cut_short = _duration_s(study.spans[at]) > 1.001 * panel_s
        return Example(study.recordings[at], span.onset_s, _uri("image/png", png), drawn, cut_short)

    peaks_hz = {row.number: peak[0] for row in measured if (peak := row.frequencies["peak_hz"])}
    usual = _speed(float(np.median(list(peaks_hz.values()) or [1000])), 1, _CLEARLY_HEARD_HZ)
    top_hz = max(display.high_hz, study.clustering.recipe.high_hz)
    cards = []
    for number, own in typical.items():
        speed = _speed(peaks_hz[number], usual, _HEARD_HZ) if number in peaks_hz else usual
        spans = [study.spans[at] for at in own]
        wav, cut_short = _sound(spans, speed, top_hz, _SOUND_BYTES // len(typical))
        examples = [example(at) for at in own]
        cards.append(Card(number, examples, _uri("audio/wav", wav), speed, cut_short))

    per_s, time_unit = (1000, "ms") if panel_s < 1 else (1, "s")
    hz, frequency_unit = (1000, "kHz") if display.high_hz >= 2000 else (1, "Hz")
    lefts = [_LEFT + place * (width + _GAP) for place in range(places)]
    return Plate(
        cards,
        [Axis(0, panel_s * per_s, left, left + width) for left in lefts],
        time_unit,
        Axis(display.low_hz / hz, display.high_hz / hz, _BOTTOM, _TOP),
        frequency_unit,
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
    """The spans one after another at the lowest rate that holds the band, and whether all fit."""
    rate_hz = next((rate for rate in _RATES_HZ if rate >= 2.2 * top_hz * speed), _RATES_HZ[-1])
    room_s = most_bytes / 2 / rate_hz
    pause_s = min(_PAUSE_S, room_s / 10)
    parts, cut_short = [], False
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
