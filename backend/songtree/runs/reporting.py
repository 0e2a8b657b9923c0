"""Routes that write a clustering up, and the settings that repeat it."""

import io
import json
from collections import Counter
from typing import Annotated, BinaryIO

import numpy as np
from fastapi import APIRouter, Depends, Query, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from songtree.analysis.arrays import Indices
from songtree.db import find
from songtree.errors import InputError
from songtree.formats.writing import UnitRow, write_units
from songtree.labels.editing import labels_of
from songtree.labels.labellings import cut_names
from songtree.labels.models import LabelSet
from songtree.outputs import repeating
from songtree.pipeline import analyses
from songtree.pipeline.findings import Findings
from songtree.projects.display import display_of
from songtree.recordings.models import recordings_of
from songtree.report import Study, write_report
from songtree.runs.job import VERSIONS_FILE, AnalysisRequest, SegmentRequest
from songtree.runs.models import Run
from songtree.runs.results import Result
from songtree.runs.trees import ChosenCut, Clustered
from songtree.storage import ProjectFiles
from songtree.units.models import Origin, Unit
from songtree.web.context import Db, Files, Viewed
from songtree.web.downloads import binary, download, download_zip
from songtree.web.schemas import Id
from songtree.wording import natural_order

router = APIRouter(prefix="/projects/{project_id}/runs/{run_id}/exports", tags=["exports"])


def _units_source(db: Session, run: Run, unit_ids: list[int]) -> str:
    query = select(Unit.id, Unit.origin).filter_by(project_id=run.project_id)
    origins = dict(db.execute(query).all())
    tally = Counter(origins.get(unit_id) for unit_id in unit_ids)
    ways: dict[Origin | None, str] = {
        "imported": "were imported from tables or clips",
        "found": f"were found by songtree from their loudness{_finding(db, run)}",
        "edited": "were drawn or adjusted by a person",
        None: "have since been deleted from the project",
    }
    parts = [f"{tally[origin]:,} {words}" for origin, words in ways.items() if tally[origin]]
    if len(parts) == 1:
        return f"All units {parts[0].split(' ', 1)[1]}."
    return f"Of the units, {', '.join(parts[:-1])}, and {parts[-1]}."


def _finding(db: Session, run: Run) -> str:
    """The settings of the last search of each recording before this run."""
    query = select(Run).filter_by(project_id=run.project_id, kind="segment", state="done")
    last: dict[int | None, str] = {}
    for each in db.scalars(query.where(Run.id < run.id).order_by(Run.id)):
        request = SegmentRequest.model_validate(each.request)
        given = request.settings.model_dump(exclude_none=True)
        words = ", ".join(f"{name} = {value}" for name, value in given.items())
        if request.recording_ids is None:
            last = {None: words}
        last |= dict.fromkeys(request.recording_ids or (), words)
    return f" ({'; or '.join(dict.fromkeys(last.values()))})" if last else ""


def _checks(
    db: Session, files: ProjectFiles, run: Run, sets: dict[int, str]
) -> dict[str, Findings]:
    """The newest finished analysis of each kind, for each label set."""
    query = select(Run).filter_by(project_id=run.project_id, parent_id=run.id, state="done")
    newest = {}
    for each in db.scalars(query.order_by(Run.id)):
        request = AnalysisRequest.model_validate(each.request)
        title = str(request.settings.model_config["title"])
        if request.label_set_id:
            name = sets.get(request.label_set_id)
            title += f", with the labels “{name}”" if name else ", with labels since deleted"
        newest[title] = request.settings, files.attempt(each.id, each.attempt)
    return {title: analyses.report(*found) for title, found in newest.items()}


def _corrected(
    db: Session, run: Run, result: Result, label_set_id: int
) -> tuple[Indices, list[str]]:
    """Each leaf's type in a label set that was saved from this run, and the types' names."""
    label_set = find(db, LabelSet, run.project_id, label_set_id)
    if label_set.from_run != run.id:
        raise InputError(f"“{label_set.name}” was not saved from the clusters of run {run.id}.")
    labels = labels_of(db, run.project_id, label_set_id)
    by_leaf = [labels.get(unit_id, "(no label)") for unit_id in result.unit_ids]
    names = sorted(set(by_leaf), key=natural_order)
    numbers = {name: number for number, name in enumerate(names)}
    return np.array([numbers[name] for name in by_leaf]), names


def _study(
    db: Db,
    project: Viewed,
    files: Files,
    run_id: Id,
    result: Clustered,
    cut: ChosenCut,
    label_set_id: Annotated[
        Id | None, Query(description="Report this set, saved from the run, in place of a cut")
    ] = None,
) -> Study:
    run = find(db, Run, project.id, run_id)
    if label_set_id:
        partition, types = _corrected(db, run, result, label_set_id)
    else:
        partition, types = result.partition(cut), cut_names(db, run, result, cut)
    unit_ids = result.job.units["id"].tolist()
    names = {source.id: source.name for source in result.job.inputs.sources}
    sets = db.scalars(select(LabelSet).filter_by(project_id=project.id).order_by(LabelSet.id)).all()
    independent = {}
    for each in sets:
        if each.from_run is None and (labels := labels_of(db, project.id, each.id)):
            independent[each.name] = [labels.get(unit_id) for unit_id in unit_ids]
    return Study(
        title=project.name,
        spans=result.job.spans(files),
        recordings=[names[each] for each in result.job.units["recording_id"].tolist()],
        clustering=result.clustering,
        partition=partition,
        names=types,
        units_source=_units_source(db, run, unit_ids),
        versions=json.loads((files.attempt(run.id, run.attempt) / VERSIONS_FILE).read_bytes()),
        label_sets=independent,
        cautions=result.cautions(partition, recordings_of(db, project.id, removed=True)),
        checks=_checks(db, files, run, {each.id: each.name for each in sets}),
        display=display_of(db, files, project),
    )


Studied = Annotated[Study, Depends(_study)]


@router.get("/report", **binary())
def export_report(study: Studied) -> Response:
    """One HTML file that opens offline."""

    def write(out: BinaryIO) -> str:
        write_report(out, study)
        return ".html"

    return download(f"{study.title} report", write)


@router.get("/supplement", **binary("application/zip"))
def export_supplement(study: Studied) -> Response:
    """The report, with the `units.csv` and `settings.json` that repeat its run."""
    report, table = io.BytesIO(), io.BytesIO()
    write_report(report, study)
    rows = [
        UnitRow(name, span.channel, span.onset_s, span.offset_s, None, None, {})
        for name, span in zip(study.recordings, study.spans, strict=True)
    ]
    write_units("csv", rows, [], None, table)
    members = {
        "report.html": report.getvalue(),
        "units.csv": table.getvalue(),
        "settings.json": repeating(study.clustering).encode(),
    }
    return download_zip(f"{study.title} supplement", ".zip", ((n, [b]) for n, b in members.items()))
