"""Curves as found in a file, and how curves on grids of their own are brought together."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..errors import FileError
from ..table import check_size

# One channel of one curve: where it was observed, and what.
Trace = tuple[np.ndarray, np.ndarray]


@dataclass
class Parts:
    values: np.ndarray  # (curves, channels, points)
    grid: np.ndarray
    channels: list[str] = field(default_factory=lambda: [""])
    columns: dict[str, np.ndarray] = field(default_factory=dict)  # text, a cell for each curve
    notes: list[str] = field(default_factory=list)


def grid_order(grid: np.ndarray, where: str) -> np.ndarray:
    """The order that makes a grid increase."""
    if not np.isfinite(grid).all():
        raise FileError(f"In {where}, a value has no place on the grid. Fill in or delete its row.")
    order = np.argsort(grid, kind="stable")
    if len(twice := grid[order][1:][np.diff(grid[order]) == 0]):
        raise FileError(
            f"In {where}, the grid value {twice[0]:.10g} occurs twice. Remove one, or save the "
            "grid with more digits."
        )
    return order


def gather(curves: Sequence[Sequence[Trace]], channels: list[str], name: str) -> Parts:
    """Traces with increasing grids, on one grid. Outside its own range a curve has gaps.

    That grid holds every observed point, unless it would be mostly gaps; then it is even.
    """
    grids = [at for curve in curves for at, _ in curve]
    if not (longest := max(map(len, grids), default=0)):
        raise FileError(f"{name} has a header but no curves.")
    check_size(len(grids) * longest, name)
    grid = np.unique(np.concatenate(list({at.tobytes(): at for at in grids}.values())))
    exact, notes = len(grid) <= 2 * longest, []
    if not exact:
        grid = np.linspace(grid[0], grid[-1], max(longest, 2))
        notes = [
            f"The curves have grids of their own, and were interpolated to {len(grid)} points."
        ]
    check_size(len(grids) * len(grid), name)
    values = np.full((len(curves), len(channels), len(grid)), np.nan)
    for row, curve in zip(values, curves, strict=True):
        for target, (at, observed) in zip(row, curve, strict=True):
            if exact:
                target[np.searchsorted(grid, at)] = observed
            elif (seen := np.isfinite(observed)).any():
                target[:] = np.interp(grid, at[seen], observed[seen], left=np.nan, right=np.nan)
                if np.isnan(target).all():  # it lies between two points
                    target[np.abs(grid - at[seen].mean()).argmin()] = observed[seen].mean()
    return Parts(values, grid, channels, notes=notes)
