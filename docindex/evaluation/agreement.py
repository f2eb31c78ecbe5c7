"""How well clusters and neighbours agree with labels that are known."""

import numpy as np

from docindex.arrays import Ints
from docindex.clusters.stored import StoredClustering
from docindex.engine.membership import OUTSIDE
from docindex.engine.snapshot import Snapshot
from docindex.errors import InputError
from docindex.evaluation.labels import UNLABELLED
from docindex.similarity.neighbours import NO_NEIGHBOUR, nearest_slots


def cluster_agreement(stored: StoredClustering, classes_by_slot: Ints) -> dict[str, float]:
    """The documents that are in no cluster count as one more, so that leaving hard ones out gains nothing."""
    from sklearn import metrics

    measured = (classes_by_slot != UNLABELLED) & (stored.membership.clusters != OUTSIDE)
    classes, clusters = classes_by_slot[measured], stored.membership.clusters[measured]
    if not len(classes):
        raise InputError(f'No document in the clustering "{stored.row.name}" has a label.')
    table = metrics.cluster.contingency_matrix(classes, clusters, sparse=True)
    return {
        "nmi": float(metrics.normalized_mutual_info_score(classes, clusters)),
        "ari": float(metrics.adjusted_rand_score(classes, clusters)),
        "purity": float(table.max(axis=0).sum() / len(classes)),
        "documents": len(classes),
    }


def neighbour_accuracy(snapshot: Snapshot, classes: Ints, n: int, rank: str) -> dict[str, float]:
    """Where fewer than n documents share a word with one, the missing neighbours count as wrong."""
    labelled = classes != UNLABELLED
    slots = np.flatnonzero(labelled)
    if not (n := min(n, len(slots) - 1)):
        raise InputError("Measuring neighbours needs two labelled documents or more, and an n of 1 or more.")
    neighbours = nearest_slots(snapshot, slots, labelled, n, rank).documents
    right = (classes[neighbours] == classes[slots, None]) & (neighbours != NO_NEIGHBOUR)
    return {"accuracy": float(right.mean()), "documents": len(slots)}
