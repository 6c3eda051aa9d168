"""Linear terms: ridge regression on the curve's points, which finds small spectral contrasts."""

from dataclasses import dataclass

import numpy as np

from ...curves.views import CurveSample
from .bins import Bins
from .sums import Sum, Summand, Terms, standardize
from .targets import Targets

RIDGES = np.geomspace(1, 1e-9, 19)  # as shares of the summed variance of the points


@dataclass(frozen=True)
class LinearFit:
    """The curves or their derivative, with the ridge that does best on held-out curves."""

    bins: list[Bins]
    scaling: list[tuple[np.ndarray, np.ndarray]]
    slopes: dict[int | None, np.ndarray]  # without each fold: (outputs, points + 1)
    scores: np.ndarray  # of held-out curves
    name = "linear terms"
    expected_share = 0.0

    @classmethod
    def of(
        cls, sample: CurveSample, order: int, targets: Targets, folds: list[np.ndarray]
    ) -> "LinearFit":
        bins = Bins.of_each_channel(sample, order)
        values = [each.measure(sample) for each in bins]
        scaling = [standardize(each) for each in values]
        points, basis = np.concatenate(values, axis=1)[0], None
        if len(points) > sample.size:  # the curves span fewer dimensions, which is faster
            basis, points = np.linalg.qr(points)
        # An unknown answer counts as the mean, so that all outputs share one solve.
        goals = (targets.values - targets.mean(targets.values)) * (targets.weights > 0)
        weights = targets.row_weights
        paths = {fold: _Path(points, goals, weights * ~held) for fold, held in enumerate(folds)}
        errors = np.sum([paths[fold].errors(held, weights) for fold, held in enumerate(folds)], 0)
        ridges = RIDGES[np.argmin([targets.by_group(each) for each in errors], axis=0)]
        scores, slopes = np.zeros(goals.shape), {}
        for fold, path in [*paths.items(), (None, _Path(points, goals, weights))]:
            own, intercepts = path.solution(ridges)
            if fold is not None:
                scores[:, folds[fold]] = own @ points[:, folds[fold]] + intercepts
            slopes[fold] = np.hstack([own if basis is None else own @ basis.T, intercepts])
        return cls(bins, scaling, slopes, scores)

    def model(self, fold: int | None) -> Sum:
        by_channel = np.split(self.slopes[fold][:, None, :-1], len(self.bins), axis=2)
        terms: list[Summand] = [
            Terms(bins, *scaling, slopes, squashed=False)
            for bins, scaling, slopes in zip(self.bins, self.scaling, by_channel, strict=True)
        ]
        return Sum(terms, self.slopes[fold][:, -1])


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

    def solution(self, ridges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Slopes and intercepts, given a column with a ridge for each output or one for all."""
        slopes = self._along_axes(ridges) @ self.axes.T
        return slopes, self.level - slopes @ self.centre

    def _along_axes(self, ridges: np.ndarray) -> np.ndarray:
        return self.covariances / (self.variances + ridges * self.total)
