"""Quick upper bounds on the cosines of pairs of unit rows, which spare most pairs the real product."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from docindex.arrays import Floats, Ints, Mask
from docindex.similarity.sparse import Matrix, row_numbers
from docindex.similarity.spool import Blocks

ROUNDING = 1e-6

_HEAVY_TERMS = 12
_SKETCH_BUCKETS = 512
_SKETCH_ROUNDING = 1e-4
_TILE = 2048
_HELD_TILES = 16
_GOLDEN_RATIO = np.uint32(0x9E3779B9)


class Signatures:
    """A bound for short documents: the heaviest terms of one add nothing to the cosine if the other lacks them."""

    def __init__(self, rows: Blocks) -> None:
        self._has = np.zeros((rows.starts[-1], 256 // 8), np.uint8)
        """A bit for each bucket of terms."""
        self._buckets = np.zeros((rows.starts[-1], _HEAVY_TERMS), np.uint8)
        self._squares = np.zeros((rows.starts[-1], _HEAVY_TERMS), np.uint8)
        """In 255ths, rounded down."""
        for block, first in zip(rows, rows.starts, strict=False):
            self._sign(block, first)

    def _sign(self, block: Matrix, first: int) -> None:
        rows, buckets = row_numbers(block), _buckets(block, 256).astype(np.uint8)
        has = np.zeros((block.shape[0], 256), np.bool_)
        has[rows, buckets] = True
        self._has[first : first + len(has)] = np.packbits(has, axis=1, bitorder="little")
        order = np.argsort(rows * 2.0 - block.data)
        ranks = np.arange(len(rows)) - block.indptr[rows]
        heavy = np.flatnonzero(ranks < _HEAVY_TERMS)
        cells = first + rows[heavy], ranks[heavy]
        self._buckets[cells], self._squares[cells] = buckets[order[heavy]], 255 * block.data[order[heavy]] ** 2

    def may_reach(self, left: Ints, right: Ints, threshold: float) -> tuple[Ints, Ints]:
        for _ in range(2):
            buckets = self._buckets.take(left, axis=0)
            lacking = ~self._has.take(right[:, None] * self._has.shape[1] + (buckets >> 3)) >> (buckets & 7) & 1
            lost = np.einsum("pt,pt->p", self._squares.take(left, axis=0), lacking)  # The sum is at most 255.
            kept = lost <= 255 * (1 - threshold**2 + ROUNDING)
            left, right = right[kept], left[kept]
        return left, right


def sketched_pairs(rows: Blocks, crowded: Mask, compared: Mask, threshold: float) -> Iterator[tuple[Ints, Ints]]:
    """A bound for long documents. Each pair of a crowded row and another compared one that may reach the threshold.

    Within each bucket of terms, the product of two rows is at most that of their lengths.
    """
    numbers = np.flatnonzero(crowded)
    for start in range(0, len(numbers), _HELD_TILES * _TILE):
        held = np.zeros_like(crowded)
        held[numbers[start : start + _HELD_TILES * _TILE]] = True
        ones, sketches = map(np.concatenate, zip(*_sketches(rows, held), strict=True))
        for others, their_sketches in _sketches(rows, compared):
            # Two crowded rows are paired once, with the earlier on the left.
            end = ones.searchsorted(others[-1]) if crowded[others].all() else len(ones)
            for first in range(0, end, _TILE):
                products = sketches[first : min(end, first + _TILE)] @ their_sketches.T
                cells = np.nonzero(products >= threshold - _SKETCH_ROUNDING)
                left, right = ones[first + cells[0]], others[cells[1]]
                once = (left < right) | ~crowded[right]
                yield left[once], right[once]


def _sketches(rows: Blocks, wanted: Mask) -> Iterator[tuple[Ints, Floats]]:
    """The wanted rows' numbers and sketches, a tile at a time."""
    for block, first in zip(rows, rows.starts, strict=False):
        own = np.flatnonzero(wanted[first : first + block.shape[0]])
        for start in range(0, len(own), _TILE):
            yield first + own[start : start + _TILE], _sketch(block[own[start : start + _TILE]])


def _sketch(matrix: Matrix) -> Floats:
    cells = matrix.data**2, _buckets(matrix, _SKETCH_BUCKETS), matrix.indptr
    lengths: Floats = np.sqrt(sparse.csr_array(cells, (matrix.shape[0], _SKETCH_BUCKETS)).toarray())
    return lengths


def _buckets(matrix: Matrix, count: int) -> Ints:
    """For each stored value, which of `count` buckets its term is hashed to."""
    hashes = matrix.indices.astype(np.uint32) * _GOLDEN_RATIO  # Fibonacci hashing: the high bits are the best mixed.
    buckets: Ints = (hashes // np.uint32(2**32 // count)).astype(np.int16)
    return buckets
