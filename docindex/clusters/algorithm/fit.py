"""From postings to clusters: fit a sample, then pass over every document."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from docindex.arrays import Floats, Ints
from docindex.clusters.algorithm.centroids import UNASSIGNED, Centroids
from docindex.clusters.algorithm.kmeans import merge, refined_clusters, rough_clusters
from docindex.clusters.algorithm.passes import nearest_centroids, sum_members, to_centroids
from docindex.clusters.algorithm.recipe import Recipe
from docindex.clusters.algorithm.refinement import cohesion
from docindex.clusters.algorithm.rows import Matrix, sum_by_label
from docindex.clusters.algorithm.sampling import batches, check_count, choose_sample
from docindex.clusters.algorithm.spool import Spool
from docindex.clusters.algorithm.vectors import Vectors
from docindex.results import Progress
from docindex.segments.postings import Postings

MEMORY = 128 << 20
"""The bytes of postings and vectors that stay in memory. The rest are streamed from a temporary file."""

_LOWEST_GOOD_SCORE = 0.01


@dataclass(frozen=True, slots=True)
class Fit:
    """Clusters are numbered by size, and none is empty."""

    labels: Ints
    """Each document's nearest centroid, or UNASSIGNED if it shares no term with any."""
    scores: Floats
    """Each document's cosine to that centroid."""
    centroids: Centroids
    shuffled: Ints
    """The assigned documents in a random order that does not depend on the order in which they were added."""
    poor_score: float
    """A later document whose cosine is below this fits poorly."""


def fit(
    scan: Iterable[Postings],
    lengths: Ints,
    recipe: Recipe,
    executor: Executor,
    progress: Progress | None = None,
) -> Fit:
    """Cluster the documents with these lengths. The scan yields each term's whole list once, in term order."""
    check_count(recipe.k, len(lengths), "")
    recipe.limits.checked_bounds(len(lengths))
    report = progress or (lambda done, total: None)
    with _vectors(scan, lengths, recipe) as vectors:
        report(1, 3)
        shuffled = vectors.shuffled(recipe.seed)
        sample, k = choose_sample(vectors, shuffled, lengths, recipe)
        matrix = vectors.take(sample)
        if len(sample) == len(shuffled):
            weights = _fit_all(matrix, k, recipe.seed)
        else:
            weights = _fit_in_batches(vectors, matrix, batches(shuffled, lengths, k), k, recipe.seed, executor)
        report(2, 3)
        labels, scores = nearest_centroids(vectors, weights, executor)
    labels, order = _number_by_size(labels)
    centroids = Centroids(vectors.terms, vectors.idf, weights[:, order], vectors.count)
    assigned = shuffled[labels[shuffled] != UNASSIGNED]
    return Fit(labels, scores, centroids, assigned, _poor(matrix, labels[sample], len(order)))


def recentre(
    scan: Iterable[Postings], lengths: Ints, recipe: Recipe, labels: Ints, executor: Executor
) -> tuple[Centroids, Ints, Floats]:
    """Centroids for clusters that are known, and then each document's nearest with its cosine to it."""
    assert recipe.k
    with _vectors(scan, lengths, recipe) as vectors:
        sums, done = np.zeros((len(vectors.terms), recipe.k + 1), np.float32), 0
        for block in vectors:
            sums += sum_by_label(block, labels[done : done + block.shape[0]] - UNASSIGNED, recipe.k + 1)
            done += block.shape[0]
        weights = to_centroids(sums[:, 1:].copy())
        return Centroids(vectors.terms, vectors.idf, weights, vectors.count), *nearest_centroids(
            vectors, weights, executor
        )


@contextmanager
def _vectors(scan: Iterable[Postings], lengths: Ints, recipe: Recipe) -> Iterator[Vectors]:
    # Threads would add floating-point numbers in an order that differs from run to run.
    with closing(Spool(MEMORY)) as spool, threadpool_limits(1):
        yield Vectors(scan, lengths, recipe, spool)


def _poor(matrix: Matrix, labels: Ints, k: int) -> float:
    """The cosine that nine in ten of the sample would have reached, had each come after the fit."""
    return max(float(np.quantile(cohesion(matrix, labels - UNASSIGNED, k + 1), 0.1)), _LOWEST_GOOD_SCORE)


def _fit_all(matrix: Matrix, k: int, seed: int) -> Floats:
    """Centroids that are damped as refinement's were, so that its labels mostly stand."""
    return to_centroids(sum_by_label(matrix, refined_clusters(matrix, k, seed), k), power=0.6)


def _fit_in_batches(
    vectors: Vectors, sample: Matrix, fresh: Iterator[Ints], k: int, seed: int, executor: Executor
) -> Floats:
    """Each step takes documents that the centroids have not seen, so none is held in place by its own words."""
    # Roots let a broad theme's many rarer words outvote its few common ones. Narrow themes are tighter without.
    power = float(np.interp(k, [20, 40], [0.5, 1]))

    def improve(sums: Floats) -> Floats:
        for batch in islice(fresh, 2):
            matrix, half = vectors.take(batch), len(batch) // 2
            sums = sum_members([matrix[:half], matrix[half:]], to_centroids(sums, power), executor)
        return sums

    sums = improve(sum_by_label(sample, *rough_clusters(sample, k, seed)))
    if sums.shape[1] > k:
        sums = sums @ np.eye(k, dtype=np.float32)[merge(sums, k)]
    return to_centroids(sum_members(vectors, to_centroids(improve(sums), power), executor), power)


def _number_by_size(labels: Ints) -> tuple[Ints, Ints]:
    """The new labels, and the old label of each new one."""
    sizes = np.bincount(labels[labels != UNASSIGNED])
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    new_of = np.full(len(sizes) + 1, UNASSIGNED, np.int32)  # The extra item is where UNASSIGNED points.
    new_of[order] = np.arange(len(order))
    return new_of[labels], order
