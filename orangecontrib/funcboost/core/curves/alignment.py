"""Aligning curves by moving each along the axis. Curves are (n, channels, points), without gaps."""

import numpy as np

from .elastic import warp
from .grid import resample

_MOST_POINTS = 1000


def find_shifts(
    curves: np.ndarray, grid: np.ndarray, template: np.ndarray, limit: float
) -> np.ndarray:
    """The shifts, up to `limit` of the axis, at which curves correlate best with the template."""
    even = np.linspace(grid[0], grid[-1], int(np.clip(len(grid), 100, _MOST_POINTS)))
    reach = max(1, round(limit * (len(even) - 1)))
    lags = np.arange(-reach, reach + 1)
    source = np.arange(len(even))[:, None] - lags
    overlap = ((source >= 0) & (source < len(even))).astype(float)  # a column for each lag
    count = overlap.sum(axis=0)
    match = np.zeros((len(curves), len(lags)))
    for channel, model in enumerate(resample(template, grid, even, degree=1)):
        moved = model[source.clip(0, len(even) - 1)] - model.mean()
        moved = overlap * (moved - (moved * overlap).sum(axis=0) / count)
        values = resample(curves[:, channel], grid, even, degree=1)
        values = values - values.mean(axis=1, keepdims=True)
        spread = (values**2 @ overlap - (values @ overlap) ** 2 / count) * (moved**2).sum(axis=0)
        match += values @ moved / np.sqrt(np.where(spread > 0, spread, np.inf))
    best = (match - 1e-9 * np.abs(lags)).argmax(axis=1)  # a flat curve stays where it is

    # The top of a parabola through three lags lies between the points.
    around = np.take_along_axis(match, best.clip(1, len(lags) - 2)[:, None] + [-1, 0, 1], axis=1)
    bend = around @ [1, -2, 1]
    peaked = (np.abs(lags[best]) < reach) & (bend < 0)
    between = around @ [0.5, 0, -0.5] / np.where(peaked, bend, np.inf)
    return (lags[best] + between) * (even[1] - even[0])


def learn_template(curves: np.ndarray, grid: np.ndarray, limit: float) -> np.ndarray:
    """The mean of the curves once they are aligned with it, at their average position."""
    # The plain mean of scattered peaks has many tops, so start from one typical curve.
    centred = curves - curves.mean(axis=2, keepdims=True)
    template = curves[np.einsum("ncp,cp->n", centred, centred.mean(axis=0)).argmax()]
    for _ in range(3):
        shifts = find_shifts(curves, grid, template, min(2 * limit, 0.5))
        template = warp(curves, grid, grid + (shifts - shifts.mean())[:, None]).mean(axis=0)
    return template
