from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import select

from songtree.db import find
from songtree.history.editor import Editor, Saved, steps_of
from songtree.history.models import Edit
from songtree.web.context import Author, Db, Observed, Viewed
from songtree.web.schemas import Id, Reply

router = APIRouter(prefix="/projects/{project_id}/edits", tags=["history"])


class EditOut(Reply):
    id: int
    author: str
    made_at: datetime
    description: str
    undone: bool


@router.get("")
def list_edits(
    db: Db,
    project: Viewed,
    before: Id | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> list[EditOut]:
    """Newest first. Pass the last id as `before` for the next page."""
    query = select(Edit).filter_by(project_id=project.id).order_by(Edit.id.desc()).limit(limit)
    if before:
        query = query.where(Edit.id < before)
    return [EditOut.model_validate(edit) for edit in db.scalars(query)]


@router.post("/{edit_id}/undo")
def undo_edit(db: Db, access: Observed, author: Author, edit_id: Id) -> Saved:
    """Reverse an edit. The reversal is itself an edit: undo it to redo."""
    with Editor(db, access.project.id, author) as editor:
        if access.blind_set_id:
            edit = find(db, Edit, access.project.id, edit_id)
            rows = (row for step in steps_of(edit) for row in step.before + step.after)
            if edit.author != author or {row.get("label_set_id") for row in rows} != {
                access.blind_set_id
            }:
                access.require_sight()
        return editor.undo(edit_id)
