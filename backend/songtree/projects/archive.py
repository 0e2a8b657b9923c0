"""A whole project as one zip file that another installation opens.

`songtree.json` holds the format's version and the project. `tables/` holds each table, one JSON
row a line. `audio/` holds the original recordings by hash, and `runs/` each run's folder.
"""

import hashlib
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, get_args, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, create_model
from sqlalchemy import Column, ColumnDefault, insert, select
from sqlalchemy.exc import DataError, IntegrityError
from sqlalchemy.orm import Session

from songtree.audio.decoding import admit
from songtree.audio.spectrogram import Display
from songtree.db import Base, InProject, begin_snapshot
from songtree.errors import InputError, explain
from songtree.history.editor import Row, batches
from songtree.history.models import Edit
from songtree.installation import Installation
from songtree.projects.models import Project, find_project
from songtree.recordings.models import Recording
from songtree.runs.job import Job, RunRequest
from songtree.runs.models import UNFINISHED, Run
from songtree.storage import ProjectFiles, Storage, flush
from songtree.tables import PROJECT_TABLES
from songtree.web.downloads import Member, pieces
from songtree.web.schemas import MAX_ID, Name

FORMAT = 2
SUFFIX = ".songtree"
MAX_ARCHIVE_BYTES = 2**40
MAX_EXPANSION = 100
"""Times its own size, with 64 MiB to spare for small archives."""
MAX_MEMBERS = 1_000_000
_MAX_LINE_BYTES = 2**29
_MANIFEST = "songtree.json"
_RUN_FILE = re.compile(r"runs/[0-9]+/(attempt-[0-9]+/)?[\w-]+\.(json|npy|npz)", re.ASCII)
_FIRST_TABLES = [
    *("recordings", "units", "dismissals", "label_sets", "label_types", "labels"),
    *("passages", "runs", "cluster_names", "cuts", "edits"),
]
_REQUEST: TypeAdapter[RunRequest] = TypeAdapter(RunRequest)


class Stamp(BaseModel):
    format: int


class Manifest(Stamp):
    written_by: str
    name: Name
    created_at: datetime
    display: Display | None
    last_ids: dict[str, Annotated[int, Field(ge=0, le=MAX_ID // 2)]]
    tables: list[str] = _FIRST_TABLES
    """Those that its writer knew. A table that came later is empty in it."""


@cache
def row_model(model: type[Base]) -> type[BaseModel]:
    """Checks and serialises a table's rows by the types that its class declares."""
    hints = get_type_hints(model)
    fields: dict[str, Any] = {
        column.name: (get_args(hints[column.name])[0], _when_absent(column))
        for column in Base.metadata.tables[model.__tablename__].c
        if column.name != "project_id"
    }
    config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", allow_inf_nan=False)
    return create_model(model.__name__, __config__=config, **fields)


def _when_absent(column: Column[Any]) -> Any:
    """What a row holds that was written before this column existed."""
    if not isinstance(default := column.default, ColumnDefault):
        return None if column.nullable else ...
    return Field(default_factory=lambda: default.arg(None)) if default.is_callable else default.arg


def _table_file(model: type[InProject]) -> str:
    return f"tables/{model.__tablename__}.jsonl"


def archive_members(site: Installation, project_id: int) -> Iterator[Member]:
    files = site.storage.project(project_id)
    with site.storage.scratch() as folder:
        with site.sessions() as db:
            begin_snapshot(db)
            project = find_project(db, project_id)
            fields = {name: getattr(project, name, None) for name in Manifest.model_fields}
            fields["tables"] = [model.__tablename__ for model in PROJECT_TABLES]
            manifest = Manifest(**fields | {"format": FORMAT, "written_by": version("songtree")})
            for model in PROJECT_TABLES:
                _dump(db, project_id, model, folder / model.__tablename__)
            hashes = db.scalars(select(Recording.sha256).filter_by(project_id=project_id)).all()
            paths = [files.original(sha256) for sha256 in hashes]
            for run in db.scalars(select(Run).filter_by(project_id=project_id)):
                paths += files.run(run.id).glob("*")
                if run.state == "done":
                    paths += files.attempt(run.id, run.attempt).rglob("*")
        yield _MANIFEST, [manifest.model_dump_json(indent=2).encode()]
        for model in PROJECT_TABLES:
            yield _table_file(model), pieces(folder / model.__tablename__)
        for path in paths:
            name = path.relative_to(files.root).as_posix()
            if name.startswith("audio/") or _RUN_FILE.fullmatch(name):
                yield name, pieces(path)


def _dump(db: Session, project_id: int, model: type[InProject], path: Path) -> None:
    table = Base.metadata.tables[model.__tablename__]
    query = select(table).where(table.c.project_id == project_id).order_by(*table.primary_key)
    with path.open("wb") as file:
        for row in db.execute(query, execution_options={"yield_per": 200}).mappings():
            file.write(row_model(model).model_validate(row).model_dump_json().encode() + b"\n")


def unpack_project(
    db: Session, storage: Storage, path: Path, name: str, project_id: int | None = None
) -> Project:
    """Make a new project from an archive, all of it or nothing. The caller commits."""
    try:
        with zipfile.ZipFile(path) as archive, storage.scratch() as folder:
            _check_size(archive, path.stat().st_size, shutil.disk_usage(folder).free)
            manifest = _manifest(archive)
            staged = ProjectFiles(folder / "project")
            _unpack(archive, staged)
            flush(staged.root)
            project = Project(
                id=project_id, **manifest.model_dump(exclude={"format", "written_by", "tables"})
            )
            db.add(project)
            db.flush()
            for model in (each for each in PROJECT_TABLES if each.__tablename__ in manifest.tables):
                for rows in batches(_rows(archive, model)):
                    owned = [row | {"project_id": project.id} for row in rows]
                    db.execute(insert(Base.metadata.tables[model.__tablename__]), owned)
            home = storage.project(project.id).root
            home.parent.mkdir(parents=True, exist_ok=True)
            # Only an import that was killed before its commit can have left this folder.
            shutil.rmtree(home, ignore_errors=True)
            staged.root.rename(home)
            return project
    except InputError as error:
        cause = str(error)
    except ValidationError as error:
        cause = f"Its contents are damaged ({explain(error.errors())})."
    except (IntegrityError, DataError, OverflowError):
        cause = "Its tables do not fit together."
    except KeyError as error:
        cause = f"It is incomplete, or is not a songtree archive. {error.args[0]}."
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError):
        cause = "It is not a songtree archive, or it was damaged or cut short."
    db.rollback()
    raise InputError(f"{name} cannot be opened. {cause}")


def _check_size(archive: zipfile.ZipFile, packed_bytes: int, free_bytes: int) -> None:
    # `zipfile` never gives more of a member than its declared size.
    unpacked_bytes = sum(member.file_size for member in archive.infolist())
    if len(archive.infolist()) > MAX_MEMBERS:
        raise InputError(f"It holds more than {MAX_MEMBERS:,} files.")
    if unpacked_bytes > MAX_EXPANSION * packed_bytes + 2**26:
        raise InputError(f"It would expand to more than {MAX_EXPANSION} times its size.")
    if unpacked_bytes > free_bytes:
        raise InputError(f"It needs {unpacked_bytes / 1e9:.1f} GB, more than the disk has free.")


def _manifest(archive: zipfile.ZipFile) -> Manifest:
    with archive.open(_MANIFEST) as file:
        text = file.read(2**20)
    if Stamp.model_validate_json(text).format > FORMAT:
        raise InputError("A newer songtree wrote it. Update songtree, and try again.")
    return Manifest.model_validate_json(text)


def _rows(archive: zipfile.ZipFile, model: type[InProject]) -> Iterator[Row]:
    with archive.open(_table_file(model)) as file:
        for line in iter(partial(file.readline, _MAX_LINE_BYTES), b""):
            row = row_model(model).model_validate_json(line).model_dump()
            if model is Run:
                _REQUEST.validate_python(row["request"])
                if row["state"] in UNFINISHED:
                    row["state"] = "cancelled"
            if model is Edit:
                _check_steps(row["steps"])
            yield row


def _check_steps(steps: bytes) -> None:
    """An edit's rows are compressed inside the archive, so they could expand once more."""
    stream, allowed = zlib.decompressobj(), 3 * MAX_EXPANSION * len(steps) + 2**20
    while piece := stream.decompress(steps, 2**20):
        steps, allowed = stream.unconsumed_tail, allowed - len(piece)
        if allowed < 0:
            raise InputError("Its history would expand far more than a real one does.")


def _unpack(archive: zipfile.ZipFile, files: ProjectFiles) -> None:
    files.root.mkdir()
    archive.extractall(
        files.root, [name for name in archive.namelist() if _RUN_FILE.fullmatch(name)]
    )
    for run in _rows(archive, Run):
        try:
            Job.load(files, run["id"])
            if run["state"] == "done":
                next(files.attempt(run["id"], run["attempt"]).iterdir())
        except (OSError, ValueError, StopIteration):
            raise InputError(f"The files of run {run['id']} are missing or damaged.") from None
    for row in _rows(archive, Recording):
        original, decoded = files.original(row["sha256"]), files.decoded(row["sha256"])
        archive.extract(f"audio/{original.name}", files.root)
        with original.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != row["sha256"]:
                raise InputError(f"The audio of {row['name']} has been altered.")
        # Rows and runs say which file to read, and this version may decide otherwise than theirs.
        audio = admit(original, row["name"], decoded)
        if row["decoded"] and audio.path == original:
            shutil.copyfile(original, decoded)
