"""Centroids as they are stored, and assigning new documents to them. Only numpy is used, so `add` starts quickly."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from docindex.arrays import Floats, Ints, parts_of, run_starts, starts_of
from docindex.segments.postings import Postings
from docindex.segments.weights import log_weights, smooth_idf

UNASSIGNED = -1
ROUNDING = 1e-4
"""A fit and a later assignment add in different orders, and their cosines differ by less than this."""

_DECIMALS = 7
_LENGTH_PENALTY = 0.4
_PRODUCTS_AT_ONCE = 1 << 18
_decode_weights = msgspec.json.Decoder(dict[int, float]).decode


def document_norms(known_squares: NDArray[Any], unknown_squares: NDArray[Any], documents: int) -> Floats:
    """Each document's Euclidean length, from its squared weights: with idf for known terms, and without for the rest.

    Words outside the vocabulary count as the rarest do, so that a text that is mostly new is near no centroid.
    """
    return np.asarray(np.sqrt(known_squares + unknown_squares.clip(min=0) * smooth_idf(1, documents) ** 2))


def rounded(cosines: Floats) -> Floats:
    """Weights or scores for storing, without the digits that single precision made up."""
    return cosines.astype(np.float64).round(_DECIMALS).clip(max=1)


def resemblance(cosines: Floats, norms: Floats) -> Floats:
    """Cosines to a centroid, made comparable between short and long documents.

    A long document shares words with any cluster by chance, so its cosine is high whatever it is about. Dividing by
    the whole norm would overdo it, since a short document may then get by on one word.
    """
    return np.asarray(cosines / norms.clip(min=1) ** _LENGTH_PENALTY)


class Cosines(NamedTuple):
    """How near some documents are to the centroids."""

    nearest: Ints
    """UNASSIGNED for a document that shares no term with any."""
    to_nearest: Floats
    to_own: Floats
    """To the cluster that was asked about for the document, or 0."""
    norms: Floats
    """The documents' lengths before they were made unit vectors."""


@dataclass(frozen=True, slots=True)
class Centroids:
    """A unit vector for each cluster, stored by term. Assigning documents needs only the terms that they have."""

    terms: list[str]
    idf: Floats
    """0 for a term that the clustering ignores."""
    weights: Floats
    """A row for each term and a column for each cluster."""
    documents: int
    """How many documents the idf was counted in."""

    @classmethod
    def decode(cls, rows: Sequence[tuple[str, float, str]], documents: int) -> Self:
        """Undo `encode`, for any subset of the terms. Each row has a term, its idf and its weights.

        The last clusters get no column if they have none of these terms.
        """
        by_term = [_decode_weights(row[2]) for row in rows]
        cells = np.repeat(np.arange(len(rows)), list(map(len, by_term))), np.fromiter(chain(*by_term), np.intp)
        weights = np.zeros((len(rows), cells[1].max(initial=0) + 1), np.float32)
        weights[cells] = np.fromiter(chain(*map(dict.values, by_term)), np.float32)
        return cls([row[0] for row in rows], np.array([row[1] for row in rows]), weights, documents)

    def encode(self) -> tuple[list[str], list[float], list[str]]:
        """The terms, their idf, and for each a JSON object of the weights that are not 0, by cluster."""
        used = self.weights > 0
        clusters, weights = used.nonzero()[1].tolist(), rounded(self.weights[used]).tolist()
        bounds = pairwise(starts_of(used.sum(axis=1)).tolist())
        objects = (dict(zip(clusters[start:end], weights[start:end], strict=True)) for start, end in bounds)
        return self.terms, self.idf.tolist(), [data.decode() for data in map(msgspec.json.encode, objects)]

    def compare(self, postings: Postings, own: Ints) -> Cosines:
        """Each document's cosines to its nearest centroid and to its `own`. The postings include any phrases."""
        count, width = len(own), self.weights.shape[1]
        rows, documents, weights, norms = self._unit_weights(postings, count)
        labels, scores, own_scores = np.full(count, UNASSIGNED), np.zeros(count), np.zeros(count)
        starts = np.append(np.flatnonzero(run_starts(documents)), len(documents))
        for first, last in parts_of(np.diff(starts) * width, _PRODUCTS_AT_ONCE):
            run, part = slice(starts[first], starts[last]), documents[starts[first:last]]
            cosines = np.add.reduceat(self.weights[rows[run]] * weights[run, None], starts[first:last] - run.start)
            labels[part], scores[part] = cosines.argmax(axis=1), cosines.max(axis=1)
            own_scores[part] = cosines.sum(axis=1, where=np.arange(width) == own[part, None])
        labels[scores == 0] = UNASSIGNED
        return Cosines(labels, rounded(scores), rounded(own_scores), norms)

    def _unit_weights(self, postings: Postings, count: int) -> tuple[Ints, Ints, Floats, Floats]:
        """The row, document and weight of each posting of a known term, by document; and each document's norm."""
        row_of = {term: row for row, term in enumerate(self.terms)}
        counts = postings.document_frequencies
        rows = np.array([row_of.get(term, -1) for term in postings.terms], np.intp).repeat(counts)
        is_word = np.array([" " not in term for term in postings.terms], np.bool_).repeat(counts)
        weights, known = log_weights(postings.frequencies), np.flatnonzero(rows >= 0)
        unknown_squares = np.bincount(postings.documents, weights**2 * (is_word & (rows < 0)), count)
        known = known[self.idf[rows[known]] > 0]
        known = known[postings.documents[known].argsort(kind="stable")]
        rows, documents = rows[known], postings.documents[known]
        weights = weights[known] * self.idf[rows]
        norms = document_norms(np.bincount(documents, weights**2, count), unknown_squares, self.documents)
        return rows, documents, (weights / norms[documents]).astype(np.float32), norms
