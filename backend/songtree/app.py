"""The web application: the API under /api, and the built front end everywhere else."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, FastAPI
from sqlalchemy import select
from starlette.middleware.gzip import GZipMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from songtree.db import migrate
from songtree.history import routes as history
from songtree.installation import Installation
from songtree.labels import comparing
from songtree.labels import routes as labels
from songtree.projects import routes as projects
from songtree.recordings import media
from songtree.recordings import routes as recordings
from songtree.runs import catalogue, findings, trees
from songtree.runs import exports as run_exports
from songtree.runs import routes as runs
from songtree.runs.delivery import Delivery
from songtree.settings import Settings
from songtree.units import exports as unit_exports
from songtree.units import routes as units
from songtree.units import tables
from songtree.web.context import Db
from songtree.web.guard import LOOPBACK_HOSTS, SameOriginGuard
from songtree.web.problems import handle_problems
from songtree.web.schemas import Problem, Reply

MAX_JSON_BYTES = 32 * 2**20
_STATIC = Path(__file__).parent / "static"
_FEATURES = (
    projects,
    recordings,
    media,
    units,
    tables,
    unit_exports,
    labels,
    comparing,
    history,
    runs,
    catalogue,
    trees,
    findings,
    run_exports,
)


class Health(Reply):
    status: Literal["ok"] = "ok"
    version: str


def health(db: Db) -> Health:
    db.execute(select(1))
    return Health(version=version("songtree"))


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        site = app.state.installation = Installation(settings)
        migrate(site.engine)
        site.storage.clear_scratch()
        with Delivery(site) as app.state.delivery:
            yield
        site.engine.dispose()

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
    api.add_api_route("/health", health, tags=["service"])
    for feature in _FEATURES:
        api.include_router(feature.router)
    app.include_router(api)
    app.frontend("/", directory=_STATIC, fallback="index.html", check_dir=False)
    handle_problems(app)
    app.add_middleware(GZipMiddleware, minimum_size=20_000, compresslevel=1)
    app.add_middleware(SameOriginGuard)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=LOOPBACK_HOSTS)
    return app
