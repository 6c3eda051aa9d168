"""A fitted naive Bayes model: its rule, and how the rule's scores become probabilities."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ...saved import Stored
from ..probabilities import softmax
from ..validation.calibration import fit_calibration
from .features import FeatureMatrix, RowBatch, dense
from .rule import LinearRule
from .tuning import AucCurve, InnerFolds


@dataclass(eq=False)
class BayesCalibration(Stored):
    """A disease's log odds are `scale * score / exposure + intercept`."""

    scales: np.ndarray
    intercepts: np.ndarray
    # Below this exposure a score per unit is mostly noise, so the log odds fade to the prior.
    short: float

    @classmethod
    def learn(cls, folds: InnerFolds, scores: np.ndarray) -> "BayesCalibration | None":
        """None if nobody could be scored out of fold, as with one patient a class."""
        if not scores.any():
            return None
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
        totals = folds.sums.sample.totals
        short = np.quantile(totals[totals > 0], 0.05) / 4 if folds.sums.exposure else 1
        return cls(np.array(scales), np.array(intercepts), float(short))


@dataclass(eq=False)
class FittedBayes(Stored):
    family: str
    origin: np.ndarray | None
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

    def probabilities(self, features: FeatureMatrix) -> np.ndarray:
        n_classes = len(self.class_shares)
        result = np.zeros((features.rows, n_classes - (not self.exclusive)))
        for batch in self._batches(features):
            exposures = self.rule.exposures(batch, features.totals is not None)
            logits = self.rule.scores(batch, exposures)
            factors, base = self._conversion(exposures)
            logits *= factors
            logits += base
            if self.exclusive:
                every = np.full((n_classes, len(exposures)), -np.inf)
                every[self.order[0]], every[self.order[1:]] = 0, logits
                result[batch.rows] = softmax(every).T
            else:
                result[batch.rows, self.order[1:]] = expit(logits).T
        return result

    def evidence(self, features: FeatureMatrix) -> np.ndarray:
        """What each feature adds to each disease's log odds: rows x diseases x features."""
        result = np.zeros((features.rows, len(self.class_shares), features.columns))
        for batch in self._batches(features):
            exposures = self.rule.exposures(batch, features.totals is not None)
            terms = dense(batch.values)[:, None] * self.rule.weights
            terms -= exposures[:, None, None] * self.rule.offsets
            if batch.missing is not None:
                terms *= 1 - dense(batch.missing)[:, None]
            result[batch.rows, self.order[1:]] = terms * np.atleast_3d(
                np.transpose(self._conversion(exposures)[0])
            )
        return result if self.exclusive else result[:, :-1]

    def _batches(self, features: FeatureMatrix) -> Iterator[RowBatch]:
        columns = self.rule.weights.shape[1]
        if features.columns != columns:
            raise ValueError(f"The model expects {columns} features, not {features.columns}.")
        if self.needs_totals and features.totals is None:
            raise ValueError("The model was fitted with the rows' totals and needs them here too.")
        return features.batches(self.family, self.origin)

    def _conversion(self, exposures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The factor and the term that turn scores into log odds."""
        priors, calibration = self.priors[:, None], self.calibration
        if calibration is None:
            return np.ones((1, 1)), priors
        enough = np.maximum(exposures, calibration.short)
        shift = calibration.intercepts[:, None] - priors
        return calibration.scales[:, None] / enough, priors + shift * (exposures / enough)
