"""Array helpers for the few dozen beats of a short trace.

On so few values, NumPy's and SciPy's own versions spend most of their time on their arguments.
"""

from functools import lru_cache

import numpy as np


def middle(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The median of finite values."""
    ordered, count = np.sort(values, axis), values.shape[axis]
    upper = ordered.take(count // 2, axis)
    return upper if count % 2 else (upper + ordered.take(count // 2 - 1, axis)) / 2


def running_median(values: np.ndarray, span: int) -> np.ndarray:
    """Over an odd `span`, with the ends mirrored."""
    neighbors = _neighbors if len(values) < 500 else _neighbors.__wrapped__
    around = values[neighbors(len(values), span)]
    around.sort()
    return around[:, around.shape[1] // 2]


@lru_cache(512)
def _neighbors(count: int, span: int) -> np.ndarray:
    half = max(0, min(span, (count - 1) | 1) // 2)  # the longest odd span that can be mirrored
    indices = abs(np.arange(count)[:, None] + np.arange(-half, half + 1))
    return np.minimum(indices, 2 * (count - 1) - indices)


def spacing(times: np.ndarray) -> np.ndarray:
    """The interval before each time. The first takes the one after it, or infinity."""
    intervals = times[1:] - times[:-1]
    return np.concatenate([intervals[:1], intervals]) if len(intervals) else times + np.inf


def squares(rows: np.ndarray) -> np.ndarray:
    """The sum of the squares of each row."""
    return np.einsum("ij,ij->i", rows, rows)


def runs(mask: np.ndarray) -> np.ndarray:
    """Start and stop of each run of True, a row a run."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2)
