"""Storing a clustering anew around members that are given, after a correction or a change of analyser."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from docindex.arrays import Floats, Ints, Mask
from docindex.clusters.algorithm.calibration import POWER, Calibration, calibrate, cosines_to_others, sum_clusters
from docindex.clusters.algorithm.centroids import Centroids, rounded
from docindex.clusters.algorithm.kmeans import to_centroids
from docindex.clusters.algorithm.matrix import DocumentMatrix
from docindex.clusters.algorithm.options import FitOptions
from docindex.clusters.assignment import may_join
from docindex.clusters.keys import with_keys
from docindex.clusters.labels.sample import ignored_terms
from docindex.engine.membership import OTHER, OUTSIDE, Membership, clusters_of
from docindex.engine.snapshot import Snapshot
from docindex.results import WeightedTerm
from docindex.segments.columns import Column
from docindex.similarity.sparse import row_numbers, row_sums
from docindex.similarity.spool import Spool
from docindex.store import clusters
from docindex.store.clusters import Assignments, ClusteringRow, ClusterRow
from docindex.store.state import new_token

_ROWS_AT_ONCE = 50_000


class Arrangement(NamedTuple):
    """What a person sees of a clustering, and can correct."""

    clusters: Ints
    """Each slot's cluster."""
    is_moved: Mask
    """Whether a person put the slot's document there."""
    named: dict[int, ClusterRow]
    terms: dict[int, list[WeightedTerm]]


def options_of(row: ClusteringRow) -> FitOptions:
    names = "k", "seed", "ngrams", "min_df", "max_df", "ignore"
    return FitOptions.of(**{name: value for name, value in row.options.items() if name in names})


def moved_slots(snapshot: Snapshot, row: ClusteringRow) -> Mask:
    return np.isin(snapshot.numbers(), clusters.read_moves(snapshot.session, row.id)) & snapshot.live()


def recentre(snapshot: Snapshot, row: ClusteringRow, arrangement: Arrangement) -> Membership:
    """Store the arrangement, with a vocabulary, centroids and scores from its members. No document changes cluster."""
    session, numbers, assigned = snapshot.session, snapshot.numbers(), arrangement.clusters
    named = with_keys(arrangement.named, arrangement.terms, clusters_of(snapshot, row.name))
    scores = np.zeros(len(assigned))
    centroids, scores[assigned >= 0], calibration = _centres(snapshot, row, arrangement)
    row = row._replace(token=new_token(), clusters=len(named), fitted_documents=centroids.documents)
    row = row._replace(is_altered=True, **calibration._asdict())
    clusters.delete_clustering(session, row.id)
    clusters.write_clustering(session, row, named, arrangement.terms)
    clusters.write_centroids(session, row.id, *centroids.encode())
    clusters.write_assignments(session, row.id, Assignments(numbers, assigned, scores).where(assigned != OUTSIDE))
    clusters.write_moves(session, row.id, numbers[arrangement.is_moved & (assigned != OUTSIDE)].tolist())
    return Membership(assigned, scores)


def _centres(snapshot: Snapshot, row: ClusteringRow, arrangement: Arrangement) -> tuple[Centroids, Floats, Calibration]:
    """The centroids, the cosine of each document in a cluster to its own, and the bars for later ones."""
    chosen, k = arrangement.clusters >= 0, max(arrangement.named, default=0) + 1
    if not chosen.any():
        return Centroids([], np.zeros(0), np.zeros((0, k)), 0), np.zeros(0), Calibration()
    labels, options = arrangement.clusters[chosen], replace(options_of(row), k=k)
    shaping = _shaping(labels, (arrangement.is_moved | (snapshot.numbers() <= row.last_number))[chosen])
    with _matrix(snapshot, chosen, options) as documents:
        sums = sum_clusters(documents, shaping, k)
        weights = to_centroids(sums.copy(), POWER)
        calibration = calibrate(documents, shaping, sums, weights, options, documents.shuffled(options.seed))
        scores = _cosines_to_own(documents, labels, weights)
    return Centroids(documents.terms, documents.idf, weights, documents.count), scores, calibration


def would_join(snapshot: Snapshot, row: ClusteringRow, assigned: Ints, slots: Ints) -> Mask:
    """Whether the document in each of these slots would join the cluster it is assigned, if it came after the rest."""
    chosen, options = assigned >= 0, replace(options_of(row), k=int(assigned.max()) + 1)
    labels, rows = assigned[chosen], np.flatnonzero(chosen).searchsorted(slots)
    with _matrix(snapshot, chosen, options) as documents:
        sums = sum_clusters(documents, labels, int(labels.max()) + 1)
        weights = to_centroids(sums.copy(), POWER)
        parts = np.array_split(rows, 1 + len(rows) // _ROWS_AT_ONCE)
        measured = (cosines_to_others(documents, part, labels, sums, weights, options) for part in parts)
        return np.concatenate([may_join(row, cosines, norms) & (cosines > 0) for cosines, norms in measured])


@contextmanager
def _matrix(snapshot: Snapshot, chosen: Mask, options: FitOptions) -> Iterator[DocumentMatrix]:
    screen = partial(ignored_terms, snapshot, np.flatnonzero(chosen), options.ignore or ())
    scan, lengths = snapshot.content_postings(chosen, options.ngrams > 1), snapshot.column(Column.LENGTHS)[chosen]
    with Spool() as spool:
        yield DocumentMatrix(scan, lengths.astype(np.int64), options, spool, screen)


def _shaping(labels: Ints, is_settled: Mask) -> Ints:
    """The labels of the documents that shape their centroids, and OTHER for the rest.

    Those that were fitted or moved do. Later ones do only where they are the majority: otherwise a few strays that
    slipped into a cluster would teach it their words, and it would take in all of their kind.
    """
    is_outnumbered = np.bincount(labels, is_settled - 0.5) < 0
    return np.where(is_settled | is_outnumbered[labels], labels, OTHER)


def _cosines_to_own(documents: DocumentMatrix, labels: Ints, weights: Floats) -> Floats:
    cosines, done = np.zeros(len(labels)), 0
    for block in documents:
        products = block.data * weights[block.indices, labels[done + row_numbers(block)]]
        cosines[done : done + block.shape[0]] = row_sums(block, products)
        done += block.shape[0]
    return rounded(cosines)
