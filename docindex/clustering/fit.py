"""From postings to clusters: fit a sample, then pass over every document."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from docindex.arrays import Floats, Ints
from docindex.clustering.centroids import UNASSIGNED, Centroids
from docindex.clustering.kmeans import choose_k, merge, refined_clusters, rough_clusters
from docindex.clustering.passes import assign_all
from docindex.clustering.recipe import Recipe
from docindex.clustering.refinement import cohesion
from docindex.clustering.rows import Matrix, sum_by_label
from docindex.clustering.spool import Spool
from docindex.clustering.vectors import Vectors
from docindex.errors import InputError
from docindex.inversion.postings import Postings

MEMORY = 256 << 20
"""The bytes of postings and vectors that stay in memory. The rest are streamed from a temporary file."""

_WHOLE_DOCUMENTS = 50_000
_SAMPLE_DOCUMENTS = 12_000
_BATCH_DOCUMENTS = 40_000
_SAMPLE_WORDS = 5_000_000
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
    progress: Callable[[int, int | None], None] | None = None,
) -> Fit:
    """Cluster the documents with these lengths. The scan yields each term's whole list once, in term order."""
    _check_count(recipe.k, len(lengths), "")
    recipe.limits.checked_bounds(len(lengths))
    report = progress or (lambda done, total: None)
    with _vectors(scan, lengths, recipe) as vectors:
        report(1, 3)
        shuffled = vectors.shuffled(recipe.seed)
        sample, k = _choose_sample(vectors, shuffled, lengths, recipe)
        matrix = vectors.take(sample)
        if len(sample) == len(shuffled):
            weights = _fit_all(matrix, k, recipe.seed)
        else:
            weights = _fit_in_batches(vectors, matrix, _batches(shuffled, lengths, k), k, recipe.seed, executor)
        report(2, 3)
        labels, scores = _assign(vectors, weights, executor)
    labels, order = _number_by_size(labels)
    centroids = Centroids(vectors.terms, vectors.idf, weights[:, order], vectors.count)
    return Fit(
        labels, scores, centroids, shuffled[labels[shuffled] != UNASSIGNED], _poor(matrix, labels[sample], len(order))
    )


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
        weights = _unit_columns(sums[:, 1:].copy())
        return Centroids(vectors.terms, vectors.idf, weights, vectors.count), *_assign(vectors, weights, executor)


@contextmanager
def _vectors(scan: Iterable[Postings], lengths: Ints, recipe: Recipe) -> Iterator[Vectors]:
    # Threads would add floating-point numbers in an order that differs from run to run.
    with closing(Spool(MEMORY)) as spool, threadpool_limits(1):
        yield Vectors(scan, lengths, recipe, spool)


def _assign(vectors: Vectors, weights: Floats, executor: Executor) -> tuple[Ints, Floats]:
    labels, scores, _ = zip(*assign_all(vectors, weights, False, executor), strict=True)
    return np.concatenate(labels), np.concatenate(scores)


def _poor(matrix: Matrix, labels: Ints, k: int) -> float:
    """The cosine that nine in ten of the sample would have reached, had each come after the fit."""
    return max(float(np.quantile(cohesion(matrix, labels - UNASSIGNED, k + 1), 0.1)), _LOWEST_GOOD_SCORE)


def _choose_sample(vectors: Vectors, shuffled: Ints, lengths: Ints, recipe: Recipe) -> tuple[Ints, int]:
    """The documents to fit, at least k of which differ, and k."""
    if not len(shuffled):
        raise InputError(
            "No term is within the limits on document frequency, so there is nothing to cluster by. "
            "Lower the minimum or raise the maximum."
            if vectors.has_words
            else "The documents are empty or have only stop words, so there is nothing to cluster by."
        )
    _check_count(recipe.k, len(shuffled), " with words to cluster by")
    wanted = len(shuffled) if len(shuffled) <= _WHOLE_DOCUMENTS else _SAMPLE_DOCUMENTS
    sample = _affordable(shuffled, lengths, wanted, recipe.k or 10)
    distinct = len(np.unique(vectors.fingerprints[sample]))
    if distinct < (recipe.k or 2):  # Copies have crowded the others out.
        firsts = np.unique(vectors.fingerprints[shuffled], return_index=True)[1]
        sample = shuffled[np.sort(firsts)[: len(sample)]]
        distinct = len(sample)
        _check_variety(recipe.k, len(shuffled), distinct)
    return sample, recipe.k or choose_k(vectors.take(sample), distinct, recipe.seed)


def _affordable(rows: Ints, lengths: Ints, wanted: int, k: int) -> Ints:
    """The first so many, or fewer if they are long, but enough for k clusters."""
    fitting = int(np.cumsum(lengths[rows[:wanted]]).searchsorted(_SAMPLE_WORDS)) + 1
    return rows[: max(min(fitting, wanted), 50 * k)]


def _batches(shuffled: Ints, lengths: Ints, k: int) -> Iterator[Ints]:
    """Without end, each the documents that were used longest ago."""
    while True:
        yield (batch := _affordable(shuffled[::-1], lengths, _BATCH_DOCUMENTS, k))
        shuffled = np.roll(shuffled, len(batch))


def _check_count(k: int | None, documents: int, which: str) -> None:
    if documents < (k or 2):
        wanted, advice = (f"{k:,} clusters", "Ask for fewer") if k else ("clusters", "Add more documents")
        raise InputError(f"Cannot make {wanted} of {documents:,} document{'s' * (documents != 1)}{which}. {advice}.")


def _check_variety(k: int | None, documents: int, distinct: int) -> None:
    if distinct == 1 and k != 1:
        raise InputError(f"All {documents:,} documents are identical in their terms, so they cannot be told apart.")
    if k and distinct < k:
        raise InputError(
            f"Cannot make {k:,} clusters: only {distinct:,} of the {documents:,} documents differ in their terms, "
            "and the rest are identical to those. Ask for fewer."
        )


def _unit_columns(sums: Floats) -> Floats:
    sums /= np.sqrt(np.einsum("tk,tk->k", sums, sums)).clip(min=1e-12)
    return sums


def _fit_all(matrix: Matrix, k: int, seed: int) -> Floats:
    """Centroids that are damped as refinement's were, so that its labels mostly stand."""
    return _unit_columns(sum_by_label(matrix, refined_clusters(matrix, k, seed), k) ** np.float32(0.6))


def _fit_in_batches(
    vectors: Vectors, sample: Matrix, batches: Iterator[Ints], k: int, seed: int, executor: Executor
) -> Floats:
    """Each step takes documents that the centroids have not seen, so none is held in place by its own words."""
    # Roots let a broad theme's many rarer words outvote its few common ones. Narrow themes are tighter without.
    power = np.float32(np.interp(k, [20, 40], [0.5, 1]))
    sums = sum_by_label(sample, *rough_clusters(sample, k, seed))
    for batch in islice(batches, 2):
        sums = _step(_halves(vectors.take(batch)), _unit_columns(sums**power), executor)
    if sums.shape[1] > k:
        sums = sums @ np.eye(k, dtype=np.float32)[merge(sums, k)]
    for batch in islice(batches, 2):
        sums = _step(_halves(vectors.take(batch)), _unit_columns(sums**power), executor)
    return _unit_columns(_step(vectors, _unit_columns(sums**power), executor) ** power)


def _halves(matrix: Matrix) -> list[Matrix]:
    return [matrix[: matrix.shape[0] // 2], matrix[matrix.shape[0] // 2 :]]


def _step(blocks: Iterable[Matrix], centroids: Floats, executor: Executor) -> Floats:
    """Of spherical KMeans: each cluster's new sum of vectors. One that gets no member keeps its direction."""
    new = np.zeros_like(centroids)
    for assignment in assign_all(blocks, centroids, True, executor):
        assert assignment.sums is not None
        new.reshape(-1)[np.ravel_multi_index(assignment.sums.coords, new.shape)] += assignment.sums.data
    empty = ~new.any(axis=0)
    new[:, empty] = centroids[:, empty]
    return new


def _number_by_size(labels: Ints) -> tuple[Ints, Ints]:
    """The new labels, and the old label of each new one."""
    sizes = np.bincount(labels[labels != UNASSIGNED])
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    new_of = np.full(len(sizes) + 1, UNASSIGNED, np.int32)  # The extra item is where UNASSIGNED points.
    new_of[order] = np.arange(len(order))
    return new_of[labels], order
