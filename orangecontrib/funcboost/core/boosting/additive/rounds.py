"""The rounds of boosting: take in the features that fit the residuals, then refit them all.

Refitting makes the boosting totally corrective, so a few rounds do the work of hundreds. The more a
feature has gained, the less it is penalised, and the penalty falls from round to round.

`features` always has a column for each curve. A curve with no weight is scored but not learned
from, which spares a fold a copy of them.
"""

from typing import NamedTuple

import numpy as np

PICKS = 300  # features that a round takes in
BLOCK = 512  # features at a time, as they may have to be widened from half precision
FIRST_RIDGE, LAST_RIDGE = 2.0, 0.0007
GROWING_FROM = 400  # curves, from which the last ridge grows with them


class Step(NamedTuple):
    """The whole model after a round, less the baseline."""

    chosen: np.ndarray  # the features in use
    slopes: np.ndarray  # (outputs, chosen)
    intercepts: np.ndarray
    scores: np.ndarray  # (outputs, curves)


def falling_ridges(n_rounds: int, curves: int) -> np.ndarray:
    """More rounds take smaller steps to the same end, so they cannot overfit much more."""
    return np.geomspace(LAST_RIDGE * max(1, curves / GROWING_FROM), FIRST_RIDGE, n_rounds)[::-1]


def gains_of(features: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """(outputs, features): how well each feature alone fits the weighted residuals."""
    residuals = (residuals / (np.abs(residuals).max() or 1)).astype(np.float32)
    blocks = (features[start : start + BLOCK] for start in range(0, len(features), BLOCK))
    return np.vstack([each.astype(np.float32, copy=False) @ residuals.T for each in blocks]).T ** 2


def pick(gains: np.ndarray) -> np.ndarray:
    count = min(PICKS, len(gains))
    picked = np.argpartition(gains, -count)[-count:]
    return picked[gains[picked] > 0]
