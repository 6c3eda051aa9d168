"""Preparing curves. What is learned is learned in `fit`; `transform` treats each curve alone."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ...saved import State, Stored
from ..inputs import (
    CurveInputMixin,
    Progress,
    as_curves,
    check_columns,
    no_progress,
    part_of,
    remember_columns,
)
from ..parameters import check_parameters
from . import bases, corrections
from .alignment import find_shifts, learn_template
from .elastic import find_warps, learn_slopes, warp
from .grid import bridge_gaps, check_grid, derivative, resample
from .smoothing import choose_width, smooth
from .sparse import SparseComponents
from .steps import BASELINES, BASES, DERIVATIVES, TransformSteps

MAX_VALUES = 320_000_000


@dataclass(eq=False, repr=False)
class CurveTransform(Stored, TransformSteps, CurveInputMixin, TransformerMixin, BaseEstimator):
    """Prepares curves for a learner. The steps run in the order of the parameters.

    No step looks at the classes.

    Parameters
    ----------
    start, stop : float, optional
        Keep only this stretch of the grid.
    cut_start, cut_stop : float, optional
        Leave out this inner stretch. Smoothing and derivatives do not reach across it.
    gaps : {"auto", "lines", "pace"}, default="auto"
        Bridge gaps by straight lines, or complete each curve from the principal components of all
        (PACE). "auto" takes PACE when over half of the values are missing.
    smooth : bool, default=False
        Fit a cubic smoothing spline.
    width : float, optional
        Its width in percent of the axis. By default it is cross-validated.
    baseline : {"none", "asymmetric", "rubberband", "parabola"}, default="none"
        The kind of baseline to subtract.
    baseline_width : float, default=5
        The percentage of the axis over which the asymmetric baseline can bend.
    msc : bool, default=False
        Multiplicative scatter correction against the mean of the training curves.
    derivative : {0, 1, 2}, default=0
    points : int, optional
        Interpolate to an even grid of this many points.
    center, scale : bool, default=False
        Subtract each curve's mean, and divide by its deviation. Together they are SNV.
    align : {False, True, "elastic"}, default=False
        Align with the training curves by a shift (True), or by warping the axis.
    max_shift : float, default=10
        The largest shift, in percent of the axis.
    stiffness : float, default=0.3
        The cost of elastic warping. At 0 it is free.
    warps : bool, default=False
        Give the alignment's warps in place of the curves.
    basis : {"none", "bspline", "fourier", "fpca"}, default="none"
        The functions to project on.
    functions : int, optional
        Their number. By default 15, or all the principal components that stand above the noise.
    variance : float, optional
        Without `functions`, keep the components that hold this percentage of the variance.
    coefficients : bool, default=False
        Give the projection's coefficients in place of the curves.
    grid : array of shape (points,), optional
        The increasing positions of the points. By default 0, 1, 2...

    Attributes
    ----------
    grid_ : array
        The grid of the result.
    widths_ : list of float
        Each channel's width of smoothing, as a share of the axis.
    functions_ : list of arrays
        Each channel's functions, a row each.

    Examples
    --------
    >>> from orangecontrib.funcboost.core.curves.simulate import brownian_bridges
    >>> curves, classes = brownian_bridges(100)
    >>> steps = CurveTransform(smooth=True, basis="fpca", functions=3, coefficients=True)
    >>> steps.fit_transform(curves).shape
    (100, 3)
    """

    grid: ArrayLike | None = None

    VERSION = 2
    DEFAULTS_OF_VERSION_1: ClassVar[State] = {"gaps": "lines", "variance": 99.0}

    @classmethod
    def upgrade(cls, state: State, version: int) -> State:
        added = cls(**cls.DEFAULTS_OF_VERSION_1).get_params()
        if "source_" in state:
            added |= {"degree_": 1, "sparse_": [], "reference_": None}
        return added | super().upgrade(state, version)

    @property
    def learns(self) -> bool:
        """Whether, once fitted, a curve's result depends on the curves that were given to `fit`."""
        tuned = self.smooth and self.width is None
        return bool(self.sparse_ or tuned or self.msc or self.align or self.basis == "fpca")

    def fit(self, X: ArrayLike, y: Any = None, progress: Progress = no_progress) -> Self:
        """Learn what the steps need from training curves.

        Parameters
        ----------
        X : array of shape (rows, points) or (rows, channels, points)
            The curves. NaN is a gap.
        y : ignored
        progress : callable, optional
            Called with the share of the work that is done. It may raise to cancel the fit.

        Returns
        -------
        self
        """
        check_parameters(self)
        if self.warps and not self.align:
            raise ValueError("There are no warps without alignment. Choose one under Align.")
        curves = as_curves(X)
        if not len(curves):
            raise ValueError("There are no curves to transform: 0 sample(s).")
        self.shape_ = curves.shape[1:]
        remember_columns(self, X, curves[0].size)
        self.source_ = check_grid(self.grid, curves.shape[2])
        self.kept_, self.grid_ = self.select_points(self.source_)
        self._check_size(len(curves))
        self.degree_ = 3  # of the interpolation
        self.widths_ = [(self.width or 0) / 100 if self.smooth else 0] * curves.shape[1]
        self.sparse_: list[SparseComponents] = []
        self.reference_: np.ndarray | None = None
        self.template_: np.ndarray | None = None
        self.functions_: list[np.ndarray] = []
        self.explained_: list[float] = []
        self._learn(curves, progress)
        return self

    def _check_size(self, rows: int) -> None:
        if rows * self.shape_[0] * len(self.grid_) > MAX_VALUES:
            raise ValueError(f"The result would have over {MAX_VALUES:,} values. Use fewer points.")

    def _learn(self, curves: np.ndarray, progress: Progress) -> None:
        """Each step learns from the curves as the steps before it leave them."""
        known = np.isfinite(curves)
        rows = np.flatnonzero(known.any(axis=2).all(axis=1))
        is_sparse = 2 * known.sum() < known.any(axis=2).sum() * curves.shape[2]

        def sample(values: int, most: int) -> np.ndarray:
            """Learning from more rows would cost time and change next to nothing."""
            if not len(rows):
                raise ValueError("There are no curves with values to learn the transform from.")
            size = min(most, max(values // max(curves[0].size, len(self.grid_)), 10))
            return curves[np.sort(np.random.default_rng(0).permutation(rows)[:size])]

        if self.gaps == "pace" or (self.gaps == "auto" and is_sparse):
            self.sparse_ = [
                SparseComponents.of(channel, self.source_, part_of(progress, 0, 0.2))
                for channel in _finite(sample(4_000_000, 1000)).swapaxes(0, 1)
            ]
        if self.smooth and self.width is None:
            grid = self.source_[self.kept_]
            piece = max(self._pieces(grid), key=lambda piece: len(grid[piece]))
            self.widths_ = [
                choose_width(channel[:, piece], grid[piece], part_of(progress, 0.2, 0.4))
                * float(np.ptp(grid[piece]) / np.ptp(grid))
                for channel in self._cropped(sample(40_000, 200)).swapaxes(0, 1)
            ]
        if self.msc:
            self.reference_ = self._corrected(sample(2_000_000, 20_000)).mean(axis=0)
        if self.align == "elastic":
            some, aligning = self._unaligned(sample(60_000, 300)), part_of(progress, 0.4, 0.8)
            self.template_ = learn_slopes(some, self.grid_, self.stiffness, aligning)
        elif self.align:
            some = self._unaligned(sample(400_000, 2000))
            self.template_ = learn_template(some, self.grid_, self.max_shift / 100)
        progress(0.8)
        if self.basis == "fpca":
            self._fit_components(self._aligned(sample(2_000_000, 20_000)))
        elif self.basis != "none":
            make = bases.bspline_basis if self.basis == "bspline" else bases.fourier_basis
            functions = make(self.grid_, min(self.functions or 15, len(self.grid_)))
            self.mean_ = np.zeros((self.shape_[0], len(self.grid_)))
            self.functions_ = [functions] * self.shape_[0]
        self.projectors_ = [bases.projector(each, self.grid_) for each in self.functions_]

    def _fit_components(self, curves: np.ndarray) -> None:
        self.mean_ = curves.mean(axis=0)
        for channel, centred in enumerate((curves - self.mean_).swapaxes(0, 1)):
            if self.sparse_ and not self._reshapes:  # completed curves vary less than true ones
                model = self.sparse_[channel]
                self.mean_[channel] = model.mean[self.kept_]
                centred = np.sqrt(model.variances)[:, None] * model.functions[:, self.kept_]
            functions, variances = bases.principal_components(centred, self.grid_)
            if self.functions:
                count = self.functions
            elif self.variance:
                count = bases.count_holding(variances, self.variance / 100)
            else:
                count = bases.count_components(variances, len(curves), len(self.grid_))
            self.functions_.append(functions[:count].copy())
            self.explained_.append(float(variances[:count].sum() / variances.sum()))

    def transform(self, X: ArrayLike, progress: Progress = no_progress) -> np.ndarray:
        """Apply the steps. Empty curves stay empty.

        Parameters
        ----------
        X : array of shape (rows, points) or (rows, channels, points)
        progress : callable, optional

        Returns
        -------
        array
            Curves on `grid_`, with channels if X has them; or (rows, points) of warps; or the
            coefficients of channel after channel.
        """
        check_is_fitted(self, "grid_")
        curves = as_curves(X)
        check_columns(self, X)
        if curves.shape[1:] != self.shape_:
            raise ValueError(
                f"X has {np.prod(curves.shape[1:])} features, but CurveTransform is expecting "
                f"{np.prod(self.shape_)} features as input: {self.shape_} channels and points."
            )
        self._check_size(len(curves))
        shape: tuple[int, ...] = (self.shape_[0], len(self.grid_))
        if self.gives_coefficients or self.warps:
            shape = (len(self.grid_) if self.warps else sum(map(len, self.functions_)),)
        result = np.empty((len(curves), *shape))
        step = 50_000 // (self.shape_[0] * max(self.shape_[1], len(self.grid_), 100)) + 1
        for row in range(0, len(curves), step):
            progress(row / len(curves))
            result[row : row + step] = self._transformed(curves[row : row + step])
        return result[:, 0] if result.ndim == 3 and np.asarray(X).ndim < 3 else result

    def _transformed(self, curves: np.ndarray) -> np.ndarray:
        empty = ~np.isfinite(curves).any(axis=2)
        if empty.any():
            curves = np.where(empty[..., None], 0, curves)
        if self.warps:
            warps = self._warps(self._unaligned(curves))
            return np.where(empty.all(axis=1, keepdims=True), np.nan, warps)
        curves = self._aligned(curves)
        curves[empty] = np.nan
        if not self.functions_:
            return curves
        centred = (curves - self.mean_).swapaxes(0, 1)
        coefficients = np.hstack(list(map(np.matmul, centred, self.projectors_)))
        return coefficients if self.coefficients else self.rebuilt(coefficients)

    def _cropped(self, curves: np.ndarray) -> np.ndarray:
        curves = _finite(curves)
        for channel, components in enumerate(self.sparse_):
            curves[:, channel] = components.complete(curves[:, channel])
        if self._reshapes or self.basis != "none":
            curves = bridge_gaps(curves, self.source_)
        whole = len(self.source_[self.kept_]) == len(self.source_)
        return curves if whole else curves[..., self.kept_]

    def _corrected(self, curves: np.ndarray) -> np.ndarray:
        """The steps before the scatter correction."""
        curves, grid = self._cropped(curves), self.source_[self.kept_]
        for values, width in zip(curves.swapaxes(0, 1), self.widths_, strict=True):
            for piece in self._pieces(grid) if width else ():
                own_width = width * np.ptp(grid) / (np.ptp(grid[piece]) or 1)
                values[:, piece] = smooth(values[:, piece], grid[piece], own_width)
            if self.baseline == "asymmetric":
                values -= corrections.asymmetric_baseline(values, grid, self.baseline_width / 100)
            elif self.baseline == "rubberband":
                values -= corrections.rubber_band(values, grid)
            elif self.baseline == "parabola":
                values -= corrections.parabola(values, grid)
        return curves

    def _unaligned(self, curves: np.ndarray) -> np.ndarray:
        """The steps before the alignment."""
        curves, grid = self._corrected(curves), self.source_[self.kept_]
        if self.reference_ is not None:
            curves = corrections.correct_scatter(curves, self.reference_)
        for piece in self._pieces(grid) if self.derivative else ():
            curves[..., piece] = derivative(curves[..., piece], grid[piece], self.derivative)
        if self.points:
            curves = resample(curves, grid, self.grid_, self.degree_)
        if self.center or self.scale:
            pieces = [self.grid_[piece] for piece in self._pieces(self.grid_)]
            curves = corrections.standardize(curves, pieces, self.center, self.scale)
        return curves

    def _warps(self, curves: np.ndarray) -> np.ndarray:
        assert self.template_ is not None
        if self.align == "elastic":
            return find_warps(curves, self.grid_, self.template_, self.stiffness)
        shifts = find_shifts(curves, self.grid_, self.template_, self.max_shift / 100)
        return self.grid_ + shifts[:, None]

    def _aligned(self, curves: np.ndarray) -> np.ndarray:
        curves = self._unaligned(curves)
        return warp(curves, self.grid_, self._warps(curves)) if self.align else curves

    def rebuilt(self, coefficients: np.ndarray) -> np.ndarray:
        """The curves, as (rows, channels, points), that `coefficients` stand for."""
        ends = np.cumsum([len(functions) for functions in self.functions_])
        parts = np.split(coefficients, ends[:-1], axis=1)
        return np.stack(list(map(np.matmul, parts, self.functions_)), axis=1) + self.mean_

    def summary(self) -> dict[str, str]:
        """What was done, step by step, in words."""
        grid = f"{len(self.grid_)} points, {self.grid_[0]:g} to {self.grid_[-1]:g}"
        if self.cut_start is not None:
            grid += ", without {:g} to {:g}".format(*self._cut)
        return {"Grid": grid} | self.changes()

    def changes(self) -> dict[str, str]:
        """The steps that change the values of curves, and not only their grid, in words."""
        steps = {}
        if self.sparse_:
            steps["Gaps"] = "filled from all curves (PACE)"
        if self.smooth:
            widths = ", ".join(f"{100 * width:.2g}%" for width in self.widths_)
            chosen = ", cross-validated" if self.width is None else ""
            steps["Smoothing"] = f"{widths} of the axis{chosen}"
        if self.baseline != "none":
            bends = f", {self.baseline_width:g}%" if self.baseline == "asymmetric" else ""
            steps["Baseline removed"] = BASELINES[self.baseline].lower() + bends
        if self.msc:
            steps["Scatter corrected"] = "MSC"
        if self.derivative:
            steps["Derivative"] = DERIVATIVES[self.derivative].lower()
        if self.center and self.scale:
            steps["Each curve"] = "centered and scaled (SNV)"
        elif self.center or self.scale:
            steps["Each curve"] = "centered" if self.center else "scaled"
        if self.align:
            shifted = f"by up to {self.max_shift:g}% of the axis"
            how = "elastic" if self.align == "elastic" else shifted
            steps["Warps" if self.warps else "Aligned"] = how
        if self.functions_ and not self.warps:
            counts = ", ".join(str(len(functions)) for functions in self.functions_)
            shares = ", ".join(f"{share:.2%}" for share in self.explained_)
            steps[BASES[self.basis]] = f"{counts} ({shares} of the variance)" if shares else counts
        return steps


def _finite(curves: np.ndarray) -> np.ndarray:
    """A copy in double precision, in which infinite values are gaps."""
    curves = curves.astype(float)
    curves[np.isinf(curves)] = np.nan
    return curves
