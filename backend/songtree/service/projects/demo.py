"""A project to look around in: synthetic song from three singers, already sorted into types."""

import hashlib

import soundfile
from sqlalchemy import select

from songtree.audio.synthetic import compose
from songtree.pipeline.settings import ClusterSettings
from songtree.service.editor import Editor
from songtree.service.installation import Installation
from songtree.service.labels.editing import create_label_set, set_labels
from songtree.service.recordings.library import add_recording
from songtree.service.runs.execution import execute
from songtree.service.runs.kinds.cluster import ClusterRequest
from songtree.service.runs.queueing import queue_run
from songtree.service.tables.labels import LabelSet
from songtree.service.tables.projects import Project
from songtree.service.tables.recordings import Recording
from songtree.service.tables.runs import Run
from songtree.service.tables.units import Unit
from songtree.service.units.editing import new_unit

NAME = "Demo: synthetic humpback song"
_AUTHOR = "songtree"
_LABELS = "Planted type"
_SINGERS = 3
_SONG_S = 130


def ensure_demo(site: Installation) -> int:
    """The demo project's id. It is made, and its run computed, only the first time."""
    with site.sessions() as db:
        project = db.scalar(select(Project).filter_by(name=NAME).order_by(Project.id))
        if project is None:
            project = Project(name=NAME)
            db.add(project)
            db.commit()
        # A project that was never given a run is new, or its making was interrupted.
        if Run.__tablename__ not in project.last_ids:
            editor = Editor(db, project.id, _AUTHOR)
            for singer in range(1, _SINGERS + 1):
                _add_song(site, editor, singer)
            request = ClusterRequest(kind="cluster", settings=ClusterSettings(preset="humpback"))
            run = queue_run(db, site.storage.project(project.id), project.id, _AUTHOR, request)
            execute(site, project.id, run.id)
        return project.id


def _add_song(site: Installation, editor: Editor, singer: int) -> None:
    song = compose(_SONG_S, seed=singer)
    name = f"synthetic-singer-{singer}.flac"
    with site.storage.scratch() as folder:
        path = folder / name
        soundfile.write(path, song.samples, song.rate_hz)
        sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
        added = add_recording(editor, site.storage.project(editor.project_id), path, name, sha256)
    track = added.recording_id, 0
    units = [new_unit(track, unit.onset_s, unit.offset_s, "imported") for unit in song.units]
    with editor:
        fields = {"singer": f"Synthetic {singer}"}
        editor.change(Recording, [(editor.row(Recording, added.recording_id), {"fields": fields})])
        # An interrupted making may have got this far already.
        if not editor.rows(Unit, Unit.recording_id == added.recording_id):
            labels = zip(editor.create(Unit, units), (u.label for u in song.units), strict=True)
            sets = editor.rows(LabelSet, LabelSet.name == _LABELS)
            set_labels(
                editor, sets[0]["id"] if sets else create_label_set(editor, _LABELS), dict(labels)
            )
        editor.save(f"Add the planted units of {name}")
