"""Logs: quiet text on a laptop, and one JSON object a line on a server."""

import logging
from time import perf_counter

from pythonjsonlogger.json import JsonFormatter
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from songtree.service.settings import Settings

_requests = logging.getLogger("songtree.requests")


def configure_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    if settings.log_json:
        handler.setFormatter(JsonFormatter(["levelname", "name", "message"], timestamp=True))
    logging.basicConfig(level="INFO" if settings.log_json else "WARNING", handlers=[handler])
    logging.captureWarnings(True)


class RequestLog:
    """Leaves out query strings and headers, which hold file names and secrets."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = perf_counter()

        async def send_logged(message: Message) -> None:
            if message["type"] == "http.response.start" and scope["path"] != "/api/health":
                user = scope.get("user")
                fields = {
                    "method": scope["method"],
                    "path": scope["path"],
                    "status": message["status"],
                    "ms": round(1000 * (perf_counter() - started)),
                    "user": user and user.name,
                }
                _requests.info("request", extra=fields)
            await send(message)

        await self.app(scope, receive, send_logged)
