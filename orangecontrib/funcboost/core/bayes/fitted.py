"""A fitted naive Bayes model: its rule, and how the rule's scores become probabilities."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from ...saved import State, Stored
from ..validation.calibration import fit_calibration
from .columns import ColumnFamilies
from .features import FeatureMatrix, RowBatch
from .rule import LinearRule
from .tuning import AucCurve, InnerFolds

UNTESTED_ODDS = 2  # the most by which a rule that nobody could test moves a training row's odds


@dataclass(eq=False)
class BayesCalibration(Stored):
    """A disease's log odds are `scale * score / exposure + intercept`."""

    scales: np.ndarray
    intercepts: np.ndarray
    # Below this exposure a score per unit is mostly noise, so the log odds fade to the prior.
    short: float

    @classmethod
    def learn(
        cls, folds: InnerFolds, penalty: str, setting: np.ndarray, priors: np.ndarray
    ) -> "BayesCalibration":
        totals, short = folds.sums.sample.totals, 1.0
        if folds.sums.exposure and totals.any():
            short = float(np.quantile(totals[totals > 0], 0.05) / 4)
        scores = folds.scores(penalty, setting[None])[0]
        if not scores.any():  # nobody could be scored out of fold, as with one patient a class
            largest = abs(folds.scores(penalty, setting[None], held_out=False)).max() or 1
            return cls(np.full(len(priors), np.log(UNTESTED_ODDS) / largest), priors, short)
        scores = np.vstack([np.zeros_like(scores[0]), scores])
        if folds.exclusive:
            problems = [(scores, folds.members.argmax(axis=0))]
        else:
            problems = [
                (scores[[0, d]], folds.members[d].astype(int)) for d in range(1, len(scores))
            ]
        scales, intercepts = [], []
        for problem in problems:
            scale, (reference, *others) = fit_calibration(*problem, weights=folds.weights)
            scales += [scale] * len(others)
            intercepts += [other - reference for other in others]
        return cls(np.array(scales), np.array(intercepts), short)


@dataclass(eq=False)
class FittedBayes(Stored):
    VERSION = 2

    columns: ColumnFamilies
    needs_totals: bool
    exclusive: bool  # one class a row, rather than any number of diseases
    order: np.ndarray  # the reference, then the class of each row of the rule
    class_shares: np.ndarray
    priors: np.ndarray  # log odds before any evidence, one for each row of the rule
    rule: LinearRule
    gains: np.ndarray  # the log-likelihood that each weight gains when it is not penalised
    calibration: BayesCalibration | None
    tau: float
    gamma: float
    curves: dict[str, AucCurve]  # the paths that were searched
    knows_strange: bool = False  # not if a class too small to set limits lies far outside them

    @classmethod
    def upgrade(cls, state: State, version: int) -> State:
        state, size = super().upgrade(state, version), state["gains"].shape[1]
        family, origin = state.pop("family"), state.pop("origin")
        origin = np.zeros(size) if origin is None else origin
        return state | {"columns": ColumnFamilies(np.full(size, family), origin)}

    def probabilities(self, features: FeatureMatrix) -> np.ndarray:
        n_classes = len(self.class_shares)
        result = np.zeros((features.rows, n_classes - (not self.exclusive)))
        for batch, exposures, units in self._batches(features):
            logits = self.rule.scores(batch, exposures, units)
            if self.calibration is not None:
                logits *= self.calibration.scales[:, None]
                logits += np.outer(self.calibration.intercepts - self.priors, exposures / units)
            logits += self.priors[:, None]
            if self.exclusive:
                every = np.full((n_classes, len(exposures)), -np.inf)
                every[self.order[0]], every[self.order[1:]] = 0, logits
                result[batch.rows] = softmax(every, axis=0).T
            else:
                result[batch.rows, self.order[1:]] = expit(logits).T
        result[self.strange(features.X)] = self.class_shares[: result.shape[1]]
        return result

    def strange(self, X: Any) -> np.ndarray:
        """The rows that are too unlike the training rows to get more than the class shares."""
        return self.columns.strange(X) if self.knows_strange else np.zeros(X.shape[0], bool)

    def evidence(self, features: FeatureMatrix, index: int) -> np.ndarray:
        """What each feature adds to one class's log odds against the reference: rows x features."""
        result = np.zeros((features.rows, features.columns))
        for row in np.flatnonzero(self.order[1:] == index).tolist():
            scale = 1 if self.calibration is None else self.calibration.scales[row]
            for batch, exposures, units in self._batches(features):
                result[batch.rows] = scale * self.rule.terms(batch, exposures, units, row)
        return result

    def _batches(self, features: FeatureMatrix) -> Iterator[tuple[RowBatch, np.ndarray, Any]]:
        """Batches with their rows' exposures and, if calibrated, the exposure to divide by."""
        if self.needs_totals and features.totals is None:
            raise ValueError("The model was fitted with the rows' totals and needs them here too.")
        for batch in features.batches(self.columns):
            exposures = self.rule.exposures(batch, features.totals is not None)
            units = self.calibration and np.maximum(exposures, self.calibration.short)
            yield batch, exposures, units
