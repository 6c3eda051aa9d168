"""From probabilities to calls: choosing thresholds, and applying them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from ...saved import Stored
from .intervals import FEWEST_PATIENTS

BALANCED, SENSITIVITY, SPECIFICITY = "balanced", "sensitivity", "specificity"


class Goal(NamedTuple):
    """What thresholds aim for.

    Parameters
    ----------
    kind : {"balanced", "sensitivity", "specificity"}, default="balanced"
        A balance of the two rates, or a given `level` of one.
    level : float, default=0.9
        The rate to reach.
    disease : int, optional
        Classes that exclude each other cannot all reach a level, so there it holds for this one.
    """

    kind: str = BALANCED
    level: float = 0.9
    disease: int | None = None

    def __str__(self) -> str:
        if self.kind == BALANCED:
            return "a balance of sensitivity and specificity"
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
        return highest(margins) & ~np.isnan(probabilities)


def highest(values: np.ndarray) -> np.ndarray:
    """A mask of the first highest value in each row."""
    return values.argmax(axis=1)[:, None] == np.arange(values.shape[1])


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    """Finite even for a probability of 0 or 1."""
    return logit(np.clip(probabilities, 1e-12, 1 - 1e-12))


def choose_rule(
    probabilities: np.ndarray, truth: np.ndarray, exclusive: bool, healthy: int | None, goal: Goal
) -> DecisionRule:
    """From held-out `probabilities`, and their `truth`: 1, 0 or NaN for each diagnosis."""

    if not exclusive:
        columns = zip(probabilities.T, truth.T, ~np.isnan(truth.T), strict=True)
        cuts = [choose_threshold(own[known], has[known] == 1, goal) for own, has, known in columns]
        too_rare = (truth == 1).sum(axis=0) < FEWEST_PATIENTS
        return DecisionRule(np.where(too_rare, 0.5, cuts), False)
    ill, rule = truth == 1, DecisionRule.plain(truth.shape[1], True)
    present = np.flatnonzero(ill.any(axis=0)).tolist()
    diseases = [column for column in present if column != healthy]
    if healthy is not None:
        rule = DecisionRule(_against_false_alarms(probabilities, ill, healthy), True, healthy)
    if diseases and (len(present) == 2 or goal.kind != BALANCED):
        first = rule.first = goal.disease if goal.disease in diseases else diseases[-1]
        cut = choose_threshold(probabilities[:, first], ill[:, first], goal)
        if len(present) == 2:
            rule.thresholds[present] = 1 - cut
        rule.thresholds[first] = cut
    return rule


def _against_false_alarms(probabilities: np.ndarray, ill: np.ndarray, healthy: int) -> np.ndarray:
    """Balanced thresholds for classes. Their false alarms add up, until nobody is called healthy.

    So each further disease adds half of the rate of false alarms among the healthy to the cost.
    """
    thresholds, well = np.full(ill.shape[1], 0.5), ill[:, healthy]
    diseases = [d for d in np.flatnonzero(ill.sum(axis=0) >= FEWEST_PATIENTS) if d != healthy]
    costs = (len(diseases) - 1) / 2 * well / max(well.sum(), 1)
    for d in diseases:
        thresholds[d] = choose_threshold(probabilities[:, d], ill[:, d], Goal(), costs)
    return thresholds


def choose_threshold(
    probabilities: np.ndarray, positive: np.ndarray, goal: Goal, costs: np.ndarray | float = 0
) -> float:
    """A cut halfway between two neighboring probabilities.

    `costs` says for each case how much more than the fall in specificity a false alarm costs.
    """
    levels, level = np.unique(probabilities, return_inverse=True)
    if positive.all() or not positive.any():
        return 0.5
    # Cut i lies just below level i, so the first calls everyone and the last calls nobody.
    cuts = np.r_[0, (levels[:-1] + levels[1:]) / 2, np.nextafter(1, 2)]
    if goal.kind == BALANCED:
        gains = np.where(positive, 1 / positive.sum(), -1 / (~positive).sum() - costs)
        return _best_cut(cuts[1:-1], level, gains) if len(levels) > 1 else 0.5
    ranked = np.sort(level[positive] if goal.kind == SENSITIVITY else level[~positive])
    # A new case falls beyond the k-th most extreme of n with probability k / (n + 1).
    spared = np.clip(int((1 - goal.level) * (len(ranked) + 1) + 1e-9) - 1, 0, len(ranked) - 1)
    return float(cuts[ranked[spared] if goal.kind == SENSITIVITY else ranked[-1 - spared] + 1])


def _best_cut(cuts: np.ndarray, level: np.ndarray, gains: np.ndarray) -> float:
    """The middle of the cuts within a standard error of the best, which alone is mostly luck."""
    merit = -np.bincount(level, gains).cumsum()[:-1]
    earned = gains * (level > merit.argmax())
    error = np.sqrt(sum(side.sum() * earned[side].var() for side in (gains > 0, gains < 0)))
    good = cuts[merit >= merit.max() - error - 1e-9]
    return float(good[len(good) // 2])
