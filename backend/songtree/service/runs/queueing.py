"""Turning a request into a queued run, or refusing it with the reason."""

from importlib.metadata import version

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from songtree.errors import InputError
from songtree.pipeline import checks as analyses
from songtree.pipeline import recipes
from songtree.pipeline.dictionary import check_applying, check_training
from songtree.service.db import find
from songtree.service.results.clusterings import load_result
from songtree.service.results.frozen import current_units, units_in
from songtree.service.results.job import (
    UNIT_FIELDS,
    AnalysisRequest,
    ClusterRequest,
    DictionaryRequest,
    Inputs,
    Job,
    MatchRequest,
    RunRequest,
    SegmentRequest,
    Source,
)
from songtree.service.results.labellings import load_labelling, saved_cut
from songtree.service.results.suggestions import dictionary_path, load_dictionary
from songtree.service.storage import ProjectFiles
from songtree.service.tables.projects import lock_project
from songtree.service.tables.recordings import Recording, recordings_of
from songtree.service.tables.runs import UNFINISHED, Run
from songtree.wording import count

MAX_UNFINISHED = 50


def queue_run(
    db: Session, files: ProjectFiles, project_id: int, author: str, request: RunRequest
) -> Run:
    project = lock_project(db, project_id)
    unfinished = select(func.count()).where(Run.project_id == project_id, Run.state.in_(UNFINISHED))
    if db.execute(unfinished).scalar_one() >= MAX_UNFINISHED:
        raise InputError(f"{MAX_UNFINISHED} runs are already waiting. Let some finish first.")
    match request:
        case SegmentRequest():
            job = _segment_job(db, project_id, request)
        case ClusterRequest():
            job = _over_units(db, project_id, request, request.recording_ids)
            recipes.check(job.spans(files), request.settings)
        case AnalysisRequest():
            job = _analysis_job(db, files, project_id, request)
        case DictionaryRequest():
            job = _dictionary_job(db, files, project_id, request)
        case MatchRequest():
            parent = find(db, Run, project_id, request.run_id)
            job = _over_units(db, project_id, request, request.recording_ids)
            job.inputs.parent_attempt = parent.attempt
            check_applying(load_dictionary(dictionary_path(files, parent)), job.spans(files))
    run = Run(
        project_id=project_id,
        id=project.new_ids(Run)[0],
        kind=request.kind,
        parent_id=request.run_id if isinstance(request, AnalysisRequest | MatchRequest) else None,
        request=request.model_dump(mode="json"),
        version=version("songtree"),
        author=author,
    )
    job.save(files, run.id)
    db.add(run)
    db.commit()
    return run


def _chosen(db: Session, project_id: int, recording_ids: list[int] | None) -> list[Recording]:
    recordings = recordings_of(db, project_id)
    if recording_ids is None:
        if not recordings:
            raise InputError("This project has no recordings yet.")
        return recordings
    wanted = set(recording_ids)
    if missing := wanted - {recording.id for recording in recordings}:
        raise InputError(f"This project has no recording {min(missing)}.")
    return [recording for recording in recordings if recording.id in wanted]


def _segment_job(db: Session, project_id: int, request: SegmentRequest) -> Job:
    recordings = _chosen(db, project_id, request.recording_ids)
    for recording in recordings:
        if request.channel >= recording.channels:
            raise InputError(f"{recording.name} has only {count(recording.channels, 'channel')}.")
    sources = [Source.model_validate(recording) for recording in recordings]
    return Job(Inputs(request=request, sources=sources), np.empty(0, UNIT_FIELDS))


def _over_units(
    db: Session, project_id: int, request: RunRequest, recording_ids: list[int] | None
) -> Job:
    recordings = _chosen(db, project_id, recording_ids)
    units = units_in(current_units(db, project_id), recording_ids)
    if not len(units):
        raise InputError("There are no units yet. Import a table, or find units first.")
    # By name and time rather than by id, so that the order of imports cannot change a result.
    rank = {recording.id: position for position, recording in enumerate(recordings)}
    ranks = np.array([rank[recording_id] for recording_id in units["recording_id"].tolist()])
    units = units[np.lexsort((units["offset_s"], units["onset_s"], units["channel"], ranks))]
    sources = [Source.model_validate(recording) for recording in recordings]
    return Job(Inputs(request=request, sources=sources), units)


def _dictionary_job(
    db: Session, files: ProjectFiles, project_id: int, request: DictionaryRequest
) -> Job:
    if request.labelling is None:
        raise InputError("Choose the label set or cut from which to learn the dictionary.")
    names = load_labelling(db, files, project_id, request.labelling).labels
    whole = _over_units(db, project_id, request, None)
    job = Job(whole.inputs, whole.units[np.isin(whole.units["id"], list(names))])
    labels = job.inputs.labels = [names[unit_id] for unit_id in job.units["id"].tolist()]
    check_training(job.spans(files), labels, request.settings)
    return job


def _analysis_job(
    db: Session, files: ProjectFiles, project_id: int, request: AnalysisRequest
) -> Job:
    parent = find(db, Run, project_id, request.run_id)
    result = load_result(files, parent)
    inputs = Inputs(
        request=request,
        sources=result.job.inputs.sources,
        parent_attempt=parent.attempt,
        cut=request.cut or saved_cut(db, parent),
    )
    if request.settings.needs_labels:
        if request.label_set_id is None:
            raise InputError("This analysis compares with labels. Choose a label set.")
        labelling = load_labelling(db, files, project_id, f"set:{request.label_set_id}")
        unit_ids, names = result.job.units["id"].tolist(), labelling.independent
        inputs.labels = [names.get(unit_id) for unit_id in unit_ids]
        inputs.copied_labels = len(labelling.copied.intersection(unit_ids))
        if inputs.copied_labels and not any(inputs.labels):
            raise InputError(
                f"The labels in “{labelling.title}” came from a tree or a dictionary, so they "
                "would agree with songtree whatever the sounds. Choose labels that a person gave."
            )
    spans, partition = result.job.spans(files), result.partition(inputs.cut)
    analyses.check(spans, result.clustering, request.settings, inputs.labels, partition)
    return Job(inputs, result.job.units)
