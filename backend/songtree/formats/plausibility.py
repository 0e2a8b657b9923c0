"""Doubts about a table whose numbers make no sense in the units that its headings suggest."""

import itertools
from statistics import median

from songtree.formats import columns
from songtree.formats.annotations import Annotations, Answer, UnclearTableError, answer

# No species' units are typically this long in seconds, and few are shorter in milliseconds.
_DOUBTFUL_LENGTH = 15
_MOST_OVERLAP = 5
"""A typical unit does not last until this many more have begun."""
_HIGHEST_KHZ = 250
_LOWEST_USUAL_HZ = 30
_FEWEST_CYCLES = 20
_SAMPLE = 2_000
_TRUSTED = ("onsets", "begintimes"), ("offsets", "endtimes", "durations", "deltatimes")

IN_KILOHERTZ = answer("They are in kHz", frequency_unit="kHz")
IN_HERTZ = answer("They are in Hz", frequency_unit="Hz")


def check(table: Annotations) -> None:
    if table.rows:
        _check_times(table)
        _check_frequencies(table)


def _end_column(table: Annotations) -> str:
    return table.reading.offset_column or table.reading.duration_column or ""


def other_time_units(table: Annotations) -> list[Answer]:
    """The readings by which its units would be shorter. Some programs write ms under "seconds"."""
    if table.reading.time_unit != "s" or table.settled & {"time_unit", "end_unit"}:
        return []
    onset, end = (
        columns.key(column) in trusted and columns.time_unit(column) == "s"
        for column, trusted in zip(
            (table.reading.onset_column or "", _end_column(table)), _TRUSTED, strict=True
        )
    )
    answers = [] if onset else [answer("All times are in milliseconds", time_unit="ms")]
    if (
        not end
        and not columns.time_unit(_end_column(table))
        and (onset or table.reading.duration_column)
    ):
        answers.append(answer(f"“{_end_column(table)}” alone is in milliseconds", end_unit="ms"))
    return answers


def _check_times(table: Annotations) -> None:
    answers = other_time_units(table)
    rows = table.rows[:_SAMPLE]
    typical = median(row.offset_s - row.onset_s for row in rows)
    steps = [
        b.onset_s - a.onset_s
        for a, b in itertools.pairwise(rows)
        if (a.file, a.channel) == (b.file, b.channel) and b.onset_s > a.onset_s
    ]
    is_crowded = table.reading.duration_column and steps and typical > _MOST_OVERLAP * median(steps)
    if answers and (typical >= _DOUBTFUL_LENGTH or is_crowded):
        raise UnclearTableError(
            f"{table.name}: read as seconds, a typical unit lasts {typical:,.0f} s, so the times "
            "may be milliseconds or samples.",
            *answers,
            answer("They are in seconds", time_unit="s"),
        )


def _check_frequencies(table: Annotations) -> None:
    boxes = [(r.high_hz, r.offset_s - r.onset_s) for r in table.rows[:_SAMPLE] if r.high_hz]
    if not boxes or "frequency_unit" in table.settled or table.reading.time_expansion:
        return
    top_hz = median(high_hz for high_hz, _ in boxes)
    cycles = median(high_hz * length_s for high_hz, length_s in boxes)
    if table.reading.frequency_unit == "kHz":
        is_doubtful, answers = top_hz > 2 * _HIGHEST_KHZ * 1000, (IN_HERTZ, IN_KILOHERTZ)
    else:
        is_stated = columns.frequency_unit(table.reading.high_column or "")
        is_low = cycles < 2 if is_stated else top_hz < _LOWEST_USUAL_HZ or cycles < _FEWEST_CYCLES
        is_doubtful, answers = top_hz <= _HIGHEST_KHZ and is_low, (IN_KILOHERTZ, IN_HERTZ)
    if is_doubtful and table.format not in ("Audacity", "Sonic Visualiser"):
        raise UnclearTableError(
            f"{table.name}: read as {table.reading.frequency_unit}, a typical box reaches up to "
            f"{top_hz:,.7g} Hz, so the frequencies may be in another unit.",
            *answers,
        )
