"""Passwords and tokens."""

import hashlib
import secrets
from datetime import timedelta
from functools import cache
from threading import BoundedSemaphore
from typing import Annotated

from pwdlib import PasswordHash
from pydantic import AfterValidator, Field
from sqlalchemy import delete, or_, select, update
from sqlalchemy.orm import Session

from songtree.errors import InputError
from songtree.service.db import now
from songtree.service.tables.accounts import Token, TokenKind, User

LIFETIMES: dict[TokenKind, timedelta] = {
    "session": timedelta(days=30),
    "password": timedelta(days=3),
}


def _user_name(text: str) -> str:
    name = text.strip().lower()
    if not name or not all(char.isalnum() or char in "._@-" for char in name) or name[0] == ".":
        raise ValueError("a user name is made of letters, digits and . _ @ -")
    return name


UserName = Annotated[str, Field(max_length=80), AfterValidator(_user_name)]
NewPassword = Annotated[str, Field(min_length=12, max_length=1000, title="New password")]

_ARGON2 = PasswordHash.recommended()
# Each hash takes 64 MB, so a flood of sign-ins must queue.
_HASHING = BoundedSemaphore(2)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue_token(db: Session, user: User, kind: TokenKind, purpose: str = "") -> str:
    """Store a new token and return its secret."""
    db.execute(delete(Token).where(Token.expires_at < now()))
    secret = secrets.token_urlsafe(32)
    expires_at = now() + LIFETIMES[kind] if kind in LIFETIMES else None
    db.add(
        Token(
            digest=_digest(secret),
            user_name=user.name,
            kind=kind,
            purpose=purpose,
            expires_at=expires_at,
        )
    )
    return secret


def holder(db: Session, secret: str, kind: TokenKind) -> User | None:
    valid = or_(Token.expires_at.is_(None), Token.expires_at > now())
    query = select(User).join(Token).where(Token.digest == _digest(secret), Token.kind == kind)
    return db.scalar(query.where(valid, ~User.disabled))


def revoke(db: Session, secret: str) -> None:
    db.execute(delete(Token).filter_by(digest=_digest(secret)))


def invite(db: Session, name: str, *, administrator: bool = False, enable: bool = False) -> str:
    """Make the account, or end every way into it. Returns the path of a link to set a password."""
    user = db.get(User, name) or User(name=name, administrator=False, disabled=False)
    if user.disabled and not enable:
        raise InputError(
            f"The account “{name}” is disabled. Enable it first on the account page, "
            f"or with `songtree account {name} --enable`."
        )
    user.administrator |= administrator
    user.disabled = False
    user.password_hash = None
    db.add(user)
    end_tokens(db, user)
    # In the fragment, which browsers send to no server and so to no log.
    return f"/password#{issue_token(db, user, 'password')}"


def set_password(db: Session, user: User, password: str) -> None:
    """Also ends the user's sessions, links and API tokens, in case the old password had leaked."""
    with _HASHING:
        user.password_hash = _ARGON2.hash(password)
    end_tokens(db, user)


def end_tokens(db: Session, user: User) -> None:
    # The user's row is written first, to wait for a sign-in that holds it in `still_current`.
    db.flush()
    db.execute(delete(Token).filter_by(user_name=user.name))


def still_current(db: Session, user: User) -> bool:
    """Whether no reset or disabling has come since `user` was read. None can until the commit."""
    same = update(User).filter_by(name=user.name, password_hash=user.password_hash, disabled=False)
    return db.scalar(same.values(disabled=False).returning(User.name)) is not None


@cache
def _decoy() -> str:
    return _ARGON2.hash(secrets.token_urlsafe())


def verify(db: Session, name: str, password: str) -> User:
    """An unknown name takes as long and reads the same as a wrong password."""
    user = db.get(User, name)
    with _HASHING:
        matches = _ARGON2.verify(password, (user and user.password_hash) or _decoy())
    if not (user and matches) or not still_current(db, user):
        raise InputError("The name or the password is wrong.")
    return user
