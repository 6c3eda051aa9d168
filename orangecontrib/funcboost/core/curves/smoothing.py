"""Cubic smoothing splines on any grid, for many curves at once (Reinsch 1967).

SciPy's `make_smoothing_spline` gives the same values, but in SciPy 1.13, which Orange's installers
ship, it takes one curve a call. For 200 spectra of 100 points that is 150 times slower.
"""

import numpy as np
from scipy import sparse
from scipy.interpolate import CubicSpline
from scipy.linalg import solve_banded

from ..inputs import Progress, no_progress

_FOLDS = 4


def smooth(curves: np.ndarray, grid: np.ndarray, width: float) -> np.ndarray:
    """Minimises mean((y - f)^2) + width^4 * integral(f''^2), with the axis scaled to length 1.

    Each value then draws on about `width` of the axis to either side. Curves are rows.
    """
    points = len(grid)
    if points < 3 or not width:
        return curves
    steps = np.diff(grid) / (grid[-1] - grid[0])
    left, right = 1 / steps[:-1], 1 / steps[1:]
    bends = sparse.diags(
        [left, -left - right, right], [0, 1, 2], shape=(points - 2, points)
    ).tocsr()
    penalty = points * width**4
    system = penalty * (bends @ bends.T)
    bands = np.zeros((5, points - 2))
    bands[2] = system.diagonal() + (steps[:-1] + steps[1:]) / 3
    bands[1, 1:] = bands[3, :-1] = system.diagonal(1) + steps[1:-1] / 6
    bands[0, 2:] = bands[4, :-2] = system.diagonal(2)
    curvature = solve_banded((2, 2), bands, bends @ (curves - curves[:, :1]).T, check_finite=False)
    return curves - penalty * (bends.T @ curvature).T


def choose_width(curves: np.ndarray, grid: np.ndarray, progress: Progress = no_progress) -> float:
    """The width that best predicts points left out of the curves, every fourth at a time."""
    points = len(grid)
    if points < 6 or not len(curves):
        return 0.0
    curves = curves - curves.mean(axis=1, keepdims=True)
    # Past a thousand steps, rounding errors would swamp the solution.
    widths = np.geomspace(0.1 / points, min(0.5, 1000 / points), 24)
    errors = np.zeros(len(widths))
    for i, width in enumerate(widths):
        progress(i / len(widths))
        for fold in range(_FOLDS):
            out = np.zeros(points, dtype=bool)
            out[1 + fold : -1 : _FOLDS] = True
            fitted = smooth(curves[:, ~out], grid[~out], width)
            spline = CubicSpline(grid[~out], fitted, axis=1, bc_type="natural")
            errors[i] += ((spline(grid[out]) - curves[:, out]) ** 2).sum()
    return float(widths[errors.argmin()])
