"""Term weights, and the norms and lengths of documents and passages that rankings divide them by."""

from bisect import bisect_left

import numpy as np

from docindex.analysis.analyzer import STOP_MARK
from docindex.arrays import Floats, Ints, locate
from docindex.segments.columns import Column, Columns
from docindex.segments.passages import PassageMap
from docindex.segments.postings import Postings

LEAST_LENGTH = 40
"""A part of a document counts as having at least so many different terms, or a scrap of a page would beat any text."""

_SMALL_LOG_WEIGHTS = np.append(0, 1 + np.log(np.arange(1, 256)))


def smooth_idf(document_frequencies: Ints | Floats | int, documents: int) -> Floats:
    """The inverse document frequency of `tfidf` ranking and of clusters, which is also scikit-learn's."""
    return 1 + np.log((documents + 1) / np.add(document_frequencies, 1.0))


def log_weights(frequencies: Ints) -> Floats:
    """1 + ln tf, and 0 for a tf of 0."""
    if frequencies.dtype == np.uint8 or frequencies.max(initial=0) < len(_SMALL_LOG_WEIGHTS):
        return _SMALL_LOG_WEIGHTS.take(frequencies)
    return np.where(frequencies > 0, 1 + np.log(frequencies.clip(min=1), dtype=np.float64), 0)


def sum_by_document(postings: Postings, values: Floats, sums: Floats) -> Floats:
    """Add each posting's value to its document's sum: in the second row for stop words, and in the first for others."""
    first, last = (postings.starts[bisect_left(postings.terms, mark)] for mark in (STOP_MARK, chr(ord(STOP_MARK) + 1)))
    for row, part in ((0, slice(first)), (1, slice(first, last)), (0, slice(last, None))):
        if len(documents := postings.documents[part]):
            np.add.at(sums[row], documents, values[part])
    return sums


def without_and_with_stop_words(sums: Floats) -> tuple[Floats, Floats]:
    """The two totals of `sum_by_document`'s rows. A document that has only stop words counts them in both."""
    return np.where(sums[0] > 0, sums[0], sums[1]), sums[0] + sums[1]


class Sizes:
    """Sums the sizes of a new segment's documents and passages, as the postings of its words pass."""

    def __init__(self, passages: PassageMap, context: Postings) -> None:
        self._passages, self._context = passages, context
        self._in_body = np.zeros(len(context.documents), np.int64)
        """For each posting of the context, how often the passage's own text has that term."""
        self._squares, self._lengths = np.zeros((2, 2, passages.total))
        self._is_cut = passages.spread(passages.counts > 1)
        self._squares_of_cut = np.zeros((2, len(passages.counts)))

    def add(self, postings: Postings) -> None:
        sum_by_document(postings, log_weights(postings.frequencies) ** 2, self._squares)
        sum_by_document(postings, postings.frequencies.astype(np.float64), self._lengths)
        if self._passages.any_cut:
            whole = self._passages.by_document(
                postings.without_positions().where(self._is_cut.take(postings.documents))
            )
            sum_by_document(whole, log_weights(whole.frequencies) ** 2, self._squares_of_cut)
        if self._context.terms:
            self._look_up_context(postings)

    def columns(self) -> Columns:
        firsts, context = self._passages.firsts[:-1], self._context
        squares = np.where(self._passages.counts > 1, self._squares_of_cut, self._squares[:, firsts])
        of_documents = _columns(squares, np.add.reduceat(self._lengths, firsts, axis=1), 0)
        added = context.frequencies
        gains = log_weights(self._in_body + added) ** 2 - log_weights(self._in_body) ** 2
        squares = sum_by_document(context, gains, self._squares)
        lengths = sum_by_document(context, added.astype(np.float64), self._lengths)
        of_passages = _columns(squares, lengths, LEAST_LENGTH * self._is_cut)
        return dict(zip(_OF_DOCUMENTS + _OF_PASSAGES, of_documents + of_passages, strict=True))

    def _look_up_context(self, postings: Postings) -> None:
        terms, context = postings.terms, self._context
        first, end = bisect_left(context.terms, terms[0]), bisect_left(context.terms, terms[-1] + "\0")
        number_of = {term: number for number, term in enumerate(terms)}
        numbers = np.array([number_of.get(term, -1) for term in context.terms[first:end]], np.int64)
        own = slice(context.starts[first], context.starts[end])
        wanted = numbers.repeat(context.document_frequencies[first:end]) << 32 | context.documents[own]
        indices, found = locate(
            np.arange(len(terms)).repeat(postings.document_frequencies) << 32 | postings.documents, wanted
        )
        self._in_body[own] = postings.frequencies[indices] * found


_OF_DOCUMENTS = Column.NORMS, Column.NORMS_WITH_STOP_WORDS, Column.LENGTHS, Column.LENGTHS_WITH_STOP_WORDS
_OF_PASSAGES = (
    Column.PASSAGE_NORMS,
    Column.PASSAGE_NORMS_WITH_STOP_WORDS,
    Column.PASSAGE_LENGTHS,
    Column.PASSAGE_LENGTHS_WITH_STOP_WORDS,
)


def _columns(squares: Floats, lengths: Floats, least: Ints | int) -> list[Floats | Ints]:
    norms = [np.sqrt(np.maximum(sums, least)) for sums in without_and_with_stop_words(squares)]
    return [*norms, *(np.maximum(sums, least).astype(np.int64) for sums in without_and_with_stop_words(lengths))]
