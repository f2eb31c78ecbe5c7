"""What `check`, `reindex`, `upgrade`, `optimize` and `copy` do to clusterings, as an `engine.rebuild.Derived`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from docindex.arrays import NO_INTS, Ints
from docindex.clusters.algorithm.centroids import ROUNDING
from docindex.clusters.assignment import NewDocuments, filters_of, place
from docindex.clusters.labels.current import current_label, current_terms, has_lost_documents
from docindex.clusters.labels.wording import TOP_TERMS
from docindex.engine.membership import OUTSIDE, clusterings_of, clusters_of, membership, read_membership
from docindex.engine.rebuild import invert_stored
from docindex.engine.snapshot import Snapshot
from docindex.results import WeightedTerm
from docindex.search.filters import passing
from docindex.segments.segment import NumberedSegment
from docindex.similarity.phrases import with_phrases
from docindex.store import clusters
from docindex.store.clusters import Assignments, ClusteringRow, ClusterRow
from docindex.store.database import Row, Session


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
        if len(clusters_of(snapshot, row.name)) != row.clusters:
            yield f'The clustering "{row.name}" does not have its {row.clusters:,} clusters. Fit it again.'
        if _is_incomplete(snapshot, row):
            yield f'The clustering "{row.name}" lacks a key or its calibration.'
        yield from _describe(row, _orphans(snapshot, row), "that are not in the index")


def problems_in(snapshot: Snapshot, documents: NumberedSegment) -> Iterator[str]:
    """The stored assignments of these documents that are missing, extra or wrong."""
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
        if has_new_terms or _is_incomplete(snapshot, row):
            _recentre(snapshot, row)
        else:
            clusters.delete_members(snapshot.session, row.id, _orphans(snapshot, row).tolist())


def without_removed_words(snapshot: Snapshot) -> dict[str, list[Row]]:
    """All the rows that each table of clusterings should have once the words that no member has are erased.

    Centroids lose those terms and are not scaled again, so every member keeps its cluster and its score.
    """
    session, rows = snapshot.session, clusterings_of(snapshot)
    if not any(has_lost_documents(snapshot, name) for name in rows):
        return {}
    tables: dict[str, list[Row]] = {}
    for name, row in rows.items():
        centroids = clusters.read_all_centroids(session, row.id)
        if has_lost_documents(snapshot, name):
            used = _terms_of_members(snapshot, row, {term for term, _, _ in centroids})
            centroids = [one for one in centroids if one[0] in used]
        for table, own in clusters.rows_with_words(row.id, *_current_descriptions(snapshot, row), centroids).items():
            tables.setdefault(table, []).extend(own)
    return tables


def _current_descriptions(
    snapshot: Snapshot, row: ClusteringRow
) -> tuple[dict[int, ClusterRow], dict[int, list[WeightedTerm]]]:
    """Each cluster's label and top terms, as they are shown now."""
    stored = clusters_of(snapshot, row.name)
    named = {n: one._replace(label=current_label(snapshot, row.name, n)) for n, one in stored.items()}
    return named, {n: current_terms(snapshot, row.name, n, TOP_TERMS) for n in stored}


def _terms_of_members(snapshot: Snapshot, row: ClusteringRow, vocabulary: set[str]) -> set[str]:
    """The terms of the vocabulary that a member has. Phrases are found in a run of documents at a time."""
    is_member, ngrams = membership(snapshot, row.name).clusters != OUTSIDE, row.options["ngrams"]
    if ngrams == 1:
        return {term for part in snapshot.content_postings(is_member) for term in part.terms if term in vocabulary}
    used: set[str] = set()
    for segment in invert_stored(snapshot.session, snapshot.analyzer):
        postings, own = segment.inverted.by_document(), is_member[snapshot.slots_of(segment.numbers)[0]]
        used |= vocabulary.intersection(with_phrases(postings.where(own[postings.documents]), ngrams).terms)
    return used


def _is_incomplete(snapshot: Snapshot, row: ClusteringRow) -> bool:
    """Whether it lacks what one of format 1 does."""
    return row.least_resemblance is None or not all(one.key for one in clusters_of(snapshot, row.name).values())


def _orphans(snapshot: Snapshot, row: ClusteringRow) -> Ints:
    """The numbers that have an assignment or a move, but no document."""
    session = snapshot.session
    numbers = np.union1d(clusters.read_assignments(session, row.id).numbers, clusters.read_moves(session, row.id))
    return numbers[~snapshot.slots_of(numbers)[1]]


def _compare(session: Session, segment: NumberedSegment) -> Iterator[tuple[ClusteringRow, _Differences]]:
    """A correction may leave a document in any cluster, so its assignment is right if its score is that cosine."""
    if not (rows := clusters.read_clusterings(session)):
        return
    documents, numbers = NewDocuments(session, segment), segment.numbers
    for row in rows:
        labels, scores = read_membership(session, row, numbers)
        # Who was in the parent's cluster cannot be known once the parent has changed, so any document may have been.
        passes, is_stored = passing(documents, filters_of(row)._replace(cluster=None)), labels != OUTSIDE
        cosines = documents.cosines(row, passes, labels)
        expected = Assignments(numbers, *place(row, cosines, numbers > row.last_number))
        missing = numbers[passes & ~is_stored] if row.parent_id is None else NO_INTS
        wrong = numbers[passes & is_stored & (abs(scores - cosines.to_own) > ROUNDING)]
        yield row, _Differences(expected, missing, numbers[is_stored & ~passes], wrong)


def _describe(row: ClusteringRow, numbers: Ints, what: str) -> Iterator[str]:
    if len(numbers):
        found = f"{len(numbers):,} documents {what}, such as number {numbers[0]}"
        yield f'The clustering "{row.name}" has {found}.'


def _recentre(snapshot: Snapshot, row: ClusteringRow) -> None:
    """Each cluster keeps its members, key, label and top terms, and gets its centroid in the new terms."""
    from docindex.clusters.recentring import Arrangement, moved_slots, recentre  # They import scikit-learn.

    members = membership(snapshot, row.name).clusters
    recentre(snapshot, row, Arrangement(members, moved_slots(snapshot, row), *_current_descriptions(snapshot, row)))
