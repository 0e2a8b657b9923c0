"""Bringing a database to this version's tables, without ever risking it."""

import sqlite3
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Engine, select
from sqlalchemy.orm import Session

from songtree.errors import InputError
from songtree.service.db import Identity
from songtree.service.storage import Storage
from songtree.service.tables.recordings import Recording

_SERVICE = Path(__file__).parent
# A wheel carries the migrations inside the package; a checkout keeps them at its top level.
_PACKAGED = _SERVICE / "migrations"
MIGRATIONS = _PACKAGED if _PACKAGED.is_dir() else _SERVICE.parents[2] / "alembic"


def _revisions(engine: Engine, migrations: Path) -> tuple[str | None, str | None]:
    """The database's revision, and this version's."""
    scripts = ScriptDirectory(migrations)
    with engine.connect() as connection:
        current = MigrationContext.configure(connection).get_current_revision()
    if current and current not in {script.revision for script in scripts.walk_revisions()}:
        raise InputError("A newer songtree wrote this data. Update songtree to open it.")
    return current, scripts.get_current_head()


def require_current(engine: Engine) -> None:
    current, latest = _revisions(engine, MIGRATIONS)
    if current is None:
        raise InputError("There is no songtree data here yet. Start the server first.")
    if current != latest:
        raise InputError("This data is from an older songtree. Run `songtree migrate` first.")


def migrate(engine: Engine, migrations: Path = MIGRATIONS) -> None:
    current, latest = _revisions(engine, migrations)
    if current == latest:
        return
    config = Config()
    config.set_main_option("script_location", str(migrations).replace("%", "%%"))
    with engine.connect() as connection:
        if engine.dialect.name == "sqlite":
            if current:
                _copy_sqlite(str(engine.url.database), current)
            # SQLite alters a table by dropping it, which must not cascade. And Python's driver
            # would commit each such step, where a failed upgrade must change nothing.
            connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        config.attributes["connection"] = connection
        try:
            command.upgrade(config, "head")
            connection.commit()
        finally:
            connection.invalidate()


def _copy_sqlite(path: str, revision: str) -> None:
    with (
        closing(sqlite3.connect(path)) as source,
        closing(sqlite3.connect(f"{path}.revision-{revision}")) as copy,
    ):
        source.backup(copy)


def require_own_folder(db: Session, storage: Storage) -> None:
    """Pair the database with its data folder, since ids in one name folders in the other."""
    marker = storage.root / "installation.id"
    known = db.scalar(select(Identity.id))
    if marker.exists() and marker.read_text(encoding="utf-8") == known:
        return
    if any(storage.projects_root.glob("*")) or db.scalar(select(Recording.id).limit(1)):
        raise InputError(
            f"The data folder {storage.root} does not belong with this database. Check "
            "SONGTREE_DATA_DIR and SONGTREE_DATABASE_URL. To move data, back it up and restore it."
        )
    identity = db.merge(Identity(id=known or uuid4().hex))
    marker.write_text(identity.id, encoding="utf-8")
