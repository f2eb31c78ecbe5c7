"""Clusterings, with their clusters, keys, terms, centroids, assignments and moves."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from types import MappingProxyType
from typing import Any, NamedTuple

import msgspec
import numpy as np
from sqlalchemy import (
    BigInteger,
    ClauseElement,
    ColumnElement,
    Table,
    Text,
    bindparam,
    cast,
    delete,
    func,
    insert,
    select,
    update,
)

from docindex.arrays import Floats, Ints, Mask
from docindex.results import WeightedTerm
from docindex.store.database import Row, Session
from docindex.store.paging import insert_rows
from docindex.store.statements import Prepared, listed
from docindex.store.tables import (
    cluster_assignments,
    cluster_calibrations,
    cluster_centroids,
    cluster_keys,
    cluster_moves,
    cluster_terms,
    clusterings,
    clusters,
    metadata,
)

_ROWS_AT_ONCE = 100_000
_NO_CLUSTERING = 0
_assigned, _moved = cluster_assignments.c, cluster_moves.c


class ClusteringRow(NamedTuple):
    id: int
    """New at every fit, and above that of every other clustering."""
    token: int
    """Random, because ids repeat after a clustering is dropped. A correction gives it a new one."""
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
    least_resemblance: float | None
    """A later document that resembles no cluster so much joins none. None in a clustering that is being upgraded."""
    is_altered: bool
    """Whether its centroids or members are no longer just what the fit made them."""

    def is_open(self, stored: Iterable["ClusteringRow"]) -> bool:
        """Whether new documents join. They do not once its parent is no longer among the stored clusterings."""
        return self.parent_id in (None, *(other.id for other in stored))


class ClusterRow(NamedTuple):
    label: str
    renamed: bool
    key: str = ""
    """Empty in a cluster that has not been given one yet."""
    parts: Mapping[str, list[int]] = MappingProxyType({})
    """If it was merged from others: the key of each, and the numbers of some documents that it had."""
    is_from_split: bool = False


Terms = Mapping[int, Sequence[WeightedTerm]]
"""The top terms of each cluster, by its number."""


class Assignments(NamedTuple):
    numbers: Ints
    """The documents' numbers, ascending."""
    clusters: Ints
    """-1 for a document that is in none."""
    scores: Floats

    def where(self, kept: Mask) -> "Assignments":
        return Assignments(self.numbers[kept], self.clusters[kept], self.scores[kept])


class Placement(NamedTuple):
    """Where a document was in a clustering before it was replaced."""

    cluster: int
    score: float
    is_moved: bool


Placements = dict[int, dict[int, Placement]]
"""By the clustering's id, and then by the number of the document that took the other's place."""

_PARTS = (
    clusters,
    cluster_terms,
    cluster_centroids,
    cluster_assignments,
    cluster_calibrations,
    cluster_keys,
    cluster_moves,
)


@Prepared
def _select_clusterings() -> ClauseElement:
    *others, options = clusterings.c
    owner, *calibration = cluster_calibrations.c
    joined = clusterings.outerjoin(cluster_calibrations, owner == clusterings.c.id)
    return select(*others, cast(options, Text), *calibration).select_from(joined).order_by(clusterings.c.id)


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


def _of_documents(table: Table) -> ColumnElement[bool]:
    return (table.c.clustering_id == bindparam("id")) & table.c.document_number.in_(listed("numbers", BigInteger))


@Prepared
def _select_placements() -> ClauseElement:
    number = _assigned.document_number
    move = select(_moved.document_number).where(
        _moved.clustering_id == bindparam("id"), _moved.document_number == number
    )
    columns = select(number, func.coalesce(_assigned.cluster, -1), _assigned.score, move.scalar_subquery())
    return columns.where(_of_documents(cluster_assignments))


_delete_assignments = Prepared(lambda: delete(cluster_assignments).where(_of_documents(cluster_assignments)))
_delete_moves = Prepared(lambda: delete(cluster_moves).where(_of_documents(cluster_moves)))


def read_clusterings(session: Session) -> list[ClusteringRow]:
    """All clusterings, oldest first, so that each comes after its parent."""
    return [
        ClusteringRow._make((*row, msgspec.json.decode(options), least, bool(altered)))
        for *row, options, least, altered in session.run(_select_clusterings)
    ]


def read_clusters(session: Session, clustering: int) -> dict[int, ClusterRow]:
    """The clustering's clusters by their numbers, in order. A merge leaves a gap in the numbers."""
    owner, number, label, renamed = clusters.c
    keys = cluster_keys.c
    joined = clusters.outerjoin(cluster_keys, (keys.clustering_id == owner) & (keys.cluster == number))
    columns = select(number, label, renamed, keys["key"], keys.given_by, cast(keys.sample, Text)).select_from(joined)
    rows, found = session.run(columns.where(owner == clustering).order_by(number)), {}
    for (cluster, text, is_renamed), group in groupby(rows, lambda row: row[:3]):
        own = [row[3:] for row in group]
        key, given_by, _ = next((row for row in own if row[1] != "merge"), (None, None, None))
        parts = {part: msgspec.json.decode(sample) for part, _, sample in own} if len(own) > 1 else {}
        found[cluster] = ClusterRow(text, bool(is_renamed), key or "", parts, given_by == "split")
    return found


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


def read_moves(session: Session, clustering: int) -> Ints:
    """The numbers of the documents that a person put where they are, ascending."""
    own = select(_moved.document_number).where(_moved.clustering_id == clustering).order_by(_moved.document_number)
    return np.array([number for (number,) in session.run(own)], np.int64)


def count_strays(session: Session) -> dict[str, int]:
    """For each table, how many of its rows belong to no clustering."""
    counts = {table.name: select(func.count()).where(table.c[0].not_in(select(clusterings.c.id))) for table in _PARTS}
    return {name: session.run(count)[0][0] for name, count in counts.items()}


def write_clustering(session: Session, row: ClusteringRow, named: Mapping[int, ClusterRow], terms: Terms) -> None:
    session.run(insert(clusterings).values({name: getattr(row, name) for name in clusterings.c.keys()}))  # noqa: SIM118
    insert_rows(session, cluster_calibrations, [(row.id, row.least_resemblance, int(row.is_altered))])
    insert_rows(session, cluster_keys, [(row.id, *key) for n, one in named.items() for key in _key_rows(n, one)])
    for table, rows in rows_with_words(row.id, named, terms, []).items():
        insert_rows(session, metadata.tables[table], rows)


def rows_with_words(
    clustering: int, named: Mapping[int, ClusterRow], terms: Terms, centroids: Sequence[Row]
) -> dict[str, list[Row]]:
    """A clustering's rows in each of the tables that hold words, by the table's name."""
    ranked = [(n, rank, one.term, one.weight) for n in named for rank, one in enumerate(terms.get(n, ()), 1)]
    return {
        clusters.name: [(clustering, n, one.label, int(one.renamed)) for n, one in named.items()],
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


def write_moves(session: Session, clustering: int, numbers: list[int]) -> None:
    _insert(session, cluster_moves, clustering, numbers)


def close_clustering(session: Session, clustering: int) -> None:
    """Part it from its parent, so that new documents no longer join."""
    session.run(update(clusterings).where(clusterings.c.id == clustering).values(parent_id=_NO_CLUSTERING))


def write_label(session: Session, clustering: int, cluster: int, label: str) -> None:
    own = update(clusters).where(clusters.c.clustering_id == clustering, clusters.c.cluster == cluster)
    session.run(own.values(label=label, renamed=1))


def delete_assignments(session: Session, clustering: int, numbers: list[int]) -> None:
    session.run(_delete_assignments, id=clustering, numbers=numbers)


def delete_members(session: Session, clustering: int, numbers: list[int]) -> None:
    """Delete all that the clustering has of these documents."""
    delete_assignments(session, clustering, numbers)
    session.run(_delete_moves, id=clustering, numbers=numbers)


def take_placements(session: Session, successors: Mapping[int, int]) -> Placements:
    """Delete and return what each clustering has of replaced documents, given the new number for each old one."""
    placements: Placements = {}
    for row in read_clusterings(session):
        found = session.run(_select_placements, id=row.id, numbers=list(successors))
        placements[row.id] = {successors[old]: Placement(n, score, move is not None) for old, n, score, move in found}
        delete_assignments(session, row.id, list(successors))
        if moved := [old for old, _, _, move in found if move is not None]:
            session.run(_delete_moves, id=row.id, numbers=moved)
    return placements


def delete_clustering(session: Session, clustering: int) -> None:
    for table in (*_PARTS, clusterings):
        session.run(delete(table).where(table.c[0] == clustering))


def _key_rows(number: int, cluster: ClusterRow) -> Iterator[Row]:
    for key in dict.fromkeys([cluster.key, *cluster.parts]):
        given_by = "merge" if key != cluster.key else "split" if cluster.is_from_split else "fit"
        yield key, number, given_by, msgspec.json.encode(cluster.parts.get(key, [])).decode()


def _insert(session: Session, table: Table, clustering: int, *columns: Sequence[Any]) -> None:
    session.insert(table, dict(zip(table.c.keys(), ([clustering] * len(columns[0]), *columns), strict=True)))
