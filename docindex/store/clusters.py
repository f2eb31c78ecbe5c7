"""Clusterings, with their clusters, terms, centroids and assignments."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import msgspec
import numpy as np
from sqlalchemy import BigInteger, ClauseElement, Table, Text, bindparam, delete, func, select, update

from docindex.arrays import Floats, Ints, Mask
from docindex.results import WeightedTerm
from docindex.store.session import Session
from docindex.store.statements import Statement, listed
from docindex.store.tables import cluster_assignments, cluster_centroids, cluster_terms, clusterings, clusters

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


class ClusterRow(NamedTuple):
    label: str
    renamed: bool


class Assignments(NamedTuple):
    numbers: Ints
    """Of documents, ascending."""
    clusters: Ints
    """-1 for a document that is in none."""
    scores: Floats

    def where(self, kept: Mask) -> "Assignments":
        return Assignments(self.numbers[kept], self.clusters[kept], self.scores[kept])


def _select_clusterings() -> ClauseElement:
    return select(clusterings).order_by(clusterings.c.id)


def _select_clusters() -> ClauseElement:
    own = clusters.c.clustering_id == bindparam("id")
    return select(clusters.c.label, clusters.c.renamed).where(own).order_by(clusters.c.cluster)


def _select_terms() -> ClauseElement:
    clustering, cluster, rank, term, weight = cluster_terms.c
    return select(cluster, term, weight).where(clustering == bindparam("id")).order_by(cluster, rank)


def _select_centroids() -> ClauseElement:
    clustering, term, idf, weights = cluster_centroids.c
    return select(term, idf, weights).where(clustering == bindparam("id"), term.in_(listed("terms", Text)))


def _select_assignments() -> ClauseElement:
    number = _assigned.document_number
    wanted = _assigned.clustering_id == bindparam("id"), number.between(bindparam("first"), bindparam("last"))
    columns = select(number, func.coalesce(_assigned.cluster, -1), _assigned.score)
    return columns.where(*wanted).order_by(number).limit(bindparam("limit"))


def _update_label() -> ClauseElement:
    cluster = update(clusters).where(clusters.c.clustering_id == bindparam("id"), clusters.c.cluster == bindparam("n"))
    return cluster.values(label=bindparam("new_label"), renamed=1)


def _delete_assignments() -> ClauseElement:
    wanted = _assigned.clustering_id == bindparam("id"), _assigned.document_number.in_(listed("numbers", BigInteger))
    return delete(cluster_assignments).where(*wanted)


def _deleting(table: Table) -> Statement:
    return lambda: delete(table).where(table.c[0] == bindparam("id"))


def _counting_strays(table: Table) -> Statement:
    return lambda: select(func.count()).where(table.c.clustering_id.not_in(select(clusterings.c.id)))


_PARTS = clusters, cluster_terms, cluster_centroids, cluster_assignments
_DELETIONS = [_deleting(table) for table in (*_PARTS, clusterings)]
_STRAY_COUNTS = {table.name: _counting_strays(table) for table in _PARTS}


def read_clusterings(session: Session) -> list[ClusteringRow]:
    """Oldest first, so each comes after its parent."""
    return [ClusteringRow._make((*row[:-1], msgspec.json.decode(row[-1]))) for row in session.run(_select_clusterings)]


def read_clusters(session: Session, clustering: int) -> list[ClusterRow]:
    """By number, from 0."""
    return [ClusterRow(label, bool(renamed)) for label, renamed in session.run(_select_clusters, id=clustering)]


def read_terms(session: Session, clustering: int) -> dict[int, list[WeightedTerm]]:
    by_cluster = groupby(session.run(_select_terms, id=clustering), lambda row: int(row[0]))
    return {cluster: [WeightedTerm(*row[1:]) for row in rows] for cluster, rows in by_cluster}


def read_centroids(session: Session, clustering: int, terms: list[str]) -> list[tuple[str, float, str]]:
    """Those of the terms that the clustering knows, each with its idf and, as JSON, its weight in each cluster."""
    return session.run(_select_centroids, id=clustering, terms=terms)


def read_assignments(session: Session, clustering: int, first: int = 0, last: int = 2**62) -> Assignments:
    """Of the documents with numbers from `first` to `last`."""
    pages = [np.empty(0, [("number", np.int64), ("cluster", np.int32), ("score", np.float64)])]
    while rows := session.run(_select_assignments, id=clustering, first=first, last=last, limit=_ROWS_AT_ONCE):
        pages.append(np.array(rows, pages[0].dtype))
        first = rows[-1][0] + 1
    found = np.concatenate(pages)
    return Assignments(found["number"], found["cluster"], found["score"])


def count_strays(session: Session) -> dict[str, int]:
    """For each table, how many of its rows belong to no clustering."""
    return {name: session.run(statement)[0][0] for name, statement in _STRAY_COUNTS.items()}


def write_clustering(
    session: Session, row: ClusteringRow, named: Sequence[ClusterRow], terms: Sequence[Sequence[WeightedTerm]]
) -> None:
    values = row._asdict() | {"options": msgspec.json.encode(row.options).decode()}
    session.insert(clusterings, {name: [value] for name, value in values.items()})
    labels, renamed = zip(*named, strict=True)
    _insert(session, clusters, row.id, range(len(named)), labels, list(map(int, renamed)))
    ranked = [(n, rank, one.term, one.weight) for n, own in enumerate(terms) for rank, one in enumerate(own, 1)]
    if ranked:
        _insert(session, cluster_terms, row.id, *zip(*ranked, strict=True))


def write_centroids(session: Session, clustering: int, terms: list[str], idf: list[float], weights: list[str]) -> None:
    _insert(session, cluster_centroids, clustering, terms, idf, weights)


def write_assignments(session: Session, clustering: int, assignments: Assignments) -> None:
    for first in range(0, len(assignments.numbers), _ROWS_AT_ONCE):
        numbers, labels, scores = (column[first : first + _ROWS_AT_ONCE] for column in assignments)
        named = [None if label < 0 else label for label in labels.tolist()]
        _insert(session, cluster_assignments, clustering, numbers.tolist(), named, scores.tolist())


def write_label(session: Session, clustering: int, cluster: int, label: str) -> None:
    session.run(_update_label, id=clustering, n=cluster, new_label=label)


def delete_assignments(session: Session, clustering: int, numbers: Ints) -> None:
    session.run(_delete_assignments, id=clustering, numbers=numbers.tolist())


def delete_clustering(session: Session, clustering: int) -> None:
    for statement in _DELETIONS:
        session.run(statement, id=clustering)


def _insert(session: Session, table: Table, clustering: int, *columns: Sequence[Any]) -> None:
    session.insert(table, dict(zip(table.c.keys(), ([clustering] * len(columns[0]), *columns), strict=True)))
