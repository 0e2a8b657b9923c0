"""With accounts, no request reaches the API, or has its body read, without a known user."""

from urllib.parse import unquote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from songtree.service.accounts.credentials import holder
from songtree.service.tables.accounts import User

COOKIE = "songtree"
OPEN_PATHS = {"/api/health", "/api/openapi.json", "/api/session", "/api/session/password"}


class SignInGate:
    """Puts the user, or None, in the request's scope."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].startswith("/api/"):
            request = Request(scope)
            scope["user"] = None
            if request.app.state.accounts and scope["path"] != "/api/health":
                scope["user"] = await run_in_threadpool(_identify, request)
                if scope["path"] not in OPEN_PATHS and not _expected(request, scope["user"]):
                    refusal = JSONResponse({"detail": "Sign in first."}, 401)
                    await refusal(scope, receive, send)
                    return
        await self.app(scope, receive, send)


def _expected(request: Request, user: User | None) -> bool:
    """Tabs share one cookie, so a page says for whom it was opened, and acts for nobody else."""
    if user is None:
        return False
    return unquote(request.headers.get("x-account", "")) in ("", user.name)


def _identify(request: Request) -> User | None:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    with request.app.state.installation.sessions() as db:
        if scheme.lower() == "bearer":
            return holder(db, secret.strip(), "api")
        return holder(db, request.cookies.get(COOKIE, ""), "session")
