"""A map of documents: a round island for each cluster, with a dot for each sampled document.

An island's area follows its number of dots. Islands with like words lie near each other, and so do dots on an island.
No two dots overlap, so each can be seen and clicked.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import eigh, orthogonal_procrustes
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from docindex.arrays import Floats, Ints, starts_of
from docindex.clusters.labels.sample import Sample
from docindex.clusters.results import ClusterMap, Island, MapPoint
from docindex.clusters.stored import StoredClustering, shown_number
from docindex.engine.caches import per_commit_bounded
from docindex.engine.membership import OUTSIDE
from docindex.engine.snapshot import Snapshot
from docindex.search.request import Filters
from docindex.segments.weights import smooth_idf
from docindex.similarity.sparse import Matrix, scramble, sum_by_label, unit_rows, with_values

_DOTS = 1_500
_OPENING = 200
_CHARACTERS = 1_500_000
_ASPECT = 4 / 3
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_STEPS = 300
_CLEARING = 0.55
"""A seat is a point where a dot may lie. For each dot, so many in the island's middle stay free for the label."""


@per_commit_bounded(size_of=lambda drawn: 1_000 * len(drawn.points))
def map_of(snapshot: Snapshot, name: str, filters: Filters) -> ClusterMap:
    """The map of a clustering as it is now, from a sample of its members that pass. Other is an island too."""
    stored = StoredClustering(snapshot, name, filters)
    members = np.flatnonzero(stored.membership.clusters != OUTSIDE)
    if not len(members):
        return ClusterMap([], [], 0.0, 0.0)
    clusters, islands, sizes = np.unique(stored.membership.clusters[members], return_inverse=True, return_counts=True)
    chosen = _choose(snapshot.numbers()[members], islands, sizes)
    sample, rows = Sample.read(snapshot, members[chosen], _CHARACTERS), snapshot.rows(members[chosen])
    with threadpool_limits(1):
        points, discs, dot_radius, height = _arrange(_tfidf(sample), islands[chosen])
    openings = [text[len(row.title or "") :].lstrip()[:_OPENING] for row, text in zip(rows, sample.texts, strict=True)]
    dots = zip(rows, openings, map(shown_number, clusters[islands[chosen]].tolist()), points.tolist(), strict=True)
    outlines = sorted(zip(clusters.tolist(), sizes.tolist(), discs.tolist(), strict=True), key=lambda one: one[0] < 0)
    return ClusterMap(
        [MapPoint(row.id, row.source, row.title, opening, cluster, x, y) for row, opening, cluster, (x, y) in dots],
        [
            Island(shown_number(n), size, stored.label(n), x, y, radius, clearing, stored.key(n))
            for n, size, (x, y, radius, clearing) in outlines
        ],
        dot_radius,
        height,
    )


def _choose(numbers: Ints, islands: Ints, sizes: Ints) -> Ints:
    """The same share of each cluster. Choosing by a hash keeps most dots when documents come and go."""
    order = np.lexsort((scramble(numbers.astype(np.uint64)), islands))
    ranks = np.arange(len(order)) - starts_of(sizes)[islands[order]]
    chosen: Ints = order[ranks < sizes[islands[order]] * _DOTS / len(order)]
    return chosen


def _arrange(matrix: Matrix, islands: Ints) -> tuple[Floats, Floats, float, float]:
    """Each row's x and y; each island's x, y, radius and clearing; a dot's radius; the height. The width is 1."""
    sizes = np.bincount(islands)
    # In a sunflower spiral, the n-th seed at a distance of √n, neighbours are at least 1.6 apart.
    skipped = np.maximum(_CLEARING * sizes, 4).astype(np.intp)
    radii = np.sqrt(skipped + sizes) + 0.8
    centroids = unit_rows(sparse.csr_array(sum_by_label(matrix, islands, len(sizes)).T))
    centres = _pack(_principal_plane(centroids), radii)
    pulls, points = (matrix @ centroids.T) @ centres, centres[islands]
    for island in range(len(sizes)):
        members, seats = islands == island, _sunflower(skipped[island] + sizes[island])[skipped[island] :]
        points[members] += _seat(seats, matrix[members], pulls[members] - pulls[members].mean(axis=0))
    low, high = (centres - radii[:, None]).min(axis=0), (centres + radii[:, None]).max(axis=0)
    width, height = (high - low).tolist()
    discs = np.column_stack([centres - low, radii, np.sqrt(skipped) - 0.3])
    return (points - low) / width, discs / width, 0.7 / width, height / width


def _tfidf(sample: Sample) -> Matrix:
    # A text with only stop words keeps its closing break, so that no row is empty.
    positions = np.flatnonzero(~sample.is_stop[sample.stream] | (np.diff(sample.documents, append=-1) != 0))
    counts = sample.count(positions, sample.stems[sample.stream[positions]])
    idfs = smooth_idf(np.bincount(counts.indices), counts.shape[0])
    return unit_rows(with_values(counts, (1 + np.log(counts.data)) * idfs[counts.indices]))


def _principal_plane(matrix: Matrix) -> Floats:
    """Each row's coordinates along the two principal axes, by classical scaling."""
    products, count = (matrix @ matrix.T).toarray(), matrix.shape[0]
    if count < 2:
        return np.zeros((count, 2))
    centred = products - products.mean(axis=0) - products.mean(axis=1)[:, None] + products.mean()
    strengths, axes = eigh(centred)
    return np.asarray(axes[:, :-3:-1] * np.sqrt(strengths[:-3:-1].clip(min=0)), np.float64)


def _pack(positions: Floats, radii: Floats) -> Floats:
    """Draw the islands together from these positions, into a wide shape, while keeping them from touching."""
    reach = np.add.outer(radii, radii) + 0.25 * radii.mean()
    np.fill_diagonal(reach, 0)
    spread = np.sqrt(np.sum(radii**2))
    centres = positions / positions.std(axis=0).clip(min=1e-9) * spread * [_ASPECT, 1] + _sunflower(len(radii)) / 100
    for step in range(2 * _STEPS):
        if step < _STEPS:
            centres *= 1 - np.array([0.5, _ASPECT]) * 0.03 * (1 - step / _STEPS)
        distances = cdist(centres, centres).clip(min=1e-9)
        pushes = (reach - distances).clip(min=0) / distances / 2
        centres += pushes.sum(axis=1)[:, None] * centres - pushes @ centres
    return np.asarray(centres)


def _seat(seats: Floats, matrix: Matrix, pulls: Floats) -> Floats:
    """Give each row one of the seats, like rows close together and facing the other islands that pull them."""
    wanted = _principal_plane(matrix)
    x, y = (wanted @ orthogonal_procrustes(wanted, pulls)[0]).T
    angles, distances = np.arctan2(y, x), np.linalg.norm(seats, axis=1)[np.hypot(x, y).argsort().argsort()]
    wanted = distances[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    taken: Floats = seats[linear_sum_assignment(cdist(wanted, seats, "sqeuclidean"))[1]]
    return taken


def _sunflower(count: int) -> Floats:
    turns = np.arange(count) * _GOLDEN_ANGLE
    seeds: Floats = np.sqrt(np.arange(count) + 0.5)[:, None] * np.column_stack([np.cos(turns), np.sin(turns)])
    return seeds
