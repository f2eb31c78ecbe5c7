"""Documents in a few dense dimensions, where KMeans finds themes instead of outliers."""

import numpy as np

from docindex.arrays import Floats
from docindex.clusters.algorithm.rows import Matrix, with_values

_POWER_ITERATIONS = 8
_OVERSAMPLING = 10
_DAMPING = 0.35


def embed(matrix: Matrix, dimensions: int, seed: int) -> Floats:
    """Each row's coordinates along the leading singular vectors, strongest first.

    Heavy terms are damped, or a single common word would take a dimension for itself.
    """
    totals = matrix.sum(axis=0)
    damping = (totals + totals.mean()) ** np.float32(-_DAMPING)
    return principal_coordinates(with_values(matrix, matrix.data * damping[matrix.indices]), dimensions, seed)


def principal_coordinates(matrix: Matrix, dimensions: int, seed: int) -> Floats:
    """U · Σ of a randomised SVD. Unlike scikit-learn's, it factorises only small square matrices, for speed."""
    width = min(dimensions + _OVERSAMPLING, *matrix.shape)
    basis: Floats = np.random.default_rng(seed).standard_normal((matrix.shape[0], width), np.float32)
    for _ in range(_POWER_ITERATIONS + 1):
        basis = matrix @ (matrix.T @ basis)
        rotation, strengths = _axes(basis)
        basis = basis @ (rotation / strengths)
    rotation, strengths = _axes(matrix.T @ basis)
    coordinates: Floats = basis @ (rotation * strengths)[:, :dimensions]
    return coordinates


def directions(points: Floats) -> Floats:
    """Each point at unit length, unless it is at the origin."""
    scaled: Floats = points / np.linalg.norm(points, axis=1, keepdims=True).clip(min=1e-12)
    return scaled


def _axes(tall: Floats) -> tuple[Floats, Floats]:
    """Right singular vectors and singular values, strongest first, without those lost in rounding."""
    precise = tall.astype(np.float64)
    squares, vectors = np.linalg.eigh(precise.T @ precise)
    kept = np.flatnonzero(squares > squares[-1] * 1e-10)[::-1]
    return vectors[:, kept].astype(np.float32), np.sqrt(squares[kept]).astype(np.float32)
