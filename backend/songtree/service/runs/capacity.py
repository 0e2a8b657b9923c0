"""Which waiting runs to start, so that one person's long runs never hold up another's short one."""

from collections import Counter
from collections.abc import Container

from sqlalchemy import select
from sqlalchemy.orm import Session

from songtree.service.db import now
from songtree.service.tables.runs import UNFINISHED, Run, Worker

RunKey = tuple[int, int]
"""A project's id and a run's."""

SLOTS = 3
"""How many runs one computer takes at once. They share its cores."""


def live_workers(db: Session) -> list[Worker]:
    return list(db.scalars(select(Worker).where(Worker.alive_until > now())))


def due(db: Session, slots: int, sent: Container[RunKey]) -> list[RunKey]:
    """The runs to send now. The last free slot is kept for someone who has nothing running."""
    query = select(Run.project_id, Run.id, Run.author, Run.state).where(Run.state.in_(UNFINISHED))
    load: Counter[str] = Counter()
    waiting = []
    for project_id, run_id, author, state in db.execute(query.order_by(Run.created_at)):
        if state == "running" or (project_id, run_id) in sent:
            load[author] += 1
        else:
            waiting.append(((project_id, run_id), author))
    chosen = []
    while waiting and load.total() < slots:
        key, author = min(waiting, key=lambda each: load[each[1]])
        if load[author] and load.total() == slots - 1:
            break
        waiting.remove((key, author))
        load[author] += 1
        chosen.append(key)
    return chosen
