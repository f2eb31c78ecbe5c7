"""A segment's columns: what ranking and hits need to know about each document, without reading its row."""

from bisect import bisect_left
from collections.abc import Sequence
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from docindex.analysis.analyzer import STOP_MARK
from docindex.arrays import Floats, Ints, Mask, run_starts
from docindex.segments.packing import pack, unpack
from docindex.segments.postings import Postings


class Column(StrEnum):
    NUMBER_GAPS = "number_gaps"
    """Each document's number less the one before it, starting from the segment's first number."""
    SOURCES = "sources"
    """Runs of documents from one source, as pairs of the source's number and the run's length."""
    ID_BYTES = "id_bytes"
    ID_LENGTHS = "id_lengths"
    NORMS = "norms"
    """The Euclidean length of the document's weights, 1 + ln tf."""
    LENGTHS = "lengths"
    NORMS_WITH_STOP_WORDS = "norms_with_stop_words"
    LENGTHS_WITH_STOP_WORDS = "lengths_with_stop_words"


Columns = dict[Column, NDArray[Any]]

_UNPACKED_TYPES = {Column.ID_BYTES: "u1", Column.NORMS: "<f4", Column.NORMS_WITH_STOP_WORDS: "<f4"}
_SMALL_LOG_WEIGHTS = np.append(0, 1 + np.log(np.arange(1, 256)))


def encode(column: Column, values: NDArray[Any]) -> bytes:
    return values.astype(_UNPACKED_TYPES[column]).tobytes() if column in _UNPACKED_TYPES else pack(values)


def decode(column: Column, data: bytes) -> NDArray[Any]:
    return np.frombuffer(data, _UNPACKED_TYPES[column]) if column in _UNPACKED_TYPES else unpack(data)


def smooth_idf(document_frequencies: Ints | Floats | int, documents: int) -> Floats:
    """The inverse document frequency of `tfidf` ranking and of clusters, which is also scikit-learn's."""
    return 1 + np.log((documents + 1) / np.add(document_frequencies, 1.0))


def log_weights(frequencies: Ints) -> Floats:
    """1 + ln tf."""
    if frequencies.dtype == np.uint8 or frequencies.max(initial=0) < len(_SMALL_LOG_WEIGHTS):
        return _SMALL_LOG_WEIGHTS.take(frequencies)
    return 1 + np.log(frequencies, dtype=np.float64)


def stop_word_postings(postings: Postings) -> slice:
    """The postings of stop words, which lie together because their terms start alike."""
    first, last = (bisect_left(postings.terms, mark) for mark in (STOP_MARK, chr(ord(STOP_MARK) + 1)))
    return slice(postings.starts[first], postings.starts[last])


def sum_by_document(postings: Postings, values: Floats, sums: Floats) -> Floats:
    """Add each posting's value to its document's sum: in the second row for stop words, and in the first for others."""
    stop = stop_word_postings(postings)
    for row, part in ((0, slice(stop.start)), (1, stop), (0, slice(stop.stop, None))):
        if len(documents := postings.documents[part]):
            np.add.at(sums[row], documents, values[part])
    return sums


def without_and_with_stop_words(sums: Floats) -> tuple[Floats, Floats]:
    """The two totals of `sum_by_document`'s rows. A document that has only stop words counts them in both."""
    return np.where(sums[0] > 0, sums[0], sums[1]), sums[0] + sums[1]


class DocumentSizes:
    """The norms and lengths of a new segment's documents, summed as the postings of its words pass."""

    def __init__(self, count: int) -> None:
        self._squares, self._lengths = np.zeros((2, 2, count))

    def add(self, postings: Postings) -> None:
        sum_by_document(postings, log_weights(postings.frequencies) ** 2, self._squares)
        sum_by_document(postings, postings.frequencies.astype(np.float64), self._lengths)

    def columns(self) -> Columns:
        squares, lengths = map(without_and_with_stop_words, (self._squares, self._lengths))
        return {
            Column.NORMS: np.sqrt(squares[0]),
            Column.LENGTHS: lengths[0].astype(np.int64),
            Column.NORMS_WITH_STOP_WORDS: np.sqrt(squares[1]),
            Column.LENGTHS_WITH_STOP_WORDS: lengths[1].astype(np.int64),
        }


def id_columns(ids: list[str]) -> Columns:
    encoded = [id_.encode() for id_ in ids]
    lengths = np.fromiter(map(len, encoded), np.int64, len(ids))
    return {Column.ID_BYTES: np.frombuffer(b"".join(encoded), np.uint8), Column.ID_LENGTHS: lengths}


def expand_sources(runs: Ints) -> Ints:
    return np.repeat(runs[::2], runs[1::2])


def source_runs(sources: Ints) -> Ints:
    firsts = np.flatnonzero(run_starts(sources))
    return np.column_stack([sources[firsts], np.diff(firsts, append=len(sources))]).ravel()


def keep_live(parts: Sequence[Columns], numbers: Ints, live: Mask) -> Columns:
    """The columns of merged segments, given the number of each of their documents and whether it is to be kept."""
    joined = {column: np.concatenate([part[column] for part in parts]) for column in Column}
    id_lengths = joined[Column.ID_LENGTHS]
    sources = expand_sources(joined.pop(Column.SOURCES))[live].astype(np.int64)
    id_bytes = joined.pop(Column.ID_BYTES)
    return {column: values[live] for column, values in joined.items()} | {
        Column.NUMBER_GAPS: np.diff(numbers[live], prepend=numbers[live][:1]),
        Column.SOURCES: source_runs(sources),
        Column.ID_BYTES: id_bytes[np.repeat(live, id_lengths)],
    }
