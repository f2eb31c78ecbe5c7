"""A stored clustering, as one snapshot has it."""

from functools import cached_property
from typing import Any

import numpy as np

from docindex.clusters.results import Cluster, Clustering, Clusters
from docindex.engine.caches import per_commit
from docindex.engine.membership import OUTSIDE, Membership, check_cluster, clusterings_of, find_clustering, membership
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.results import WeightedTerm
from docindex.store import clusters
from docindex.store.clusters import ClusteringRow

MAX_NAME_LENGTH = 200


class Stored:
    """Whatever it reads is kept until the next commit."""

    def __init__(self, snapshot: Snapshot, name: str) -> None:
        self.snapshot = snapshot
        self.row = find_clustering(snapshot, name)

    @cached_property
    def labels(self) -> list[str]:
        return _labels(self.snapshot, self.row.id)

    @cached_property
    def terms(self) -> dict[int, list[WeightedTerm]]:
        return _top_terms(self.snapshot, self.row.id)

    @cached_property
    def membership(self) -> Membership:
        return membership(self.snapshot, self.row.name)

    def clusters(self, terms: int) -> Clusters:
        found = Clusters(
            Cluster(cluster, size, label, self.terms.get(cluster, [])[:terms] if terms else [], added, poor)
            for cluster, (label, (size, added, poor)) in enumerate(zip(self.labels, self.tallies[1:], strict=True))
        )
        found.clustering = self.summary()
        return found

    def summary(self) -> Clustering:
        row, unassigned = self.row, self.tallies[0][0]
        size, added, poor = map(sum, zip(*self.tallies, strict=True))
        is_open = row.parent_id in (None, *(other.id for other in clusterings_of(self.snapshot).values()))
        counts = row.clusters, size - unassigned, unassigned, added, poor
        options: dict[str, Any] = row.options | {name: list(row.options[name]) for name in ("where", "source")}
        return Clustering(row.name, *counts, row.fitted_at, is_open, **options)

    @cached_property
    def tallies(self) -> list[list[int]]:
        """For the unassigned and then for each cluster: how many there are, came since the fit, and fit poorly."""
        return _tallies(self.snapshot, self.row.name)

    def rename(self, cluster: int, label: str) -> None:
        label = check_name("label", label)
        clusters.write_label(self.snapshot.session, self.row.id, check_cluster(self.row, cluster), label)

    def drop(self) -> None:
        clusters.delete_clustering(self.snapshot.session, self.row.id)


@per_commit
def _labels(snapshot: Snapshot, clustering: int) -> list[str]:
    return [cluster.label for cluster in clusters.read_clusters(snapshot.session, clustering)]


@per_commit
def _top_terms(snapshot: Snapshot, clustering: int) -> dict[int, list[WeightedTerm]]:
    return clusters.read_terms(snapshot.session, clustering)


@per_commit
def _tallies(snapshot: Snapshot, name: str) -> list[list[int]]:
    return tally(snapshot, find_clustering(snapshot, name), membership(snapshot, name))


def tally(snapshot: Snapshot, row: ClusteringRow, members: Membership) -> list[list[int]]:
    labels, scores = members
    later = slice(snapshot.numbers().searchsorted(row.last_number, "right"), None)
    groups = labels, labels[later], labels[later][scores[later] < row.poor_score]
    counts = [np.bincount(group - OUTSIDE, minlength=row.clusters - OUTSIDE)[1:] for group in groups]
    return np.column_stack(counts).tolist()  # type: ignore[no-any-return]


def check_name(what: str, text: object) -> str:
    """Of a clustering or a cluster."""
    is_text = isinstance(text, str) and not any(letter < " " or "\ud800" <= letter <= "\udfff" for letter in text)
    if not (is_text and str(text).strip() and len(str(text)) <= MAX_NAME_LENGTH):
        raise InputError(f"A {what} must be one line of text, of 1 to {MAX_NAME_LENGTH} characters.")
    return str(text)
