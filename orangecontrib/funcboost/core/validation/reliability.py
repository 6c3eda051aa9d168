"""Whether probabilities mean what they say, and whether acting on them pays."""

import numpy as np
from scipy.special import expit, log_expit

from .intervals import Estimate, Statistic, effective_patients, mean_share, t_quantile
from .thresholds import log_odds

# Beyond odds of a million to one, a few sure mistakes would decide the slope alone.
SUREST = np.log(1e6)
CLOSE = 1e-3  # a Newton step this small leaves an error of about its square


def fit_logistic(
    design: np.ndarray, positive: np.ndarray, offset: np.ndarray | float = 0, ridge: float = 1e-9
) -> np.ndarray:
    """Coefficients by Newton's method. scikit-learn's logistic regression takes no offset."""
    signs, penalty = np.where(positive, 1, -1), ridge * np.eye(design.shape[1])

    def merit(point: np.ndarray) -> float:
        return log_expit(signs * (offset + design @ point)).sum() - point @ penalty @ point / 2

    point = np.zeros(design.shape[1])
    reached = merit(point)
    for _ in range(100):
        fitted = expit(offset + design @ point)
        curvature = (design.T * (fitted * (1 - fitted))) @ design + penalty
        step = np.linalg.solve(curvature, design.T @ (positive - fitted) - penalty @ point)
        while np.abs(step).max() > CLOSE and (further := merit(point + step)) < reached:
            step /= 2
        point = point + step
        if np.abs(step).max() <= CLOSE:
            break
        reached = further
    return point


def calibration_line(
    probabilities: np.ndarray, positive: np.ndarray, patients: np.ndarray
) -> tuple[Estimate, Estimate]:
    """The calibration slope, ideally 1, and the intercept at a slope of 1, ideally 0."""
    scores = log_odds(probabilities).clip(-SUREST, SUREST)
    ones = np.ones((len(scores), 1))
    intercept = _last_coefficient(ones, scores, positive, patients)
    highs, lows = scores[positive], scores[~positive]
    if highs.min() >= lows.max() or highs.max() <= lows.min():  # no finite slope fits best
        return Estimate(), intercept
    design = np.column_stack([ones, scores - scores.mean()])
    return _last_coefficient(design, 0, positive, patients), intercept


def _last_coefficient(
    design: np.ndarray, offset: np.ndarray | float, positive: np.ndarray, patients: np.ndarray
) -> Estimate:
    point = fit_logistic(design, positive, offset)
    fitted = expit(offset + design @ point)
    gradients, curvatures = (
        np.zeros((patients.max() + 1, *shape)) for shape in (point.shape, point.shape * 2)
    )
    np.add.at(gradients, patients, design * (positive - fitted)[:, None])
    np.add.at(
        curvatures, patients, np.einsum("i,ij,ik->ijk", fitted * (1 - fitted), design, design)
    )
    curvature = curvatures.sum(axis=0) + 1e-9 * np.eye(len(point))
    # A patient's influence is the Newton step that leaving them out would take.
    influence = np.linalg.solve(curvature - curvatures, gradients[..., None])[:, -1, 0]
    count = effective_patients(patients)
    seen = Statistic(point[-1], influence, count, count - len(point)).heavy_tailed().reach
    # That variance is itself unsure in a small cohort, so the model's own is its floor.
    reach = max(seen, t_quantile(np.inf) * np.sqrt(np.linalg.inv(curvature)[-1, -1]))
    return Estimate(float(point[-1]), float(point[-1] - reach), float(point[-1] + reach))


def calibration_curve(
    probabilities: np.ndarray, positive: np.ndarray, patients: np.ndarray
) -> list[tuple[float, Estimate]]:
    """The mean probability and the observed share, in up to ten groups of like probability."""
    groups = int(np.clip(min(positive.sum(), (~positive).sum()) // 5, 3, 10))
    # Groups of equal size would put all of a rare disease in the last. Each of these expects
    # an equal share of the variance, so each is about as informative.
    ranked = np.sort(probabilities)
    variance = np.cumsum(ranked * (1 - ranked) + 0.01)
    edges = ranked[variance.searchsorted(variance[-1] * np.arange(1, groups) / groups)]
    group = edges.searchsorted(probabilities)
    return [
        (float(probabilities[rows].mean()), mean_share(positive[rows], patients[rows]))
        for rows in group == np.unique(group)[:, None]
    ]


def net_benefit(probabilities: np.ndarray, positive: np.ndarray, risks: np.ndarray) -> np.ndarray:
    """Vickers and Elkin's gain for each case, from acting on those at or above each risk."""
    found, false = (
        side.sum() - np.sort(probabilities[side]).searchsorted(risks)
        for side in (positive, ~positive)
    )
    return (found - false * risks / (1 - risks)) / len(positive)
