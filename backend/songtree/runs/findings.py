"""Routes that report what an analysis found."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from songtree.db import find
from songtree.pipeline.analyses import distance_matrix, report
from songtree.pipeline.findings import Findings
from songtree.runs.job import AnalysisRequest
from songtree.runs.models import Run
from songtree.runs.results import require_done
from songtree.runs.trees import Clustered
from songtree.web.context import Db, Files, Viewed
from songtree.web.downloads import binary, download_table
from songtree.web.schemas import Id

router = APIRouter(prefix="/projects/{project_id}/runs/{run_id}", tags=["results"])


def _findings(
    db: Db,
    project: Viewed,
    files: Files,
    run_id: Id,
    penalty_weight: Annotated[
        float, Query(ge=0, le=1000, description="For BIC: above 1 favours simpler models")
    ] = 1,
) -> Findings:
    run = find(db, Run, project.id, run_id)
    require_done(run, "analysis")
    settings = AnalysisRequest.model_validate(run.request).settings
    return report(settings, files.attempt(run.id, run.attempt), penalty_weight)


Reported = Annotated[Findings, Depends(_findings)]


@router.get("/findings")
def get_findings(findings: Reported) -> Findings:
    return findings


@router.get("/findings.csv", **binary())
def export_findings(project: Viewed, run_id: Id, findings: Reported) -> Response:
    return download_table(f"{project.name} run {run_id}", findings.table)


@router.get("/distance-map")
def get_distance_map(result: Clustered) -> Findings:
    """A clustering's distance matrix as a heat map, in the order of its tree."""
    return distance_matrix(result.clustering)
