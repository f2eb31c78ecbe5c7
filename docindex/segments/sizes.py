"""The norms and lengths of a new segment's documents and passages, which rankings divide weights by."""

from bisect import bisect_left

import numpy as np

from docindex.arrays import Floats, Ints, locate
from docindex.segments.columns import Column, Columns
from docindex.segments.kernels import Float64s, Int32s, Int64s, kernel
from docindex.segments.passages import PassageMap
from docindex.segments.postings import Postings
from docindex.segments.weights import log_weights, stop_words_among, sum_by_document, without_and_with_stop_words

LEAST_LENGTH = 40
"""A part of a document counts as having at least so many different terms, or a scrap of a page would beat any text."""


class Sizes:
    """Sums the sizes of a new segment's documents and passages, as the postings of its words pass."""

    def __init__(self, passages: PassageMap, context: Postings, highest_frequency: int) -> None:
        self._passages, self._context = passages, context
        self._in_body = np.zeros(len(context.documents), np.int64)
        """For each posting of the context, how often the passage's own text has that term."""
        self._squared = log_weights(np.arange(highest_frequency + 1)) ** 2
        self._owners = passages.firsts.take(passages.owners).astype(np.int32)
        """A document's sum is kept at its first passage."""
        self._squares, self._lengths, self._document_squares = np.zeros((3, 2, passages.total))

    def add(self, postings: Postings) -> None:
        lists = len(postings.terms), *stop_words_among(postings.terms), postings.starts
        pairs = postings.documents, postings.frequencies
        sums = self._squares.ravel(), self._lengths.ravel(), self._document_squares.ravel()
        _add(len(postings.documents), *lists, *pairs, self._passages.total, self._owners, self._squared, *sums)
        if self._context.terms:
            self._look_up_context(postings)

    def columns(self) -> Columns:
        firsts, squares, lengths = self._passages.firsts[:-1], self._squares, self._lengths
        of_documents = _columns(self._document_squares[:, firsts], np.add.reduceat(lengths, firsts, axis=1), 0)
        if (context := self._context).terms:
            gains = log_weights(self._in_body + context.frequencies) ** 2 - log_weights(self._in_body) ** 2
            sum_by_document(context, gains, squares)
            sum_by_document(context, context.frequencies.astype(np.float64), lengths)
        of_passages = _columns(squares, lengths, LEAST_LENGTH * self._passages.spread(self._passages.counts > 1))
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


@kernel
def _add(
    size: int,
    terms: int,
    first_stop_word: int,
    end_of_stop_words: int,
    starts: Int64s,
    passages: Int32s,
    frequencies: Int32s,
    row_length: int,
    owners: Int32s,
    squared: Float64s,
    squares: Float64s,
    lengths: Float64s,
    document_squares: Float64s,
) -> int:
    """The sums have two rows, as in `sum_by_document`. `squared` has the square of each frequency's weight."""
    for term in range(terms):
        row = row_length if first_stop_word <= term < end_of_stop_words else 0
        end, in_document = starts[term + 1], 0
        for at in range(starts[term], end):
            passage, frequency = passages[at], frequencies[at]
            squares[row + passage] += squared[frequency]
            lengths[row + passage] += frequency
            in_document += frequency
            if at + 1 == end or owners[passages[at + 1]] != owners[passage]:
                document_squares[row + owners[passage]] += squared[in_document]
                in_document = 0
    return 0
