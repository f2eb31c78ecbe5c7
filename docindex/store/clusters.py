"""Clusterings, with their clusters, terms, centroids and assignments."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import msgspec
import numpy as np
from sqlalchemy import BigInteger, ClauseElement, Table, Text, bindparam, cast, delete, func, insert, select, update

from docindex.arrays import Floats, Ints, Mask
from docindex.results import WeightedTerm
from docindex.store.database import Row, Session
from docindex.store.paging import insert_rows
from docindex.store.statements import Prepared, listed
from docindex.store.tables import cluster_assignments, cluster_centroids, cluster_terms, clusterings, clusters, metadata

_ROWS_AT_ONCE = 100_000
_assigned = cluster_assignments.c


class ClusteringRow(NamedTuple):
    id: int
    """New at every fit, and above that of every other clustering."""
    token: int
    """Random, because ids repeat after a clustering is dropped."""
    name: str
    fitted_at: str
    clusters: int
    fitted_documents: int
    """How many documents the idf was counted in."""
    last_number: int
    """Documents with a higher number came after the fit."""
    poor_score: float
    """A later document that scores less than this fits poorly."""
    parent_id: int | None
    """The clustering that the filter `cluster` referred to."""
    options: dict[str, Any]

    def is_open(self, stored: Iterable["ClusteringRow"]) -> bool:
        """Whether new documents join. They do not once its parent is no longer among the stored clusterings."""
        return self.parent_id in (None, *(other.id for other in stored))


class ClusterRow(NamedTuple):
    label: str
    renamed: bool


class Assignments(NamedTuple):
    numbers: Ints
    """The documents' numbers, ascending."""
    clusters: Ints
    """-1 for a document that is in none."""
    scores: Floats

    def where(self, kept: Mask) -> "Assignments":
        return Assignments(self.numbers[kept], self.clusters[kept], self.scores[kept])


_PARTS = clusters, cluster_terms, cluster_centroids, cluster_assignments


@Prepared
def _select_clusterings() -> ClauseElement:
    *others, options = clusterings.c
    return select(*others, cast(options, Text)).order_by(clusterings.c.id)


@Prepared
def _select_centroids() -> ClauseElement:
    clustering, term, idf, weights = cluster_centroids.c
    return select(term, idf, cast(weights, Text)).where(clustering == bindparam("id"), term.in_(listed("terms", Text)))


@Prepared
def _select_assignments() -> ClauseElement:
    number = _assigned.document_number
    wanted = _assigned.clustering_id == bindparam("id"), number.between(bindparam("first"), bindparam("last"))
    columns = select(number, func.coalesce(_assigned.cluster, -1), _assigned.score)
    return columns.where(*wanted).order_by(number).limit(bindparam("limit"))


@Prepared
def _delete_assignments() -> ClauseElement:
    wanted = _assigned.clustering_id == bindparam("id"), _assigned.document_number.in_(listed("numbers", BigInteger))
    return delete(cluster_assignments).where(*wanted)


def read_clusterings(session: Session) -> list[ClusteringRow]:
    """All clusterings, oldest first, so that each comes after its parent."""
    return [ClusteringRow._make((*row[:-1], msgspec.json.decode(row[-1]))) for row in session.run(_select_clusterings)]


def read_clusters(session: Session, clustering: int) -> list[ClusterRow]:
    """The clustering's clusters, in the order of their numbers."""
    own = select(clusters.c.label, clusters.c.renamed).where(clusters.c.clustering_id == clustering)
    return [ClusterRow(label, bool(renamed)) for label, renamed in session.run(own.order_by(clusters.c.cluster))]


def read_terms(session: Session, clustering: int) -> dict[int, list[WeightedTerm]]:
    owner, cluster, rank, term, weight = cluster_terms.c
    ranked = session.run(select(cluster, term, weight).where(owner == clustering).order_by(cluster, rank))
    by_cluster = groupby(ranked, lambda row: int(row[0]))
    return {number: [WeightedTerm(*row[1:]) for row in rows] for number, rows in by_cluster}


def read_centroids(session: Session, clustering: int, terms: list[str]) -> list[tuple[str, float, str]]:
    """Each of the terms that the clustering knows, with its idf and, as JSON, its weight in each cluster."""
    return session.run(_select_centroids, id=clustering, terms=terms)


def read_all_centroids(session: Session, clustering: int) -> list[tuple[str, float, str]]:
    owner, term, idf, weights = cluster_centroids.c
    return session.run(select(term, idf, cast(weights, Text)).where(owner == clustering))


def read_assignments(session: Session, clustering: int, first: int = 0, last: int = 2**62) -> Assignments:
    """The assignments of the documents with numbers from `first` to `last`."""
    pages = [np.empty(0, [("number", np.int64), ("cluster", np.int32), ("score", np.float64)])]
    while rows := session.run(_select_assignments, id=clustering, first=first, last=last, limit=_ROWS_AT_ONCE):
        pages.append(np.array(rows, pages[0].dtype))
        first = rows[-1][0] + 1
    found = np.concatenate(pages)
    return Assignments(found["number"], found["cluster"], found["score"])


def count_strays(session: Session) -> dict[str, int]:
    """For each table, how many of its rows belong to no clustering."""
    counts = {table.name: select(func.count()).where(table.c[0].not_in(select(clusterings.c.id))) for table in _PARTS}
    return {name: session.run(count)[0][0] for name, count in counts.items()}


def write_clustering(
    session: Session, row: ClusteringRow, named: Sequence[ClusterRow], terms: Sequence[Sequence[WeightedTerm]]
) -> None:
    session.run(insert(clusterings).values(row._asdict()))
    for table, rows in rows_with_words(row.id, named, terms, []).items():
        insert_rows(session, metadata.tables[table], rows)


def rows_with_words(
    clustering: int, named: Sequence[ClusterRow], terms: Sequence[Sequence[WeightedTerm]], centroids: Sequence[Row]
) -> dict[str, list[Row]]:
    """A clustering's rows in each of the tables that hold words, by the table's name."""
    ranked = [(n, rank, one.term, one.weight) for n, own in enumerate(terms) for rank, one in enumerate(own, 1)]
    return {
        clusters.name: [(clustering, n, label, int(renamed)) for n, (label, renamed) in enumerate(named)],
        cluster_terms.name: [(clustering, *row) for row in ranked],
        cluster_centroids.name: [(clustering, *row) for row in centroids],
    }


def write_centroids(session: Session, clustering: int, terms: list[str], idf: list[float], weights: list[str]) -> None:
    _insert(session, cluster_centroids, clustering, terms, idf, weights)


def write_assignments(session: Session, clustering: int, assignments: Assignments) -> None:
    for first in range(0, len(assignments.numbers), _ROWS_AT_ONCE):
        numbers, labels, scores = (column[first : first + _ROWS_AT_ONCE] for column in assignments)
        named = [None if label < 0 else label for label in labels.tolist()]
        _insert(session, cluster_assignments, clustering, numbers.tolist(), named, scores.tolist())


def write_label(session: Session, clustering: int, cluster: int, label: str) -> None:
    own = update(clusters).where(clusters.c.clustering_id == clustering, clusters.c.cluster == cluster)
    session.run(own.values(label=label, renamed=1))


def delete_assignments(session: Session, clustering: int, numbers: list[int]) -> None:
    session.run(_delete_assignments, id=clustering, numbers=numbers)


def delete_clustering(session: Session, clustering: int) -> None:
    for table in (*_PARTS, clusterings):
        session.run(delete(table).where(table.c[0] == clustering))


def _insert(session: Session, table: Table, clustering: int, *columns: Sequence[Any]) -> None:
    session.insert(table, dict(zip(table.c.keys(), ([clustering] * len(columns[0]), *columns), strict=True)))
