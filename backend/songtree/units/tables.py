"""Routes that preview and import a table of units. Each takes the file itself as its body."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query
from pydantic import ValidationError

from songtree.errors import InputError, explain
from songtree.formats.annotations import Reading, UnclearTableError
from songtree.formats.assigning import match_recordings
from songtree.formats.matching import Matcher
from songtree.formats.placing import place
from songtree.formats.reading import read_table
from songtree.formats.sheets import MAX_TABLE_BYTES
from songtree.history.editor import Saved
from songtree.recordings.library import live_recording
from songtree.recordings.models import recordings_of
from songtree.units.importing import clashing_columns, import_rows
from songtree.web.context import Editing, Files
from songtree.web.schemas import Name, Reply
from songtree.web.uploads import RAW_BODY, Uploaded
from songtree.wording import count

router = APIRouter(
    prefix="/projects/{project_id}/tables", tags=["units"], max_body_size=MAX_TABLE_BYTES
)

_SHOWN_ROWS = 6
_SHOWN_FILES = 200


async def _reading(
    reading: Annotated[
        str, Query(description="Corrections to how the table is read: a `Reading` as JSON")
    ] = "{}",
) -> Reading:
    try:
        return Reading.model_validate_json(reading)
    except ValidationError as error:
        raise InputError(f"reading: {explain(error.errors())}") from None


Corrections = Annotated[Reading, Depends(_reading)]


class PreviewRow(Reply):
    line: int
    recording: str
    onset_s: float
    offset_s: float
    labels: dict[str, str]


class TablePreview(Reply):
    problem: str | None = None
    """Why the table cannot be imported as it is now understood."""
    format: str | None = None
    columns: list[str] = []
    label_columns: list[str] = []
    """Those that could hold labels, best first."""
    tiers: list[str] = []
    reading: Reading = Reading()
    files: dict[str, str | None] = {}
    """The recording that each of the first file names in the table was taken to mean."""
    units: int = 0
    rows: list[PreviewRow] = []
    notes: list[str] = []
    clashes: list[str] = []
    """The label columns that contradict the label set of their name."""


class TableImported(Saved):
    added: int
    matched: int
    """Rows that were already units, and so added only labels."""
    label_sets: list[str]


@router.post("/preview", openapi_extra=RAW_BODY)
def preview_table(
    editor: Editing, files: Files, reading: Corrections, upload: Uploaded
) -> TablePreview:
    """How the table would be understood. It changes nothing."""
    recordings = recordings_of(editor.session, editor.project_id)
    audio = {recording.name: recording.audio(files) for recording in recordings}
    preview = TablePreview()
    try:
        table = read_table(upload.path, upload.name, reading)
        preview = TablePreview(
            format=table.format,
            columns=table.columns,
            label_columns=table.label_columns,
            tiers=table.tiers,
            reading=table.reading,
            files=dict.fromkeys(table.files[:_SHOWN_FILES]),
            units=len(table.rows),
            notes=table.notes,
        )
        matched = match_recordings(table, Matcher(audio))
        preview.files = {file: matched[file] for file in preview.files}
        preview.reading.recording = matched.get(None)
        placed = place(table, audio)
        preview.rows = [PreviewRow.model_validate(row) for row in placed[:_SHOWN_ROWS]]
        ids = {recording.name: recording.id for recording in recordings}
        preview.clashes = clashing_columns(editor, placed, table.reading.label_columns or [], ids)
    except InputError as error:
        preview.problem = str(error)
        if isinstance(error, UnclearTableError):
            preview.columns, preview.tiers = error.columns, error.tiers
            preview.reading = error.reading
    return preview


@router.post("", status_code=201, openapi_extra=RAW_BODY)
def import_table(
    editor: Editing,
    files: Files,
    reading: Corrections,
    upload: Uploaded,
    label_set: Annotated[
        list[Name] | None,
        Query(description="The label set for each label column in turn. By default, its own name"),
    ] = None,
) -> TableImported:
    """Import every row, or none. A column that would overwrite labels starts another label set."""
    table = read_table(upload.path, upload.name, reading)
    columns = table.reading.label_columns or []
    if label_set and len(label_set) != len(columns):
        raise InputError(f"Name one label set for each of these columns: {', '.join(columns)}.")
    recordings = recordings_of(editor.session, editor.project_id)
    placed = place(table, {recording.name: recording.audio(files) for recording in recordings})
    ids = {recording.name: recording.id for recording in recordings}
    with editor:
        for name in {row.recording for row in placed}:
            live_recording(editor.session, editor.project_id, ids[name])
        targets = dict(zip(columns, label_set or columns, strict=True))
        done = import_rows(editor, upload.name, placed, targets, ids)
        saved = editor.save(f"Import {count(len(placed), 'unit')} from {upload.name}")
    return TableImported(**saved.model_dump(), **vars(done))
