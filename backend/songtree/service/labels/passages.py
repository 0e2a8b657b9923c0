"""Storing the phrases and themes that people have named or corrected."""

from collections.abc import Sequence

from songtree.pipeline.structure import LabelledUnit, MarkedSpan
from songtree.service.editor import Editor
from songtree.service.tables.recordings import recordings_of
from songtree.service.tables.songs import ClearedSong, Passage


def overlap(span: MarkedSpan, other: MarkedSpan) -> bool:
    """Whether two spans of one level share a stretch."""
    alike = all(
        getattr(span, key) == getattr(other, key) for key in ("level", "recording", "channel")
    )
    return alike and span.onset_s < other.offset_s and span.offset_s > other.onset_s


def without(
    spans: Sequence[MarkedSpan], gap: MarkedSpan, units: Sequence[LabelledUnit]
) -> list[MarkedSpan]:
    """The spans, less one stretch at one level. A remnant that holds no unit is dropped."""
    track = gap.recording, gap.channel
    middles_s = [(u.onset_s + u.offset_s) / 2 for u in units if (u.recording, u.channel) == track]
    left = []
    for span in spans:
        if not overlap(span, gap):
            left.append(span)
            continue
        remnants = span._replace(offset_s=gap.onset_s), span._replace(onset_s=gap.offset_s)
        left += [r for r in remnants if any(r.onset_s <= at <= r.offset_s for at in middles_s)]
    return left


def store_passages(
    editor: Editor,
    label_set_id: int,
    spans: Sequence[MarkedSpan],
    *,
    replacing: Sequence[MarkedSpan],
) -> None:
    """Make these the label set's passages, changing only the rows that differ."""
    ids = {each.name: each.id for each in recordings_of(editor.session, editor.project_id)}
    names = {recording_id: name for name, recording_id in ids.items()}
    wanted = dict.fromkeys(spans)
    stale = []
    for row in editor.rows(Passage, Passage.label_set_id == label_set_id):
        if recording := names.get(row["recording_id"]):
            where = row["channel"], row["onset_s"], row["offset_s"]
            if wanted.pop(MarkedSpan(row["level"], row["name"], recording, *where), True):
                stale.append(row)
    editor.remove(Passage, stale)
    rows = [span._asdict() | {"label_set_id": label_set_id} for span in wanted]
    for row in rows:
        row["recording_id"] = ids[row.pop("recording")]
    editor.create(Passage, rows)

    emptied = {ids[span.recording] for span in replacing} - {ids[span.recording] for span in spans}
    cleared = editor.rows(ClearedSong, ClearedSong.label_set_id == label_set_id)
    emptied -= {row["recording_id"] for row in cleared}
    editor.add(ClearedSong, [{"label_set_id": label_set_id, "recording_id": r} for r in emptied])


def forget_passages(editor: Editor, label_set_id: int) -> None:
    for model in (Passage, ClearedSong):
        editor.remove(model, editor.rows(model, model.label_set_id == label_set_id))


def copy_passages(editor: Editor, from_set_id: int, to_set_id: int) -> None:
    owner = {"label_set_id": to_set_id}
    passages = editor.rows(Passage, Passage.label_set_id == from_set_id)
    editor.create(Passage, [{k: v for k, v in p.items() if k != "id"} | owner for p in passages])
    cleared = editor.rows(ClearedSong, ClearedSong.label_set_id == from_set_id)
    editor.add(ClearedSong, [row | owner for row in cleared])
