"""Turning the cells of a table into units, once its columns are known."""

import re
from collections import defaultdict
from collections.abc import Collection
from itertools import takewhile
from statistics import median, median_low

from songtree.formats import columns
from songtree.formats.annotations import Answer, Reading, Row, UnclearTableError, answer
from songtree.formats.cells import MISSING, number
from songtree.formats.dialects import left_out
from songtree.formats.numbers import DECIMAL_MARKS, Numbers
from songtree.formats.sheets import Sheet
from songtree.wording import listed

ROUNDING_S = 0.001
"""Raven rounds File Offset to as few as three decimals."""
_SHORTEST_FILE_S = 1
_AGREEING_S = 0.011
"""How far apart rounding can put the start of one file, as two of its rows give it."""
_SUMMARIES = frozenset({"total", "totals", "total:", "sum", "mean", "average"})
_SIDES = {"l": "1", "left": "1", "r": "2", "right": "2"}
_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:")
_ANY_CHANNEL = -1


class RowReader:
    """`stated` has the fields of `reading` that the user or the table's program gave."""

    def __init__(
        self,
        sheet: Sheet,
        name: str,
        reading: Reading,
        stated: Collection[str],
        rate_hz: float | None,
        base_column: str | None,
    ) -> None:
        names = sheet.columns

        def index(column: str | None) -> int | None:
            return names.index(column) if column else None

        self.sheet, self.name, self.reading, self.stated = sheet, name, reading, stated
        self.onset = names.index(reading.onset_column or "")
        self.end = names.index(reading.offset_column or reading.duration_column or "")
        self.file_offset = index(reading.file_offset_column)
        self.naming = [index(c) for c in (base_column, reading.folder_column, reading.file_column)]
        self.channel = index(reading.channel_column)
        self.low, self.high = index(reading.low_column), index(reading.high_column)
        self.labels = {column: names.index(column) for column in reading.label_columns or []}
        self.selection = 0 if columns.key(names[0]) == "selection" else None
        self.numbers = Numbers(reading)

        # A column whose name states another unit than the onsets' keeps its own.
        onset_unit = columns.time_unit(names[self.onset])
        self.units = [
            unit if unit and unit != onset_unit else reading.time_unit or "s"
            for unit in map(columns.time_unit, names)
        ]
        self.units[self.end] = reading.end_unit or self.units[self.end]
        per_second = {"s": 1, "min:s": 1, "ms": 1000, "min": 1 / 60, "samples": rate_hz or 1}
        self.per_second = [per_second[unit] for unit in self.units]
        self.slowing = reading.time_expansion or 1
        low_unit = columns.frequency_unit(reading.low_column or "")
        self.hertz = [
            1000 if (unit if unit and unit != low_unit else reading.frequency_unit) == "kHz" else 1
            for unit in map(columns.frequency_unit, names)
        ]

        # A long table has few distinct names and labels, so rows share them.
        self.files: dict[tuple[str, ...], str | None] = {}
        self.bases: dict[str, str] = {}
        self.labellings: dict[tuple[str, ...], dict[str, str]] = {}
        self.folder = ""
        """Once the rows are read, what all their whole paths start with."""

    def read(self) -> list[Row]:
        """The units in the table's order. What is left out is added to the sheet's notes."""
        keys = [columns.key(column) for column in self.sheet.columns]
        views = [keys.index(key) for key in ("selection", "view") if key in keys]
        selections: dict[tuple[object, ...], tuple[Row, str]] = {}
        rows: list[Row] = []
        points: list[int] = []
        timeless: list[int] = []
        for line, cells in self.sheet.records:
            row = self._parse(line, cells)
            if row is None or row.offset_s == row.onset_s:
                (points if row else timeless).append(line)
                continue
            if len(views) == 2:
                # Raven lists a selection once for each view that is open.
                selection = cells[views[0]], row.file, row.channel, row.onset_s, row.offset_s
                first, view = selections.setdefault(selection, (row, cells[views[1]]))
                if view != cells[views[1]]:
                    first.labels = {c: text or row.labels[c] for c, text in first.labels.items()}
                    if first.low_hz is None:
                        first.low_hz, first.high_hz = row.low_hz, row.high_hz
                    continue
            rows.append(row)
        unnamed = next((row.line for row in rows if row.file is None), None)
        if unnamed and any(row.file for row in rows):
            raise self._fault(unnamed, f"“{self.reading.file_column}” is empty. Name a recording.")
        typical_s = median([row.offset_s - row.onset_s for row in rows[:2000]] or [1])
        self.numbers.check_marks(self.name, self.sheet.separator, typical_s)
        self._check_clocks()
        for lines, cause in [
            (points, "mark an instant and have no length"),
            (timeless, "are remarks or have no times"),
        ]:
            if lines and not rows:
                raise UnclearTableError(f"{self.name} gives no units: its rows {cause}.")
            if lines:
                self.sheet.notes.append(left_out(lines, cause))
        self._number_channels(rows)
        self._shorten_paths(rows)
        if self.file_offset is not None:
            self._into_files(rows)
        return rows

    def _fault(self, line: int, cause: str, *answers: Answer) -> UnclearTableError:
        return UnclearTableError(f"{self.name}, row {line}: {cause}", *answers)

    def _check_clocks(self) -> None:
        if "time_unit" not in self.stated and not re.search(
            "h:?m|m:?s", self.sheet.columns[self.onset], re.I
        ):
            self.numbers.check_clocks(self.name)

    def _parse(self, line: int, cells: list[str]) -> Row | None:
        """None for a row that has no times: a remark, a total, or a name with no units."""
        if cells[0].casefold() in _SUMMARIES and 0 in (self.onset, self.naming[2], self.selection):
            return None
        if cells[self.end].casefold() in MISSING and number(cells[self.onset]) is None:
            is_remark = len(cells) - cells.count("") == 1 or cells[0].startswith("#")
            if is_remark or (cells[self.end] and cells[self.onset].casefold() in MISSING):
                return None
        onset_s, end_s = self._time(line, cells, self.onset), self._time(line, cells, self.end)
        offset_s = end_s if self.reading.offset_column else onset_s + end_s
        if offset_s < onset_s:
            self.numbers.check_marks(self.name, self.sheet.separator, 1)
            self._check_clocks()
            ends = f"the unit ends at {offset_s:g} s, before it starts at {onset_s:g} s."
            raise self._fault(line, ends)
        if onset_s < -ROUNDING_S:
            raise self._fault(line, f"the unit starts at {onset_s:g} s, before the recording does.")
        start_s = 0.0
        if self.file_offset is not None and cells[self.file_offset]:
            start_s = onset_s - self._time(line, cells, self.file_offset)

        texts = tuple([cells[i] for i in self.labels.values()])
        if texts not in self.labellings:
            self.labellings[texts] = dict(zip(self.labels, texts, strict=True))
        return Row(
            line,
            self._file(cells),
            self._channel(line, cells),
            max(onset_s, 0.0),
            max(offset_s, 0.0),
            *self._band(line, cells),
            self.labellings[texts],
            start_s if abs(start_s) > ROUNDING_S * self.slowing else 0,
        )

    def _number(self, line: int, cells: list[str], i: int, meaning: str, is_small: bool) -> float:
        column = self.sheet.columns[i]
        value = self.numbers.plain(cells[i], line, column, meaning, is_small_unit=is_small)
        if value is None:
            found = f"is “{cells[i][:40]}”, which is not" if cells[i] else "is empty but must be"
            raise self._fault(line, f"“{column}” {found} {meaning}.")
        return value

    def _time(self, line: int, cells: list[str], i: int) -> float:
        cell, is_clock = cells[i], self.units[i] == "min:s"
        if ":" in cell:
            if (value := self.numbers.clock(cell, is_minutes_and_seconds=is_clock)) is not None:
                return value * self.slowing
        elif is_clock and i != self.end and "time_unit" not in self.stated and number(cell):
            raise self._fault(
                line,
                f"“{self.sheet.columns[i]}” is “{cell}”, which has no colon between minutes and "
                "seconds.",
                answer("Plain numbers are seconds", time_unit="min:s"),
                answer("Plain numbers are minutes", time_unit="min"),
            )
        per_second = self.per_second[i]
        return self._number(line, cells, i, "a time", per_second > 1) / per_second * self.slowing

    def _file(self, cells: list[str]) -> str | None:
        parts = tuple(["" if i is None else cells[i] for i in self.naming])
        if parts not in self.files:
            base, folder, file = (part.replace("\\", "/").rstrip("/") for part in parts)
            if folder.casefold() in MISSING or _ABSOLUTE.match(file):
                base, folder = base * (not _ABSOLUTE.match(file)), ""
            if f"/{folder}".casefold().endswith(f"/{file}".casefold()):
                folder = folder[: -len(file)].rstrip("/")
            if _ABSOLUTE.match(folder):
                base, folder = folder, ""
            whole = "/".join(filter(None, [base, folder, file])) if base or folder else parts[2]
            self.files[parts] = whole if file else None
            self.bases[whole] = base
        return self.files[parts]

    def _shorten_paths(self, rows: list[Row]) -> None:
        """Keep of a path on somebody's disk only what tells the table's recordings apart."""
        levels = zip(*(base.split("/") for base in self.bases.values()), strict=False)
        common = takewhile(lambda level: len(set(level)) == 1, levels)
        if folder := "/".join(level[0] for level in common):
            self.folder = folder
            short = {whole: whole[len(folder) + 1 :] for whole in self.bases}
            for row in rows:
                row.file = row.file and short[row.file]

    def _channel(self, line: int, cells: list[str]) -> int:
        if self.channel is None or (cell := cells[self.channel].casefold()) in MISSING:
            return _ANY_CHANNEL
        value = number(_SIDES.get(cell, cell))
        if value is None or not value.is_integer():
            column = self.sheet.columns[self.channel]
            raise self._fault(line, f"“{column}” is “{cell[:40]}”, not a channel number.")
        # DAS writes -1 for "any channel".
        return max(int(value), _ANY_CHANNEL)

    def _number_channels(self, rows: list[Row]) -> None:
        given = {row.channel for row in rows} - {_ANY_CHANNEL}
        first, wanted = self.reading.first_channel, self.reading.channel
        if first is None or 0 in given:
            first = int(0 not in given)
        if given and wanted and wanted - 1 + first not in given:
            raise UnclearTableError(
                f"{self.name} puts its units on channel {min(given) - first + 1}, not {wanted}.",
                answer(f"Use channel {wanted} for all", channel_column=""),
            )
        if not given:
            self.reading.channel_column = ""
        for row in rows:
            row.channel = (wanted or 1) - 1 if row.channel == _ANY_CHANNEL else row.channel - first

    def _band(self, line: int, cells: list[str]) -> tuple[float | None, float | None]:
        if self.low is None and self.high is None:
            return None, None
        low_hz, high_hz = self._hertz(line, cells, self.low), self._hertz(line, cells, self.high)
        if high_hz and low_hz and high_hz < low_hz:
            self.numbers.check_marks(self.name, self.sheet.separator, 1)
            marks = [mark for mark in ",." if mark in cells[self.high or 0]]
            raise self._fault(
                line,
                f"the box's top, {high_hz:g} Hz, lies below its bottom, {low_hz:g} Hz.",
                *(DECIMAL_MARKS[marks[0]][:1] if marks and high_hz * 100 < low_hz * 10 else ()),
                answer("Leave out the frequencies", low_column="", high_column=""),
            )
        is_no_box = high_hz == (low_hz or 0) or (not low_hz and high_hz == columns.WHOLE_BAND_HZ)
        return (None, None) if is_no_box else (low_hz, high_hz)

    def _hertz(self, line: int, cells: list[str], i: int | None) -> float | None:
        if i is None or cells[i].casefold() in MISSING:
            return None
        value = self._number(line, cells, i, "a frequency", self.hertz[i] == 1)
        # Audacity writes -1 for a bound that is not set.
        return None if value < 0 else value * self.hertz[i] / self.slowing

    def _into_files(self, rows: list[Row]) -> None:
        """Count times from the start of each file, as File Offset does.

        Someone who corrects Begin Time in a spreadsheet leaves File Offset as it was. So a file
        starts where most of its rows say, or at 0 if any puts it within the first second.
        """
        starts: dict[str | None, list[float]] = defaultdict(list)
        for row in rows:
            starts[row.file].append(row.file_start_s)
        usual = {file: _usual_start(own) for file, own in starts.items() if file}
        stale = []
        for row in rows:
            start_s = 0 if row.file_start_s < _SHORTEST_FILE_S else usual.get(row.file or "")
            if start_s is not None and abs(row.file_start_s - start_s) > _AGREEING_S * bool(
                start_s
            ):
                stale.append(row.line)
                row.file_start_s = start_s
            if row.file_start_s:
                row.onset_s = round(row.onset_s - row.file_start_s, 9)
                row.offset_s -= row.file_start_s
        if stale:
            self.sheet.notes.append(
                f"“{self.reading.file_offset_column}” contradicts “{self.reading.onset_column}”, "
                f"and was passed over, in these rows: {listed(stale)}."
            )


def _usual_start(starts_s: list[float]) -> float | None:
    """Where the rows of one file say that it starts, unless they are too divided."""
    if min(starts_s) < _SHORTEST_FILE_S:
        return 0
    middle_s = median_low(starts_s)
    agreeing = sum(abs(start_s - middle_s) <= _AGREEING_S for start_s in starts_s)
    return middle_s if 2 * agreeing > len(starts_s) else None
