"""The penalised fit of each disease against the reference.

Every penalty comes down to an L1 threshold for each weight, which has a closed-form solution:
L0 makes it infinite for the features it drops, and the multiclass penalty raises it by the other
diseases' weights.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .families import Likelihood

TOLERANCE = 1e-9


@dataclass(frozen=True)
class MeanPairs:
    """Means `m1`, `m0` over sizes `n1`, `n0`, for each disease (rows) and feature (columns)."""

    family: Likelihood
    m1: np.ndarray
    n1: np.ndarray
    m0: np.ndarray
    n0: np.ndarray

    def take(self, diseases: np.ndarray, features: np.ndarray) -> "MeanPairs":
        cells = (part[diseases, features] for part in (self.m1, self.n1, self.m0, self.n0))
        return MeanPairs(self.family.take(features), *cells)

    @cached_property
    def critical(self) -> np.ndarray:
        """The least threshold that makes the weight zero."""
        return np.abs(self.m1 - self.m0) * self.n1 * self.n0 / (self.n1 + self.n0)

    @cached_property
    def _direction(self) -> np.ndarray:
        return np.sign(self.m1 - self.m0)

    def means(self, threshold: Any) -> tuple[np.ndarray, np.ndarray]:
        """The fitted means; exactly equal where the weight is zero."""
        shift = self._direction * np.minimum(threshold, self.critical)
        fitted0 = self.m0 + shift / self.n0
        return np.where(threshold < self.critical, self.m1 - shift / self.n1, fitted0), fitted0

    def weights(self, threshold: Any) -> np.ndarray:
        return self.family.weight(*self.means(threshold))

    @cached_property
    def _pooled_loss(self) -> np.ndarray:
        return self._loss(*self.means(np.inf))

    def _loss(self, fitted1: np.ndarray, fitted0: np.ndarray) -> np.ndarray:
        """How much log-likelihood is lost by using these means in place of the observed ones."""
        weight, offset = self.family.weight, self.family.offset
        return sum(  # type: ignore[return-value]
            n * (m * weight(m, fitted) - offset(m, fitted))
            for m, n, fitted in ((self.m1, self.n1, fitted1), (self.m0, self.n0, fitted0))
        )

    def gain(self, threshold: Any = None) -> np.ndarray:
        """The rise in log-likelihood over the pooled mean, less what the threshold charges."""
        if threshold is None:
            return self._pooled_loss
        fitted = self.means(threshold)
        charge = np.minimum(threshold, self.critical) * np.abs(self.family.weight(*fitted))
        return self._pooled_loss - self._loss(*fitted) - charge

    @cached_property
    def rank(self) -> np.ndarray:
        """Each feature's place, from 0, among its disease's features by gain."""
        return np.argsort(-self.gain(), axis=1, kind="stable").argsort(axis=1)


def thresholds(pairs: MeanPairs, penalty: str, settings: np.ndarray, sweeps: int) -> np.ndarray:
    """The thresholds for each row of `settings`: tau, gamma and the most features to keep."""
    tau, gamma, keep = settings.T[:, :, None, None]
    l0, l1 = tau * (penalty == "l0"), tau * (penalty == "l1")
    result = l1 + np.zeros_like(pairs.m1)
    if l0.any():
        result[pairs.gain() <= l0] = np.inf
    if np.isfinite(keep).any():
        result[pairs.rank >= keep] = np.inf
    if gamma.any() and len(pairs.m1) > 1:
        _tie_diseases(pairs, result, l0.ravel(), gamma.ravel(), sweeps)
    return result


def _tie_diseases(
    pairs: MeanPairs, result: np.ndarray, l0: np.ndarray, gamma: np.ndarray, sweeps: int
) -> None:
    """Add the multiclass penalty by coordinate ascent, one small problem a feature and setting.

    The problem is not convex. Starting from zero with the disease that gains most makes the
    answer independent of the names of the classes.
    """
    alive = result < pairs.critical
    setting, feature = np.nonzero((alive.sum(axis=1) > 1) & (gamma > 0)[:, None])
    by_gain = np.argsort(np.where(alive.any(axis=0), -pairs.gain(), np.inf), axis=0, kind="stable")
    disease = by_gain[: alive.any(axis=0).sum(axis=0).max(), feature]
    base = result[setting, disease, feature]
    sizes = np.zeros(base.shape)
    has_l0 = l0.any()
    while len(feature):
        turns = [pairs.take(row, feature) for row in disease]
        cost, strength, raised = l0[setting], gamma[setting], np.empty_like(base)
        moving = np.ones(len(feature), bool)
        # Most problems settle at once; only the rest are carried into further sweeps.
        while moving.mean() > 0.25 and sweeps > 0:
            sweeps -= 1
            before, total = sizes.copy(), sizes.sum(axis=0)
            for turn, pair in enumerate(turns):
                others = np.maximum(total - sizes[turn], 0)
                raised[turn] = base[turn] + strength * others
                if has_l0:
                    raised[turn, pair.gain(raised[turn]) <= cost] = np.inf
                sizes[turn] = np.abs(pair.weights(raised[turn]))
                total = others + sizes[turn]
            moving = np.abs(sizes - before).max(axis=0) > TOLERANCE * total
        result[setting, disease, feature] = raised
        moving &= sweeps > 0
        setting, feature, disease = setting[moving], feature[moving], disease[:, moving]
        base, sizes = base[:, moving], sizes[:, moving]
