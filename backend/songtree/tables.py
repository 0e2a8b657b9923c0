"""Every table, each after the tables that it refers to."""

import songtree.imports.models
import songtree.labels.models
import songtree.recordings.models
import songtree.songs.models
import songtree.units.models  # noqa: F401 - importing a module declares its tables
from songtree.accounts.models import Member, Token, User
from songtree.db import InProject
from songtree.history.models import Edit
from songtree.projects.models import Project
from songtree.runs.models import Run

METADATA = Project.metadata

ACCOUNT_TABLES = (User, Token, Member)

PROJECT_TABLES: tuple[type[InProject], ...] = tuple(
    model
    for table in METADATA.sorted_tables
    for model in InProject.__subclasses__()
    if model.__table__ is table
)

EDITABLE: dict[str, type[InProject]] = {
    model.__tablename__: model for model in PROJECT_TABLES if model not in (Run, Edit)
}
"""The tables that change only through `history.editor`, by name."""
