"""What a route asks for: the database, the project, its files, and an editor."""

from collections.abc import Iterator
from typing import Annotated
from urllib.parse import unquote

from fastapi import Depends, Header, Request
from sqlalchemy.orm import Session

from songtree.errors import ForbiddenError
from songtree.service.access import Access, access_to
from songtree.service.editor import Editor
from songtree.service.installation import Installation
from songtree.service.storage import ProjectFiles
from songtree.service.tables.accounts import User
from songtree.service.tables.projects import Project
from songtree.service.web.schemas import Id


async def _installation(request: Request) -> Installation:
    installation: Installation = request.app.state.installation
    return installation


Site = Annotated[Installation, Depends(_installation)]


def _session(site: Site) -> Iterator[Session]:
    with site.sessions() as session:
        yield session


Db = Annotated[Session, Depends(_session, scope="function")]


async def _caller(request: Request) -> User | None:
    user: User | None = request.scope["user"]
    return user


Caller = Annotated[User | None, Depends(_caller)]
"""None where there are no accounts. With accounts, `SignInGate` has turned strangers away."""


async def _signed_in(user: Caller) -> User:
    if user is None:
        raise ForbiddenError("This songtree has no accounts.")
    return user


SignedIn = Annotated[User, Depends(_signed_in)]


async def _author(
    user: Caller,
    x_author: Annotated[
        str, Header(max_length=600, description="Without accounts: who works, percent-encoded")
    ] = "",
) -> str:
    given = "".join(filter(str.isprintable, unquote(x_author))).strip()
    return user.name if user else given or "Unnamed"


Author = Annotated[str, Depends(_author)]


def _access(request: Request, db: Db, user: Caller, project_id: Id) -> Access:
    access = access_to(db, user, project_id)
    access.require("viewer" if request.method == "GET" else "annotator")
    return access


Observed = Annotated[Access, Depends(_access)]
"""Lets blind observers in too, so a route that asks for it must hide what they may not see."""


async def _viewed(access: Observed) -> Project:
    access.require_sight()
    return access.project


Viewed = Annotated[Project, Depends(_viewed)]
"""For any member to GET, and for annotators and owners with any other method."""


async def _owned(access: Observed) -> Project:
    access.require("owner")
    return access.project


Owned = Annotated[Project, Depends(_owned)]


async def _files(site: Site, access: Observed) -> ProjectFiles:
    return site.storage.project(access.project.id)


Files = Annotated[ProjectFiles, Depends(_files)]


async def _editor(db: Db, project: Viewed, author: Author) -> Editor:
    return Editor(db, project.id, author)


Editing = Annotated[Editor, Depends(_editor)]
