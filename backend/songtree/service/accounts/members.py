"""Routes that say who belongs to a project."""

from fastapi import APIRouter
from pydantic import Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from songtree.errors import ConflictError, InputError
from songtree.service.accounts.credentials import UserName
from songtree.service.accounts.users import find_user
from songtree.service.db import find
from songtree.service.tables.accounts import Member, Role, User
from songtree.service.tables.labels import LabelSet
from songtree.service.tables.projects import lock_project
from songtree.service.web.context import Caller, Db, Owned, Viewed
from songtree.service.web.schemas import Body, Id, Reply

router = APIRouter(prefix="/projects/{project_id}/members", tags=["accounts"])


class Membership(Body):
    role: Role
    blind_set_id: Id | None = Field(None, description="Confines an annotator to this blind sample")


class NewMember(Body):
    user_name: UserName = Field(title="Account name")


class MemberOut(Reply):
    user_name: str
    role: Role
    blind_set_id: int | None


def _require_owner_left(db: Session, project_id: int, me: User | None) -> None:
    owners = select(Member).filter_by(project_id=project_id, role="owner")
    if me and not me.administrator and db.scalar(owners) is None:
        raise InputError("A project needs an owner. Make someone else one first.")


@router.get("")
def list_members(db: Db, project: Viewed) -> list[MemberOut]:
    query = select(Member).filter_by(project_id=project.id).order_by(Member.user_name)
    return [MemberOut.model_validate(member) for member in db.scalars(query)]


@router.post("", status_code=201)
def add_member(db: Db, project: Owned, body: NewMember) -> MemberOut:
    """Add someone as an annotator. One who is already a member keeps their role, with 409."""
    lock_project(db, project.id)
    find_user(db, body.user_name)
    if member := db.get(Member, (project.id, body.user_name)):
        role = "blind observer" if member.blind_set_id else member.role
        raise ConflictError(
            f"“{body.user_name}” is already a member, as {role}. Change their role in the list."
        )
    member = Member(project_id=project.id, user_name=body.user_name, role="annotator")
    db.add(member)
    db.commit()
    return MemberOut.model_validate(member)


@router.put("/{user_name}")
def set_member(
    db: Db, project: Owned, me: Caller, user_name: UserName, body: Membership
) -> MemberOut:
    lock_project(db, project.id)
    user = find_user(db, user_name)
    if body.blind_set_id:
        if find(db, LabelSet, project.id, body.blind_set_id).sample is None:
            raise InputError("That label set is not a blind sample.")
        if user.administrator or body.role != "annotator":
            raise InputError("A blind observer must be an annotator, and not an administrator.")
    member = db.merge(Member(project_id=project.id, user_name=user_name, **body.model_dump()))
    _require_owner_left(db, project.id, me)
    db.commit()
    return MemberOut.model_validate(member)


@router.delete("/{user_name}", status_code=204)
def remove_member(db: Db, project: Owned, me: Caller, user_name: UserName) -> None:
    lock_project(db, project.id)
    db.execute(delete(Member).filter_by(project_id=project.id, user_name=user_name))
    _require_owner_left(db, project.id, me)
    db.commit()
