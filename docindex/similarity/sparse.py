"""Operations on the rows of a sparse matrix that scipy lacks."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from docindex.arrays import Floats, Ints

Matrix: TypeAlias = Any
"""A `scipy.sparse.csr_array`, for which scipy ships no types."""

Hashes = NDArray[np.uint64]


def row_numbers(matrix: Matrix) -> Ints:
    """The row of each stored value."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def row_sums(matrix: Matrix, values: NDArray[Any], dtype: type[np.generic] = np.float64) -> NDArray[Any]:
    """For each row, the sum of `values`, which has an item for each stored value."""
    sums = np.zeros(matrix.shape[0], dtype)
    filled = np.flatnonzero(np.diff(matrix.indptr))
    sums[filled] = np.add.reduceat(values, matrix.indptr[filled], dtype=dtype)
    return sums


def with_values(matrix: Matrix, values: NDArray[Any]) -> Matrix:
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def scale_rows(matrix: Matrix, divisors: Floats) -> Matrix:
    return with_values(matrix, matrix.data / np.repeat(divisors.astype(matrix.dtype), np.diff(matrix.indptr)))


def unit_rows(matrix: Matrix) -> Matrix:
    """Like scikit-learn's `normalize`, which takes a second to import."""
    return scale_rows(matrix, np.sqrt(row_sums(matrix, matrix.data**2)))


def sum_by_label(matrix: Matrix, labels: Ints, count: int) -> Floats:
    """For each column and label, the sum over the rows with that label."""
    cells = matrix.indices * np.intp(count) + np.repeat(labels, np.diff(matrix.indptr))
    sums = np.zeros(matrix.shape[1] * count, matrix.dtype)
    np.add.at(sums, cells, matrix.data)
    return sums.reshape(-1, count)


def fingerprints(matrix: Matrix) -> Hashes:
    """A 64-bit hash of each row, and 0 for an empty one."""
    cells = matrix.indices.astype(np.uint64) << np.uint64(32) | matrix.data.astype(np.float32).view(np.uint32)
    return row_sums(matrix, scramble(cells), np.uint64)


def scramble(values: Hashes) -> Hashes:
    """SplitMix64's finaliser: one to one, and every bit of the result depends on every bit of the value."""
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return values ^ values >> np.uint64(31)
