"""Errors as JSON for programs and as pages for people."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus

from fastapi import Response
from starlette.exceptions import HTTPException
from starlette.types import Scope

from docindex.errors import DocindexError, InputError, NotFoundError
from docindex.web.pages.state import PageState, SearchState
from docindex.web.responses import Page, as_html, as_json
from docindex.web.wording import for_people, for_programs, status_of

RETRY_SECONDS = 5

_ADVICE = {
    404: "There is nothing at this address. The search page is at /, and /docs lists the API.",
    405: "This server only reads. Use GET.",
}
_log = logging.getLogger(__name__)


def is_for_programs(path: str) -> bool:
    return path.startswith(("/api/", "/openapi.json"))


def explain(scope: Scope, error: Exception, has_token: bool) -> Response:
    """Errors of the database name its host and its user, so those go to the log and not to the visitor."""
    status, headers = 500, None
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, _ADVICE.get(error.status_code, error.detail), error.headers
    elif isinstance(error, InputError | NotFoundError):
        status = status_of(error)
        message = for_programs(error) if is_for_programs(scope["path"]) else for_people(error)
    elif isinstance(error, DocindexError):
        _log.warning("%s", error)
        status, headers = 503, {"Retry-After": str(RETRY_SECONDS)}
        message = "The index cannot be read just now. Try again in a moment; the server's log has the cause."
    else:
        _log.error("A request for %r failed", scope["path"], exc_info=error)
        message = "Something went wrong in the server. Its log has the details."
    return refusal(scope, status, message, headers, has_token)


def refusal(
    scope: Scope, status: int, message: str, headers: Mapping[str, str] | None = None, is_signed_in: bool = False
) -> Response:
    """JSON for a program. For a person, a page that keeps the query, the filters and the clustering."""
    if is_for_programs(scope["path"]):
        response = as_json({"error": message}, status)
    else:
        retry = RETRY_SECONDS if status == 503 else None
        shown = {"heading": HTTPStatus(status).phrase, "message": message, "retry": retry}
        response = as_html(Page("error.html", {"state": _state_of(scope), **shown}, status), is_signed_in)
    response.headers.update(headers or {})
    return response


def _state_of(scope: Scope) -> PageState:
    with suppress(InputError):
        return (SearchState if scope["path"] == "/" else PageState).parse(scope["query_string"])
    return PageState()
