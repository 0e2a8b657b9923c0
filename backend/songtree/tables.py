"""Every table of a project, each after the tables that it refers to."""

from songtree.db import InProject
from songtree.history.models import Edit
from songtree.labels.models import Label, LabelSet, LabelType
from songtree.projects.models import Project
from songtree.recordings.models import Recording
from songtree.runs.models import ClusterName, Run
from songtree.units.models import Unit

METADATA = Project.metadata

EDITABLE: dict[str, type[InProject]] = {
    model.__tablename__: model
    for model in (Recording, Unit, LabelSet, LabelType, Label, ClusterName)
}
"""The tables that change only through `history.editor`, by name."""

PROJECT_TABLES: tuple[type[InProject], ...] = (Run, *EDITABLE.values(), Edit)
