"""Taking edits back and restoring them, without disturbing anyone's later work."""

from sqlalchemy import exists, func, select
from sqlalchemy.exc import IntegrityError

from songtree.errors import ConflictError
from songtree.service.db import find
from songtree.service.editor import Editor, Row, Saved, Step, steps_of
from songtree.service.history.later import cuts_of, later_work_on
from songtree.service.results.clusterings import load_result
from songtree.service.storage import ProjectFiles
from songtree.service.tables.history import Edit
from songtree.service.tables.recordings import Recording
from songtree.service.tables.runs import Run, SavedCut
from songtree.service.tables.units import Unit
from songtree.service.trees.combining import combined
from songtree.service.trees.editing import SharedCut
from songtree.wording import count


class Reversed(Saved):
    reverses: list[int]
    """The edits that were undone or redone."""


class _BuiltOnError(Exception):
    """A later edit has changed or used the same rows."""


def undo(editor: Editor, files: ProjectFiles, edit: Edit, *, blind: bool) -> Reversed:
    """Take back an edit, which may itself be an undo or a redo."""
    if edit.undone or not edit.reverses:
        return reverse(editor, files, [edit], redo=False, blind=blind)
    edits = [find(editor.session, Edit, editor.project_id, each) for each in edit.reverses]
    return reverse(editor, files, edits, redo=not edit.restores, blind=blind)


def reverse(
    editor: Editor, files: ProjectFiles, edits: list[Edit], *, redo: bool, blind: bool
) -> Reversed:
    """Undo those of the edits that stand, or redo those that do not, as one new edit.

    A `blind` person is not told what others did.
    """
    done = "redone" if redo else "undone"
    due = sorted((each for each in edits if each.undone == redo), key=lambda each: each.id)
    if not due:
        raise ConflictError(f"“{edits[0].description}” has already been {done}.")
    if not redo and (found := later_work_on(editor, files, due)):
        mine, later = found
        example = "" if blind else f", such as “{later.description}” by {later.author}"
        raise ConflictError(
            f"“{mine.description}” cannot be undone, because later edits build on it{example}. "
            "Undo those first, in History."
        )
    for edit in due if redo else reversed(due):
        refusal = ConflictError(
            f"“{edit.description}” cannot be {done}, because later edits "
            f"{'have changed the same things' if redo else 'build on it'}. "
            "Undo those first, in History."
        )
        try:
            for step in steps_of(edit, backwards=not redo):
                _replay(editor, files, step if redo else Step(step.table, step.after, step.before))
        except (_BuiltOnError, ConflictError, IntegrityError):
            raise refusal from None
        edit.undone = not redo
    if _recordings_clash(editor):
        raise refusal
    ids = [edit.id for edit in due]
    _supersede(editor, ids)
    saved = editor.save(_describe(due, redo), reverses=ids, restores=redo)
    return Reversed(reverses=ids, **saved.model_dump())


def _describe(edits: list[Edit], redo: bool) -> str:
    subject = edits[0].description
    # Undos that were stored without `reverses` are known only by their words.
    if subject.startswith("Undo: "):
        redo = not redo
    subject = subject.removeprefix("Undo: ").removeprefix("Redo: ")
    more = f", and {count(len(edits) - 1, 'more edit')}" if len(edits) > 1 else ""
    return f"{'Redo' if redo else 'Undo'}: {subject}{more}"


def _supersede(editor: Editor, edit_ids: list[int]) -> None:
    """Earlier undos and redos of these edits no longer stand."""
    standing = select(Edit).filter_by(project_id=editor.project_id, undone=False)
    wanted = set(edit_ids)
    for each in editor.session.scalars(
        standing.where(Edit.id > min(wanted), Edit.reverses.is_not(None))
    ):
        if wanted.intersection(each.reverses or []):
            each.undone = True


def _replay(editor: Editor, files: ProjectFiles, step: Step) -> None:
    """Apply a step if its rows are as it expects, or if others changed only other parts of them."""
    if step.table == SavedCut.__tablename__:
        _replay_cut(editor, files, step)
        return
    current = editor.current(step.table, step.before) if step.before else []
    if current == step.before:
        editor.apply(step)
    elif step.table == Recording.__tablename__ and step.after:
        changes = zip(step.before, step.after, current, strict=True)
        editor.change(Recording, [_details(*change) for change in changes])
    else:
        raise _BuiltOnError


def _replay_cut(editor: Editor, files: ProjectFiles, step: Step) -> None:
    run = find(editor.session, Run, editor.project_id, (step.before or step.after)[0]["run_id"])
    if editor.rows(SavedCut, SavedCut.run_id == run.id) == step.before:
        editor.apply(step)
        return
    result = load_result(files, run)
    was, wanted = cuts_of(step, result)
    shared = SharedCut(editor, run.id, result)
    cut = combined(result, was, wanted, shared.cut, "refuse")
    if cut == shared.cut:
        raise _BuiltOnError
    shared.move(cut)


def _details(before: Row, after: Row, current: Row | None) -> tuple[Row, Row]:
    """The change of a recording's name and metadata, where each field is edited by itself."""
    if current is None or not before["removed"] == after["removed"] == current["removed"]:
        raise _BuiltOnError
    change = _carried(before | {"fields": None}, after | {"fields": None}, current)
    fields = _carried(before["fields"], after["fields"], current["fields"])
    return current, change | {"fields": {key: value for key, value in fields.items() if value}}


def _carried(before: Row, after: Row, current: Row) -> Row:
    changed = [key for key in before | after if before.get(key) != after.get(key)]
    if any(current.get(key) != before.get(key) for key in changed):
        raise _BuiltOnError
    return current | {key: after.get(key) for key in changed}


def _recordings_clash(editor: Editor) -> bool:
    """Whether a removed recording has units, or two present ones have one name."""
    ours = Recording.project_id == editor.project_id
    has_units = exists().where(
        Unit.project_id == editor.project_id, Unit.recording_id == Recording.id
    )
    stranding = select(Recording.name).where(ours, Recording.removed, has_units)
    twins = select(Recording.name).where(ours, ~Recording.removed).group_by(Recording.name)
    return any(
        editor.session.scalar(query) for query in (stranding, twins.having(func.count() > 1))
    )
