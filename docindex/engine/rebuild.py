"""Making everything that is derived from the stored documents again, for `reindex`, `upgrade` and `check`."""

from collections.abc import Iterator
from typing import Any, Protocol

import msgspec
import numpy as np

from docindex.analysis.analyzer import Analyzer
from docindex.documents import Batch
from docindex.engine import vector_upkeep
from docindex.engine.loads import LOAD_BYTES, weight_of
from docindex.engine.snapshot import Snapshot
from docindex.engine.transaction import Transaction
from docindex.outline import decode_outline
from docindex.results import Progress
from docindex.segments.invert import Inverter
from docindex.segments.segment import NumberedSegment
from docindex.store import documents, tables
from docindex.store.database import Row, Session
from docindex.store.documents import IndexedParts
from docindex.store.paging import count_rows


class Derived(Protocol):
    """Data that another package derives from the documents, such as their clusters."""

    def problems(self, snapshot: Snapshot) -> Iterator[str]:
        """The damage that can be found without the documents' text."""

    def problems_in(self, snapshot: Snapshot, documents: NumberedSegment) -> Iterator[str]:
        """The damage that concerns these documents, which have been inverted again."""

    def repair(self, session: Session, documents: NumberedSegment) -> None:
        """Mend that damage. It is called only if the documents' terms are what they were."""

    def finish_rebuild(self, snapshot: Snapshot, has_new_terms: bool) -> None:
        """Called once every document has its postings again."""

    def without_removed_words(self, snapshot: Snapshot) -> dict[str, list[Row]]:
        """By name, the tables that may hold words of removed documents, each with the rows that it should keep."""


def rebuild(transaction: Transaction, analyzer: Analyzer, derived: Derived, progress: Progress | None) -> None:
    session, earlier = transaction.session, transaction.analysis.settings
    transaction.drop_postings(analyzer)
    has_new_terms = transaction.analysis.settings != earlier
    done, total, series = 0, count_rows(session, tables.documents), set[int]()
    for segment in invert_stored(session, analyzer):
        transaction.append_segment(segment, series)
        if not has_new_terms:
            derived.repair(session, segment)
        done += len(segment.numbers)
        if progress:
            progress(done, total)
    vector_upkeep.drop_unsound(transaction.snapshot())
    derived.finish_rebuild(transaction.snapshot(), has_new_terms)


def invert_stored(session: Session, analyzer: Analyzer, after: int = 0) -> Iterator[NumberedSegment]:
    """The documents with a number above `after`, in order, in bounded memory. No postings are read."""
    load: list[IndexedParts] = []
    size, inverter = 0, Inverter(analyzer)
    for rows in documents.indexed_parts(session, after):
        load += rows
        size += weight_of([row.text for row in rows]) + sum([len(row.fields) + len(row.id) for row in rows])
        if size >= LOAD_BYTES // 2:  # Rows take more memory than batches do.
            yield _invert(load, inverter)
            load, size = [], 0
    if load:
        yield _invert(load, inverter)


def _invert(rows: list[IndexedParts], inverter: Inverter) -> NumberedSegment:
    numbers, source_ids, ids, titles, fields, texts, outlines = map(list, zip(*rows, strict=True))
    unread: list[Any] = [None] * len(rows)
    batch = Batch("", ids, texts, titles, list(map(msgspec.json.decode, fields)), unread, unread)
    batch.outlines = list(map(decode_outline, outlines))
    return NumberedSegment(inverter.draft(batch).finish(), np.array(numbers), np.array(source_ids))
