"""Calculus on a grid that may be uneven. Curves run along the last axis."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial.polynomial import polyvander
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.interpolate import make_interp_spline


def check_grid(grid: ArrayLike | None, points: int) -> np.ndarray:
    """The grid as an array; 0, 1, 2... when there is none."""
    if grid is None:
        return np.arange(points, dtype=float)
    grid = np.asarray(grid, dtype=float)
    if grid.shape != (points,):
        raise ValueError(f"The grid has {grid.size} points, but the curves have {points}.")
    if not np.isfinite(grid).all() or (np.diff(grid) <= 0).any():
        raise ValueError("The grid must be finite and increasing, with no value twice.")
    return grid


def trapezoid_weights(grid: np.ndarray) -> np.ndarray:
    """The share of the axis that each point stands for."""
    if len(grid) == 1:
        return np.ones(1)
    steps = np.diff(grid, prepend=grid[0], append=grid[-1])
    return (steps[:-1] + steps[1:]) / (2 * (grid[-1] - grid[0]))


def bridge_gaps(values: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Join each curve across its NaNs by straight lines, level at the ends. Empty curves stay."""
    gaps = np.isnan(values)
    broken = np.atleast_1d(gaps.any(-1) & ~gaps.all(-1))
    if not broken.any():
        return values
    bridged = values.copy()
    for index in zip(*np.nonzero(broken), strict=True):
        curve = np.atleast_2d(bridged)[index]
        gap = np.isnan(curve)
        curve[gap] = np.interp(grid[gap], grid[~gap], curve[~gap])
    return bridged


def resample(
    values: np.ndarray, grid: np.ndarray, new_grid: np.ndarray, degree: int = 3
) -> np.ndarray:
    """Interpolate by a spline. Gaps are bridged, and curves are level beyond the ends of `grid`."""
    values = bridge_gaps(values, grid)
    if not values.size:
        return np.empty((*values.shape[:-1], len(new_grid)))
    degree = min(degree, len(grid) - 1)
    spline = make_interp_spline(grid, values, degree, axis=-1, check_finite=False)
    return spline(np.clip(new_grid, grid[0], grid[-1]))


def coarsening_loss(
    respond: Callable[[np.ndarray], np.ndarray],
    curves: np.ndarray,
    grid: np.ndarray,
    new_grid: np.ndarray,
) -> float:
    """How far `respond(curves)` moves if they are measured on `new_grid` and interpolated back.

    It is a share of how much the responses differ from curve to curve.
    """
    exact = respond(curves)
    blurred = respond(resample(resample(curves, grid, new_grid), new_grid, grid))
    spread = np.nansum(np.abs(exact - np.nanmean(exact, axis=0)))
    return float(np.nansum(np.abs(blurred - exact)) / spread) if spread else 0.0


def derivative_matrix(grid: np.ndarray, order: int) -> sparse.csr_array:
    """The linear map from a curve to the derivative of a parabola fitted around each point."""
    points = len(grid)
    width = min(points, 2 * int(np.clip(points // 50, 2, 7)) + 1)
    if order >= width:
        return sparse.csr_array((points, points))
    first = np.clip(np.arange(points) - width // 2, 0, points - width)
    near = first[:, None] + np.arange(width)
    span = grid[near[:, -1:]] - grid[near[:, :1]]
    powers = polyvander((grid[near] - grid[:, None]) / span, min(2, width - 1))
    q, r = np.linalg.qr(powers)
    weights = order * np.linalg.solve(r, q.swapaxes(1, 2))[:, order] / span**order  # 2! is 2
    return sparse.csr_array((weights.ravel(), near.ravel(), np.arange(points + 1) * width))


def derivative(values: np.ndarray, grid: np.ndarray, order: int) -> np.ndarray:
    """The curves (order 0) or their lightly smoothed first or second derivative, without gaps."""
    values = bridge_gaps(values, grid)
    if order == 0:
        return values
    rows = (values - values[..., :1]).reshape(-1, len(grid))  # a large offset would eat precision
    return (derivative_matrix(grid, order) @ rows.T).T.reshape(values.shape)
