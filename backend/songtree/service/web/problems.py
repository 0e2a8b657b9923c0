"""Every error leaves the API as `{"detail": "a sentence"}`."""

import errno
import logging

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import DBAPIError, OperationalError
from starlette.requests import ClientDisconnect

from songtree.errors import (
    ConflictError,
    ForbiddenError,
    InputError,
    NotFoundError,
    ThrottledError,
    explain,
)
from songtree.service.db import explain_failure, is_damage, is_disk_full
from songtree.service.web.titles import titles_of

logger = logging.getLogger(__name__)
_STATUSES = {ForbiddenError: 403, NotFoundError: 404, ConflictError: 409, ThrottledError: 429}
_DISK_FULL = (
    "The disk that holds songtree's data is full. To make room, delete a project, or remove "
    "recordings and free their audio."
)


def _problem(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)


def handle_problems(app: FastAPI) -> None:
    @app.exception_handler(InputError)
    def bad_input(_request: Request, error: InputError) -> JSONResponse:
        return _problem(_STATUSES.get(type(error), 422), str(error))

    @app.exception_handler(RequestValidationError)
    def bad_request(request: Request, error: RequestValidationError) -> JSONResponse:
        return _problem(422, explain(error.errors(), titles_of(request)))

    @app.exception_handler(ClientDisconnect)
    def interrupted(_request: Request, _error: ClientDisconnect) -> JSONResponse:
        return _problem(400, "The upload was interrupted.")

    # Unlike the last resort, this neither logs a traceback nor drops the connection.
    @app.exception_handler(OperationalError)
    def database_away(request: Request, error: OperationalError) -> JSONResponse:
        logger.error(explain_failure(error, request.app.state.installation.engine.url))
        return unexpected(request, error)

    @app.exception_handler(Exception)
    def unexpected(request: Request, error: Exception) -> JSONResponse:
        if isinstance(error, DBAPIError) and is_disk_full(error):
            # So that someone can still sign in, and make room.
            request.app.state.installation.storage.spend_reserve()
            return _problem(507, _DISK_FULL)
        if isinstance(error, DBAPIError) and is_damage(error):
            return _problem(503, "The database file is damaged. It must be restored from a backup.")
        if isinstance(error, OperationalError):
            return _problem(503, "The database is not answering, or its disk is full. Try again.")
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            return _problem(507, _DISK_FULL)
        return _problem(500, "Something went wrong inside songtree. Its log has the details.")
