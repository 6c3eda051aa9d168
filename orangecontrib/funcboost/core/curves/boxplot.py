"""The functional boxplot (Sun and Genton 2011)."""

from dataclasses import dataclass

import numpy as np

from ..inputs import Progress, no_progress
from .depth import depth_within
from .grid import trapezoid_weights

_FEWEST = 5  # the central half of fewer curves says nothing about what is unusual


@dataclass(frozen=True, eq=False)
class Boxplot:
    depth: np.ndarray  # of each curve
    outliers: np.ndarray  # a flag for each curve
    deepest: np.ndarray  # (channels, points), as are the low and the high edge of the bands
    central: tuple[np.ndarray, np.ndarray]
    whiskers: tuple[np.ndarray, np.ndarray]


def functional_boxplot(
    curves: np.ndarray, grid: np.ndarray, progress: Progress = no_progress
) -> Boxplot:
    """Of curves (n, channels, points) without gaps.

    The deeper half spans the central band. An outlier is a curve that somewhere leaves that band
    by over 1.5 times its height, and the whiskers span all other curves.
    """
    flat = curves.reshape(len(curves), -1)
    weights = np.resize(trapezoid_weights(grid), flat.shape[1]) / curves.shape[1]
    depth = np.zeros(len(curves))
    step = 1_000_000 // len(curves) + 1
    for start in range(0, len(weights), step):
        progress(start / len(weights))
        part = slice(start, start + step)
        depth += weights[part].sum() * depth_within(flat[:, part].T.copy(), weights[part], order=2)

    low, high = _span(curves[depth >= np.median(depth) - 1e-12])
    margin = 1.5 * (high - low) + 1e-12 * np.maximum(np.abs(low), np.abs(high)).max()
    outliers = ((curves < low - margin) | (curves > high + margin)).any(axis=(1, 2))
    outliers &= len(curves) >= _FEWEST
    return Boxplot(depth, outliers, curves[depth.argmax()], (low, high), _span(curves[~outliers]))


def _span(curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return curves.min(axis=0), curves.max(axis=0)
