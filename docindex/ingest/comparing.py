"""What adding a batch would change."""

from enum import Enum, auto

import msgspec

from docindex.documents import Batch, Fields
from docindex.store import documents, sources
from docindex.store.database import Session
from docindex.store.documents import DocumentRow

_encode, _sorted = msgspec.json.Encoder().encode, msgspec.json.Encoder(order="sorted").encode


class Change(Enum):
    NEW = auto()
    TEXT = auto()
    DETAILS = auto()
    """The same text, with another title, link or fields."""
    NONE = auto()


def compare(session: Session, batch: Batch) -> tuple[list[Change], dict[str, DocumentRow]]:
    """For each document, how it differs from the stored one with its id; and those, by id."""
    source = sources.find_source(session, batch.source)
    stored = documents.by_id(session, source, list(set(batch.ids))) if source is not None else {}
    if not stored:
        return [Change.NEW] * len(batch), stored
    return [_change(stored.get(id_), batch, row) for row, id_ in enumerate(batch.ids)], stored


def _change(old: DocumentRow | None, batch: Batch, row: int) -> Change:
    if old is None:
        return Change.NEW
    if old.text != batch.texts[row]:
        return Change.TEXT
    is_same = old.title == batch.titles[row] and old.link == batch.links[row]
    return Change.NONE if is_same and _same_fields(old.fields, batch.fields[row]) else Change.DETAILS


def _same_fields(stored: str, fields: Fields) -> bool:
    """As JSON, 1, 1.0 and true differ, and with sorted keys their order does not."""
    return stored == _encode(fields).decode() or _sorted(msgspec.json.decode(stored)) == _sorted(fields)
