"""How a document that is given differs from the stored one with its id."""

from collections.abc import Mapping
from enum import Enum, auto

import msgspec
import xxhash

from docindex.documents import Batch, Fields, full_text
from docindex.outline import decode_outline
from docindex.store import documents, sources
from docindex.store.database import Session
from docindex.store.documents import DocumentRow
from docindex.store.origins import Version

_encode = msgspec.json.Encoder().encode
sorted_json = msgspec.json.Encoder(order="sorted").encode
"""As JSON, 1, 1.0 and true differ, and with sorted keys the order of fields does not matter."""


class Change(Enum):
    NEW = auto()
    TEXT = auto()
    DETAILS = auto()
    """The same text, with another title, link, fields or outline."""
    NONE = auto()


def stored_rows(session: Session, source: str, ids: list[str]) -> dict[str, DocumentRow]:
    """The source's documents that have these ids, by id."""
    source_id = sources.find_source(session, source)
    return {} if source_id is None else documents.by_id(session, source_id, list(set(ids)))


def change_of(old: DocumentRow | None, batch: Batch, row: int) -> Change:
    if old is None:
        return Change.NEW
    if old.text != batch.texts[row]:
        return Change.TEXT
    is_same = old.title == batch.titles[row] and old.link == batch.links[row]
    is_same = is_same and decode_outline(old.outline) == batch.outlines[row]
    return Change.NONE if is_same and _same_fields(old.fields, batch.fields[row]) else Change.DETAILS


def version_of(title: str | None, text: str, fields: Mapping[str, object]) -> Version:
    """The link is left out, because it is made from the other parts and from options."""
    parts = full_text(title, text).encode(), sorted_json(fields)
    return Version(*[xxhash.xxh3_64_intdigest(part) >> 1 for part in parts])  # A database's integers are signed.


def stored_version(row: DocumentRow) -> Version:
    return version_of(row.title, row.text, msgspec.json.decode(row.fields))


def _same_fields(stored: str, fields: Fields) -> bool:
    return stored == _encode(fields).decode() or sorted_json(msgspec.json.decode(stored)) == sorted_json(fields)
