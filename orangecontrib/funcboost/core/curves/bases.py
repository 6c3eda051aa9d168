"""Sets of functions to project curves on. Each is a matrix with a row for each function."""

import numpy as np
from scipy.interpolate import BSpline

from .grid import trapezoid_weights


def bspline_basis(grid: np.ndarray, count: int) -> np.ndarray:
    """Cubic B-splines with equally many points between their knots."""
    degree = min(3, count - 1)
    inner = np.quantile(grid, np.linspace(0, 1, count - degree + 1))
    return BSpline.design_matrix(grid, np.pad(inner, degree, "edge"), degree).toarray().T


def fourier_basis(grid: np.ndarray, count: int) -> np.ndarray:
    """1, sin, cos, sin 2, cos 2..., orthonormal over one period that spans the grid."""
    turns = 2 * np.pi * (grid - grid[0]) / (grid[-1] - grid[0])
    place = np.arange(count)[:, None]
    angles = (place + 1) // 2 * turns
    return np.where(place % 2, np.sin(angles), np.cos(angles)) * np.where(place, np.sqrt(2), 1)


def principal_components(centred: np.ndarray, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Functions that are orthonormal along the axis, and each one's sum of squared scores."""
    root = np.sqrt(trapezoid_weights(grid))
    weighted = centred * root
    tall = len(weighted) >= len(grid)
    variances, vectors = np.linalg.eigh(weighted.T @ weighted if tall else weighted @ weighted.T)
    real = np.flatnonzero(variances > 1e-13 * variances[-1])[::-1]
    if not len(real):
        raise ValueError(
            "Principal components need curves that differ from each other, but these "
            f"{len(centred)} sample(s) do not."
        )
    variances, vectors = variances[real], vectors[:, real].T
    functions = (vectors if tall else vectors @ weighted / np.sqrt(variances)[:, None]) / root
    peaks = np.take_along_axis(functions, np.abs(functions).argmax(axis=1)[:, None], axis=1)
    return functions * np.sign(peaks), variances


def count_components(variances: np.ndarray, rows: int, points: int) -> int:
    """All that stand above the noise, because a tiny component may be the one that tells classes.

    The threshold is Gavish and Donoho's (2014). A learner needs some rows for each component, so
    only those within 99% of the variance may pass a quarter of the rows.
    """
    shorter, longer = sorted([rows - 1, points])
    ratio = shorter / longer
    typical = np.median(np.pad(variances, (0, max(0, shorter - len(variances)))))
    threshold = np.polyval([0.56, -0.95, 1.82, 1.43], ratio) ** 2 * typical
    return max(count_holding(variances, 0.99), min(int((variances > threshold).sum()), rows // 4))


def count_holding(variances: np.ndarray, share: float) -> int:
    """The fewest components that hold this share of the variance."""
    return int(np.searchsorted(variances.cumsum()[:-1], share * variances.sum())) + 1


def projector(basis: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """The matrix that takes curves to the coefficients that fit them best along the axis."""
    root = np.sqrt(trapezoid_weights(grid))
    return root[:, None] * np.linalg.pinv(basis * root, rcond=1e-10)
