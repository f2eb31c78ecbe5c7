"""What `check`, `reindex` and `upgrade` do to clusterings. The module is an `engine.rebuild.Derived`."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from docindex.arrays import NO_INTS, Ints
from docindex.clusters.algorithm.centroids import ROUNDING, rounded
from docindex.clusters.algorithm.recipe import Recipe
from docindex.clusters.algorithm.vocabulary import Limits
from docindex.clusters.placement import Newcomers
from docindex.engine.membership import OUTSIDE, clusterings_of, membership, read_membership
from docindex.engine.snapshot import Snapshot
from docindex.segments.columns import Column
from docindex.segments.segment import NumberedSegment
from docindex.store import clusters
from docindex.store.clusters import Assignments, ClusteringRow
from docindex.store.database import Session
from docindex.store.state import new_token


class Audit(NamedTuple):
    """The assignments that some documents should have, and the numbers of those whose stored ones differ."""

    expected: Assignments
    missing: Ints
    extra: Ints
    wrong: Ints


def problems(snapshot: Snapshot) -> Iterator[str]:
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


def problems_in(snapshot: Snapshot, documents: NumberedSegment) -> Iterator[str]:
    """Those of a run of documents that have been inverted again."""
    for row, audit in audits(snapshot.session, documents):
        yield from _describe(row, audit.missing, "without an assignment")
        yield from _describe(row, audit.extra, "that do not pass its filters")
        yield from _describe(row, audit.wrong, "with a wrong cluster or score")


def audits(session: Session, documents: NumberedSegment) -> Iterator[tuple[ClusteringRow, Audit]]:
    if rows := clusters.read_clusterings(session):
        newcomers = Newcomers(session, documents)
        yield from ((row, _audit(session, row, documents.numbers, newcomers)) for row in rows)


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


def repair(session: Session, documents: NumberedSegment) -> None:
    """Of a run of documents that have been inverted again by the same analyser."""
    for row, (expected, missing, extra, wrong) in audits(session, documents):
        clusters.delete_assignments(session, row.id, np.append(extra, wrong).tolist())
        clusters.write_assignments(
            session, row.id, expected.where(np.isin(expected.numbers, np.append(missing, wrong)))
        )


def finish_rebuild(snapshot: Snapshot, has_new_terms: bool) -> None:
    """Once every document has its segment again."""
    for row in clusters.read_clusterings(snapshot.session):
        if has_new_terms:
            _rebuild(snapshot, row)
        else:
            clusters.delete_assignments(snapshot.session, row.id, without_documents(snapshot, row).tolist())


def _rebuild(snapshot: Snapshot, row: ClusteringRow) -> None:
    """Each cluster keeps its number, label and top terms, and gets the centroid of its members in the new terms."""
    from docindex.clusters.algorithm.fit import recentre  # With scikit-learn, which takes a second to import.

    session, options, old = snapshot.session, row.options, membership(snapshot, row.name).clusters
    chosen = old != OUTSIDE
    recipe = Recipe(row.clusters, ngrams=options["ngrams"], limits=Limits(options["min_df"], options["max_df"]))
    scan, lengths = snapshot.content_postings(chosen, recipe.ngrams > 1), snapshot.column(Column.LENGTHS)[chosen]
    named, terms = clusters.read_clusters(session, row.id), clusters.read_terms(session, row.id)
    clusters.delete_clustering(session, row.id)
    row = row._replace(token=new_token(), fitted_documents=len(lengths))
    clusters.write_clustering(session, row, named, [terms.get(cluster, []) for cluster in range(len(named))])
    if chosen.any():
        with ThreadPoolExecutor(1) as executor:
            centroids, labels, scores = recentre(scan, lengths.astype(np.int64), recipe, old[chosen], executor)
        clusters.write_centroids(session, row.id, *centroids.encode())
        clusters.write_assignments(session, row.id, Assignments(snapshot.numbers()[chosen], labels, rounded(scores)))
