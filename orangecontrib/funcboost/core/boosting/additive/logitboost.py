"""Functional LogitBoost (after Friedman, Hastie and Tibshirani 2000)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit, softmax

from ....saved import State
from ...base import CurveClassifier
from ...inputs import Progress, as_curves, no_progress
from ...parameters import parameter
from ..separation import separation
from .booster import EARLY_STOPPING, QUICK, AdditiveBooster, TrainingData
from .columns import ExtraColumns
from .targets import Classes, Diagnoses


@dataclass(eq=False, repr=False)
class LogitBoost(CurveClassifier, AdditiveBooster):
    """Boosted log odds of classes, or of several diagnoses, from curves and columns beside them.

    The log odds are a sum of three kinds of term: distances to stretches of training curves,
    linear terms on the curve's points, and boosted trees. Held-out patients decide how much each
    kind counts, and calibrate the probabilities. Every term belongs to a place on the curve or to
    a column.

    Parameters
    ----------
    n_rounds : int, default=5
        The most rounds of boosting. Each takes in new features and refits all of them.
    n_views : int, default=12
        The windows that each member slides along the curve, for every four channels.
    balance_classes : bool, default=False
        Give all classes the same weight. With several diagnoses, those who have one weigh as much
        as those who do not.
    early_stopping : bool, default=True
        Keep fewer rounds where they do clearly better on held-out curves.
    random_state : int or None, default=0
    quick : bool, default=False
        Fit anchors alone, and fewer of them.
    grid : array of shape (points,), optional
        Where the points lie. By default they are evenly spaced.

    Attributes
    ----------
    classes_ : array
        The classes; with several diagnoses, the numbers of their columns.
    multilabel_ : bool
        Whether it was given several diagnoses.
    term_shares_ : dict
        How much each kind of term counts.
    history_ : History
        The errors after each round, and how many rounds were kept.

    Examples
    --------
    >>> import numpy as np
    >>> from orangecontrib.funcboost.core import LogitBoost
    >>> y = np.arange(80) % 2
    >>> X = np.random.default_rng(0).normal(size=(80, 30))
    >>> X[:, 10:15] += 3 * y[:, None]
    >>> LogitBoost().fit(X[:40], y[:40]).score(X[40:], y[40:])
    1.0
    """

    balance_classes: bool = parameter(
        False,
        "Give all classes the same weight",
        hint="A rare class is then found more often, at the price of more false alarms.",
    )
    early_stopping: bool = parameter(True, EARLY_STOPPING)
    random_state: int | None = 0
    quick: bool = parameter(False, "Quick fit", hint=QUICK)

    VERSION = 3

    @classmethod
    def upgrade(cls, state: State, version: int) -> State:
        state = state | {"quick": False}
        if "terms_" in state:
            columns = ExtraColumns(None, [None] * state["n_extra_"])
            state |= {
                "extra_columns_": columns,
                "multilabel_": False,
                "term_shares_": {"anchors": 1},
            }
        return super().upgrade(state, version) if version < 2 else state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        progress: Progress = no_progress,
        extra: Any = None,
    ) -> Self:
        """Learn from curves. Rows with no class, no weight or no values are left out.

        Parameters
        ----------
        X : array of shape (rows, points) or (rows, channels, points)
            The curves. NaN is a gap.
        y : array of shape (rows,) or (rows, diagnoses)
            The class of each curve, or a column of 0 and 1 for each of several diagnoses. There,
            NaN means that it is not known.
        sample_weight : array of shape (rows,), optional
        groups : array of shape (rows,), optional
            The patient of each curve. No inner fold splits a patient.
        progress : callable, optional
            Called with the share of the work that is done. It may raise to cancel the fit.
        extra : array or data frame of shape (rows, columns), optional
            Columns to use beside the curves: numbers, or categories such as sex. They may have
            gaps.

        Returns
        -------
        self
        """
        y = y.toarray() if sparse.issparse(y) else y  # type: ignore[union-attr]
        shape = np.asarray(y).shape
        self.multilabel_ = len(shape) == 2 and shape[1] > 1
        start = self._start_diagnoses if self.multilabel_ else self._start_classes
        self._boost(start(X, y, sample_weight, groups, extra), progress)
        return self

    def _start_classes(self, X: Any, y: Any, weights: Any, groups: Any, extra: Any) -> TrainingData:
        sample, labelled, used = self._start_fit(X, y, weights, groups)
        targets = Classes(labelled.members * 1.0, labelled.weights[None], labelled.patients)
        if self.balance_classes:
            targets = targets.weighted(1 / labelled.shares[labelled.codes])
        return self._training_data(as_curves(X), used, sample, targets, extra)

    def _start_diagnoses(
        self, X: Any, y: Any, weights: Any, groups: Any, extra: Any
    ) -> TrainingData:
        curves = self._checked_curves(X)
        answers = _as_answers(y, len(curves))
        known = ~np.isnan(answers)
        sample, weights, patients, used = self._training_curves(
            curves, known.any(axis=0), weights, groups
        )
        targets = Diagnoses(np.nan_to_num(answers[:, used]), known[:, used] * weights, patients)
        shares = targets.mean(targets.values)
        if not (targets.mean((targets.values - shares) ** 2) > 1e-300).any():
            raise ValueError("Learning needs curves both with and without a diagnosis.")
        self.classes_ = self.class_order_ = np.arange(len(answers))
        self.shares_ = shares[:, 0].clip(0, 1)
        if self.balance_classes:
            targets = targets.weighted(1 / np.abs(1 - targets.values - shares).clip(1e-9))
        data = self._training_data(curves, used, sample, targets, extra)
        each = (data.targets.labelled(output) for output in range(len(answers)))
        self.separations_ = np.array([separation(data.sample, own) for own in each], np.float16)
        return data

    def predict_proba(self, X: ArrayLike, extra: Any = None) -> np.ndarray:
        """The probability of each class or diagnosis.

        An empty or very strange curve gets their shares in the training data.

        Parameters
        ----------
        X : array of shape (rows, points) or (rows, channels, points)
        extra : array or data frame of shape (rows, columns), optional
            The columns that `fit` was given.

        Returns
        -------
        array of shape (rows, classes) or (rows, diagnoses)
        """
        scores, sample, usable = self._scores(X, extra)
        if self.multilabel_:
            return self._faded(expit(scores), self.shares_, sample, usable)
        return self._by_class(softmax(scores, axis=0), sample, usable)

    def predict(self, X: ArrayLike, extra: Any = None) -> np.ndarray:
        """The likeliest class of each curve, or 1 for each diagnosis that is likelier than not."""
        probabilities = self.predict_proba(X, extra)
        return (probabilities > 0.5) * 1 if self.multilabel_ else self._likeliest(probabilities)

    def contrast(self, index: int) -> np.ndarray:
        if self.multilabel_:
            return np.eye(len(self.classes_))[:, [index]]
        return super().contrast(index)

    def separation(self, index: int | None = None) -> np.ndarray:
        return (
            self.separation_ if index is None or not self.multilabel_ else self.separations_[index]
        )

    @property
    def is_calibrated(self) -> bool:
        return len(self.history_.held_out) > 0


def _as_answers(y: Any, rows: int) -> np.ndarray:
    """(diagnoses, rows) of 0, 1 and NaN."""
    frame = pd.DataFrame(y)
    if len(frame) != rows:
        raise ValueError(f"Expected {rows} rows of diagnoses, but got shape {frame.shape}.")
    yes, unknown = frame.isin([1]).to_numpy(), frame.isna().to_numpy()
    if not (yes | unknown | frame.isin([0]).to_numpy()).all():
        raise ValueError("Several diagnoses must be columns of 0 and 1, with NaN where not known.")
    return np.where(unknown, np.nan, yes).T
