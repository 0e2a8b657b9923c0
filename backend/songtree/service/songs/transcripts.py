"""A label set as song: reading its structure."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from sqlalchemy import select
from sqlalchemy.orm import Session

from songtree.pipeline import structure
from songtree.pipeline.findings import Findings
from songtree.pipeline.structure import LabelledUnit, MarkedSpan, Structure, StructureSettings
from songtree.pipeline.structure.models import Occurrence
from songtree.service.db import find
from songtree.service.labels.editing import labels_of
from songtree.service.tables.labels import LabelSet
from songtree.service.tables.recordings import recordings_of
from songtree.service.tables.songs import ClearedSong, Passage
from songtree.service.tables.units import Unit


@dataclass(frozen=True)
class Transcript:
    """Hashable, so that the slow steps are done again only when something has changed."""

    unit_ids: tuple[int, ...]
    units: tuple[LabelledUnit, ...]
    marked: tuple[MarkedSpan, ...]
    cleared: frozenset[str]
    """The recordings in which people have unmarked everything."""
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
    cleared = select(ClearedSong.recording_id).filter_by(
        project_id=project_id, label_set_id=label_set_id
    )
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
        frozenset(names[each] for each in db.scalars(cleared) if each in names),
        settings,
    )


@lru_cache(maxsize=4)
def structure_of(transcript: Transcript) -> Structure:
    if not (transcript.marked or transcript.cleared):
        return structure.find_structure(transcript.units, transcript.settings)
    return structure.from_annotation(transcript.units, spans_of(transcript), transcript.settings)


def spans_of(transcript: Transcript) -> list[MarkedSpan]:
    """The stored passages, and those found in recordings that people have not worked on.

    Corrections start from these. A structure's own spans are cut wherever its bouts end, so
    storing them would make a bout gap that was only being tried permanent.
    """
    units, marked, settings = transcript.units, transcript.marked, transcript.settings
    settled = {span.recording for span in marked} | transcript.cleared
    if not settled:
        return structure_of(transcript).marked_spans()
    later = {unit.recording for unit in units} - settled
    if not later:
        return list(marked)
    kept = structure.from_annotation(units, marked, settings)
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
    return [*marked, *added]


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
