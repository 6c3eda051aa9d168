"""The rounds of boosting: take in the features that fit the residuals, then refit them all.

Refitting makes the boosting totally corrective, so a few rounds do the work of hundreds. The more a
feature has gained, the less it is penalised, and the penalty falls from round to round.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from .targets import Diagnoses, Targets

PICKS = 300
FIRST_RIDGE, LAST_RIDGE = 0.8, 0.0008
GROWING_FROM = 500  # curves, from which the last ridge grows with them
FEW_CURVES = 1000  # up to here a round is one exact Newton step
DESCENTS = 10  # steps of conjugate gradients in a round
EVEN_SHARE = 0.2  # of each output's prior variance, which all features in use share evenly
MOST_CHANGE = 4  # of any score in one step


class Step(NamedTuple):
    """The whole model after a round, less the baseline."""

    chosen: np.ndarray  # the features in use
    slopes: np.ndarray  # (outputs, chosen)
    intercepts: np.ndarray
    scores: np.ndarray  # (outputs, curves)


def boost(
    features: np.ndarray, targets: Targets, allowed: np.ndarray, n_rounds: int
) -> Iterator[Step]:
    """Each round's model. `features` has a column for each curve.

    A curve with no weight is scored but not learned from, which spares a fold a copy of them.
    """
    size = len(targets)
    ridges = np.geomspace(LAST_RIDGE * max(1, size / GROWING_FROM), FIRST_RIDGE, n_rounds)[::-1]
    # Diagnoses differ too much in how common they are to share Newton's curvature.
    exact = size <= FEW_CURVES and not isinstance(targets, Diagnoses)
    return (newton_rounds if exact else descent_rounds)(features, targets, allowed, ridges)


def _best(gains: np.ndarray) -> np.ndarray:
    count = min(PICKS, len(gains))
    picked = np.argpartition(gains, -count)[-count:]
    return picked[gains[picked] > 0]


def _gains(pull: np.ndarray, features: np.ndarray) -> np.ndarray:
    """(outputs, features): how well each feature alone fits the residuals."""
    return (features @ (pull / (np.abs(pull).max() or 1)).astype(np.float32).T).T ** 2


def newton_rounds(
    features: np.ndarray, targets: Targets, allowed: np.ndarray, ridges: np.ndarray
) -> Iterator[Step]:
    """Ridge regression through the kernel matrix of the curves, which each round only adds to."""
    learned = np.flatnonzero(targets.weights[0])
    free, baseline = targets.free_scores(), targets.baseline()
    scores = np.zeros(targets.values.shape)
    kernel = np.zeros((len(targets),) * 2, dtype=np.float32)
    variances = np.zeros(len(features), dtype=np.float32)
    for number, ridge in enumerate(ridges, 1):
        predictions = targets.predictions(baseline + scores)
        residuals = free @ (targets.values - predictions)
        gains = _gains(residuals * targets.weights, features).sum(axis=0) * allowed
        picked = _best(gains)
        shares = gains[picked] / gains[picked].sum()
        variances[picked] += shares
        fresh = features[picked] * np.sqrt(shares)[:, None]
        kernel += fresh.T @ fresh
        kernel += 1
        # One curvature for each curve lets all classes share one solve.
        curvature = targets.shared_curvature(predictions)
        goals = free @ scores + residuals / curvature
        penalties = number * ridge / np.maximum(curvature * targets.weights[0], 1e-15)
        duals = np.zeros(goals.shape, dtype=np.float32)
        system = kernel[learned].take(learned, axis=1)
        duals[:, learned] = _solve(system, penalties[learned], goals[:, learned].T).T
        chosen = np.flatnonzero(variances)
        slopes = free.T.astype(np.float32) @ (duals @ features[chosen].T * variances[chosen])
        scores = free.T @ (duals @ kernel)
        yield Step(chosen, slopes, number * duals.sum(axis=1, dtype=float) @ free, scores)


def _solve(kernel: np.ndarray, penalties: np.ndarray, goals: np.ndarray) -> np.ndarray:
    system = kernel.astype(float)
    system.flat[:: len(system) + 1] += penalties
    _, solution, failed = lapack.dposv(system.T, goals, lower=True, overwrite_a=True)
    # Rounding in the kernel matrix can outweigh a very small penalty.
    return _solve(kernel, 10 * penalties, goals) if failed else solution


def descent_rounds(
    features: np.ndarray, targets: Targets, allowed: np.ndarray, ridges: np.ndarray
) -> Iterator[Step]:
    """Conjugate gradients, whose time is linear in the curves. Each output has its own penalties.

    The outputs share the features in use, so one pass over those serves them all.
    """
    single = np.float32
    targets = type(targets)(
        targets.values.astype(single), targets.weights.astype(single), targets.patients
    )
    baseline = targets.baseline().astype(single)
    design = np.empty((min(PICKS * len(ridges), len(features)) + 1, len(targets)), dtype=single)
    design[0] = 1
    slopes, variances = np.zeros((2, len(targets.values), len(design)), dtype=single)
    scores, chosen = np.zeros(targets.values.shape, dtype=single), np.empty(0, dtype=int)
    for number, ridge in enumerate(ridges, 1):
        gains = _shares(_gains(targets.pull(baseline + scores), features) * allowed)
        # Squared, so that a feature that one output needs beats one that all hardly need.
        picked = np.setdiff1d(_best((gains**2).sum(axis=0)), chosen)
        design[1 + len(chosen) :][: len(picked)] = features[picked]
        chosen = np.append(chosen, picked)
        used = slice(1 + len(chosen))
        variances[:, 0] += 1
        variances[:, 1 : used.stop] += (1 - EVEN_SHARE) * _shares(gains[:, chosen])
        variances[:, 1 : used.stop] += EVEN_SHARE / max(len(chosen), 1)
        penalties = single(number * ridge) / variances[:, used]
        scores = _descend(slopes[:, used], design[used], penalties, targets, baseline + scores)
        scores -= baseline
        yield Step(chosen, slopes[:, 1 : used.stop].copy(), slopes[:, 0].astype(float), scores)


def _shares(gains: np.ndarray) -> np.ndarray:
    return gains / (gains.sum(axis=1, keepdims=True) + np.float32(1e-30))


def _descend(
    slopes: np.ndarray,
    design: np.ndarray,
    penalties: np.ndarray,
    targets: Targets,
    scores: np.ndarray,
) -> np.ndarray:
    """Lower the penalised loss by Polak and Ribière's method. `slopes` changes in place."""

    def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return targets.by_group(np.einsum("ij,ij->i", first, second)[:, None])

    tiny = np.float32(1e-20)
    direction, last_pull, last_size = np.zeros_like(slopes), np.zeros_like(slopes), np.inf
    predictions = targets.predictions(scores)
    for _ in range(DESCENTS):
        residuals = (targets.values - predictions) * targets.weights
        pull = (design @ residuals.T).T - penalties * slopes
        steepest = pull / penalties
        direction = (
            steepest + np.maximum(dot(pull - last_pull, steepest) / last_size, 0) * direction
        )
        last_pull, last_size = pull, dot(pull, steepest) + tiny
        change = direction @ design
        penalised = penalties * direction
        # Far from its minimum a logistic loss is nearly straight, and Newton's step too long.
        longest = MOST_CHANGE / (np.abs(change).max(axis=1, keepdims=True) + tiny)
        longest = longest.min(axis=0, keepdims=True) if len(targets.weights) == 1 else longest
        for _ in range(2):
            rise = dot((targets.values - predictions) * targets.weights, change)
            rise -= dot(penalised, slopes)
            bend = (targets.curvature(predictions, change) * targets.weights).sum(axis=1)[:, None]
            length = (rise / (bend + dot(penalised, direction) + tiny)).clip(-longest, longest)
            slopes += length * direction
            scores = scores + length * change
            predictions = targets.predictions(scores)
    return scores
