"""Rounds for several diagnoses, which differ too much in how common they are to share a solve.

Conjugate gradients need none. The diagnoses share the features in use, so one pass over those
serves them all, while each has penalties of its own.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import expit

from .rounds import PICKS, Step, gains_of, pick
from .targets import Targets

DESCENTS = 10  # steps in a round
EVEN_SHARE = 0.2  # of each diagnosis's prior variance, which all features in use share evenly
MOST_CHANGE = 4  # of any log odds in one step
TINY = np.float32(1e-20)


def descent_rounds(
    features: np.ndarray, targets: Targets, allowed: np.ndarray, ridges: np.ndarray
) -> Iterator[Step]:
    answers, weights = targets.values.astype(np.float32), targets.weights.astype(np.float32)
    baseline = targets.baseline().astype(np.float32)
    # The first row is the intercept's. The others are filled as features are taken in.
    design = np.ones((min(PICKS * len(ridges), len(features)) + 1, len(targets)), dtype=np.float32)
    slopes, variances = np.zeros((2, len(answers), len(design)), dtype=np.float32)
    scores, chosen = np.repeat(baseline, len(targets), axis=1), np.empty(0, dtype=int)
    for number, ridge in enumerate(ridges, 1):
        gains = _shares(gains_of(features, (answers - expit(scores)) * weights) * allowed)
        # Squared, so that a feature that one diagnosis needs beats one that all hardly need.
        picked = np.setdiff1d(pick((gains**2).sum(axis=0)), chosen)
        design[1 + len(chosen) :][: len(picked)] = features[picked]
        chosen = np.append(chosen, picked)
        used = 1 + len(chosen)
        variances[:, 0] += 1
        variances[:, 1:used] += (1 - EVEN_SHARE) * _shares(gains[:, chosen])
        variances[:, 1:used] += EVEN_SHARE / max(len(chosen), 1)
        penalties = np.float32(number * ridge) / variances[:, :used]
        _descend(slopes[:, :used], scores, design[:used], penalties, answers, weights)
        yield Step(chosen, slopes[:, 1:used].copy(), slopes[:, 0].astype(float), scores - baseline)


def _shares(gains: np.ndarray) -> np.ndarray:
    return gains / (gains.sum(axis=1, keepdims=True) + TINY)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second)[:, None]


def _descend(
    slopes: np.ndarray,
    scores: np.ndarray,
    design: np.ndarray,
    penalties: np.ndarray,
    answers: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Lower the penalised loss by Polak and Ribière's method. Slopes and scores change in place."""
    direction, last_pull = np.zeros((2, *slopes.shape), dtype=np.float32)
    last_size, probabilities = np.ones_like(slopes[:, :1]), expit(scores)
    for _ in range(DESCENTS):
        pull = (design @ ((answers - probabilities) * weights).T).T - penalties * slopes
        steepest = pull / penalties
        direction = steepest + (_dot(pull - last_pull, steepest) / last_size).clip(0) * direction
        last_pull, last_size = pull, _dot(pull, steepest) + TINY
        change, penalised = direction @ design, penalties * direction
        weighted = change * weights
        # Far from its minimum a logistic loss is nearly straight, and Newton's step too long.
        longest = MOST_CHANGE / (np.abs(change).max(axis=1, keepdims=True) + TINY)
        for _ in range(2):
            fall = _dot(answers - probabilities, weighted) - _dot(penalised, slopes)
            bend = _dot(probabilities * (1 - probabilities) * change, weighted)
            length = (fall / (bend + _dot(penalised, direction) + TINY)).clip(-longest, longest)
            slopes += length * direction
            scores += length * change
            probabilities = expit(scores)
