"""Moving each document to the cluster whose other members it resembles most.

Plain KMeans leaves a short document where it started, because its own words pull its centroid toward it. Here it is
taken out of its cluster first. Roots of the summed weights let its many rarer words outvote its few common ones.
"""

import numpy as np

from docindex.arrays import Floats, Ints
from docindex.similarity.sparse import Matrix, row_numbers, row_sums, sum_by_label

_ROUNDS = 20
_SETTLED = 0.002
"""Rounds end once no more than this share of the documents move."""


def refine(matrix: Matrix, labels: Ints, k: int, rounds: int = _ROUNDS) -> Ints:
    """Better labels for unit rows. Every label is in use afterwards."""
    labels = _fill_empty(matrix, labels, k)
    sums = _with_prior(sum_by_label(matrix, labels, k), matrix)
    roots = np.cbrt(sums)
    for _ in range(rounds):
        wanted = _affinities(matrix, labels, sums, roots).argmax(axis=1)
        # The last of a cluster's own members stay, or small clusters would dissolve or swap members for ever.
        deserted = np.bincount(labels[wanted == labels], minlength=k) == 0
        moving = (wanted != labels) & ~deserted[labels]
        _move(matrix[moving], labels[moving], wanted[moving], sums, roots)
        labels = np.where(moving, wanted, labels)
        if moving.mean() <= _SETTLED:
            break
    return labels


def attractors(matrix: Matrix, labels: Ints, k: int) -> Floats:
    """A column for each cluster of these unit rows. `refine` would move another row to its highest product."""
    sums = _with_prior(sum_by_label(matrix, labels, k), matrix)
    roots: Floats = np.cbrt(sums)
    roots /= np.einsum("tk,tk->k", sums, roots) ** 0.25
    return roots


def _with_prior(sums: Floats, matrix: Matrix) -> Floats:
    """Each cluster starts with a little of every term, so that one missing word does not rule it out."""
    sums += (0.5 * matrix.sum(axis=0) / sums.shape[1] + 0.3 * matrix.data.mean()).astype(np.float32)[:, None]
    return sums


def _move(rows: Matrix, old: Ints, new: Ints, sums: Floats, roots: Floats) -> None:
    """Bring the clusters' sums and their cube roots up to date, in place."""
    cells = np.append(_cells(rows, old, sums.shape[1]), _cells(rows, new, sums.shape[1]))
    np.add.at(sums.reshape(-1), cells, np.append(-rows.data, rows.data))
    roots.put(cells, np.cbrt(sums.take(cells)))


def _cells(matrix: Matrix, labels: Ints, k: int) -> Ints:
    """For each stored value, where its term and its row's label are in a flattened array of terms by clusters."""
    cells: Ints = matrix.indices * np.intp(k) + labels.repeat(np.diff(matrix.indptr))
    return cells


def _affinities(matrix: Matrix, labels: Ints, sums: Floats, roots: Floats) -> Floats:
    """Each row times each cluster's cube roots, scaled to a 4-norm of 1. A row's own cluster is without it."""
    masses = np.einsum("tk,tk->k", sums, roots).astype(np.float64)
    affinities: Floats = matrix @ roots
    affinities /= (masses**0.25).astype(np.float32)

    cells = _cells(matrix, labels, sums.shape[1])
    own = sums.take(cells)
    rest = own - matrix.data
    rest_roots = np.cbrt(rest)
    rest_masses = masses[labels] + row_sums(matrix, rest * rest_roots - own * roots.take(cells))
    affinities[np.arange(len(labels)), labels] = row_sums(matrix, matrix.data * rest_roots) / rest_masses**0.25
    return affinities


def cohesion(matrix: Matrix, labels: Ints, k: int) -> Floats:
    """Each row's product with the unit vector along the sum of the others with its label."""
    sums, own_squares = sum_by_label(matrix, labels, k), row_sums(matrix, matrix.data**2)
    products = row_sums(matrix, matrix.data * sums[matrix.indices, labels[row_numbers(matrix)]])
    squares = np.einsum("tk,tk->k", sums, sums, dtype=np.float64)[labels]
    cosines: Floats = (products - own_squares) / np.sqrt((squares - 2 * products + own_squares).clip(min=0.01))
    return cosines


def _fill_empty(matrix: Matrix, labels: Ints, k: int) -> Ints:
    """Give each unused label to the document that fits worst in a cluster that can spare it."""
    sizes = np.bincount(labels, minlength=k)
    if sizes.all():
        return labels
    labels, unused = labels.copy(), np.flatnonzero(sizes == 0).tolist()
    for row in np.argsort(cohesion(matrix, labels, k), kind="stable").tolist():
        if unused and sizes[labels[row]] > 1:
            sizes[labels[row]] -= 1
            labels[row] = unused.pop()
    return labels
