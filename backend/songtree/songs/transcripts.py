"""A label set as song: reading its structure, and storing corrections to it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import select
from sqlalchemy.orm import Session

from songtree.db import find
from songtree.history.editor import Editor
from songtree.labels.editing import labels_of
from songtree.labels.models import LabelSet
from songtree.pipeline import structure
from songtree.pipeline.findings import Findings
from songtree.pipeline.structure import LabelledUnit, MarkedSpan, Structure, StructureSettings
from songtree.pipeline.structure.models import Occurrence
from songtree.recordings.models import recordings_of
from songtree.songs.models import Passage
from songtree.units.models import Unit


@dataclass(frozen=True)
class Transcript:
    """Hashable, so that the slow steps are done again only when something has changed."""

    unit_ids: tuple[int, ...]
    units: tuple[LabelledUnit, ...]
    marked: tuple[MarkedSpan, ...]
    settings: StructureSettings


def load_transcript(
    db: Session, project_id: int, label_set_id: int, settings: StructureSettings
) -> Transcript:
    find(db, LabelSet, project_id, label_set_id)
    names = {recording.id: recording.name for recording in recordings_of(db, project_id)}
    labels = labels_of(db, project_id, label_set_id)
    query = select(Unit.id, Unit.recording_id, Unit.channel, Unit.onset_s, Unit.offset_s)
    rows = db.execute(query.filter_by(project_id=project_id).order_by(Unit.id)).all()
    # A recording that this set has not touched is not part of its song.
    touched = {row.recording_id for row in rows if row.id in labels} & names.keys()
    rows = [row for row in rows if row.recording_id in touched]
    passages = select(Passage).filter_by(project_id=project_id, label_set_id=label_set_id)
    return Transcript(
        tuple(row.id for row in rows),
        tuple(
            LabelledUnit(names[r.recording_id], r.channel, r.onset_s, r.offset_s, labels.get(r.id))
            for r in rows
        ),
        tuple(
            MarkedSpan(p.level, p.name, names[p.recording_id], p.channel, p.onset_s, p.offset_s)
            for p in db.scalars(passages.order_by(Passage.id))
            if p.recording_id in names
        ),
        settings,
    )


@lru_cache(maxsize=4)
def structure_of(transcript: Transcript) -> Structure:
    units, marked, settings = transcript.units, transcript.marked, transcript.settings
    if not marked:
        return structure.find_structure(units, settings)
    kept = structure.from_annotation(units, marked, settings)
    later = {unit.recording for unit in units} - {span.recording for span in marked}
    if not later:
        return kept
    found = structure.find_structure(units, settings)
    names = {
        "phrase": _given_names(found.phrase_occurrences, kept.phrase_occurrences),
        "theme": _given_names(found.theme_occurrences, kept.theme_occurrences),
    }
    added = [
        s._replace(name=names[s.level][s.name])
        for s in found.marked_spans()
        if s.recording in later
    ]
    return structure.from_annotation(units, [*marked, *added], settings)


def _given_names(found: list[Occurrence], kept: list[Occurrence]) -> dict[str, str]:
    """For each name just found, the one that people gave most of those units, or a new one."""
    given = {position: each.name for each in kept for position in each.positions}
    votes: dict[str, Counter[str]] = {}
    for each in found:
        votes.setdefault(each.name, Counter()).update(
            given[p] for p in each.positions if p in given
        )
    names, taken = {}, set(given.values())
    for name, tally in votes.items():
        fresh = name
        while fresh in taken:
            fresh += "'"
        names[name] = tally.most_common(1)[0][0] if tally else fresh
    return names


@lru_cache(maxsize=4)
def models_of(transcript: Transcript) -> Findings:
    return structure.compare_models(transcript.units, structure_of(transcript), transcript.settings)


def laid_over(spans: Iterable[MarkedSpan], new: MarkedSpan) -> Iterator[MarkedSpan]:
    """The spans and a new one, which takes its stretch from any others of its level."""
    for span in spans:
        if (span.level, span.recording, span.channel) != (new.level, new.recording, new.channel):
            yield span
            continue
        if span.onset_s < new.onset_s:
            yield span._replace(offset_s=min(span.offset_s, new.onset_s))
        if span.offset_s > new.offset_s:
            yield span._replace(onset_s=max(span.onset_s, new.offset_s))
    yield new


def store_passages(editor: Editor, label_set_id: int, spans: Iterable[MarkedSpan]) -> None:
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
