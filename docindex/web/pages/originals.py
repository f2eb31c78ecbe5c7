"""Where a document's original is."""

import ntpath
import posixpath
from typing import Any

from docindex.index import Reader
from docindex.results import Hit, StoredDocument
from docindex.web.responses import is_web_address, is_web_link

_ADDRESS_FIELDS = {"url", "uri", "link", "href", "permalink", "html_url", "web_url", "canonical_url"}
_WITHOUT_FILE = {
    "pipe": "Not in a file: it was piped in.",
    "program": "Not in a file: a program added it.",
    None: "Not recorded.",
}


def web_address(document: Hit | StoredDocument) -> str | None:
    """Its link; or for a record without one, its id or a field such as `url`, if that is a web address."""
    if document.link:
        return document.link if is_web_link(document.link) else None
    own = [value for name, value in (document.fields or {}).items() if name.lower() in _ADDRESS_FIELDS]
    return next(filter(is_web_address, [document.id, *own]), None)


def whereabouts(reader: Reader, document: StoredDocument) -> str:
    """The file with its machine, or the database and row, in words."""
    place = next(source.place or {} for source in reader.sources() if source.name == document.source)
    if document.origin in _WITHOUT_FILE and document.origin != document.id:
        return _WITHOUT_FILE[document.origin]
    machine = f" on {place['machine']}" if place.get("machine") else ""
    if "query" in place:
        return f"Row {document.id} of a query on {place['path']}{machine}"
    return _path(place, str(document.origin)) + machine


def _path(place: dict[str, Any], origin: str) -> str:
    """A place is a folder if it has `paths`, and otherwise a record file, in whose folder the origin lies."""
    if not place:
        return origin
    paths = posixpath if place["path"].startswith("/") else ntpath
    return str(paths.join(place["path"] if "paths" in place else paths.dirname(place["path"]), origin))
