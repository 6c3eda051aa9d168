"""The loop that AdaBoost and neighbor boosting share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax

from ...base import CurveClassifier
from ...curves.views import CurveSample, View
from ...inputs import Progress
from ...learners.kernel import KernelNeighbors
from ...learners.rule import Rule, RuleLearner
from ...parameters import check_parameters, parameter
from ...rows import LabelledRows, winners
from ...validation.stopping import held_out_masks
from ..separation import separation
from ..terms import Booster, WindowTerms
from .foreign import ForeignLearner
from .rounds import Run, judge
from .search import ViewSearch

UNBOOSTED_REFERENCES = 1000
PLENTY = 50  # curves of one class
TRIES = 10  # draws in a row that may fail to beat chance


class Round(NamedTuple):
    """What one round of one run did."""

    search: ViewSearch
    views: tuple[View, ...]
    held: np.ndarray  # the rows that the run does not learn from
    wrong: np.ndarray  # of the others, those that the round misclassified
    vote: float


@dataclass(eq=False, repr=False)
class VotingBooster(CurveClassifier, Booster):
    """Subclasses say how a round changes each curve's emphasis, and what its vote is worth."""

    estimator: Any = None
    n_rounds: int = parameter(60, "Most rounds", low=1, high=10_000)
    use_views: bool = parameter(
        True,
        "Give each round its own stretch and derivative",
        hint="Off, every round sees the whole curve, as in the textbook algorithm.",
    )
    n_views: int = parameter(4, "Stretches tried in a round", low=1, high=100)
    early_stopping: bool = parameter(True, "Choose the number of rounds on held-out curves")
    random_state: int | None = 0

    def _log_weights(self, emphasis: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _voting_weights(self, given: np.ndarray, boosted: np.ndarray) -> np.ndarray:
        """The row weights under which a round's error sets its vote."""
        raise NotImplementedError

    def _vote_scale(self) -> float:
        return 1.0

    def _steps(self, last: Round, emphasis: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """How far a round moves each curve's emphasis."""
        raise NotImplementedError

    def _given_grid(self) -> ArrayLike | None:
        return getattr(self.estimator, "grid", None) if self.grid is None else self.grid

    def _base(self) -> RuleLearner:
        if self.estimator is None:
            return KernelNeighbors()
        if isinstance(self.estimator, RuleLearner):
            check_parameters(self.estimator)
            return self.estimator
        return ForeignLearner(self.estimator)

    def _boost(
        self, runs: list[Run], sample: CurveSample, labelled: LabelledRows, progress: Progress
    ) -> None:
        """The runs go in step and share their views, so each view's distances are computed once."""
        rng = np.random.default_rng(self.random_state)
        search = ViewSearch(
            self._base(), sample, labelled, self.n_views if self.use_views else 0, rng
        )
        given = np.array([labelled.weights * ~run.held for run in runs])
        classes = ((given @ labelled.members.T) > 0).sum(axis=1)
        log_given = np.where(given > 0, np.log(labelled.weights), -np.inf)
        emphasis = np.zeros_like(given)
        while going := [
            number
            for number, run in enumerate(runs)
            if len(run.votes) < self.n_rounds and run.failures < TRIES
        ]:
            progress(min(len(runs[number].votes) for number in going) / self.n_rounds)
            logs = (log_given + self._log_weights(emphasis))[going]
            weights = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -60))
            weights *= given[going] > 0
            chosen, predicted = search.best(weights)
            wrong = (predicted != labelled.codes) & (weights > 0)
            voting = self._voting_weights(given[going], weights)
            votes = self._vote_scale() * _vote_weights(wrong, voting, classes[going])
            for place, number in enumerate(going):
                run, (views, rules) = runs[number], chosen[place]
                run.failures = 0 if votes[place] > 1e-9 else run.failures + 1
                if run.failures:
                    continue
                run.votes.append(float(votes[place]))
                run.predictions.append(predicted[place])
                if run is runs[-1]:
                    run.rules.append(rules.rule_of(place))
                last = Round(search, views, run.held, wrong[place], votes[place])
                emphasis[number] += self._steps(last, emphasis[number], rng)

    def _unboosted(self, sample: CurveSample, labelled: LabelledRows) -> Rule:
        base, rng = self._base(), np.random.default_rng(self.random_state)
        if base.samples_rows:
            labelled = labelled.at_most(UNBOOSTED_REFERENCES, rng)
        return base.full_rule(sample, labelled)

    def _fit(self, sample: CurveSample, labelled: LabelledRows, progress: Progress) -> None:
        masks = held_out_masks(labelled.codes, labelled.patients, self.random_state)
        folds = list(map(Run, masks)) if self.early_stopping else []
        runs = list(folds)
        if len(folds) != 1 or not _can_spare(labelled, folds[0].held):
            runs.append(Run(np.zeros(len(labelled), dtype=bool)))
        self._boost(runs, sample, labelled, progress)
        alone = []
        for run in folds:
            rule = self._unboosted(sample, labelled[~run.held])
            alone.append(winners(rule.scores(sample, labelled.rows[run.held])))
        final = runs[-1]
        self.rules_, self.votes_ = final.rules, np.array(final.votes)
        self.history_, self.sharpness_ = judge(final, folds, alone, labelled, self.n_rounds)
        self.unboosted_ = None if self.history_.kept else self._unboosted(sample, labelled)
        self.separation_ = separation(sample, labelled)

    def _probabilities(self, sample: CurveSample) -> np.ndarray:
        if self.unboosted_:
            return self.unboosted_.probabilities(sample)
        return softmax(reduce(np.add, (scores for _, scores in self._terms(sample))), axis=-2)

    def _terms(self, sample: CurveSample) -> Iterator[tuple[tuple[View, ...], np.ndarray]]:
        """The class scores as a sum of terms, each with the views that it comes from."""
        if self.unboosted_:
            probabilities = self.unboosted_.probabilities(sample)
            yield self.unboosted_.views, np.log(np.maximum(probabilities, 1e-6))
        votes = self.votes_[: self.history_.kept]
        classes = np.arange(len(self.shares_))[:, None]
        for rule, vote in zip(self.rules_, votes / votes.sum() * self.sharpness_, strict=False):
            yield rule.views, vote * (winners(rule.scores(sample)) == classes)

    def window_terms(
        self, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray
    ) -> Iterator[WindowTerms]:
        for views, scores in self._terms(sample):
            amounts = (scores * contrasts).sum(axis=0) / len(views)
            for view in views:
                yield WindowTerms(view.channel, view.order, view.start, view.stop, amounts)

    @property
    def is_calibrated(self) -> bool:
        return len(self.history_.held_out) > 0 and self.unboosted_ is None

    def hardness(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        """The share of all rounds' votes against each curve's class. It cannot vote for itself."""
        sample, usable = self._sample(X)
        names, labels = self.classes_[self.class_order_], np.asarray(y)
        rules = [self.unboosted_] if self.unboosted_ and not self.rules_ else self.rules_
        wrong = [names[winners(rule.scores_by_others(sample))] != labels[usable] for rule in rules]
        hardness = np.full(len(usable), np.nan)
        hardness[usable] = np.average(wrong, axis=0, weights=self.votes_ if self.rules_ else None)
        return np.where(pd.isna(labels), np.nan, hardness)

    def summary(self) -> dict[str, str]:
        return self.history_.summary()


def _vote_weights(wrong: np.ndarray, weights: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each run's log odds of being right, relative to chance. No error counts as half a curve."""
    error = (wrong * weights).sum(axis=1) / weights.sum(axis=1)
    error = np.where(error > 0, error, 0.5 / np.count_nonzero(weights, axis=1))
    return np.log(np.maximum(1 - error, 1e-12) / error * (classes - 1))


def _can_spare(labelled: LabelledRows, held: np.ndarray) -> bool:
    """Whether every class has so many other curves that a run on all would gain little."""
    kept, counts = labelled.members[:, ~held].sum(axis=1), labelled.members.sum(axis=1)
    return bool((kept >= np.maximum(PLENTY, 2 / 3 * counts)).all())
