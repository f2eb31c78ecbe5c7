"""The templates and their filters. Everything is escaped, and no template marks anything as safe."""

import re
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from docindex.phrasing import as_shown, plural

COLOURS = 12
"""How many colours the style sheet has for clusters."""

_WEB_LINK = re.compile(r"https?://[^\s\x00-\x1f]", re.IGNORECASE | re.ASCII)
_MAX_LINK_LENGTH = 8_000


def render(template: str, **values: object) -> str:
    return _templates.get_template(template).render(values)


def url(path: str, /, **parameters: object) -> str:
    """One of our own, without the parameters that are empty or have their default."""
    given = {name: value for name, value in parameters.items() if value not in (None, "", [], _DEFAULTS.get(name))}
    return f"{path}?{urlencode(given, doseq=True, safe='/')}" if given else path


def spelt(value: object) -> str:
    """A field's value for a person."""
    return ", ".join(map(spelt, value)) if isinstance(value, list) else as_shown(value)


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
    "spelt": spelt,
    "clip": clip,
    "plural": plural,
    "thousands": "{:,}".format,
    "colour": lambda cluster: f"c{cluster % COLOURS}",
}
