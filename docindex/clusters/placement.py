"""New documents join their nearest cluster in the commit that adds them."""

import numpy as np

from docindex.arrays import Floats, Ints, Mask
from docindex.clusters.algorithm.centroids import Centroids
from docindex.clusters.algorithm.phrases import with_phrases
from docindex.fields import LAST_TERM, field_prefix, values_of
from docindex.search.where import parse_where
from docindex.segments.blocks import from_blocks
from docindex.segments.postings import Postings
from docindex.segments.segment import NewSegment
from docindex.store import clusters, sources
from docindex.store.clusters import Assignments, ClusteringRow
from docindex.store.session import Session


class Newcomers:
    """Documents that were inverted together. Nothing of the other documents is read in order to place them."""

    def __init__(self, session: Session, numbers: Ints, source_ids: Ints, segment: NewSegment) -> None:
        self._session, self._numbers, self._source_ids = session, numbers, source_ids
        self._postings = postings_of(segment)

    def assignments(self, clustering: ClusteringRow, favoured: Ints | None = None) -> Assignments:
        """Of those that pass the clustering's filters."""
        passing = self._passing(clustering)
        postings = self._postings if passing.all() else self._postings.where(passing[self._postings.documents])
        labels, scores = nearest_clusters(self._session, clustering, postings, len(passing), favoured)
        return Assignments(self._numbers, labels, scores).where(passing)

    def _passing(self, clustering: ClusteringRow) -> Mask:
        options, passing = clustering.options, np.ones(len(self._numbers), np.bool_)
        for text in options["where"]:
            passing &= self._satisfying(text)
        if options["source"]:
            names = sources.source_names(self._session)
            passing &= np.isin(self._source_ids, [id_ for id_, name in names.items() if name in options["source"]])
        if clustering.parent_id is not None:
            span = self._numbers.item(0), self._numbers.item(-1)
            parent = clusters.read_assignments(self._session, clustering.parent_id, *span)
            passing &= np.isin(self._numbers, parent.numbers[parent.clusters == options["cluster"]])
        return passing

    def _satisfying(self, text: str) -> Mask:
        comparison = parse_where(text)
        prefix = field_prefix(comparison.field)
        postings = self._postings.between(prefix, prefix + LAST_TERM)
        passing = np.full(len(self._numbers), comparison.negated)
        satisfied = comparison.matches(values_of(postings.terms)).repeat(postings.document_frequencies)
        passing[postings.documents[satisfied]] = not comparison.negated
        return passing


def place_new_documents(session: Session, numbers: Ints, source_ids: Ints, segment: NewSegment) -> None:
    if clusterings := clusters.read_clusterings(session):
        newcomers = Newcomers(session, numbers, source_ids, segment)
        for clustering in clusterings:
            clusters.write_assignments(session, clustering.id, newcomers.assignments(clustering))


def postings_of(segment: NewSegment) -> Postings:
    return from_blocks(segment.blocks) if segment.blocks else Postings.empty()


def nearest_clusters(
    session: Session, clustering: ClusteringRow, lists: Postings, count: int, favoured: Ints | None = None
) -> tuple[Ints, Floats]:
    """The nearest cluster of each of `count` documents, and the cosine to it. Only their terms' weights are read."""
    postings = with_phrases(lists, clustering.options["ngrams"])
    rows = clusters.read_centroids(session, clustering.id, postings.terms)
    return Centroids.decode(rows, clustering.clusters, clustering.fitted_documents).place(postings, count, favoured)
