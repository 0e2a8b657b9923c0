from datetime import datetime
from typing import Any

from sqlalchemy import update
from sqlalchemy.orm import Mapped, Session, mapped_column

from songtree.errors import NotFoundError
from songtree.service.db import Base, InProject, now


class Project(Base):
    """One study: recordings, the units in them, labels, and the runs made on them."""

    __tablename__ = "projects"
    # Browsers cache pictures by project id, so an id is never used twice.
    __table_args__ = ({"sqlite_autoincrement": True},)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    display: Mapped[dict[str, Any] | None]
    """The spectrogram settings that people chose, or None to take them from the audio."""
    revision: Mapped[int] = mapped_column(default=0)
    """Rises with every change, which tells open pages to fetch again."""
    last_ids: Mapped[dict[str, int]] = mapped_column(default=dict)

    def new_ids(self, model: type[InProject], count: int = 1) -> range:
        """Ids that this project has never used. The project must be locked."""
        last = self.last_ids.get(model.__tablename__, 0)
        self.last_ids = {**self.last_ids, model.__tablename__: last + count}
        return range(last + 1, last + count + 1)


def missing_project(project_id: int) -> NotFoundError:
    """Reads the same whether the project is gone or is someone else's."""
    return NotFoundError(f"You have no project {project_id}. It may have been deleted.")


def find_project(session: Session, project_id: int) -> Project:
    project = session.get(Project, project_id, populate_existing=True)
    if project is None:
        raise missing_project(project_id)
    return project


def lock_project(session: Session, project_id: int) -> Project:
    """Make every other writer to this project wait until the session's transaction ends."""
    session.execute(
        update(Project).where(Project.id == project_id).values(revision=Project.revision + 1)
    )
    session.expire_all()
    return find_project(session, project_id)
