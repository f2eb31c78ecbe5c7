"""Assigning new documents to their nearest clusters, or to none, in the commit that adds them."""

from collections.abc import Mapping

import numpy as np

from docindex.arrays import Floats, Ints, Mask, locate
from docindex.clusters.algorithm.centroids import ROUNDING, Centroids, Cosines, resemblance
from docindex.engine.membership import OTHER, OTHER_KEY, OUTSIDE, read_membership
from docindex.fields import LAST_TERM, field_prefix
from docindex.search.filters import passing
from docindex.search.request import ClusterName, Filters
from docindex.search.where import FieldValues, parse_where
from docindex.segments.postings import Postings
from docindex.segments.segment import NumberedSegment
from docindex.similarity.phrases import with_phrases
from docindex.store import clusters, sources
from docindex.store.clusters import Assignments, ClusteringRow, Placement, Placements
from docindex.store.database import Session

_CLEAR_COSINE = 0.2
"""A document that is so near a centroid joins it, even if all the fitted documents were nearer."""
_SLACK = 0.9
"""A replacement keeps its cluster if it has this share of its old cosine, and of that to its nearest centroid."""


class NewDocuments:
    """Documents that were inverted together, as a `Filterable`. Assigning them reads nothing of other documents."""

    def __init__(self, session: Session, documents: NumberedSegment) -> None:
        self._session, self.numbers, self._source_ids = session, documents.numbers, documents.source_ids
        self._postings = documents.inverted.by_document()

    def assignments(self, clustering: ClusteringRow, earlier: Mapping[int, Placement]) -> Assignments:
        """The cluster of each document that is to be in the clustering, given where those that they replace were."""
        chosen, (own, old_scores, is_moved) = passing(self, filters_of(clustering)), self._spread(earlier)
        cosines = self.cosines(clustering, chosen, own)
        labels, scores = place(clustering, cosines, self.numbers > clustering.last_number)
        stays = is_moved | (own >= 0) & _is_little_changed(cosines, old_scores) if earlier else is_moved
        found = Assignments(self.numbers, np.where(stays, own, labels), np.where(stays, cosines.to_own, scores))
        return found.where(chosen)

    def cosines(self, clustering: ClusteringRow, chosen: Mask, own: Ints) -> Cosines:
        postings = self._postings if chosen.all() else self._postings.where(chosen[self._postings.documents])
        return compare(self._session, clustering, postings, own)

    def everything(self) -> Mask:
        return np.ones(len(self.numbers), np.bool_)

    def satisfying(self, comparison: str) -> Mask:
        parsed = parse_where(comparison)
        prefix = field_prefix(parsed.field)
        return parsed.documents(FieldValues.of(self._postings.between(prefix, prefix + LAST_TERM)), len(self.numbers))

    def in_sources(self, names: tuple[str, ...]) -> Mask:
        ids = [id_ for id_, name in sources.source_names(self._session).items() if name in names]
        return np.isin(self._source_ids, ids)

    def in_cluster(self, clustering: str, cluster: ClusterName) -> Mask:
        [parent] = [row for row in clusters.read_clusterings(self._session) if row.name == clustering]
        number = OTHER if cluster == OTHER_KEY else cluster
        return np.equal(read_membership(self._session, parent, self.numbers).clusters, number)

    def _spread(self, earlier: Mapping[int, Placement]) -> tuple[Ints, Floats, Mask]:
        """The parts of the placements, each with an item for each document."""
        count = len(self.numbers)
        columns = np.full(count, OUTSIDE), np.zeros(count), np.zeros(count, np.bool_)
        if earlier:
            at = locate(self.numbers, np.array(list(earlier)))[0]
            for column, values in zip(columns, zip(*earlier.values(), strict=True), strict=True):
                column[at] = values
        return columns


def assign_new_documents(session: Session, added: NumberedSegment, placements: Placements) -> None:
    if rows := clusters.read_clusterings(session):
        documents = NewDocuments(session, added)
        for row in rows:
            earlier = placements.get(row.id, {})
            if row.is_open(rows):
                _write(session, row, documents.assignments(row, earlier), earlier)
            elif earlier:  # It takes no new members, and keeps those that it has through their edits.
                found = documents.assignments(row._replace(options=row.options | {"cluster": None}), earlier)
                _write(session, row, found.where(np.isin(found.numbers, list(earlier))), earlier)


def filters_of(clustering: ClusteringRow) -> Filters:
    """The filters that the clustering was fitted with."""
    names = "where", "any_of", "source", "cluster", "clustering"
    return Filters.of(**{name: value for name, value in clustering.options.items() if name in names})


def compare(session: Session, clustering: ClusteringRow, lists: Postings, own: Ints) -> Cosines:
    """The cosines of as many documents as `own` has clusters. Only their terms' weights are read."""
    postings = with_phrases(lists, clustering.options["ngrams"])
    rows = clusters.read_centroids(session, clustering.id, postings.terms)
    return Centroids.decode(rows, clustering.fitted_documents).compare(postings, own)


def place(clustering: ClusteringRow, cosines: Cosines, is_later: Mask) -> tuple[Ints, Floats]:
    """Each document's cluster and score. A later one that resembles no cluster is in Other, with a score of 0."""
    is_other = is_later & ~may_join(clustering, cosines.to_nearest, cosines.norms)
    return np.where(is_other, OTHER, cosines.nearest), np.where(is_other, 0, cosines.to_nearest)


def may_join(clustering: ClusteringRow, cosines: Floats, norms: Floats) -> Mask:
    """Whether later documents with these cosines to a centroid resemble it enough to join its cluster."""
    return (resemblance(cosines, norms) >= (clustering.least_resemblance or 0)) | (cosines >= _CLEAR_COSINE)


def _is_little_changed(cosines: Cosines, old_scores: Floats) -> Mask:
    """The same text has the same cosine, also to a cluster that a correction has left it in and is not its nearest."""
    is_same = (abs(cosines.to_own - old_scores) <= ROUNDING) & (old_scores > 0)
    return is_same | (cosines.to_own >= _SLACK * np.maximum(old_scores, cosines.to_nearest))


def _write(session: Session, row: ClusteringRow, assignments: Assignments, earlier: Mapping[int, Placement]) -> None:
    clusters.write_assignments(session, row.id, assignments)
    if moved := [number for number, placement in earlier.items() if placement.is_moved]:
        clusters.write_moves(session, row.id, np.intersect1d(moved, assignments.numbers).tolist())
