"""Values as JSON or HTML, and errors as either. Templates escape everything, and mark nothing as safe."""

import logging
import re
from collections.abc import Mapping
from http import HTTPStatus
from urllib.parse import urlencode

import msgspec
from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.exceptions import HTTPException

from docindex.errors import DocindexError, InputError, NotFoundError
from docindex.phrasing import as_shown, plural

MAX_JSON_BYTES = 32 << 20
RETRY_SECONDS = 5
COLOURS = 12
"""How many colours the style sheet has for clusters."""

_WEB_LINK = re.compile(r"https?://[^\s\x00-\x1f]", re.IGNORECASE | re.ASCII)
_MAX_LINK_LENGTH = 8_000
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
    """Errors of the database name its host and its user, so those go to the log and not to the visitor."""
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


def render(template: str, **values: object) -> str:
    return _templates.get_template(template).render(values)


def url(path: str, /, **parameters: object) -> str:
    """A URL of this server, without the parameters that are empty or have their default."""
    given = {name: value for name, value in parameters.items() if value not in (None, "", [], _DEFAULTS.get(name))}
    return f"{path}?{urlencode(given, doseq=True, safe='/')}" if given else path


def as_text(value: object) -> str:
    """A field's value as text, with commas between the items of a list."""
    return ", ".join(map(as_text, value)) if isinstance(value, list) else as_shown(value)


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rstrip() + "…"


def _is_web_link(link: str | None) -> bool:
    """Any other scheme, such as `javascript:` or `data:`, is shown as text."""
    return link is not None and len(link) <= _MAX_LINK_LENGTH and _WEB_LINK.match(link) is not None


_DEFAULTS = {"clustering": "default", "page": 1}

_templates = Environment(
    loader=PackageLoader("docindex.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.globals |= {"url": url, "q": ""}
_templates.tests["web_link"] = _is_web_link
_templates.filters |= {
    "as_text": as_text,
    "clip": clip,
    "plural": plural,
    "thousands": "{:,}".format,
    "colour": lambda cluster: "" if cluster is None else f"c{cluster % COLOURS}",
}
