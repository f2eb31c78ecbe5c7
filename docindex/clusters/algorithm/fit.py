"""From postings to clusters: fit a sample, then pass over every document."""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from docindex.arrays import Floats, Ints
from docindex.clusters.algorithm.calibration import POWER, Calibration, calibrate, sum_clusters
from docindex.clusters.algorithm.centroids import UNASSIGNED, Centroids
from docindex.clusters.algorithm.kmeans import agglomerate, choose_k, refined_clusters, rough_clusters, to_centroids
from docindex.clusters.algorithm.matrix import DocumentMatrix, Screen
from docindex.clusters.algorithm.options import FitOptions
from docindex.clusters.algorithm.passes import nearest_centroids, sum_members
from docindex.clusters.algorithm.refinement import attractors, refine
from docindex.errors import InputError
from docindex.results import Progress
from docindex.segments.postings import Postings
from docindex.similarity.sparse import Matrix, sum_by_label, unit_rows
from docindex.similarity.spool import Spool

_WHOLE_DOCUMENTS = 50_000
_SAMPLE_DOCUMENTS = 12_000
_BATCH_DOCUMENTS = 40_000
_BATCH_ROUNDS = 8
_NARROW_CLUSTERS = 40
"""Refinement finds broad subjects. So many clusters of a large collection are tighter and quicker without it."""
_SAMPLE_WORDS = 5_000_000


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
    calibration: Calibration


def fit(
    scan: Iterable[Postings],
    lengths: Ints,
    options: FitOptions,
    executor: Executor,
    progress: Progress | None = None,
    screen: Screen | None = None,
) -> Fit:
    """Cluster the documents with these lengths. The scan yields each content word's whole list once, in order."""
    _check_enough(options.k, len(lengths), "")
    options.limits.checked_bounds(len(lengths))
    report = progress or (lambda done, total: None)
    # Threads in BLAS would add floating-point numbers in an order that differs from run to run.
    with Spool() as spool, threadpool_limits(1):
        documents = DocumentMatrix(scan, lengths, options, spool, screen)
        report(1, 3)
        shuffled = documents.shuffled(options.seed)
        sample, k = _choose_sample(documents, shuffled, lengths, options)
        matrix = documents.take(sample)
        if len(sample) == len(shuffled):
            weights = to_centroids(sum_by_label(matrix, refined_clusters(matrix, k, options.seed), k), POWER)
        else:
            weights = _fit_in_batches(documents, matrix, _batches(shuffled, lengths, k), k, options.seed, executor)
        report(2, 3)
        labels, scores = nearest_centroids(documents, weights, executor)
        calibration = calibrate(documents, labels, sum_clusters(documents, labels, k), weights, options, shuffled)
    labels, order = _number_by_size(labels)
    centroids = Centroids(documents.terms, documents.idf, weights[:, order], documents.count)
    assigned = shuffled[labels[shuffled] != UNASSIGNED]
    return Fit(labels, scores, centroids, assigned, calibration)


def _fit_in_batches(
    documents: DocumentMatrix, sample: Matrix, fresh: Iterator[Ints], k: int, seed: int, executor: Executor
) -> Floats:
    """Centroids that start in the sample, improve on larger batches, and are at last drawn from all documents."""
    labels, found = rough_clusters(sample, k, seed)
    batches = map(documents.take, fresh)
    if k >= _NARROW_CLUSTERS:
        centroids = _tightened(sum_by_label(sample, labels, found), batches, k, executor)
        return to_centroids(sum_members(documents, centroids, executor))
    centroids = _refined(attractors(unit_rows(sample), labels, found), unit_rows(next(batches)), k)
    return to_centroids(sum_members(documents, centroids, executor), POWER)


def _refined(rough: Floats, batch: Matrix, k: int) -> Floats:
    """What the fit of a whole collection does, in one batch, starting from k or more rough clusters."""
    labels = (batch @ rough).argmax(axis=1)
    labels = agglomerate(sum_by_label(batch, labels, rough.shape[1]), k)[labels]
    return attractors(batch, refine(batch, labels, k, _BATCH_ROUNDS), k)


def _tightened(sums: Floats, batches: Iterator[Matrix], k: int, executor: Executor) -> Floats:
    """Spherical KMeans. Each step takes unseen documents, so none is held in its cluster by its own words."""

    def improve(sums: Floats) -> Floats:
        for batch in islice(batches, 2):
            half = batch.shape[0] // 2
            sums = sum_members([batch[:half], batch[half:]], to_centroids(sums), executor)
        return sums

    sums = improve(sums)
    if sums.shape[1] > k:
        sums = sums @ np.eye(k, dtype=np.float32)[agglomerate(sums, k)]
    return to_centroids(improve(sums))


def _number_by_size(labels: Ints) -> tuple[Ints, Ints]:
    """The new labels, and the old label of each new one."""
    sizes = np.bincount(labels[labels != UNASSIGNED])
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    new_of = np.full(len(sizes) + 1, UNASSIGNED, np.int32)  # The extra item is where UNASSIGNED points.
    new_of[order] = np.arange(len(order))
    return new_of[labels], order


def _choose_sample(documents: DocumentMatrix, shuffled: Ints, lengths: Ints, options: FitOptions) -> tuple[Ints, int]:
    """The documents to fit, at least k of which differ, and k."""
    if not len(shuffled):
        raise InputError(_why_no_terms(documents))
    _check_enough(options.k, len(shuffled), " with words to cluster by")
    wanted = len(shuffled) if len(shuffled) <= _WHOLE_DOCUMENTS else _SAMPLE_DOCUMENTS
    sample = _affordable(shuffled, lengths, wanted, options.k or 10)
    distinct = len(np.unique(documents.fingerprints[sample]))
    if distinct < (options.k or 2):  # Copies have crowded the others out.
        firsts = np.unique(documents.fingerprints[shuffled], return_index=True)[1]
        sample = shuffled[np.sort(firsts)[: len(sample)]]
        distinct = len(sample)
        _check_variety(options.k, len(shuffled), distinct)
    return sample, options.k or choose_k(documents.take(sample), distinct, options.seed)


def _why_no_terms(documents: DocumentMatrix) -> str:
    if not documents.has_words:
        return "The documents are empty or have only stop words, so there is nothing to cluster by."
    besides = ", apart from links, markup and ignored words" * documents.has_ignored
    return (
        f"No term is within the limits on document frequency{besides}, so there is nothing to cluster by. "
        "Lower the minimum or raise the maximum."
    )


def _affordable(rows: Ints, lengths: Ints, wanted: int, k: int) -> Ints:
    """The first `wanted` rows, or fewer if the documents are long, but enough for k clusters."""
    fitting = int(np.cumsum(lengths[rows[:wanted]]).searchsorted(_SAMPLE_WORDS)) + 1
    return rows[: max(min(fitting, wanted), 50 * k)]


def _batches(shuffled: Ints, lengths: Ints, k: int) -> Iterator[Ints]:
    """Endless batches of rows. Each has the documents that were used longest ago."""
    while True:
        yield (batch := _affordable(shuffled[::-1], lengths, _BATCH_DOCUMENTS, k))
        shuffled = np.roll(shuffled, len(batch))


def _check_enough(k: int | None, documents: int, which: str) -> None:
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
