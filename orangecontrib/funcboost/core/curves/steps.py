"""The steps that a user can ask of `CurveTransform`, and the points of a grid that they read."""

from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from ..parameters import parameter

GAPS = {"auto": "Automatic", "lines": "Straight lines", "pace": "From all curves (PACE)"}
BASELINES = {
    "none": "No",
    "asymmetric": "Asymmetric least squares",
    "rubberband": "Rubber band",
    "parabola": "Parabola (detrend)",
}
DERIVATIVES = {0: "None", 1: "First", 2: "Second"}
ALIGNMENTS = {False: "No", True: "By shift", "elastic": "Elastic"}
BASES = {
    "none": "None",
    "bspline": "B-splines",
    "fourier": "Fourier series",
    "fpca": "Principal components",
}


def _grid_value(label: str, hint: str) -> Any:
    return parameter(None, label, low=-inf, high=inf, optional=True, hint=hint)


@dataclass(eq=False, repr=False)
class TransformSteps:
    """The parameters of `CurveTransform`, which describes them, and what follows without a fit."""

    start: float | None = _grid_value("Crop below", "Leave out the grid below this value.")
    stop: float | None = _grid_value("Crop above", "Leave out the grid above this value.")
    cut_start: float | None = _grid_value("Cut out from", "Leave out an inner stretch.")
    cut_stop: float | None = _grid_value("Cut out to", "Leave out an inner stretch.")
    gaps: str = parameter(
        "auto", "Fill gaps", choices=GAPS, hint="Automatic: PACE when most values are missing."
    )
    smooth: bool = parameter(False, "Smooth")
    width: float | None = parameter(
        None,
        "Width (% of axis)",
        low=0.0,
        high=50.0,
        hint="Automatic: the width that best predicts points left out of the curves.",
    )
    baseline: str = parameter("none", "Remove baseline", choices=BASELINES)
    baseline_width: float = parameter(
        5.0, "Bends over (% of axis)", low=0.5, high=50.0, hint="Keep it wider than the peaks."
    )
    msc: bool = parameter(False, "Correct scatter (MSC)", hint="Multiplicative scatter correction.")
    derivative: int = parameter(0, "Derivative", choices=DERIVATIVES)
    points: int | None = parameter(None, "Even grid, points", low=2, high=100_000, optional=True)
    center: bool = parameter(False, "Center each curve", hint="Subtract its mean.")
    scale: bool = parameter(
        False, "Scale each curve (with centering, SNV)", hint="Divide by its standard deviation."
    )
    align: bool | str = parameter(False, "Align", choices=ALIGNMENTS)
    max_shift: float = parameter(10.0, "At most (% of axis)", low=0.1, high=50.0)
    stiffness: float = parameter(
        0.3, "Stiffness", low=0.0, high=100.0, hint="Raise it if the warps follow the noise."
    )
    warps: bool = False
    basis: str = parameter("none", "Project on", choices=BASES)
    functions: int | None = parameter(
        None,
        "Functions",
        low=1,
        high=500,
        hint="Automatic: 15, or all the principal components that stand above the noise.",
    )
    variance: float | None = parameter(
        None, "Only enough for (% of variance)", low=1.0, high=100.0, optional=True
    )
    coefficients: bool = parameter(False, "Give coefficients, not curves")

    @property
    def gives_coefficients(self) -> bool:
        return self.coefficients and self.basis != "none" and not self.warps

    @property
    def _reshapes(self) -> bool:
        """Whether any step lies between the filling of gaps and the projection."""
        steps = self.smooth, self.msc, self.derivative, self.points, self.center, self.scale
        return any(steps) or bool(self.align) or self.baseline != "none"

    def select_points(self, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which points of a grid the steps read, and the grid of their result."""
        start = grid[0] if self.start is None else max(self.start, grid[0])
        stop = grid[-1] if self.stop is None else min(self.stop, grid[-1])
        if (self.cut_start is None) != (self.cut_stop is None):
            raise ValueError("Give both ends of the stretch to cut out.")
        low, high = self._cut
        allowed = np.flatnonzero((grid < low) | (grid > high))
        first = np.searchsorted(grid[allowed], start)
        last = np.searchsorted(grid[allowed], stop, "right")
        if last - first < (needed := max(2, self.derivative + 1)):
            raise ValueError(
                f"These steps need {needed} points after cropping. The grid has {len(grid)} "
                f"feature(s), from {grid[0]:g} to {grid[-1]:g}."
            )
        if not self.points:
            return allowed[first:last], grid[allowed[first:last]]
        even = np.linspace(start, stop, self.points)  # its ends may lie between points
        first -= int(grid[allowed[first]] > start)
        last += int(grid[allowed[last - 1]] < stop)
        return allowed[max(first, 0) : last], even[(even < low) | (even > high)]

    @property
    def _cut(self) -> list[float]:
        if self.cut_start is None or self.cut_stop is None:
            return [inf, inf]
        return sorted([self.cut_start, self.cut_stop])

    def _pieces(self, grid: np.ndarray) -> list[slice]:
        """The runs of points to either side of the cut."""
        cut = int(np.searchsorted(grid, self._cut[0]))
        return [slice(cut), slice(cut, None)] if 0 < cut < len(grid) else [slice(None)]
