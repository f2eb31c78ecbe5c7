"""`--link`: an address for each document, from a template."""

import re
from urllib.parse import quote

from docindex.documents import Batch
from docindex.errors import InputError
from docindex.formats.records.columns import listed

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_WINDOWS_PATH = re.compile(r"(?P<drive>[A-Za-z]:[\\/])|\\\\")
_OWN_NAMES = ("id", "path", "title", "source")


def check_template(template: str, columns: list[str]) -> None:
    names = list(dict.fromkeys([*_OWN_NAMES, *columns]))
    for name in PLACEHOLDER.findall(template):
        if name.casefold() not in map(str.casefold, names):
            raise InputError(f"--link has no value for {{{name}}}. It may use {listed(names)}")


def fill_links(batch: Batch, template: str, id_column: str | None, title_column: str | None, path: str) -> None:
    """Fills a template such as `https://wiki.example/{id}`. A document that lacks one of its values gets no link."""
    parts = _as_url(PLACEHOLDER.split(template))
    for row, (id_, title, fields) in enumerate(zip(batch.ids, batch.titles, batch.fields, strict=True)):
        values = {"path": path or id_, "source": batch.source, **fields, "id": id_, "title": title}
        values |= {id_column or "id": id_, title_column or "title": title}
        batch.links[row] = _fill(parts, {name.casefold(): value for name, value in values.items()})


def _as_url(parts: list[str]) -> list[str]:
    """A template that starts with a Windows drive or share becomes a `file:` URL, since its values will be quoted."""
    if start := _WINDOWS_PATH.match(parts[0]):
        parts[::2] = [quote(literal.replace("\\", "/"), "/:") for literal in parts[::2]]
        parts[0] = ("file:///" if start["drive"] else "file:") + parts[0]
    return parts


def _fill(parts: list[str], values: dict[str, object]) -> str | None:
    """Even parts are literal, odd ones names. A value that starts the link is an address already, and is not quoted."""
    link = parts[0]
    for name, literal in zip(parts[1::2], parts[2::2], strict=True):
        if (value := values.get(name.casefold())) is None:
            return None
        link += (quote(str(value)) if link else str(value)) + literal
    return link
