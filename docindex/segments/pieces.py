"""Cutting many texts into pieces, so that the analyser sees each distinct piece only once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyarrow as pa

from docindex.analysis.analyzer import BREAK
from docindex.arrays import Ints, parts_of, starts_of
from docindex.segments.arrow import codes_of, from_numpy

_CHUNK_CHARACTERS = 1 << 20  # Small enough for a chunk's arrays to stay in the processor's cache.
_KEY_BYTES = 8
_KEY_MASKS = np.array([(1 << 8 * length) - 1 for length in range(_KEY_BYTES + 1)] + [0], np.uint64)
_SPACE = ord(" ")


@dataclass(frozen=True, slots=True)
class Pieces:
    """Texts as a run of codes into their distinct pieces. Code 0 is the empty piece, and stands before each text."""

    codes: Ints
    distinct: pa.StringArray


def cut(texts: list[str], separators: bytes) -> Pieces:
    """Cut at the separators and lowercase ASCII letters.

    Most pieces fit in eight bytes. Those are told apart as integers, which is several times faster than as strings.
    """
    keys, long_pieces, long_places = zip(*(_cut_chunk(chunk, separators) for chunk in _chunks(texts)), strict=True)
    codes, short = codes_of(list(map(from_numpy, keys)))
    long_codes, long = codes_of(long_pieces)
    chunk_starts = starts_of([len(chunk) for chunk in keys])
    places = np.concatenate([places + start for places, start in zip(long_places, chunk_starts, strict=False)])
    codes[places] = long_codes + len(short)
    return Pieces(codes, pa.concat_arrays([_spell(short), long]))


def _chunks(texts: list[str]) -> Iterator[bytes]:
    """Runs of texts, each text after a break. Spaces at both ends let eight bytes be read from any piece."""
    for start, end in parts_of(np.fromiter(map(len, texts), np.int64, len(texts)), _CHUNK_CHARACTERS):
        yield f" {BREAK} ".encode().join([b"", *map(str.encode, texts[start:end])]) + b" " * _KEY_BYTES


def _cut_chunk(chunk: bytes, separators: bytes) -> tuple[Ints, pa.StringArray, Ints]:
    """A key for each piece, 0 for long ones; the long pieces; and their places."""
    data = chunk.translate(_table(separators))
    in_piece = np.frombuffer(data, np.uint8) != _SPACE
    edges = np.flatnonzero(in_piece[1:] != in_piece[:-1])
    edges += 1
    starts, lengths = edges[::2], edges[1::2] - edges[::2]
    eight_bytes_from = np.ndarray(len(data) - _KEY_BYTES, "<u8", data, strides=(1,))
    keys = eight_bytes_from[starts]
    keys &= _KEY_MASKS.take(lengths, mode="clip")
    long_places = np.flatnonzero(lengths > _KEY_BYTES)
    return keys, _slices(data, edges, 2 * long_places), long_places


def _spell(keys: pa.UInt64Array) -> pa.StringArray:
    """The pieces that the keys were read from."""
    letters = np.frombuffer(keys.buffers()[1], np.uint8, len(keys) * _KEY_BYTES)
    used = letters != 0
    lengths = np.bitwise_count(used.view(np.uint64))
    return _slices(letters[used].tobytes(), starts_of(lengths), np.arange(len(keys)))


def _slices(data: bytes, edges: Ints, wanted: Ints) -> pa.StringArray:
    """For each wanted edge, the bytes from it to the next."""
    buffers = [None, pa.py_buffer(edges), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_string(), len(edges) - 1, buffers).take(from_numpy(wanted))


@cache
def _table(separators: bytes) -> bytes:
    return bytes(_SPACE if byte in separators and byte != ord(BREAK) else byte for byte in range(256)).lower()
