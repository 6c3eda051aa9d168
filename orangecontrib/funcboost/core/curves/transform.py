"""Preparing curves. What is learnt is learnt in `fit`; `transform` treats each curve alone."""

from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from ...saved import Stored
from ..inputs import Progress, no_progress, part_of
from ..parameters import check_parameters, parameter
from .alignment import find_shifts, learn_template, shift
from .bases import bspline_basis, fourier_basis, principal_components, projector
from .grid import bridge_gaps, check_grid, derivative, resample, trapezoid_weights
from .smoothing import choose_width, smooth

DERIVATIVES = {0: "None", 1: "First", 2: "Second"}
BASES = {
    "none": "None",
    "bspline": "B-splines",
    "fourier": "Fourier series",
    "fpca": "Principal components",
}
MAX_VALUES = 320_000_000


@dataclass(eq=False, repr=False)
class CurveTransform(Stored, TransformerMixin, BaseEstimator):
    """Crops, smooths, differentiates, resamples, centers, scales, aligns and projects, in turn.

    Fitted: `grid_` of the result, `widths_` of smoothing and `functions_` projected on (each by
    channel), and `template_` that curves are aligned with.
    """

    start: float | None = parameter(None, "Crop from", low=-inf, high=inf)
    stop: float | None = parameter(None, "Crop to", low=-inf, high=inf)
    smooth: bool = parameter(False, "Smooth")
    width: float | None = parameter(
        None,
        "Width (% of axis)",
        low=0.0,
        high=50.0,
        hint="Automatic: the width that best predicts points left out of the curves.",
    )
    derivative: int = parameter(0, "Derivative", choices=DERIVATIVES)
    points: int | None = parameter(None, "Even grid, points", low=2, high=100_000)
    center: bool = parameter(False, "Center each curve")
    scale: bool = parameter(False, "Scale each curve", hint="Divide by its standard deviation.")
    align: bool = parameter(False, "Align by shift")
    max_shift: float = parameter(10.0, "At most (% of axis)", low=0.1, high=50.0)
    basis: str = parameter("none", "Project on", choices=BASES)
    functions: int | None = parameter(
        None,
        "Functions",
        low=1,
        high=500,
        hint="Automatic: 15, or the components that hold 99% of the variance.",
    )
    coefficients: bool = parameter(False, "Give coefficients, not curves")
    grid: ArrayLike | None = None

    @property
    def learns(self) -> bool:
        """Whether a curve's result depends on the curves given to `fit`."""
        return (self.smooth and self.width is None) or self.align or self.basis == "fpca"

    @property
    def gives_coefficients(self) -> bool:
        return self.coefficients and self.basis != "none"

    def fit(
        self, X: ArrayLike, y: Any = None, progress: Progress = no_progress
    ) -> "CurveTransform":
        check_parameters(self)
        curves = _as_channels(X)
        self.shape_ = curves.shape[1:]
        self._place_grid(check_grid(self.grid, curves.shape[2]))
        self.widths_ = [self.smooth * (self.width or 0) / 100] * curves.shape[1]
        self.template_: np.ndarray | None = None
        self.functions_: list[np.ndarray] = []
        self._check_size(len(curves))
        if self.learns:
            rows = np.flatnonzero(np.isfinite(curves).any(axis=2).all(axis=1))
            if not len(rows):
                raise ValueError("There are no curves with values to learn the transform from.")

        def sample(values: int, most: int) -> np.ndarray:
            """Learning from more rows would cost time and change next to nothing."""
            size = min(most, max(values // max(curves[0].size, len(self.grid_)), 10))
            chosen = np.random.default_rng(0).permutation(rows)[:size]
            return curves[np.sort(chosen)]

        if self.smooth and self.width is None:
            cropped = self._cropped(sample(40_000, 200))
            self.widths_ = [
                choose_width(channel, self.source_[self.kept_], part_of(progress, 0, 0.5))
                for channel in cropped.swapaxes(0, 1)
            ]
        if self.align:
            progress(0.5)
            prepared = self._prepared(sample(400_000, 2000))
            self.template_ = learn_template(prepared, self.grid_, self.max_shift / 100)
        if self.basis != "none":
            progress(0.75)
            self._fit_basis(
                self._prepared(sample(2_000_000, 20_000)) if self.basis == "fpca" else None
            )
        return self

    def _place_grid(self, grid: np.ndarray) -> None:
        start = grid[0] if self.start is None else max(self.start, grid[0])
        stop = grid[-1] if self.stop is None else min(self.stop, grid[-1])
        first, last = np.searchsorted(grid, start), np.searchsorted(grid, stop, "right")
        if last - first < (needed := max(2, self.derivative + 1)):
            raise ValueError(
                f"These steps need {needed} points after cropping. The grid has {len(grid)}, "
                f"from {grid[0]:g} to {grid[-1]:g}."
            )
        self.source_, self.grid_ = grid, grid[first:last]
        if self.points:  # its ends may lie between points
            self.grid_ = np.linspace(start, stop, self.points)
            first, last = first - (grid[first] > start), last + (grid[last - 1] < stop)
        self.kept_ = slice(int(first), int(last))

    def _check_size(self, rows: int) -> None:
        if rows * self.shape_[0] * len(self.grid_) > MAX_VALUES:
            raise ValueError(f"The result would have over {MAX_VALUES:,} values. Use fewer points.")

    def _fit_basis(self, curves: np.ndarray | None) -> None:
        channels, points = self.shape_[0], len(self.grid_)
        self.mean_ = np.zeros((channels, points)) if curves is None else curves.mean(axis=0)
        self.explained_ = []
        if curves is None:
            make = bspline_basis if self.basis == "bspline" else fourier_basis
            self.functions_ = [make(self.grid_, min(self.functions or 15, points))] * channels
        else:
            for centred in (curves - self.mean_).swapaxes(0, 1):
                functions, shares = principal_components(centred, self.grid_)
                count = self.functions or np.searchsorted(shares.cumsum(), 0.99) + 1
                self.functions_.append(functions[:count].copy())
                self.explained_.append(float(shares[:count].sum()))
        self.projectors_ = [projector(functions, self.grid_) for functions in self.functions_]

    def transform(self, X: ArrayLike, progress: Progress = no_progress) -> np.ndarray:
        """Curves on `grid_`, or the coefficients of channel after channel. Empty curves stay so."""
        curves = _as_channels(X)
        if curves.shape[1:] != self.shape_:
            raise ValueError(f"Expected {self.shape_} channels and points, not {curves.shape[1:]}.")
        self._check_size(len(curves))
        shape: tuple[int, ...] = (self.shape_[0], len(self.grid_))
        if self.gives_coefficients:
            shape = (sum(map(len, self.functions_)),)
        result = np.empty((len(curves), *shape))
        step = 250_000 // (self.shape_[0] * max(self.shape_[1], len(self.grid_), 100)) + 1
        for row in range(0, len(curves), step):
            progress(row / len(curves))
            result[row : row + step] = self._projected(self._prepared(curves[row : row + step]))
        return result[:, 0] if np.ndim(X) == 2 and not self.gives_coefficients else result

    def _cropped(self, curves: np.ndarray) -> np.ndarray:
        curves = np.where(np.isinf(curves), np.nan, curves)
        steps = (self.smooth, self.derivative, self.points, self.center, self.scale, self.align)
        if any(steps) or self.basis != "none":
            curves = bridge_gaps(curves, self.source_)
        return curves[..., self.kept_]

    def _prepared(self, curves: np.ndarray) -> np.ndarray:
        """All steps before the projection. NumPy carries the NaN of an empty curve through."""
        curves, grid = self._cropped(curves), self.source_[self.kept_]
        for channel, width in enumerate(self.widths_):
            curves[:, channel] = smooth(curves[:, channel], grid, width)
        if self.derivative:
            curves = derivative(curves, grid, self.derivative)
        if self.points:
            curves = resample(curves, grid, self.grid_, degree=1)
        if self.center or self.scale:
            weights = trapezoid_weights(self.grid_)
            mean = (curves @ weights)[..., None]
            spread = np.sqrt((curves - mean) ** 2 @ weights)[..., None]
            varies = spread > 1e-13 * np.abs(mean)  # more than rounding does
            curves = (curves - mean) * varies if self.center else curves
            curves = curves / np.where(varies, spread, 1) if self.scale else curves
        if self.template_ is not None:
            level = np.nan_to_num(curves)
            shifts = find_shifts(level, self.grid_, self.template_, self.max_shift / 100)
            curves = shift(curves, self.grid_, shifts)
        return curves

    def _projected(self, curves: np.ndarray) -> np.ndarray:
        if not self.functions_:
            return curves
        centred = (curves - self.mean_).swapaxes(0, 1)
        coefficients = np.hstack(list(map(np.matmul, centred, self.projectors_)))
        return coefficients if self.coefficients else self.rebuilt(coefficients)

    def rebuilt(self, coefficients: np.ndarray) -> np.ndarray:
        """The curves, as (n, channels, points), that coefficients stand for."""
        ends = np.cumsum([len(functions) for functions in self.functions_])
        parts = np.split(coefficients, ends[:-1], axis=1)
        return np.stack(list(map(np.matmul, parts, self.functions_)), axis=1) + self.mean_

    def summary(self) -> dict[str, str]:
        """What was done, step by step."""
        steps = {"Grid": f"{len(self.grid_)} points, {self.grid_[0]:g} to {self.grid_[-1]:g}"}
        if self.smooth:
            widths = ", ".join(f"{100 * width:.2g}%" for width in self.widths_)
            steps["Smoothing"] = (
                widths + " of the axis" + ", cross-validated" * (self.width is None)
            )
        if self.derivative:
            steps["Derivative"] = DERIVATIVES[self.derivative].lower()
        if self.center or self.scale:
            steps["Each curve"] = ", ".join(["centered"] * self.center + ["scaled"] * self.scale)
        if self.align:
            steps["Aligned"] = f"by up to {self.max_shift:g}% of the axis"
        if self.functions_:
            counts = ", ".join(str(len(functions)) for functions in self.functions_)
            shares = ", ".join(f"{share:.1%}" for share in self.explained_)
            steps[BASES[self.basis]] = counts + f" ({shares} of the variance)" * bool(shares)
        return steps


def _as_channels(X: ArrayLike) -> np.ndarray:
    curves = np.asarray(X, dtype=float)
    if curves.ndim not in (2, 3) or curves.shape[-1] < 2:
        raise ValueError("Expected curves of at least two points, one in each row.")
    return curves[:, None] if curves.ndim == 2 else curves
