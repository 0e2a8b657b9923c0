from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field

from songtree.errors import ConflictError, InputError
from songtree.pipeline import structure
from songtree.pipeline.findings import Findings, Table
from songtree.pipeline.structure import MarkedSpan, SongComparison, Structure, StructureSettings
from songtree.service.db import find
from songtree.service.editor import Editor, Saved
from songtree.service.labels.editing import labels_of
from songtree.service.labels.passages import forget_passages, overlap, store_passages, without
from songtree.service.places import place, within
from songtree.service.recordings.media import Stretch
from songtree.service.results.clusterings import load_result
from songtree.service.songs.transcripts import (
    Transcript,
    load_transcript,
    models_of,
    spans_of,
    structure_of,
)
from songtree.service.tables.recordings import live_recording, recordings_of
from songtree.service.tables.runs import Run
from songtree.service.tables.songs import PassageLevel
from songtree.service.web.context import Db, Editing, Files, Viewed
from songtree.service.web.downloads import binary, download_table
from songtree.service.web.schemas import Body, Id, Name, Reply

router = APIRouter(prefix="/projects/{project_id}/label-sets/{label_set_id}/song", tags=["songs"])


async def _settings(
    bout_gap_s: Annotated[
        float | None, Query(gt=0, le=1e8, title="Silence that ends a bout (s)")
    ] = None,
    fewest_repeats: Annotated[int, Query(ge=2, le=1_000_000, title="Fewest repeats")] = 3,
) -> StructureSettings:
    return StructureSettings(bout_gap_s=bout_gap_s, fewest_repeats=fewest_repeats)


Finding = Annotated[StructureSettings, Depends(_settings)]


def _transcript(db: Db, project: Viewed, label_set_id: Id, settings: Finding) -> Transcript:
    return load_transcript(db, project.id, label_set_id, settings)


Transcribed = Annotated[Transcript, Depends(_transcript)]


class SongOut(Reply):
    structure: Structure
    unit_ids: list[int]
    """The unit at each of the structure's positions."""


class PassageIn(Stretch):
    recording_id: Id
    name: Name


class Renaming(Body):
    level: PassageLevel
    name: Name
    to: Name = Field(title="Name")
    merge: bool = Field(True, description="Whether `to` may name another, which merges the two")
    example: PassageIn | None = Field(
        None, description="One of its renditions as the sender saw it, as found names can shift"
    )


class Marking(Body):
    level: PassageLevel
    was: PassageIn | None = Field(None, description="The rendition to replace or delete")
    now: PassageIn | None = Field(None, description="It takes its units from others of its level")
    over: list[PassageIn] | None = Field(
        None, max_length=10_000, description="Those others, as the sender last saw them"
    )


@router.get("")
def get_song(transcript: Transcribed) -> SongOut:
    """The phrases and themes: as found in the labels or, once corrected, as people left them."""
    return SongOut(structure=structure_of(transcript), unit_ids=list(transcript.unit_ids))


@router.get("/transitions")
def get_transitions(transcript: Transcribed) -> Findings:
    return structure.transitions(structure_of(transcript))


@router.get("/models")
def get_song_models(transcript: Transcribed) -> Findings:
    """Butler's nested Markov model against flat chains and shuffled song, on held-out song."""
    return models_of(transcript)


def _similarity(
    db: Db,
    project: Viewed,
    files: Files,
    label_set_id: Id,
    transcript: Transcribed,
    level: structure.Level = "units",
    field: Annotated[Name | None, Query(description="Group recordings by this metadata")] = None,
    run_id: Annotated[Id | None, Query(description="Weight by this clustering's distances")] = None,
    beta: Annotated[float, Query(gt=0, le=1000)] = 1,
) -> SongComparison:
    groups = distances = None
    if field:
        groups = {each.name: each.fields.get(field, "") for each in recordings_of(db, project.id)}
    if run_id:
        result = load_result(files, find(db, Run, project.id, run_id))
        labels = labels_of(db, project.id, label_set_id)
        by_row = [labels.get(unit_id) for unit_id in result.landmark_ids.tolist()]
        distances = structure.distances_between_types(result.clustering.distances, by_row)
    found = structure_of(transcript)
    return structure.compare_songs(transcript.units, found, level, groups, distances, beta)


Compared = Annotated[SongComparison, Depends(_similarity)]


@router.get("/similarity")
def get_similarity(comparison: Compared) -> SongComparison:
    """Levenshtein similarity between songs or renditions of themes, with set medians and a tree."""
    return comparison


@router.get("/similarity.csv", **binary())
def export_similarity(project: Viewed, comparison: Compared) -> Response:
    return download_table(f"{project.name} similarity", comparison.findings.table)


@router.get("/table.csv", **binary())
def export_song_table(
    project: Viewed, transcript: Transcribed, of: Literal["passages", "transitions", "models"]
) -> Response:
    found = structure_of(transcript)
    if of == "passages":
        table = Table(
            columns=["file", "onset_s", "offset_s", "level", "name", "channel"],
            rows=[
                [
                    s.recording,
                    f"{s.onset_s:.6f}",
                    f"{s.offset_s:.6f}",
                    s.level,
                    s.name,
                    s.channel + 1,
                ]
                for s in found.marked_spans()
            ],
        )
    else:
        table = (models_of(transcript) if of == "models" else structure.transitions(found)).table
    return download_table(f"{project.name} {of}", table)


def _span(editor: Editor, level: PassageLevel, given: PassageIn) -> MarkedSpan:
    recording = live_recording(editor.session, editor.project_id, given.recording_id).name
    return MarkedSpan(level, given.name, recording, given.channel, given.onset_s, given.offset_s)


@router.post("/rename")
def rename_passages(editor: Editing, label_set_id: Id, settings: Finding, body: Renaming) -> Saved:
    with editor:
        transcript = load_transcript(editor.session, editor.project_id, label_set_id, settings)
        spans = spans_of(transcript)
        named = {span for span in spans if (span.level, span.name) == (body.level, body.name)}
        shown = structure_of(transcript).marked_spans()
        if not named or (body.example and _span(editor, body.level, body.example) not in shown):
            raise ConflictError(
                f"The {body.level} “{body.name}” was changed elsewhere in the meantime, "
                f"so it was not renamed “{body.to}”."
            )
        merges = body.to != body.name and (body.level, body.to) in {s[:2] for s in spans}
        if merges and not body.merge:
            raise ConflictError(f"There is already a {body.level} called “{body.to}”.")
        renamed = [span._replace(name=body.to) if span in named else span for span in spans]
        store_passages(editor, label_set_id, renamed, replacing=spans)
        verb, link = ("Merge", "into") if merges else ("Rename", "to")
        return editor.save(
            f"{verb} the {body.level} “{body.name}” {link} “{body.to}” "
            f"{within(editor, label_set_id)}"
        )


@router.post("/mark")
def mark_passage(editor: Editing, label_set_id: Id, settings: Finding, body: Marking) -> Saved:
    """Add, change or delete one rendition of a phrase or theme."""
    if (subject := body.now or body.was) is None:
        raise InputError("Give a rendition to add, to delete, or both.")
    with editor:
        transcript = load_transcript(editor.session, editor.project_id, label_set_id, settings)
        spans = before = spans_of(transcript)
        shown = structure_of(transcript).marked_spans()
        changed = ConflictError(f"The {body.level}s there were changed elsewhere in the meantime.")
        if body.was:
            was = _span(editor, body.level, body.was)
            if was not in shown:
                raise changed
            spans = without(spans, was, transcript.units)
        if body.now:
            now = _span(editor, body.level, body.now)
            seen = {_span(editor, body.level, each) for each in body.over or []}
            if body.over is not None and any(overlap(s, now) and s not in seen for s in shown):
                raise changed
            spans = [*without(spans, now, transcript.units), now]
        store_passages(editor, label_set_id, spans, replacing=before)
        verb = "Unmark" if body.now is None else "Adjust" if body.was else "Mark"
        former = f" (was “{body.was.name}”)" if body.was and body.was.name != subject.name else ""
        return editor.save(
            f"{verb} the {body.level} “{subject.name}” {within(editor, label_set_id)}, "
            f"{place(editor, [(subject.recording_id, subject.onset_s)])}{former}"
        )


@router.delete("")
def find_afresh(editor: Editing, label_set_id: Id) -> Saved:
    """Drop all names and corrections, so that phrases and themes are found afresh."""
    with editor:
        forget_passages(editor, label_set_id)
        return editor.save(f"Find phrases and themes afresh {within(editor, label_set_id)}")
