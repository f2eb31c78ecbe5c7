"""Stored documents, read again."""

from docindex.arrays import Ints
from docindex.documents import full_text
from docindex.engine.snapshot import Snapshot

_MIN_CHARACTERS = 2_000


def texts_of(snapshot: Snapshot, slots: Ints, characters: int) -> list[str]:
    """With their titles. Long ones are cut short, to about so many characters in all."""
    limit = max(_MIN_CHARACTERS, characters // len(slots))
    rows = (row for batch in snapshot.row_batches(slots, text=True) for row in batch)
    return [full_text(row.title, row.text[:limit]) for row in rows]
