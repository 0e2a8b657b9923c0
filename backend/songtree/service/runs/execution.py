"""Computing one run in a child process, under a lease. Threads and Celery both call this."""

import logging
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from threading import Event

from sqlalchemy.exc import OperationalError

from songtree.errors import NotFoundError
from songtree.service.db import now
from songtree.service.installation import Installation
from songtree.service.runs.lease import Lease, claim
from songtree.service.runs.publishing import publish
from songtree.service.runs.status import SHARED_FOLDER, Part, Status

logger = logging.getLogger(__name__)
_TICK_S = 0.2
_ONE_BLAS_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def execute(site: Installation, project_id: int, run_id: int, stop: Event | None = None) -> None:
    """Compute a run if it is still queued. Setting `stop` hands it back for a later start."""
    with site.sessions.begin() as session:
        lease = claim(session, project_id, run_id, site.settings.lease_s)
    if lease is None:
        return
    files = site.storage.project(project_id)
    folder = files.attempt(run_id, lease.attempt)
    for earlier in range(1, lease.attempt):
        shutil.rmtree(files.attempt(run_id, earlier), ignore_errors=True)
    try:
        folder.mkdir()
        status = _supervise(site, lease, folder, stop or Event())
    except OSError as error:
        status = Status(state="failed", message=f"The run could not start: {error.strerror}.")
    shutil.rmtree(folder / SHARED_FOLDER, ignore_errors=True)
    outcome = status.state if status else "given up"
    logger.info("run ended", extra={**vars(lease), "outcome": outcome})
    if status and status.state == "done":
        with suppress(NotFoundError):
            if publish(site, lease, status):
                return
    # First, since on a full disk the database needs the room to record the failure.
    shutil.rmtree(folder, ignore_errors=True)
    if status and status.state == "failed":
        with site.sessions.begin() as session:
            lease.write(session, state="failed", message=status.message, finished_at=now())


def start_child(site: Installation, lease: Lease, part: Part) -> subprocess.Popen[bytes]:
    root = site.storage.project(lease.project_id).root
    # -P keeps the working folder, which may hold anything, off the child's import path.
    command = [sys.executable, "-P", "-m", "songtree.service.runs.child", part, str(root)]
    command += [str(lease.run_id), str(lease.attempt), str(os.getpid())]
    # In a process group of its own, so that Ctrl+C hands the run back instead of failing it.
    # Not in a session of its own, where Linux would ignore its lower priority.
    return subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        env=os.environ | _ONE_BLAS_THREAD,
        process_group=0,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def _supervise(site: Installation, lease: Lease, folder: Path, stop: Event) -> Status | None:
    """The child's last word, or None if the run is no longer ours."""
    with start_child(site, lease, "lead" if site.settings.broker_url else "alone") as child:
        try:
            while child.poll() is None:
                if not _renew(site, lease, Status.read(folder)):
                    return None
                with suppress(subprocess.TimeoutExpired):
                    child.wait(_TICK_S)
                if stop.is_set():
                    with site.sessions.begin() as session:
                        lease.write(session, state="queued", stage="Interrupted; starting again")
                    return None
        finally:
            child.kill()
    status = Status.read(folder)
    if status.state == "running":
        message = (
            f"The computation was stopped from outside (exit code {child.returncode}). "
            "The computer may have run out of memory or disk space."
        )
        return Status(state="failed", message=message)
    return status


def _renew(site: Installation, lease: Lease, status: Status) -> bool:
    until = now() + timedelta(seconds=site.settings.lease_s)
    said = {"stage": status.stage, "progress": status.progress}
    try:
        with site.sessions.begin() as session:
            return lease.write(
                session, lease_until=until, **(said if status.state == "running" else {})
            )
    except OperationalError as error:
        # Keep computing through a database restart; the next renewal says if the run is still ours.
        logger.warning("Could not renew the lease of run %d: %s", lease.run_id, error.orig)
        return True
