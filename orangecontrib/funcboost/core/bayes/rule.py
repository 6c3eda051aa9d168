"""From class sums to the linear rule, and from the rule to scores."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...saved import State, Stored
from ..inputs import dense
from .families import Likelihood
from .features import RowBatch
from .penalties import MeanPairs, thresholds
from .sums import FoldSums

TINY = 1e-12


@dataclass(eq=False)
class LinearRule(Stored):
    """A score is the sum, over the observed features, of `x * weight - exposure * offset`."""

    VERSION = 2

    weights: np.ndarray
    offsets: np.ndarray
    # Each count's usual share of a row's total; None where every row's exposure is 1.
    shares: np.ndarray | None
    beside: np.ndarray  # marks the columns beside such counts, whose exposure is always 1
    usual_exposure: float

    @classmethod
    def upgrade(cls, state: State, version: int) -> State:
        beside = np.zeros(state["weights"].shape[1], bool)
        return super().upgrade(state, version) | {"beside": beside, "usual_exposure": 1.0}

    def exposures(self, batch: RowBatch, given_totals: bool) -> np.ndarray:
        """Zero for a row that holds no evidence."""
        exposures = np.ones_like(batch.totals) if self.shares is None else batch.totals
        if batch.missing is None:
            return exposures
        if self.shares is not None and not given_totals:
            exposures = exposures / np.maximum(1 - batch.missing @ self.shares, TINY)
        return exposures * (batch.missing.sum(axis=1) < self.weights.shape[1])

    def scores(
        self, batch: RowBatch, exposures: np.ndarray, units: np.ndarray | None = None
    ) -> np.ndarray:
        """A row for each row of weights, a column for each row of the batch.

        With `units`, each row's counts are scored per that much exposure, and the columns beside
        them keep the say that they have in a row of the usual length.
        """
        scores = self._sum(batch, ~self.beside, exposures)
        if units is not None:
            scores /= units
        if self.beside.any():
            scores += self._sum(batch, self.beside, 1) / (
                1 if units is None else self.usual_exposure
            )
        return scores

    def _sum(self, batch: RowBatch, columns: np.ndarray, exposures: Any) -> np.ndarray:
        offsets = self.offsets * columns
        expected = offsets.sum(axis=1, keepdims=True)
        if batch.missing is not None:
            expected = expected - offsets @ batch.missing.T
        scores = (self.weights * columns) @ batch.values.T
        scores -= expected * exposures
        return scores

    def terms(
        self, batch: RowBatch, exposures: np.ndarray, units: np.ndarray | None, row: int
    ) -> np.ndarray:
        """What each feature adds to the score of one row of weights: rows x features."""
        expected = np.where(self.beside, 1, exposures[:, None]) * self.offsets[row]
        terms = dense(batch.values) * self.weights[row] - expected
        if batch.missing is not None:
            terms *= 1 - dense(batch.missing)
        if units is not None:
            terms /= np.where(self.beside, self.usual_exposure, units[:, None])
        return terms


class ClassMeans:
    """The smoothed means of the classes in `order`, the reference first, over some folds."""

    def __init__(self, sums: FoldSums, order: np.ndarray, smoothing: float, folds: np.ndarray):
        values, sizes, squares = sums.moments[:, folds].sum(axis=1)[:, order]
        columns = sums.columns
        counts, measured, binary = columns.counts, columns.measurements, columns.indicators
        seen = sizes > TINY * sizes.max(axis=1, keepdims=True)
        sizes = np.where(seen, sizes, np.where(measured, TINY, 1))
        self.unit = np.ones(len(counts))
        if measured.any():
            self.unit[measured] = _pooled_spread(
                *(part[:, measured] for part in (values * seen, sizes, squares))
            )
        sizes += seen * smoothing * (2 * binary + counts * counts.sum() * sums.exposure)
        rates = np.clip((values + smoothing) / sizes, TINY, np.where(binary, 1 - TINY, np.inf))
        means = np.where(measured, values / sizes / self.unit, rates)
        self.shares, self.beside, self.usual_exposure = None, ~counts & sums.exposure, 1.0
        if sums.exposure:
            if not sums.given_totals:
                # Gaps shorten the rows' totals, which would inflate all means of their class.
                excess = np.maximum((means * seen) @ counts, TINY)[:, None]
                excess = np.where(counts, excess, 1)
                means, sizes = means / excess, sizes * excess
            pooled = counts * (means * sizes * seen).sum(axis=0) / sizes.sum(axis=0)
            self.shares = pooled / max(pooled.sum(), TINY)
            self.usual_exposure = max(float(sums.sample.totals.mean()), TINY)
        m1, n1, m0, n0 = np.broadcast_arrays(means[1:], sizes[1:], means[0], sizes[0])
        differ = seen[1:] & seen[0] & (np.abs(m1 - m0) > TINY * np.abs(m0))
        self.pairs = MeanPairs(
            Likelihood.of(sums.columns.families), np.where(differ, m1, m0), n1, m0, n0
        )

    def rule(self, penalty: str, settings: np.ndarray, sweeps: int = 500) -> LinearRule:
        """The rows of the rule are the diseases under the first setting, then the second..."""
        means = self.pairs.means(thresholds(self.pairs, penalty, settings, sweeps))
        family = self.pairs.family
        weights, offsets = (
            part(*means).reshape(-1, len(self.unit)) for part in (family.weight, family.offset)
        )
        return LinearRule(
            weights / self.unit, offsets, self.shares, self.beside, self.usual_exposure
        )


def _pooled_spread(values: np.ndarray, sizes: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """The standard deviation within classes; infinite for a constant feature, which drops it."""
    size, square = sizes.sum(axis=0), squares.sum(axis=0)
    within = square - (values**2 / sizes).sum(axis=0)
    overall = square - values.sum(axis=0) ** 2 / size
    # The floor gives a finite weight to a feature that is constant within each class.
    variance = np.maximum(within, 1e-4 * overall) / size
    return np.sqrt(np.where(overall > TINY * square, variance, np.inf))
