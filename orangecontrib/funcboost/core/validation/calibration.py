"""A scale, and an intercept for each class, that turn scores into honest probabilities."""

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import softmax

# Scores that held-out rows show to be useless keep their order but hardly move a probability.
LEAST_SCALE, MOST_SCALE = 1e-3, 1e3


def fit_calibration(
    scores: np.ndarray, truth: np.ndarray, weights: np.ndarray, intercepts: bool = True
) -> tuple[float, np.ndarray]:
    """The scale and intercepts of least log loss, for held-out scores of shape (classes, rows).

    With `intercepts` every class must have a row. Without, they are zero, so the likeliest class
    stays the same.
    """
    weights = weights / weights.mean()
    counts = np.bincount(truth, weights, len(scores))
    centers = scores @ weights / weights.sum() if intercepts else np.zeros(len(scores))
    scores = scores - centers[:, None]
    own = scores[truth, np.arange(len(truth))]
    rivals = np.where(np.arange(len(scores))[:, None] == truth, -np.inf, scores).max(axis=0)
    margins = np.abs(own - rivals)
    if not margins.any():
        return 0.0, np.log(counts) if intercepts else centers
    unit = np.median(margins[margins > 0])
    scores = scores / unit
    # One imaginary mistake of typical size keeps the scale finite when there are no real ones.
    earned = own @ weights / unit - 1
    if not intercepts:
        return _best_scale(scores, earned, weights) / unit, centers
    scale, *others = _best_scale_and_intercepts(scores, earned, counts, weights)
    return scale / unit, np.r_[0, others] - scale / unit * centers


def _best_scale(scores: np.ndarray, earned: float, weights: np.ndarray) -> float:
    """At the least loss, the score that the probabilities expect is the one that was `earned`."""

    def surplus(log_scale: float) -> float:
        probabilities = softmax(np.exp(log_scale) * scores, axis=0)
        return (probabilities * scores).sum(axis=0) @ weights - earned

    low, high = np.log([LEAST_SCALE, MOST_SCALE])
    if surplus(low) >= 0:
        return LEAST_SCALE
    return float(np.exp(brentq(surplus, low, high, xtol=1e-4))) if surplus(high) > 0 else MOST_SCALE


def _best_scale_and_intercepts(
    scores: np.ndarray, earned: float, counts: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The scale, then the intercepts of all classes but the first."""
    observed = np.r_[earned, counts[1:]]

    def logits(point: np.ndarray) -> np.ndarray:
        return point[0] * scores + np.r_[0, point[1:]][:, None]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        values = logits(point)
        probabilities = softmax(values, axis=0)
        log_sums = values.max(axis=0) - np.log(probabilities.max(axis=0))
        expected = np.vstack([(probabilities * scores).sum(axis=0), probabilities[1:]]) @ weights
        return log_sums @ weights - point @ observed, expected - observed

    def curvature(point: np.ndarray) -> np.ndarray:
        probabilities = softmax(logits(point), axis=0)
        moments = probabilities * scores
        slopes = np.vstack([moments.sum(axis=0), probabilities[1:]])
        second = np.diag(np.vstack([(moments * scores).sum(axis=0), probabilities[1:]]) @ weights)
        second[0, 1:] = second[1:, 0] = moments[1:] @ weights
        return second - (slopes * weights) @ slopes.T

    start = np.r_[LEAST_SCALE, np.log(counts[1:] / counts[0])]
    if loss(start)[1][0] >= 0:
        return start
    return minimize(loss, start, jac=True, hess=curvature, method="trust-exact").x
