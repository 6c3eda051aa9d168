"""A learner fits a rule to some views: to the whole curve alone, to a window in a booster."""

from dataclasses import dataclass

import numpy as np

from ...saved import Stored
from ..base import CurveClassifier
from ..curves.distances import blocks, leave_out, squared_distances
from ..curves.views import CurveSample, Rows, View
from ..inputs import Progress, no_progress
from ..rows import LabelledRows


@dataclass(eq=False)
class Rule(Stored):
    views: tuple[View, ...]

    def scores(self, sample: CurveSample, rows: Rows = slice(None)) -> np.ndarray:
        """A row for each class and a column for each curve; the highest wins."""
        raise NotImplementedError

    def probabilities(self, sample: CurveSample, rows: Rows = slice(None)) -> np.ndarray:
        raise NotImplementedError

    def training_scores(self, sample: CurveSample, labelled: LabelledRows) -> np.ndarray:
        """Scores by which to judge the rule on rows that it may have been fitted on."""
        return self.scores(sample, labelled.rows)

    def scores_by_others(self, sample: CurveSample) -> np.ndarray:
        """Scores in which a copy of the curve that the rule may hold has no say."""
        return self.scores(sample)


@dataclass(eq=False)
class ReferenceRule(Rule):
    """Scores a curve by its distances to reference curves, each with a mass in its class."""

    references: np.ndarray
    masses: np.ndarray
    patients: np.ndarray  # of the references, as running numbers

    def from_distances(self, squared: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def scores(self, sample: CurveSample, rows: Rows = slice(None)) -> np.ndarray:
        return self._in_blocks(sample.joined(self.views, rows))

    def training_scores(self, sample: CurveSample, labelled: LabelledRows) -> np.ndarray:
        return self._in_blocks(
            sample.joined(self.views, labelled.rows), self.patients, labelled.patients
        )

    def scores_by_others(self, sample: CurveSample) -> np.ndarray:
        curves = sample.joined(self.views)
        # Equal sums stand for equal curves.
        return self._in_blocks(curves, self.references.sum(0, float), curves.sum(0, float))

    def _in_blocks(self, curves: np.ndarray, *owners: np.ndarray) -> np.ndarray:
        """A reference is left out for the curves of the same owner, if owners of both are given."""
        scores = np.empty((len(self.masses), curves.shape[1]))
        for block in blocks(curves.shape[1], self.references.shape[1]):
            squared = squared_distances(self.references, curves[:, block])
            if owners:
                leave_out(squared, owners[0], owners[1][block])
            scores[:, block] = self.from_distances(squared)
        return scores


@dataclass(eq=False, repr=False)
class RuleLearner(CurveClassifier):
    def orders(self) -> tuple[int, ...]:
        """The derivatives that it may look at."""
        return (0, 1, 2)

    def round_rule(
        self,
        sample: CurveSample,
        views: tuple[View, ...],
        labelled: LabelledRows,
        rng: np.random.Generator,
    ) -> tuple[Rule, np.ndarray]:
        """A quick rule for one round of boosting, with its training scores."""
        raise NotImplementedError

    def full_rule(
        self, sample: CurveSample, labelled: LabelledRows, progress: Progress = no_progress
    ) -> Rule:
        """The rule on whole curves, with every search."""
        raise NotImplementedError

    def _fit(self, sample: CurveSample, labelled: LabelledRows, progress: Progress) -> None:
        self.rule_ = self.full_rule(sample, labelled, progress)

    def _probabilities(self, sample: CurveSample) -> np.ndarray:
        return self.rule_.probabilities(sample)
