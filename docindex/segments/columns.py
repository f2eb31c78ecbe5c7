"""A segment's columns: what ranking and hits need to know about each document and passage, without reading its row."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from docindex.arrays import Ints, Mask, run_starts
from docindex.segments.packing import pack, unpack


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
    TITLE_LENGTHS = "title_lengths"
    """How many positions the title takes, at the start of the document."""
    PASSAGE_COUNTS = "passage_counts"
    """How many passages each document has. The columns below have a value for each passage."""
    PASSAGE_STARTS = "passage_starts"
    """The offset of the passage in its document's text."""
    PASSAGE_POSITIONS = "passage_positions"
    """The position of its first word in its document. Its postings count positions from there."""
    PASSAGE_IS_NAVIGATION = "passage_is_navigation"
    PASSAGE_NORMS = "passage_norms"
    PASSAGE_LENGTHS = "passage_lengths"
    PASSAGE_NORMS_WITH_STOP_WORDS = "passage_norms_with_stop_words"
    PASSAGE_LENGTHS_WITH_STOP_WORDS = "passage_lengths_with_stop_words"
    HAS_CONTEXT = "has_context"
    """One number, which is 0 if no passage has a context. Queries then need not look for any."""


PER_PASSAGE = [column for column in Column if column.startswith("passage_") and column != Column.PASSAGE_COUNTS]


Columns = dict[Column, NDArray[Any]]

_UNPACKED_TYPES = {Column.ID_BYTES: "u1"} | {column: "<f4" for column in Column if "norms" in column}


def encode(column: Column, values: NDArray[Any]) -> bytes:
    return values.astype(_UNPACKED_TYPES[column]).tobytes() if column in _UNPACKED_TYPES else pack(values)


def decode(column: Column, data: bytes) -> NDArray[Any]:
    return np.frombuffer(data, _UNPACKED_TYPES[column]) if column in _UNPACKED_TYPES else unpack(data)


def id_columns(ids: list[str]) -> Columns:
    encoded = list(map(str.encode, ids))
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
    has_context, live_passages = joined.pop(Column.HAS_CONTEXT), np.repeat(live, joined[Column.PASSAGE_COUNTS])
    return {column: values[live_passages if column in PER_PASSAGE else live] for column, values in joined.items()} | {
        Column.NUMBER_GAPS: np.diff(numbers[live], prepend=numbers[live][:1]),
        Column.SOURCES: source_runs(sources),
        Column.ID_BYTES: id_bytes[np.repeat(live, id_lengths)],
        Column.HAS_CONTEXT: has_context.max(keepdims=True),
    }
