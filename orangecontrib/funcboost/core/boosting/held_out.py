"""Importance from curves that the model has not learned from, and how sure it is."""

from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr
from sklearn.base import clone

from ..inputs import Progress, as_curves, encode_groups, no_progress, part_of, row_weights, step_of
from ..typicality import reference_rows
from ..validation.folds import patient_folds
from . import explain

FOLDS = 5
REFITTED_ROWS = 3000  # that a fold's model learns from, if it has to be fitted here
EXPLAINED_ROWS = 120  # of a fold
FEWEST_REFERENCES = 5  # to judge typicality by
BLOCK_VALUES = 1_000_000  # predicted at a time, so that Cancel acts soon
LEVEL = 0.05  # of the test against chance
# In crossed folds two rows meet twice, as each helps to predict the other, which doubles the
# variance by chance. With random targets, the tail proved as long as if it were tripled.
CROSSED_VARIANCE = 3


class Fold(NamedTuple):
    rows: np.ndarray
    model: Any  # which has learned from none of their patients


class SureStretch(NamedTuple):
    """A `Stretch`, and in how many of how many folds it was found."""

    channel: int
    order: int
    start: float
    stop: float
    share: float
    found: int
    folds: int


@dataclass(frozen=True, eq=False)
class Importance:
    """What a model relies on. The shares of `places` and `extra` sum to 1, or are all zero."""

    places: np.ndarray  # (channels, derivatives, points)
    extra: np.ndarray  # for each column beside the curve
    by_fold: np.ndarray  # (folds, channels, derivatives, points), on the scale of `places`
    stretches: list[SureStretch]
    p: float  # of doing as well on the held-out curves by chance

    @property
    def beats_chance(self) -> bool:
        return self.p <= LEVEL


def held_out_importance(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    groups: ArrayLike | None = None,
    extra: ArrayLike | None = None,
    class_index: int | None = None,
    progress: Progress = no_progress,
) -> Importance:
    """What a boosted model relies on, judged on each training curve while it is held out.

    Parameters
    ----------
    model : fitted LogitBoost, L2Boost, AdaBoost or NeighborBoost
    X, y, groups, extra : arrays
        What the model was fitted to, in the same order.
    class_index : int, optional
        The column of `predict_proba` to explain. By default all.
    progress : callable, optional

    Returns
    -------
    Importance
        It has `places` (channels, 3, points) and `extra` (columns,), whose shares sum to 1, and
        `stretches`, each with the number of folds that `found` it. If the held-out predictions are
        no better than chance (`p` over 0.05), the shares are zero and there are no stretches.
    """
    curves = as_curves(X)
    columns = explain.as_extra(model, extra, len(curves))
    patients = encode_groups(groups, len(curves))
    folds = kept_folds(model) or refitted_folds(
        model, curves, y, None, patients, columns, part_of(progress, 0, 0.7)
    )
    truth = explain.truth_matrix(model, y)
    held = HeldOut.of(folds, curves, columns, truth, patients, True, part_of(progress, 0.7, 0.8))
    return held.importance(model, class_index, part_of(progress, 0.8, 1))


def kept_folds(model: Any) -> list[Fold]:
    """Those of the fit itself, where the model has kept them. One alone is too few."""
    folds = [Fold(*fold) for fold in getattr(model, "held_out_models", list)()]
    return folds if len(folds) > 1 else []


def refitted_folds(
    model: Any,
    curves: np.ndarray,
    y: ArrayLike,
    sample_weight: ArrayLike | None,
    patients: np.ndarray,
    extra: np.ndarray,
    progress: Progress,
) -> list[Fold]:
    """The model's fit, repeated without each fold. A fold whose fit fails is left out."""
    given, folds = row_weights(sample_weight, len(curves)), []
    numbers = patient_folds(y, patients, FOLDS)
    for number in range(numbers.max() + 1):
        # Rows of no weight keep the classes, and so the columns of the predictions, the same.
        others = np.flatnonzero((numbers != number) & (given > 0))
        others = np.random.default_rng(0).permutation(others)[:REFITTED_ROWS]
        weights = np.zeros(len(curves))
        weights[others] = given[others]
        step = step_of(progress, number, FOLDS)
        with suppress(ValueError):  # such as a fold that leaves one class
            fitted = clone(model).fit(curves, y, weights, patients, step, **explain.beside(extra))
            if np.array_equal(getattr(fitted, "classes_", ()), getattr(model, "classes_", ())):
                folds.append(Fold(np.flatnonzero(numbers == number), fitted))
    return folds


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Rows, each predicted by the model of its fold. A row in no fold has NaN."""

    folds: list[Fold]
    curves: np.ndarray
    extra: np.ndarray
    truth: np.ndarray  # (rows, outputs), as are the `estimates`
    patients: np.ndarray
    crossed: bool  # whether the folds' models learned from each other's rows
    estimates: np.ndarray

    @classmethod
    def of(
        cls,
        folds: list[Fold],
        curves: np.ndarray,
        extra: np.ndarray,
        truth: np.ndarray,
        patients: np.ndarray,
        crossed: bool,
        progress: Progress,
    ) -> "HeldOut":
        estimates, done = np.full(truth.shape, np.nan), 0
        for rows, model in folds:
            for block in blocks(rows, curves):
                progress((done := done + len(block)) / len(curves))
                estimates[block] = estimates_of(model, curves[block], extra[block])
        return cls(folds, curves, extra, truth, patients, crossed, estimates)

    def typicality(self, model: Any, progress: Progress) -> np.ndarray:
        """A training curve is judged beside those of the other folds, as it would find itself."""
        p_values = np.full(len(self.curves), np.nan)
        training = np.zeros(len(self.curves), dtype=bool)
        for rows, fitted in self.folds:
            training[rows] = fitted is not model
        for rows, fitted in self.folds:
            judge = model
            if fitted is not model:
                others = np.setdiff1d(np.flatnonzero(training), rows)
                if len(others := others[reference_rows(len(others))]) < FEWEST_REFERENCES:
                    continue
                judge, kinds = copy(model), np.nan_to_num(self.truth[others]).argmax(axis=1)
                everyone = np.ones(len(others), dtype=bool)
                judge._training_curves(
                    self.curves[others], everyone, None, self.patients[others], kinds
                )
            for block in blocks(rows, self.curves) if judge.typicality_ else ():
                progress(np.isfinite(p_values).mean())
                p_values[block] = judge.typicality(self.curves[block])
        return p_values

    def importance(self, model: Any, output: int | None, progress: Progress) -> Importance:
        """For one of the model's outputs, or for all."""
        truth = self.truth
        if output is not None:
            truth = np.where(np.arange(truth.shape[1]) == output, truth, np.nan)
        p = self._p_value(truth, self.estimates)
        places, columns = np.zeros((0, *model.separation().shape)), np.zeros(model.n_extra_)
        if p <= LEVEL:
            places, columns = self._agreements(truth, progress)
        earned = np.maximum(places.sum(axis=0), 0), np.maximum(columns, 0)
        total = sum(part.sum() for part in earned) or 1
        by_fold = np.maximum(places, 0) * len(places) / total
        found = _sure_stretches(earned[0] / total, by_fold, model.grid_)
        return Importance(earned[0] / total, earned[1] / total, by_fold, found, p)

    def _agreements(self, truth: np.ndarray, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
        """That of the places in each fold that can tell, and that of the columns in all."""
        places, columns, alone = [], [], np.full(truth.shape, np.nan)
        for number, (rows, model) in enumerate(self.folds):
            progress(number / len(self.folds))
            rows = rows[explain.telling_rows(truth[rows], EXPLAINED_ROWS)]
            if not explain.centred(truth[rows]).any():
                continue
            curves, extra = self.curves[rows], self.extra[rows]
            along, beside = explain.agreement(model, curves, extra, truth[rows])
            places.append(along)
            columns.append(beside)
            if extra.size:
                alone[rows] = estimates_of(model, curves, np.full(extra.shape, np.nan))
        # A model may owe all its skill to the columns beside the curve.
        curves_tell = not self.extra.size or self._p_value(truth, alone) <= LEVEL
        return np.array(places) * curves_tell, np.sum(columns, axis=0)

    def _p_value(self, truth: np.ndarray, estimates: np.ndarray) -> float:
        """The p-value of how well the estimates rank the truth within each fold."""
        unknown = np.isnan(truth) | np.isnan(estimates)
        ranks, targets = np.zeros((2, *truth.shape))
        for rows, _ in self.folds:
            for values, result in ((estimates, ranks), (truth, targets)):
                known = pd.DataFrame(np.where(unknown[rows], np.nan, values[rows]))
                result[rows] = explain.centred(known.rank(pct=True).to_numpy())
        used = ~unknown.all(axis=1)
        variance = _variance_by_chance(ranks[used], targets[used], self.patients[used])
        variance *= CROSSED_VARIANCE if self.crossed else 1
        return float(ndtr(-(ranks * targets).sum() / np.sqrt(variance))) if variance > 0 else 1.0


def blocks(rows: np.ndarray, curves: np.ndarray) -> list[np.ndarray]:
    step = BLOCK_VALUES // max(curves[0].size, 1000) + 1
    return [rows[start : start + step] for start in range(0, len(rows), step)]


def estimates_of(model: Any, curves: np.ndarray, extra: np.ndarray) -> np.ndarray:
    """(rows, outputs); NaN for a curve with no values."""
    predict = getattr(model, "predict_proba", model.predict)
    estimates = predict(curves, **explain.beside(extra)).reshape(len(curves), -1)
    return np.where(np.isnan(curves).all(axis=(1, 2))[:, None], np.nan, estimates)


def _variance_by_chance(ranks: np.ndarray, targets: np.ndarray, patients: np.ndarray) -> float:
    """Of the summed products of ranks and targets, where a patient's targets may go together."""
    sizes = np.bincount(patients)

    def cross_products(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Summed over each row with itself, and over pairs of one patient's rows."""
        sums = pd.DataFrame(values).groupby(patients).sum().to_numpy()
        return values.T @ values, sums.T @ sums - values.T @ values

    counts = len(patients), (sizes * (sizes - 1)).sum()
    parts = zip(cross_products(ranks), cross_products(targets), counts, strict=True)
    return float(sum((one * other).sum() / count for one, other, count in parts if count))


def _sure_stretches(places: np.ndarray, by_fold: np.ndarray, grid: np.ndarray) -> list[SureStretch]:
    own = [explain.stretches(fold, grid) for fold in by_fold]

    def folds_with(one: explain.Stretch) -> int:
        return sum(
            any(
                s.channel == one.channel and s.start <= one.stop and one.start <= s.stop
                for s in found
            )
            for found in own
        )

    return [
        SureStretch(*each, folds_with(each), len(own)) for each in explain.stretches(places, grid)
    ]
