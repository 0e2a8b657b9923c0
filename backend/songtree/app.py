"""The web application: the API under /api, and the built front end everywhere else."""

import mimetypes
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, FastAPI
from starlette.middleware.gzip import GZipMiddleware

from songtree.accounts import members, sessions, users
from songtree.accounts.gate import SignInGate
from songtree.accounts.throttle import Throttle
from songtree.dictionaries import routes as dictionaries
from songtree.history import routes as history
from songtree.imports import routes as imports
from songtree.installation import Installation
from songtree.labels import comparing
from songtree.labels import routes as labels
from songtree.operations import health
from songtree.operations.logs import RequestLog
from songtree.projects import routes as projects
from songtree.recordings import media
from songtree.recordings import routes as recordings
from songtree.runs import catalogue, findings, reporting, trees
from songtree.runs import exports as run_exports
from songtree.runs import routes as runs
from songtree.runs.delivery import Delivery
from songtree.songs import routes as songs
from songtree.units import exports as unit_exports
from songtree.units import routes as units
from songtree.web.guard import SameOriginGuard
from songtree.web.problems import handle_problems
from songtree.web.schemas import Problem

MAX_JSON_BYTES = 2**20
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_STATIC = Path(__file__).parent / "static"
_FEATURES = (
    health,
    sessions,
    users,
    members,
    projects,
    recordings,
    media,
    units,
    imports,
    unit_exports,
    labels,
    comparing,
    songs,
    dictionaries,
    history,
    runs,
    catalogue,
    trees,
    findings,
    run_exports,
    reporting,
)


def create_app(site: Installation, compiling: Callable[[], bool] = lambda: False) -> FastAPI:
    """The installation must be `held` for as long as the application runs."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.installation = site
        app.state.accounts = site.has_accounts()
        app.state.compiling = compiling
        app.state.throttle = Throttle()
        with Delivery(site) as app.state.delivery:
            yield

    app = FastAPI(
        title="songtree",
        version=version("songtree"),
        lifespan=lifespan,
        openapi_url="/api/openapi.json",
        # FastAPI's documentation pages load from a CDN, which field stations cannot reach.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        max_body_size=MAX_JSON_BYTES,
    )
    api = APIRouter(prefix="/api", responses={"4XX": {"model": Problem}})
    for feature in _FEATURES:
        api.include_router(feature.router)
    app.include_router(api)
    # On Windows, Python reads these from the registry, where they are often wrong.
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.frontend("/", directory=_STATIC, fallback="index.html", check_dir=False)
    handle_problems(app)
    app.add_middleware(GZipMiddleware, minimum_size=20_000, compresslevel=1)
    app.add_middleware(SignInGate)
    app.add_middleware(SameOriginGuard)
    app.add_middleware(RequestLog)
    return app
