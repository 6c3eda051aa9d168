"""The rounds of LogitBoost: take in the features that fit the residuals, then refit them all.

Refitting makes the boosting totally corrective, so a few rounds do the work of hundreds.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import helmert, lapack
from scipy.special import softmax

from ...rows import LabelledRows

PICKS = 300
FIRST_RIDGE, LAST_RIDGE = 2.0, 0.002
LEAST_CURVATURE = 0.02  # or one mislabelled curve would throw the step
FEW_CASES = 1000  # up to here the system is solved over the cases, beyond it over the features


@dataclass(frozen=True)
class Step:
    """The whole model after a round: a row of `slopes` on all the features for each class."""

    slopes: np.ndarray
    intercepts: np.ndarray

    def scores(self, features: np.ndarray) -> np.ndarray:
        return self.slopes @ features + self.intercepts[:, None]

    def sharpened(self, factor: float) -> "Step":
        return Step(self.slopes * factor, self.intercepts * factor)


def newton_rounds(
    features: np.ndarray, labelled: LabelledRows, allowed: np.ndarray, n_rounds: int
) -> Iterator[tuple[Step, np.ndarray]]:
    """Each round's model with its scores. `features` has a column for each case.

    A case with no weight is scored but not learned from, which spares a fold a copy of them.
    """
    learned = np.count_nonzero(labelled.weights)
    weights, members = labelled.weights * learned / labelled.weights.sum(), labelled.members
    prior = np.log(np.maximum(labelled.shares, 0.1 / learned))
    scores = np.repeat(prior[:, None], len(labelled), axis=1)
    model = (_RidgeByCases if len(labelled) <= FEW_CASES else _Ridge)(features)
    count = min(PICKS, len(features))
    # Scores sum to zero over the classes, so one row fewer is fitted: with two classes, half.
    contrasts = helmert(labelled.n_classes).astype(np.float32)
    for ridge in np.geomspace(LAST_RIDGE, FIRST_RIDGE, n_rounds)[::-1]:
        probabilities = softmax(scores, axis=-2)
        residuals = members - probabilities
        pull = contrasts @ residuals * weights
        pull = (pull / (np.abs(pull).max() or 1)).astype(np.float32) @ features.T
        gains = np.einsum("ij,ij->j", pull, pull) * allowed
        picked = np.argpartition(gains, -count)[-count:]
        model.take_in(picked, gains[picked] / (gains[picked].sum() or 1))
        # One curvature a curve, the largest over the classes, lets all classes share one solve.
        curvature = np.maximum(
            2 * (probabilities * (1 - probabilities)).max(axis=0), LEAST_CURVATURE
        )
        targets = scores - prior[:, None] + residuals / curvature
        step, fitted = model.fit(contrasts @ targets, curvature * weights / ridge)
        scores = contrasts.T @ fitted + prior[:, None]
        yield Step(np.dot(contrasts.T, step.slopes), step.intercepts @ contrasts + prior), scores


class _Ridge:
    """Weighted ridge regression. The more a feature has gained, the less it is penalised."""

    def __init__(self, features: np.ndarray) -> None:
        self.features = features
        self.gains = np.zeros(len(features), dtype=np.float32)
        self.rounds = 0

    def take_in(self, picked: np.ndarray, gains: np.ndarray) -> None:
        self.gains[picked] += gains
        self.rounds += 1

    def fit(self, targets: np.ndarray, masses: np.ndarray) -> tuple[Step, np.ndarray]:
        chosen, roots = np.flatnonzero(self.gains), np.sqrt(masses).astype(np.float32)
        design = np.empty((len(chosen) + 1, len(roots)), dtype=np.float32)
        for row, feature in zip(design, chosen, strict=False):  # with no second copy
            np.multiply(self.features[feature], roots, out=row)
        design[-1] = roots
        penalties = np.append(self.rounds / self.gains[chosen].astype(float), 1)
        right = design @ (targets * roots).astype(np.float32).T
        solution = _solve(design @ design.T, penalties, right).T
        slopes = np.zeros((len(targets), len(self.features)), dtype=np.float32)
        slopes[:, chosen] = solution[:, :-1]
        step = Step(slopes, solution[:, -1])
        return step, step.scores(self.features)


class _RidgeByCases(_Ridge):
    """The same fit through the products of the cases, which each round only adds to."""

    def __init__(self, features: np.ndarray) -> None:
        super().__init__(features)
        self.products = np.zeros((features.shape[1],) * 2, dtype=np.float32)

    def take_in(self, picked: np.ndarray, gains: np.ndarray) -> None:
        super().take_in(picked, gains)
        fresh = self.features[picked] * np.sqrt(gains)[:, None]
        self.products += fresh.T @ fresh + 1

    def fit(self, targets: np.ndarray, masses: np.ndarray) -> tuple[Step, np.ndarray]:
        duals = _solve(self.products, self.rounds / np.maximum(masses, 1e-15), targets.T).T
        slopes = duals.astype(np.float32) @ self.features.T * self.gains
        intercepts = duals.sum(axis=1) * self.rounds
        return Step(slopes, intercepts), duals @ self.products


def _solve(products: np.ndarray, penalties: np.ndarray, right: np.ndarray) -> np.ndarray:
    system = products.astype(float)
    system.flat[:: len(system) + 1] += penalties
    _, solution, failed = lapack.dposv(system.T, right, lower=True, overwrite_a=True)
    # Rounding in the products can outweigh a very small penalty.
    return _solve(products, 10 * penalties, right) if failed else solution
