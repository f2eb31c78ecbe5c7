"""Values as JSON or HTML, and errors as either."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

import msgspec
from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from docindex.errors import DocindexError, InputError, NotFoundError
from docindex.web.rendering import render

MAX_JSON_BYTES = 32 << 20
RETRY_SECONDS = 5

_ADVICE = {
    404: "There is nothing at this address. The search page is at /, and /docs lists the API.",
    405: "This server only reads. Use GET.",
}
_log = logging.getLogger(__name__)
_encode = msgspec.json.Encoder().encode


def as_json(value: object) -> Response:
    body = _encode(value)
    if len(body) > MAX_JSON_BYTES:
        raise InputError(f"The answer would be larger than {MAX_JSON_BYTES >> 20} MB. Ask for less at a time.")
    return Response(body, media_type="application/json")


def page(template: str, status: int = 200, /, **values: object) -> Response:
    return HTMLResponse(render(template, **values), status)


def status_of(error: InputError | NotFoundError) -> int:
    return 400 if isinstance(error, InputError) else 404


def is_for_programs(path: str) -> bool:
    return path.startswith(("/api/", "/openapi.json"))


def refusal(path: str, status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    """JSON for a program, and a page for a person."""
    if is_for_programs(path):
        return Response(_encode({"error": message}), status, headers, "application/json")
    html = render("error.html", heading=HTTPStatus(status).phrase, message=message)
    return HTMLResponse(html, status, headers)


async def explain(request: Request, error: Exception) -> Response:
    """Errors of the database name its place and its user, so those go to the log and not to the visitor."""
    path = request.scope["path"]
    if isinstance(error, HTTPException):
        return refusal(path, error.status_code, _ADVICE.get(error.status_code, error.detail), error.headers)
    if isinstance(error, InputError | NotFoundError):
        return refusal(path, status_of(error), str(error))
    if isinstance(error, DocindexError):
        _log.warning("%s", error)
        message = "The index cannot be read just now. Try again in a moment; the server's log has the cause."
        return refusal(path, 503, message, {"Retry-After": str(RETRY_SECONDS)})
    return refusal(path, 500, "Something went wrong in the server. Its log has the details.")
