"""Whether a run's folder is still as the run left it."""

import json
import zipfile
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from songtree.audio.files import sha256_of
from songtree.errors import InputError
from songtree.service.results.job import DICTIONARY_FILE, MATCHES_FILE, VERSIONS_FILE, Job
from songtree.service.storage import ProjectFiles

if TYPE_CHECKING:
    from songtree.service.tables.runs import Run

_CHECKSUMS = "checksums.json"
_SUFFIXES = (".json", ".npy", ".npz")
_Stamps = tuple[tuple[str, int, int], ...]
"""Each file's name, size and time."""


class DamagedError(InputError):
    def __init__(self, run_id: int) -> None:
        super().__init__(
            f"The results of run {run_id} are missing or damaged. Units and labels are not "
            "affected. Start the run again to get them back."
        )


def _contents(folder: Path) -> dict[str, Path]:
    """An attempt's results and its run's inputs, by their names in the run's folder."""
    found = [*folder.parent.iterdir(), *folder.iterdir()]
    return {
        path.relative_to(folder.parent).as_posix(): path
        for path in sorted(found)
        if path.suffix in _SUFFIXES
    }


def write_checksums(folder: Path) -> None:
    """Files that are older than their checksums are then taken on trust."""
    (folder / _CHECKSUMS).unlink(missing_ok=True)
    sums = {name: sha256_of(path) for name, path in _contents(folder).items()}
    (folder / _CHECKSUMS).write_text(json.dumps(sums), encoding="utf-8")


def load_job(files: ProjectFiles, run_id: int) -> Job:
    try:
        return Job.load(files, run_id)
    except Exception as error:
        raise InputError(
            f"What run {run_id} was given is missing or damaged. Start it again."
        ) from error


def is_damaged(files: ProjectFiles, run: "Run", *, thorough: bool = False) -> bool:
    """Unless `thorough`, a file that nothing has written to since the run is taken on trust."""
    # The units that a search found are in the database, and nothing reads its folder again.
    if run.state != "done" or run.kind == "segment":
        return False
    return not _is_intact(files, run.id, run.attempt, run.kind, thorough=thorough)


def require_intact(files: ProjectFiles, run_id: int, attempt: int, kind: str) -> None:
    if not _is_intact(files, run_id, attempt, kind, thorough=False):
        raise DamagedError(run_id)


def _is_intact(
    files: ProjectFiles, run_id: int, attempt: int, kind: str, *, thorough: bool
) -> bool:
    try:
        found = {
            name: path.stat() for name, path in _contents(files.attempt(run_id, attempt)).items()
        }
        stamps = tuple((name, each.st_size, each.st_mtime_ns) for name, each in found.items())
        test = _holds.__wrapped__ if thorough else _holds
        return test(files, run_id, attempt, kind, stamps, thorough)
    except OSError:
        return False


@lru_cache(maxsize=4096)
def _holds(
    files: ProjectFiles, run_id: int, attempt: int, kind: str, stamps: _Stamps, thorough: bool
) -> bool:
    home, folder = files.run(run_id), files.attempt(run_id, attempt)
    times = {name: time for name, _, time in stamps}
    sealed_at = times.get(f"{folder.name}/{_CHECKSUMS}", 0)
    try:
        sums = json.loads((folder / _CHECKSUMS).read_bytes())
    except (FileNotFoundError, ValueError):
        return _all_opens(files, run_id, folder, kind)
    return all(
        name in times
        and ((times[name] < sealed_at and not thorough) or sha256_of(home / name) == sha256)
        for name, sha256 in sums.items()
    )


def _all_opens(files: ProjectFiles, run_id: int, folder: Path, kind: str) -> bool:
    """For results that have no checksums: those of version 0.1, and imported dictionaries."""
    from songtree.pipeline.dictionary import Matches
    from songtree.pipeline.result import Clustering

    try:
        Job.load(files, run_id)
        if kind == "cluster":
            Clustering.load(folder)
            json.loads((folder / VERSIONS_FILE).read_bytes())
        elif kind == "match":
            Matches.model_validate_json((folder / MATCHES_FILE).read_bytes())
        else:
            path = folder / DICTIONARY_FILE if kind == "dictionary" else next(folder.glob("*.npz"))
            with zipfile.ZipFile(path) as arrays:
                return arrays.testzip() is None
    except Exception:
        # NumPy, zipfile and pydantic have a dozen ways between them to say that a file is bad.
        return False
    return True
