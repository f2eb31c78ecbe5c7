"""Documents' counts of terms, a block of rows at a time, and their weights under a ranking."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse

from docindex.analysis.analyzer import STOP_MARK
from docindex.arrays import Ints, Mask, starts_of
from docindex.engine.snapshot import Snapshot
from docindex.fields import LAST_TERM
from docindex.search.weighting import Counts, Measure, Weighting
from docindex.segments.columns import Column
from docindex.segments.postings import Postings
from docindex.similarity.shards import Shards
from docindex.similarity.sparse import Matrix, row_numbers, unit_rows, with_values
from docindex.similarity.spool import Spool


class TermCounts:
    """A row for each live document. Weights depend on all of them, so filters choose among the rows afterwards."""

    def __init__(self, snapshot: Snapshot, scan: Iterable[Postings], spool: Spool) -> None:
        self._slots = np.flatnonzero(snapshot.live())
        self._shards = Shards(scan, snapshot.column(Column.LENGTHS)[self._slots].astype(np.int64), 1, spool)
        self._shards.words.clear()
        rarest_first = np.argsort(self._shards.document_frequencies, kind="stable")
        self._column_of = np.empty(len(rarest_first), np.int32)
        self._column_of[rarest_first] = np.arange(len(rarest_first))
        self.document_frequencies = self._shards.document_frequencies[rarest_first]
        """For each column, ascending."""

    @classmethod
    def of_content(cls, snapshot: Snapshot, spool: Spool) -> Self:
        """A column for each term but stop words."""
        return cls(snapshot, snapshot.content_postings(snapshot.live()), spool)

    @classmethod
    def of_stop_words(cls, snapshot: Snapshot, spool: Spool) -> Self:
        rows, scan = starts_of(snapshot.live()), snapshot.scan(STOP_MARK, STOP_MARK + LAST_TERM)
        return cls(snapshot, (replace(part, documents=rows.take(part.documents)) for part in scan), spool)

    def blocks(self, wanted: Mask) -> Iterator[tuple[Ints, Matrix]]:
        """The wanted slots and their rows, a run at a time. Each row's columns are ascending."""
        for shard, (start, end) in zip(self._shards, pairwise(self._shards.starts.tolist()), strict=True):
            slots = self._slots[start:end]
            if (own := wanted[slots]).any():
                cells = shard.documents.astype(np.int32), self._column_of.take(shard.words)
                block = sparse.csr_array(
                    (shard.frequencies.astype(np.float32), cells), (len(slots), len(self._column_of))
                )
                yield (slots, block) if own.all() else (slots[own], block[own])


class Weights:
    """Weighs rows of counts as a ranking does, given each column's document frequency."""

    def __init__(self, snapshot: Snapshot, ranking: Weighting, document_frequencies: Ints) -> None:
        self._snapshot, self._ranking = snapshot, ranking
        # Every ranking's weight is a factor for the count times a factor for the term, and few of either differ.
        frequencies, inverse = np.unique(document_frequencies, return_inverse=True)
        self._by_term = np.array([self._weight(1, one) for one in frequencies.tolist()], np.float32)[inverse]

    def as_queries(self, rows: Matrix) -> Matrix:
        counts = rows.data.astype(np.int32)
        by_count = np.bincount(counts).astype(np.float32)
        for count in np.flatnonzero(by_count).tolist():
            by_count[count] = self._weight(count, 1) / self._weight(1, 1)
        weighted = with_values(rows, by_count.take(counts) * self._by_term.take(rows.indices))
        return unit_rows(weighted) if self._ranking.is_cosine else weighted

    def as_documents(self, rows: Matrix, slots: Ints) -> Matrix:
        if isinstance(self._ranking, Counts):  # These weigh both sides alike. The others' document weights have no idf.
            return self.as_queries(rows)
        if not rows.nnz:
            return rows
        units, counts = slots[row_numbers(rows)], rows.data.astype(np.int32)
        weights = self._ranking.document_weights(self._snapshot, units, counts, Measure())
        return with_values(rows, weights.astype(np.float32))

    def _weight(self, count: int, frequency: int) -> float:
        return self._ranking.query_weight(count, frequency, self._snapshot.layout.count)


def has_only_stop_words(snapshot: Snapshot, slots: Ints, term_counts: Ints) -> Mask:
    """Which of these slots have words, given how many terms they have that are no stop words."""
    bare: Mask = (term_counts == 0) & (snapshot.column(Column.LENGTHS)[slots] > 0)
    return bare
