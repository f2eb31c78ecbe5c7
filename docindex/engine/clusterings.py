"""Which cluster the document in each slot is in. After a commit, only new segments' assignments are read."""

from typing import NamedTuple

import numpy as np

from docindex.arrays import NO_INTS, Floats, Ints, locate
from docindex.engine.snapshot import Snapshot
from docindex.errors import NotFoundError
from docindex.segments.segment import Segment
from docindex.store import clusters
from docindex.store.clusters import Assignments, ClusteringRow
from docindex.store.session import Session

OUTSIDE = -2
"""The cluster of a slot that is dead or fails the clustering's filters. That of an unassigned document is -1."""


class Membership(NamedTuple):
    clusters: Ints
    scores: Floats


def clusterings_of(snapshot: Snapshot) -> dict[str, ClusteringRow]:
    """By name, oldest first."""
    return snapshot.remember(ClusteringRow, lambda: {r.name: r for r in clusters.read_clusterings(snapshot.session)})


def find_clustering(snapshot: Snapshot, name: str) -> ClusteringRow:
    if name not in (known := clusterings_of(snapshot)):
        advice = f"The clusterings are: {', '.join(known)}." if known else "Make one with `docindex cluster fit`."
        raise NotFoundError(f'There is no clustering "{name}". {advice}')
    return known[name]


def check_cluster(clustering: ClusteringRow, cluster: int) -> int:
    if cluster not in range(clustering.clusters):
        raise NotFoundError(f"There is no cluster {cluster!r}. The clusters are 0 to {clustering.clusters - 1}.")
    return int(cluster)


def membership(snapshot: Snapshot, clustering: ClusteringRow) -> Membership:
    def join() -> Membership:
        parts = [_of_segment(snapshot, clustering, segment) for segment in snapshot.layout.segments]
        labels, scores = map(np.concatenate, zip((NO_INTS, NO_INTS), *parts, strict=True))
        return Membership(np.where(snapshot.live(), labels, OUTSIDE), scores)

    return snapshot.remember((Membership, clustering.token), join)


def read_membership(session: Session, clustering: ClusteringRow, numbers: Ints) -> Membership:
    """Of the documents with these ascending numbers."""
    return spread(clusters.read_assignments(session, clustering.id, numbers.item(0), numbers.item(-1)), numbers)


def spread(stored: Assignments, numbers: Ints) -> Membership:
    places, exist = locate(numbers, stored.numbers)
    found = Membership(np.full(len(numbers), OUTSIDE, np.int16), np.zeros(len(numbers)))
    found.clusters[places[exist]], found.scores[places[exist]] = stored.clusters[exist], stored.scores[exist]
    return found


def _of_segment(snapshot: Snapshot, clustering: ClusteringRow, segment: Segment) -> Membership:
    """A fit assigns each document once, in its own commit or the document's, so this holds while both exist."""
    known, key = snapshot.view.by_segment, (segment.token, (Membership, clustering.name))
    if key not in known or known[key][0] != clustering.token:
        numbers = snapshot.numbers()[snapshot.layout.start_of[segment.id] :][: segment.documents]
        known[key] = clustering.token, read_membership(snapshot.session, clustering, numbers)
    found: Membership = known[key][1]
    return found
