"""Bringing recordings into a project and taking them out."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from sqlalchemy.orm import Session

from songtree.audio.decoding import admit
from songtree.db import find
from songtree.errors import ConflictError, NotFoundError
from songtree.history.editor import Editor, Row, Saved
from songtree.labels.editing import create_label_set, set_labels
from songtree.labels.models import LabelSet
from songtree.recordings.models import Recording
from songtree.storage import ProjectFiles, flush
from songtree.units.editing import new_unit
from songtree.units.models import Unit

FOLDER_LABELS = "Folder"


class Added(Saved):
    recording_id: int
    duplicate_of: str | None = None
    """The name under which the project already holds these very bytes."""


def live_recording(db: Session, project_id: int, recording_id: int) -> Recording:
    recording = find(db, Recording, project_id, recording_id)
    if recording.removed:
        raise NotFoundError(f"{recording.name} has been removed from this project.")
    return recording


def add_recording(
    editor: Editor, files: ProjectFiles, path: Path, name: str, sha256: str, *, clip: bool = False
) -> Added:
    """Move a file from a scratch folder into the project.

    A `clip` holds one sound, so it becomes one unit, labelled with the name of its folder.
    """
    decoded = path.with_name(f"{path.name}.decoded")
    audio = admit(path, name, decoded)
    flush(path.parent)
    with editor:
        same = editor.rows(Recording, Recording.sha256 == sha256)
        if same and not same[0]["removed"]:
            saved = editor.save(f"{name} is already here").model_dump()
            return Added(recording_id=same[0]["id"], duplicate_of=same[0]["name"], **saved)
        require_free_name(editor, name)
        if same:
            row = same[0]
        else:
            files.original(sha256).parent.mkdir(parents=True, exist_ok=True)
            path.replace(files.original(sha256))
            if audio.path == decoded:
                decoded.replace(files.decoded(sha256))
            # The row is made outside the history and never deleted, because runs may refer to it:
            # undoing this edit only marks it as removed.
            recording = Recording(
                project_id=editor.project_id,
                id=editor.project.new_ids(Recording)[0],
                name=name,
                sha256=sha256,
                rate_hz=audio.rate_hz,
                channels=audio.channels,
                frames=audio.frames,
                decoded=audio.path == decoded,
                fields={},
                removed=True,
            )
            editor.session.add(recording)
            editor.session.flush()
            row = editor.row(Recording, recording.id)
        editor.change(Recording, [(row, {"removed": False, "name": name})])
        if clip:
            _make_clip_unit(editor, row["id"], name, audio.duration_s)
        return Added(recording_id=row["id"], **editor.save(f"Add {name}").model_dump())


def require_free_name(editor: Editor, name: str) -> None:
    if editor.rows(Recording, Recording.name == name, ~Recording.removed):
        raise ConflictError(
            f"{name}: this project already has a different recording of that name. Rename one."
        )


def _make_clip_unit(editor: Editor, recording_id: int, name: str, duration_s: float) -> None:
    (unit_id,) = editor.create(Unit, [new_unit((recording_id, 0), 0, duration_s, "imported")])
    if folder := PurePosixPath(name).parent.name.strip():
        sets = editor.rows(LabelSet, LabelSet.name == FOLDER_LABELS)
        label_set_id = sets[0]["id"] if sets else create_label_set(editor, FOLDER_LABELS)
        set_labels(editor, label_set_id, {unit_id: folder})


def with_fields(row: Row, fields: Mapping[str, str]) -> Row:
    """The change that sets these metadata fields and keeps the rest. An empty value clears one."""
    return {"fields": {key: value for key, value in (row["fields"] | fields).items() if value}}
