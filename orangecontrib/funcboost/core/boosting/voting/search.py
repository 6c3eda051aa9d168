"""The search of a round: a few views, and for each run the rule in the best of them."""

from typing import NamedTuple

import numpy as np

from ...curves.distances import leave_out, squared_distances
from ...curves.views import CurveSample, View, random_view
from ...learners.rule import RoundRules, RuleLearner, ViewLearner
from ...rows import LabelledRows, winners

BINS = 24  # a longer window is averaged down to this
REFERENCES = 144  # and eight for each class; a round on more rows learns from a sample
FIRST_VIEWS, KEPT_VIEWS = 16, 256


class Choice(NamedTuple):
    views: tuple[View, ...]
    rules: RoundRules  # of all the runs


class ViewSearch:
    """Finds the view of the curves that serves a round best.

    On few rows, preparing a view is most of the work, so half of the views that a round tries are
    earlier ones. More would cost accuracy. With `n_views` of 0, every round sees the whole curve.
    """

    def __init__(
        self,
        base: RuleLearner,
        sample: CurveSample,
        labelled: LabelledRows,
        n_views: int,
        rng: np.random.Generator,
    ):
        self.base, self.sample, self.labelled, self.rng = base, sample, labelled, rng
        self.n_views = n_views if base.samples_rows else min(n_views, 1)
        self._references = REFERENCES + 8 * labelled.n_classes
        self._few_rows = len(labelled) <= self._references
        self._earlier: list[tuple[tuple[View, ...], ViewLearner]] = []
        self._distances: dict[tuple[View, ...], np.ndarray] = {}

    def best(self, weights: np.ndarray) -> tuple[list[Choice], np.ndarray]:
        """For each run's row of weights, the view of least error, and what it predicts there."""
        some = self.labelled
        if self.base.samples_rows and not self._few_rows:
            pooled = (weights / weights.sum(axis=1, keepdims=True)).sum(axis=0)
            some = some.weighted(pooled)[pooled > 0].at_most(self._references, self.rng)
            weights = weights[:, some.rows] * (some.weights / pooled[some.rows])
        tried = [Choice(views, fit(weights)) for views, fit in self._candidates(some)]
        predicted = winners(np.array([each.rules.scores for each in tried]).transpose(2, 0, 1, 3))
        errors = ((predicted != some.codes) * weights).sum(axis=2) / weights.sum(axis=1)
        best = errors.round(9).argmin(axis=0)
        chosen = [tried[index] for index in best]
        if some is self.labelled:
            return chosen, predicted[best, np.arange(len(best))]
        rules = (choice.rules.rule_of(run) for run, choice in enumerate(chosen))
        scores = (rule.training_scores(self.sample, self.labelled) for rule in rules)
        return chosen, np.array(list(map(winners, scores)))

    def _candidates(self, rows: LabelledRows) -> list[tuple[tuple[View, ...], ViewLearner]]:
        again = []
        if len(self._earlier) >= FIRST_VIEWS and self.n_views:
            picks = self.rng.random(self.n_views // 2) * len(self._earlier)
            again = [self._earlier[int(pick)] for pick in picks]
        drawn = [self._draw() for _ in range(max(1, self.n_views - len(again)))]
        fresh = [(views, self.base.in_view(self.sample, views, rows, self.rng)) for views in drawn]
        if self._few_rows:
            self._earlier = self._earlier[-KEPT_VIEWS:] + fresh
        return fresh + again

    def _draw(self) -> tuple[View, ...]:
        orders = self.base.orders()
        if not self.n_views:
            return self.sample.whole(orders[0])
        return (random_view(self.sample, orders, BINS, self.rng),)

    def distances(
        self, views: tuple[View, ...], rows: np.ndarray, others: np.ndarray
    ) -> np.ndarray:
        """From some rows to others, in a view. Rows of one patient are immensely far apart."""
        if not self._few_rows:
            return self._between(views, rows, others)
        if views not in self._distances:
            if len(self._distances) > KEPT_VIEWS:
                self._distances.clear()
            self._distances[views] = self._between(views, self.labelled.rows, self.labelled.rows)
        return self._distances[views].take(rows, axis=0).take(others, axis=1)

    def _between(self, views: tuple[View, ...], rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        curves = self.sample.joined(views, np.append(rows, others))
        patients = self.labelled.patients
        squared = squared_distances(curves[:, : len(rows)], curves[:, len(rows) :])
        return np.sqrt(leave_out(squared, patients[rows], patients[others]))
