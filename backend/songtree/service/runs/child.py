"""The process that computes one attempt of a run. It reads and writes files, never the database."""

import errno
import gc
import hashlib
import os
import shutil
import sys
import time
from contextlib import ExitStack, suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import mkdtemp
from threading import Thread

import psutil

from songtree.analysis.sharing import sharing
from songtree.errors import InputError
from songtree.progress import Progress, silent
from songtree.service.recordings.integrity import require_whole
from songtree.service.results.integrity import load_job, require_intact, write_checksums
from songtree.service.results.job import Job
from songtree.service.runs.kinds import request_of
from songtree.service.runs.kinds.kind import Work
from songtree.service.runs.status import SHARED_FOLDER, Status
from songtree.service.storage import ProjectFiles, flush

_LEADER_START_S = 10


def _reporter(folder: Path) -> Progress:
    last = Status()

    def report(stage: str, done: float) -> None:
        nonlocal last
        if stage != last.stage or done - last.progress >= 0.005:
            last = Status(stage=stage, progress=done)
            last.write(folder)

    return report


def _die_with(parent: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.3)
    os._exit(1)


def _shared_folder(folder: Path) -> Path:
    """Named after all that could change a last digit, so that only like computers share work."""
    from llvmlite.binding import get_host_cpu_features

    libraries = [version(name) for name in ("songtree", "numba", "numpy", "scipy")]
    kind = f"{libraries} {get_host_cpu_features().flatten()}"
    return folder / SHARED_FOLDER / hashlib.sha256(kind.encode()).hexdigest()[:16]


def _require_audio(files: ProjectFiles, job: Job) -> None:
    used = set(job.units["recording_id"].tolist())
    # A run that has no units works on whole recordings.
    require_whole(files, [each for each in job.inputs.sources if not used or each.id in used])


def _checked_job(files: ProjectFiles, run_id: int) -> Job:
    job = load_job(files, run_id)
    if parent := request_of(job.inputs.request).parent():
        require_intact(files, parent[0], job.inputs.parent_attempt, parent[1])
    _require_audio(files, job)
    return job


def _compute(files: ProjectFiles, job: Job, folder: Path, progress: Progress) -> str:
    return request_of(job.inputs.request).compute(Work(files, job, folder, progress))


def _lead(files: ProjectFiles, run_id: int, folder: Path, shared: bool) -> None:
    try:
        with ExitStack() as stack:
            if shared:
                _shared_folder(folder).mkdir(parents=True)
                stack.enter_context(sharing(_shared_folder(folder)))
            job = _checked_job(files, run_id)
            message = _compute(files, job, folder, _reporter(folder))
        # Once more, so that audio that changed on the way cannot pass for a result.
        _require_audio(files, job)
        shutil.rmtree(folder / SHARED_FOLDER, ignore_errors=True)
        write_checksums(folder)
        flush(folder)
    except Exception as error:
        Status(state="failed", message=_explain(error)[:2000]).write(folder)
        if not isinstance(error, InputError):
            raise
    else:
        Status(state="done", message=message).write(folder)


def _help(files: ProjectFiles, run_id: int, folder: Path) -> None:
    shared = _shared_folder(folder)
    deadline = time.monotonic() + _LEADER_START_S
    while not shared.is_dir() and time.monotonic() < deadline:
        time.sleep(0.05)
    # Errors are the leader's to report, and its folder vanishes when it ends.
    with suppress(InputError, OSError), sharing(shared):
        own = Path(mkdtemp(dir=shared))
        _compute(files, load_job(files, run_id), own, silent)


def main(part: str, root: str, run_id: str, attempt: str, parent_pid: str) -> None:
    Thread(target=_die_with, args=[psutil.Process(int(parent_pid))], daemon=True).start()
    files = ProjectFiles(Path(root))
    folder = files.attempt(int(run_id), int(attempt))
    if part == "help":
        _help(files, int(run_id), folder)
    else:
        _lead(files, int(run_id), folder, shared=part == "lead")


def _explain(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The computer ran out of memory. Try fewer recordings at a time."
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        return "The disk that holds songtree's data is full."
    return f"songtree met a fault of its own ({type(error).__name__}). Its log has the details."


if __name__ == "__main__":
    # Yield to the web server, so that pages stay quick while this uses every core.
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(5)
    # Collecting garbage while numba loads, and again at exit, would take a fifth of a small run.
    gc.set_threshold(50_000)
    main(*sys.argv[1:])
    gc.freeze()
