"""The index as a sparse matrix of counts."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from docindex.analysis.analyzer import STOP_MARK
from docindex.arrays import Mask, starts_of
from docindex.fields import FIRST_WORD_TERM, LAST_TERM
from docindex.inversion.postings import Postings, concatenate
from docindex.reading.snapshot import Snapshot

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


def content_postings(snapshot: Snapshot, chosen: Mask, positions: bool = False) -> Iterator[Postings]:
    """Like `Snapshot.scan`, without stop words, for the chosen live slots, which are counted anew from 0."""
    rows = (starts_of(chosen)[:-1]).astype(np.int32)
    is_all = chosen.sum() == snapshot.layout.count
    for after, through in (FIRST_WORD_TERM, STOP_MARK), (STOP_MARK + LAST_TERM, LAST_TERM):
        for postings in snapshot.scan(after, through, positions):
            part = postings if is_all else postings.where(chosen.take(postings.documents))
            part.documents = rows.take(part.documents)
            yield part


def count_matrix(snapshot: Snapshot, chosen: Mask) -> tuple["csr_matrix", list[str]]:
    """A row for each chosen live slot, and a column for each of their terms but stop words; and those terms, sorted."""
    from scipy.sparse import csc_matrix

    postings = concatenate(list(content_postings(snapshot, chosen)) or [Postings.empty()])
    shape = int(chosen.sum()), len(postings.terms)
    by_term = csc_matrix((postings.frequencies.astype(np.float32), postings.documents, postings.starts), shape)
    return by_term.tocsr(), postings.terms
