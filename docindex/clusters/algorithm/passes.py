"""Passes of spherical KMeans over blocks of documents. This is the work that `--scheduler` spreads."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import NamedTuple

import numpy as np
from scipy import sparse

from docindex.arrays import Floats, Ints
from docindex.clusters.algorithm.centroids import UNASSIGNED
from docindex.clusters.algorithm.rows import Matrix

_BLOCKS_IN_FLIGHT = 16
_CELLS = 1 << 18  # The cosines of so many documents and clusters stay in the processor's cache.


class Assignment(NamedTuple):
    labels: Ints
    scores: Floats
    sums: Matrix | None
    """For each term and cluster, the sum of its members' weights, if that was asked for."""


def nearest_centroids(blocks: Iterable[Matrix], centroids: Floats, executor: Executor) -> tuple[Ints, Floats]:
    """Each row's label, and its cosine to that centroid."""
    labels, scores, _ = zip(*_assign_all(blocks, centroids, False, executor), strict=True)
    return np.concatenate(labels), np.concatenate(scores)


def sum_members(blocks: Iterable[Matrix], centroids: Floats, executor: Executor) -> Floats:
    """For each centroid, the sum of the rows that it is nearest to. One that has none keeps its direction."""
    sums = np.zeros_like(centroids)
    for assignment in _assign_all(blocks, centroids, True, executor):
        assert assignment.sums is not None
        sums.reshape(-1)[np.ravel_multi_index(assignment.sums.coords, sums.shape)] += assignment.sums.data
    empty = ~sums.any(axis=0)
    sums[:, empty] = centroids[:, empty]
    return sums


def to_centroids(sums: Floats, power: float = 1) -> Floats:
    """In place: each column raised to the power, at unit length."""
    if power != 1:
        sums **= power
    sums /= np.sqrt(np.einsum("tk,tk->k", sums, sums)).clip(min=1e-12)
    return sums


def _assign_all(blocks: Iterable[Matrix], centroids: Floats, summing: bool, executor: Executor) -> Iterator[Assignment]:
    """The assignment of each block in order, whichever worker finishes first."""
    waiting: deque[Future[Assignment]] = deque()
    try:
        for block in blocks:
            waiting.append(executor.submit(assign, block, centroids, summing))
            if len(waiting) == _BLOCKS_IN_FLIGHT:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()


def assign(block: Matrix, centroids: Floats, summing: bool) -> Assignment:
    labels, scores = np.empty(block.shape[0], np.int32), np.empty(block.shape[0], np.float32)
    step = max(1, _CELLS // centroids.shape[1])
    for start in range(0, len(labels), step):
        cosines = block[start : start + step] @ centroids
        nearest = cosines.argmax(axis=1)
        labels[start : start + step], scores[start : start + step] = nearest, cosines[np.arange(len(nearest)), nearest]
    labels[scores == 0] = UNASSIGNED
    return Assignment(labels, scores.clip(max=1), _block_sums(block, labels, centroids.shape[1]) if summing else None)


def _block_sums(block: Matrix, labels: Ints, k: int) -> Matrix:
    members = np.flatnonzero(labels != UNASSIGNED).astype(np.int32)
    membership = sparse.csr_array((np.ones(len(members), np.float32), (labels[members], members)), (k, len(labels)))
    return (membership @ block).T.tocoo()
