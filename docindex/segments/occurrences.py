"""Tokens to postings, by a counting sort. An occurrence of a term is `passage << 32 | position`."""

from collections.abc import Iterator

import numpy as np

from docindex.arrays import Ints, parts_of, starts_of
from docindex.segments.kernels import Int32s, Int64s, kernel
from docindex.segments.lexicon import Tokens
from docindex.segments.postings import Postings

_PASS_SIZE = 3_500_000
"""So many occurrences are sorted at once, to bound memory. A whole load takes two passes over its tokens."""

_WINDOW_SIZE = 300_000
"""So many occurrences become postings at once, which then stay in the processor's cache while they are packed."""


def term_counts(tokens: Tokens) -> Int64s:
    """How often each term occurs."""
    size = len(tokens.terms) + 1  # The first count is that of `NO_TERM`.
    own, extra = (np.bincount(terms + 1, tokens.uses, size) for terms in (tokens.term_of, tokens.extra_term_of))
    return (own + extra)[1:].astype(np.int64)


def windows(tokens: Tokens, counts: Int64s, origins: Int64s) -> Iterator[Postings]:
    """The postings of successive runs of terms, given `term_counts` and the occurrence at which each text starts."""
    starts, bounds = starts_of(counts), list(parts_of(counts, _WINDOW_SIZE))
    texts = tokens.stream, tokens.text_starts, origins, tokens.term_of, tokens.extra_term_of
    for first_window, end_window in parts_of(np.array([starts[b] - starts[a] for a, b in bounds]), _PASS_SIZE):
        first, end = bounds[first_window][0], bounds[end_window - 1][1]
        own_starts = starts - starts[first]
        occurrences = np.empty(own_starts[end], np.int64)
        _distribute(len(tokens.stream), *texts, first, end, own_starts.copy(), occurrences)
        for a, b in bounds[first_window:end_window]:
            yield to_postings(tokens.terms[a:b], own_starts[a : b + 1], occurrences)
        del occurrences


def without_positions(terms: list[str], ranks: Ints, passages: Ints) -> Postings:
    """The postings of terms that have no positions, given a term's rank and a passage for each occurrence."""
    pairs = np.sort(ranks.astype(np.int64) << 32 | passages)
    return to_postings(terms, pairs.searchsorted(np.arange(len(terms) + 1) << 32), (pairs & 0xFFFFFFFF) << 32)


def to_postings(terms: list[str], term_starts: Int64s, occurrences: Int64s) -> Postings:
    size, starts = int(term_starts[-1] - term_starts[0]), np.empty(len(term_starts), np.int64)
    passages, frequencies, gaps = np.empty((3, size), np.int32)
    count = starts[-1] = _group(size, len(terms), term_starts, occurrences, starts, passages, frequencies, gaps)
    return Postings(terms, starts, passages[:count], frequencies[:count], gaps)


@kernel
def _distribute(
    size: int,
    stream: Int32s,
    text_starts: Int64s,
    origins: Int64s,
    term_of: Int32s,
    extra_term_of: Int32s,
    first: int,
    end: int,
    cursors: Int64s,
    occurrences: Int64s,
) -> int:
    """Put each occurrence of the terms from `first` up to `end` at its term's cursor."""
    text = 0
    while text_starts[text] < size:
        occurrence = origins[text]
        for at in range(text_starts[text], text_starts[text + 1]):
            _put(occurrence, term_of[stream[at]], first, end, cursors, occurrences)
            _put(occurrence, extra_term_of[stream[at]], first, end, cursors, occurrences)
            occurrence += 1
        text += 1
    return 0


def _put(occurrence: int, term: int, first: int, end: int, cursors: Int64s, occurrences: Int64s) -> None:
    if first <= term < end:
        occurrences[cursors[term]] = occurrence
        cursors[term] += 1


@kernel
def _group(
    size: int,
    terms: int,
    term_starts: Int64s,
    occurrences: Int64s,
    starts: Int64s,
    passages: Int32s,
    frequencies: Int32s,
    gaps: Int32s,
) -> int:
    """A posting for each run of one term's occurrences in one passage. Returns how many there are."""
    count, first = 0, term_starts[0]
    for term in range(terms):
        starts[term], last_passage, last_position, frequency = count, -1, 0, 0
        for at in range(term_starts[term], term_starts[term + 1]):
            passage, position = occurrences[at] >> 32, occurrences[at] & 0xFFFFFFFF
            goes_on = passage == last_passage  # Multiplying by this is quicker than a branch that cannot be foreseen.
            count, frequency = count + 1 - goes_on, frequency * goes_on + 1
            passages[count - 1], frequencies[count - 1] = passage, frequency
            gaps[at - first] = position - last_position * goes_on
            last_passage, last_position = passage, position
    return count
