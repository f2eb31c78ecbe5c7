"""The index as a sparse matrix of documents by terms, weighted as a ranking weighs it: `to_matrix`."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from docindex.analysis.analyzer import STOP_MARK
from docindex.arrays import Ints, Mask
from docindex.engine.names import keys_of
from docindex.engine.snapshot import Snapshot
from docindex.engine.words import words_for
from docindex.fields import LAST_TERM
from docindex.search.weighting import Counts, Measure, Weighting, weighting_of
from docindex.segments.columns import Column
from docindex.segments.postings import Postings, concatenate
from docindex.similarity.limits import FrequencyLimits
from docindex.similarity.phrases import check_ngrams, with_phrases
from docindex.similarity.sparse import Matrix, row_numbers, unit_rows, with_values


@dataclass(frozen=True, slots=True)
class TermCounts:
    """A row for each live document. Weights depend on all of them, so filters choose among the rows afterwards."""

    snapshot: Snapshot
    matrix: Matrix
    terms: list[str]
    document_frequencies: Ints

    @classmethod
    def of_content(cls, snapshot: Snapshot, ngrams: int = 1) -> Self:
        """A column for each term but stop words, and then for each phrase."""
        postings = concatenate(list(snapshot.content_postings(snapshot.live(), ngrams > 1)) or [Postings.empty()])
        return cls._of(snapshot, with_phrases(postings, ngrams) if ngrams > 1 else postings)

    @classmethod
    def of_stop_words(cls, snapshot: Snapshot) -> Self:
        postings = concatenate(list(snapshot.scan(STOP_MARK, STOP_MARK + LAST_TERM)) or [Postings.empty()])
        postings.documents = (snapshot.live().cumsum() - 1)[postings.documents]
        return cls._of(snapshot, postings)

    @classmethod
    def _of(cls, snapshot: Snapshot, postings: Postings) -> Self:
        lists = postings.frequencies.astype(np.float32), postings.documents, postings.starts
        matrix = sparse.csc_matrix(lists, (snapshot.layout.count, len(postings.terms)))  # It picks narrow indices.
        return cls(snapshot, sparse.csr_array(matrix), postings.terms, postings.document_frequencies)

    def with_columns(self, kept: Mask) -> Self:
        terms = [self.terms[column] for column in np.flatnonzero(kept).tolist()]
        return type(self)(self.snapshot, self.matrix[:, kept], terms, self.document_frequencies[kept])

    def as_queries(self, ranking: Weighting) -> Matrix:
        # Every ranking's weight is a factor for the count times a factor for the term, and few of either differ.
        documents, weigh = self.snapshot.layout.count, ranking.query_weight
        frequencies, inverse = np.unique(self.document_frequencies, return_inverse=True)
        by_term = np.array([weigh(1, frequency, documents) for frequency in frequencies.tolist()], np.float32)[inverse]
        counts = self.matrix.data.astype(np.int32)
        by_count = np.bincount(counts).astype(np.float32)
        for count in np.flatnonzero(by_count).tolist():
            by_count[count] = weigh(count, 1, documents) / weigh(1, 1, documents)
        weighted = with_values(self.matrix, by_count.take(counts) * by_term.take(self.matrix.indices))
        return unit_rows(weighted) if ranking.is_cosine else weighted

    def as_documents(self, ranking: Weighting) -> Matrix:
        if isinstance(ranking, Counts):  # These weigh both sides alike. The others' document weights have no idf.
            return self.as_queries(ranking)
        if not self.matrix.nnz:
            return self.matrix
        slots = np.flatnonzero(self.snapshot.live())[row_numbers(self.matrix)]
        weights = ranking.document_weights(self.snapshot, slots, self.matrix.data.astype(np.int32), Measure())
        return with_values(self.matrix, weights.astype(np.float32))


def matrix_of(
    snapshot: Snapshot, chosen: Mask, rank: str, ngrams: int, min_df: float, max_df: float
) -> tuple[sparse.csr_matrix, list[tuple[str, str]], list[str]]:
    ranking = weighting_of(rank)
    low, high = FrequencyLimits.of(min_df, max_df).checked_bounds(snapshot.layout.count)
    everything, rows = TermCounts.of_content(snapshot, check_ngrams(ngrams)), chosen[snapshot.live()]
    counts = everything.with_columns(
        (low <= everything.document_frequencies) & (everything.document_frequencies <= high)
    )
    matrix = counts.matrix if ranking.name == "counts" else counts.as_documents(ranking)
    if ranking.name == "cosine":  # Its stored norms are of single words, whatever their frequency.
        matrix = unit_rows(matrix)
    terms = counts.terms
    if not rows.all():
        matrix = matrix[rows]
        used = np.flatnonzero(np.bincount(matrix.indices))
        matrix, terms = matrix[:, used], [terms[column] for column in used.tolist()]
    stems = list({stem for term in terms for stem in term.split(" ")})
    word_of = dict(zip(stems, words_for(snapshot, stems, None if rows.all() else chosen), strict=True))
    words = [" ".join([word_of[stem] for stem in term.split(" ")]) for term in terms]
    return sparse.csr_matrix(matrix), keys_of(snapshot, np.flatnonzero(chosen).tolist()), words


def has_only_stop_words(snapshot: Snapshot, matrix: Matrix, slots: Ints) -> Mask:
    """Which of these slots have words, although their rows in a matrix without stop words are empty."""
    bare: Mask = (np.diff(matrix.indptr) == 0) & (snapshot.column(Column.LENGTHS)[slots] > 0)
    return bare
