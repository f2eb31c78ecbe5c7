"""New documents join their nearest cluster in the commit that adds them."""

import numpy as np

from docindex.arrays import Floats, Ints, Mask
from docindex.clusters.algorithm.centroids import Centroids
from docindex.clusters.algorithm.phrases import with_phrases
from docindex.fields import LAST_TERM, field_prefix
from docindex.search.filters import passing
from docindex.search.request import Filters
from docindex.search.where import FieldValues, parse_where
from docindex.segments.blocks import from_blocks
from docindex.segments.postings import Postings
from docindex.segments.segment import NewSegment, NumberedSegment
from docindex.store import clusters, sources
from docindex.store.clusters import Assignments, ClusteringRow
from docindex.store.database import Session


class Newcomers:
    """Documents that were inverted together. Nothing of the other documents is read in order to place them."""

    def __init__(self, session: Session, documents: NumberedSegment) -> None:
        self._session, self._numbers, self._source_ids = session, documents.numbers, documents.source_ids
        self._postings = postings_of(documents.inverted)
        self._parent_id: int | None = None

    def assignments(self, clustering: ClusteringRow, favoured: Ints | None = None) -> Assignments:
        """Of those that pass the clustering's filters."""
        options, self._parent_id = clustering.options, clustering.parent_id
        within = None if clustering.parent_id is None else options["cluster"]
        chosen = passing(self, Filters.of(options["where"], options["source"], within))
        postings = self._postings if chosen.all() else self._postings.where(chosen[self._postings.documents])
        labels, scores = nearest_clusters(self._session, clustering, postings, len(chosen), favoured)
        return Assignments(self._numbers, labels, scores).where(chosen)

    def everything(self) -> Mask:
        return np.ones(len(self._numbers), np.bool_)

    def satisfying(self, comparison: str) -> Mask:
        parsed = parse_where(comparison)
        prefix = field_prefix(parsed.field)
        return parsed.documents(FieldValues.of(self._postings.between(prefix, prefix + LAST_TERM)), len(self._numbers))

    def in_sources(self, names: tuple[str, ...]) -> Mask:
        ids = [id_ for id_, name in sources.source_names(self._session).items() if name in names]
        return np.isin(self._source_ids, ids)

    def in_cluster(self, clustering: str, cluster: int) -> Mask:
        assert self._parent_id is not None
        parent = clusters.read_assignments(self._session, self._parent_id, *self._numbers[[0, -1]].tolist())
        return np.isin(self._numbers, parent.numbers[parent.clusters == cluster])


def place_new_documents(session: Session, added: NumberedSegment) -> None:
    if clusterings := clusters.read_clusterings(session):
        newcomers = Newcomers(session, added)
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
