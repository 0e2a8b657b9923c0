from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from songtree.audio.decoding import MAX_AUDIO_BYTES
from songtree.errors import ConflictError
from songtree.formats.metadata import read_metadata
from songtree.formats.sheets import MAX_TABLE_BYTES
from songtree.history.editor import Saved
from songtree.recordings.library import (
    Added,
    add_recording,
    live_recording,
    require_free_name,
    with_fields,
)
from songtree.recordings.models import Recording, recordings_of
from songtree.units.editing import remove_units
from songtree.units.models import Unit
from songtree.web.context import Db, Editing, Files, Viewed
from songtree.web.schemas import Body, Id, Name, Reply, Text
from songtree.web.uploads import RAW_BODY, Uploaded
from songtree.wording import count

router = APIRouter(prefix="/projects/{project_id}/recordings", tags=["recordings"])


class RecordingOut(Reply):
    id: int
    name: str
    sha256: str
    rate_hz: int
    channels: int
    duration_s: float
    fields: dict[str, str]
    """Free metadata, such as site, date and singer."""
    removed: bool
    """Removed recordings are listed because older runs still show their units."""


class RecordingChange(Body):
    name: Name | None = None
    fields: dict[Name, Text] = Field({}, max_length=200, description="An empty value clears one")
    was: dict[Name, str] = Field({}, description="These fields as the sender last saw them")


@router.get("")
def list_recordings(db: Db, project: Viewed) -> list[RecordingOut]:
    return [RecordingOut.model_validate(r) for r in recordings_of(db, project.id, removed=True)]


@router.post("", status_code=201, openapi_extra=RAW_BODY, max_body_size=MAX_AUDIO_BYTES)
def upload_recording(
    editor: Editing,
    files: Files,
    upload: Uploaded,
    clip: Annotated[
        bool, Query(description="Make the whole file one unit, labelled with its folder's name")
    ] = False,
) -> Added:
    """The body is the audio file itself."""
    return add_recording(editor, files, upload.path, upload.name, upload.sha256, clip=clip)


@router.post("/metadata", openapi_extra=RAW_BODY, max_body_size=MAX_TABLE_BYTES)
def import_metadata(editor: Editing, upload: Uploaded) -> Saved:
    """The body is a table with a row for each recording. Its other columns become metadata."""
    with editor:
        rows = {row["name"]: row for row in editor.rows(Recording, ~Recording.removed)}
        table = read_metadata(upload.path, upload.name, list(rows))
        # An empty cell says nothing, so it must not clear what someone typed.
        filled = {name: {k: v for k, v in fields.items() if v} for name, fields in table.items()}
        editor.change(Recording, ((rows[n], with_fields(rows[n], f)) for n, f in filled.items()))
        return editor.save(
            f"Import metadata for {count(len(table), 'recording')} from {upload.name}"
        )


@router.patch("/{recording_id}")
def change_recording(editor: Editing, recording_id: Id, body: RecordingChange) -> Saved:
    with editor:
        live_recording(editor.session, editor.project_id, recording_id)
        row = editor.row(Recording, recording_id)
        for key, seen in body.was.items():
            if (found := row["fields"].get(key, "")) not in (seen, body.fields.get(key)):
                raise ConflictError(f"“{key}” was set to “{found}” elsewhere in the meantime.")
        name = body.name or row["name"]
        if name != row["name"]:
            require_free_name(editor, name)
        editor.change(Recording, [(row, with_fields(row, body.fields) | {"name": name})])
        return editor.save(f"Edit the details of {name}")


@router.delete("/{recording_id}")
def remove_recording(editor: Editing, recording_id: Id) -> Saved:
    """Take a recording out, with its units and their labels. It can be undone."""
    with editor:
        row = editor.row(Recording, recording_id)
        remove_units(editor, editor.rows(Unit, Unit.recording_id == recording_id))
        editor.change(Recording, [(row, {"removed": True})])
        return editor.save(f"Remove {row['name']}")
