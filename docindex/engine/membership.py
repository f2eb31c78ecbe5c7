"""Which cluster the document in each slot is in. After a commit, only new segments' assignments are read."""

import re
from typing import NamedTuple

import numpy as np

from docindex.arrays import NO_INTS, Floats, Ints, locate
from docindex.engine.caches import per_commit, per_segment
from docindex.engine.snapshot import Snapshot
from docindex.errors import NotFoundError, Step
from docindex.phrasing import some_of
from docindex.segments.segment import Segment
from docindex.store import clusters
from docindex.store.clusters import Assignments, ClusteringRow, ClusterRow
from docindex.store.database import Session

OUTSIDE = -2
"""The cluster of a slot that is dead or fails the clustering's filters."""
OTHER = -1
"""The cluster of a document that is in none."""
OTHER_KEY, OTHER_LABEL = "other", "Other"

_KEY = re.compile(r"t[0-9a-f]{10}")
_NUMBER = re.compile(r"-?[0-9]{1,18}")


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


@per_commit
def clusters_of(snapshot: Snapshot, name: str) -> dict[int, ClusterRow]:
    return clusters.read_clusters(snapshot.session, find_clustering(snapshot, name).id)


def find_cluster(snapshot: Snapshot, name: str, given: int | str) -> int:
    """The number of the cluster that has this number or key, or OTHER for "other"."""
    known, text = clusters_of(snapshot, name), str(given).lower()
    if text == OTHER_KEY:
        return OTHER
    if _KEY.fullmatch(text):
        return _with_key(known, text)
    number = int(text) if _NUMBER.fullmatch(text) else given
    if number in list(known):  # What a caller gives may have no hash.
        return int(number)
    has_gaps = list(known) != list(range(len(known)))
    numbers = some_of(list(map(str, known))) if has_gaps else f"0 to {len(known) - 1}"
    raise NotFoundError(f'There is no cluster {number!r}. The clusters are {numbers}, and "{OTHER_KEY}".')


def key_from(digest: int) -> str:
    """A cluster's key, from a hash. It cannot be taken for a number, by a person or a spreadsheet."""
    return f"t{digest % 16**10:010x}"


def _with_key(known: dict[int, ClusterRow], key: str) -> int:
    for number, row in known.items():
        if key == row.key or key in row.parts:
            return number
    raise NotFoundError(f'The theme "{key}" has gone: since a refit or a split, no theme clearly continues it.')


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
    """A document's cluster changes only with the clustering's token, so this holds while that and the segment stand."""
    numbers = snapshot.numbers()[snapshot.layout.start_of[segment.id] :][: segment.documents]
    return read_membership(snapshot.session, find_clustering(snapshot, name), numbers)
