"""Turning the cells of a table into units, once its columns are known."""

import re
from collections.abc import Callable

from songtree.errors import InputError
from songtree.formats import columns
from songtree.formats.annotations import Reading, Row
from songtree.formats.cells import MISSING, number
from songtree.formats.sheets import Sheet

# Raven rounds File Offset to as few as three decimals.
_ROUNDING_S = 0.001
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SUMMARIES = frozenset({"total", "totals", "total:", "sum", "mean", "average"})
_SIDES = {"l": "1", "left": "1", "r": "2", "right": "2"}


class _RowError(Exception):
    """The cause alone; `read_rows` adds the file and the row."""


def read_rows(
    sheet: Sheet,
    name: str,
    reading: Reading,
    rate_hz: float | None,
    unclear: Callable[[str], InputError],
) -> list[Row]:
    """The units in the table's order. What is left out is added to the sheet's notes."""
    parser = _RowParser(sheet.columns, reading, rate_hz)
    keys = [columns.key(column) for column in sheet.columns]
    views = (
        (keys.index("selection"), keys.index("view")) if {"selection", "view"} <= {*keys} else None
    )
    selections: dict[tuple[object, ...], tuple[Row, str]] = {}
    rows: list[Row] = []
    points: list[int] = []
    timeless: list[int] = []
    for line, cells in sheet.records:
        try:
            row = parser.parse(line, cells)
        except _RowError as error:
            raise unclear(f"{name}, row {line}: {error}") from None
        if row is None:
            timeless.append(line)
            continue
        if row.offset_s == row.onset_s:
            points.append(line)
            continue
        if views:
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
        raise unclear(f"{name}, row {unnamed}: “{reading.file_column}” is empty. Name a recording.")
    if doubt := parser.doubt_about_marks():
        raise InputError(f"{name}, row {doubt}")
    for lines, cause in [
        (points, "mark an instant and have no length"),
        (timeless, "are remarks or have no times"),
    ]:
        if lines and not rows:
            raise unclear(f"{name} gives no units: its rows {cause}.")
        if lines:
            listed = ", ".join(map(str, lines[:10])) + ", …" * (len(lines) > 10)
            sheet.notes.append(f"Left out {len(lines):,} of the rows, which {cause}: {listed}.")
    if not parser.counts_channels_from_zero:
        for row in rows:
            row.channel = max(row.channel - 1, 0)
    return rows


class _RowParser:
    def __init__(self, names: list[str], reading: Reading, rate_hz: float | None) -> None:
        def index(column: str | None) -> int | None:
            return names.index(column) if column else None

        self.names = names
        self.onset = names.index(reading.onset_column or "")
        self.end = names.index(reading.offset_column or reading.duration_column or "")
        self.end_is_duration = not reading.offset_column
        self.file, self.file_offset = index(reading.file_column), index(reading.file_offset_column)
        self.channel = index(reading.channel_column)
        self.low, self.high = index(reading.low_column), index(reading.high_column)
        self.labels = {column: names.index(column) for column in reading.label_columns or []}
        self.selection = 0 if columns.key(names[0]) == "selection" else None
        self.hertz = 1000 if reading.frequency_unit == "kHz" else 1
        self.counts_channels_from_zero = False

        # A column whose name states another unit than the onsets' keeps its own.
        per_second = {"s": 1, "ms": 1000, "min": 1 / 60, "samples": rate_hz or 1}
        onset_unit = columns.time_unit(names[self.onset])
        self.per_second = [
            per_second[unit if unit and unit != onset_unit else reading.time_unit or "s"]
            for unit in map(columns.time_unit, names)
        ]
        self.in_seconds = reading.time_unit in ("s", "min")

        # A long table has few distinct names and labels, so rows share them.
        self.files: dict[str, str] = {}
        self.labellings: dict[tuple[str, ...], dict[str, str]] = {}
        self.sure_marks: set[str] = set()
        self.unsure_marks: dict[str, str] = {}

    def parse(self, line: int, cells: list[str]) -> Row | None:
        """None for a row that has no times: a remark, a total, or a name with no units."""
        if cells[0].casefold() in _SUMMARIES and 0 in (self.onset, self.file, self.selection):
            return None
        if cells[self.end].casefold() in MISSING and number(cells[self.onset]) is None:
            is_remark = len(cells) - cells.count("") == 1 or cells[0].startswith("#")
            if is_remark or (cells[self.end] and cells[self.onset].casefold() in MISSING):
                return None
        onset_s, end_s = self._time(line, cells, self.onset), self._time(line, cells, self.end)
        offset_s = onset_s + end_s if self.end_is_duration else end_s
        if offset_s < onset_s:
            raise _RowError(f"the unit ends at {offset_s:g} s, before it starts at {onset_s:g} s.")
        if self.file_offset is not None:
            within_s = self._time(line, cells, self.file_offset)
            if abs(within_s - onset_s) > _ROUNDING_S:
                onset_s, offset_s = within_s, within_s + offset_s - onset_s
        if onset_s < -_ROUNDING_S:
            raise _RowError(f"the unit starts at {onset_s:g} s, before the recording does.")

        file = "" if self.file is None else cells[self.file]
        texts = tuple(cells[i] for i in self.labels.values())
        if texts not in self.labellings:
            # A no-break space would make a second type that looks just like the first.
            spaced = (text.replace("\xa0", " ") for text in texts)
            self.labellings[texts] = dict(zip(self.labels, spaced, strict=True))
        return Row(
            line,
            self.files.setdefault(file, file) or None,
            self._channel(cells),
            max(onset_s, 0.0),
            max(offset_s, 0.0),
            *self._band(cells),
            self.labellings[texts],
        )

    def _number(self, cells: list[str], i: int, meaning: str) -> float:
        value = number(cells[i])
        if value is None:
            found = f"is “{cells[i][:40]}”, which is not" if cells[i] else "is empty but must be"
            raise _RowError(f"“{self.names[i]}” {found} {meaning}.")
        return value

    def _time(self, line: int, cells: list[str], i: int) -> float:
        cell, value = cells[i], self._number(cells, i, "a time")
        if ":" in cell:
            return value
        mark = "," if cell.rfind(",") > cell.rfind(".") else "." if "." in cell else ""
        if mark and mark not in self.sure_marks:
            if _MAYBE_THOUSANDS.fullmatch(cell):
                self.unsure_marks.setdefault(mark, f"{line}: “{cell}” in “{self.names[i]}”")
            else:
                self.sure_marks.add(mark)
        return value / self.per_second[i]

    def doubt_about_marks(self) -> str | None:
        """1,234 is a little over one unless the table also uses the other decimal mark."""
        for mark, where in self.unsure_marks.items():
            is_mixed = len(self.sure_marks | set(self.unsure_marks)) > 1
            if mark not in self.sure_marks and (is_mixed or (mark == "," and not self.in_seconds)):
                return (
                    f"{where} could have a decimal mark or a thousands separator. "
                    "Save the times without thousands separators."
                )
        return None

    def _channel(self, cells: list[str]) -> int:
        if self.channel is None or (cell := cells[self.channel].casefold()) in MISSING:
            return 0
        value = number(_SIDES.get(cell, cell))
        if value is None or not value.is_integer():
            raise _RowError(f"“{self.names[self.channel]}” is “{cell[:40]}”, not a channel number.")
        self.counts_channels_from_zero |= value == 0
        # DAS writes -1 for "any channel".
        return max(int(value), 0)

    def _band(self, cells: list[str]) -> tuple[float | None, float | None]:
        low_hz, high_hz = (
            None
            if i is None or cells[i].casefold() in MISSING
            else self._number(cells, i, "a frequency") * self.hertz
            for i in (self.low, self.high)
        )
        # Audacity writes -1 for a bound that is not set.
        low_hz, high_hz = (None if hz is None or hz < 0 else hz for hz in (low_hz, high_hz))
        if high_hz is not None and high_hz <= (low_hz or 0):
            return None, None
        return low_hz, high_hz
