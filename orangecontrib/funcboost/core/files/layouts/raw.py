"""Curves as found in a file, and how their points are brought onto one grid."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ...curves.axis import Axis
from ..errors import FileError
from ..sequences import is_whole
from ..tables.table import check_size
from ..tables.values import Rest

DENSE = 50  # points, from which a curve can be interpolated with no loss to speak of

# One channel of one curve: where it was observed, and what.
type Trace = tuple[np.ndarray, np.ndarray]


class RepeatedGrid(FileError):
    """The grid starts again, so the values are not those of one curve."""


@dataclass
class RawCurves:
    values: np.ndarray  # (curves, channels, points)
    grid: np.ndarray
    channels: list[str] = field(default_factory=lambda: [""])
    columns: dict[str, np.ndarray] = field(default_factory=dict)  # text, a cell for each curve
    axis: Axis = Axis()
    notes: list[str] = field(default_factory=list)
    rest: Rest | None = None  # what follows the table that these came from

    def keep(self, rows: np.ndarray) -> None:
        self.values = self.values[rows]
        self.columns = {name: cells[rows] for name, cells in self.columns.items()}


def in_order(grid: np.ndarray, values: np.ndarray, where: str, notes: list[str]) -> Trace:
    """An increasing grid, and the values along their last axis. A repeated point is averaged."""
    if not np.isfinite(grid).all():
        place = np.isfinite(grid).argmin() + 1
        raise FileError(f"In {where}, point {place} of a curve has no grid value. Fill it in.")
    if (np.diff(grid) > 0).all():
        return grid, values
    points, first, counts = np.unique(grid, return_index=True, return_counts=True)
    ordered = values[..., first]
    if len(twice := points[counts > 1]):
        if 3 * len(points) < 2 * len(grid):
            raise RepeatedGrid(
                f"In {where}, the grid value {twice[0]:.10g} and others occur more than once. "
                "Give each curve its own id, or mark the grid and the ids on the file's cells."
            )
        if (slip := _mistyped(grid)) is not None:
            raise FileError(
                f"In {where}, the grid has {slip:.10g} twice, and lacks the point beside it. "
                "Correct one of the two."
            )
        repeated = np.isin(grid, twice)
        rows = pd.DataFrame(np.atleast_2d(values)[:, repeated].T)
        ordered[..., counts > 1] = rows.groupby(grid[repeated]).mean().to_numpy().T
        notes.append(f"Values at a repeated grid point, such as {twice[0]:.10g}, were averaged.")
    return points, ordered


def _mistyped(grid: np.ndarray) -> float | None:
    """The value that stands in its neighbor's place, among otherwise even whole numbers.

    An instrument that rounds its grid may repeat a point too, but seldom writes whole numbers.
    """
    even = np.linspace(grid[0], grid[-1], len(grid))
    off = grid[abs(grid - even) > 0.01 * abs(even[1] - even[0])]
    return off[0] if len(off) == 1 and len(grid) > 5 and is_whole(grid) else None


def gather(curves: Sequence[Sequence[Trace]], channels: list[str], name: str) -> RawCurves:
    """Traces with increasing grids, on the grid of all their points, with gaps.

    Only dense curves that share few points, as the spectra of two instruments, are interpolated.
    """
    grids = [at for curve in curves for at, _ in curve]
    if not (longest := max(map(len, grids), default=0)):
        raise FileError(f"{name} has a header but no curves.")
    distinct = list({at.tobytes(): at for at in grids if len(at)}.values())
    grid, notes = np.unique(np.concatenate(distinct)), []
    exact = len(grid) <= 2 * longest or min(map(len, distinct)) < DENSE
    if not exact:
        step = min(np.ptp(at) / (len(at) - 1) for at in distinct)
        grid = np.linspace(grid[0], grid[-1], min(round(np.ptp(grid) / step) + 1, len(grid)))
        notes = [f"Curves on grids of their own were interpolated to {len(grid)} points."]
    check_size(len(grids) * len(grid), name)
    values = np.full((len(curves), len(channels), len(grid)), np.nan)
    for row, curve in zip(values, curves, strict=True):
        for target, (at, observed) in zip(row, curve, strict=True):
            if exact:
                target[np.searchsorted(grid, at)] = observed
            elif (seen := np.isfinite(observed)).any():
                target[:] = _interpolated(grid, at[seen], observed[seen])
    return RawCurves(values, grid, channels, notes=notes)


def _interpolated(grid: np.ndarray, at: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Straight lines would blunt peaks, but a spline overshoots where the steps are very uneven."""
    from scipy.interpolate import CubicSpline

    if len(steps := np.diff(at)) < 3 or steps.max() > 4 * steps.min():
        return np.interp(grid, at, values, left=np.nan, right=np.nan)
    return CubicSpline(at, values, extrapolate=False)(grid)
