"""Putting the rows of a table on recordings."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from songtree.audio.source import Audio
from songtree.formats import plausibility, sequences
from songtree.formats.annotations import (
    Annotations,
    Answer,
    Row,
    UnclearTableError,
    answer,
    asking_about,
)
from songtree.formats.assigning import match_recordings
from songtree.formats.matching import Matcher
from songtree.formats.sequences import END_TOLERANCE_S
from songtree.wording import listed

_SLOWINGS = (10, 8, 16, 20, 32)
"""What bat detectors slow their recordings by, commonest first."""
_RUN_ON = answer("Times run on over the recordings that follow it", times_from="sequence")


@dataclass(frozen=True, slots=True)
class Placed:
    """A unit that lies within a known recording. Channels count from 0."""

    recording: str
    channel: int
    onset_s: float
    offset_s: float
    low_hz: float | None
    high_hz: float | None
    labels: Mapping[str, str]
    line: int


def place(
    annotations: Annotations, recordings: Mapping[str, Audio], matcher: Matcher | None = None
) -> list[Placed]:
    """Every row on its recording, in the table's order, or an error for the first that fails.

    What had to be trimmed or assumed is added to the table's notes. Many tables can share one
    `matcher` of the recordings' names.
    """
    table, matcher = annotations, matcher or Matcher(recordings)
    if not table.rows:
        return []
    with asking_about(table.columns, table.reading, table.tiers):
        rows = _on_recordings(table, recordings, matcher)
        by_recording: dict[str, list[Row]] = defaultdict(list)
        for name, row in rows:
            by_recording[name].append(row)
        audio = {name: recordings[name] for name in by_recording}
        _check_rate(table, audio)
        _check_bands(table, by_recording, audio)
        starts_s = {}
        if table.rows[0].file:
            starts_s = sequences.file_starts(table, by_recording, recordings, matcher)
        placed, trimmed, unboxed = [], [], []
        for name, row in rows:
            sound, start_s = audio[name], starts_s.get(name, 0.0)
            onset_s, offset_s = row.onset_s - start_s, row.offset_s - start_s
            length_s = sound.duration_s
            if offset_s > length_s or onset_s < 0 or row.channel >= sound.channels:
                _check_inside(table, row, name, sound, start_s, len(recordings))
                trimmed += [row.line] * (offset_s > length_s + END_TOLERANCE_S)
            # A table may have been made on a copy with a higher sample rate.
            nyquist_hz = sound.rate_hz / 2
            is_everything = not row.low_hz and (row.high_hz or nyquist_hz) >= nyquist_hz
            if is_above := (row.low_hz or 0) >= nyquist_hz:
                unboxed.append(row.line)
            has_band = not is_above and not is_everything
            placed.append(
                Placed(
                    name,
                    row.channel,
                    max(onset_s, 0.0),
                    min(offset_s, length_s),
                    row.low_hz if has_band else None,
                    min(row.high_hz, nyquist_hz) if has_band and row.high_hz else None,
                    row.labels,
                    row.line,
                )
            )
    for lines, note in [
        (trimmed, "run past the end of their recording, and were trimmed there"),
        (unboxed, "lie above all that their recording holds, so they keep no frequencies"),
    ]:
        if lines:
            table.notes.append(f"The units of these rows {note}: {listed(lines)}.")
    return placed


def rows_without_audio(annotations: Annotations) -> list[Row]:
    """The rows, provided that the table alone gives each unit's time within its recording."""
    files = annotations.files
    if annotations.reading.times_from == "recording" or (
        annotations.reading.times_from is None and len(files) == 1
    ):
        return annotations.rows
    lack = "no File Offset column" if files else "no Begin File column"
    raise UnclearTableError(
        f"{annotations.name} has times that seem to run on from one recording to the next, and "
        f"{lack}. So it can be read only together with its recordings, unless you add that "
        "measurement in Raven.",
        *[answer("Times count from the start of each recording", times_from="recording")]
        * bool(files),
    )


def _on_recordings(
    table: Annotations, recordings: Mapping[str, Audio], matcher: Matcher
) -> list[tuple[str, Row]]:
    names, reading = match_recordings(table, matcher), table.reading
    if None in names and reading.times_from == "sequence":
        return list(sequences.spread(table, names[None], recordings, matcher))
    if None in names and reading.times_from is None:
        files = len({round(row.file_start_s, 1) for row in table.rows})
        if files > 1 or not reading.recording:
            raise UnclearTableError(
                f"{table.name} was made on a sequence of files, as its File Offset shows, and not "
                f"all its rows are on the first. It has no Begin File column to name them.",
                answer(f"The sequence is {names[None]} and those after it", times_from="sequence"),
                fields=("sequence_start", *["recording"] * (files == 1)),
            )
    return [(names[row.file], row) for row in table.rows if row.file in names]


def _check_rate(table: Annotations, audio: Mapping[str, Audio]) -> None:
    stated_hz = table.stated_rate_hz
    for sound in audio.values():
        if stated_hz and stated_hz != sound.rate_hz and table.reading.rate_hz is None:
            raise UnclearTableError(
                f"{table.name} counts samples at {stated_hz:g} Hz, but its recording has a sample "
                f"rate of {sound.rate_hz} Hz. Choose the rate at which the boxes were drawn, or "
                "export the layer as CSV with times in seconds.",
                *(answer(f"{hz:g} Hz", rate_hz=hz) for hz in (sound.rate_hz, stated_hz)),
            )


def _check_bands(
    table: Annotations, rows: Mapping[str, list[Row]], audio: Mapping[str, Audio]
) -> None:
    """Ask if the boxes are all too high for their audio, or all huddle at its very bottom."""
    boxes = [
        ((row.low_hz or 0) / nyquist_hz, row.high_hz / nyquist_hz, row.offset_s / sound.duration_s)
        for name, sound in audio.items()
        for nyquist_hz in [sound.rate_hz / 2]
        for row in rows[name]
        if row.high_hz
    ]
    if not boxes:
        return
    lows, highs, ends = zip(*boxes, strict=True)
    if 2 * sum(low >= 1 for low in lows) > len(lows) and table.reading.time_expansion is None:
        fitting = [n for n in _SLOWINGS if n > max(lows) and n * max(ends) <= 1.01] or [10]
        raise UnclearTableError(
            f"{table.name} has boxes above the highest frequency that its audio holds. The audio "
            "may be slowed down (time-expanded), where the table has real times and frequencies.",
            *(answer(f"The audio is slowed {n} times", time_expansion=n) for n in fitting[:3]),
            *[plausibility.IN_HERTZ] * (table.reading.frequency_unit == "kHz"),
            answer("It is not: keep the times, and drop those boxes", time_expansion=1),
        )
    is_stated = "frequency_unit" in table.settled or "hz" in str(table.reading.high_column).lower()
    if max(highs) <= 0.001 and table.reading.frequency_unit == "Hz" and not is_stated:
        raise UnclearTableError(
            f"{table.name}: read as Hz, its boxes lie in the lowest thousandth of the audio's "
            "range, so the frequencies may be in kHz.",
            plausibility.IN_KILOHERTZ,
            plausibility.IN_HERTZ,
        )


def _check_inside(
    table: Annotations, row: Row, name: str, audio: Audio, start_s: float, recordings: int
) -> None:
    onset_s, offset_s = row.onset_s - start_s, row.offset_s - start_s
    answers: list[Answer] = []
    if row.channel >= audio.channels:
        fault = f"the unit is on channel {row.channel + 1}, but {name} has {audio.channels}."
        if table.reading.channel_column and table.reading.first_channel == 0:
            answers.append(answer("Channels count from 1", first_channel=1))
        answers += [answer("Use the first channel", channel_column="", channel=1)]
    elif onset_s < -END_TOLERANCE_S or offset_s <= 0:
        fault = f"the unit starts {-onset_s:.3f} s before {name} does."
    elif onset_s >= audio.duration_s or (
        offset_s > audio.duration_s + END_TOLERANCE_S and table.reading.past_end != "trim"
    ):
        fault = (
            f"the unit from {onset_s:.3f} to {offset_s:.3f} s runs past the end of {name}, "
            f"which lasts {audio.duration_s:.3f} s."
        )
        answers += plausibility.other_time_units(table)
        if onset_s < audio.duration_s:
            answers.append(answer("Trim such units at the end", past_end="trim"))
        if not row.file and recordings > 1 and table.reading.times_from != "sequence":
            answers.append(_RUN_ON)
    else:
        return
    raise UnclearTableError(f"{table.name}, row {row.line}: {fault}", *answers)
