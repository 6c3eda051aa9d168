"""The trimmed, depth-weighted distance classifier of López-Pintado and Romo (2006)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ..curves.depth import depth_within
from ..curves.distances import STRANGER, leave_out, squared_distances
from ..curves.views import CurveSample, Rows, View
from ..parameters import parameter
from ..rows import LabelledRows
from ..validation.calibration import fit_calibration
from .rule import ReferenceRule, RoundRules, Rule, ViewLearner
from .search import SearchingLearner


@dataclass(eq=False)
class DepthRule(ReferenceRule):
    sharpness: float = 1.0

    def from_distances(self, squared: np.ndarray) -> np.ndarray:
        return _class_scores(self.weights, *_counted_distances(squared))

    def probabilities(self, sample: CurveSample, rows: Rows = slice(None)) -> np.ndarray:
        return softmax(self.sharpness * _relative(self.scores(sample, rows)), axis=-2)


def _counted_distances(squared: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distances, and 1 where one counts. Those within a patient do not."""
    counted = (squared < STRANGER).astype(np.float32)
    squared *= counted
    return np.sqrt(squared, out=squared), counted


def _class_scores(weights: np.ndarray, distances: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Minus the mean distance to each class. `weights` may have an axis of runs first."""
    flat = weights.reshape(-1, len(distances))
    totals = flat @ counted
    means = flat @ distances / np.maximum(totals, 1e-30)
    if not totals.all():  # a class with no curve to compare with is farther than all the others
        means = np.where(totals > 0, means, 2 * means.max(axis=0) + 1e-6)
    return -means.reshape(*weights.shape[:-1], distances.shape[1]).astype(float)


def _weighted_depths(depths: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Depth times weight, scaled within each class to fit single precision."""
    product = depths * weights[..., None, :]
    return (product / (product.max(axis=-1, keepdims=True) + 1e-300)).astype(np.float32)


def _relative(scores: np.ndarray) -> np.ndarray:
    """As shares of the distance to the nearest class: a curve far from all is a doubtful one."""
    nearest = -scores.max(axis=0)
    return scores / np.maximum(nearest, 1e-12 - 0.01 * scores.min(axis=0))


@dataclass(eq=False, repr=False)
class DepthClassifier(SearchingLearner):
    """Picks the class whose central curves are nearest on average.

    Parameters
    ----------
    derivative : {"auto", 0, 1, 2}, default="auto"
        What is compared. "auto" chooses by leaving out one patient at a time.
    trim : float, default=0.2
        The share of each class's least deep curves to drop.
    band_curves : int, default=2
        The most curves that span a band of the depth.
    grid : array of shape (points,), optional
        Where the points lie on their axis. By default they are evenly spaced.

    Attributes
    ----------
    classes_ : array
        The classes, in the order of the columns of `predict_proba`.
    derivative_ : int

    Examples
    --------
    >>> from orangecontrib.funcboost.core import DepthClassifier, brownian_bridges
    >>> X, y = brownian_bridges(200)
    >>> model = DepthClassifier().fit(X[:150], y[:150])
    >>> model.predict_proba(X[150:]).shape
    (50, 2)
    """

    trim: float = parameter(0.2, "Share of outlying curves to drop", low=0.0, high=0.9)
    band_curves: int = parameter(2, "Most curves in a band", low=2, high=5)

    def _rule(
        self, sample: CurveSample, views: tuple[View, ...], labelled: LabelledRows
    ) -> DepthRule:
        """Every row is a reference, weighted by its depth alone."""
        curves = sample.joined(views, labelled.rows)
        widths = np.concatenate([sample.widths(view) for view in views])
        depths = np.zeros((labelled.n_classes, len(labelled)))
        for code, members in enumerate(labelled.members):
            if members.any():
                depth = depth_within(curves.compress(members, 1), widths, self.band_curves).round(9)
                depth[depth < np.sort(depth)[int(self.trim * len(depth))]] = 0
                depths[code, members] = depth
        return DepthRule(views, curves, depths, labelled.patients)

    def in_view(
        self,
        sample: CurveSample,
        views: tuple[View, ...],
        labelled: LabelledRows,
        rng: np.random.Generator,
    ) -> ViewLearner:
        # The runs share the depths, which a held-out curve hardly moves.
        rule = self._rule(sample, views, labelled)
        squared = squared_distances(rule.references, rule.references)
        distances = _counted_distances(leave_out(squared, rule.patients, rule.patients))

        def fit(weights: np.ndarray) -> RoundRules:
            by_class = _weighted_depths(rule.weights, weights)
            scores = _class_scores(by_class, *distances)
            return RoundRules(scores, lambda run: rule.weighted(by_class[run]))

        return fit

    def tuned_rule(
        self,
        sample: CurveSample,
        views: tuple[View, ...],
        labelled: LabelledRows,
        probes: LabelledRows,
    ) -> tuple[Rule, np.ndarray]:
        rule = self._rule(sample, views, labelled)
        rule = rule.weighted(_weighted_depths(rule.weights, labelled.weights))
        scores = _relative(rule.training_scores(sample, probes))
        rule.sharpness = fit_calibration(scores, probes.codes, probes.weights, intercepts=False)[0]
        return rule, softmax(rule.sharpness * scores, axis=-2)
