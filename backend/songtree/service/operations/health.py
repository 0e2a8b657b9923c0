from importlib.metadata import version
from typing import Literal

from fastapi import APIRouter, Request, Response
from sqlalchemy.exc import DBAPIError

from songtree.service.runs.capacity import live_workers
from songtree.service.runs.routes import Deliveries
from songtree.service.web.context import Db, Site
from songtree.service.web.schemas import Reply

router = APIRouter(tags=["service"])


class Health(Reply):
    status: Literal["ok", "degraded", "down"]
    """Degraded: people can work, but runs wait. Down: the database does not answer."""
    version: str
    database: bool
    broker: bool | None
    workers: int | None
    """How many are alive. This and `broker` are null where the server computes runs itself."""
    compiling: bool
    """True just after a start. After the very first, runs are slow until it ends."""


@router.get("/health", responses={503: {"model": Health}})
def health(
    request: Request, response: Response, site: Site, db: Db, delivery: Deliveries
) -> Health:
    try:
        workers, database = len(live_workers(db)), True
    except DBAPIError:
        workers, database = 0, False
        response.status_code = 503
    remote = site.settings.broker_url is not None
    broker = delivery.broker_answers() if remote else None
    return Health(
        status="down"
        if not database
        else "degraded"
        if remote and not (broker and workers)
        else "ok",
        version=version("songtree"),
        database=database,
        broker=broker,
        workers=workers if remote else None,
        compiling=request.app.state.compiling(),
    )
