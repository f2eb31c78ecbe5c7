"""Verifying clusterings: each document has the assignment that placing it afresh would give."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from docindex.arrays import NO_INTS, Ints
from docindex.clusters.algorithm.centroids import ROUNDING
from docindex.clusters.placement import Newcomers
from docindex.engine.clusterings import OUTSIDE, clusterings_of, read_membership
from docindex.engine.snapshot import Snapshot
from docindex.segments.segment import NewSegment
from docindex.store import clusters
from docindex.store.clusters import Assignments, ClusteringRow
from docindex.store.session import Session


class Audit(NamedTuple):
    """The assignments that some documents should have, and the numbers of those whose stored ones differ."""

    expected: Assignments
    missing: Ints
    extra: Ints
    wrong: Ints


def clustering_problems(snapshot: Snapshot) -> Iterator[str]:
    """Those that can be found without the documents' text."""
    session = snapshot.session
    for table, count in clusters.count_strays(session).items():
        if count:
            yield f'The table "{table}" has {count:,} rows that belong to no clustering.'
    for row in clusterings_of(snapshot).values():
        if len(clusters.read_clusters(session, row.id)) != row.clusters:
            yield f'The clustering "{row.name}" does not have its {row.clusters:,} clusters. Fit it again.'
        yield from _describe(row, without_documents(snapshot, row), "that are not in the index")


def without_documents(snapshot: Snapshot, row: ClusteringRow) -> Ints:
    numbers = clusters.read_assignments(snapshot.session, row.id).numbers
    return numbers[~snapshot.slots_of(numbers)[1]]


def assignment_problems(snapshot: Snapshot, numbers: Ints, source_ids: Ints, segment: NewSegment) -> Iterator[str]:
    """Those of a run of documents that have been inverted again."""
    for row, audit in audits(snapshot.session, numbers, source_ids, segment):
        yield from _describe(row, audit.missing, "without an assignment")
        yield from _describe(row, audit.extra, "that do not pass its filters")
        yield from _describe(row, audit.wrong, "with a wrong cluster or score")


def audits(
    session: Session, numbers: Ints, source_ids: Ints, segment: NewSegment
) -> Iterator[tuple[ClusteringRow, Audit]]:
    if rows := clusters.read_clusterings(session):
        documents = Newcomers(session, numbers, source_ids, segment)
        yield from ((row, _audit(session, row, numbers, documents)) for row in rows)


def _audit(session: Session, row: ClusteringRow, numbers: Ints, documents: Newcomers) -> Audit:
    labels, scores = read_membership(session, row, numbers)
    # Who was in the parent's cluster cannot be known once the parent has changed, so any document may have been.
    expected = documents.assignments(row._replace(parent_id=None), favoured=labels)
    passing, is_stored = np.isin(numbers, expected.numbers), labels != OUTSIDE
    right = (labels[passing] == expected.clusters) & (abs(scores[passing] - expected.scores) <= ROUNDING)
    missing = numbers[passing & ~is_stored] if row.parent_id is None else NO_INTS
    return Audit(expected, missing, numbers[is_stored & ~passing], expected.numbers[is_stored[passing] & ~right])


def _describe(row: ClusteringRow, numbers: Ints, what: str) -> Iterator[str]:
    if len(numbers):
        found = f"{len(numbers):,} documents {what}, such as number {numbers[0]}"
        yield f'The clustering "{row.name}" has {found}.'
