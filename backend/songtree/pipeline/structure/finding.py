"""The phrases and themes of a song: found from its labels, or taken from a person's annotation."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from songtree.analysis.sequences.phrases import find_phrases
from songtree.analysis.sequences.symbols import BREAK, FIRST_TYPE, Spans, text_of, typical
from songtree.analysis.sequences.themes import find_themes
from songtree.pipeline.structure.models import (
    LabelledUnit,
    MarkedSpan,
    Occurrence,
    Phrase,
    Stretch,
    Structure,
    StructureSettings,
    Theme,
    Transition,
    Variant,
)
from songtree.pipeline.structure.transcript import Transcript, transcribe

_VARIANTS_LISTED = 5

_Named = tuple[Spans, Mapping[int, str]]


def find_structure(units: Sequence[LabelledUnit], settings: StructureSettings) -> Structure:
    song = transcribe(units, settings.bout_gap_s)
    phrases = find_phrases(song.symbols, song.gaps_s, fewest=settings.fewest_repeats)
    themes = find_themes(song.symbols, phrases)
    phrase_names = {kind: f"P{n}" for n, (kind, _) in enumerate(_held(phrases).most_common(), 1)}
    theme_names = {kind: f"T{n}" for n, kind in enumerate(_held(themes), 1)}
    return _describe("found", song, (phrases, phrase_names), (themes, theme_names))


def from_annotation(
    units: Sequence[LabelledUnit], occurrences: Iterable[MarkedSpan], settings: StructureSettings
) -> Structure:
    """The structure that these phrases and themes give. Those of one name are one type.

    Where two of a level overlap, the one that starts later has the units they share. One that
    crosses the end of a bout is cut there, and one that holds no unit is left out.
    """
    song = transcribe(units, settings.bout_gap_s)
    marked = list(occurrences)
    phrases = _place(song, [each for each in marked if each.level == "phrase"])
    themes = _place(song, [each for each in marked if each.level == "theme"])
    return _describe("annotated", song, phrases, themes)


def _place(song: Transcript, marked: list[MarkedSpan]) -> _Named:
    marked = sorted(marked, key=lambda each: (each.onset_s, -each.offset_s, each.name))
    middles_s = (song.onsets_s + song.offsets_s) / 2
    order = np.lexsort((middles_s, song.track_numbers))
    middles_s = middles_s[order]
    bounds = np.searchsorted(song.track_numbers[order], np.arange(len(song.tracks) + 1))
    owners = np.full(len(order), -1)
    for owner, each in enumerate(marked):
        if (track := song.tracks.get((each.recording, each.channel))) is not None:
            rows = slice(bounds[track], bounds[track + 1])
            start = middles_s[rows].searchsorted(each.onset_s)
            stop = middles_s[rows].searchsorted(each.offset_s, side="right")
            owners[order[rows][start:stop]] = owner
    owners[song.symbols == BREAK] = -1
    kinds: dict[str, int] = {}
    spans = [
        (kinds.setdefault(marked[owner].name, len(kinds)), start, stop)
        for owner, start, stop in Spans.of_owners(owners)
    ]
    return Spans.of(spans), dict(enumerate(kinds))


def _held(spans: Spans) -> Counter[int]:
    """The units in each kind, in order of first appearance."""
    held: Counter[int] = Counter()
    for kind, start, stop in spans:
        held[kind] += stop - start
    return held


def _describe(
    origin: Literal["found", "annotated"], song: Transcript, phrases: _Named, themes: _Named
) -> Structure:
    unit_count = int((song.symbols != BREAK).sum())
    return Structure(
        origin=origin,
        bout_gap_s=song.bout_gap_s,
        unit_count=unit_count,
        coverage=_held(phrases[0]).total() / unit_count,
        phrases=list(_phrase_types(song, *phrases, unit_count)),
        themes=list(_theme_types(*themes, *phrases, unit_count)),
        bouts=[Stretch(**fields) for _, fields in _stretches(song, song.bouts())],
        phrase_occurrences=_occurrences(song, *phrases),
        theme_occurrences=_occurrences(song, *themes),
        unit_types=song.types,
        transitions=_transitions(song),
    )


def _phrase_types(
    song: Transcript, phrases: Spans, names: Mapping[int, str], unit_count: int
) -> Iterator[Phrase]:
    renditions = phrases.renditions(text_of(song.symbols))
    for kind, held in _held(phrases).most_common():
        yield Phrase(
            name=names[kind],
            units=[label for label in song.labels(typical(renditions[kind])) if label],
            count=renditions[kind].total(),
            coverage=held / unit_count,
            variants=[
                Variant(units=song.labels(sung), count=times)
                for sung, times in renditions[kind].most_common(_VARIANTS_LISTED)
            ],
        )


def _theme_types(
    themes: Spans,
    names: Mapping[int, str],
    phrases: Spans,
    phrase_names: Mapping[int, str],
    unit_count: int,
) -> Iterator[Theme]:
    homes = np.append(themes.kinds, -1)[themes.covering((phrases.starts + phrases.stops) // 2)]
    members: dict[int, list[str]] = {}
    pairs = Counter(zip(homes.tolist(), phrases.kinds.tolist(), strict=True))
    for (home, phrase), _ in pairs.most_common():
        members.setdefault(home, []).append(phrase_names[phrase])
    counts = Counter(themes.kinds.tolist())
    for kind, held in _held(themes).items():
        yield Theme(
            name=names[kind],
            phrases=members.get(kind, []),
            count=counts[kind],
            coverage=held / unit_count,
        )


def _occurrences(song: Transcript, spans: Spans, names: Mapping[int, str]) -> list[Occurrence]:
    return [Occurrence(name=names[kind], **fields) for kind, fields in _stretches(song, spans)]


def _stretches(song: Transcript, spans: Spans) -> Iterator[tuple[int, dict[str, Any]]]:
    tracks, numbers = list(song.tracks), song.track_numbers.tolist()
    positions, offsets_s = song.positions.tolist(), song.offsets_s.tolist()
    for (kind, start, stop), onset_s in zip(spans, song.onsets_s[spans.starts], strict=True):
        recording, channel = tracks[numbers[start]]
        times = {"onset_s": float(onset_s), "offset_s": max(offsets_s[start:stop])}
        where = {"recording": recording, "channel": channel, "positions": positions[start:stop]}
        yield kind, where | times


def _transitions(song: Transcript) -> list[Transition]:
    before, after = song.symbols[:-1] - FIRST_TYPE, song.symbols[1:] - FIRST_TYPE
    size = len(song.types)
    pairs, counts = np.unique(
        (before * size + after)[(before >= 0) & (after >= 0)], return_counts=True
    )
    return [
        Transition(before=song.types[pair // size], after=song.types[pair % size], count=count)
        for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True)
    ]
