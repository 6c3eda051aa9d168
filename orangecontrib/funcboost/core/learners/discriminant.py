"""The distance discriminant of Alonso, Casado and Romo (2012)."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np
from scipy.special import softmax

from ..base import DERIVATIVES
from ..curves.distances import squared_distances
from ..curves.views import CurveSample, Rows, View
from ..inputs import Progress, no_progress
from ..rows import LabelledRows
from .rule import Rule, RuleLearner

RIDGE = 1e-3


@dataclass(eq=False)
class DiscriminantRule(Rule):
    means: list[np.ndarray]
    slopes: np.ndarray
    intercepts: np.ndarray

    def scores(self, sample: CurveSample, rows: Rows = slice(None)) -> np.ndarray:
        parts = (sample.coordinates(view, rows) for view in self.views)
        features = np.concatenate([*map(_distance_differences, self.means, parts)])
        return self.slopes @ features + self.intercepts[:, None]

    def probabilities(self, sample: CurveSample, rows: Rows = slice(None)) -> np.ndarray:
        return softmax(self.scores(sample, rows), axis=-2)


def _distance_differences(
    means: np.ndarray, curves: np.ndarray, stretch: np.ndarray | float = 1.0
) -> np.ndarray:
    """Distances to the class means less their average, so that no class is singled out."""
    distances = np.sqrt(squared_distances(means, curves), dtype=float) * stretch
    return distances - distances.sum(axis=0) / len(distances)


def _fit(
    sample: CurveSample, views: tuple[View, ...], labelled: LabelledRows
) -> tuple[Rule, np.ndarray]:
    weights = labelled.weights / labelled.weights.sum()
    shares = np.maximum(labelled.shares, 1e-300)  # a class may be absent from a fold
    averaging = (labelled.members * weights).T / shares
    parts = [sample.coordinates(view, labelled.rows) for view in views]
    means = [(part @ averaging).astype(np.float32) for part in parts]
    features = np.concatenate([*map(_distance_differences, means, parts)])

    centres = features @ averaging
    within = features - centres[:, labelled.codes]
    scatter = (within * weights) @ within.T
    # A ridge in proportion to each feature's variance: the same as standardizing first.
    variance = scatter.diagonal() + (centres - (centres @ shares)[:, None]) ** 2 @ shares
    slopes = np.linalg.solve(scatter + np.diag(RIDGE * variance + 1e-30), centres).T
    intercepts = np.log(shares) - (slopes * centres.T).sum(axis=1) / 2
    intercepts[labelled.shares == 0] = -1e30
    # Judged as if each curve were no part of its class's mean, or noise would earn votes.
    stretch = 1 / (1 - np.minimum(averaging.T, 0.5))
    features = np.concatenate([*map(_distance_differences, means, parts, repeat(stretch))])
    scores = slopes @ features + intercepts[:, None]
    return DiscriminantRule(views, means, slopes, intercepts), scores


@dataclass(eq=False, repr=False)
class DistanceDiscriminant(RuleLearner):
    """Fisher's discriminant on the distances of a curve and its derivatives to the class means."""

    def round_rule(
        self,
        sample: CurveSample,
        views: tuple[View, ...],
        labelled: LabelledRows,
        rng: np.random.Generator,
    ) -> tuple[Rule, np.ndarray]:
        return _fit(sample, views, labelled)

    def full_rule(
        self, sample: CurveSample, labelled: LabelledRows, progress: Progress = no_progress
    ) -> Rule:
        views = sample.whole(0) + sample.whole(1) + sample.whole(2)
        return _fit(sample, views, labelled)[0]

    def summary(self) -> dict[str, str]:
        rule = self.rule_
        assert isinstance(rule, DiscriminantRule)
        # How far apart each derivative alone moves the scores of two typical class means.
        reach = [np.ptp(_distance_differences(means, means)) for means in rule.means]
        slopes = np.ptp(rule.slopes, axis=0).reshape(len(reach), -1).mean(axis=1)
        pull = (slopes * reach).reshape(3, -1).sum(axis=1)
        shares = pull / (pull.sum() or 1)
        return {name: f"{shares[order]:.0%} of the weight" for order, name in DERIVATIVES.items()}
