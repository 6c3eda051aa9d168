"""Rounds that are each one Newton step, for classes and numbers."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack

from .rounds import Step, gains_of, pick
from .targets import Targets

FEW_CURVES = 1200  # up to here the system is solved over the curves, beyond it over the features


def newton_rounds(
    features: np.ndarray, targets: Targets, allowed: np.ndarray, ridges: np.ndarray
) -> Iterator[Step]:
    free, baseline = targets.free_scores(), targets.baseline()
    scores = np.zeros(targets.values.shape)
    regression = (_KernelRidge if len(targets) <= FEW_CURVES else _Ridge)(features)
    for ridge in ridges:
        predictions = targets.predictions(baseline + scores)
        residuals = free @ (targets.values - predictions)
        gains = gains_of(features, residuals * targets.weights).sum(axis=0) * allowed
        picked = pick(gains)
        regression.take_in(picked, gains[picked] / gains[picked].sum())
        # One curvature for each curve lets all classes share one solve.
        curvature = targets.shared_curvature(predictions)
        goals = free @ scores + residuals / curvature
        step = regression.fit(goals, curvature * targets.weights[0] / ridge)
        scores = free.T @ step.scores
        yield Step(step.chosen, free.T @ step.slopes, step.intercepts @ free, scores)


class _Ridge:
    """Weighted ridge regression, in which each slope has a prior variance of its own."""

    def __init__(self, features: np.ndarray) -> None:
        self.features, self.rounds = features, 0
        self.variances = np.zeros(len(features), dtype=np.float32)  # summed over the rounds

    def take_in(self, picked: np.ndarray, shares: np.ndarray) -> None:
        self.variances[picked] += shares
        self.rounds += 1

    def fit(self, goals: np.ndarray, weights: np.ndarray) -> Step:
        chosen, learned = np.flatnonzero(self.variances), np.flatnonzero(weights)
        roots = np.sqrt(weights[learned]).astype(np.float32)
        design = np.ones((len(chosen) + 1, len(learned)), dtype=np.float32)
        for row, feature in zip(design, chosen, strict=False):  # with no second copy
            self.features[feature].take(learned, out=row, mode="clip")
        design *= roots
        penalties = np.append(self.rounds / self.variances[chosen].astype(float), 1)
        right = design @ (goals[:, learned] * roots).astype(np.float32).T
        solution = _solve(design @ design.T, penalties, right).T
        slopes = np.zeros((len(goals), len(self.features)), dtype=np.float32)
        slopes[:, chosen], intercepts = solution[:, :-1], solution[:, -1]
        return Step(
            chosen, slopes[:, chosen], intercepts, slopes @ self.features + intercepts[:, None]
        )


class _KernelRidge(_Ridge):
    """The same fit through the kernel matrix of the curves, which each round only adds to."""

    def __init__(self, features: np.ndarray) -> None:
        super().__init__(features)
        self.kernel = np.zeros((features.shape[1],) * 2, dtype=np.float32)

    def take_in(self, picked: np.ndarray, shares: np.ndarray) -> None:
        super().take_in(picked, shares)
        fresh = self.features[picked] * np.sqrt(shares)[:, None]
        self.kernel += fresh.T @ fresh
        self.kernel += 1

    def fit(self, goals: np.ndarray, weights: np.ndarray) -> Step:
        chosen, learned = np.flatnonzero(self.variances), np.flatnonzero(weights)
        penalties = self.rounds / np.maximum(weights[learned], 1e-15)
        duals = np.zeros(goals.shape, dtype=np.float32)
        kernel = self.kernel[learned].take(learned, axis=1)
        duals[:, learned] = _solve(kernel, penalties, goals[:, learned].T).T
        slopes = duals @ self.features[chosen].T * self.variances[chosen]
        intercepts = self.rounds * duals.sum(axis=1, dtype=float)
        return Step(chosen, slopes, intercepts, duals @ self.kernel)


def _solve(gram: np.ndarray, penalties: np.ndarray, right: np.ndarray) -> np.ndarray:
    system = gram.astype(float)
    system.flat[:: len(system) + 1] += penalties
    _, solution, failed = lapack.dposv(system.T, right, lower=True, overwrite_a=True)
    # Rounding in the Gram matrix can outweigh a very small penalty.
    return _solve(gram, 10 * penalties, right) if failed else solution
