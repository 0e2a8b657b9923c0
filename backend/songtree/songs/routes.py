from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from pydantic import Field

from songtree.db import find
from songtree.errors import ConflictError, InputError
from songtree.history.editor import Saved
from songtree.labels.editing import labels_of
from songtree.pipeline import structure
from songtree.pipeline.findings import Findings, Table
from songtree.pipeline.structure import MarkedSpan, SongComparison, Structure, StructureSettings
from songtree.recordings.library import live_recording
from songtree.recordings.media import Stretch
from songtree.recordings.models import recordings_of
from songtree.runs.models import Run
from songtree.runs.results import load_result
from songtree.songs.models import PassageLevel
from songtree.songs.transcripts import (
    Transcript,
    laid_over,
    load_transcript,
    models_of,
    store_passages,
    structure_of,
)
from songtree.web.context import Db, Editing, Files, Viewed
from songtree.web.downloads import binary, download_table
from songtree.web.schemas import Body, Id, Name, Reply

router = APIRouter(prefix="/projects/{project_id}/label-sets/{label_set_id}/song", tags=["songs"])


async def _settings(
    bout_gap_s: Annotated[float | None, Query(gt=0, le=1e8)] = None,
    fewest_repeats: Annotated[int, Query(ge=2, le=1_000_000)] = 3,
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


class Renaming(Body):
    level: PassageLevel
    name: Name
    to: Name = Field(description="The name of another of its level merges the two")


class PassageIn(Stretch):
    recording_id: Id
    name: Name


class Marking(Body):
    level: PassageLevel
    was: PassageIn | None = Field(None, description="The rendition to replace or delete")
    now: PassageIn | None = Field(None, description="It takes its units from others of its level")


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


@router.post("/rename")
def rename_passages(editor: Editing, label_set_id: Id, settings: Finding, body: Renaming) -> Saved:
    with editor:
        transcript = load_transcript(editor.session, editor.project_id, label_set_id, settings)
        spans = structure_of(transcript).marked_spans()
        named = {span for span in spans if (span.level, span.name) == (body.level, body.name)}
        if not named:
            raise ConflictError(f"There is no longer a {body.level} called “{body.name}”.")
        store_passages(
            editor, label_set_id, (s._replace(name=body.to) if s in named else s for s in spans)
        )
        return editor.save(f"Rename the {body.level} “{body.name}” to “{body.to}”")


@router.post("/mark")
def mark_passage(editor: Editing, label_set_id: Id, settings: Finding, body: Marking) -> Saved:
    """Add, change or delete one rendition of a phrase or theme."""

    def span(given: PassageIn) -> MarkedSpan:
        recording = live_recording(editor.session, editor.project_id, given.recording_id).name
        return MarkedSpan(
            body.level, given.name, recording, given.channel, given.onset_s, given.offset_s
        )

    if (subject := body.now or body.was) is None:
        raise InputError("Give a rendition to add, to delete, or both.")
    with editor:
        transcript = load_transcript(editor.session, editor.project_id, label_set_id, settings)
        spans = structure_of(transcript).marked_spans()
        if body.was:
            if span(body.was) not in spans:
                raise ConflictError(f"That {body.level} was changed elsewhere in the meantime.")
            spans.remove(span(body.was))
        store_passages(
            editor, label_set_id, laid_over(spans, span(body.now)) if body.now else spans
        )
        verb = "Delete" if body.now is None else "Adjust" if body.was else "Mark"
        return editor.save(f"{verb} a rendition of the {body.level} “{subject.name}”")


@router.delete("")
def forget_passages(editor: Editing, label_set_id: Id) -> Saved:
    """Drop all names and corrections, so that phrases and themes are found afresh."""
    with editor:
        store_passages(editor, label_set_id, [])
        return editor.save("Find phrases and themes afresh")
