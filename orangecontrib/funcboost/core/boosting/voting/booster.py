"""The loop that AdaBoost and neighbor boosting share."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import softmax

from ...base import CurveClassifier
from ...curves.views import CurveSample, View, random_view
from ...inputs import Progress, part_of
from ...learners.kernel import KernelNeighbors
from ...learners.rule import Rule, RuleLearner
from ...parameters import check_parameters, parameter
from ...rows import LabelledRows, winners
from ...validation.stopping import held_out_masks
from ..separation import separation
from ..terms import Booster, WindowTerms
from .foreign import ForeignLearner
from .rounds import FoldVotes, Round, judge

BINS = 24  # a longer window is averaged down to this
ROUND_REFERENCES = 128
UNBOOSTED_REFERENCES = 1000
PLENTY = 50  # curves of one class
TRIES = 10  # draws in a row that may fail to beat chance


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

    def _vote(self, labelled: LabelledRows, weighted: LabelledRows, predicted: np.ndarray) -> float:
        raise NotImplementedError

    def _emphasize(
        self,
        emphasis: np.ndarray,
        last: Round,
        sample: CurveSample,
        labelled: LabelledRows,
        rng: Any,
    ) -> np.ndarray:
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

    def _rounds(
        self, sample: CurveSample, labelled: LabelledRows, progress: Progress
    ) -> Iterator[Round]:
        base, rng = self._base(), np.random.default_rng(self.random_state)
        emphasis = np.zeros(len(labelled))
        for done in range(self.n_rounds):
            logs = np.log(labelled.weights) + self._log_weights(emphasis)
            weighted = labelled.weighted(np.exp(np.maximum(logs - logs.max(), -60)))
            for _ in range(TRIES):
                progress(done / self.n_rounds)
                rule, predicted = self._best_rule(base, sample, weighted, rng)
                if (vote := self._vote(labelled, weighted, predicted)) > 1e-9:
                    break
            else:
                return
            last = Round(rule, vote, predicted)
            yield last
            emphasis = self._emphasize(emphasis, last, sample, labelled, rng)

    def _best_rule(
        self,
        base: RuleLearner,
        sample: CurveSample,
        labelled: LabelledRows,
        rng: np.random.Generator,
    ) -> tuple[Rule, np.ndarray]:
        """Of a few rules, each in a view of its own, the one with the least weighted error."""
        foreign = isinstance(base, ForeignLearner)
        some = (
            labelled
            if foreign
            else labelled.at_most(ROUND_REFERENCES + 8 * labelled.n_classes, rng)
        )
        candidates: list[tuple[View, ...]] = [sample.whole(base.orders()[0])]
        if self.use_views:
            count = 1 if foreign else self.n_views
            candidates = [(random_view(sample, base.orders(), BINS, rng),) for _ in range(count)]
        rules = [base.round_rule(sample, views, some, rng) for views in candidates]
        rule, scores = min(rules, key=lambda pair: round(some.error(winners(pair[1])), 9))
        if some is not labelled:
            scores = rule.training_scores(sample, labelled)
        return rule, winners(scores)

    def _unboosted(self, sample: CurveSample, labelled: LabelledRows) -> Rule:
        base, rng = self._base(), np.random.default_rng(self.random_state)
        if not isinstance(base, ForeignLearner):
            labelled = labelled.at_most(UNBOOSTED_REFERENCES, rng)
        return base.full_rule(sample, labelled)

    def _fit(self, sample: CurveSample, labelled: LabelledRows, progress: Progress) -> None:
        masks = (
            list(held_out_masks(labelled.codes, labelled.patients, self.random_state))
            if self.early_stopping
            else []
        )
        parts = [~held for held in masks]
        if len(masks) != 1 or not _can_spare(labelled, masks[0]):
            parts.append(np.ones(len(labelled), dtype=bool))
        marks = np.linspace(0, 1, len(parts) + 1)
        trials = []
        for run, part in enumerate(parts):
            training = labelled[part]
            rounds = list(self._rounds(sample, training, part_of(progress, *marks[run : run + 2])))
            unboosted = self._unboosted(sample, training)
            if not part.all():
                trials.append(FoldVotes.of(rounds, unboosted, sample, labelled[~part]))
        self.rules_ = [last.rule for last in rounds]
        self.votes_ = np.array([last.vote for last in rounds])
        self.history_, self.sharpness_ = judge(rounds, training, trials, self.n_rounds)
        self.unboosted_ = None if self.history_.kept else unboosted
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


def _can_spare(labelled: LabelledRows, held: np.ndarray) -> bool:
    """Whether every class has so many other curves that a run on all would gain little."""
    kept, counts = labelled.members[:, ~held].sum(axis=1), labelled.members.sum(axis=1)
    return bool((kept >= np.maximum(PLENTY, 2 / 3 * counts)).all())
