"""Labelled units put in singing order and cut into bouts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from songtree.analysis.arrays import Doubles, Indices
from songtree.analysis.sequences.symbols import BREAK, FIRST_TYPE, UNLABELLED, Spans
from songtree.errors import InputError
from songtree.pipeline.structure.models import LabelledUnit, Occurrence
from songtree.wording import natural_order

MAX_UNITS = 2_500_000
MAX_TYPES = 2_000

_INTERVALS_THAT_END_A_BOUT = 10
_LONGEST_AUTOMATIC_GAP_S = 60.0


@dataclass(frozen=True, eq=False)
class Transcript:
    """Each array has an entry for every symbol, breaks included."""

    types: list[str]
    tracks: dict[tuple[str, int], int]
    """A number for each recording and channel, in order."""
    bout_gap_s: float
    symbols: Indices
    positions: Indices
    """In the input. A break has the position, and the times, of a unit next to it."""
    track_numbers: Indices
    onsets_s: Doubles
    offsets_s: Doubles
    gaps_s: Doubles

    def labels(self, text: str) -> list[str | None]:
        return [
            self.types[code - FIRST_TYPE] if code >= FIRST_TYPE else None for code in map(ord, text)
        ]

    def bouts(self) -> Spans:
        breaks = np.flatnonzero(self.symbols == BREAK)
        return Spans(np.zeros_like(breaks[1:]), breaks[:-1] + 1, breaks[1:])

    def spans(self, occurrences: Sequence[Occurrence]) -> Spans:
        """Where occurrences lie among the symbols, with a kind for each name."""
        sung = np.flatnonzero(self.symbols != BREAK)
        places = sung[np.argsort(self.positions[sung])].tolist()
        kinds: dict[str, int] = {}
        return Spans.of(
            [
                (
                    kinds.setdefault(each.name, len(kinds)),
                    places[each.positions[0]],
                    places[each.positions[-1]] + 1,
                )
                for each in occurrences
            ]
        )


def transcribe(units: Sequence[LabelledUnit], bout_gap_s: float | None) -> Transcript:
    if not units:
        raise InputError("There are no units, so there is no song to study.")
    if len(units) > MAX_UNITS:
        raise InputError(
            f"Song structure takes up to {MAX_UNITS:,} units, and these are {len(units):,}. "
            "Study fewer recordings at a time."
        )
    labels = {unit.label for unit in units if unit.label}
    if len(labels) > MAX_TYPES:
        raise InputError(
            f"These units have {len(labels):,} different labels, and song structure takes up to "
            f"{MAX_TYPES:,}. Check that the labels name types, and not single units."
        )
    types = sorted(labels, key=natural_order)
    codes = {label: code for code, label in enumerate(types, FIRST_TYPE)}
    keys = {(unit.recording, unit.channel) for unit in units}
    ordered = sorted(keys, key=lambda key: (natural_order(key[0]), key[1]))
    tracks = {key: number for number, key in enumerate(ordered)}

    symbols = np.array([codes.get(unit.label or "", UNLABELLED) for unit in units])
    numbers = np.array([tracks[unit.recording, unit.channel] for unit in units])
    onsets_s = np.array([unit.onset_s for unit in units], np.float64)
    offsets_s = np.array([unit.offset_s for unit in units], np.float64)
    for wrong in np.flatnonzero(
        ~np.isfinite([onsets_s, offsets_s]).all(0) | (offsets_s < onsets_s)
    ):
        raise InputError(
            f"Unit {wrong + 1:,}, in {units[wrong].recording}, cannot run from "
            f"{onsets_s[wrong]:g} s to {offsets_s[wrong]:g} s."
        )

    order = np.lexsort((symbols, offsets_s, onsets_s, numbers))
    continues = np.diff(numbers[order]) == 0
    gaps_s = onsets_s[order[1:]] - offsets_s[order[:-1]]
    if bout_gap_s is None:
        intervals_s = np.diff(onsets_s[order])[continues]
        intervals_s = intervals_s[intervals_s > 0]
        usual_s = float(np.median(intervals_s)) if len(intervals_s) else np.inf
        bout_gap_s = min(_INTERVALS_THAT_END_A_BOUT * usual_s, _LONGEST_AUTOMATIC_GAP_S)
    continues &= gaps_s <= bout_gap_s
    breaks = np.concatenate([[0], np.flatnonzero(~continues) + 1, [len(units)]])
    positions = np.insert(order, breaks, order[np.minimum(breaks, len(units) - 1)])
    return Transcript(
        types,
        tracks,
        bout_gap_s,
        np.insert(symbols[order], breaks, BREAK),
        positions,
        numbers[positions],
        onsets_s[positions],
        offsets_s[positions],
        np.insert(np.append(np.nan, np.where(continues, gaps_s, np.nan)), breaks, np.nan),
    )
