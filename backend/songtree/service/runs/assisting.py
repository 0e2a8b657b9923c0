"""A worker with no run of its own takes pieces of someone else's (see `analysis.sharing`)."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock

from sqlalchemy import select
from sqlalchemy.orm import Session

from songtree.service.installation import Installation
from songtree.service.runs.execution import start_child
from songtree.service.runs.lease import Lease
from songtree.service.tables.runs import Run


class Assistant:
    """It holds no lease and publishes nothing, so it can be dropped at any moment."""

    def __init__(self, site: Installation) -> None:
        self._site = site
        self._lock = RLock()
        self._own_runs = 0
        self._helping: tuple[Lease, subprocess.Popen[bytes]] | None = None
        self._helped: set[Lease] = set()

    @contextmanager
    def called_away(self) -> Iterator[None]:
        """For as long as this worker computes a run of its own."""
        with self._lock:
            self._own_runs += 1
            self._helped -= {self._helping[0]} if self._helping else set()
            self.dismiss()
        try:
            yield
        finally:
            with self._lock:
                self._own_runs -= 1

    def dismiss(self) -> None:
        with self._lock:
            if self._helping:
                self._helping[1].kill()
                self._helping[1].wait()
            self._helping = None

    def look_for_work(self, db: Session) -> None:
        query = select(Run.project_id, Run.id, Run.attempt).filter_by(state="running")
        rows = db.execute(query.where(Run.kind != "segment").order_by(Run.started_at))
        running = [Lease(*row) for row in rows]
        with self._lock:
            if self._helping and self._helping[0] in running and self._helping[1].poll() is None:
                return
            self.dismiss()
            self._helped &= set(running)
            lease = next((each for each in running if each not in self._helped), None)
            if lease and not self._own_runs:
                self._helping = lease, start_child(self._site, lease, "help")
                self._helped.add(lease)
