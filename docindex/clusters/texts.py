"""Stored documents, read again."""

import msgspec

from docindex.analysis.analyzer import Analyzer
from docindex.arrays import Ints
from docindex.documents import Batch
from docindex.engine.snapshot import Snapshot
from docindex.segments.invert import invert
from docindex.segments.segment import NewSegment
from docindex.store.documents import DocumentRow

_MIN_CHARACTERS = 2_000


def texts_of(snapshot: Snapshot, slots: Ints, characters: int) -> list[str]:
    """With their titles. Long ones are cut short, to about so many characters in all."""
    limit = max(_MIN_CHARACTERS, characters // len(slots))
    rows = (row for batch in snapshot.row_batches(slots, text=True) for row in batch)
    return [f"{row.title or ''}\n\n{row.text[:limit]}" for row in rows]


def invert_rows(rows: list[DocumentRow], analyzer: Analyzer) -> NewSegment:
    _, _, _, ids, digests, titles, links, fields, texts = map(list, zip(*rows, strict=True))
    return invert(Batch("", ids, texts, titles, list(map(msgspec.json.decode, fields)), links, digests), analyzer)
