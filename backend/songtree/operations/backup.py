"""A whole installation as a folder: each project's archive, and `backup.json` for the accounts."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel
from sqlalchemy import insert, select, text

from songtree.accounts.models import User
from songtree.db import Base
from songtree.errors import InputError, NotFoundError
from songtree.installation import Installation
from songtree.operations.schema import require_current
from songtree.projects.archive import SUFFIX, archive_members, row_model, unpack_project
from songtree.projects.models import Project
from songtree.tables import ACCOUNT_TABLES
from songtree.web.downloads import zip_stream

_INDEX = "backup.json"


class _Index(BaseModel):
    projects: list[int]
    tables: dict[str, list[dict[str, Any]]]


def back_up(site: Installation, folder: Path) -> int:
    """Safe while the server runs. The folder appears only once it is whole. Counts the projects."""
    require_current(site.engine)
    if folder.exists():
        raise InputError(f"{folder} already exists. Name a new folder for the backup.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f"{folder.name}.unfinished-", dir=folder.parent) as scratch:
        staged = Path(scratch, "backup")
        staged.mkdir(mode=0o700)
        with site.sessions() as db:
            project_ids = db.scalars(select(Project.id).order_by(Project.id)).all()
        saved = [each for each in project_ids if _save_project(site, each, staged)]
        with site.sessions() as db:
            # Accounts are never deleted, so reading them last finds all that the others refer to.
            tables = {
                model.__tablename__: [
                    dict(row) for row in db.execute(select(model.__table__)).mappings()
                ]
                for model in reversed(ACCOUNT_TABLES)
            }
        tables["members"] = [row for row in tables["members"] if row["project_id"] in saved]
        index = _Index(projects=saved, tables=tables)
        (staged / _INDEX).write_text(index.model_dump_json(), encoding="utf-8")
        staged.rename(folder)
    return len(saved)


def _save_project(site: Installation, project_id: int, folder: Path) -> bool:
    """False for a project that was deleted while the backup was being made."""
    path = folder / f"{project_id}{SUFFIX}"
    try:
        with path.open("wb") as file:
            file.writelines(zip_stream(archive_members(site, project_id)))
    except NotFoundError:
        path.unlink()
        return False
    return True


def restore(site: Installation, folder: Path) -> int:
    """Into an empty installation: everything, or nothing. Counts the projects."""
    if not (folder / _INDEX).is_file():
        raise InputError(f"{folder} is not a songtree backup: it has no {_INDEX}.")
    index = _Index.model_validate_json((folder / _INDEX).read_bytes())
    projects_root = site.storage.projects_root
    with site.held(), site.sessions() as db:
        has_files = projects_root.exists() and any(projects_root.iterdir())
        if has_files or db.scalar(select(Project.id)) or db.scalar(select(User.name)):
            raise InputError("This installation already has data. Restore into an empty one.")
        try:
            for project_id in index.projects:
                path = folder / f"{project_id}{SUFFIX}"
                unpack_project(db, site.storage, path, path.name, project_id)
            for model in ACCOUNT_TABLES:
                for row in index.tables.get(model.__tablename__, []):
                    values = row | row_model(model).model_validate(row).model_dump()
                    db.execute(insert(Base.metadata.tables[model.__tablename__]), values)
            if site.engine.dialect.name == "postgresql":
                db.execute(text("SELECT setval('projects_id_seq', max(id)) FROM projects"))
            db.commit()
        except BaseException:
            shutil.rmtree(projects_root, ignore_errors=True)
            raise
    return len(index.projects)
