"""Clusters of a sample that fits in memory: scikit-learn's KMeans after an SVD, then refined over all terms."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from docindex.arrays import Floats, Ints
from docindex.clusters.algorithm.refinement import refine
from docindex.similarity.sparse import Matrix, sum_by_label, with_values

_EXTRA_DIMENSIONS = 4
_MAX_DIMENSIONS = 200
_FEW_DIMENSIONS = 14
_MANY = range(10, 200)
_KMEANS_ROWS = 6_000
_CANDIDATES = (*range(2, 21), 22, 25, 28, 32, 36, 40)
_CHOICE_ROWS, _LINKED_ROWS = 6_000, 800
_NEAREST_SHARE, _FEWEST_NEAREST = 0.2, 25
"""How many rows are near each. Among only a few, chance would make clusters."""
_FINER = 0.07
"""Modularity is known to favour few clusters, and levels off with many. It is multiplied by this power of k."""


def rough_clusters(matrix: Matrix, k: int, seed: int) -> tuple[Ints, int]:
    """A label for each row, and how many labels there are: k or more. The rows are shuffled, and none is empty."""
    matrix = _compact(matrix)
    # With many clusters, every start of KMeans misses some. Finding twice as many and joining them misses fewer.
    found = 2 * k if k in _MANY and matrix.shape[0] >= 20 * k else k
    points = _reduce(matrix, min(found + _EXTRA_DIMENSIONS, _MAX_DIMENSIONS), seed)
    return _reassign(matrix, _kmeans(points, found, seed, starts=int(np.clip(100 // found, 1, 10))), found), found


def refined_clusters(matrix: Matrix, k: int, seed: int) -> Ints:
    """A label below k for each row, each of which is in use."""
    labels, found = rough_clusters(matrix, k, seed)
    matrix = _compact(matrix)
    return refine(matrix, labels if found == k else agglomerate(sum_by_label(matrix, labels, found), k)[labels], k)


def choose_k(matrix: Matrix, distinct: int, seed: int) -> int:
    """The k whose clusters have the highest modularity, given that so many of the rows differ.

    Modularity is the share of the links between like documents that stay within a cluster, less the share that would
    by chance. It falls when a subject is split, although the parts are tighter than the whole.
    """
    matrix = _compact(matrix[:_CHOICE_ROWS])
    candidates = [k for k in _CANDIDATES if k <= max(2, distinct // 2)]
    points, links = _reduce(matrix, candidates[-1] + _EXTRA_DIMENSIONS, seed), _links(matrix)

    def worth(k: int) -> float:
        labels = _reassign(matrix, _kmeans(points, k, seed, starts=2), k)
        return float(_modularity(links, labels, k) * k**_FINER)

    return max(candidates, key=worth)


def _links(matrix: Matrix) -> Floats:
    """How strongly each of the first rows is linked to every row.

    Half of a row's weight goes by cosine. The rest goes evenly to its nearest, or a few texts that are much alike
    would outweigh whole subjects.
    """
    cosines = (matrix[:_LINKED_ROWS] @ matrix.T).toarray()
    np.fill_diagonal(cosines, 0)
    count = max(int(_NEAREST_SHARE * matrix.shape[0]), min(_FEWEST_NEAREST, matrix.shape[0] // 2))
    is_near = (cosines >= np.partition(cosines, -count, axis=1)[:, [-count]]) & (cosines > 0)
    return np.asarray(normalize(cosines, "l1") + normalize(is_near.astype(np.float32), "l1"))


def _modularity(links: Floats, labels: Ints, k: int) -> float:
    members = np.eye(k, dtype=np.float32)[labels]
    shares = members[: len(links)].T @ links @ members
    shares /= max(shares.sum(), 1)
    return float(shares.trace() - shares.sum(axis=0) @ shares.sum(axis=1))


def to_centroids(sums: Floats, power: float = 1) -> Floats:
    """In place, since the array may be large: each column raised to the power, at unit length."""
    sums **= power
    sums /= np.sqrt(np.einsum("tk,tk->k", sums, sums)).clip(min=1e-12)
    return sums


def _reduce(matrix: Matrix, dimensions: int, seed: int) -> Floats:
    """Each row's coordinates along the leading singular vectors, where KMeans finds subjects instead of outliers."""
    totals = matrix.sum(axis=0)
    damping = (totals + totals.mean()) ** np.float32(-0.35)  # Or one common word would take a dimension for itself.
    damped = with_values(matrix, matrix.data * damping[matrix.indices])
    iterations = 10 if dimensions < _FEW_DIMENSIONS else 4  # With few, each must be right, and iterations are cheap.
    left, strengths, _ = randomized_svd(damped, dimensions, n_iter=iterations, random_state=seed)
    return np.asarray(left * strengths)


def _compact(matrix: Matrix) -> Matrix:
    """The rows at unit length, without the columns that none of them uses."""
    return normalize(matrix[:, np.flatnonzero(np.bincount(matrix.indices))])


def _kmeans(points: Floats, k: int, seed: int, starts: int) -> Ints:
    points = normalize(points[:, : k + _EXTRA_DIMENSIONS])
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Unused labels are filled later.
        model = KMeans(k, n_init=starts, random_state=seed).fit(points[: max(_KMEANS_ROWS, 20 * k)])
    labels: Ints = model.predict(points)
    return labels


def _reassign(matrix: Matrix, labels: Ints, k: int) -> Ints:
    """One step of spherical KMeans over all terms."""
    nearest: Ints = (matrix @ to_centroids(sum_by_label(matrix, labels, k))).argmax(axis=1)
    return nearest


def agglomerate(sums: Floats, k: int) -> Ints:
    """Join clusters, given the sum of each, until k are left, and return the new label of each.

    Each step joins the pair that costs the members least cosine to their centroid.
    """
    products = (sums.T @ sums).astype(np.float64)
    labels = np.arange(len(products))
    while len(products) > k:
        squares = products.diagonal()
        # Unit vectors' cosines to their centroid add up to the length of their sum.
        losses = np.add.outer(np.sqrt(squares), np.sqrt(squares)) - np.sqrt(
            np.add.outer(squares, squares) + 2 * products
        )
        np.fill_diagonal(losses, np.inf)
        kept, gone = sorted(divmod(int(losses.argmin()), len(losses)))
        products[kept] += products[gone]
        products[:, kept] += products[:, gone]
        products = np.delete(np.delete(products, gone, axis=0), gone, axis=1)
        labels[labels == gone] = kept
        labels[labels > gone] -= 1
    return labels
