"""Removing what the instrument adds to a spectrum: a baseline, and scatter. Curves are rows."""

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.optimize import isotonic_regression

from .grid import trapezoid_weights

_SEGMENTS = 60  # of the spline under a curve
_ABOVE = 0.01  # the weight of a point above the baseline; one below has the rest
_REWEIGHTINGS = 12


def rubber_band(curves: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """The lower edge of each curve's convex hull, whose slopes are the nearest rising ones."""
    steps = np.diff(grid)
    slopes = np.diff(curves) / steps
    for row in slopes:
        row[:] = isotonic_regression(row, weights=steps).x
    return curves[:, :1] + np.pad((slopes * steps).cumsum(axis=1), ((0, 0), (1, 0)))


def parabola(curves: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Each curve's least-squares parabola (the detrending of Barnes, Dhanoa and Lister 1989)."""
    powers = np.vander((grid - grid.mean()) / np.ptp(grid), 3)
    return curves @ np.linalg.pinv(powers.T) @ powers.T


def asymmetric_baseline(curves: np.ndarray, grid: np.ndarray, width: float) -> np.ndarray:
    """A penalized spline that peaks hardly pull up (Eilers and Boelens 2005).

    It bends over about `width` of the axis.
    """
    places = (grid - grid[0]) / np.ptp(grid) * _SEGMENTS
    basis = BSpline.design_matrix(places, np.arange(-3.0, _SEGMENTS + 4), 3)
    size = basis.shape[1]
    bends = np.diff(np.eye(size), 2)
    penalty = len(grid) / _SEGMENTS * (_SEGMENTS * width) ** 4 * bends @ bends.T
    pairs = sparse.hstack([basis.multiply(basis[:, [each]]) for each in range(size)], "csr")
    weights, baseline, rows = np.ones_like(curves), np.empty_like(curves), np.arange(len(curves))
    for _ in range(_REWEIGHTINGS):
        normal = (weights @ pairs).reshape(-1, size, size) + penalty
        coefficients = np.linalg.solve(normal, ((weights * curves[rows]) @ basis)[..., None])
        baseline[rows] = coefficients[..., 0] @ basis.T
        before, weights = weights, np.where(curves[rows] > baseline[rows], _ABOVE, 1 - _ABOVE)
        unsettled = (weights != before).any(axis=1)
        rows, weights = rows[unsettled], weights[unsettled]
    return baseline


def correct_scatter(curves: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Undo the offset and the factor that take `reference` nearest to each curve (MSC)."""
    shape = reference - reference.mean(axis=-1, keepdims=True)
    centred = curves - curves.mean(axis=-1, keepdims=True)
    overlap = (centred * shape).sum(axis=-1, keepdims=True)
    size = (shape**2).sum(axis=-1, keepdims=True)
    related = np.abs(overlap) > 1e-12 * size  # a flat curve has no factor to undo
    factor = np.divide(overlap, size, out=np.ones_like(overlap), where=related)
    return centred / factor + reference.mean(axis=-1, keepdims=True)


def standardize(
    curves: np.ndarray, pieces: list[np.ndarray], center: bool, scale: bool
) -> np.ndarray:
    """By each curve's own mean and deviation along the `pieces` of its grid. Both make SNV."""
    weights = np.concatenate([trapezoid_weights(piece) * np.ptp(piece) for piece in pieces])
    weights = weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))
    mean = (curves @ weights)[..., None]
    spread = np.sqrt((curves - mean) ** 2 @ weights)[..., None]
    varies = spread > 1e-13 * np.abs(mean)  # more than rounding does
    if center:
        curves = (curves - mean) * varies
    return curves / np.where(varies, spread, 1) if scale else curves
