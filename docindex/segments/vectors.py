"""Passages' vectors, packed as one byte a dimension.

A vector names its passage by the document's number, which no merge changes, so blocks of vectors outlast segments.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import xxhash
from numpy.typing import NDArray

from docindex.arrays import Floats, Ints, Mask

BLOCK_VECTORS = 1_024
"""The most that one row of the database holds."""

Codes = NDArray[np.int8]


class Keys(NamedTuple):
    """For each of some vectors, the passage that it stands for."""

    numbers: Ints
    """Of the documents."""
    ordinals: Ints
    """Of the passages within their documents, from 0."""
    digests: Ints
    """Of the texts that were embedded."""

    @classmethod
    def unpack(cls, blocks: Sequence[bytes]) -> Self:
        records = np.frombuffer(b"".join(blocks), _KEY)
        return cls(*(np.ascontiguousarray(records[name]) for name in cls._fields))

    def pack(self) -> bytes:
        return np.rec.fromarrays(list(self), _KEY).tobytes()

    def take(self, rows: Ints | Mask | slice) -> Self:
        return type(self)(*(column[rows] for column in self))


_KEY = np.dtype([("numbers", "<i8"), ("ordinals", "<i4"), ("digests", "<i8")])
KEY_BYTES = _KEY.itemsize


class Vectors(NamedTuple):
    """Row `i` stands for `codes[i] * scales[i]`, which has length 1, or is 0 for a text with nothing to embed."""

    codes: Codes
    scales: Floats

    @classmethod
    def quantise(cls, vectors: Floats) -> Self:
        peaks = np.abs(vectors).max(axis=1, keepdims=True)
        codes = np.rint(vectors / np.where(peaks > 0, peaks, 1) * 127).astype(np.float32)
        lengths = np.linalg.norm(codes, axis=1)
        return cls(codes.astype(np.int8), np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0))

    @classmethod
    def unpack(cls, codes: Sequence[bytes], scales: Sequence[bytes], dimensions: int) -> Self:
        matrix = np.frombuffer(b"".join(codes), np.int8).reshape(-1, dimensions)
        return cls(matrix, np.frombuffer(b"".join(scales), "<f4"))

    @classmethod
    def zeros(cls, count: int, dimensions: int) -> Self:
        return cls(np.zeros((count, dimensions), np.int8), np.zeros(count, np.float32))

    def pack(self) -> tuple[bytes, bytes]:
        return self.codes.tobytes(), self.scales.astype("<f4").tobytes()

    def take(self, rows: Ints | Mask | slice) -> Self:
        return type(self)(self.codes[rows], self.scales[rows])

    def put(self, rows: Ints | Mask, vectors: "Vectors") -> None:
        self.codes[rows], self.scales[rows] = vectors

    def floats(self) -> Floats:
        return self.codes * self.scales[:, None]


def digests_of(texts: Sequence[str]) -> Ints:
    return np.array([xxhash.xxh3_64_intdigest(text.encode()) for text in texts], np.uint64).view(np.int64)


def checksum_of(keys: bytes, codes: bytes, scales: bytes) -> int:
    return xxhash.xxh3_64_intdigest(keys + scales + codes) >> 1
