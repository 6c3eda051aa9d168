"""What a run of numbers looks like: a grid, a count of rows, or classes."""

import numpy as np


def known(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def is_monotone(values: np.ndarray) -> bool:
    """Whether the known values run one way. A few may repeat, as rounding makes them."""
    steps = np.diff(known(values))
    one_way = (steps >= 0).all() or (steps <= 0).all()
    return bool(one_way and 3 * np.count_nonzero(steps) > 2 * len(steps))


def is_even(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return len(steps) > 1 and is_monotone(values) and np.ptp(steps) <= 0.02 * abs(steps[0])


def is_counter(values: np.ndarray) -> bool:
    return len(values) > 1 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def is_whole(values: np.ndarray) -> bool:
    return bool((known(values).round() == known(values)).all())


def goes_on(row: np.ndarray, rows: np.ndarray) -> bool:
    """Whether a row's values could be the points next to the first of `rows`, in each column."""
    seen = ~np.isnan(row) & ~np.isnan(rows).any(axis=0)
    if len(rows) < 3 or not seen.any() or is_whole(row) and not is_whole(rows):
        return False
    steps = abs(np.diff(rows[:, seen], axis=0)).max(axis=0)
    return bool(np.mean(abs(row - rows[0])[seen] <= 3 * steps) > 0.7)


def is_class(column: np.ndarray, points: np.ndarray) -> bool:
    """Whether a column is a few whole numbers, unlike the points of the curves beside it."""
    points, classes = points[:1000], len(np.unique(known(column)))
    levels = np.median([len(np.unique(point)) for point in points.T[:50]] or [0])
    return bool(
        is_whole(column)
        and 1 < classes < len(known(column))
        and (not is_whole(points) or 3 * classes <= levels)
    )
