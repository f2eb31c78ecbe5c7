"""Clusters of a sample that fits in memory: scikit-learn's KMeans in a few dimensions, then refined in all."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from docindex.arrays import Floats, Ints
from docindex.clustering.embedding import directions, embed
from docindex.clustering.refinement import cohesion, refine
from docindex.clustering.rows import Matrix, sum_by_label, unit_rows

_EXTRA_DIMENSIONS = 4
_MAX_DIMENSIONS = 200
_KMEANS_ROWS = 6_000
_CANDIDATES = (*range(2, 21), 22, 25, 28, 32, 36, 40)


def cluster_sample(matrix: Matrix, k: int, seed: int) -> Ints:
    """A label for each row. The rows are in random order, and none is empty."""
    matrix = _compact(matrix)
    points = embed(matrix, min(k + _EXTRA_DIMENSIONS, _MAX_DIMENSIONS), seed)
    labels = _kmeans(points, k, seed, starts=int(np.clip(100 // k, 2, 10)))
    return refine(matrix, _reassign(matrix, labels, k), k)


def choose_k(matrix: Matrix, distinct: int, seed: int) -> int:
    """The k after which more clusters stop paying for themselves, given that so many of the rows differ."""
    matrix = _compact(matrix[:_KMEANS_ROWS])
    candidates = [k for k in _CANDIDATES if k <= max(2, distinct // 2)]
    points = embed(matrix, candidates[-1] + _EXTRA_DIMENSIONS, seed)
    baseline = cohesion(matrix, np.zeros(len(points), np.intp), 1).mean()

    def worth(k: int) -> float:
        # While each new cluster is a theme of its own, cohesion gains faster than this power of k.
        labels = _reassign(matrix, _kmeans(points, k, seed, starts=2), k)
        return float((cohesion(matrix, labels, k).mean() - baseline) / k**0.6)

    return max(candidates, key=worth)


def _compact(matrix: Matrix) -> Matrix:
    """Unit vectors over the terms that the sample has."""
    return unit_rows(matrix[:, np.flatnonzero(np.bincount(matrix.indices))])


def _kmeans(points: Floats, k: int, seed: int, starts: int) -> Ints:
    points = directions(points[:, : k + _EXTRA_DIMENSIONS])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Unused labels are filled later.
        model = KMeans(k, n_init=starts, random_state=seed).fit(points[: max(_KMEANS_ROWS, 20 * k)])
    labels: Ints = model.predict(points)
    return labels


def _reassign(matrix: Matrix, labels: Ints, k: int) -> Ints:
    """One step of spherical KMeans over all terms."""
    nearest: Ints = (matrix @ directions(sum_by_label(matrix, labels, k).T).T).argmax(axis=1)
    return nearest
