"""Every error leaves the API as `{"detail": "a sentence"}`."""

import errno

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from sqlalchemy.exc import OperationalError
from starlette.requests import ClientDisconnect

from songtree.errors import (
    ConflictError,
    ForbiddenError,
    InputError,
    NotFoundError,
    ThrottledError,
    explain,
)

_STATUSES = {ForbiddenError: 403, NotFoundError: 404, ConflictError: 409, ThrottledError: 429}


def _problem(status: int, detail: str) -> JSONResponse:
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)


def handle_problems(app: FastAPI) -> None:
    @app.exception_handler(InputError)
    def bad_input(_request: Request, error: InputError) -> JSONResponse:
        return _problem(_STATUSES.get(type(error), 422), str(error))

    @app.exception_handler(RequestValidationError)
    def bad_request(_request: Request, error: RequestValidationError) -> JSONResponse:
        return _problem(422, explain(error.errors()))

    @app.exception_handler(ClientDisconnect)
    def interrupted(_request: Request, _error: ClientDisconnect) -> JSONResponse:
        return _problem(400, "The upload was interrupted.")

    @app.exception_handler(Exception)
    def unexpected(_request: Request, error: Exception) -> JSONResponse:
        if isinstance(error, OperationalError):
            return _problem(503, "The database is not answering, or its disk is full. Try again.")
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            return _problem(507, "The disk that holds songtree's data is full.")
        return _problem(500, "Something went wrong inside songtree. Its log has the details.")
