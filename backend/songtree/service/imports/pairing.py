"""Which row of a table is which unit, by their boxes alone."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

SAME_EDGE_S = 0.0051
"""Edges this close may be one unit's: programs round times to as few as two decimals."""
LEAST_OVERLAP = 0.25
"""Of the time that either box covers, the share that both must."""
_MOST_CANDIDATES = 50
_EXACT_S = 1.1e-6


class Box(NamedTuple):
    onset_s: float
    offset_s: float
    low_hz: float | None
    high_hz: float | None


Boxes = Mapping[int, Box]


@dataclass(frozen=True)
class Precision:
    """How far a table's rounding alone can have moved a box."""

    onset_s: float
    offset_s: float
    hz: float

    @classmethod
    def of(cls, boxes: Sequence[Box]) -> Self:
        def rounding(values: list[float], decimals: range) -> float:
            fitting = (d for d in decimals if all(abs(round(v, d) - v) < 1e-9 for v in values))
            return 0.51 / 10.0 ** next(fitting, decimals[-1])

        return cls(
            rounding([box.onset_s for box in boxes], range(2, 7)),
            rounding([box.offset_s for box in boxes], range(2, 7)),
            rounding([hz for box in boxes for hz in box[2:] if hz], range(4)),
        )

    def same_times(self, row: Box, unit: Box) -> bool:
        early_s, late_s = row.onset_s - unit.onset_s, row.offset_s - unit.offset_s
        # An end that was worked out from a rounded start has that start's error.
        return abs(early_s) <= self.onset_s and (
            abs(late_s) <= self.offset_s or abs(late_s - early_s) <= _EXACT_S
        )

    def same_band(self, row: Box, unit: Box, nyquist_hz: float) -> bool:
        tops = [min(box.high_hz or nyquist_hz, nyquist_hz) for box in (row, unit)]
        return max(abs((row.low_hz or 0) - (unit.low_hz or 0)), abs(tops[0] - tops[1])) <= self.hz


def by_edges(rows: Boxes, units: Boxes, *, any_band: bool = False) -> dict[int, int]:
    """For each row that has one, the nearest unit with the same edges. None serves two rows."""

    def cost(row: Box, unit: Box) -> tuple[float, ...] | None:
        slack_s = min(SAME_EDGE_S, 0.2 * (row.offset_s - row.onset_s))
        off_s = abs(unit.onset_s - row.onset_s), abs(unit.offset_s - row.offset_s)
        if max(off_s) > slack_s or (not any_band and _bands_apart(row, unit)):
            return None
        return round(sum(off_s), 5), sum(
            abs((a or 0) - (b or 0)) for a, b in zip(row[2:], unit[2:], strict=True)
        )

    # Most rows of a table that comes again are the same to the last digit.
    twins: dict[Box, list[int]] = defaultdict(list)
    for unit, box in reversed(list(units.items())):
        twins[box].append(unit)
    same = {index: twins[box].pop() for index, box in rows.items() if twins.get(box)}
    rest = {unit: box for box, own in twins.items() for unit in own}
    others = {index: box for index, box in rows.items() if index not in same}
    return same | _cheapest(others, rest, cost, lambda row: SAME_EDGE_S)


def by_overlap(rows: Boxes, units: Boxes) -> dict[int, int]:
    """The same, by the largest overlap."""

    def cost(row: Box, unit: Box) -> tuple[float, ...] | None:
        both_s = min(row.offset_s, unit.offset_s) - max(row.onset_s, unit.onset_s)
        share = both_s / (max(row.offset_s, unit.offset_s) - min(row.onset_s, unit.onset_s))
        return None if share < LEAST_OVERLAP or _bands_apart(row, unit) else (-share,)

    return _cheapest(rows, units, cost, lambda r: (r.offset_s - r.onset_s) / LEAST_OVERLAP)


def _cheapest(
    rows: Boxes,
    units: Boxes,
    cost: Callable[[Box, Box], tuple[float, ...] | None],
    reach_s: Callable[[Box], float],
) -> dict[int, int]:
    order = sorted(units, key=lambda index: units[index].onset_s)
    onsets_s = [units[index].onset_s for index in order]

    def pairs() -> Iterator[tuple[tuple[float, ...], int, int, int]]:
        for index, row in rows.items():
            middle, reach = bisect_left(onsets_s, row.onset_s), reach_s(row)
            first = max(bisect_left(onsets_s, row.onset_s - reach), middle - _MOST_CANDIDATES)
            last = min(bisect_left(onsets_s, row.onset_s + reach), middle + _MOST_CANDIDATES)
            for unit in order[first:last]:
                if (price := cost(row, units[unit])) is not None:
                    yield price, index, abs(unit), unit

    paired: dict[int, int] = {}
    taken = set()
    for _, index, _, unit in sorted(pairs()) if units else ():
        if index not in paired and unit not in taken:
            paired[index] = unit
            taken.add(unit)
    return paired


def _bands_apart(row: Box, unit: Box) -> bool:
    """Two animals calling at once at different pitches are two units."""
    if row.low_hz is None or row.high_hz is None or unit.low_hz is None or unit.high_hz is None:
        return False
    return row.low_hz > unit.high_hz or row.high_hz < unit.low_hz
