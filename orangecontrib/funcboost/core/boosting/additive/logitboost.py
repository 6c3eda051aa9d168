"""Functional LogitBoost (after Friedman, Hastie and Tibshirani 2000)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from ...base import CurveClassifier, as_curves
from ...curves.anchors import Anchors
from ...curves.views import CurveSample
from ...inputs import Progress, no_progress, part_of
from ...parameters import parameter
from ...rows import LabelledRows, winners
from ...validation.calibration import fit_calibration
from ...validation.stopping import History, held_out_masks
from ..separation import separation
from ..terms import Booster, WindowTerms
from .columns import as_columns
from .features import Candidates
from .newton import newton_rounds

MOST_CURVES = 20_000  # a larger training set is sampled, with weights
SHARING_CHANNELS = 8  # so many share one set of views
MARGIN = 0.5  # by which fewer rounds must lower the summed Brier score; one bad miss costs 2


@dataclass(eq=False, repr=False)
class LogitBoost(CurveClassifier, Booster):
    """Adds up distances to stretches of training curves, into the log odds of the classes."""

    n_rounds: int = parameter(5, "Most rounds", low=1, high=100)
    n_views: int = parameter(
        48, "Views of the curve", low=1, high=500, hint="More are slower, and a little steadier."
    )
    balance_classes: bool = parameter(
        False,
        "Give all classes the same weight",
        hint="A rare class is then found more often, at the price of more false alarms.",
    )
    early_stopping: bool = parameter(True, "Choose the number of rounds on held-out curves")
    random_state: int | None = 0

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        progress: Progress = no_progress,
        extra: ArrayLike | None = None,
    ) -> Self:
        """`extra` holds numeric columns to use beside the curves, a row for each."""
        sample, labelled, used = self._start_fit(X, y, sample_weight, groups)
        columns = as_columns(extra, len(used))[used]
        rng = np.random.default_rng(self.random_state)
        if self.balance_classes:
            labelled = labelled.weighted(labelled.weights / labelled.shares[labelled.codes])
        if len(labelled) > MOST_CURVES:
            labelled = labelled.at_most(MOST_CURVES, rng)
            rows = np.flatnonzero(used)[labelled.rows]
            sample, columns = self._sample(as_curves(X)[rows])[0], columns[labelled.rows]
            labelled = replace(labelled, rows=np.arange(len(labelled)))
        self.n_extra_, self.separation_ = columns.shape[1], separation(sample, labelled)
        measuring = part_of(progress, 0, 0.5)
        views = max(sample.channels, self.n_views * ceil(sample.channels / SHARING_CHANNELS))
        candidates = Candidates(sample, columns, labelled, views, rng, measuring)
        self._boost(candidates, labelled, part_of(progress, 0.5, 1))
        return self

    def _boost(self, candidates: Candidates, labelled: LabelledRows, progress: Progress) -> None:
        masks = (
            list(held_out_masks(labelled.codes, labelled.patients, self.random_state))
            if self.early_stopping
            else []
        )
        runs, held_scores = len(masks) + 1, []
        for run, held in enumerate([*masks, np.zeros(len(labelled), dtype=bool)]):
            # An anchor cut from a held-out patient would know that patient.
            allowed = ~np.isin(candidates.patients, labelled.patients[held])
            learned, rounds = labelled.weighted(labelled.weights * ~held), []
            for step, scores in newton_rounds(candidates.values, learned, allowed, self.n_rounds):
                rounds.append((step, scores))
                progress((run + len(rounds) / self.n_rounds) / runs)
            held_scores.append([scores[:, held] for _, scores in rounds])
        training = np.array([labelled.error(winners(scores)) for _, scores in rounds])
        held_out = [labelled[held] for held in masks]
        self.history_, sharpness = _judge(training, np.concatenate(held_scores, 2), held_out)
        last = rounds[self.history_.kept - 1][0].sharpened(sharpness)
        self.terms_, self.intercepts_ = candidates.terms(last), last.intercepts

    def predict_proba(self, X: ArrayLike, extra: ArrayLike | None = None) -> np.ndarray:
        """A curve with no observed point gets the class shares of the training data."""
        sample, usable = self._sample(X)
        columns = self.columns(extra, len(usable))[usable]
        scores = np.repeat(self.intercepts_[:, None], sample.size, axis=1)
        for terms in self.terms_:
            scores += terms.scores(sample, columns)
        return self._by_class(softmax(scores, axis=-2), sample, usable)

    def predict(self, X: ArrayLike, extra: ArrayLike | None = None) -> np.ndarray:
        return self._likeliest(self.predict_proba(X, extra))

    def columns(self, extra: ArrayLike | None, rows: int) -> np.ndarray:
        """`extra`, checked against what the model was trained with."""
        columns = as_columns(extra, rows)
        if columns.shape[1] != self.n_extra_:
            raise ValueError(
                f"The model was trained with {self.n_extra_} column(s) beside the curve, but got "
                f"{columns.shape[1]}."
            )
        return columns

    def window_terms(
        self, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray
    ) -> Iterator[WindowTerms]:
        for terms in self.terms_:
            if isinstance(anchors := terms.anchors, Anchors):
                slopes = np.einsum("cma,cn->man", terms.slopes, contrasts)
                amounts = slopes * terms.features(sample, extra)
                start, stop = anchors.scan.extent(anchors.matches(sample))
                view = anchors.scan.view
                yield WindowTerms(view.channel, view.order, start, stop, amounts)

    def column_terms(
        self, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray
    ) -> np.ndarray:
        parts = np.zeros((sample.size, self.n_extra_))
        for terms in self.terms_:
            if not isinstance(terms.anchors, Anchors):
                parts[:, terms.anchors.column] += (terms.scores(sample, extra) * contrasts).sum(0)
        return parts

    def base_score(self, contrasts: np.ndarray) -> np.ndarray:
        return self.intercepts_ @ contrasts

    @property
    def is_calibrated(self) -> bool:
        return len(self.history_.held_out) > 0

    def summary(self) -> dict[str, str]:
        return self.history_.summary()


def _judge(
    training: np.ndarray, scores: np.ndarray, folds: list[LabelledRows]
) -> tuple[History, float]:
    """How many rounds to keep, and the factor that calibrates their scores."""
    count = len(training)
    if not folds:
        reason = "No curves were held out to choose the number of rounds."
        return History(training, np.empty(0), None, count, reason), 1.0
    held = LabelledRows.joined(folds)
    sharpness = np.array(
        [fit_calibration(each, held.codes, held.weights, intercepts=False)[0] for each in scores]
    )
    brier = ((softmax(scores * sharpness[:, None, None], axis=-2) - held.members) ** 2).sum(axis=1)
    gains = (brier[-1] - brier) * held.weights / held.weights.mean()
    evidence = [each.sum() - _luck_of_patients(each, held.patients) for each in gains]
    kept = int(np.argmax(evidence)) + 1 if max(evidence) > MARGIN else count
    reason = "Fewer rounds did not do clearly better on held-out curves."
    if kept < count:
        reason = "More rounds made the probabilities worse on held-out curves."
    errors = np.array([held.error(winners(each)) for each in scores])
    return History(training, errors, None, kept, reason), float(sharpness[kept - 1])


def _luck_of_patients(gains: np.ndarray, patients: np.ndarray) -> float:
    """Two standard errors of the summed gains, from a patient's curves going the same way."""
    return 2 * np.sqrt(max(0, (np.bincount(patients, gains) ** 2).sum() - gains @ gains))
