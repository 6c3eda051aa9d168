"""Scores of predicted numbers, however the predictions were made."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from .intervals import TAIL, Difference, Estimate, Statistic, mean_share, t_quantile


@dataclass
class ErrorScores:
    """`bias` is predicted less measured. `covered` is the share inside the prediction intervals."""

    rmse: Estimate
    mae: Estimate
    bias: Estimate
    r2: Estimate
    covered: Estimate = Estimate()
    width: float = np.nan


def score_numbers(
    measured: np.ndarray,
    predicted: np.ndarray,
    patients: np.ndarray,
    bounds: np.ndarray | None = None,
) -> ErrorScores:
    """`bounds` has a row for each prediction interval: its low and its high end."""
    errors = predicted - measured
    squares = Statistic.of_mean(errors**2, patients)
    spread = Statistic.of_mean((measured - measured.mean()) ** 2, patients)
    bias = Statistic.of_mean(errors, patients)
    scores = ErrorScores(
        rmse=Estimate(*np.sqrt([*_positive_mean(squares, 2)]).tolist()),
        mae=_positive_mean(Statistic.of_mean(np.abs(errors), patients), np.pi / 2 - 1),
        bias=Estimate(bias.value, bias.value - bias.reach, bias.value + bias.reach),
        r2=_explained(squares, spread),
    )
    if bounds is not None and not np.isnan(bounds).any():
        scores.covered = mean_share(
            (bounds[:, 0] <= measured) & (measured <= bounds[:, 1]), patients
        )
        scores.width = float(np.diff(bounds).mean())
    return scores


def _positive_mean(mean: Statistic, normal_spread: float) -> Estimate:
    """A gamma interval, which is skewed as such means are.

    A small cohort tends to miss the large errors, so the relative variance of one patient's value
    is taken to be at least `normal_spread`, which is that for normal errors.
    """
    if not mean.value:
        return Estimate(0, 0, 0)
    seen = (mean.heavy_tailed().reach / t_quantile(np.inf) / mean.value) ** 2
    shape = 1 / max(seen, normal_spread / mean.patients)
    low, high = mean.value * shape / gammaincinv(shape, [1 - TAIL, TAIL])
    return Estimate(mean.value, float(low), float(high))


def _explained(squares: Statistic, spread: Statistic) -> Estimate:
    """R squared, with an interval that is symmetric for the logarithm of the unexplained share."""
    if not spread.value:
        return Estimate()
    if not squares.value:
        return Estimate(1, 1, 1)
    left = squares.value / spread.value
    relative = squares.influence / squares.value - spread.influence / spread.value
    # The floor is the standard error for normal errors and values.
    least = 2 * np.sqrt(max(1 - left, 0) / squares.patients)
    seen = squares._replace(influence=relative).heavy_tailed().reach
    factor = np.exp(max(seen, t_quantile(squares.freedom) * least))
    return Estimate(1 - left, float(1 - left * factor), float(1 - left / factor))


def compare_errors(
    measured: np.ndarray, first: np.ndarray, second: np.ndarray, patients: np.ndarray
) -> Difference:
    """The first predictions' RMSE less the second's, paired and by patient."""
    one, other = (Statistic.of_mean((each - measured) ** 2, patients) for each in (first, second))
    # A difference of squares is the difference times the sum.
    total = np.sqrt(one.value) + np.sqrt(other.value) or 1
    gap = one.minus(other)
    return Difference(gap.difference / total, gap.low / total, gap.high / total, gap.p)
