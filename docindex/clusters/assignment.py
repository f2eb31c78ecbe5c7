"""Assigning new documents to their nearest clusters, in the commit that adds them."""

import numpy as np

from docindex.arrays import Floats, Ints, Mask
from docindex.clusters.algorithm.centroids import Centroids
from docindex.engine.membership import read_membership
from docindex.fields import LAST_TERM, field_prefix
from docindex.search.filters import passing
from docindex.search.request import Filters
from docindex.search.where import FieldValues, parse_where
from docindex.segments.postings import Postings
from docindex.segments.segment import NumberedSegment
from docindex.similarity.phrases import with_phrases
from docindex.store import clusters, sources
from docindex.store.clusters import Assignments, ClusteringRow
from docindex.store.database import Session


class NewDocuments:
    """Documents that were inverted together, as a `Filterable`. Assigning them reads nothing of other documents."""

    def __init__(self, session: Session, documents: NumberedSegment) -> None:
        self._session, self.numbers, self._source_ids = session, documents.numbers, documents.source_ids
        self._postings = documents.inverted.by_document()

    def assignments(self, clustering: ClusteringRow, filters: Filters, favoured: Ints | None = None) -> Assignments:
        """The nearest cluster of each document that passes the filters."""
        chosen = passing(self, filters)
        postings = self._postings if chosen.all() else self._postings.where(chosen[self._postings.documents])
        labels, scores = nearest_clusters(self._session, clustering, postings, len(chosen), favoured)
        return Assignments(self.numbers, labels, scores).where(chosen)

    def everything(self) -> Mask:
        return np.ones(len(self.numbers), np.bool_)

    def satisfying(self, comparison: str) -> Mask:
        parsed = parse_where(comparison)
        prefix = field_prefix(parsed.field)
        return parsed.documents(FieldValues.of(self._postings.between(prefix, prefix + LAST_TERM)), len(self.numbers))

    def in_sources(self, names: tuple[str, ...]) -> Mask:
        ids = [id_ for id_, name in sources.source_names(self._session).items() if name in names]
        return np.isin(self._source_ids, ids)

    def in_cluster(self, clustering: str, cluster: int) -> Mask:
        [parent] = [row for row in clusters.read_clusterings(self._session) if row.name == clustering]
        return np.equal(read_membership(self._session, parent, self.numbers).clusters, cluster)


def assign_new_documents(session: Session, added: NumberedSegment) -> None:
    if rows := clusters.read_clusterings(session):
        documents = NewDocuments(session, added)
        for row in rows:
            if row.is_open(rows):
                clusters.write_assignments(session, row.id, documents.assignments(row, filters_of(row)))


def filters_of(clustering: ClusteringRow) -> Filters:
    """The filters that the clustering was fitted with."""
    names = "where", "any_of", "source", "cluster", "clustering"
    return Filters.of(**{name: value for name, value in clustering.options.items() if name in names})


def nearest_clusters(
    session: Session, clustering: ClusteringRow, lists: Postings, count: int, favoured: Ints | None = None
) -> tuple[Ints, Floats]:
    """The nearest cluster of each of `count` documents, and the cosine to it. Only their terms' weights are read."""
    postings = with_phrases(lists, clustering.options["ngrams"])
    rows = clusters.read_centroids(session, clustering.id, postings.terms)
    return Centroids.decode(rows, clustering.clusters, clustering.fitted_documents).assign(postings, count, favoured)
