"""How well clusters and neighbours agree with labels that are known."""

from typing import NamedTuple

import numpy as np

from docindex.arrays import Ints


class Agreement(NamedTuple):
    nmi: float
    ari: float
    purity: float


def agreement(classes: Ints, clusters: Ints) -> Agreement:
    """Normalised mutual information, the adjusted Rand index, and the share in their cluster's commonest class."""
    from sklearn import metrics

    table = metrics.cluster.contingency_matrix(classes, clusters, sparse=True)
    return Agreement(
        float(metrics.normalized_mutual_info_score(classes, clusters)),
        float(metrics.adjusted_rand_score(classes, clusters)),
        float(table.max(axis=0).sum() / len(classes)),
    )


def neighbour_accuracy(classes: Ints, neighbours: Ints) -> float:
    """The mean share of each row's neighbours that are in its class. A missing neighbour, -1, counts as wrong."""
    return float(np.mean((classes[neighbours] == classes[:, None]) & (neighbours >= 0)))
