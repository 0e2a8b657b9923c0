"""Every table, each after the tables that it refers to."""

from songtree.accounts.models import Member, Token, User
from songtree.db import InProject
from songtree.history.models import Edit
from songtree.labels.models import Label, LabelSet, LabelType
from songtree.projects.models import Project
from songtree.recordings.models import Recording
from songtree.runs.models import ClusterName, Run, SavedCut
from songtree.songs.models import Passage
from songtree.units.models import Dismissal, Unit

METADATA = Project.metadata

ACCOUNT_TABLES = (User, Token, Member)

EDITABLE: dict[str, type[InProject]] = {
    model.__tablename__: model
    for model in (
        *(Recording, Unit, Dismissal, LabelSet, LabelType, Label),
        *(ClusterName, SavedCut, Passage),
    )
}
"""The tables that change only through `history.editor`, by name."""

PROJECT_TABLES: tuple[type[InProject], ...] = (Run, *EDITABLE.values(), Edit)
