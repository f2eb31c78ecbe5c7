"""Quick upper bounds on the cosines of pairs of unit rows, which spare most pairs the real product."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from docindex.arrays import Floats, Ints
from docindex.similarity.sparse import Matrix, row_numbers, scramble

ROUNDING = 1e-6

_HEAVY_TERMS = 12
_SKETCH_BUCKETS = 512
_SKETCH_ROUNDING = 1e-4
_TILE = 2048


class Signatures:
    """A bound for short documents: the heaviest terms of one add nothing to the cosine if the other lacks them."""

    def __init__(self, matrix: Matrix) -> None:
        rows, count = row_numbers(matrix), matrix.shape[0]
        buckets = _buckets(matrix, 256).astype(np.uint8)
        self._has = np.zeros((count, 256), np.bool_)
        self._has[rows, buckets] = True
        order = np.argsort(rows * 2.0 - matrix.data)
        ranks = np.arange(len(rows)) - matrix.indptr[rows]
        heavy = np.flatnonzero(ranks < _HEAVY_TERMS)
        self._buckets = np.zeros((count, _HEAVY_TERMS), np.uint8)
        self._squares = np.zeros((count, _HEAVY_TERMS), np.float32)
        self._buckets[rows[heavy], ranks[heavy]] = buckets[order[heavy]]
        self._squares[rows[heavy], ranks[heavy]] = matrix.data[order[heavy]] ** 2

    def may_reach(self, left: Ints, right: Ints, threshold: float) -> tuple[Ints, Ints]:
        for _ in range(2):
            lacking = ~self._has.take(right[:, None] * 256 + self._buckets.take(left, axis=0))
            lost = np.einsum("pt,pt->p", self._squares.take(left, axis=0), lacking)
            kept = lost <= 1 - threshold**2 + ROUNDING
            left, right = right[kept], left[kept]
        return left, right


def sketched_pairs(matrix: Matrix, rows: Ints, threshold: float) -> Iterator[tuple[Ints, Ints]]:
    """A bound for long documents. Each pair of one of these rows and any other that may reach the threshold.

    Within each bucket of terms, the product of two rows is at most that of their lengths.
    """
    if not len(rows):
        return
    order = np.concatenate([rows, np.setdiff1d(np.arange(matrix.shape[0]), rows)])
    sketches = _sketch(matrix[rows])
    for start in range(0, len(order), _TILE):
        others = _sketch(matrix[order[start : start + _TILE]])
        for first in range(0, min(len(rows), start + _TILE), _TILE):
            left, right = np.nonzero(sketches[first : first + _TILE] @ others.T >= threshold - _SKETCH_ROUNDING)
            once = first + left < start + right
            yield order[first + left[once]], order[start + right[once]]


def _sketch(matrix: Matrix) -> Floats:
    cells = matrix.data**2, _buckets(matrix, _SKETCH_BUCKETS), matrix.indptr
    lengths: Floats = np.sqrt(sparse.csr_array(cells, (matrix.shape[0], _SKETCH_BUCKETS)).toarray())
    return lengths


def _buckets(matrix: Matrix, count: int) -> Ints:
    """For each stored value, which of `count` buckets its term is hashed to."""
    of_term = scramble(np.arange(matrix.shape[1], dtype=np.uint64)) % np.uint64(count)
    buckets: Ints = of_term.astype(np.int16).take(matrix.indices)
    return buckets
