"""Reading a table's times and frequencies, and noticing when they could mean something else."""

import re
from collections import Counter

from songtree.formats.annotations import Reading, UnclearTableError, answer
from songtree.formats.cells import number

_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WHOLE_MINUTES = re.compile(r"(\d+):(\d\d):00(\.0+)?( AM)?")
DECIMAL_MARKS = {
    ",": (
        answer("Commas separate thousands", decimal_mark="."),
        answer("Commas are decimal marks", decimal_mark=","),
    ),
    ".": (
        answer("Points separate thousands", decimal_mark=","),
        answer("Points are decimal marks", decimal_mark="."),
    ),
}


class Numbers:
    """Reads the cells of one table, and remembers how they were spelt."""

    def __init__(self, reading: Reading) -> None:
        self._thousands = {".": ",", ",": "."}.get(reading.decimal_mark or "")
        self._sure_marks: set[str] = set()
        self._unsure: dict[str, tuple[str, bool]] = {}
        """For a mark, the first cell in which it may separate thousands, and if that is likely."""
        self._largest: Counter[tuple[str, str]] = Counter()
        """Below 1000, by the kind of quantity and the mark in it."""
        self._clocks = 0
        self._whole_minutes: list[str] = []

    def plain(
        self, cell: str, line: int, column: str, kind: str, *, is_small_unit: bool
    ) -> float | None:
        """`is_small_unit` is for milliseconds, samples and hertz, which often run to thousands."""
        if self._thousands and self._thousands in cell and _has_groups(cell, self._thousands):
            cell = cell.replace(self._thousands, "")
        value = number(cell)
        mark = "," if cell.rfind(",") > cell.rfind(".") else "." if "." in cell else ""
        if value is None or self._thousands or mark in self._sure_marks:
            return value
        if self._largest[kind, mark] < value < 1000:
            self._largest[kind, mark] = int(value)
        if _MAYBE_THOUSANDS.fullmatch(cell):
            where, was_likely = self._unsure.get(mark, ("", False))
            if not where or (is_small_unit and not was_likely):
                self._unsure[mark] = f"row {line}: “{cell}” in “{column}”", is_small_unit
        elif mark and cell.count(mark) == 1:
            self._sure_marks.add(mark)
        return value

    def clock(self, cell: str, *, is_minutes_and_seconds: bool) -> float | None:
        """Seconds. A spreadsheet takes a typed 1:05 for 1:05:00, that is for hours and minutes."""
        self._clocks += 1
        if typed := _WHOLE_MINUTES.fullmatch(cell):
            self._whole_minutes.append(cell)
            # On a twelve-hour clock, 0:30 is shown as 12:30:00 AM.
            first = int(typed[1]) % 12 if typed[4] else int(typed[1])
            return (60 * first + int(typed[2])) * (1 if is_minutes_and_seconds else 60)
        return number(cell)

    def check_marks(self, name: str, separator: str, typical_s: float) -> None:
        """1,234 is a little over one only if nothing in the table speaks against that."""
        for mark, (where, is_small_unit) in self._unsure.items():
            if mark not in self._sure_marks and (
                len(self._sure_marks | self._unsure.keys()) > 1
                # As in 998 and 1,001.
                or any(
                    sign == mark and self._largest[kind, ""] > max(2 * largest, 99)
                    for (kind, sign), largest in self._largest.items()
                )
                or (mark == "," and (is_small_unit or separator == "," or typical_s < 0.01))
            ):
                raise UnclearTableError(
                    f"{name}, {where} could have a decimal mark or a thousands separator.",
                    *DECIMAL_MARKS[mark],
                )

    def check_clocks(self, name: str) -> None:
        if 3 * len(self._whole_minutes) > self._clocks:
            raise UnclearTableError(
                f"{name} has times such as {self._whole_minutes[0]}. A spreadsheet stores minutes "
                "and seconds like that, because it takes them for hours and minutes.",
                answer("They are minutes and seconds", time_unit="min:s"),
                answer("They are hours, minutes and seconds", time_unit="s"),
            )


def _has_groups(cell: str, mark: str) -> bool:
    return re.fullmatch(rf"\d{{1,3}}(\{mark}\d{{3}})+([^\d{mark}]\d*)?", cell) is not None
