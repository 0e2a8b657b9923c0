"""Keeping PostgreSQL's statistics true while a transaction adds many rows.

Autovacuum cannot see those rows, so it may record a large table as empty. Every index that starts
with the project then looks equally good, and each foreign-key check may walk the whole project.
ANALYZE inside the transaction does see them, and keeps autovacuum off the table until the commit.
"""

from collections import Counter
from typing import Any

from sqlalchemy import Connection, Engine, Insert, event

_MANY_ROWS = 2000
_BULK_LOCK = 0x736F6E67


def keep_statistics(engine: Engine) -> None:
    event.listen(engine, "begin", _start_counting)
    event.listen(engine, "after_execute", _count)


def _start_counting(connection: Connection) -> None:
    connection.info["added"] = Counter()


def _count(connection: Connection, statement: Any, rows: list[Any], *_rest: Any) -> None:
    if not isinstance(statement, Insert):
        return
    added, table = connection.info["added"], statement.table.name
    before = added[table]
    added[table] += len(rows)
    # Each time that their number has doubled.
    if (added[table] // _MANY_ROWS).bit_length() > (before // _MANY_ROWS).bit_length():
        # One at a time, as two that took the tables in different orders would deadlock.
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_BULK_LOCK})")
        connection.exec_driver_sql(f"ANALYZE {table}")
