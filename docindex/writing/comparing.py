"""What adding a batch would change."""

from enum import Enum, auto

import msgspec

from docindex.documents import Batch
from docindex.store import documents, sources
from docindex.store.documents import DocumentRow
from docindex.store.session import Session

_encode = msgspec.json.Encoder(order="sorted").encode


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
    # As JSON, 1, 1.0 and true differ, and with sorted keys their order does not.
    same_fields = _encode(msgspec.json.decode(old.fields)) == _encode(batch.fields[row])
    return (
        Change.NONE
        if same_fields and (old.title, old.link) == (batch.titles[row], batch.links[row])
        else Change.DETAILS
    )
