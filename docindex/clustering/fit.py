"""From postings to clusters: fit a sample, then pass over every document."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from docindex.arrays import Floats, Ints
from docindex.clustering.centroids import UNASSIGNED, Centroids
from docindex.clustering.kmeans import choose_k, cluster_sample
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
_SAMPLE_DOCUMENTS = 20_000
_SAMPLE_WORDS = 5_000_000
_FULL_PASSES = 2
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
        matrix, is_whole = vectors.take(sample), len(sample) == len(shuffled)
        sample_labels = cluster_sample(matrix, k, recipe.seed, rounds=20 if is_whole else 3)
        sums = sum_by_label(matrix, sample_labels, k)
        # Centroids that are final are damped, as refinement's were, so that its labels mostly stand.
        weights = _unit_columns(sums ** np.float32(0.6) if is_whole else sums)
        report(2, 3)
        for _ in range(0 if is_whole else _FULL_PASSES):
            weights = _improve(vectors, weights, executor)
        labels, scores = _assign(vectors, weights, executor)
    labels, order = _number_by_size(labels)
    centroids = Centroids(vectors.terms, vectors.idf, weights[:, order], vectors.count)
    return Fit(labels, scores, centroids, shuffled[labels[shuffled] != UNASSIGNED], _poor(matrix, sample_labels, k))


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
        yield Vectors(scan, lengths, recipe.ngrams, recipe.limits, spool)


def _assign(vectors: Vectors, weights: Floats, executor: Executor) -> tuple[Ints, Floats]:
    labels, scores, _ = zip(*assign_all(vectors, weights, False, executor), strict=True)
    return np.concatenate(labels), np.concatenate(scores)


def _poor(matrix: Matrix, labels: Ints, k: int) -> float:
    """The cosine that nineteen in twenty of the sample would have reached, had each come after the fit."""
    return max(float(np.quantile(cohesion(matrix, labels, k), 0.05)), _LOWEST_GOOD_SCORE)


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
    affordable = int(np.cumsum(lengths[shuffled[:wanted]]).searchsorted(_SAMPLE_WORDS)) + 1
    sample = shuffled[: max(min(affordable, wanted), 50 * (recipe.k or 10))]
    distinct = len(np.unique(vectors.fingerprints[sample]))
    if distinct < (recipe.k or 2):  # Copies have crowded the others out.
        firsts = np.unique(vectors.fingerprints[shuffled], return_index=True)[1]
        sample = shuffled[np.sort(firsts)[: len(sample)]]
        distinct = len(sample)
        _check_variety(recipe.k, len(shuffled), distinct)
    return sample, recipe.k or choose_k(vectors.take(sample), distinct, recipe.seed)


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


def _improve(vectors: Vectors, weights: Floats, executor: Executor) -> Floats:
    sums = np.zeros_like(weights)
    for assignment in assign_all(vectors, weights, True, executor):
        assert assignment.sums is not None
        sums.reshape(-1)[np.ravel_multi_index(assignment.sums.coords, sums.shape)] += assignment.sums.data
    return np.where(sums.any(axis=0), _unit_columns(sums), weights)


def _number_by_size(labels: Ints) -> tuple[Ints, Ints]:
    """The new labels, and the old label of each new one."""
    sizes = np.bincount(labels[labels != UNASSIGNED])
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    new_of = np.full(len(sizes) + 1, UNASSIGNED, np.int32)  # The extra item is where UNASSIGNED points.
    new_of[order] = np.arange(len(order))
    return new_of[labels], order
