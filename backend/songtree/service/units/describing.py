"""Saying, for the history, which units an edit is about and where they are."""

from collections import defaultdict
from collections.abc import Sequence
from math import isclose

from songtree.service.db import find
from songtree.service.editor import Editor, Row
from songtree.service.places import place
from songtree.service.tables.labels import LabelSet, LabelType
from songtree.service.units.editing import labels_on
from songtree.wording import count, listed

_MOST_NAMES = 3


def describe(editor: Editor, units: Sequence[Row]) -> str:
    """`unit 7 (“moan”) at 62.35 s in a.wav`, or `3 units from 1.00 to 9.50 s in a.wav`."""
    what = f"unit {units[0]['id']}" if len(units) == 1 else count(len(units), "unit")
    if names := _label_names(editor, units):
        what += f" ({listed([f'“{name}”' for name in names], _MOST_NAMES)})"
    where = place(editor, ((unit["recording_id"], unit["onset_s"]) for unit in units))
    channel, *others = {unit["channel"] for unit in units}
    return f"{what} {where}" + f", channel {channel + 1}" * (channel > 0 and not others)


def describe_adjustment(editor: Editor, unit: Row, box: Row) -> str:
    """What giving a unit these edges does to it."""
    what = describe(editor, [unit])
    start_s, end_s = (box[edge] - unit[edge] for edge in ("onset_s", "offset_s"))
    if not start_s and not end_s:
        return f"Change the band of {what}"
    if isclose(start_s, end_s, abs_tol=1e-6):
        return f"Move {what} to {box['onset_s']:.2f} s"
    verb = "Lengthen" if end_s > start_s else "Shorten"
    return f"{verb} {what} to {box['offset_s'] - box['onset_s']:.3f} s"


def _label_names(editor: Editor, units: Sequence[Row]) -> list[str]:
    """In the oldest label set that names any of them, leaving out those of blind observers."""
    type_ids: dict[int, set[int]] = defaultdict(set)
    for label in labels_on(editor, units):
        type_ids[label["label_set_id"]].add(label["type_id"])
    for label_set_id in sorted(type_ids):
        if not find(editor.session, LabelSet, editor.project_id, label_set_id).sample:
            types = editor.rows(LabelType, LabelType.label_set_id == label_set_id)
            return sorted(row["name"] for row in types if row["id"] in type_ids[label_set_id])
    return []
