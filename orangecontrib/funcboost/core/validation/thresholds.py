"""From probabilities to calls: choosing thresholds, and applying them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from ...saved import Stored

BALANCED, SENSITIVITY, SPECIFICITY = "balanced", "sensitivity", "specificity"


class Goal(NamedTuple):
    """What thresholds aim for: the best sum of sensitivity and specificity, or a `level` of one.

    Classes that exclude each other cannot all reach a level, so there it holds for `disease`.
    """

    kind: str = BALANCED
    level: float = 0.9
    disease: int | None = None

    def __str__(self) -> str:
        if self.kind == BALANCED:
            return "the best sum of sensitivity and specificity"
        return f"a {self.kind} of {100 * self.level:g}%"


@dataclass(eq=False)
class DecisionRule(Stored):
    """A threshold for each diagnosis, which is called when its probability reaches it.

    Of `exclusive` classes exactly one is called. That is `first` if it reaches its threshold, or
    else the disease whose odds are furthest above its threshold's, or else `healthy`.
    """

    thresholds: np.ndarray
    exclusive: bool
    healthy: int | None = None
    first: int | None = None

    @property
    def calls_likeliest(self) -> bool:
        """Whether the thresholds play no part."""
        return self.exclusive and self.healthy is None and self.first is None

    @classmethod
    def plain(cls, diagnoses: int, exclusive: bool) -> "DecisionRule":
        """What a model without thresholds does: it calls whatever is likeliest."""
        return cls(np.full(diagnoses, 1 / diagnoses if exclusive else 0.5), exclusive)

    def calls(self, probabilities: np.ndarray) -> np.ndarray:
        """Rows by diagnoses, True where called. A row of NaN gets no call."""
        reached = probabilities >= self.thresholds
        if not self.exclusive:
            return reached
        margins = log_odds(probabilities) - log_odds(self.thresholds)
        if self.healthy is not None:
            margins[~reached] = -np.inf
            margins[:, self.healthy] = -1
        if self.first is not None:
            margins[:, self.first] = np.where(reached[:, self.first], np.inf, -np.inf)
        winners = margins.argmax(axis=1)[:, None] == np.arange(len(self.thresholds))
        return winners & ~np.isnan(probabilities)


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    """Finite even for a probability of 0 or 1."""
    return logit(np.clip(probabilities, 1e-12, 1 - 1e-12))


def choose_rule(
    probabilities: np.ndarray, truth: np.ndarray, exclusive: bool, healthy: int | None, goal: Goal
) -> DecisionRule:
    """From held-out `probabilities`, and their `truth`: 1, 0 or NaN for each diagnosis."""

    def threshold(column: int, goal: Goal) -> float:
        known = ~np.isnan(truth[:, column])
        return choose_threshold(probabilities[known, column], truth[known, column] == 1, goal)

    columns = range(truth.shape[1])
    if not exclusive:
        return DecisionRule(np.array([threshold(column, goal) for column in columns]), False)
    present = np.flatnonzero(truth.any(axis=0)).tolist()
    diseases = [column for column in present if column != healthy]
    first = None
    if diseases and (len(present) == 2 or goal.kind != BALANCED):
        first = goal.disease if goal.disease in diseases else diseases[-1]
    # With no healthy class to fall back on, equal thresholds call the likeliest class.
    thresholds = np.full(len(columns), 1 / len(columns))
    if healthy is not None:
        thresholds = np.array([threshold(column, Goal()) for column in columns])
    if first is not None:
        thresholds[first] = threshold(first, goal)
    if len(present) == 2:
        thresholds[[column for column in present if column != first]] = 1 - thresholds[first]
    return DecisionRule(thresholds, True, healthy, first)


def choose_threshold(probabilities: np.ndarray, positive: np.ndarray, goal: Goal) -> float:
    """A cut halfway between two neighboring probabilities."""
    levels, level = np.unique(probabilities, return_inverse=True)
    if positive.all() or not positive.any():
        return 0.5
    # Cut i lies just below level i, so the first calls everyone and the last calls nobody.
    cuts = np.r_[0, (levels[:-1] + levels[1:]) / 2, np.nextafter(1, 2)]
    if goal.kind == BALANCED:
        return _balanced_cut(cuts[1:-1], level, positive) if len(levels) > 1 else 0.5
    ranked = np.sort(level[positive] if goal.kind == SENSITIVITY else level[~positive])
    # A new case falls beyond the k-th most extreme of n with probability k / (n + 1).
    spared = np.clip(int((1 - goal.level) * (len(ranked) + 1) + 1e-9) - 1, 0, len(ranked) - 1)
    return float(cuts[ranked[spared] if goal.kind == SENSITIVITY else ranked[-1 - spared] + 1])


def _balanced_cut(cuts: np.ndarray, level: np.ndarray, positive: np.ndarray) -> float:
    """The middle of the cuts within a standard error of the best, which alone is mostly luck."""
    sizes = np.array([positive.sum(), (~positive).sum()])
    below = np.array([np.bincount(level, side).cumsum()[:-1] for side in (positive, ~positive)])
    missed, cleared = shares = below / sizes[:, None]
    merit = cleared - missed
    best = shares[:, merit.argmax()]
    error = np.sqrt((best * (1 - best) / sizes).sum())
    good = cuts[merit >= merit.max() - error - 1e-12]
    return float(good[len(good) // 2])
