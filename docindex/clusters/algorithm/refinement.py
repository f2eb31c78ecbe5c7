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


def refine(matrix: Matrix, labels: Ints, k: int) -> Ints:
    """Better labels for unit rows. Every label is in use afterwards."""
    # Each cluster starts with a little of every term, so that one missing word does not rule it out.
    prior = (0.5 * matrix.sum(axis=0) / k + 0.3 * matrix.data.mean()).astype(np.float32)
    labels = _fill_empty(matrix, labels, k)
    for _ in range(_ROUNDS):
        wanted = _affinities(matrix, labels, sum_by_label(matrix, labels, k) + prior[:, None]).argmax(axis=1)
        # The last of a cluster's own members stay, or small clusters would dissolve or swap members for ever.
        deserted = np.bincount(labels[wanted == labels], minlength=k) == 0
        moving = (wanted != labels) & ~deserted[labels]
        labels = np.where(moving, wanted, labels)
        if moving.mean() <= _SETTLED:
            break
    return labels


def _affinities(matrix: Matrix, labels: Ints, sums: Floats) -> Floats:
    """Each row times each cluster's cube roots, scaled to a 4-norm of 1. A row's own cluster is without it."""
    roots = np.cbrt(sums)
    masses = np.einsum("tk,tk->k", sums, roots, dtype=np.float64)
    affinities: Floats = matrix @ roots
    affinities /= (masses**0.25).astype(np.float32)

    cells = matrix.indices * np.intp(sums.shape[1]) + labels[row_numbers(matrix)]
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
