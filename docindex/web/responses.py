"""Values as JSON or HTML. Templates escape everything, and mark nothing as safe."""

import re
from typing import NamedTuple

import msgspec
from fastapi import Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from docindex.errors import InputError
from docindex.phrasing import as_shown, plural

MAX_JSON_BYTES = 32 << 20
COLOURS = 12
"""How many colours the style sheet has for clusters."""

_WEB_LINK = re.compile(r"https?://[^\s\x00-\x1f]", re.IGNORECASE | re.ASCII)
_WEB_ADDRESS = re.compile(r"https?://[^\s\x00-\x1f]+", re.IGNORECASE)
_MAX_LINK_LENGTH = 8_000
_encode = msgspec.json.Encoder().encode


class Page(NamedTuple):
    template: str
    values: dict[str, object]
    status: int = 200


def as_json(value: object, status: int = 200) -> Response:
    body = _encode(value)
    if len(body) > MAX_JSON_BYTES:
        raise InputError(f"The answer would be larger than {MAX_JSON_BYTES >> 20} MB. Ask for less at a time.")
    return Response(body, status, media_type="application/json")


def as_html(page: Page, is_signed_in: bool) -> Response:
    html = _templates.get_template(page.template).render(page.values, is_signed_in=is_signed_in)
    return HTMLResponse(html, page.status)


def as_text(value: object) -> str:
    """A field's value as text, with commas between the items of a list."""
    return ", ".join(map(as_text, value)) if isinstance(value, list) else as_shown(value)


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rstrip() + "…"


def is_web_link(link: str | None) -> bool:
    """Any other scheme, such as `javascript:` or `data:`, is shown as text."""
    return link is not None and len(link) <= _MAX_LINK_LENGTH and _WEB_LINK.match(link) is not None


def is_web_address(value: object) -> bool:
    """Whether an id or a field's value is a web link and nothing more."""
    return isinstance(value, str) and is_web_link(value) and _WEB_ADDRESS.fullmatch(value) is not None


_templates = Environment(
    loader=PackageLoader("docindex.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.tests |= {"web_link": is_web_link, "web_address": is_web_address}
_templates.filters |= {
    "as_text": as_text,
    "clip": clip,
    "plural": plural,
    "thousands": "{:,}".format,
    "colour": lambda cluster: "other" if cluster is None else f"c{cluster % COLOURS}",
}
