"""Which cluster of a refit continues which of the fit before it, and so inherits a label that a person gave."""

import numpy as np

from docindex.arrays import Ints, locate
from docindex.store import clusters
from docindex.store.clusters import Assignments, ClusterRow
from docindex.store.database import Session


def inherit_labels(
    session: Session, old_id: int, new: list[ClusterRow], assignments: Assignments
) -> tuple[list[ClusterRow], list[str]]:
    """The new clusters with the labels that they inherit, and the labels that none does."""
    renamed = {cluster: row for cluster, row in enumerate(clusters.read_clusters(session, old_id)) if row.renamed}
    if not renamed:
        return new, []
    old = clusters.read_assignments(session, old_id)
    indices, in_both = locate(old.numbers, assignments.numbers)
    before, after = old.clusters[indices[in_both]], assignments.clusters[in_both]
    assigned = (before >= 0) & (after >= 0)
    heir_of = _successors(before[assigned], after[assigned])
    inherited = {heir_of[cluster]: row for cluster, row in renamed.items() if cluster in heir_of}
    left_over = [row.label for cluster, row in renamed.items() if cluster not in heir_of]
    return [inherited.get(cluster, row) for cluster, row in enumerate(new)], left_over


def _successors(old: Ints, new: Ints) -> dict[int, int]:
    """The new cluster that clearly continues each old one, given both clusters of the documents that are in both fits.

    It holds two thirds of the old one's documents, and they are two thirds of its own.
    """
    base = int(new.max(initial=0)) + 1
    pairs, shared = np.unique(old.astype(np.int64) * base + new, return_counts=True)
    olds, news = np.divmod(pairs, base)
    clear = (3 * shared >= 2 * np.bincount(old)[olds]) & (3 * shared >= 2 * np.bincount(new)[news])
    return dict(zip(olds[clear].tolist(), news[clear].tolist(), strict=True))
