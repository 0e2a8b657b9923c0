"""Routes for signing in and out, passwords and API tokens."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response
from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from songtree.errors import ForbiddenError, InputError, NotFoundError
from songtree.service.accounts import credentials
from songtree.service.accounts.credentials import LIFETIMES, NewPassword, UserName
from songtree.service.accounts.gate import COOKIE
from songtree.service.tables.accounts import Token, User
from songtree.service.web.context import Caller, Db, SignedIn
from songtree.service.web.schemas import Body, Name, Reply

router = APIRouter(tags=["accounts"], max_body_size=16_384)

MAX_TOKENS = 100
_Secret = Annotated[str, Field(max_length=1000)]


class UserOut(Reply):
    name: str
    administrator: bool
    disabled: bool


class SessionOut(Reply):
    accounts: bool
    """False on a laptop, where nobody signs in."""
    user: UserOut | None


class SignIn(Body):
    name: UserName
    password: _Secret


class PasswordFromLink(Body):
    token: _Secret
    password: NewPassword


class PasswordChange(Body):
    current: _Secret
    password: NewPassword


class NewToken(Body):
    purpose: Name


class TokenOut(Reply):
    digest: str
    purpose: str
    created_at: datetime


class Issued(Reply):
    token: str
    """Send it as `Authorization: Bearer TOKEN`. It is not shown again."""


def _verified(request: Request, db: Session, name: str, password: str) -> User:
    address = request.client.host if request.client else ""
    request.app.state.throttle.attempt(name, address)
    user = credentials.verify(db, name, password)
    request.app.state.throttle.succeeded(name, address)
    return user


def _begin(request: Request, response: Response, db: Session, user: User) -> SessionOut:
    secret = credentials.issue_token(db, user, "session")
    db.commit()
    # Behind a proxy that ends HTTPS, the browser's Origin is what tells the true scheme.
    secure = request.headers.get("origin", str(request.url)).startswith("https:")
    lifetime_s = int(LIFETIMES["session"].total_seconds())
    response.set_cookie(COOKIE, secret, lifetime_s, httponly=True, secure=secure, samesite="lax")
    return SessionOut(accounts=True, user=UserOut.model_validate(user))


@router.get("/session")
def get_session(request: Request, user: Caller) -> SessionOut:
    shown = UserOut.model_validate(user) if user else None
    return SessionOut(accounts=request.app.state.accounts, user=shown)


@router.post("/session")
def sign_in(request: Request, response: Response, db: Db, body: SignIn) -> SessionOut:
    return _begin(request, response, db, _verified(request, db, body.name, body.password))


@router.delete("/session", status_code=204)
def sign_out(request: Request, response: Response, db: Db) -> None:
    credentials.revoke(db, request.cookies.get(COOKIE, ""))
    db.commit()
    response.delete_cookie(COOKIE)


@router.post("/session/password")
def set_password(
    request: Request, response: Response, db: Db, body: PasswordFromLink
) -> SessionOut:
    """Set a password with the token of a one-time link, and sign in."""
    user = credentials.holder(db, body.token, "password")
    if user is None:
        raise InputError(
            "This link has been used or has expired. Ask an administrator for another."
        )
    credentials.set_password(db, user, body.password)
    request.app.state.throttle.lift(user.name)
    return _begin(request, response, db, user)


@router.put("/account/password")
def change_password(
    request: Request, response: Response, db: Db, me: SignedIn, body: PasswordChange
) -> SessionOut:
    """Also signs out everywhere else, and revokes the account's API tokens."""
    user = _verified(request, db, me.name, body.current)
    credentials.set_password(db, user, body.password)
    return _begin(request, response, db, user)


@router.get("/account/tokens")
def list_tokens(db: Db, me: SignedIn) -> list[TokenOut]:
    query = select(Token).filter_by(user_name=me.name, kind="api").order_by(Token.created_at)
    return [TokenOut.model_validate(token) for token in db.scalars(query)]


@router.post("/account/tokens", status_code=201)
def create_token(db: Db, me: SignedIn, body: NewToken) -> Issued:
    if len(list_tokens(db, me)) >= MAX_TOKENS:
        raise InputError(f"You already have {MAX_TOKENS} tokens. Revoke one first.")
    if not credentials.still_current(db, me):
        raise ForbiddenError("This account has just been reset. Sign in again.")
    secret = credentials.issue_token(db, me, "api", body.purpose)
    db.commit()
    return Issued(token=secret)


@router.delete("/account/tokens/{digest}", status_code=204)
def revoke_token(
    db: Db, me: SignedIn, digest: Annotated[str, Path(pattern="^[0-9a-f]{64}$")]
) -> None:
    token = db.get(Token, digest)
    if token is None or token.user_name != me.name:
        raise NotFoundError("You have no such token.")
    db.delete(token)
    db.commit()
