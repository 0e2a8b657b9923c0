"""Working out what tables would do to a project's units: add, move, remove or leave them."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Literal

from songtree.formats.placing import Placed
from songtree.service.imports import pairing
from songtree.service.imports.holdings import Earlier, Holdings, Source, TrackHoldings
from songtree.service.imports.pairing import Box, Precision
from songtree.service.units.editing import Track, overlap_test

Mode = Literal["update", "replace", "observer", "new"]
"""How rows meet the units that they overlap.

- `update`: the units follow the table, but for what was changed here and not in the table.
- `replace`: the units become exactly the table.
- `observer`: the units stay, and get the rows' labels as another person's.
- `new`: a row is a new unit unless it is exactly one that is there.
"""
_SAME_MIDDLE_S = 0.001


@dataclass(eq=False)
class Table:
    """Rows on their recordings, ready to import."""

    name: str
    rows: dict[Track, list[Placed]]
    columns: dict[str, str]
    """For each label column as the user knows it, its key in the rows' labels."""
    has_bands: bool = True
    silent_tracks: list[Track] = field(default_factory=list)
    """Where it would have rows if there were units."""
    is_copy: bool = False
    """Whether these rows name an exact copy of the recording on which they lie."""
    is_track: bool = False
    """An Audacity track cannot say which label set it is, except in its file's name."""
    is_whole: bool = False
    """Whether it is the project's own export, which had a row for every unit."""


@dataclass
class BoxPlan:
    """Units that are yet to be added have negative ids."""

    unit_ids: dict[Table, dict[Track, list[int | None]]] = field(default_factory=dict)
    """The unit of each row. One that has been deleted here is not among the holdings."""
    added: dict[Track, dict[int, Box]] = field(default_factory=lambda: defaultdict(dict))
    moved: dict[int, tuple[Track, Box]] = field(default_factory=dict)
    dropped: dict[Table, dict[int, Track]] = field(default_factory=dict)
    """The units for which each table once had a row, and has none now."""
    removed: dict[int, Track] = field(default_factory=dict)
    outranked: dict[int, Track] = field(default_factory=dict)
    """Untouched units that songtree found where a person has now drawn a box."""
    matched: dict[int, Track] = field(default_factory=dict)
    kept: dict[tuple[Track, Box], str] = field(default_factory=dict)
    """Corrections made here that stand against a table, and what each was."""
    tables_overlap: bool = False
    last: dict[Track, tuple[list[Box], list[int | None]]] = field(default_factory=dict)
    """The boxes and units of the latest table's rows."""


def plan_boxes(
    tables: Sequence[Table], held: Holdings, nyquists_hz: dict[int, float], mode: Mode
) -> BoxPlan:
    plan, new_ids = BoxPlan(), count(-1, -1)
    for table in tables:
        _TablePlanner(table, held, plan, mode, nyquists_hz, new_ids).run()
    for dropped in plan.dropped.values():
        plan.removed |= {unit: track for unit, track in dropped.items() if unit not in plan.matched}
    for track, boxes in plan.added.items():
        if spare := held.replaceable & held.tracks[track].boxes.keys():
            overlaps = overlap_test(box[:2] for box in boxes.values())
            for unit_id in sorted(spare - plan.matched.keys() - plan.removed.keys()):
                if overlaps(*held.tracks[track].boxes[unit_id][:2]):
                    plan.outranked[unit_id] = track
    return plan


class _TablePlanner:
    def __init__(
        self,
        table: Table,
        held: Holdings,
        plan: BoxPlan,
        mode: Mode,
        nyquists_hz: dict[int, float],
        new_ids: Iterator[int],
    ) -> None:
        self.table, self.held, self.plan, self.mode = table, held, plan, mode
        self.nyquists_hz, self.new_ids = nyquists_hz, new_ids
        self.boxes = {
            track: [Box(row.onset_s, row.offset_s, row.low_hz, row.high_hz) for row in rows]
            for track, rows in table.rows.items()
        }
        self.precision = Precision.of([box for boxes in self.boxes.values() for box in boxes])
        self.recording_ids = {track[0] for track in table.rows}
        self.paired: set[int] = set()
        self.forerunners: set[Source] = set()
        """The earlier tables that this one seems to be a later state of."""
        self.likeness: Counter[Source] = Counter()
        self.rivals: set[frozenset[Source]] = set()
        """Earlier tables that share a unit, as two people's do."""
        self.knows_unimported = self.knows_edits = False
        """Whether it has rows for units from no table, or as edited here: it was exported."""
        self.same_as_found = 0

    def run(self) -> None:
        self.plan.unit_ids[self.table] = {track: self._track(track) for track in self.boxes}
        for rivals in self.rivals:
            # It can stem from no more of them than it has label columns.
            best = sorted(self.likeness[each] for each in rivals)[-(len(self.table.columns) or 1) :]
            self.forerunners -= {each for each in rivals if self.likeness[each] < best[0]}
        if self.mode in ("update", "replace"):
            self._drop()

    def _drop(self) -> None:
        dropped = self.plan.dropped[self.table] = {}
        # In a coarsely rounded table, some of a person's boxes are songtree's by chance.
        by_chance = sum(map(len, self.boxes.values())) // 2 if self.precision.onset_s > 1e-4 else 0
        self.knows_unimported |= self.same_as_found > by_chance
        # Ids only grow, so an export had a row for every unit older than one that it has.
        newest = max(self.paired, default=0) if self.table.is_whole else 0
        for track in dict.fromkeys([*self.boxes, *self.table.silent_tracks]):
            for unit_id, box in self.held.tracks[track].boxes.items():
                if unit_id in self.paired:
                    continue
                if unit_id < newest or self._is_dropped(track, unit_id):
                    dropped[unit_id] = track
                elif newest:
                    self.plan.kept.setdefault((track, box), "perhaps added since the export")

    def _track(self, track: Track) -> list[int | None]:
        boxes, here = self.boxes[track], self.held.tracks[track]
        # The tracks that Audacity needs for several label sets all have the same rows.
        last_boxes, last_ids = self.plan.last.get(track, ([], []))
        if boxes == last_boxes:
            pairs = {index: unit_id for index, unit_id in enumerate(last_ids) if unit_id}
        else:
            pairs = self._pair(track) if here.boxes or here.earlier or last_boxes else {}
        unit_ids: list[int | None] = []
        for index, box in enumerate(boxes):
            unit_id = pairs.get(index)
            if unit_id is None and not (self._keeps_edits and _was_dismissed(here, box)):
                unit_id = next(self.new_ids)
                self.plan.added[track][unit_id] = box
            elif unit_id in here.units:
                self._meet(track, unit_id, box)
            elif unit_id is None or unit_id > 0:
                self.plan.kept[track, box] = "deleted here"
            unit_ids.append(unit_id)
            if earlier := here.earlier.get(unit_id or 0):
                self._compare(earlier, box, self.table.rows[track][index])
        self.plan.last[track] = boxes, unit_ids
        return unit_ids

    def _compare(self, earlier: Earlier, box: Box, row: Placed) -> None:
        self.forerunners.update(earlier.tables)
        if len(earlier.tables) > 1:
            self.rivals.add(frozenset(earlier.tables))
        for (name, set_ids), was in zip(earlier.tables, earlier.boxes, strict=True):
            self.likeness[name, set_ids] += (
                (name == self.table.name)
                + self.precision.same_times(box, was)
                + any(earlier.labels[each] in row.labels.values() for each in set_ids)
            )

    @property
    def _keeps_edits(self) -> bool:
        return self.mode in ("update", "observer")

    def _pair(self, track: Track) -> dict[int, int]:
        """By the same edges, then as in an earlier table, and then by overlap."""
        here, rows = self.held.tracks[track], dict(enumerate(self.boxes[track]))
        units = here.boxes | self.plan.added[track]
        pairs: dict[int, int] = {}

        def take(found: dict[int, int]) -> None:
            pairs.update(found)
            for index, unit_id in found.items():
                del rows[index]
                units.pop(unit_id, None)

        exact = pairing.by_edges(rows, units)
        if self.mode == "new":
            return {i: u for i, u in exact.items() if self.precision.same_times(rows[i], units[u])}
        take(exact)
        taken = set(pairs.values())
        earlier = [
            (unit_id, box)
            for unit_id, each in here.earlier.items()
            if unit_id not in taken and (self._keeps_edits or unit_id in units)
            for box in each.boxes
        ]
        again = pairing.by_edges(rows, dict(enumerate(box for _, box in earlier)))
        take(
            {
                index: unit_id
                for unit_id, index in {earlier[e][0]: i for i, e in again.items()}.items()
            }
        )
        if not self.table.is_copy:
            movable = {u: box for u, box in units.items() if u not in self.held.replaceable}
            take(overlapping := pairing.by_overlap(rows, movable))
            self.plan.tables_overlap |= any(unit_id < 0 for unit_id in overlapping.values())
        if self.mode != "observer":
            standing = {u: box for u, box in units.items() if u > 0}
            take(pairing.by_edges(rows, standing, any_band=True))
        return pairs

    def _meet(self, track: Track, unit_id: int, row: Box) -> None:
        here = self.held.tracks[track]
        now, is_edited = here.boxes[unit_id], here.units[unit_id]["origin"] == "edited"
        before = here.earlier[unit_id].boxes if unit_id in here.earlier else []
        self.paired.add(unit_id)
        self.plan.matched[unit_id] = track
        if row == now and row in before:
            return

        def same_times(box: Box) -> bool:
            return self.precision.same_times(row, box)

        def same_band(box: Box) -> bool:
            nyquist_hz = self.nyquists_hz[track[0]]
            return not self.table.has_bands or self.precision.same_band(row, box, nyquist_hz)

        moves, rebands = not same_times(now), not same_band(now)
        if unit_id in self.held.replaceable:
            self.same_as_found += not moves
        else:
            self.knows_unimported |= not before
        self.knows_edits |= is_edited and not moves and not any(map(same_times, before))
        if unit_id in self.held.replaceable and self.mode != "replace" and not moves:
            # A box of ours gains the band that a person gave it, which is nobody's loss.
            rebands &= row[2:] != (None, None)
        elif self.mode in ("observer", "new") and unit_id not in self.held.replaceable:
            return
        if self.mode == "update" and (moves or rebands):
            # Without a record of the table, its row for a unit edited here is taken to be older.
            is_stale = is_edited and not before and _was_imported_unrecorded(here)
            stays = moves and (
                is_stale
                or any(map(same_times, before))
                or (is_edited and _was_dismissed(here, row))
            )
            keeps_band = rebands and (is_stale or any(map(same_band, before)))
            if is_edited and (stays or keeps_band):
                self.plan.kept[track, now] = "adjusted here"
            moves, rebands = moves and not stays, rebands and not keeps_band
        if moves or rebands:
            box = Box(*(row if moves else now)[:2], *(row if rebands else now)[2:])
            self.plan.moved.setdefault(unit_id, (track, box))

    def _is_dropped(self, track: Track, unit_id: int) -> bool:
        """Whether a unit that has no row in the table once had one."""
        here = self.held.tracks[track]
        if self.mode == "replace":
            return True
        if unit_id in here.earlier:
            return any(
                source in self.forerunners if self.paired else source[0] == self.table.name
                for source in here.earlier[unit_id].tables
            )
        if track[0] not in self.recording_ids:
            return False
        if here.units[unit_id]["origin"] != "edited":
            return self.knows_unimported
        if self.paired and not self.knows_edits:
            self.plan.kept[track, here.boxes[unit_id]] = "drawn here"
        return self.knows_edits


def _was_dismissed(here: TrackHoldings, box: Box) -> bool:
    middle_s = (box.onset_s + box.offset_s) / 2
    index = bisect_left(here.dismissed_s, middle_s - _SAME_MIDDLE_S)
    return index < len(here.dismissed_s) and here.dismissed_s[index] <= middle_s + _SAME_MIDDLE_S


def _was_imported_unrecorded(here: TrackHoldings) -> bool:
    return not here.earlier and any(unit["origin"] == "imported" for unit in here.units.values())
