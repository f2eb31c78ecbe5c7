"""Comparing many documents at once, and measuring neighbours and clusters against known labels."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

import numpy as np

from docindex.api.base import Area, FilterOptions, check_count
from docindex.arrays import Ints
from docindex.engine.names import Name, find_document
from docindex.errors import InputError
from docindex.search.filters import DEFAULT_CLUSTERING, Filters, eligible
from docindex.search.rankings import ranking_named

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

    from docindex.similarity.results import DuplicateGroup, Neighbours


class Comparing(Area):
    def similar_many(
        self, ids: Iterable[Name] | None = None, n: int = 10, *, rank: str = "tfidf", **filters: Unpack[FilterOptions]
    ) -> "list[Neighbours]":
        """What `similar` finds for each named document, or else for each document that passes the filters."""
        from docindex.similarity.answers import neighbours_of

        if isinstance(ids, str | int):
            raise InputError("similar_many takes a list of ids, or none for all. For one, use similar.")
        with self._access.reading() as snapshot:
            chosen = eligible(snapshot, Filters.of(**filters))
            asked: Ints = np.flatnonzero(chosen)
            if ids is not None:
                asked = snapshot.slots_of(np.array([find_document(snapshot, id_).number for id_ in ids], np.int64))[0]
            return neighbours_of(snapshot, asked, chosen, check_count("n", n), ranking_named(rank))

    def duplicates(self, threshold: float = 0.9, **filters: Unpack[FilterOptions]) -> "list[DuplicateGroup]":
        """Groups of documents that are linked by `tfidf` cosines of `threshold` or more, largest first."""
        from docindex.similarity.answers import duplicates_among

        with self._access.reading() as snapshot:
            return duplicates_among(snapshot, eligible(snapshot, Filters.of(**filters)), threshold)

    def to_matrix(
        self,
        rank: str = "tfidf",
        *,
        ngrams: int = 1,
        min_df: int | float = 1,
        max_df: int | float = 1.0,
        **filters: Unpack[FilterOptions],
    ) -> "tuple[csr_matrix, list[tuple[str, str]], list[str]]":
        """A matrix of the ranking's document weights, the source and id of each row, and the word of each column.

        `tfidf` gives what `TfidfVectorizer` would, and `counts` what `CountVectorizer` would. Filters choose rows only.
        """
        from docindex.clusters.algorithm.vocabulary import Limits
        from docindex.similarity.answers import matrix_of

        with self._access.reading() as snapshot:
            chosen = eligible(snapshot, Filters.of(**filters))
            return matrix_of(snapshot, chosen, ranking_named(rank), ngrams, Limits.of(min_df, max_df))

    def evaluate_neighbours(
        self,
        n: int = 10,
        *,
        label: str | None = None,
        label_file: str | os.PathLike[str] | None = None,
        rank: str = "tfidf",
    ) -> dict[str, float]:
        """The `accuracy`, or mean share of each document's `n` nearest that have its label, over so many `documents`.

        Labels are a field's values or the rows of a CSV file of ids and labels. Documents without one are left out.
        """
        from docindex.evaluation.agreement import neighbour_accuracy
        from docindex.evaluation.labels import classes_by_slot

        with self._access.reading() as snapshot:
            classes = classes_by_slot(snapshot, label, label_file)
            return neighbour_accuracy(snapshot, classes, check_count("n", n), ranking_named(rank))

    def evaluate_clusters(
        self,
        *,
        label: str | None = None,
        label_file: str | os.PathLike[str] | None = None,
        name: str = DEFAULT_CLUSTERING,
    ) -> dict[str, float]:
        """The clustering's `nmi`, `ari` and `purity` over so many labelled `documents`. See `evaluate_neighbours`."""
        from docindex.clusters.stored import Stored
        from docindex.evaluation.agreement import cluster_agreement
        from docindex.evaluation.labels import classes_by_slot

        with self._access.reading() as snapshot:
            return cluster_agreement(Stored(snapshot, name), classes_by_slot(snapshot, label, label_file))
