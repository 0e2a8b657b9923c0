"""What one person may do in one project."""

from dataclasses import dataclass
from typing import get_args

from sqlalchemy import select
from sqlalchemy.orm import Session

from songtree.errors import ForbiddenError
from songtree.service.tables.accounts import Member, Role, User
from songtree.service.tables.labels import LabelSet
from songtree.service.tables.projects import Project, find_project, missing_project
from songtree.service.tables.units import Unit

_RANKS = get_args(Role)


@dataclass(frozen=True)
class Access:
    project: Project
    role: Role
    blind_set_id: int | None = None

    def require(self, role: Role) -> None:
        if _RANKS.index(self.role) < _RANKS.index(role):
            who = "an owner" if role == "owner" else "an annotator or an owner"
            raise ForbiddenError(f"Only {who} of this project can do that.")

    def require_sight(self, label_set_id: int | None = None) -> None:
        """Refuse a blind observer, unless this is about their own label set."""
        if self.blind_set_id not in (None, label_set_id):
            raise ForbiddenError("While you label blind, you can see only your own sample.")

    def blind_sample(self, db: Session) -> list[int]:
        """The ids of the units that a blind observer may see."""
        label_set = db.get(LabelSet, (self.project.id, self.blind_set_id))
        return (label_set.sample or []) if label_set else []

    def require_hearing(
        self, db: Session, recording_id: int, channel: int, onset_s: float, offset_s: float
    ) -> None:
        """Refuse a blind observer any audio outside the units of their sample."""
        if self.blind_set_id:
            around = select(Unit.id).filter_by(
                project_id=self.project.id, recording_id=recording_id, channel=channel
            )
            around = around.where(Unit.onset_s <= onset_s, Unit.offset_s >= offset_s)
            if set(db.scalars(around)).isdisjoint(self.blind_sample(db)):
                self.require_sight()


def access_to(db: Session, user: User | None, project_id: int) -> Access:
    """No user means that there are no accounts. Administrators own every project."""
    project = find_project(db, project_id)
    if user is None or user.administrator:
        return Access(project, "owner")
    member = db.get(Member, (project_id, user.name))
    if member is None:
        raise missing_project(project_id)
    return Access(project, member.role, member.blind_set_id)


def add_owner(db: Session, user: User | None, project: Project) -> None:
    if user:
        db.add(Member(project_id=project.id, user_name=user.name, role="owner"))
