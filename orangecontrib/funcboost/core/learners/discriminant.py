"""The distance discriminant of Alonso, Casado and Romo (2012)."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import softmax

from ..base import DERIVATIVES
from ..curves.distances import squared_distances
from ..curves.views import CurveSample, Rows, View
from ..inputs import Progress, no_progress
from ..rows import LabelledRows
from .rule import RoundRules, Rule, RuleLearner, ViewLearner

RIDGE = 1e-3


@dataclass(eq=False)
class DiscriminantRule(Rule):
    means: list[np.ndarray]
    slopes: np.ndarray
    intercepts: np.ndarray

    def scores(self, sample: CurveSample, rows: Rows = slice(None)) -> np.ndarray:
        parts = (sample.coordinates(view, rows) for view in self.views)
        distances = np.sqrt(list(map(squared_distances, self.means, parts)), dtype=float)
        return self.slopes @ _features(distances) + self.intercepts[:, None]

    def probabilities(self, sample: CurveSample, rows: Rows = slice(None)) -> np.ndarray:
        return softmax(self.scores(sample, rows), axis=-2)


def _features(distances: np.ndarray) -> np.ndarray:
    """From (views, classes, curves), less their average so that no class is singled out."""
    *runs, views, classes, curves = distances.shape
    differences = distances - distances.sum(axis=-2, keepdims=True) / classes
    return differences.reshape(*runs, views * classes, curves)


def _fit(
    views: tuple[View, ...], parts: list[np.ndarray], labelled: LabelledRows, weights: np.ndarray
) -> RoundRules:
    """Fisher's discriminant for each row of `weights`. `parts` has each view's coordinates."""
    runs, classes = len(weights), labelled.n_classes
    weights = (weights / weights.sum(axis=1, keepdims=True))[:, None]
    averaging = labelled.members * weights
    shares = averaging.sum(axis=2, keepdims=True)
    absent = shares == 0  # from a fold
    averaging /= np.where(absent, 1, shares)
    means = [(part @ averaging.reshape(runs * classes, -1).T).astype(np.float32) for part in parts]
    distances = np.sqrt(list(map(squared_distances, means, parts)), dtype=float)
    distances = distances.reshape(len(views), runs, classes, -1).swapaxes(0, 1)
    features = _features(distances)

    centres = features @ averaging.swapaxes(1, 2)
    within = features - centres.take(labelled.codes, axis=2)
    scatter = (within * weights) @ within.swapaxes(1, 2)
    # A ridge in proportion to each feature's variance: the same as standardizing first.
    variance = scatter + (centres - centres @ shares) ** 2 @ shares
    scatter += np.eye(len(views) * classes) * (RIDGE * variance + 1e-30)
    slopes = np.linalg.solve(scatter, centres).swapaxes(1, 2)
    at_centres = (slopes * centres.swapaxes(1, 2)).sum(axis=2, keepdims=True)
    intercepts = np.where(absent, -1e30, np.log(shares + absent) - at_centres / 2)

    def rule_of(run: int) -> Rule:
        own = [each[:, run * classes : (run + 1) * classes].copy() for each in means]
        return DiscriminantRule(views, own, slopes[run].copy(), intercepts[run, :, 0].copy())

    # Judged as if each curve were no part of its class's mean, or noise would earn votes.
    without_own = distances / (1 - np.minimum(averaging, 0.5))[:, None]
    return RoundRules(slopes @ _features(without_own) + intercepts, rule_of)


@dataclass(eq=False, repr=False)
class DistanceDiscriminant(RuleLearner):
    """Fisher's discriminant on the distances of a curve and its derivatives to the class means.

    Parameters
    ----------
    grid : array of shape (points,), optional
        Where the points lie on their axis. By default they are evenly spaced.

    Attributes
    ----------
    classes_ : array
        The classes, in the order of the columns of `predict_proba`.

    Examples
    --------
    >>> from orangecontrib.funcboost.core import DistanceDiscriminant, brownian_bridges
    >>> X, y = brownian_bridges(200)
    >>> model = DistanceDiscriminant().fit(X[:150], y[:150])
    >>> model.predict_proba(X[150:]).shape
    (50, 2)
    """

    def in_view(
        self,
        sample: CurveSample,
        views: tuple[View, ...],
        labelled: LabelledRows,
        rng: np.random.Generator,
    ) -> ViewLearner:
        return partial(_fit, views, [sample.coordinates(v, labelled.rows) for v in views], labelled)

    def full_rule(
        self, sample: CurveSample, labelled: LabelledRows, progress: Progress = no_progress
    ) -> Rule:
        views = sample.whole(0) + sample.whole(1) + sample.whole(2)
        parts = [sample.coordinates(view, labelled.rows) for view in views]
        return _fit(views, parts, labelled, labelled.weights[None]).rule_of(0)

    def summary(self) -> dict[str, str]:
        rule = self.rule_
        assert isinstance(rule, DiscriminantRule)
        # How far apart each derivative alone moves the scores of two typical class means.
        reach = [np.ptp(_features(np.sqrt([squared_distances(m, m)]))) for m in rule.means]
        slopes = np.ptp(rule.slopes, axis=0).reshape(len(reach), -1).mean(axis=1)
        pull = (slopes * reach).reshape(3, -1).sum(axis=1)
        shares = pull / (pull.sum() or 1)
        return {name: f"{shares[order]:.0%} of the weight" for order, name in DERIVATIVES.items()}
