"""The analyses on offer."""

import inspect

from fastapi import APIRouter

from songtree.pipeline.checks import CHECKS
from songtree.service.web.schemas import Reply

router = APIRouter(tags=["runs"])


class AnalysisKind(Reply):
    kind: str
    title: str
    question: str
    settings_schema: str
    """The name of its settings among this API's schemas."""
    needs_labels: bool
    has_penalty: bool


@router.get("/analyses")
def list_analyses() -> list[AnalysisKind]:
    return [
        AnalysisKind(
            kind=kind,
            title=model.model_config["title"],
            question=" ".join((inspect.getdoc(model) or "").split()),
            settings_schema=model.__name__,
            needs_labels=model.needs_labels,
            has_penalty=model.has_penalty,
        )
        for kind, model in CHECKS.items()
    ]
