"""What all classifiers of curves share: checking input, and naming the classes."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from ..saved import Stored
from .curves.grid import bridge_gaps, check_grid
from .curves.views import CurveSample, Units
from .inputs import Progress, encode_groups, encode_labels, no_progress, row_weights
from .parameters import check_parameters

DERIVATIVES = {0: "The curves themselves", 1: "First derivative", 2: "Second derivative"}


@dataclass(frozen=True)
class LabelledRows:
    """Some rows of a sample, with their classes (0, 1...), weights and patients (0, 1...)."""

    rows: np.ndarray
    codes: np.ndarray
    weights: np.ndarray
    patients: np.ndarray
    n_classes: int

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Any) -> "LabelledRows":
        columns = self.rows, self.codes, self.weights, self.patients
        rows, codes, weights, patients = (column[which] for column in columns)
        return LabelledRows(rows, codes, weights, patients, self.n_classes)

    @classmethod
    def joined(cls, parts: "list[LabelledRows]") -> "LabelledRows":
        columns = [(part.rows, part.codes, part.weights, part.patients) for part in parts]
        rows, codes, weights, patients = map(np.concatenate, zip(*columns, strict=True))
        return cls(rows, codes, weights, patients, parts[0].n_classes)

    def weighted(self, weights: np.ndarray) -> "LabelledRows":
        return replace(self, weights=weights)

    @property
    def members(self) -> np.ndarray:
        """A row for each class that marks its cases."""
        return self.codes == np.arange(self.n_classes)[:, None]

    @property
    def shares(self) -> np.ndarray:
        return np.bincount(self.codes, self.weights, self.n_classes) / self.weights.sum()

    def error(self, predicted: np.ndarray) -> float:
        return float((predicted != self.codes) @ self.weights / self.weights.sum())

    def at_most(self, size: int, rng: np.random.Generator) -> "LabelledRows":
        """A priority sample (Duffield, Lund and Thorup): weighted sums stay unbiased.

        Each class keeps a fair part of it, so that a rare class is not lost.
        """
        if len(self) <= size:
            return self
        tilt = np.maximum(self.shares, 1e-30)[self.codes] ** -0.5
        priority = self.weights * tilt / (1 - rng.random(len(self)))
        ranked = np.argpartition(-priority, size)
        chosen = np.sort(ranked[:size])
        floor = priority[ranked[size]] / tilt[chosen]
        return self[chosen].weighted(np.maximum(self.weights[chosen], floor))


def as_curves(X: ArrayLike) -> np.ndarray:
    """Curves as floats of shape (rows, channels, points)."""
    try:
        curves = np.asarray(X.toarray() if sparse.issparse(X) else X, dtype=float)  # type: ignore[union-attr]
    except (TypeError, ValueError) as error:
        raise ValueError(f"Curves must be numbers, equally many in each row: {error}") from error
    if curves.ndim not in (2, 3):
        raise ValueError("Curves must have the shape (rows, points) or (rows, channels, points).")
    if 0 in curves.shape[1:]:
        raise ValueError("The data has no points of a curve.")
    return curves[:, None] if curves.ndim == 2 else curves


def without_gaps(curves: np.ndarray, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bridged curves, and which are usable: those with a value in every channel."""
    if np.isfinite(curves).all():
        return curves, np.ones(len(curves), dtype=bool)
    if np.isinf(curves).any():
        row = np.nonzero(np.isinf(curves))[0][0] + 1
        raise ValueError(f"Curve {row} has an infinite value. Correct it or leave the cell empty.")
    curves = bridge_gaps(curves, grid)
    return curves, ~np.isnan(curves[..., 0]).any(axis=1)


@dataclass(eq=False, repr=False)
class CurveClassifier(Stored, ClassifierMixin, BaseEstimator):
    """Inside, classes are numbered by first appearance, so their names can change nothing."""

    grid: ArrayLike | None = field(default=None, kw_only=True)

    def _fit(self, sample: CurveSample, labelled: LabelledRows, progress: Progress) -> None:
        raise NotImplementedError

    def _probabilities(self, sample: CurveSample) -> np.ndarray:
        """A row for each inner class number and a column for each curve."""
        raise NotImplementedError

    def summary(self) -> dict[str, str]:
        """What the fit chose, in words."""
        raise NotImplementedError

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        progress: Progress = no_progress,
    ) -> Self:
        """Rows with no class, no weight or no observed point are left out."""
        sample, labelled, _ = self._start_fit(X, y, sample_weight, groups)
        self._fit(sample, labelled, progress)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """A curve with no observed point gets the class shares of the training data."""
        sample, usable = self._sample(X)
        return self._by_class(self._probabilities(sample), usable)

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._likeliest(self.predict_proba(X))

    def _given_grid(self) -> ArrayLike | None:
        return self.grid

    def _start_fit(
        self, X: ArrayLike, y: ArrayLike, weights: ArrayLike | None, groups: ArrayLike | None
    ) -> tuple[CurveSample, LabelledRows, np.ndarray]:
        check_parameters(self)
        curves = as_curves(X)
        self.grid_ = check_grid(self._given_grid(), curves.shape[2])
        self.classes_, codes = encode_labels(y, len(curves))
        weights = row_weights(weights, len(curves))
        curves, usable = without_gaps(curves, self.grid_)
        used = usable & (codes >= 0) & (weights > 0)
        codes, self.class_order_ = pd.factorize(codes[used])
        if len(self.class_order_) < 2:
            raise ValueError(
                "Learning needs curves of at least two classes, not counting rows that have no "
                "class, no weight or no values."
            )
        patients = pd.factorize(encode_groups(groups, len(used))[used])[0].astype(np.int32)
        if not patients.any():  # with no other patient to judge by, each curve stands alone
            patients = np.arange(len(codes), dtype=np.int32)
        weights = weights[used] / weights[used].max()
        labelled = LabelledRows(
            np.arange(len(codes)), codes, weights, patients, len(self.class_order_)
        )
        curves = curves if used.all() else curves[used]
        self.shares_, self.units_ = labelled.shares, Units.of(curves)
        return CurveSample(curves, self.grid_, self.units_), labelled, used

    def _sample(self, X: ArrayLike) -> tuple[CurveSample, np.ndarray]:
        """The usable curves of new data, and which rows those are."""
        check_is_fitted(self, "units_")
        curves = as_curves(X)
        channels, points = len(self.units_.level), len(self.grid_)
        if curves.shape[1:] != (channels, points):
            raise ValueError(
                f"The model was trained on {channels} channel(s) of {points} points, but these "
                f"curves have {curves.shape[1]} of {curves.shape[2]}."
            )
        curves, usable = without_gaps(curves, self.grid_)
        return CurveSample(
            curves if usable.all() else curves[usable], self.grid_, self.units_
        ), usable

    def _by_class(self, probabilities: np.ndarray, usable: np.ndarray) -> np.ndarray:
        table = np.zeros((len(usable), len(self.classes_)))
        table[:, self.class_order_] = self.shares_
        table[np.ix_(usable, self.class_order_)] = probabilities.T
        return table / table.sum(axis=1, keepdims=True)

    def _likeliest(self, table: np.ndarray) -> np.ndarray:
        return self.classes_[self.class_order_[table[:, self.class_order_].argmax(axis=1)]]
