"""Saying where an edit happened."""

from collections.abc import Iterable

from sqlalchemy import select

from songtree.service.db import find
from songtree.service.editor import Editor, batches
from songtree.service.tables.labels import LabelSet
from songtree.service.tables.recordings import Recording
from songtree.service.tables.units import Unit
from songtree.wording import count


def within(editor: Editor, label_set_id: int) -> str:
    return f"in “{editor.row(LabelSet, label_set_id)['name']}”"


def place(editor: Editor, onsets: Iterable[tuple[int, float]]) -> str:
    """`at 12.30 s in song.wav` or `in 3 recordings`, from pairs of recording id and onset."""
    recording_ids, onsets_s = zip(*onsets, strict=True)
    if len(set(recording_ids)) > 1:
        return f"in {count(len(set(recording_ids)), 'recording')}"
    name = find(editor.session, Recording, editor.project_id, recording_ids[0]).name
    first, last = min(onsets_s), max(onsets_s)
    when = f"at {first:.2f} s" if first == last else f"from {first:.2f} to {last:.2f} s"
    return f"{when} in {name}"


def place_of_units(editor: Editor, unit_ids: Iterable[int]) -> str:
    query = select(Unit.recording_id, Unit.onset_s).filter_by(project_id=editor.project_id)
    parts = (editor.session.execute(query.where(Unit.id.in_(ids))) for ids in batches(unit_ids))
    return place(editor, ((row.recording_id, row.onset_s) for part in parts for row in part))
