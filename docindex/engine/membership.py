"""Which cluster the document in each slot is in. After a commit, only new segments' assignments are read."""

from typing import NamedTuple

import numpy as np

from docindex.arrays import NO_INTS, Floats, Ints, locate
from docindex.engine.caches import per_commit, per_segment
from docindex.engine.snapshot import Snapshot
from docindex.errors import NotFoundError, Step
from docindex.segments.segment import Segment
from docindex.store import clusters
from docindex.store.clusters import Assignments, ClusteringRow
from docindex.store.database import Session

OUTSIDE = -2
"""The cluster of a slot that is dead or fails the clustering's filters. That of an unassigned document is -1."""


class Membership(NamedTuple):
    clusters: Ints
    scores: Floats


@per_commit
def clusterings_of(snapshot: Snapshot) -> dict[str, ClusteringRow]:
    """The stored clusterings by name, oldest first."""
    return {row.name: row for row in clusters.read_clusterings(snapshot.session)}


def find_clustering(snapshot: Snapshot, name: str) -> ClusteringRow:
    if name not in (known := clusterings_of(snapshot)):
        if not known:
            raise NotFoundError(f'There is no clustering "{name}".', Step.FIT)
        raise NotFoundError(f'There is no clustering "{name}". The clusterings are: {", ".join(known)}.')
    return known[name]


def check_cluster(clustering: ClusteringRow, cluster: int) -> int:
    if cluster not in range(clustering.clusters):
        raise NotFoundError(f"There is no cluster {cluster!r}. The clusters are 0 to {clustering.clusters - 1}.")
    return int(cluster)


@per_commit
def membership(snapshot: Snapshot, name: str) -> Membership:
    """Each slot's cluster and score in the clustering with that name."""
    find_clustering(snapshot, name)
    parts = [_of_segment(snapshot, segment, name) for segment in snapshot.layout.segments]
    assigned, scores = map(np.concatenate, zip((NO_INTS, NO_INTS), *parts, strict=True))
    return Membership(np.where(snapshot.live(), assigned, OUTSIDE), scores)


def read_membership(session: Session, clustering: ClusteringRow, numbers: Ints) -> Membership:
    """The cluster and score of each document with these ascending numbers."""
    return spread(clusters.read_assignments(session, clustering.id, numbers.item(0), numbers.item(-1)), numbers)


def spread(stored: Assignments, numbers: Ints) -> Membership:
    """The stored assignments, laid out along these ascending document numbers."""
    indices, exist = locate(numbers, stored.numbers)
    found = Membership(np.full(len(numbers), OUTSIDE, np.int16), np.zeros(len(numbers)))
    found.clusters[indices[exist]], found.scores[indices[exist]] = stored.clusters[exist], stored.scores[exist]
    return found


@per_segment(version_of=lambda snapshot, name: find_clustering(snapshot, name).token)
def _of_segment(snapshot: Snapshot, segment: Segment, name: str) -> Membership:
    """A document is assigned once, in its own commit or the fit's, so this holds while segment and fit both stand."""
    numbers = snapshot.numbers()[snapshot.layout.start_of[segment.id] :][: segment.documents]
    return read_membership(snapshot.session, find_clustering(snapshot, name), numbers)
