"""The postings that a matrix of documents by terms is made from."""

from collections.abc import Iterator

import numpy as np

from docindex.analysis.analyzer import STOP_MARK
from docindex.arrays import Mask, starts_of
from docindex.engine.snapshot import Snapshot
from docindex.fields import FIRST_WORD_TERM, LAST_TERM
from docindex.segments.postings import Postings


def content_postings(snapshot: Snapshot, chosen: Mask, positions: bool = False) -> Iterator[Postings]:
    """Like `Snapshot.scan`, without stop words, for the chosen live slots, which are counted anew from 0."""
    rows = (starts_of(chosen)[:-1]).astype(np.int32)
    is_all = chosen.sum() == snapshot.layout.count
    for after, through in (FIRST_WORD_TERM, STOP_MARK), (STOP_MARK + LAST_TERM, LAST_TERM):
        for postings in snapshot.scan(after, through, positions):
            part = postings if is_all else postings.where(chosen.take(postings.documents))
            part.documents = rows.take(part.documents)
            yield part
