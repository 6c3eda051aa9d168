"""From class sums to the linear rule, and from the rule to scores."""

from dataclasses import dataclass

import numpy as np

from ...saved import Stored
from .families import FAMILIES
from .features import RowBatch
from .penalties import MeanPairs, thresholds
from .sums import FoldSums

TINY = 1e-12


@dataclass(eq=False)
class LinearRule(Stored):
    """A score is the sum, over the observed features, of `x * weight - exposure * offset`."""

    weights: np.ndarray
    offsets: np.ndarray
    # Each feature's usual share of a row's total; None where every row's exposure is 1.
    shares: np.ndarray | None

    def exposures(self, batch: RowBatch, given_totals: bool) -> np.ndarray:
        """Zero for a row that holds no evidence."""
        exposures = np.ones_like(batch.totals) if self.shares is None else batch.totals
        if batch.missing is None:
            return exposures
        if self.shares is not None and not given_totals:
            exposures = exposures / np.maximum(1 - batch.missing @ self.shares, TINY)
        return exposures * (batch.missing.sum(axis=1) < self.weights.shape[1])

    def scores(self, batch: RowBatch, exposures: np.ndarray) -> np.ndarray:
        """A row for each row of weights, a column for each row of the batch."""
        expected = self.offsets.sum(axis=1, keepdims=True)
        if batch.missing is not None:
            expected = expected - self.offsets @ batch.missing.T
        scores = self.weights @ batch.values.T
        scores -= expected * exposures
        return scores


class ClassMeans:
    """The smoothed means of the classes in `order`, the reference first, over some folds."""

    def __init__(self, sums: FoldSums, order: np.ndarray, smoothing: float, folds: np.ndarray):
        values, sizes, squares = sums.moments[:, folds].sum(axis=1)[:, order]
        seen = sizes > TINY * sizes.max(axis=1, keepdims=True)
        columns = values.shape[1]
        self.unit = np.ones(columns)
        self.shares = None
        if sums.family == "normal":
            sizes = np.where(seen, sizes, TINY)
            self.unit = _pooled_spread(values * seen, sizes, squares)
            means = values / sizes / self.unit
        else:
            extra = 2 if sums.family == "bernoulli" else columns * sums.exposure
            sizes = np.where(seen, sizes + extra * smoothing, 1)
            highest = 1 - TINY if sums.family == "bernoulli" else None
            means = np.clip((values + smoothing) / sizes, TINY, highest)
        if sums.exposure:
            if not sums.given_totals:
                # Gaps shorten the rows' totals, which would inflate all means of their class.
                excess = np.maximum((means * seen).sum(axis=1, keepdims=True), TINY)
                means, sizes = means / excess, sizes * excess
            pooled = (means * sizes * seen).sum(axis=0) / sizes.sum(axis=0)
            self.shares = pooled / max(pooled.sum(), TINY)
        m1, n1, m0, n0 = np.broadcast_arrays(means[1:], sizes[1:], means[0], sizes[0])
        differ = seen[1:] & seen[0] & (np.abs(m1 - m0) > TINY * np.abs(m0))
        self.pairs = MeanPairs(FAMILIES[sums.family], np.where(differ, m1, m0), n1, m0, n0)

    def rule(self, penalty: str, settings: np.ndarray, sweeps: int = 500) -> LinearRule:
        """The rows of the rule are the diseases under the first setting, then the second..."""
        means = self.pairs.means(thresholds(self.pairs, penalty, settings, sweeps))
        weights, offsets = (part(*means).reshape(-1, len(self.unit)) for part in self.pairs.family)
        return LinearRule(weights / self.unit, offsets, self.shares)


def _pooled_spread(values: np.ndarray, sizes: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """The standard deviation within classes; infinite for a constant feature, which drops it."""
    size, square = sizes.sum(axis=0), squares.sum(axis=0)
    within = square - (values**2 / sizes).sum(axis=0)
    overall = square - values.sum(axis=0) ** 2 / size
    # The floor gives a finite weight to a feature that is constant within each class.
    variance = np.maximum(within, 1e-4 * overall) / size
    return np.sqrt(np.where(overall > TINY * square, variance, np.inf))
