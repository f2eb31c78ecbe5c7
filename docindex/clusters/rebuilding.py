"""What `reindex` does to clusterings."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from docindex.arrays import Ints
from docindex.clusters.algorithm.centroids import rounded
from docindex.clusters.algorithm.fit import recentre
from docindex.clusters.algorithm.recipe import Recipe
from docindex.clusters.algorithm.vocabulary import Limits
from docindex.clusters.checking import audits, without_documents
from docindex.engine.clusterings import OUTSIDE, membership
from docindex.engine.matrix import content_postings
from docindex.engine.snapshot import Snapshot
from docindex.segments.columns import Column
from docindex.segments.segment import NewSegment
from docindex.store import clusters
from docindex.store.clusters import Assignments, ClusteringRow
from docindex.store.session import Session
from docindex.store.state import new_token


def repair_assignments(session: Session, numbers: Ints, source_ids: Ints, segment: NewSegment) -> None:
    """Of a run of documents that have been inverted again by the same analyser."""
    for row, (expected, missing, extra, wrong) in audits(session, numbers, source_ids, segment):
        clusters.delete_assignments(session, row.id, np.append(extra, wrong))
        clusters.write_assignments(
            session, row.id, expected.where(np.isin(expected.numbers, np.append(missing, wrong)))
        )


def finish_clusterings(snapshot: Snapshot, has_new_terms: bool) -> None:
    """Once every document has its segment again."""
    for row in clusters.read_clusterings(snapshot.session):
        if has_new_terms:
            _rebuild(snapshot, row)
        else:
            clusters.delete_assignments(snapshot.session, row.id, without_documents(snapshot, row))


def _rebuild(snapshot: Snapshot, row: ClusteringRow) -> None:
    """Each cluster keeps its number, label and top terms, and gets the centroid of its members in the new terms."""
    session, options, old = snapshot.session, row.options, membership(snapshot, row).clusters
    chosen = old != OUTSIDE
    recipe = Recipe(row.clusters, ngrams=options["ngrams"], limits=Limits(options["min_df"], options["max_df"]))
    scan, lengths = content_postings(snapshot, chosen, recipe.ngrams > 1), snapshot.column(Column.LENGTHS)[chosen]
    named, terms = clusters.read_clusters(session, row.id), clusters.read_terms(session, row.id)
    clusters.delete_clustering(session, row.id)
    row = row._replace(token=new_token(), fitted_documents=len(lengths))
    clusters.write_clustering(session, row, named, [terms.get(cluster, []) for cluster in range(len(named))])
    if chosen.any():
        with ThreadPoolExecutor(1) as executor:
            centroids, labels, scores = recentre(scan, lengths.astype(np.int64), recipe, old[chosen], executor)
        clusters.write_centroids(session, row.id, *centroids.encode())
        clusters.write_assignments(session, row.id, Assignments(snapshot.numbers()[chosen], labels, rounded(scores)))
