"""songtree migrates at start. To write a new revision: `uv run alembic revision --autogenerate`."""

from typing import Any, Literal

from alembic import context
from sqlalchemy import Connection

from songtree.service.db import UtcTime, connect
from songtree.service.settings import Settings
from songtree.service.tables import METADATA


def render_item(kind: str, item: Any, _context: object) -> str | Literal[False]:
    """A revision names no type of ours, so it cannot change when the models do."""
    return "sa.DateTime()" if kind == "type" and isinstance(item, UtcTime) else False


def run(connection: Connection) -> None:
    context.configure(
        connection, target_metadata=METADATA, render_as_batch=True, render_item=render_item
    )
    with context.begin_transaction():
        context.run_migrations()


if given := context.config.attributes.get("connection"):
    run(given)
else:
    with connect(Settings()).begin() as opened:
        run(opened)
