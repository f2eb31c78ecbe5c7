"""What a clustering keeps in order to place later documents. It needs numpy alone, so that `add` starts quickly."""

from dataclasses import dataclass

import numpy as np

from docindex.arrays import Floats, Ints
from docindex.clustering.vocabulary import lengths_of
from docindex.inversion.columns import log_weights
from docindex.inversion.postings import Postings

UNASSIGNED = -1


@dataclass(frozen=True, slots=True)
class Centroids:
    """A unit vector for each cluster, stored by term. Placing documents needs only the terms that they have."""

    terms: list[str]
    idf: Floats
    weights: Floats
    """A row for each term and a column for each cluster."""
    documents: int
    """How many documents the idf was counted in."""

    def place(self, postings: Postings, count: int) -> tuple[Ints, Floats]:
        """The nearest cluster of each of `count` documents and the cosine to it, from `with_phrases` of their lists."""
        row_of = {term: row for row, term in enumerate(self.terms)}
        counts = postings.document_frequencies
        rows = np.repeat(np.array([row_of.get(term, -1) for term in postings.terms], np.intp), counts)
        is_word = np.repeat(np.array([" " not in term for term in postings.terms], np.bool_), counts)
        weights, known = log_weights(postings.frequencies), rows >= 0
        unknown_squares = np.bincount(postings.documents, weights**2 * (is_word & ~known), count)
        rows, documents = rows[known], postings.documents[known].astype(np.intp)
        weights = weights[known] * self.idf[rows]
        weights /= lengths_of(np.bincount(documents, weights**2, count), unknown_squares, self.documents)[documents]
        return self._nearest(rows, documents, weights, count)

    def _nearest(self, rows: Ints, documents: Ints, weights: Floats, count: int) -> tuple[Ints, Floats]:
        labels, best = np.full(count, UNASSIGNED), np.zeros(count)
        for cluster, centroid in enumerate(np.ascontiguousarray(self.weights.T)):
            cosines = np.bincount(documents, weights * centroid.take(rows), count)
            labels[cosines > best] = cluster
            np.maximum(best, cosines, out=best)
        return labels, best.clip(max=1)
