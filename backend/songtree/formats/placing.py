"""Putting the rows of a table on recordings."""

from collections.abc import Mapping
from dataclasses import dataclass

from songtree.audio.source import Audio
from songtree.errors import InputError
from songtree.formats.annotations import Annotations, Row, UnclearTableError
from songtree.formats.matching import Matcher, path_parts

END_TOLERANCE_S = 0.01
"""How far a unit may overrun its recording, as times rounded to hundredths do."""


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


def place(annotations: Annotations, recordings: Mapping[str, Audio]) -> list[Placed]:
    """Every row on its recording, in the table's order, or an error for the first that fails."""
    names = match_recordings(annotations, recordings)
    audio = {file: recordings[name] for file, name in names.items()}
    _check_rate(annotations, audio)
    starts_s = _starts(annotations, audio)
    placed = []
    for row in annotations.rows:
        sound, start_s = audio[row.file], starts_s.get(row.file, 0.0)
        if fault := _fault(row, sound, start_s, names[row.file]):
            raise InputError(f"{annotations.name}, row {row.line}: {fault}")
        # A table may have been made on a copy with a higher sample rate.
        nyquist_hz = sound.rate_hz / 2
        is_everything = not row.low_hz and (row.high_hz or nyquist_hz) >= nyquist_hz
        has_band = (row.low_hz or 0) < nyquist_hz and not is_everything
        placed.append(
            Placed(
                names[row.file],
                row.channel,
                max(row.onset_s - start_s, 0.0),
                min(row.offset_s - start_s, sound.duration_s),
                row.low_hz if has_band else None,
                min(row.high_hz, nyquist_hz) if has_band and row.high_hz else None,
                row.labels,
                row.line,
            )
        )
    return placed


def rows_without_audio(annotations: Annotations) -> list[Row]:
    """The rows, provided that the table alone gives each unit's time within its recording."""
    if annotations.reading.times_from != "recording":
        raise InputError(
            f"{annotations.name} covers {len(annotations.files)} recordings, and its times seem to "
            "run on from one to the next. It has no File Offset column, so times within each "
            "recording need the lengths of the audio files. Import it together with the "
            "recordings, or add the File Offset measurement in Raven."
        )
    return annotations.rows


def match_recordings(
    annotations: Annotations, recordings: Mapping[str, Audio]
) -> dict[str | None, str]:
    """The recording for each file name in the table; under None, for a table that names none."""
    matcher, reading = Matcher(recordings), annotations.reading
    names: dict[str | None, str] = {}
    claims: dict[str, str] = {}
    for row in annotations.rows:
        if row.file in names:
            continue
        where = f"{annotations.name}, row {row.line}"
        if row.file is None:
            names[None] = _recording_of_table(annotations, matcher)
        elif chosen := (reading.recordings or {}).get(row.file):
            names[row.file] = matcher.one(chosen, where)
        else:
            name = names[row.file] = matcher.one(row.file, where)
            other = claims.setdefault(name, row.file)
            folders = [path_parts(file)[:-1][::-1] for file in (other, row.file)]
            if any(a != b for a, b in zip(*folders, strict=False)):
                raise InputError(
                    f"{where}: “{row.file}” and “{other}” are in different folders, but {name} is "
                    "the only recording of that name. Add the other, or choose a recording for it."
                )
    return names


def _recording_of_table(annotations: Annotations, matcher: Matcher) -> str:
    if annotations.reading.recording:
        return matcher.one(annotations.reading.recording, annotations.name)
    found = matcher.for_table(annotations.name) or list(matcher.recordings)
    if not found:
        raise InputError(f"{annotations.name} has no recording to go with. Add the audio first.")
    if len(found) > 1:
        raise _unclear(
            annotations,
            f"does not say which recording it belongs to: it could be {', '.join(found[:3])}"
            f"{' or others' * (len(found) > 3)}. Choose the recording, name the table after it, "
            "or add a column named file.",
        )
    return found[0]


def _unclear(annotations: Annotations, cause: str) -> UnclearTableError:
    return UnclearTableError(
        f"{annotations.name} {cause}", annotations.columns, annotations.reading, annotations.tiers
    )


def _check_rate(annotations: Annotations, audio: Mapping[str | None, Audio]) -> None:
    stated_hz = annotations.stated_rate_hz
    for sound in audio.values():
        if stated_hz and stated_hz != sound.rate_hz and annotations.reading.rate_hz is None:
            raise _unclear(
                annotations,
                f"counts samples at {stated_hz:g} Hz, but its recording has a sample rate of "
                f"{sound.rate_hz} Hz. Choose the rate at which the boxes were drawn, or export "
                "the layer as CSV with times in seconds.",
            )


def _fault(row: Row, audio: Audio, start_s: float, recording: str) -> str | None:
    if row.channel >= audio.channels:
        return f"the unit is on channel {row.channel + 1}, but {recording} has {audio.channels}."
    onset_s, offset_s = row.onset_s - start_s, row.offset_s - start_s
    if onset_s < -END_TOLERANCE_S or offset_s <= 0:
        return f"the unit starts {-onset_s:.3f} s before {recording} does."
    if onset_s >= audio.duration_s or offset_s > audio.duration_s + END_TOLERANCE_S:
        return (
            f"the unit from {onset_s:.3f} to {offset_s:.3f} s runs past the end of {recording}, "
            f"which lasts {audio.duration_s:.3f} s."
        )
    return None


def _starts(annotations: Annotations, audio: Mapping[str | None, Audio]) -> dict[str | None, float]:
    """Where each file starts on the table's clock, if that runs on over the files."""
    reading, rows = annotations.reading, annotations.rows
    if reading.times_from == "recording" or reading.file_offset_column:
        return {}
    starts_s, clock_s = {}, 0.0
    for file in dict.fromkeys(row.file for row in sorted(rows, key=lambda row: row.onset_s)):
        starts_s[file] = clock_s
        clock_s += audio[file].duration_s
    if reading.times_from == "sequence":
        return starts_s

    def misfit(starts_s: Mapping[str | None, float]) -> str | None:
        for row in rows:
            if fault := _fault(row, audio[row.file], starts_s.get(row.file, 0.0), row.file or ""):
                return f"row {row.line}: {fault}"
        return None

    apart, joined = misfit({}), misfit(starts_s)
    if apart and joined:
        raise InputError(
            f"{annotations.name}, {joined} That is with the times running on from one recording "
            "to the next, and they do not fit each recording alone either. If the sequence had "
            "recordings without selections, add the File Offset measurement in Raven."
        )
    if not apart and not joined:
        raise _unclear(
            annotations,
            "has times that could count from the start of each recording, or run on from one to "
            "the next. Choose which, or add the File Offset measurement in Raven.",
        )
    return starts_s if apart else {}
