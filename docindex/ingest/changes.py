"""What adding a batch would change."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import IO

import msgspec

from docindex.documents import Batch, Fields
from docindex.engine.access import Access
from docindex.engine.loads import loads_of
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


class Preview:
    def __init__(self, access: Access) -> None:
        self._access = access
        self.counts: Counter[Change] = Counter()
        self.left_out = 0
        self._changed: defaultdict[str, dict[str, Change]] = defaultdict(dict)
        """In each source, the stored documents that some record changes, and what the last with that id does."""

    def needed(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        """The batches without the documents that would have no effect."""
        return filter(None, (self._needed(batch) for load, _ in loads_of(batches) for batch in load))

    def overwritten(self, source: str) -> int:
        return list(self._changed[source].values()).count(Change.TEXT)

    def _needed(self, batch: Batch) -> Batch:
        with self._access.reading() as snapshot:
            changes, stored = compare(snapshot.session, batch)
        changed, rows = self._changed[batch.source], []
        for row, (id_, change, digest) in enumerate(zip(batch.ids, changes, batch.digests, strict=True)):
            if change is not Change.NONE or id_ in changed or stored[id_].digest != digest:
                rows.append(row)
                if id_ in stored:
                    changed[id_] = change
        self.counts.update(changes)
        self.left_out += len(batch) - len(rows)
        return batch.take(rows)


def set_aside(batches: Iterable[Batch], file: IO[bytes]) -> Iterator[Batch]:
    """Read all the batches now, and give them back later. What is then added is just what was previewed."""
    for batch in batches:
        file.write(msgspec.json.encode(batch) + b"\n")
    file.seek(0)
    return map(msgspec.json.Decoder(Batch).decode, file)
