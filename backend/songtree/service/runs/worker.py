"""The Celery side. It only carries ids; the runs table is the truth."""

import logging
import socket
from datetime import timedelta
from threading import Event, Thread
from uuid import uuid4

from celery import Celery, signals
from sqlalchemy import delete, or_
from sqlalchemy.exc import DBAPIError

from songtree.errors import InputError
from songtree.service.db import now
from songtree.service.installation import Installation
from songtree.service.runs.assisting import Assistant
from songtree.service.runs.capacity import live_workers
from songtree.service.runs.execution import execute
from songtree.service.runs.warming import warming
from songtree.service.schema import require_current
from songtree.service.settings import Settings
from songtree.service.tables.runs import Worker

logger = logging.getLogger(__name__)
_TICK_S = 0.25
_SOCKET_TIMEOUT_S = 5


def create_celery(settings: Settings) -> Celery:
    if not (settings.broker_url and settings.database_url):
        raise InputError("Workers need both SONGTREE_DATABASE_URL and SONGTREE_BROKER_URL.")
    celery = Celery("songtree", broker=settings.broker_url.get_secret_value())
    # Early acknowledgement, Celery's default, is deliberate: leases recover lost runs, while a late
    # one would run a task twice once it outlasts Redis's visibility timeout.
    celery.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=True,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={
            "max_retries": 0,
            "socket_connect_timeout": _SOCKET_TIMEOUT_S,
            "socket_timeout": _SOCKET_TIMEOUT_S,
        },
    )
    return celery


def work(site: Installation, slots: int) -> None:
    """Compute runs until told to stop, which hands the unfinished ones back to the queue."""
    celery = create_celery(site.settings)
    require_current(site.engine)
    stop, assistant = Event(), Assistant(site)

    def execute_run(project_id: int, run_id: int) -> None:
        with assistant.called_away():
            execute(site, project_id, run_id, stop)

    celery.task(execute_run, name="execute", shared=False)
    beat = Thread(target=_stay_alive, args=(site, slots, assistant, stop), daemon=True)
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_ready.connect(lambda **_: beat.start(), weak=False)
    signals.worker_shutting_down.connect(lambda **_: stop.set(), weak=False)
    # Threads suffice, since each task only watches a child process.
    pool = ["--pool", "threads", "--concurrency", str(slots)]
    try:
        with warming():
            celery.worker_main(["--quiet", "worker", *pool, "--without-gossip", "--without-mingle"])
    finally:
        stop.set()
        if beat.is_alive():
            beat.join()


def _stay_alive(site: Installation, slots: int, assistant: Assistant, stop: Event) -> None:
    me = f"{socket.gethostname()} {uuid4().hex}"
    lease = timedelta(seconds=site.settings.lease_s)
    renew_at = now()
    while not stop.wait(_TICK_S):
        try:
            with site.sessions.begin() as db:
                if now() >= renew_at:
                    db.merge(Worker(id=me, slots=slots, alive_until=now() + lease))
                    renew_at = now() + lease / 4
                assistant.look_for_work(db)
        except (DBAPIError, OSError) as error:
            logger.warning("Could not report to the database or start a helper: %s", error)
    assistant.dismiss()
    with site.sessions.begin() as db:
        db.execute(delete(Worker).where(or_(Worker.id == me, Worker.alive_until < now())))


def alive_here(site: Installation) -> bool:
    """Whether a worker on this host, or in this container, is reporting to the database."""
    with site.sessions() as db:
        return any(each.id.startswith(f"{socket.gethostname()} ") for each in live_workers(db))
