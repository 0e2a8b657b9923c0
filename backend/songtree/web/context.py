"""What a route asks for: the database, the project, its files, and an editor."""

from collections.abc import Iterator
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends, Header, Request
from sqlalchemy.orm import Session

from songtree.history.editor import Editor
from songtree.installation import Installation
from songtree.projects.models import Project, find_project
from songtree.runs.delivery import Delivery
from songtree.storage import ProjectFiles
from songtree.web.schemas import Id


async def _installation(request: Request) -> Installation:
    installation: Installation = request.app.state.installation
    return installation


Site = Annotated[Installation, Depends(_installation)]


async def _delivery(request: Request) -> Delivery:
    delivery: Delivery = request.app.state.delivery
    return delivery


Deliveries = Annotated[Delivery, Depends(_delivery)]


def _session(site: Site) -> Iterator[Session]:
    with site.sessions() as session:
        yield session


Db = Annotated[Session, Depends(_session)]


async def _author(
    x_author: Annotated[
        str, Header(max_length=600, description="Who is working, percent-encoded")
    ] = "",
) -> str:
    return "".join(filter(str.isprintable, unquote(x_author))).strip() or "Unnamed"


Author = Annotated[str, Depends(_author)]


def _project(db: Db, project_id: Id) -> Project:
    return find_project(db, project_id)


Viewed = Annotated[Project, Depends(_project)]


async def _files(site: Site, project: Viewed) -> ProjectFiles:
    return site.storage.project(project.id)


Files = Annotated[ProjectFiles, Depends(_files)]


async def _editor(db: Db, project: Viewed, author: Author) -> Editor:
    return Editor(db, project.id, author)


Editing = Annotated[Editor, Depends(_editor)]
