"""Cutting many texts into pieces at ASCII separators, so that the analyser sees each distinct piece only once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from docindex.analysis.analyzer import BREAK, Analyzer
from docindex.arrays import NO_INTS, Ints, Mask, parts_of, starts_of
from docindex.segments.arrow import codes_of, from_numpy

_CHUNK_CHARACTERS = 1 << 18  # Small enough for a chunk's arrays to stay in the processor's cache.
_KEY_BYTES = 8
_KEY_MASKS = np.array([(1 << 8 * length) - 1 for length in range(_KEY_BYTES + 1)] + [0], np.uint64)
_SPACE = ord(" ")

_Bytes = NDArray[np.uint8]


@dataclass(frozen=True, slots=True)
class Pieces:
    """Texts as a run of codes into their distinct pieces. Code 0 is the empty piece, and stands before each text."""

    codes: Ints
    distinct: pa.StringArray
    compounds: list[pa.StringArray]
    """The stretches of text that may have aliases, as they are written."""
    compound_texts: Ints
    """The text that each of them is in."""


class _Chunk(NamedTuple):
    keys: Ints
    """For each piece. That of a long piece is 0."""
    long: pa.StringArray
    long_indices: Ints
    compounds: pa.StringArray
    compound_texts: Ints


def cut(texts: list[str], analyzer: Analyzer) -> Pieces:
    """Cut at the separators and lowercase ASCII letters.

    Most pieces fit in eight bytes. Those are told apart as integers, which is several times faster than as strings.
    """
    chunks = [_cut_chunk(chunk, first, analyzer) for first, chunk in _chunks(texts)]
    keys, long_pieces, long_indices, compounds, compound_texts = zip(*chunks, strict=True)
    codes, short = codes_of(list(map(from_numpy, keys)))
    long_codes, long = codes_of(long_pieces)
    chunk_starts = starts_of([len(chunk) for chunk in keys])
    indices = np.concatenate([indices + start for indices, start in zip(long_indices, chunk_starts, strict=False)])
    codes[indices] = long_codes + len(short)
    return Pieces(codes, pa.concat_arrays([_spell(short), long]), list(compounds), np.concatenate(compound_texts))


def _chunks(texts: list[str]) -> Iterator[tuple[int, bytes]]:
    """Runs of texts after the number of the first, each text after a break.

    Spaces at both ends let eight bytes be read from any piece.
    """
    for start, end in parts_of(np.fromiter(map(len, texts), np.int64, len(texts)), _CHUNK_CHARACTERS):
        yield start, f" {BREAK} ".encode().join([b"", *map(str.encode, texts[start:end])]) + b" " * _KEY_BYTES


def _cut_chunk(chunk: bytes, first_text: int, analyzer: Analyzer) -> _Chunk:
    written = np.frombuffer(chunk, np.uint8)
    data = bytearray(chunk).translate(_table(analyzer.separators + analyzer.number_marks))
    letters = np.frombuffer(data, np.uint8)
    if analyzer.number_marks:
        within = _within_numbers(written, analyzer.number_marks)
        letters[within] = written[within]
    in_piece = letters != _SPACE
    edges = np.flatnonzero(in_piece[1:] != in_piece[:-1])
    edges += 1
    starts, lengths = edges[::2], edges[1::2] - edges[::2]
    eight_bytes_from = np.ndarray(len(data) - _KEY_BYTES, "<u8", data, strides=(1,))
    keys = eight_bytes_from[starts]
    keys &= _KEY_MASKS.take(lengths, mode="clip")
    long_indices = np.flatnonzero(lengths > _KEY_BYTES)
    bounds = _compound_edges(_signs_of_aliases(written, in_piece) if analyzer.has_aliases else NO_INTS, edges)
    texts = np.flatnonzero(written == ord(BREAK)).searchsorted(bounds[:-1:2]) + first_text - 1
    compounds = _slices(chunk, bounds, np.arange(0, len(bounds) - 1, 2))
    return _Chunk(keys, _slices(data, edges, 2 * long_indices), long_indices, compounds, texts)


def _within_numbers(written: _Bytes, marks: bytes) -> Ints:
    """Where a mark stands between digits. Any character beyond ASCII may be a digit."""
    may_be_digit = _within(written, "0", "9") | (written > 127)
    between = np.flatnonzero(_any_of(written[1:-1], marks) & may_be_digit[:-2] & may_be_digit[2:])
    return between + 1


def _signs_of_aliases(written: _Bytes, in_piece: Mask) -> Ints:
    """The offset of each joint, each capital inside a word, and each end of a line that may break a word.

    These take in all that `analysis.identifiers` makes aliases of, and a little more.
    """
    is_lower, own = _within(written, "a", "z"), written[2:-1]
    is_joint = _any_of(own, b"._") & (in_piece[3:] | (written[3:] == ord("_")))
    is_hump = _within(own, "A", "Z") & (is_lower[1:-2] | is_lower[3:])
    follows_hyphen = in_piece[:-3] & _any_of(written[1:-2], b"-\x90\xad")  # The last bytes of U+2010 and U+00AD.
    return np.flatnonzero((is_joint | is_hump) & in_piece[1:-2] | follows_hyphen & (own <= ord("\r"))) + 2


def _compound_edges(signs: Ints, edges: Ints) -> Ints:
    """The start and end of each run of pieces that signs are in or between, and at last the end of all pieces."""
    passed = edges.searchsorted(signs, "right")  # Odd inside a piece, and even between two.
    firsts, lasts = (passed - 1) // 2, np.minimum(passed // 2, len(edges) // 2 - 1)
    is_apart = np.ones(len(signs) + 1, np.bool_)
    is_apart[1:-1] = firsts[1:] > lasts[:-1]
    bounds = np.column_stack([edges[2 * firsts[is_apart[:-1]]], edges[2 * lasts[is_apart[1:]] + 1]])
    return np.append(bounds, edges[-1])


def _within(written: _Bytes, first: str, last: str) -> Mask:
    return written - np.uint8(ord(first)) <= ord(last) - ord(first)


def _any_of(written: _Bytes, wanted: bytes) -> Mask:
    found: Mask = written == wanted[0]
    for byte in wanted[1:]:
        found |= written == byte
    return found


def _spell(keys: pa.UInt64Array) -> pa.StringArray:
    """The pieces that the keys were read from."""
    letters = np.frombuffer(keys.buffers()[1], np.uint8, len(keys) * _KEY_BYTES)
    used = letters != 0
    lengths = np.bitwise_count(used.view(np.uint64))
    return _slices(letters[used].tobytes(), starts_of(lengths), np.arange(len(keys)))


def _slices(data: bytes | bytearray, edges: Ints, wanted: Ints) -> pa.StringArray:
    """For each wanted edge, the bytes from it to the next."""
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(edges) - 1, buffers).take(from_numpy(wanted))


@cache
def _table(separators: bytes) -> bytes:
    return bytes(_SPACE if byte in separators and byte != ord(BREAK) else byte for byte in range(256)).lower()
