"""Passes of spherical KMeans over blocks of documents. This is the work that `--scheduler` spreads."""

from collections.abc import Iterable
from concurrent.futures import Executor
from functools import partial

import numpy as np
from scipy import sparse

from docindex.arrays import Floats, Ints
from docindex.clusters.algorithm.centroids import UNASSIGNED
from docindex.similarity.sparse import Matrix
from docindex.workers import ordered_map

_BLOCKS_IN_FLIGHT = 16
_CELLS = 1 << 18  # The cosines of so many documents and clusters stay in the processor's cache.


def nearest_centroids(blocks: Iterable[Matrix], centroids: Floats, executor: Executor) -> tuple[Ints, Floats]:
    """Each row's label, and its cosine to that centroid."""
    results = ordered_map(executor, partial(_assign, centroids), blocks, _BLOCKS_IN_FLIGHT)
    labels, scores = zip(*(result for _, result in results), strict=True)
    return np.concatenate(labels), np.concatenate(scores)


def sum_members(blocks: Iterable[Matrix], centroids: Floats, executor: Executor) -> Floats:
    """For each centroid, the sum of the rows that it is nearest to. One that has none keeps its direction."""
    sums = np.zeros_like(centroids)
    for _, part in ordered_map(executor, partial(_sum_block, centroids), blocks, _BLOCKS_IN_FLIGHT):
        sums.reshape(-1)[np.ravel_multi_index(part.coords, sums.shape)] += part.data  # Quicker than by two indices.
    empty = ~sums.any(axis=0)
    sums[:, empty] = centroids[:, empty]
    return sums


def _assign(centroids: Floats, block: Matrix) -> tuple[Ints, Floats]:
    labels, scores = np.empty(block.shape[0], np.int32), np.empty(block.shape[0], np.float32)
    step = max(1, _CELLS // centroids.shape[1])
    for start in range(0, len(labels), step):
        cosines = block[start : start + step] @ centroids
        nearest = cosines.argmax(axis=1)
        labels[start : start + step], scores[start : start + step] = nearest, cosines[np.arange(len(nearest)), nearest]
    labels[scores == 0] = UNASSIGNED
    return labels, scores.clip(max=1)


def _sum_block(centroids: Floats, block: Matrix) -> Matrix:
    """For each term and centroid, the sum over the nearest rows. It is sparse, so that a worker sends little back."""
    labels, _ = _assign(centroids, block)
    members = np.flatnonzero(labels != UNASSIGNED).astype(np.int32)
    cells = np.ones(len(members), np.float32), (labels[members], members)
    return (sparse.csr_array(cells, (centroids.shape[1], len(labels))) @ block).T.tocoo()
