"""Out-of-fold scores for many settings at once, and the choice among the settings."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...saved import Stored
from ..inputs import Progress
from ..validation.auc import auc
from .features import FeatureMatrix, RowBatch, stored_cells
from .rule import TINY, ClassMeans
from .sums import FOLDS, FoldSums

PATH_STEPS = {"tau": 20, "gamma": 6, "features": 24}
BATCH_CELLS = 2**20


@dataclass(eq=False)
class AucCurve(Stored):
    """Cross-validated AUC, with a row for each of `values` and a column for each disease."""

    values: np.ndarray
    auc: np.ndarray
    rows: np.ndarray  # of each disease

    @property
    def mean(self) -> np.ndarray:
        """A disease with few rows counts for less, as its AUC is mostly noise."""
        return np.average(self.auc, axis=1, weights=self.rows / (self.rows + 20))

    def good_values(self) -> np.ndarray:
        """The values that leave at most 2% more misordered pairs than the best does."""
        errors = 1 - self.mean
        return self.values[errors <= 1.02 * errors.min() + TINY]


class InnerFolds:
    """A setting is a row of three: tau, gamma and the most features to keep."""

    def __init__(
        self, sums: FoldSums, order: np.ndarray, smoothing: float | None, exclusive: bool
    ) -> None:
        self.sums, self.order, self.exclusive = sums, order, exclusive
        self.smoothing = self._one_count() if smoothing is None else smoothing
        self.whole = ClassMeans(sums, order, self.smoothing, np.arange(FOLDS))

    def _one_count(self) -> float:
        """1, unless the counts were scaled down to fractions."""
        cells = stored_cells(self.sums.sample.X[:200][:, self.sums.columns.counts])
        return float(np.where(cells > 0, cells, 1).min(initial=1))

    @cached_property
    def _rows(self) -> np.ndarray:
        return np.argsort(self.sums.sample.folds, kind="stable")

    @cached_property
    def members(self) -> np.ndarray:
        """Which of the scored rows (columns) belong to each class, the reference first."""
        return self.sums.sample.members.toarray()[self._rows].T[self.order] > 0

    @cached_property
    def weights(self) -> np.ndarray:
        """How many training rows each scored row stands for."""
        sample = self.sums.sample
        weights = (
            sample.weights
            / sample.weights.mean()
            / self.sums.inclusion_probabilities(sample.members)
        )
        return weights[self._rows]

    @cached_property
    def _folds(self) -> list[tuple[ClassMeans, list[RowBatch]]]:
        sums, sample, folds = self.sums, self.sums.sample, []
        for fold in np.unique(sample.folds):
            rows = np.flatnonzero(sample.folds == fold)
            held_out = FeatureMatrix(sample.X[rows], sample.totals[rows] if sums.exposure else None)
            means = ClassMeans(sums, self.order, self.smoothing, np.arange(FOLDS) != fold)
            folds.append((means, list(held_out.batches(sums.columns))))
        return folds

    def scores(self, penalty: str, settings: np.ndarray, held_out: bool = True) -> np.ndarray:
        """Scores per unit of exposure: settings x diseases x rows."""
        parts = []
        for means, batches in self._folds:
            # Three sweeps are enough to compare settings.
            rule = (means if held_out else self.whole).rule(penalty, settings, sweeps=3)
            for batch in batches:
                exposures = rule.exposures(batch, self.sums.given_totals)
                parts.append(
                    rule.scores(batch, exposures, np.where(exposures > 0, exposures, np.inf))
                )
        return np.concatenate(parts, axis=1).reshape(len(settings), len(self.order) - 1, -1)

    def curve(self, along: str, penalty: str, setting: np.ndarray, progress: Progress) -> AucCurve:
        """The AUC as one part of the setting varies: "tau", "gamma" or "features"."""
        values = self._path(along, penalty, setting)
        settings = np.tile(setting, (len(values), 1))
        settings[:, list(PATH_STEPS).index(along)] = values
        widest = max(self.members.size, self.whole.pairs.m1.size)
        step, aucs = 1 + BATCH_CELLS // widest, []
        for start in range(0, len(values), step):
            progress(start / len(values))
            aucs.append(self._auc(self.scores(penalty, settings[start : start + step])))
        return AucCurve(values, np.concatenate(aucs), self.sums.class_rows[self.order[1:]])

    def _path(self, along: str, penalty: str, setting: np.ndarray) -> np.ndarray:
        """Values from no penalty to one that leaves next to nothing."""
        pairs, steps = self.whole.pairs, PATH_STEPS[along]
        if along == "features":
            return np.unique(np.geomspace(1, pairs.m1.shape[1], steps).round())
        if along == "tau":
            fatal = pairs.gain() if penalty == "l0" else pairs.critical
            shares = 0.2, 1.0
        else:
            tau, _, most_features = setting
            sizes = np.abs(self.whole.rule(penalty, np.array([[tau, 0, most_features]])).weights)
            sizes *= np.nan_to_num(self.whole.unit, posinf=0)
            others = sizes.sum(axis=0) - sizes
            shared = (sizes > 0) & (others > TINY)
            fatal = (pairs.critical - tau * (penalty == "l1"))[shared] / others[shared]
            shares = 0.05, 0.9
        if not (fatal > 0).any():
            return np.zeros(1)
        low, high = np.quantile(fatal[fatal > 0], shares) / 2
        path = np.geomspace(low, high, steps - 1)
        return np.unique([0, *(float(f"{value:.2g}") for value in path)])

    def _auc(self, scores: np.ndarray) -> np.ndarray:
        """The mean of each disease's AUC against the reference and against everyone else.

        The first alone would drop the features that tell two diseases apart.
        """
        scores = scores.astype(np.float32)  # sorts faster, and rounding errors become ties
        healthy, *diseases = self.members
        leads = _leads(scores) if self.exclusive and len(diseases) > 1 else scores
        aucs = np.empty(scores.shape[:2])
        for disease, ill in enumerate(diseases):
            aucs[:, disease] = auc(scores[:, disease], ill, healthy)
            if len(diseases) > 1:
                aucs[:, disease] = (aucs[:, disease] + auc(leads[:, disease], ill)) / 2
        return np.nan_to_num(aucs)


def _leads(scores: np.ndarray) -> np.ndarray:
    """Each disease's score less that of its best rival. The reference scores zero."""
    best, second = np.zeros_like(scores[:, 0]), np.full_like(scores[:, 0], -np.inf)
    for score in scores.swapaxes(0, 1):
        second = np.maximum(second, np.minimum(best, score))
        best = np.maximum(best, score)
    best, second = best[:, None], second[:, None]
    return scores - np.where(scores == best, second, best)
