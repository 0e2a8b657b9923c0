"""What importing some tables would do, and whether the user has to say how."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Literal, get_args

from songtree.errors import InputError
from songtree.service.editor import Editor
from songtree.service.imports.boxes import BoxPlan, Mode, Table, plan_boxes
from songtree.service.imports.holdings import Holdings
from songtree.service.imports.labels import LabelPlan, LabelPlanner
from songtree.service.imports.pairing import Box
from songtree.service.tables.recordings import Recording
from songtree.service.units.editing import Track
from songtree.service.web.schemas import Reply
from songtree.wording import count

_EXAMPLES = 25
"""Of each kind of change."""
Kind = Literal["added", "moved", "relabelled", "removed", "kept"]


class Change(Reply):
    kind: Kind
    recording: str
    onset_s: float
    what: str


class Changes(Reply):
    added: int
    matched: int
    """Units that are here already and have a row."""
    moved: int
    """In time or in frequency."""
    relabelled: int
    removed: int
    kept: int
    """Corrections made in songtree that stand, because the table has not changed there."""
    label_sets: list[str]
    """Where the label columns go, in their order."""

    def sentence(self) -> str:
        kinds = {"add": self.added, "move": self.moved, "relabel": self.relabelled}
        parts = [f"{verb} {count(n, 'unit')}" for verb, n in kinds.items() if n]
        parts += [f"remove {count(self.removed, 'unit')}"] * bool(self.removed)
        return ", ".join(parts) or f"{count(self.matched, 'unit')} already here"


class Proposal(Changes):
    columns: dict[str, str]
    """The label set of each label column."""
    new_label_sets: list[str]
    examples: list[Change]
    token: str
    """Pass it to the import as `seen`, to be refused if it would no longer do just this."""


class Outcome(Reply):
    choices: dict[Mode, Proposal]
    """One, unless the tables disagree with what is here."""
    suggested: Mode | None
    """Null if the user has to choose."""


@dataclass(frozen=True)
class Plan:
    tables: Sequence[Table]
    held: Holdings
    boxes: BoxPlan
    labels: LabelPlan

    def changes(self) -> Changes:
        sets = [name for each in self.labels.targets.values() for name in each.values()]
        return Changes(
            added=sum(map(len, self.boxes.added.values())),
            matched=len(self.boxes.matched),
            moved=len(self.boxes.moved),
            relabelled=len({unit_id for _, unit_id in self._relabelled()}),
            removed=len(self.boxes.removed),
            kept=len(self.boxes.kept) + len(set(self.labels.kept)),
            label_sets=[
                name
                for name in dict.fromkeys(sets)
                if self.labels.labels[name] or self.held.set_named(name)
            ],
        )

    def token(self) -> str:
        changes = self.changes()
        return f"{changes.added}.{changes.moved}.{changes.relabelled}.{changes.removed}"

    def _relabelled(self) -> Iterator[tuple[str, int]]:
        for name, labels in self.labels.labels.items():
            if self.held.set_named(name):
                yield from ((name, unit_id) for unit_id in labels if unit_id > 0)

    def examples(self) -> dict[Kind, Iterator[tuple[Track, Box, str]]]:
        def box(track: Track, unit_id: int) -> Box:
            return self.held.tracks[track].boxes[unit_id]

        def relabelled(name: str, unit_id: int) -> tuple[Track, Box, str]:
            was, now = self.held.labels(name).get(unit_id), self.labels.labels[name][unit_id]
            track = self.boxes.matched[unit_id]
            return track, box(track, unit_id), f"{name}: {was or 'none'} → {now or 'none'}"

        kept = self.boxes.kept | {(t, box(t, u)): "relabelled here" for t, u in self.labels.kept}
        return {
            "removed": ((t, box(t, u), _span(box(t, u))) for u, t in self.boxes.removed.items()),
            "moved": (
                (t, box(t, u), _move(box(t, u), b)) for u, (t, b) in self.boxes.moved.items()
            ),
            "relabelled": (relabelled(*each) for each in self._relabelled()),
            "added": (
                (t, b, _span(b)) for t, own in self.boxes.added.items() for b in own.values()
            ),
            "kept": ((t, b, what) for (t, b), what in kept.items()),
        }


def _span(box: Box) -> str:
    return f"{box.onset_s:.3f}–{box.offset_s:.3f} s"


def _move(was: Box, now: Box) -> str:
    bands = [
        f"{b.low_hz or 0:,.0f}–{b.high_hz:,.0f} Hz" if b.high_hz else "no band" for b in (was, now)
    ]
    parts = [f"{_span(was)} → {_span(now)}"] * (was[:2] != now[:2])
    return "; ".join(parts + [" → ".join(bands)] * (was[2:] != now[2:]))


class Planner:
    """It only reads. `chosen` has the label sets that the user named, by column."""

    def __init__(
        self,
        editor: Editor,
        tables: Sequence[Table],
        recordings: Mapping[int, Recording],
        chosen: Mapping[str, str],
    ) -> None:
        self.tables, self.recordings, self.chosen = tables, recordings, chosen
        ids = {track[0] for table in tables for track in (*table.rows, *table.silent_tracks)}
        self.held = Holdings(editor, sorted(ids))
        nyquists_hz = {each: recordings[each].rate_hz / 2 for each in ids}

        @cache
        def labelling(mode: Mode) -> LabelPlanner:
            boxes = plan_boxes(tables, self.held, nyquists_hz, mode)
            return LabelPlanner(tables, self.held, boxes, chosen)

        self._labelling = labelling
        self.plan = cache(self._plan)

    def _plan(self, mode: Mode, *, as_other_person: bool = True) -> Plan:
        planner = self._labelling(mode)
        labels = planner.plan(mode, as_other_person=as_other_person and mode == "observer")
        return Plan(self.tables, self.held, planner.boxes, labels)

    def _disagreement(self) -> tuple[bool, bool]:
        """Whether an update would move or remove people's units, and whether overwrite labels."""
        boxes = self._labelling("update").boxes
        moves = boxes.moved.keys() - self.held.replaceable
        is_emptied = not any(table.rows for table in self.tables)
        removes = boxes.removed and (boxes.matched or is_emptied)
        return bool(moves or removes or boxes.tables_overlap), bool(
            self.plan("update").labels.overwritten
        )

    def unasked(self) -> Plan:
        """The plan that needs no choice, since it replaces nothing that the user did not name."""
        moves, overwrites = self._disagreement()
        update = self._labelling("update")
        clears = any(None in each.values() for each in self.plan("update").labels.labels.values())
        is_wanted = self.chosen and not clears
        if not moves and not update.boxes.removed and (is_wanted or not overwrites):
            return self.plan("update")
        is_again = any(
            record["name"] == table.name
            for table in self.tables
            for track in table.rows
            for record in self.held.records[track[0]]
        )
        if moves:
            is_clear = bool(update.having) and not update.labels_units_already()
            is_clear &= bool(self.chosen) or not (update.boxes.moved or update.boxes.tables_overlap)
        else:
            is_clear = not (overwrites and is_again)
        if is_clear:
            return self.plan("observer", as_other_person=False)
        changes = self.plan("update").changes()
        what = self.tables[0].name if len(self.tables) == 1 else count(len(self.tables), "table")
        raise InputError(
            f"Rows of {what} overlap units that they do not agree with. An update would add "
            f"{changes.added:,}, move {changes.moved:,}, relabel {changes.relabelled:,} and remove "
            f"{changes.removed:,}. Give `mode`: update, replace (which also undoes corrections "
            "made here), observer (another person's labels) or new (new units)."
        )

    def clashes(self) -> list[str]:
        return list(dict.fromkeys(column for column, _ in self.plan("update").labels.overwritten))

    def outcome(self) -> Outcome:
        update = self.plan("update")
        is_doubtful = any(self._disagreement())
        if not is_doubtful and not update.boxes.removed and not update.changes().kept:
            return Outcome(choices={"update": self._proposal(update)}, suggested="update")
        choices = {mode: self._proposal(self.plan(mode)) for mode in get_args(Mode)}
        harmless: Mode = "new" if update.boxes.removed else "update"
        return Outcome(choices=choices, suggested=None if is_doubtful else harmless)

    def _proposal(self, plan: Plan) -> Proposal:
        targets = reversed(plan.labels.targets.values())
        first = {column: name for each in targets for column, name in each.items()}
        return Proposal(
            **dict(changes := plan.changes()),
            new_label_sets=[name for name in changes.label_sets if not self.held.set_named(name)],
            columns={column: first[column] for column in label_columns(self.tables, filled=True)},
            examples=[
                Change(
                    kind=kind, recording=self.recordings[t[0]].name, onset_s=b.onset_s, what=what
                )
                for kind, changes in plan.examples().items()
                for t, b, what in islice(changes, _EXAMPLES)
            ],
            token=plan.token(),
        )


def label_columns(tables: Sequence[Table], *, filled: bool = False) -> list[str]:
    columns = (
        column
        for table in tables
        for column, key in table.columns.items()
        if not filled or any(key in rows[0].labels for rows in table.rows.values())
    )
    return list(dict.fromkeys(columns))
