"""Whether anyone has since worked on what an edit changed.

Rows that look as an edit left them do not settle that: someone may have changed a label and then
chosen the first one again, and that choice is theirs to keep.
"""

from collections.abc import Hashable, Iterator

from sqlalchemy import select

from songtree.service.db import find
from songtree.service.editor import Editor, Step, key_columns, steps_of
from songtree.service.results.clusterings import Result, load_result
from songtree.service.storage import ProjectFiles
from songtree.service.tables.history import Edit
from songtree.service.tables.recordings import Recording
from songtree.service.tables.runs import Run, SavedCut
from songtree.service.trees.combining import keys_of


def later_work_on(
    editor: Editor, files: ProjectFiles, edits: list[Edit]
) -> tuple[Edit, Edit] | None:
    """One of these edits, and a standing one that changed the same thing after it."""
    db, ours = editor.session, {edit.id for edit in edits}
    since = select(Edit).filter_by(project_id=editor.project_id).where(Edit.id > min(ours))
    rows = db.scalars(since.order_by(Edit.id)).all()
    redone_at = {each: row.id for row in rows if row.restores for each in row.reverses or []}

    def applied(edit: Edit) -> tuple[int, int]:
        return redone_at.get(edit.id, edit.id), edit.id

    first = min(map(applied, edits))
    older = (find(db, Edit, editor.project_id, each) for each in redone_at if each < min(ours))
    others = [
        edit
        for edit in (*rows, *older)
        if edit.id not in ours and applied(edit) > first and _is_standing_work(edit)
    ]
    if not others:
        return None
    changer: dict[Hashable, Edit] = {}
    cut_runs = set()
    for edit in sorted(edits, key=applied, reverse=True):
        for step in steps_of(edit):
            if step.table == SavedCut.__tablename__:
                cut_runs.add(_run_id(step))
            changer.update(dict.fromkeys(_changed(editor, files, step), edit))
    for other in sorted(others, key=applied, reverse=True):
        for step in steps_of(other):
            # Only the trees that these edits cut need to be read, and others may be gone.
            if step.table == SavedCut.__tablename__ and _run_id(step) not in cut_runs:
                continue
            for thing in _changed(editor, files, step):
                if thing in changer and applied(changer[thing]) < applied(other):
                    return changer[thing], other
    return None


def _is_standing_work(edit: Edit) -> bool:
    # Undos that were stored without `reverses` are known only by their words.
    return not (edit.undone or edit.reverses or edit.description.startswith("Undo: "))


def _run_id(step: Step) -> int:
    return int((step.before or step.after)[0]["run_id"])


def cuts_of(step: Step, result: Result) -> tuple[str, str]:
    """The cut before and after a step. A tree with none saved has its run's own."""
    was, now = (
        rows[0]["cut"] if rows else str(result.clustering.k) for rows in (step.before, step.after)
    )
    return was, now


def _changed(editor: Editor, files: ProjectFiles, step: Step) -> Iterator[Hashable]:
    """Rows, but single clusters of a cut and single fields of a recording."""
    if step.table == SavedCut.__tablename__:
        result = load_result(files, find(editor.session, Run, editor.project_id, _run_id(step)))
        was, now = (set(keys_of(result, cut)) for cut in cuts_of(step, result))
        yield from ((step.table, _run_id(step), key) for key in was ^ now)
    elif step.table == Recording.__tablename__:
        for pair in zip(step.before, step.after, strict=True):
            old, new = (
                {("name", row["name"]), ("removed", row["removed"])}
                | {(("field", key), value) for key, value in row["fields"].items()}
                for row in pair
            )
            yield from ((step.table, pair[0]["id"], what) for what, _ in old ^ new)
    else:
        keys = key_columns(step.table)
        yield from ((step.table, *(row[key] for key in keys)) for row in step.before or step.after)
