"""Which curves a line crosses, and which is nearest to a point. Curves are rows."""

import numpy as np

type Point = tuple[float, float]


def _at(curves: np.ndarray, grid: np.ndarray, x: float) -> np.ndarray:
    left = min(int(np.searchsorted(grid, x, "right")) - 1, len(grid) - 2)
    share = (x - grid[left]) / (grid[left + 1] - grid[left])
    return curves[:, left] + share * (curves[:, left + 1] - curves[:, left])


def _span(
    curves: np.ndarray, grid: np.ndarray, start: float, stop: float, slope: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest of curve(x) - slope * (x - start), for x from start to stop."""
    first, last = max(start, grid[0]), min(stop, grid[-1])
    if first > last:
        return np.full(len(curves), np.nan), np.full(len(curves), np.nan)
    ends = [_at(curves, grid, x) - slope * (x - start) for x in (first, last)]
    inside = slice(np.searchsorted(grid, first, "right"), np.searchsorted(grid, last))
    low, high = np.fmin(*ends), np.fmax(*ends)
    step = 50_000 // len(grid) + 1  # rows that fit the processor's cache
    for rows in (slice(row, row + step) for row in range(0, len(curves), step)):
        between = curves[rows, inside] - slope * (grid[inside] - start)
        low[rows] = np.fmin(low[rows], np.fmin.reduce(between, axis=1, initial=np.inf))
        high[rows] = np.fmax(high[rows], np.fmax.reduce(between, axis=1, initial=-np.inf))
    return low, high


def crossing(curves: np.ndarray, grid: np.ndarray, one: Point, other: Point) -> np.ndarray:
    """The rows whose curves touch the segment between two points."""
    (x0, y0), (x1, y1) = sorted([one, other])
    if x0 == x1:
        low, high = _span(curves, grid, x0, x1)
        return np.flatnonzero((low <= y1) & (high >= y0))
    low, high = _span(curves, grid, x0, x1, (y1 - y0) / (x1 - x0))
    return np.flatnonzero((low <= y0) & (high >= y0))


def nearest(curves: np.ndarray, grid: np.ndarray, point: Point, reach: Point) -> int | None:
    """The row nearest to a point, of those that come within `reach` of it along both axes."""
    (x, y), (dx, dy) = point, reach
    low, high = _span(curves, grid, x - dx, x + dx)
    near = np.flatnonzero((low <= y + dy) & (high >= y - dy))
    if not len(near):
        return None
    return int(near[np.abs(_at(curves, grid, np.clip(x, grid[0], grid[-1]))[near] - y).argmin()])
