import shutil
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from songtree.accounts.access import Access, add_owner
from songtree.accounts.models import Member, Role, User
from songtree.audio.spectrogram import Display
from songtree.errors import InputError
from songtree.projects.archive import MAX_ARCHIVE_BYTES, SUFFIX, archive_members, unpack_project
from songtree.projects.display import display_of
from songtree.projects.models import Project, lock_project
from songtree.recordings.models import Recording
from songtree.runs.results import close_results
from songtree.units.models import Unit
from songtree.web.context import Caller, Db, Files, Observed, Owned, Site, Viewed
from songtree.web.downloads import binary, download_zip
from songtree.web.schemas import Body, Name, Reply
from songtree.web.uploads import RAW_BODY, Uploaded

router = APIRouter(prefix="/projects", tags=["projects"])


class ProjectIn(Body):
    name: Name


class ProjectOut(Reply):
    id: int
    name: str
    created_at: datetime
    revision: int
    """Rises with every change to the project."""
    role: Role
    """What the caller is in this project."""
    blind_set_id: int | None
    """The blind sample to which the caller is confined, if any."""


class ListedProject(Reply):
    id: int
    name: str
    created_at: datetime
    recordings: int
    units: int


def _shown(access: Access) -> ProjectOut:
    fields = {
        name: getattr(access.project, name) for name in ("id", "name", "created_at", "revision")
    }
    return ProjectOut(**fields, role=access.role, blind_set_id=access.blind_set_id)


def _found(db: Session, user: User | None, project: Project) -> ProjectOut:
    add_owner(db, user, project)
    db.commit()
    return _shown(Access(project, "owner"))


@router.get("")
def list_projects(db: Db, user: Caller) -> list[ListedProject]:
    """The caller's projects, newest first."""
    recordings = select(func.count()).where(Recording.project_id == Project.id, ~Recording.removed)
    units = select(func.count()).where(Unit.project_id == Project.id)
    query = select(
        Project.__table__,
        recordings.scalar_subquery().label("recordings"),
        units.scalar_subquery().label("units"),
    ).order_by(Project.id.desc())
    if user and not user.administrator:
        query = query.where(
            Project.id.in_(select(Member.project_id).filter_by(user_name=user.name))
        )
    return [ListedProject.model_validate(row) for row in db.execute(query)]


@router.post("", status_code=201)
def create_project(db: Db, user: Caller, body: ProjectIn) -> ProjectOut:
    project = Project(name=body.name)
    db.add(project)
    db.flush()
    return _found(db, user, project)


@router.post("/archive", status_code=201, openapi_extra=RAW_BODY, max_body_size=MAX_ARCHIVE_BYTES)
def import_archive(db: Db, site: Site, user: Caller, upload: Uploaded) -> ProjectOut:
    """Open an archive from any songtree installation as a new project. The body is the file."""
    return _found(db, user, unpack_project(db, site.storage, upload.path, upload.name))


@router.get("/{project_id}")
def get_project(access: Observed) -> ProjectOut:
    return _shown(access)


@router.patch("/{project_id}")
def rename_project(db: Db, project: Owned, body: ProjectIn) -> ProjectOut:
    lock_project(db, project.id).name = body.name
    db.commit()
    return _shown(Access(project, "owner"))


@router.delete("/{project_id}", status_code=204)
def delete_project(
    db: Db,
    project: Owned,
    files: Files,
    confirm: Annotated[str, Query(description="The project's name")],
) -> None:
    """Delete a project and all its files, for good."""
    if confirm.strip() != project.name:
        raise InputError("To delete the project, give its name exactly.")
    db.delete(project)
    db.commit()
    close_results()
    shutil.rmtree(files.root, ignore_errors=True)


@router.get("/{project_id}/archive", **binary("application/zip"))
def export_archive(site: Site, project: Viewed) -> Response:
    """The whole project, with its audio, runs and history."""
    return download_zip(project.name, SUFFIX, archive_members(site, project.id))


@router.get("/{project_id}/display")
def get_display(db: Db, access: Observed, files: Files) -> Display:
    """How this project's spectrograms are drawn: as chosen, or else as suits its sounds."""
    return display_of(db, files, access.project)


@router.put("/{project_id}/display")
def set_display(db: Db, project: Viewed, files: Files, body: Display | None = None) -> Display:
    """Without a body, go back to what suits the sounds."""
    lock_project(db, project.id).display = body.model_dump() if body else None
    db.commit()
    return display_of(db, files, project)
