"""Routes that write a clustering up, and the settings that repeat it."""

import io
import json
from collections import Counter
from typing import Annotated, BinaryIO

from fastapi import APIRouter, Depends, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from songtree.db import find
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
from songtree.runs.job import VERSIONS_FILE, AnalysisRequest
from songtree.runs.models import Run
from songtree.runs.trees import Clustered
from songtree.storage import ProjectFiles
from songtree.units.models import Origin, Unit
from songtree.web.context import Db, Files, Viewed
from songtree.web.downloads import binary, download, download_zip
from songtree.web.schemas import Cut, Id

router = APIRouter(prefix="/projects/{project_id}/runs/{run_id}/exports", tags=["exports"])

_ORIGINS: dict[Origin | None, str] = {
    "imported": "imported from tables or clips",
    "found": "found by songtree from their loudness",
    "edited": "drawn or adjusted by a person",
    None: "since deleted from the project",
}


def _units_source(db: Session, project_id: int, unit_ids: list[int]) -> str:
    origins = dict(db.execute(select(Unit.id, Unit.origin).filter_by(project_id=project_id)).all())
    tally = Counter(origins.get(unit_id) for unit_id in unit_ids)
    parts = [f"{tally[origin]:,} {words}" for origin, words in _ORIGINS.items() if tally[origin]]
    return f"The units were: {'; '.join(parts)}."


def _checks(db: Session, files: ProjectFiles, run: Run) -> dict[str, Findings]:
    """The newest finished analysis of each kind."""
    query = select(Run).filter_by(project_id=run.project_id, parent_id=run.id, state="done")
    newest = {each.request["settings"]["kind"]: each for each in db.scalars(query.order_by(Run.id))}
    checks = {}
    for each in newest.values():
        settings = AnalysisRequest.model_validate(each.request).settings
        folder = files.attempt(each.id, each.attempt)
        checks[str(settings.model_config["title"])] = analyses.report(settings, folder)
    return checks


def _study(
    db: Db, project: Viewed, files: Files, run_id: Id, result: Clustered, cut: Cut | None = None
) -> Study:
    run = find(db, Run, project.id, run_id)
    unit_ids = result.job.units["id"].tolist()
    names = {source.id: source.name for source in result.job.inputs.sources}
    label_sets = {}
    for each in db.scalars(select(LabelSet).filter_by(project_id=project.id).order_by(LabelSet.id)):
        labels = labels_of(db, project.id, each.id)
        label_sets[each.name] = [labels.get(unit_id) for unit_id in unit_ids]
    return Study(
        title=project.name,
        spans=result.job.spans(files),
        recordings=[names[each] for each in result.job.units["recording_id"].tolist()],
        clustering=result.clustering,
        partition=result.partition(cut),
        names=cut_names(db, run, result, cut),
        units_source=_units_source(db, project.id, unit_ids),
        versions=json.loads((files.attempt(run.id, run.attempt) / VERSIONS_FILE).read_bytes()),
        label_sets={name: labels for name, labels in label_sets.items() if any(labels)},
        cautions=result.cautions(cut, recordings_of(db, project.id, removed=True)),
        checks=_checks(db, files, run),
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
