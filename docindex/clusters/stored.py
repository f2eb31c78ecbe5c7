"""A stored clustering, as one snapshot has it."""

from functools import cached_property
from typing import Any

import numpy as np

from docindex.clusters.results import Cluster, Clustering, Clusters
from docindex.engine.clusterings import OUTSIDE, Membership, clusterings_of, find_clustering, membership
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.results import WeightedTerm
from docindex.store import clusters

MAX_NAME_LENGTH = 200


class Stored:
    """Whatever it reads is kept until the next commit."""

    def __init__(self, snapshot: Snapshot, name: str) -> None:
        self.snapshot = snapshot
        self.row = find_clustering(snapshot, name)

    @cached_property
    def labels(self) -> list[str]:
        session, id_ = self.snapshot.session, self.row.id
        return self.snapshot.remember(("labels", id_), lambda: [c.label for c in clusters.read_clusters(session, id_)])

    @cached_property
    def terms(self) -> dict[int, list[WeightedTerm]]:
        session, id_ = self.snapshot.session, self.row.id
        return self.snapshot.remember(("top terms", id_), lambda: clusters.read_terms(session, id_))

    @cached_property
    def membership(self) -> Membership:
        return membership(self.snapshot, self.row)

    def clusters(self, terms: int) -> Clusters:
        found = Clusters(
            Cluster(cluster, size, label, self.terms.get(cluster, [])[:terms] if terms else [], added, poor)
            for cluster, (label, (size, added, poor)) in enumerate(zip(self.labels, self._tallies[1:], strict=True))
        )
        found.clustering = self.summary()
        return found

    def summary(self) -> Clustering:
        row, unassigned = self.row, self._tallies[0][0]
        size, added, poor = map(sum, zip(*self._tallies, strict=True))
        is_open = row.parent_id in (None, *(other.id for other in clusterings_of(self.snapshot).values()))
        counts = row.clusters, size - unassigned, unassigned, added, poor
        options: dict[str, Any] = row.options | {name: list(row.options[name]) for name in ("where", "source")}
        return Clustering(row.name, *counts, row.fitted_at, is_open, **options)

    @cached_property
    def _tallies(self) -> list[list[int]]:
        """For the unassigned and then for each cluster: how many there are, came since the fit, and fit poorly."""

        def count() -> list[list[int]]:
            labels, scores = self.membership
            later = slice(self.snapshot.numbers().searchsorted(self.row.last_number, "right"), None)
            groups = labels, labels[later], labels[later][scores[later] < self.row.poor_score]
            counts = [np.bincount(group - OUTSIDE, minlength=self.row.clusters - OUTSIDE)[1:] for group in groups]
            return np.column_stack(counts).tolist()  # type: ignore[no-any-return]

        return self.snapshot.remember(("tallies", self.row.id), count)


def check_name(what: str, text: object) -> str:
    """Of a clustering or a cluster."""
    is_text = isinstance(text, str) and not any(letter < " " or "\ud800" <= letter <= "\udfff" for letter in text)
    if not (is_text and str(text).strip() and len(str(text)) <= MAX_NAME_LENGTH):
        raise InputError(f"A {what} must be one line of text, of 1 to {MAX_NAME_LENGTH} characters.")
    return str(text)
