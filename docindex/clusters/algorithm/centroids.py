"""What a clustering keeps in order to place later documents. It needs numpy alone, so that `add` starts quickly."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Self

import msgspec
import numpy as np

from docindex.arrays import Floats, Ints, run_starts, starts_of
from docindex.clusters.algorithm.vocabulary import lengths_of
from docindex.segments.columns import log_weights
from docindex.segments.postings import Postings

UNASSIGNED = -1
ROUNDING = 1e-4
"""A fit and a placement add in different orders, and their cosines differ by less than this."""

_DECIMALS = 7
_CELLS = 1 << 18  # So many products of a posting and a cluster stay in the processor's cache.
_decode_weights = msgspec.json.Decoder(dict[int, float]).decode


def sum_by(groups: Ints, values: Floats, count: int) -> Floats:
    return np.bincount(groups, values, count).astype(np.float64)


def rounded(cosines: Floats) -> Floats:
    """As weights and scores are stored: without the digits that single precision made up."""
    return cosines.astype(np.float64).round(_DECIMALS).clip(max=1)


@dataclass(frozen=True, slots=True)
class Centroids:
    """A unit vector for each cluster, stored by term. Placing documents needs only the terms that they have."""

    terms: list[str]
    idf: Floats
    weights: Floats
    """A row for each term and a column for each cluster."""
    documents: int
    """How many documents the idf was counted in."""

    @classmethod
    def decode(cls, rows: Sequence[tuple[str, float, str]], clusters: int, documents: int) -> Self:
        """From some of the rows whose columns `encode` gave."""
        by_term = [_decode_weights(row[2]) for row in rows]
        weights = np.zeros((len(rows), clusters), np.float32)
        cells = np.repeat(np.arange(len(rows)), list(map(len, by_term))), np.fromiter(chain(*by_term), np.intp)
        weights[cells] = np.fromiter(chain(*map(dict.values, by_term)), np.float32)
        return cls([row[0] for row in rows], np.array([row[1] for row in rows]), weights, documents)

    def encode(self) -> tuple[list[str], list[float], list[str]]:
        """The terms, their idf, and for each a JSON object of the weights that are not 0, by cluster."""
        used = self.weights > 0
        clusters, weights = used.nonzero()[1].tolist(), rounded(self.weights[used]).tolist()
        bounds = pairwise(starts_of(used.sum(axis=1)).tolist())
        objects = (dict(zip(clusters[start:end], weights[start:end], strict=True)) for start, end in bounds)
        return self.terms, self.idf.tolist(), [data.decode() for data in map(msgspec.json.encode, objects)]

    def place(self, postings: Postings, count: int, favoured: Ints | None = None) -> tuple[Ints, Floats]:
        """The nearest cluster of each of `count` documents and the cosine to it, from `with_phrases` of their lists.

        A document's `favoured` cluster wins if it is the nearest but for rounding.
        """
        row_of = {term: row for row, term in enumerate(self.terms)}
        counts = postings.document_frequencies
        rows = np.array([row_of.get(term, -1) for term in postings.terms], np.intp).repeat(counts)
        is_word = np.array([" " not in term for term in postings.terms], np.bool_).repeat(counts)
        weights, known = log_weights(postings.frequencies), rows >= 0
        unknown_squares = sum_by(postings.documents, weights**2 * (is_word & ~known), count)
        rows, documents = rows[known], postings.documents[known].astype(np.intp)
        weights = weights[known] * self.idf[rows]
        weights /= lengths_of(sum_by(documents, weights**2, count), unknown_squares, self.documents)[documents]
        order = documents.argsort(kind="stable")
        return self._nearest(rows[order], documents[order], weights[order].astype(np.float32), count, favoured)

    def _nearest(
        self, rows: Ints, documents: Ints, weights: Floats, count: int, favoured: Ints | None
    ) -> tuple[Ints, Floats]:
        """The postings are in the order of their documents."""
        labels, scores = np.full(count, UNASSIGNED), np.zeros(count)
        starts = np.append(np.flatnonzero(run_starts(documents)), len(documents))
        cuts = np.flatnonzero(run_starts(starts[:-1] * self.weights.shape[1] // _CELLS)).tolist()
        for first, last in pairwise([*cuts, len(starts) - 1]):
            own = slice(starts[first], starts[last])
            cosines = np.add.reduceat(self.weights[rows[own]] * weights[own, None], starts[first:last] - own.start)
            placed = documents[starts[first:last]]
            scores[placed] = cosines.max(axis=1)
            if favoured is not None:
                cosines += ROUNDING * (np.arange(cosines.shape[1]) == favoured[placed, None])
            labels[placed] = cosines.argmax(axis=1)
        labels[scores == 0] = UNASSIGNED
        return labels, rounded(scores)
