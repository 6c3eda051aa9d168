"""One scale and an intercept a class, which turn scores into honest probabilities."""

import numpy as np
from scipy.optimize import minimize

from ..probabilities import softmax

# Scores that held-out rows show to be useless keep their order but hardly move a probability.
LEAST_SCALE = 1e-3


def fit_calibration(
    scores: np.ndarray, truth: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The scale and intercepts of least log loss, for held-out scores of shape (classes, rows).

    The weights should sum to the number of rows. Every class must have a row.
    """
    counts = np.bincount(truth, weights, len(scores))
    centers = scores @ weights / weights.sum()
    scores = scores - centers[:, None]
    own = scores[truth, np.arange(len(truth))]
    rivals = np.where(np.arange(len(scores))[:, None] == truth, -np.inf, scores).max(axis=0)
    margins = np.abs(own - rivals)
    if not margins.any():
        return 0, np.log(counts)
    unit = np.median(margins[margins > 0])
    scores, own = scores / unit, own / unit
    # One imaginary mistake of typical size keeps the scale finite when there are no real ones.
    observed = np.r_[own @ weights - 1, counts[1:]]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        logits = point[0] * scores + np.r_[0, point[1:]][:, None]
        top = logits.max(axis=0)
        chances = softmax(logits)
        expected = np.r_[(chances * scores).sum(axis=0) @ weights, chances[1:] @ weights]
        return (top - np.log(chances.max(axis=0))) @ weights - point @ observed, expected - observed

    def curvature(point: np.ndarray) -> np.ndarray:
        chances = softmax(point[0] * scores + np.r_[0, point[1:]][:, None])
        slopes = np.vstack([(chances * scores).sum(axis=0), chances[1:]])
        second = np.diag(np.r_[(chances * scores**2).sum(axis=0) @ weights, chances[1:] @ weights])
        second[0, 1:] = second[1:, 0] = (chances * scores)[1:] @ weights
        return second - (slopes * weights) @ slopes.T

    start = np.r_[LEAST_SCALE, np.log(counts[1:] / counts[0])]
    best = start
    if loss(start)[1][0] < 0:
        best = minimize(loss, start, jac=True, hess=curvature, method="trust-exact").x
    scale = best[0] / unit
    return scale, np.r_[0, best[1:]] - scale * centers
