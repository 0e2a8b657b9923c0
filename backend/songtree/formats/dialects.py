"""What other programs mean by their columns, where their names alone would mislead."""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from songtree.formats import columns
from songtree.formats.cells import MISSING, number
from songtree.formats.sheets import Record, Sheet
from songtree.wording import listed

_PARTS_S = {"h": 3600, "min": 60, "s": 1, "ms": 0.001}
_PART_NAMES = {
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], "h"),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], "min"),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], "s"),
    **dict.fromkeys(["ms", "msec", "milliseconds"], "ms"),
}
_DETECTED_AT = re.compile(r" +(\d{4}-\d\d-\d\d|\w{3}-\d\d-\d{4}) +\d\d?_\d\d( [AP]M)?$", re.I)
_DETECTION_FILE = re.compile(r"\.mat$", re.I)


@dataclass
class Dialect:
    """What a program's table states by being that program's."""

    program: str | None = None
    reading: dict[str, Any] = field(default_factory=dict)
    """Fields of `Reading`. The user's own outrank them."""
    labels: list[str] | None = None
    """The label columns to take by default."""
    base_column: str | None = None
    """Holds the folder in which the recordings' own folders lie."""


def recognise(sheet: Sheet, name: str) -> Dialect:
    """The dialect of a sheet, whose rows are rewritten as far as that needs."""
    if not sheet.is_spreadsheet:
        return Dialect(reading={"past_end": "trim"} if ".birdnet." in name.casefold() else {})
    named = {columns.key(column): column for column in reversed(sheet.columns)}
    if {"infile", "offset", "duration"} <= named.keys():
        return _kaleidoscope(sheet, named)
    if {"accepted", "score", "begintimes"} <= named.keys():
        return _deepsqueak(sheet, named)
    if {"name", "startseconds", "stopseconds"} <= named.keys():
        return _das(sheet, named)
    if "confidence" in named and named.keys() & {"commonname", "speciescode"}:
        return _birdnet(sheet, named)
    return Dialect(reading=_joined_times(sheet))


def _kaleidoscope(sheet: Sheet, named: dict[str, str]) -> Dialect:
    """Its cluster.csv and id.csv, which BirdNET imitates. OFFSET is a start, and TIME the clock."""
    reading = {
        "onset_column": named["offset"],
        "offset_column": "",
        "duration_column": named["duration"],
        "file_column": named["infile"],
        "time_unit": "s",
        "first_channel": 0,
    }
    if "commonname" in named:
        return Dialect(
            "BirdNET", reading | {"past_end": "trim"}, [named["commonname"]], named.get("indir")
        )
    if "autoid" in named and "fmin" in named:
        # In its tables of bats.
        reading["frequency_unit"] = "kHz"
    rows = sheet.peek()
    verdicts = [named[key] for key in ("manualid", "autoid", "top1match") if key in named]
    filled = [c for c in verdicts if any(row[sheet.columns.index(c)] for row in rows)]
    return Dialect("Kaleidoscope", reading, filled[:1], named.get("indir"))


def _deepsqueak(sheet: Sheet, named: dict[str, str]) -> Dialect:
    """Its call statistics. File is a detection file, named after the audio and the time of day."""
    accepted = sheet.columns.index(named["accepted"])
    _leave_out(
        sheet,
        lambda cells: cells[accepted].casefold() in ("0", "false"),
        "were rejected in DeepSqueak",
    )
    if "file" in named:
        file = sheet.columns.index(named["file"])

        def renamed(records: Iterator[Record]) -> Iterator[Record]:
            for line, cells in records:
                if _DETECTION_FILE.search(cells[file]):
                    cells[file] = _DETECTED_AT.sub("", re.split(r"[/\\]", cells[file][:-4])[-1])
                yield line, cells

        sheet.records = renamed(sheet.records)
    return Dialect("DeepSqueak")


def _das(sheet: Sheet, named: dict[str, str]) -> Dialect:
    """It lists a type that was never used with no start, and with no stop or a stop of 0."""
    start = sheet.columns.index(named["startseconds"])
    _leave_out(sheet, lambda cells: cells[start].casefold() in MISSING, "name a type with no times")
    return Dialect("DAS", {"first_channel": 0})


def _birdnet(sheet: Sheet, named: dict[str, str]) -> Dialect:
    """Its last window may be padded past the end of the audio."""
    column = named.get("commonname") or named["speciescode"]
    species = sheet.columns.index(column)
    _leave_out(sheet, lambda cells: cells[species] == "nocall", "say that BirdNET heard nothing")
    return Dialect("BirdNET", {"past_end": "trim"}, [column])


def _leave_out(sheet: Sheet, is_no_unit: Callable[[list[str]], bool], cause: str) -> None:
    def kept(records: Iterator[Record]) -> Iterator[Record]:
        lines = []
        for line, cells in records:
            if is_no_unit(cells):
                lines.append(line)
            else:
                yield line, cells
        if lines:
            sheet.notes.append(left_out(lines, cause))

    sheet.records = kept(sheet.records)


def left_out(lines: list[int], cause: str) -> str:
    return f"Left out {len(lines):,} of the rows, which {cause}: {listed(lines)}."


def _joined_times(sheet: Sheet) -> dict[str, str]:
    """Add a column for a time that is spread over several, such as start_min and start_sec."""
    reading = {}
    for role in ("onset_column", "offset_column", "duration_column"):
        groups: dict[str, dict[str, int]] = {}
        for index, column in enumerate(sheet.columns):
            for ending, part in _PART_NAMES.items():
                stem = columns.key(column).removesuffix(ending)
                if stem != columns.key(column) and columns.find(role, [stem]):
                    groups.setdefault(stem, {}).setdefault(part, index)
        found = next((g for g in groups.values() if "s" in g and len(set(g.values())) > 1), None)
        if found:
            parts = [(found[part], size_s) for part, size_s in _PARTS_S.items() if part in found]
            reading[role] = f"{' + '.join(sheet.columns[i] for i, _ in parts)} (s)"
            sheet.columns = [*sheet.columns, reading[role]]
            sheet.records = _with_sum(sheet.records, parts)
    if "offset_column" in reading:
        reading.pop("duration_column", None)
    return reading


def _with_sum(records: Iterator[Record], parts: list[tuple[int, float]]) -> Iterator[Record]:
    sizes_s = [size_s for _, size_s in parts]
    for line, cells in records:
        yield line, [*cells, _sum([cells[i] for i, _ in parts], sizes_s)]


def _sum(texts: list[str], sizes_s: list[float]) -> str:
    """The seconds that the parts add up to, or that each of them gives alone; else their text."""
    seconds = texts[sizes_s.index(1)]
    values = [number(text) if text or not seconds else 0.0 for text in texts]
    times_s = [v * size_s for v, size_s in zip(values, sizes_s, strict=True) if v is not None]
    if len(times_s) == len(texts):
        # Sixty seconds are what rounding makes of 59.96.
        if all(
            times_s[i] % sizes_s[i] == 0 and times_s[j] <= sizes_s[i]
            for i, j in itertools.pairwise(range(len(texts)))
        ) and not (times_s[0] == times_s[1] > 0):
            return f"{sum(times_s):.9f}"
        whole_s = times_s[sizes_s.index(1)]
        if all(abs(t - whole_s) < max(s, 0.51) for t, s in zip(times_s, sizes_s, strict=True)):
            return seconds
    return " + ".join(filter(None, texts))
