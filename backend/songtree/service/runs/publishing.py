"""Making a finished attempt the result of its run, in one transaction."""

from songtree.service.db import find, now
from songtree.service.editor import Editor
from songtree.service.installation import Installation
from songtree.service.results.job import FOUND_FILE, Found
from songtree.service.runs.lease import Lease
from songtree.service.runs.status import Status
from songtree.service.tables.recordings import recordings_of
from songtree.service.tables.runs import Run
from songtree.service.units.editing import store_found
from songtree.wording import count


def publish(site: Installation, lease: Lease, status: Status) -> bool:
    """False, with nothing changed, if the run is no longer this lease's."""
    with site.sessions() as session:
        run = find(session, Run, lease.project_id, lease.run_id)
        with Editor(session, lease.project_id, run.author) as editor:
            message, where = status.message, ""
            if run.kind == "segment":
                folder = site.storage.project(lease.project_id).attempt(lease.run_id, lease.attempt)
                message, where = _store(
                    editor, Found.model_validate_json((folder / FOUND_FILE).read_bytes())
                )
            if not lease.write(
                session, state="done", progress=1, message=message, finished_at=now()
            ):
                return False
            editor.save(f"Find units in {where} (run {lease.run_id})", run_id=lease.run_id)
            return True


def _store(editor: Editor, found: Found) -> tuple[str, str]:
    """Returns the outcome in a sentence, and the recordings in a few words."""
    present = {each.id: each.name for each in recordings_of(editor.session, editor.project_id)}
    spans = {(key, found.channel): value for key, value in found.spans.items() if key in present}
    standing, protected = store_found(editor, spans)
    message = f"Found {count(standing, 'unit')} in {count(len(spans), 'recording')}"
    if protected:
        message += f", and kept {protected:,} that were imported, edited or labelled"
    return message, present[min(spans)[0]] if len(spans) == 1 else count(len(spans), "recording")
