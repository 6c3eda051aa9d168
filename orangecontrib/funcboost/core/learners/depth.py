"""The trimmed, depth-weighted distance classifier of López-Pintado and Romo (2006)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from ..curves.depth import depth_within
from ..curves.distances import STRANGER
from ..curves.views import CurveSample, Rows, View
from ..parameters import parameter
from ..rows import LabelledRows
from ..validation.calibration import fit_calibration
from .rule import ReferenceRule, Rule
from .search import SearchingLearner


@dataclass(eq=False)
class DepthRule(ReferenceRule):
    sharpness: float = 1.0

    def from_distances(self, squared: np.ndarray) -> np.ndarray:
        """Minus the mean distance to each class. Overwrites `squared`."""
        totals = self.masses.sum(axis=1, keepdims=True)
        if squared.max() == STRANGER:
            counted = (squared < STRANGER).astype(np.float32)
            squared *= counted
            totals = self.masses @ counted
        means = self.masses @ np.sqrt(squared, out=squared) / np.maximum(totals, 1e-30)
        # A class with no curve to compare with is farther than all the others.
        return -np.where(totals > 0, means, 2 * means.max(axis=0) + 1e-6).astype(float)

    def probabilities(self, sample: CurveSample, rows: Rows = slice(None)) -> np.ndarray:
        return softmax(self.sharpness * _relative(self.scores(sample, rows)), axis=-2)


def _relative(scores: np.ndarray) -> np.ndarray:
    """As shares of the distance to the nearest class: a curve far from all is a doubtful one."""
    nearest = -scores.max(axis=0)
    return scores / np.maximum(nearest, 1e-12 - 0.01 * scores.min(axis=0))


@dataclass(eq=False, repr=False)
class DepthClassifier(SearchingLearner):
    """Picks the class whose central curves are nearest on average."""

    trim: float = parameter(0.2, "Share of outlying curves to drop", low=0.0, high=0.9)
    band_curves: int = parameter(2, "Most curves in a band", low=2, high=5)

    def _rule(
        self, sample: CurveSample, views: tuple[View, ...], labelled: LabelledRows
    ) -> DepthRule:
        curves = sample.joined(views, labelled.rows)
        widths = np.concatenate([sample.widths(view) for view in views])
        masses = np.zeros((labelled.n_classes, len(labelled)), dtype=np.float32)
        for code, members in enumerate(labelled.members):
            if members.any():
                depth = depth_within(curves.compress(members, 1), widths, self.band_curves).round(9)
                depth[depth < np.sort(depth)[int(self.trim * len(depth))]] = 0
                mass = depth * labelled.weights[members]
                masses[code, members] = mass / mass.max()
        kept = masses.any(axis=0)
        return DepthRule(
            views, curves.compress(kept, 1), masses.compress(kept, 1), labelled.patients[kept]
        )

    def round_rule(
        self,
        sample: CurveSample,
        views: tuple[View, ...],
        labelled: LabelledRows,
        rng: np.random.Generator,
    ) -> tuple[Rule, np.ndarray]:
        rule = self._rule(sample, views, labelled)
        return rule, rule.training_scores(sample, labelled)

    def tuned_rule(
        self,
        sample: CurveSample,
        views: tuple[View, ...],
        labelled: LabelledRows,
        probes: LabelledRows,
    ) -> tuple[Rule, np.ndarray]:
        rule = self._rule(sample, views, labelled)
        scores = _relative(rule.training_scores(sample, probes))
        rule.sharpness = fit_calibration(scores, probes.codes, probes.weights, intercepts=False)[0]
        return rule, softmax(rule.sharpness * scores, axis=-2)
