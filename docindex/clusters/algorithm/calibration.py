"""How much a later document must resemble a cluster in order to join it, and to fit it well.

Fitted documents are measured as though each had come after the fit: with its words taken out of the vocabulary's
counts and out of its centroid. Each bar lies where few of them would have fallen short, as in conformal prediction,
so it follows the collection's language, length and variety with no setting.
"""

from typing import NamedTuple

import numpy as np

from docindex.arrays import Floats, Ints
from docindex.clusters.algorithm.centroids import UNASSIGNED, resemblance
from docindex.clusters.algorithm.matrix import DocumentMatrix
from docindex.clusters.algorithm.options import FitOptions
from docindex.segments.weights import smooth_idf
from docindex.similarity.sparse import Matrix, row_numbers, row_sums, with_values

POWER = 0.6
"""A centroid's weights are about this power of the sums of its members' weights.

It damps common terms as refinement does, so that the labels which refinement gave mostly stand.
"""

_TURNED_AWAY, _POOR = 0.035, 0.1
"""The shares of ordinary later documents that join no cluster, and that count as fitting poorly."""
_LOWEST_GOOD_SCORE = 0.01
_MEASURED_DOCUMENTS = 5_000
_MEASURED_WORDS = 1_000_000


class Calibration(NamedTuple):
    least_resemblance: float = 0.0
    """A later document that resembles no centroid so much joins none."""
    poor_score: float = _LOWEST_GOOD_SCORE
    """A later document whose cosine is below this fits poorly."""


def sum_clusters(documents: DocumentMatrix, labels: Ints, k: int) -> Floats:
    """For each term and cluster, the sum over the rows with that label. Unassigned rows are left out."""
    sums, done = np.zeros((len(documents.terms), k + 1), np.float32), 0
    for block in documents:
        own = np.repeat(labels[done : done + block.shape[0]] - UNASSIGNED, np.diff(block.indptr))
        np.add.at(sums.reshape(-1), block.indices * np.intp(k + 1) + own, block.data)
        done += block.shape[0]
    return sums[:, 1:]


def calibrate(
    documents: DocumentMatrix, labels: Ints, sums: Floats, centroids: Floats, options: FitOptions, shuffled: Ints
) -> Calibration:
    """The bars that nearly all the labelled rows would have reached, had each come after the fit."""
    rows, copies = _distinct_sample(documents, shuffled[labels[shuffled] != UNASSIGNED])
    if not len(rows):
        return Calibration()
    matrix = documents.take(rows)
    unseen, norms = _as_if_unseen(documents, matrix, copies, options)
    cosines = unseen @ centroids
    cosines[np.arange(len(rows)), labels[rows]] = _to_the_rest(matrix, unseen, labels[rows], copies, sums, centroids)
    scores = cosines.max(axis=1)
    least = _bar(resemblance(scores, documents.norms[rows] * norms), _TURNED_AWAY)
    return Calibration(least, max(_bar(scores, _POOR), _LOWEST_GOOD_SCORE))


def cosines_to_others(
    documents: DocumentMatrix, rows: Ints, labels: Ints, sums: Floats, centroids: Floats, options: FitOptions
) -> tuple[Floats, Floats]:
    """The cosine of each of these rows to the other rows with its label, and its norm, had it come after them."""
    matrix, copies = documents.take(rows), np.ones(len(rows), np.int64)
    unseen, growth = _as_if_unseen(documents, matrix, copies, options)
    return _to_the_rest(matrix, unseen, labels[rows], copies, sums, centroids), documents.norms[rows] * growth


def _bar(measured: Floats, share: float) -> float:
    """A new value falls below the r-th lowest of n with a chance of r / (n + 1). Few values give a rank under 1."""
    ranks = np.arange(len(measured) + 1)
    return round(float(np.interp(share * len(ranks), ranks, np.append(0, np.sort(measured)))), 7)


def _distinct_sample(documents: DocumentMatrix, shuffled: Ints) -> tuple[Ints, Ints]:
    """The first rows that differ, and how many copies there are of each, itself included."""
    _, firsts, copies = np.unique(documents.fingerprints[shuffled], return_index=True, return_counts=True)
    chosen = np.argsort(firsts)[:_MEASURED_DOCUMENTS]
    words = (documents.norms[shuffled[firsts[chosen]]] / smooth_idf(1, documents.count)) ** 2
    chosen = chosen[: max(np.cumsum(words).searchsorted(_MEASURED_WORDS), _MEASURED_DOCUMENTS // 10)]
    return shuffled[firsts[chosen]], copies[chosen]


def _as_if_unseen(
    documents: DocumentMatrix, matrix: Matrix, copies: Ints, options: FitOptions
) -> tuple[Matrix, Floats]:
    """The unit rows by the idf and the vocabulary that the other documents would give, and how much each norm grew."""
    count, idf, rows = documents.count, documents.idf[matrix.indices], row_numbers(matrix)
    frequencies = np.round((count + 1) / np.exp(idf - 1) - 1) - copies[rows]  # This undoes `smooth_idf`.
    is_known = frequencies >= options.limits.bounds(count)[0]
    weights = matrix.data / idf * smooth_idf(np.where(is_known, frequencies, 1), count)
    if options.ngrams > 1:  # An unknown word counts toward a document's norm, and an unknown phrase does not.
        weights *= is_known | np.array([" " not in term for term in documents.terms])[matrix.indices]
    norms = np.sqrt((1 + row_sums(matrix, weights**2 - matrix.data**2)).clip(min=1e-6))
    return with_values(matrix, (weights * is_known / norms[rows]).astype(np.float32)), norms


def _to_the_rest(matrix: Matrix, unseen: Matrix, labels: Ints, copies: Ints, sums: Floats, centroids: Floats) -> Floats:
    """Each unseen row's cosine to the centroid that its cluster would have without the row and its copies."""
    rows = row_numbers(matrix)
    cells = matrix.indices, labels[rows]
    left = 1 - matrix.data * copies[rows] / sums[cells]
    whole = centroids[cells]
    rest = whole * np.where(left > 1e-4, left, 0) ** POWER
    lengths = np.sqrt((1 - row_sums(matrix, whole**2 - rest**2)).clip(min=0.01))
    cosines: Floats = row_sums(matrix, unseen.data * rest) / lengths
    return cosines
