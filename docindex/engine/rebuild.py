"""Inverting the stored documents again, a load at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from docindex.analysis.analyzer import Analyzer
from docindex.arrays import Ints
from docindex.clusters.texts import invert_rows
from docindex.ingest.loads import LOAD_BYTES, weight_of
from docindex.segments.segment import NewSegment
from docindex.store import documents
from docindex.store.documents import DocumentRow
from docindex.store.session import Session


class Inverted(NamedTuple):
    numbers: Ints
    source_ids: Ints
    ids: list[str]
    segment: NewSegment


def invert_stored(session: Session, analyzer: Analyzer) -> Iterator[Inverted]:
    """All documents in order. Nothing but their rows is read, so this works however damaged the postings are."""
    load: list[DocumentRow] = []
    size = 0
    for rows in documents.all_rows(session):
        load += rows
        size += weight_of([row.text for row in rows]) + sum([len(row.fields) + len(row.id) for row in rows])
        if size >= LOAD_BYTES // 2:  # Rows take more memory than batches do.
            yield _invert(load, analyzer)
            load, size = [], 0
    if load:
        yield _invert(load, analyzer)


def _invert(rows: list[DocumentRow], analyzer: Analyzer) -> Inverted:
    numbers, source_ids = np.array([(row.number, row.source_id) for row in rows]).T
    return Inverted(numbers, source_ids, [row.id for row in rows], invert_rows(rows, analyzer))
