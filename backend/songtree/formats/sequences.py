"""Raven tables made on several files played end to end, whose times run on from file to file."""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import PurePosixPath

from songtree.audio.source import Audio
from songtree.formats.annotations import Annotations, Answer, Row, UnclearTableError, answer
from songtree.formats.matching import Matcher
from songtree.wording import count, listed, natural_order

END_TOLERANCE_S = 0.01
"""How far a unit may overrun its recording, as times rounded to hundredths do."""
_SEPARATE = answer("Times count from the start of each recording", times_from="recording")
_OFFERED = 3


@dataclass(frozen=True)
class _Sequence:
    names: list[str]
    holds: str
    starts_s: dict[str, float]

    def answer(self) -> Answer:
        return answer(
            f"Times run on over {listed(self.names, 4)}",
            times_from="sequence",
            sequence_start=self.names[0],
            sequence_holds=self.holds,
        )


def folder_of(named: list[str], matcher: Matcher) -> list[str]:
    """The recordings in the folder of the first named, in the order in which Raven opens them."""
    folder = named[0].rpartition("/")[0]
    # A table that has one recording's former name was made when the others had theirs.
    former = matcher.aliases if matcher.aliases.keys() & named else ()
    names = [*named, *former, *matcher.recordings]
    beside = (name for name in names if name.rpartition("/")[0] == folder)
    return sorted(matcher.distinct(beside), key=natural_order)


def file_starts(
    table: Annotations,
    rows: Mapping[str, Sequence[Row]],
    recordings: Mapping[str, Audio],
    matcher: Matcher,
) -> dict[str, float]:
    """Where each recording starts on the clock of a table that has no File Offset.

    That is the sum of the lengths of those before it, some of which the table may not name.
    """
    reading = table.reading
    if reading.times_from == "recording" or reading.file_offset_column or not rows:
        return {}
    spans = {
        name: (
            min(r.onset_s for r in own),
            max(r.onset_s for r in own),
            max(r.offset_s for r in own),
        )
        for name, own in rows.items()
    }
    named = sorted(spans, key=spans.__getitem__)
    is_own_name = (
        len(named) == 1 and matcher.candidates(matcher.named_in(table.name) or "") == named
    )
    if is_own_name and reading.times_from is None:
        # Raven names a table after the first file of its sequence.
        return {}

    def fits(starts_s: Mapping[str, float]) -> bool:
        for name, (first_s, last_s, end_s) in spans.items():
            start_s, length_s = starts_s.get(name, 0), recordings[name].duration_s
            # Only in a sequence can a selection lie across a join.
            may_overrun = starts_s and name != named[-1]
            if first_s < start_s - END_TOLERANCE_S or last_s >= start_s + length_s:
                return False
            if end_s > start_s + length_s + END_TOLERANCE_S and not (
                may_overrun or reading.past_end == "trim"
            ):
                return False
        return True

    possible = [
        each
        for each in _sequences(table, named, spans[named[0]][0], recordings, matcher)
        if fits(each.starts_s)
    ]
    running_on = [each for each in possible if len(each.names) > 1]
    fits_apart = fits({})
    if reading.times_from == "sequence":
        running_on = [each for each in running_on if each.holds == "all"] or running_on or possible
    elif not running_on and (fits_apart or len(named) == 1):
        return {}
    if not running_on:
        raise UnclearTableError(
            f"{table.name}, row {rows[named[-1]][-1].line}: the times fit neither each recording "
            "alone nor the recordings played end to end. If the sequence had recordings that are "
            "not here, add them, or add the File Offset measurement in Raven."
        )
    is_doubtful = reading.times_from is None and (fits_apart or running_on[0].names[0] != named[0])
    if is_doubtful or len({each.starts_s[named[-1]] for each in running_on}) > 1:
        raise UnclearTableError(
            f"{table.name} has times that may run on from one recording to the next, and has no "
            "File Offset to say from where. Choose, or add that measurement in Raven.",
            *(each.answer() for each in running_on[:_OFFERED]),
            *[_SEPARATE] * fits_apart,
        )
    (sequence, *_), reading.past_end = running_on, reading.past_end or "trim"
    table.notes.append(
        f"Times were taken to run on over {count(len(sequence.names), 'recording')}: "
        f"{listed(sequence.names)}. If Raven had others open between them, add File Offset there."
    )
    return sequence.starts_s


def _sequences(
    table: Annotations,
    named: list[str],
    first_s: float,
    recordings: Mapping[str, Audio],
    matcher: Matcher,
) -> Iterator[_Sequence]:
    """The named recordings, with or without those between, after none or some of those before."""
    folder = folder_of(named, matcher)
    position = {name: index for index, name in enumerate(folder)}
    bodies = {"named": named}
    if sorted(position.keys() & named, key=position.__getitem__) == named:
        between = folder[position[named[0]] : position[named[-1]] + 1]
        bodies = {"all": between} | ({} if between == named else bodies)
    wanted = table.reading.sequence_start and matcher.one(table.reading.sequence_start, table.name)
    before: list[str] = []
    lead_s = 0.0
    for earlier in [None, *folder[: position[named[0]]][::-1]]:
        if earlier:
            before, lead_s = [earlier, *before], lead_s + recordings[earlier].duration_s
        if lead_s > first_s + END_TOLERANCE_S:
            return
        if first_s - lead_s >= recordings[named[0]].duration_s:
            continue
        for holds, body in bodies.items():
            names = before + body
            is_held = table.reading.sequence_holds in (None, holds) or len(bodies) == 1
            if is_held and wanted in (None, "", names[0]):
                lengths_s = (recordings[name].duration_s for name in body[:-1])
                starts_s = dict(zip(body, accumulate(lengths_s, initial=lead_s), strict=True))
                yield _Sequence(names, holds, starts_s)


def spread(
    table: Annotations, first: str, recordings: Mapping[str, Audio], matcher: Matcher
) -> Iterator[tuple[str, Row]]:
    """The rows of a table that names no files, each on its recording of the sequence."""
    if table.reading.sequence_start:
        first = matcher.one(table.reading.sequence_start, table.name)
    folder = folder_of([first], matcher)
    last_s = max(row.file_start_s + row.onset_s for row in table.rows)
    names, starts_s = [], [0.0]
    for name in folder[folder.index(first) :]:
        names.append(name)
        starts_s.append(starts_s[-1] + recordings[name].duration_s)
        if starts_s[-1] > last_s:
            break
    table.reading.past_end = table.reading.past_end or "trim"
    table.notes.append(f"Times were taken to run on over {listed(names)}.")
    for row in table.rows:
        if not table.reading.file_offset_column:
            index = min(bisect_right(starts_s, row.onset_s), len(names)) - 1
            onset_s, offset_s = row.onset_s - starts_s[index], row.offset_s - starts_s[index]
            yield names[index], replace(row, onset_s=onset_s, offset_s=offset_s)
            continue
        index = bisect_right(starts_s, row.file_start_s + END_TOLERANCE_S) - 1
        if index == len(names) or abs(starts_s[index] - row.file_start_s) > END_TOLERANCE_S:
            raise UnclearTableError(
                f"{table.name}, row {row.line}: its file starts {row.file_start_s:.3f} s into "
                f"Raven's sequence, where none of the recordings from {PurePosixPath(first).name} "
                "onwards does. Add the Begin File measurement in Raven.",
                fields=("sequence_start",),
            )
        yield names[index], row
