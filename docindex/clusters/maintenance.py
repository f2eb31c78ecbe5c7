"""What `check`, `reindex` and `upgrade` do to clusterings. The module is an `engine.rebuild.Derived`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from docindex.arrays import NO_INTS, Ints
from docindex.clusters.algorithm.centroids import ROUNDING, rounded
from docindex.clusters.algorithm.options import FitOptions
from docindex.clusters.assignment import NewDocuments
from docindex.engine.membership import OUTSIDE, clusterings_of, membership, read_membership
from docindex.engine.snapshot import Snapshot
from docindex.search.request import Filters
from docindex.segments.columns import Column
from docindex.segments.segment import NumberedSegment
from docindex.store import clusters
from docindex.store.clusters import Assignments, ClusteringRow
from docindex.store.database import Session
from docindex.store.state import new_token


class _Differences(NamedTuple):
    """The assignments that some documents should have, and the numbers of those whose stored ones differ."""

    expected: Assignments
    missing: Ints
    extra: Ints
    wrong: Ints


def problems(snapshot: Snapshot) -> Iterator[str]:
    """The damage that can be found without the documents' text."""
    session = snapshot.session
    for table, count in clusters.count_strays(session).items():
        if count:
            yield f'The table "{table}" has {count:,} rows that belong to no clustering.'
    for row in clusterings_of(snapshot).values():
        if len(clusters.read_clusters(session, row.id)) != row.clusters:
            yield f'The clustering "{row.name}" does not have its {row.clusters:,} clusters. Fit it again.'
        yield from _describe(row, _orphans(snapshot, row), "that are not in the index")


def problems_in(snapshot: Snapshot, documents: NumberedSegment) -> Iterator[str]:
    """The stored assignments of these documents that differ from what assigning them again gives."""
    for row, found in _compare(snapshot.session, documents):
        yield from _describe(row, found.missing, "without an assignment")
        yield from _describe(row, found.extra, "that do not pass its filters")
        yield from _describe(row, found.wrong, "with a wrong cluster or score")


def repair(session: Session, documents: NumberedSegment) -> None:
    """Mend the assignments that `problems_in` reports."""
    for row, (expected, missing, extra, wrong) in _compare(session, documents):
        clusters.delete_assignments(session, row.id, np.append(extra, wrong).tolist())
        clusters.write_assignments(session, row.id, expected.where(np.isin(expected.numbers, np.r_[missing, wrong])))


def finish_rebuild(snapshot: Snapshot, has_new_terms: bool) -> None:
    """Bring each clustering in line with postings that have all been made again."""
    for row in clusters.read_clusterings(snapshot.session):
        if has_new_terms:
            _recentre(snapshot, row)
        else:
            clusters.delete_assignments(snapshot.session, row.id, _orphans(snapshot, row).tolist())


def _orphans(snapshot: Snapshot, row: ClusteringRow) -> Ints:
    """The numbers that have an assignment but no document."""
    numbers = clusters.read_assignments(snapshot.session, row.id).numbers
    return numbers[~snapshot.slots_of(numbers)[1]]


def _compare(session: Session, segment: NumberedSegment) -> Iterator[tuple[ClusteringRow, _Differences]]:
    if not (rows := clusters.read_clusterings(session)):
        return
    documents, numbers = NewDocuments(session, segment), segment.numbers
    for row in rows:
        labels, scores = read_membership(session, row, numbers)
        # Who was in the parent's cluster cannot be known once the parent has changed, so any document may have been.
        expected = documents.assignments(row, Filters.of(row.options["where"], row.options["source"]), labels)
        passing, is_stored = np.isin(numbers, expected.numbers), labels != OUTSIDE
        right = (labels[passing] == expected.clusters) & (abs(scores[passing] - expected.scores) <= ROUNDING)
        missing = numbers[passing & ~is_stored] if row.parent_id is None else NO_INTS
        wrong = expected.numbers[is_stored[passing] & ~right]
        yield row, _Differences(expected, missing, numbers[is_stored & ~passing], wrong)


def _describe(row: ClusteringRow, numbers: Ints, what: str) -> Iterator[str]:
    if len(numbers):
        found = f"{len(numbers):,} documents {what}, such as number {numbers[0]}"
        yield f'The clustering "{row.name}" has {found}.'


def _recentre(snapshot: Snapshot, row: ClusteringRow) -> None:
    """Each cluster keeps its number, label and top terms, and gets the centroid of its members in the new terms."""
    from docindex.clusters.algorithm.fit import recentre  # With scikit-learn, which takes a second to import.

    session, old = snapshot.session, membership(snapshot, row.name).clusters
    chosen = old != OUTSIDE
    options = FitOptions.of(row.clusters, 0, row.options["ngrams"], row.options["min_df"], row.options["max_df"])
    scan, lengths = snapshot.content_postings(chosen, options.ngrams > 1), snapshot.column(Column.LENGTHS)[chosen]
    named, terms = clusters.read_clusters(session, row.id), clusters.read_terms(session, row.id)
    clusters.delete_clustering(session, row.id)
    row = row._replace(token=new_token(), fitted_documents=len(lengths))
    clusters.write_clustering(session, row, named, [terms.get(cluster, []) for cluster in range(len(named))])
    if chosen.any():
        centroids, labels, scores = recentre(scan, lengths.astype(np.int64), options, old[chosen])
        clusters.write_centroids(session, row.id, *centroids.encode())
        clusters.write_assignments(session, row.id, Assignments(snapshot.numbers()[chosen], labels, rounded(scores)))
