"""The map of a stored clustering as it is now, from a sample of its members."""

import numpy as np

from docindex.arrays import Ints, starts_of
from docindex.clusters.algorithm.rows import scramble
from docindex.clusters.layout import lay_out
from docindex.clusters.results import ClusterMap, Island, MapPoint
from docindex.clusters.sample import Sample
from docindex.clusters.stored import Stored
from docindex.clusters.texts import texts_of
from docindex.engine.caches import per_commit
from docindex.engine.snapshot import Snapshot

_DOTS = 1_500
_OPENING = 200
_CHARACTERS = 1_500_000


@per_commit
def map_of(snapshot: Snapshot, name: str) -> ClusterMap:
    stored = Stored(snapshot, name)
    assigned = np.flatnonzero(stored.membership.clusters >= 0)
    numbers, clusters = snapshot.numbers()[assigned], stored.membership.clusters[assigned]
    if not len(numbers):
        return ClusterMap([], [], 0.0, 0.0)
    used, labels, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
    chosen = _choose(numbers, labels, sizes)
    slots = assigned[chosen]
    texts = texts_of(snapshot, slots, _CHARACTERS)
    layout = lay_out(Sample.read(texts, snapshot.analyzer), labels[chosen])
    rows = snapshot.rows(slots)
    openings = [text[len(row.title or "") :].lstrip()[:_OPENING] for row, text in zip(rows, texts, strict=True)]
    dots = zip(rows, openings, clusters[chosen].tolist(), layout.points.tolist(), strict=True)
    discs = zip(
        used.tolist(),
        sizes.tolist(),
        np.column_stack([layout.centres, layout.radii, layout.clearings]).tolist(),
        strict=True,
    )
    return ClusterMap(
        [MapPoint(row.id, row.source, row.title, opening, cluster, x, y) for row, opening, cluster, (x, y) in dots],
        [Island(cluster, size, stored.labels[cluster], *disc) for cluster, size, disc in discs],
        layout.dot_radius,
        layout.height,
    )


def _choose(numbers: Ints, labels: Ints, sizes: Ints) -> Ints:
    """The same share of each cluster. Choosing by a hash keeps most dots when documents come and go."""
    order = np.lexsort((scramble(numbers.astype(np.uint64)), labels))
    ranks = np.arange(len(order)) - starts_of(sizes)[labels[order]]
    chosen: Ints = order[ranks < sizes[labels[order]] * _DOTS / len(order)]
    return chosen
