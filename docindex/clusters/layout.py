"""A map of documents: a round island for each cluster, with a dot for each sampled document.

An island's area follows its number of dots. Islands with like words lie near each other, and so do dots on an island.
No two dots overlap, so each can be seen and clicked.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import orthogonal_procrustes
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from docindex.arrays import Floats, Ints
from docindex.clusters.algorithm.embedding import directions, principal_coordinates
from docindex.clusters.algorithm.rows import Matrix, sum_by_label, unit_rows, with_values
from docindex.clusters.algorithm.vocabulary import idf
from docindex.clusters.sample import Sample

ASPECT = 4 / 3
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_STEPS = 300
_CLEARING = 0.55
"""For each dot, how many seats in the middle of its island are left free for the label."""


class Layout(NamedTuple):
    """x runs from 0 to 1 and y from 0 to `height`, in the same unit."""

    points: Floats
    centres: Floats
    radii: Floats
    clearings: Floats
    dot_radius: float
    height: float


def lay_out(sample: Sample, labels: Ints) -> Layout:
    """Labels count from 0, and each is in use."""
    sizes = np.bincount(labels)
    # In a sunflower spiral, the n-th seed at a distance of √n, neighbours are at least 1.6 apart.
    skipped = np.maximum(_CLEARING * sizes, 4).astype(np.intp)
    radii = np.sqrt(skipped + sizes) + 0.8
    with threadpool_limits(1):
        vectors = _vectors(sample)
        centroids = directions(sum_by_label(vectors, labels, len(sizes)).T)
        centres = _pack(_scale_classically(centroids @ centroids.T), radii)
        pulls = (vectors @ centroids.T) @ centres
        points = centres[labels]
        for cluster in range(len(sizes)):
            members = labels == cluster
            seats = _sunflower(skipped[cluster] + sizes[cluster])[skipped[cluster] :]
            points[members] += _seat(seats, vectors[members], pulls[members] - pulls[members].mean(axis=0))
    low, high = (centres - radii[:, None]).min(axis=0), (centres + radii[:, None]).max(axis=0)
    width, height = (high - low).tolist()
    clearings = (np.sqrt(skipped) - 0.3) / width
    return Layout(
        (points - low) / width, (centres - low) / width, radii / width, clearings, 0.7 / width, height / width
    )


def _vectors(sample: Sample) -> Matrix:
    # A text with only stop words keeps its closing break, so that no row is empty.
    places = np.flatnonzero(~sample.is_stop[sample.stream] | (np.diff(sample.documents, append=-1) != 0))
    counts = sample.count(places, sample.stems[sample.stream[places]])
    idfs = idf(np.bincount(counts.indices), counts.shape[0])
    return unit_rows(with_values(counts, (1 + np.log(counts.data)) * idfs[counts.indices]))


def _scale_classically(products: Floats) -> Floats:
    """The two main axes of the vectors that have these inner products."""
    centred = products - products.mean(axis=0) - products.mean(axis=1)[:, None] + products.mean()
    strengths, axes = np.linalg.eigh(centred.astype(np.float64))
    return _two_columns((axes * np.sqrt(strengths.clip(min=0)))[:, ::-1])


def _pack(positions: Floats, radii: Floats) -> Floats:
    """Draw the islands together from these positions, into a wide shape, while keeping them from touching."""
    reach = np.add.outer(radii, radii) + 0.25 * radii.mean()
    np.fill_diagonal(reach, 0)
    spread = np.sqrt(np.sum(radii**2))
    centres = positions / positions.std(axis=0).clip(min=1e-9) * spread * [ASPECT, 1] + _sunflower(len(radii)) / 100
    for step in range(2 * _STEPS):
        if step < _STEPS:
            centres *= 1 - np.array([0.5, ASPECT]) * 0.03 * (1 - step / _STEPS)
        distances = cdist(centres, centres).clip(min=1e-9)
        pushes = (reach - distances).clip(min=0) / distances / 2
        centres += pushes.sum(axis=1)[:, None] * centres - pushes @ centres
    return np.asarray(centres)


def _seat(seats: Floats, vectors: Matrix, pulls: Floats) -> Floats:
    """A seat for each member, turned so that members face the other islands that they resemble."""
    coordinates = principal_coordinates(vectors, 3, seed=0)[:, 1:]  # The first axis is what they all share.
    wanted = _two_columns(coordinates - coordinates.mean(axis=0))
    wanted = wanted @ orthogonal_procrustes(wanted, pulls)[0]
    wanted = (
        directions(wanted) * np.linalg.norm(seats, axis=1)[np.linalg.norm(wanted, axis=1).argsort().argsort(), None]
    )
    taken: Floats = seats[linear_sum_assignment(cdist(wanted, seats, "sqeuclidean"))[1]]
    return taken


def _sunflower(count: int) -> Floats:
    turns = np.arange(count) * _GOLDEN_ANGLE
    seeds: Floats = np.sqrt(np.arange(count) + 0.5)[:, None] * np.column_stack([np.cos(turns), np.sin(turns)])
    return seeds


def _two_columns(values: Floats) -> Floats:
    return np.pad(values[:, :2].astype(np.float64), ((0, 0), (0, max(0, 2 - values.shape[1]))))
