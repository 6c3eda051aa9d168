"""The rounds of LogitBoost: take in the features that fit the residuals, then refit them all."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from ...learners.base import Cases
from ...probabilities import softmax

PICKS = 200
FIRST_RIDGE, LAST_RIDGE = 1.0, 0.003
LEAST_CURVATURE = 0.02
GAINPOW = 0


@dataclass(frozen=True)
class Step:
    """The whole model after a round: its score is `slopes` on the `chosen` features, shifted."""

    chosen: np.ndarray
    slopes: np.ndarray
    intercepts: np.ndarray

    def scores(self, features: np.ndarray) -> np.ndarray:
        return self.slopes @ features[self.chosen] + self.intercepts[:, None]

    def sharpened(self, factor: float) -> "Step":
        return Step(self.chosen, self.slopes * factor, self.intercepts * factor)


def newton_rounds(
    features: np.ndarray, cases: Cases, allowed: np.ndarray, n_rounds: int
) -> Iterator[tuple[Step, np.ndarray]]:
    """Each round's model with its training scores. `features` has a column for each case."""
    weights = cases.weights / cases.weights.mean()
    members = cases.members
    picks = np.zeros(len(features))  # a feature that is picked again is penalised less
    prior = np.log(np.maximum(cases.shares, 0.1 / len(cases)))
    prior -= prior.mean()
    scores = np.repeat(prior[:, None], len(cases), axis=1)
    count = min(PICKS, np.count_nonzero(allowed))
    kernel = np.zeros((len(cases),) * 2, dtype=np.float32) if len(cases) < 1200 else None
    for done, ridge in enumerate(np.geomspace(LAST_RIDGE, FIRST_RIDGE, n_rounds)[::-1], 1):
        chances = softmax(scores)
        residuals = members - chances
        pull = (residuals * weights).astype(np.float32) @ features.T
        gains = np.where(allowed, np.einsum("ij,ij->j", pull, pull), -1)
        picked = np.argpartition(gains, -count)[-count:]
        picks[picked] += 1
        chosen = np.flatnonzero(picks)
        variances = picks[chosen] / picks.sum()

        # One curvature a curve, the largest over the classes, lets all classes share one solve.
        curvature = np.maximum(2 * (chances * (1 - chances)).max(axis=0), LEAST_CURVATURE)
        targets = scores - prior[:, None] + residuals / curvature
        masses = curvature * weights / ridge
        if kernel is not None:
            fresh = features[picked]
            kernel += fresh.T @ fresh
            system = kernel / picks.sum() + 1
            system.flat[:: len(system) + 1] += 1 / masses
            duals = _solve(system, targets.T).T
            slopes = duals.astype(np.float32) @ features[chosen].T * variances
            intercepts = duals.sum(axis=1)
            scores = targets - duals / masses + prior[:, None]
            yield Step(chosen, slopes.astype(np.float32), intercepts + prior), scores
        else:
            roots = np.sqrt(masses).astype(np.float32)
            design = np.vstack([features[chosen], np.ones_like(roots)])
            design *= roots
            system = (design @ design.T).astype(float)
            system.flat[:: len(system) + 1] += np.append(1 / variances, 1)
            solution = _solve(system, design @ (targets * roots).astype(np.float32).T).T
            step = Step(chosen, solution[:, :-1].astype(np.float32), solution[:, -1] + prior)
            scores = step.scores(features)
            yield step, scores


def _solve(system: np.ndarray, right: np.ndarray) -> np.ndarray:
    return lapack.dposv(system.T, right, overwrite_a=True, lower=True)[1]
