"""Saying, for the history, which units an edit is about and where they are."""

from collections import defaultdict
from collections.abc import Sequence
from math import isclose

from songtree.db import find
from songtree.history.editor import Editor, Row
from songtree.labels.models import LabelSet, LabelType
from songtree.recordings.models import Recording
from songtree.units.editing import labels_on
from songtree.wording import count

_MOST_NAMES = 3


def describe(editor: Editor, units: Sequence[Row]) -> str:
    """`unit 7 (“moan”) at 1:02.35 in a.wav`, or `3 units from 0:01.00 to 0:09.50 in a.wav`."""
    what = f"unit {units[0]['id']}" if len(units) == 1 else count(len(units), "unit")
    if names := _label_names(editor, units):
        what += f" ({_listed([f'“{name}”' for name in names])})"
    recording_ids = sorted({unit["recording_id"] for unit in units})
    if len(recording_ids) > 1:
        return f"{what} in {count(len(recording_ids), 'recording')}"
    recording = find(editor.session, Recording, editor.project_id, recording_ids[0])
    start, end = min(unit["onset_s"] for unit in units), max(unit["offset_s"] for unit in units)
    when = f"at {_clock(start)}" if len(units) == 1 else f"from {_clock(start)} to {_clock(end)}"
    channels = {unit["channel"] for unit in units}
    which = f", channel {min(channels) + 1}" * (recording.channels > 1 and len(channels) == 1)
    return f"{what} {when} in {recording.name}{which}"


def describe_adjustment(editor: Editor, unit: Row, box: Row) -> str:
    """What giving a unit these edges does to it."""
    what = describe(editor, [unit])
    start_s, end_s = (box[edge] - unit[edge] for edge in ("onset_s", "offset_s"))
    if not start_s and not end_s:
        return f"Change the band of {what}"
    if isclose(start_s, end_s, abs_tol=1e-6):
        return f"Move {what} to {_clock(box['onset_s'])}"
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


def _listed(names: list[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + f" and {more:,} more" * (more > 0)


def _clock(seconds: float) -> str:
    """As the viewer shows a time: `2:03.45`, or `1:02:03.45`."""
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    rest = f"{hundredths / 100:05.2f}"
    return f"{minutes // 60}:{minutes % 60:02}:{rest}" if minutes >= 60 else f"{minutes}:{rest}"
