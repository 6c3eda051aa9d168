"""What a booster learns: one class of several, several diagnoses, or a number.

Scores have a row for each output and a column for each curve. Outputs that share a loss, as the
classes do, form a group; each diagnosis is a group of its own.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.linalg import helmert
from scipy.special import expit, log_softmax, softmax

from ...rows import LabelledRows, winners
from ...validation.calibration import fit_calibration

INTERCEPT_PATIENTS = 200  # with so many in each class, the intercepts are calibrated too
STRATA = 5  # of a number


@dataclass(frozen=True)
class Targets:
    values: np.ndarray  # (outputs, curves)
    weights: np.ndarray  # (groups, curves); 0 where the answer is unknown or held out
    patients: np.ndarray

    def __len__(self) -> int:
        return len(self.patients)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.values[:, rows], self.weights[:, rows], self.patients[rows])

    def weighted(self, factors: np.ndarray) -> Self:
        """With the weights multiplied by `factors`, and then 1 on average where they are not 0."""
        weights = self.weights * factors
        counts = np.count_nonzero(weights, axis=1)[:, None]
        totals = weights.sum(axis=1, keepdims=True)
        return replace(self, weights=weights / np.where(totals > 0, totals, 1) * counts)

    @property
    def row_weights(self) -> np.ndarray:
        return self.weights.mean(axis=0)

    @property
    def curves_per_patient(self) -> float:
        return len(self) / len(np.unique(self.patients))

    def mean(self, values: np.ndarray) -> np.ndarray:
        """The weighted mean of each row of `values`, as a column."""
        totals = self.weights.sum(axis=1, keepdims=True)
        return (values * self.weights).sum(axis=-1, keepdims=True) / np.where(totals > 0, totals, 1)

    def by_group(self, values: np.ndarray) -> np.ndarray:
        """Sum the outputs of each group."""
        return values.sum(axis=0, keepdims=True) if len(self.weights) == 1 else values

    def labelled(self, diagnosis: int | None = None) -> LabelledRows:
        """The curves in their strata, or by whether they have one diagnosis."""
        if diagnosis is None:
            classes, weights = self.strata(), self.row_weights
        else:
            classes, weights = self.values[diagnosis], self.weights[diagnosis]
        kinds, codes = np.unique(classes, return_inverse=True)
        weights = np.maximum(weights, 1e-30)
        return LabelledRows(np.arange(len(self)), codes, weights, self.patients, len(kinds))

    def pull(self, scores: np.ndarray) -> np.ndarray:
        """Minus the gradient of the loss."""
        return (self.values - self.predictions(scores)) * self.weights

    def squared_errors(self, scores: np.ndarray) -> np.ndarray:
        """For each curve. Of probabilities, this is the Brier score."""
        squared = (self.values - self.predictions(scores)) ** 2
        return (squared * (self.weights > 0)).sum(axis=0)

    def dispersion(self, candidates: np.ndarray) -> float:
        """The unit in which to compare the losses of several candidates' scores."""
        return 1.0

    def strata(self) -> np.ndarray:
        """A class for each curve."""
        raise NotImplementedError

    def baseline(self) -> np.ndarray:
        """The best scores that ignore the curve, as a column."""
        raise NotImplementedError

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def loss(self, scores: np.ndarray) -> np.ndarray:
        """(groups, curves): minus the log likelihood."""
        raise NotImplementedError

    def error(self, scores: np.ndarray) -> float:
        """What the learning curve shows."""
        raise NotImplementedError

    def calibration(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A factor and an intercept for each output, as columns, that suit held-out scores."""
        raise NotImplementedError

    def free_scores(self) -> np.ndarray:
        """An orthonormal row for each direction in which the scores can change the predictions."""
        return np.eye(len(self.values))

    def shared_curvature(self, predictions: np.ndarray) -> np.ndarray:
        """For each curve, a bound on the curvature in any direction."""
        raise NotImplementedError


class Classes(Targets):
    """`values` marks each curve's class, and the scores go through the softmax."""

    def strata(self) -> np.ndarray:
        return winners(self.values).astype(int)

    def baseline(self) -> np.ndarray:
        return np.log(np.maximum(self.mean(self.values), 0.1 / len(self)))

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores, axis=0)

    def loss(self, scores: np.ndarray) -> np.ndarray:
        return -self.by_group(self.values * log_softmax(scores, axis=0))

    def error(self, scores: np.ndarray) -> float:
        return self.mean(winners(scores) != self.strata()).item()

    def calibration(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        enough = self.values.sum(axis=1).min() / self.curves_per_patient >= INTERCEPT_PATIENTS
        factor, intercepts = fit_calibration(scores, self.strata(), self.weights[0], enough)
        return np.full((len(scores), 1), factor), intercepts[:, None]

    def free_scores(self) -> np.ndarray:
        return helmert(len(self.values))

    def shared_curvature(self, predictions: np.ndarray) -> np.ndarray:
        # With no floor, one mislabelled curve would throw the step.
        return np.maximum(2 * (predictions * (1 - predictions)).max(axis=0), 0.06)


class Diagnoses(Targets):
    """`values` says which diagnoses each curve has, and each score is the log odds of one."""

    def strata(self) -> np.ndarray:
        """Each curve's rarest diagnosis, or -1."""
        counts = self.values.sum(axis=1, keepdims=True)
        rarest = np.where(self.values > 0, counts, np.inf).argmin(axis=0)
        return np.where(self.values.any(axis=0), rarest, -1)

    def baseline(self) -> np.ndarray:
        least = 0.1 / len(self)
        shares = self.mean(self.values).clip(least, 1 - least)
        return np.log(shares / (1 - shares))

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        return expit(scores)

    def loss(self, scores: np.ndarray) -> np.ndarray:
        return np.maximum(scores, 0) + np.log1p(np.exp(-np.abs(scores))) - self.values * scores

    def error(self, scores: np.ndarray) -> float:
        return float(self.mean((scores > 0) != self.values).mean())

    def calibration(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        factors, intercepts = np.zeros((len(scores), 1)), self.baseline()
        for output, (score, weights) in enumerate(zip(scores, self.weights, strict=True)):
            known = weights > 0
            truth = self.values[output, known].astype(int)
            if truth.any() and not truth.all():
                both = np.outer([0, 1], score[known])
                factors[output], (without, having) = fit_calibration(both, truth, weights[known])
                intercepts[output] = having - without
        return factors, intercepts


class Numbers(Targets):
    """`values` is one standardized row, and the score is the prediction."""

    def strata(self) -> np.ndarray:
        edges = np.quantile(self.values[0], np.arange(1, STRATA) / STRATA)
        return np.searchsorted(edges, self.values[0])

    def baseline(self) -> np.ndarray:
        return self.mean(self.values)

    def predictions(self, scores: np.ndarray) -> np.ndarray:
        return scores

    def loss(self, scores: np.ndarray) -> np.ndarray:
        return (self.values - scores) ** 2 / 2

    def error(self, scores: np.ndarray) -> float:
        return self.mean((self.values - scores) ** 2).item() ** 0.5

    def calibration(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Least squares, which may shrink the scores but hardly stretch them."""
        centred = scores - self.mean(scores)
        factor = (self.mean(centred * self.values) / (self.mean(centred**2) + 1e-12)).clip(0, 1.25)
        return factor, self.mean(self.values - factor * scores)

    def dispersion(self, candidates: np.ndarray) -> float:
        """The best one's mean squared error."""
        calibrations = zip(candidates, map(self.calibration, candidates), strict=True)
        return min(self.error(a * scores + b) for scores, (a, b) in calibrations) ** 2 + 1e-9

    def shared_curvature(self, predictions: np.ndarray) -> np.ndarray:
        return np.ones(len(self))
