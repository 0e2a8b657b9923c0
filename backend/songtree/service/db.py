"""The database connection, and the base of the tables."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, ClassVar, TypeVar

from sqlalchemy import (
    JSON,
    URL,
    DateTime,
    Dialect,
    Double,
    Engine,
    ForeignKey,
    ForeignKeyConstraint,
    MetaData,
    Text,
    TypeDecorator,
    create_engine,
    event,
    make_url,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from songtree.errors import InputError, NotFoundError
from songtree.service.settings import Settings
from songtree.service.statistics import keep_statistics


def now() -> datetime:
    return datetime.now(UTC)


class UtcTime(TypeDecorator[datetime]):
    """Stored without a zone, so that SQLite and PostgreSQL give back the same value."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(referred_table_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: Text,
        float: Double,
        datetime: UtcTime,
        list[int]: JSON(none_as_null=True),
        dict[str, int]: JSON,
        dict[str, str]: JSON,
        dict[str, Any]: JSON(none_as_null=True),
    }


class Identity(Base):
    """One row, whose id is also written in the data folder that goes with this database."""

    __tablename__ = "identity"

    id: Mapped[str] = mapped_column(primary_key=True)


class InProject(Base):
    """A row that belongs to one project.

    The project is part of the primary key, so a row cannot be reached through another project, and
    it keeps its id when the project moves to another installation.
    """

    __abstract__ = True

    project_id: Mapped[int] = mapped_column(
        ForeignKey("projects.id", ondelete="CASCADE"), primary_key=True, sort_order=-1
    )


def refers(column: str, table: str, *, cascade: bool = False) -> ForeignKeyConstraint:
    """A reference to a row of `table` in the same project."""
    return ForeignKeyConstraint(
        ["project_id", column],
        [f"{table}.project_id", f"{table}.id"],
        ondelete="CASCADE" if cascade else None,
    )


Owned = TypeVar("Owned", bound=InProject)


def find(session: Session, model: type[Owned], project_id: int, row_id: int) -> Owned:
    row = session.get(model, (project_id, row_id), populate_existing=True)
    if row is None:
        noun = model.__tablename__.removesuffix("s").replace("_", " ")
        raise NotFoundError(f"This project has no {noun} {row_id}. It may have been deleted.")
    return row


def begin_snapshot(session: Session) -> None:
    """Have all that a new session reads come from one moment, without holding up writers."""
    if session.get_bind().dialect.name == "sqlite":
        session.connection().exec_driver_sql("BEGIN")
    else:
        session.connection(execution_options={"isolation_level": "REPEATABLE READ"})


@contextmanager
def savepoint(session: Session) -> Iterator[None]:
    """An error undoes what this block did, and leaves the rest of the transaction."""
    driver = session.connection().connection.driver_connection
    # Python's driver begins only before a write, and the end of a lone savepoint would commit.
    if isinstance(driver, sqlite3.Connection) and not driver.in_transaction:
        session.connection().exec_driver_sql("BEGIN IMMEDIATE")
    with session.begin_nested():
        yield


def is_disk_full(error: DBAPIError) -> bool:
    """Of SQLite, which shares its disk with the audio."""
    code = getattr(error.orig, "sqlite_errorname", "")
    return code in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "SQLITE_IOERR_WRITE")


def is_damage(error: DBAPIError) -> bool:
    code: str = getattr(error.orig, "sqlite_errorname", "")
    return code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def explain_failure(error: DBAPIError, url: URL) -> str:
    """A sentence for whoever runs the server. It never holds the password."""
    said = str(error.orig).partition("\n")[0].rpartition("FATAL:")[2].strip().rstrip(".")
    if url.password:
        said = said.replace(url.password, "***")
    if url.get_backend_name() == "sqlite":
        if is_damage(error):
            return (
                f"The database {url.database} is damaged. Keep a copy of the data folder, and "
                "restore your last backup into an empty one."
            )
        if is_disk_full(error):
            return f"The disk that holds {url.database} is full. Free a few megabytes on it."
        return f"The database {url.database} cannot be used: {said}."
    where = f"The PostgreSQL server at {url.host or 'localhost'}:{url.port or 5432}"
    if isinstance(error, OperationalError) and not re.search("FATAL:|fe_sendauth", str(error.orig)):
        return (
            f"{where} is not answering ({said.rpartition('failed: ')[2]}). "
            "Check that it is running, and SONGTREE_DATABASE_URL."
        )
    return f"{where} refused: {said.rpartition('failed: ')[2]}. Check SONGTREE_DATABASE_URL."


def _parse_url(text: str) -> URL:
    """No part of a faulty URL is shown, since any part of it could be the password."""
    refusal = InputError(
        "SONGTREE_DATABASE_URL must look like postgresql://user:password@host:5432/database. "
        "Write an @ in the password as %40."
    )
    try:
        url = make_url(text.strip())
    except (ArgumentError, ValueError):
        raise refusal from None
    if url.drivername == "sqlite":
        return url
    is_ours = url.drivername in ("postgres", "postgresql", "postgresql+psycopg")
    if not is_ours or re.search("://[^:]*:[^@]*@.*@", text):
        raise refusal
    return url.set(drivername="postgresql+psycopg", query={"connect_timeout": "10", **url.query})


def connect(settings: Settings) -> Engine:
    if settings.database_url:
        url = _parse_url(settings.database_url.get_secret_value())
    else:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        url = URL.create("sqlite", database=str(settings.data_dir / "songtree.sqlite"))
    # More connections than the server has request threads, so that no request waits for one.
    engine = create_engine(url, pool_pre_ping=True, pool_size=10, max_overflow=60)
    if engine.dialect.name == "sqlite":
        event.listen(engine, "connect", _prepare_sqlite)
    else:
        keep_statistics(engine)
    return engine


def _prepare_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    # Importing a million rows holds the write lock for about a minute.
    for pragma in ("busy_timeout = 600000", "journal_mode = WAL", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
