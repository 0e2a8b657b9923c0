"""Routes with which administrators manage accounts."""

from fastapi import APIRouter, Depends
from sqlalchemy import select
from sqlalchemy.orm import Session

from songtree.errors import ConflictError, ForbiddenError, InputError, NotFoundError
from songtree.service.accounts.credentials import UserName, end_tokens, invite
from songtree.service.accounts.sessions import UserOut
from songtree.service.tables.accounts import User
from songtree.service.web.context import Db, SignedIn
from songtree.service.web.schemas import Body, Reply


async def _administrator(me: SignedIn) -> None:
    if not me.administrator:
        raise ForbiddenError("Only an administrator can manage accounts.")


router = APIRouter(prefix="/users", tags=["accounts"], dependencies=[Depends(_administrator)])


class NewUser(Body):
    name: UserName


class Standing(Body):
    administrator: bool
    disabled: bool


class Invitation(Reply):
    link: str
    """A path on this server at which the user sets a password: once, within three days."""


def find_user(db: Session, name: str) -> User:
    user = db.get(User, name)
    if user is None:
        raise NotFoundError(f"There is no account called “{name}”. An administrator can make one.")
    return user


def _invitation(db: Session, name: str) -> Invitation:
    link = invite(db, name)
    db.commit()
    return Invitation(link=link)


@router.get("")
def list_users(db: Db) -> list[UserOut]:
    return [UserOut.model_validate(user) for user in db.scalars(select(User).order_by(User.name))]


@router.post("", status_code=201)
def create_user(db: Db, body: NewUser) -> Invitation:
    if db.get(User, body.name):
        raise ConflictError(f"There is already an account called “{body.name}”.")
    return _invitation(db, body.name)


@router.post("/{user_name}/reset")
def reset_password(db: Db, user_name: UserName) -> Invitation:
    """Ends the account's password, sessions and API tokens at once."""
    find_user(db, user_name)
    return _invitation(db, user_name)


@router.put("/{user_name}")
def set_standing(db: Db, me: SignedIn, user_name: UserName, body: Standing) -> UserOut:
    """Disabling an account ends its sessions and tokens. Its edits keep its name."""
    if user_name == me.name:
        raise InputError("Ask another administrator to change your own account.")
    user = find_user(db, user_name)
    user.administrator, user.disabled = body.administrator, body.disabled
    if user.disabled:
        end_tokens(db, user)
    db.commit()
    return UserOut.model_validate(user)
