"""Linear terms: ridge regression on the curve's points, which finds small spectral contrasts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ....saved import Stored
from ...curves.views import CurveSample
from ..terms import WindowTerms
from .bins import Bins, locate_bins, measure_bins
from .sums import Sum, standardize
from .targets import Targets

RIDGES = np.geomspace(1, 1e-9, 19)  # as shares of the summed variance of the points


@dataclass(frozen=True, eq=False)
class LinearTerms(Stored):
    """Slopes on the bins of all channels.

    Neighboring bins have large slopes that nearly cancel, so a slope times its own bin says little.
    Instead each bin is credited with a fixed share of the sum.
    """

    bins: list[Bins]
    centre: np.ndarray
    slopes: np.ndarray  # (outputs, bins)
    shares: np.ndarray  # the same

    def scores(self, sample: CurveSample, extra: np.ndarray) -> np.ndarray:
        return self.slopes @ (measure_bins(self.bins, sample) - self.centre)

    def scaled(self, factors: np.ndarray) -> "LinearTerms":
        return replace(self, slopes=self.slopes * factors[:, None])

    def window_terms(
        self, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray
    ) -> Iterator[WindowTerms]:
        return locate_bins(self.bins, self.shares.T @ (self.scores(sample, extra) * contrasts))

    def add_column_terms(
        self, parts: np.ndarray, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray
    ) -> None:
        pass


@dataclass(frozen=True)
class LinearFit:
    """The curves or their derivative, with the ridge that does best on held-out curves."""

    models: dict[int | None, Sum]
    scores: np.ndarray  # of held-out curves
    name = "linear terms"
    expected_share = 0.0

    @classmethod
    def of(
        cls, sample: CurveSample, bins: list[Bins], targets: Targets, folds: list[np.ndarray]
    ) -> "LinearFit":
        points = measure_bins(bins, sample)
        centre, scale = standardize(points)
        # Few curves span fewer dimensions than they have bins, and working in those is faster.
        basis = np.eye(len(points))
        if len(points) > sample.size:
            basis, points = np.linalg.qr(points)
        # An unknown answer counts as the mean, so that all outputs share one solve.
        goals = (targets.values - targets.mean(targets.values)) * (targets.weights > 0)
        weights = targets.row_weights
        paths = {fold: _Path(points, goals, weights * ~held) for fold, held in enumerate(folds)}
        errors = np.sum([paths[fold].errors(held, weights) for fold, held in enumerate(folds)], 0)
        ridges = RIDGES[np.argmin([targets.by_group(each) for each in errors], axis=0)]
        scores, models = np.zeros(goals.shape), {}
        for fold, path in [*paths.items(), (None, _Path(points, goals, weights))]:
            slopes, intercepts, covariances = path.solution(ridges)
            if fold is not None:
                scores[:, folds[fold]] = slopes @ points[:, folds[fold]] + intercepts
            slopes, covariances = slopes @ basis.T, covariances @ basis.T
            shares = np.abs(slopes * covariances) + 1e-30  # after Pratt's measure of importance
            shares /= shares.sum(axis=1, keepdims=True)
            terms = LinearTerms(bins, centre, slopes * scale.T, shares)
            models[fold] = Sum([terms], intercepts[:, 0])
        return cls(models, scores)

    def model(self, fold: int | None) -> Sum:
        return self.models[fold]


class _Path:
    """Weighted ridge regression for any ridge, from one eigendecomposition."""

    def __init__(self, points: np.ndarray, goals: np.ndarray, weights: np.ndarray) -> None:
        self.points, self.goals, weights = points, goals, weights / weights.sum()
        self.centre, self.level = points @ weights[:, None], goals @ weights[:, None]
        centred = points - self.centre
        centred *= np.sqrt(weights)
        variances, self.axes = np.linalg.eigh(centred @ centred.T)
        self.variances, self.total = variances.clip(0), variances.sum() + 1e-12
        self.covariances = goals * np.sqrt(weights) @ centred.T @ self.axes

    def errors(self, held: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(ridges, outputs, 1): the summed squared errors of these curves."""
        rotated = self.axes.T @ (self.points[:, held] - self.centre)
        goals = self.goals[:, held] - self.level
        fitted = (self._along_axes(ridge) @ rotated for ridge in RIDGES)
        return np.array([(goals - each) ** 2 @ weights[held, None] for each in fitted])

    def solution(self, ridges: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Slopes, intercepts, and the covariances of the points with the fitted values.

        `ridges` is a column, with one for each output or one for all.
        """
        along_axes = self._along_axes(ridges)
        slopes, covariances = np.array([along_axes, along_axes * self.variances]) @ self.axes.T
        return slopes, self.level - slopes @ self.centre, covariances

    def _along_axes(self, ridges: np.ndarray) -> np.ndarray:
        return self.covariances / (self.variances + ridges * self.total)
