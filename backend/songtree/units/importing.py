"""Adding a table's rows to a project as units and label sets."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from itertools import count as counting
from pathlib import PurePosixPath

from songtree.errors import InputError
from songtree.formats.placing import Placed
from songtree.history.editor import Editor, Row
from songtree.labels.editing import create_label_set, labels_of, set_labels
from songtree.labels.models import LabelSet
from songtree.units.editing import Track, new_unit, overlap_test, replaceable, units_on
from songtree.units.models import Unit
from songtree.wording import MAX_NAME_LENGTH

SAME_UNIT_S = 0.0051
"""Edges this close are one unit's: programs round times to as few as two decimals."""
_MAX_CANDIDATES = 50


@dataclass(frozen=True)
class Imported:
    added: int
    matched: int
    label_sets: list[str]


def _by_track(placed: Sequence[Placed], recording_ids: Mapping[str, int]) -> dict[Track, list[int]]:
    by_track: dict[Track, list[int]] = defaultdict(list)
    for index, row in enumerate(placed):
        by_track[recording_ids[row.recording], row.channel].append(index)
    return by_track


def clashing_columns(
    editor: Editor,
    placed: Sequence[Placed],
    label_columns: Sequence[str],
    recording_ids: Mapping[str, int],
) -> list[str]:
    """The columns that contradict the label set of their name. This only reads."""
    rows: dict[int, Placed] = {}
    for track, indices in _by_track(placed, recording_ids).items():
        given = [placed[index] for index in indices]
        matches = _match(given, sorted(units_on(editor, track), key=lambda unit: unit["onset_s"]))
        rows |= {unit["id"]: row for unit, row in zip(matches, given, strict=True) if unit}
    sets = {row["name"].casefold(): row for row in editor.rows(LabelSet)}
    return [
        column
        for column in label_columns
        if (existing := sets.get(column.casefold()))
        and not _takes(
            editor, existing, {u: r.labels[column] for u, r in rows.items() if r.labels[column]}
        )
    ]


def import_rows(
    editor: Editor,
    table_name: str,
    placed: Sequence[Placed],
    label_sets_by_column: Mapping[str, str],
    recording_ids: Mapping[str, int],
) -> Imported:
    """A row that a unit already covers adds only its labels."""
    unit_ids = [0] * len(placed)
    added = 0
    for track, indices in _by_track(placed, recording_ids).items():
        ids, new = _store_track(editor, track, [placed[index] for index in indices])
        added += new
        for index, unit_id in zip(indices, ids, strict=True):
            unit_ids[index] = unit_id
    label_sets = []
    for column, label_set in label_sets_by_column.items():
        labels = {}
        for unit_id, row in zip(unit_ids, placed, strict=True):
            if len(label := row.labels.get(column, "")) > MAX_NAME_LENGTH:
                raise InputError(
                    f"{table_name}, row {row.line}: the label under “{column}” is longer than "
                    f"{MAX_NAME_LENGTH} characters."
                )
            if label:
                labels[unit_id] = label
        if labels:
            label_sets.append(_store_labels(editor, table_name, label_set, labels))
    return Imported(added, len(placed) - added, label_sets)


def _store_track(editor: Editor, track: Track, rows: list[Placed]) -> tuple[list[int], int]:
    """Each row's unit id, and how many of the units are new."""
    units = sorted(units_on(editor, track), key=lambda unit: unit["onset_s"])
    matches = _match(rows, units)
    claimed = {unit["id"] for unit in matches if unit}
    editor.change(
        Unit, ((u, {"origin": "imported"}) for u in matches if u and u["origin"] == "found")
    )
    new = [row for row, unit in zip(rows, matches, strict=True) if unit is None]
    # A person's box outranks one that songtree found over the same sound.
    overlaps = overlap_test((row.onset_s, row.offset_s) for row in new)
    covered = [u for u in units if u["id"] not in claimed and overlaps(u["onset_s"], u["offset_s"])]
    editor.remove(Unit, replaceable(editor, covered))
    created = [new_unit(track, r.onset_s, r.offset_s, "imported", r.low_hz, r.high_hz) for r in new]
    new_ids = iter(editor.create(Unit, created))
    return [unit["id"] if unit else next(new_ids) for unit in matches], len(new)


def _match(rows: list[Placed], units: list[Row]) -> list[Row | None]:
    """For each row, the nearest unit with the same edges. No unit serves two rows."""
    onsets = [unit["onset_s"] for unit in units]
    pairs = []
    for index, row in enumerate(rows):
        slack_s = min(SAME_UNIT_S, 0.2 * (row.offset_s - row.onset_s))
        first = bisect_left(onsets, row.onset_s - slack_s)
        last = min(bisect_right(onsets, row.onset_s + slack_s), first + _MAX_CANDIDATES)
        for position in range(first, last):
            unit = units[position]
            if abs(unit["offset_s"] - row.offset_s) <= slack_s and not _bands_apart(row, unit):
                off_s = abs(unit["onset_s"] - row.onset_s) + abs(unit["offset_s"] - row.offset_s)
                off_hz = abs((unit["low_hz"] or 0) - (row.low_hz or 0))
                pairs.append((round(off_s, 5), off_hz, index, position))
    matches: list[Row | None] = [None] * len(rows)
    taken = set()
    for *_, index, position in sorted(pairs):
        if matches[index] is None and position not in taken:
            matches[index] = units[position]
            taken.add(position)
    return matches


def _bands_apart(row: Placed, unit: Row) -> bool:
    """Two animals calling at once at different pitches are two units."""
    if row.low_hz is None or row.high_hz is None or None in (unit["low_hz"], unit["high_hz"]):
        return False
    return bool(row.low_hz > unit["high_hz"] or row.high_hz < unit["low_hz"])


def _takes(editor: Editor, label_set: Row, labels: Mapping[int, str]) -> bool:
    """Whether these labels can join a set without overwriting any."""
    current = labels_of(editor.session, editor.project_id, label_set["id"], labels)
    return label_set["sample"] is None and current.items() <= labels.items()


def _store_labels(editor: Editor, table_name: str, wanted: str, labels: dict[int, str]) -> str:
    """Add to the set of that name, or start another if that would overwrite a label."""
    sets = {row["name"].casefold(): row for row in editor.rows(LabelSet)}
    base, stem = wanted[:200], PurePosixPath(table_name).name.split(".")[0][:200]
    names = chain([base, f"{base} ({stem})"], (f"{base} ({stem} {n})" for n in counting(2)))
    name = next(
        n for n in names if n.casefold() not in sets or _takes(editor, sets[n.casefold()], labels)
    )
    existing = sets.get(name.casefold())
    set_labels(editor, existing["id"] if existing else create_label_set(editor, name), labels)
    return str(existing["name"]) if existing else name
