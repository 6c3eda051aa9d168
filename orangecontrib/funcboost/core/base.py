"""What all estimators of curves share: preparing the curves, and naming the classes."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ..saved import Stored
from .curves.grid import bridge_gaps, check_grid
from .curves.views import CurveSample, Units
from .inputs import (
    CurveInputMixin,
    Progress,
    as_curves,
    check_columns,
    encode_groups,
    encode_labels,
    no_progress,
    remember_columns,
    row_weights,
)
from .parameters import check_parameters
from .rows import LabelledRows
from .typicality import Reach, Typicality, reference_rows

DERIVATIVES = {0: "The curves themselves", 1: "First derivative", 2: "Second derivative"}


def without_gaps(curves: np.ndarray, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bridged curves, and which are usable: those with any value. Empty channels stay NaN."""
    if np.isfinite(curves).all():
        return curves, np.ones(len(curves), dtype=bool)
    if np.isinf(curves).any():
        row = np.nonzero(np.isinf(curves))[0][0] + 1
        raise ValueError(f"Curve {row} has an infinite value. Correct it or leave the cell empty.")
    curves = bridge_gaps(curves, grid)
    return curves, ~np.isnan(curves[..., 0]).all(axis=1)


class TrainingCurves(NamedTuple):
    """The rows of X that can be learned from, and which those are."""

    sample: CurveSample
    weights: np.ndarray  # at most 1
    patients: np.ndarray  # 0, 1...
    used: np.ndarray


@dataclass(eq=False, repr=False)
class CurveEstimator(Stored, CurveInputMixin, BaseEstimator):
    """Checks curves, bridges their gaps, frees them of their units and knows a strange one."""

    grid: ArrayLike | None = field(default=None, kw_only=True)

    VERSION = 2

    @classmethod
    def upgrade(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        # Version 1 kept nothing to judge a curve by, and refused a curve with an empty channel.
        added = ["reach_", "typicality_", "mean_curve_"] if "units_" in state else []
        return super().upgrade(state, version) | dict.fromkeys(added)

    def summary(self) -> dict[str, str]:
        """What the fit chose, in words."""
        raise NotImplementedError

    def typicality(self, X: ArrayLike) -> np.ndarray:
        """How ordinary each curve is beside the training curves.

        Parameters
        ----------
        X : array of shape (rows, points) or (rows, channels, points)

        Returns
        -------
        array of shape (rows,)
            A p-value: the share of held-out training curves that are at least as unusual. It is
            NaN for a curve with no values.
        """
        sample, usable = self._sample(X)
        if self.typicality_ is None:
            raise ValueError("This model cannot tell typical curves. Train it again.")
        p_values = np.full(len(usable), np.nan)
        p_values[usable] = self.typicality_.p_values(sample, self._trust(sample) < 1)
        return p_values

    def trust(self, X: ArrayLike) -> np.ndarray:
        """How much of its prediction the model keeps for each curve.

        Parameters
        ----------
        X : array of shape (rows, points) or (rows, channels, points)

        Returns
        -------
        array of shape (rows,)
            1 for an ordinary curve, falling to 0 far outside the training curves and for a curve
            with no values. The rest of the prediction is the class shares, or the mean target.
        """
        sample, usable = self._sample(X)
        trust = np.zeros(len(usable))
        trust[usable] = self._trust(sample)
        return trust

    def _trust(self, sample: CurveSample) -> np.ndarray:
        return self.reach_.trust(sample) if self.reach_ else np.ones(sample.size)

    def _faded(
        self, predictions: np.ndarray, average: ArrayLike, sample: CurveSample, usable: np.ndarray
    ) -> np.ndarray:
        """(rows, outputs) from the sample's (outputs, curves). Strange curves get the average."""
        table = np.tile(np.asarray(average, dtype=float), (len(usable), 1))
        trust = self._trust(sample)[:, None]
        table[usable] = trust * predictions.T + (1 - trust) * table[usable]
        return table

    def _given_grid(self) -> ArrayLike | None:
        return self.grid

    def _checked_curves(self, X: ArrayLike) -> np.ndarray:
        """The first step of a fit."""
        check_parameters(self)
        curves = as_curves(X)
        remember_columns(self, X, curves.shape[1] * curves.shape[2])
        self.grid_ = check_grid(self._given_grid(), curves.shape[2])
        return curves

    def _training_curves(
        self,
        curves: np.ndarray,
        has_target: np.ndarray,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None,
        classes: np.ndarray | None = None,
    ) -> TrainingCurves:
        """The second step. Rows with no target, no weight or no values are left out.

        `classes`, a number for each row, make the typicality sharper.
        """
        weights = row_weights(sample_weight, len(curves))
        curves, usable = without_gaps(curves, self.grid_)
        used = usable & has_target & (weights > 0)
        if used.sum() < 2:
            raise ValueError(
                f"Learning needs at least two curves, but got {used.sum()} sample(s), not counting "
                "rows that have no target, no weight or no values."
            )
        patients = pd.factorize(encode_groups(groups, len(used))[used])[0].astype(np.int32)
        if not patients.any():  # with no other patient to judge by, each curve stands alone
            patients = np.arange(len(patients), dtype=np.int32)
        known = ~np.isnan(curves[..., :1]) & used[:, None, None]
        self.mean_curve_ = curves.sum(0, float, where=known) / np.maximum(known.sum(axis=0), 1)
        curves = self._with_every_channel(curves, used)
        self.units_ = Units.of(curves)
        sample = CurveSample(curves, self.grid_, self.units_)
        rows = reference_rows(sample.size)
        references = CurveSample(curves[rows], self.grid_, self.units_)
        kinds = np.zeros(len(rows), dtype=int) if classes is None else classes[used][rows]
        self.reach_: Reach | None = Reach(sample, patients)
        self.typicality_: Typicality | None = Typicality(references, kinds, patients[rows])
        return TrainingCurves(sample, weights[used] / weights[used].max(), patients, used)

    def _sample(self, X: ArrayLike) -> tuple[CurveSample, np.ndarray]:
        """The usable curves of new data, and which rows those are."""
        check_is_fitted(self, "units_")
        curves = as_curves(X)
        channels, points = len(self.units_.level), len(self.grid_)
        check_columns(self, X)
        if curves.shape[1:] != (channels, points):
            raise ValueError(
                f"X has {curves.shape[1] * curves.shape[2]} features, but {type(self).__name__} is "
                f"expecting {channels * points} features as input: {channels} channel(s) of "
                f"{points} points."
            )
        curves, usable = without_gaps(curves, self.grid_)
        if self.mean_curve_ is None:
            usable &= ~np.isnan(curves[..., 0]).any(axis=1)
        curves = self._with_every_channel(curves, usable)
        return CurveSample(curves, self.grid_, self.units_), usable

    def _with_every_channel(self, curves: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """These rows. An empty channel, such as a lead that fell off, takes the training mean."""
        empty = np.isnan(curves[rows, :, :1])
        if rows.all() and not empty.any():
            return curves
        curves = curves[rows]
        if empty.any():
            np.copyto(curves, self.mean_curve_, where=empty)
        return curves


@dataclass(eq=False, repr=False)
class CurveClassifier(ClassifierMixin, CurveEstimator):
    """Inside, classes are numbered by first appearance, so their names can change nothing."""

    def _fit(self, sample: CurveSample, labelled: LabelledRows, progress: Progress) -> None:
        raise NotImplementedError

    def _probabilities(self, sample: CurveSample) -> np.ndarray:
        """A row for each inner class number and a column for each curve."""
        raise NotImplementedError

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        progress: Progress = no_progress,
    ) -> Self:
        """Learn from curves. Rows with no class, no weight or no values are left out.

        Parameters
        ----------
        X : array of shape (rows, points) or (rows, channels, points)
            The curves. NaN is a gap.
        y : array of shape (rows,)
            The class of each curve.
        sample_weight : array of shape (rows,), optional
        groups : array of shape (rows,), optional
            The patient of each curve. No inner fold splits a patient.
        progress : callable, optional
            Called with the share of the work that is done. It may raise to cancel the fit.

        Returns
        -------
        self
        """
        sample, labelled, _ = self._start_fit(X, y, sample_weight, groups)
        self._fit(sample, labelled, progress)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The probability of each class. An empty or very strange curve gets the class shares.

        Parameters
        ----------
        X : array of shape (rows, points) or (rows, channels, points)

        Returns
        -------
        array of shape (rows, classes)
            The columns follow `classes_`.
        """
        sample, usable = self._sample(X)
        return self._by_class(self._probabilities(sample), sample, usable)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest class of each curve of X."""
        return self._likeliest(self.predict_proba(X))

    @property
    def is_calibrated(self) -> bool:
        """Whether held-out curves set the scale of the probabilities."""
        return False

    @property
    def class_shares_(self) -> np.ndarray:
        """How common each column of `predict_proba` was in training."""
        return np.bincount(self.class_order_, self.shares_, len(self.classes_))

    def _start_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, groups: ArrayLike | None
    ) -> tuple[CurveSample, LabelledRows, np.ndarray]:
        curves = self._checked_curves(X)
        self.classes_, codes = encode_labels(y, len(curves))
        sample, weights, patients, used = self._training_curves(
            curves, codes >= 0, sample_weight, groups, codes
        )
        codes, self.class_order_ = pd.factorize(codes[used])
        if len(self.class_order_) < 2:
            raise ValueError(
                "Learning needs curves of at least two classes, but only one class is left without "
                "the rows that have no class, no weight or no values."
            )
        rows = np.arange(len(codes))
        labelled = LabelledRows(rows, codes, weights, patients, len(self.class_order_))
        self.shares_ = labelled.shares
        return sample, labelled, used

    def _by_class(
        self, probabilities: np.ndarray, sample: CurveSample, usable: np.ndarray
    ) -> np.ndarray:
        table = np.zeros((len(usable), len(self.classes_)))
        table[:, self.class_order_] = self._faded(probabilities, self.shares_, sample, usable)
        return table / table.sum(axis=1, keepdims=True)

    def _likeliest(self, table: np.ndarray) -> np.ndarray:
        return self.classes_[self.class_order_[table[:, self.class_order_].argmax(axis=1)]]
