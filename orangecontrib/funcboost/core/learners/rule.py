"""A learner fits a rule to some views: to the whole curve alone, to a window in a booster."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from ...saved import State, Stored, renamed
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


class RoundRules(NamedTuple):
    """A rule for each run of a booster, all in one view. Most are never needed as objects."""

    scores: np.ndarray  # (runs, classes, rows), with no say for a row's own patient
    rule_of: Callable[[int], Rule]


# Fits quick rules in one view. Its weights have a row for each run, with 0 for a held-out row.
type ViewLearner = Callable[[np.ndarray], RoundRules]


@dataclass(eq=False)
class ReferenceRule(Rule):
    """Scores a curve by its distances to reference curves, each with a weight in its class."""

    references: np.ndarray
    weights: np.ndarray  # (classes, references)
    patients: np.ndarray  # of the references, as running numbers

    VERSION = 2

    @classmethod
    def upgrade(cls, state: State, version: int) -> State:
        return renamed(state, masses="weights")

    def from_distances(self, squared: np.ndarray) -> np.ndarray:
        """The scores, from squared distances with a row for each reference. It overwrites them."""
        raise NotImplementedError

    def weighted(self, weights: np.ndarray) -> Self:
        """The rule with other weights, and without the references that have none."""
        kept = weights.any(axis=0)
        references, patients = self.references[:, kept], self.patients[kept]
        return replace(self, references=references, weights=weights[:, kept], patients=patients)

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
        scores = np.empty((len(self.weights), curves.shape[1]))
        for block in blocks(curves.shape[1], self.references.shape[1]):
            squared = squared_distances(self.references, curves[:, block])
            if owners:
                leave_out(squared, owners[0], owners[1][block])
            scores[:, block] = self.from_distances(squared)
        return scores


@dataclass(eq=False, repr=False)
class RuleLearner(CurveClassifier):
    # Our own learners are quick on a weighted sample of rows, so a round can try several views.
    samples_rows: ClassVar[bool] = True

    def orders(self) -> tuple[int, ...]:
        """The derivatives that it may look at."""
        return (0, 1, 2)

    def in_view(
        self,
        sample: CurveSample,
        views: tuple[View, ...],
        labelled: LabelledRows,
        rng: np.random.Generator,
    ) -> ViewLearner:
        """Do once what no weight changes, so that rounds of boosting can share it."""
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
