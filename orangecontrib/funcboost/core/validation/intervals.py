"""95% intervals that count patients, not rows.

An estimate's error is a sum of independent parts, one from each patient. That part is the
patient's influence, and the variance is the sum of the squared influences.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, stdtrit

from ...saved import Stored

TAIL = 0.025


@dataclass(frozen=True)
class Estimate(Stored):
    """A value with its 95% confidence interval. It unpacks as `value, low, high`."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan

    def __iter__(self) -> Iterator[float]:
        return iter((self.value, self.low, self.high))


def t_quantile(freedom: float) -> float:
    """How many standard errors an interval reaches to each side."""
    return float(stdtrit(max(freedom, 1), 1 - TAIL))


def influence_on_mean(values: np.ndarray, patients: np.ndarray, n_patients: int = 0) -> np.ndarray:
    """Each patient's influence on the mean of the rows' `values`."""
    return np.bincount(patients, values - values.mean(), n_patients) / len(values)


def effective_patients(patients: np.ndarray) -> float:
    """Their number, or less if a few of them have most of the rows (Kish)."""
    return len(patients) ** 2 / float(np.square(np.bincount(patients)).sum())


def mean_share(values: np.ndarray, patients: np.ndarray) -> Estimate:
    """The mean of values between 0 and 1.

    For yes or no and one row a patient, the interval is Clopper and Pearson's. Several rows of a
    patient count as the number of independent rows that they are worth (Korn and Graubard).
    """
    if not len(values):
        return Estimate()
    values, count = values.astype(float), effective_patients(patients)
    variance = np.square(influence_on_mean(values, patients)).sum()
    inflation = (t_quantile(count - 1) / t_quantile(len(values) - 1)) ** 2
    independent = values.var() / len(values)
    return share_interval(values.mean(), max(variance, independent) * inflation, count)


def share_interval(share: float, variance: float, patients: float) -> Estimate:
    """The exact binomial interval for the number of trials that has this variance."""
    trials = share * (1 - share) / variance if variance > 1e-18 else patients
    hits, misses = share * trials, (1 - share) * trials
    low = betaincinv(hits, misses + 1, TAIL) if hits > 0 else 0
    high = betaincinv(hits + 1, misses, 1 - TAIL) if misses > 0 else 1
    # A variance cannot show a kind of patient that the cohort missed, as it may this share of all.
    unseen = 1 - TAIL ** (1 / patients)
    least = share * (1 - unseen)
    return Estimate(float(share), float(min(low, least)), float(max(high, least + unseen)))


def ratio(above: Estimate, below: Estimate) -> Estimate:
    """The ratio of two independent shares, from their own intervals (Donner and Zou's MOVER)."""
    a, a_low, a_high = np.array([*above])
    b, b_low, b_high = np.array([*below])

    def lower_limit(a: float, a_low: float, b: float, b_high: float) -> float:
        # The smaller root of (a - r b)^2 = (a - a_low)^2 + r^2 (b_high - b)^2.
        constant, square = a_low * (2 * a - a_low), b_high * (2 * b - b_high)
        return constant and constant / (a * b + np.sqrt((a * b) ** 2 - constant * square))

    with np.errstate(divide="ignore", invalid="ignore"):
        low, high = lower_limit(a, a_low, b, b_high), 1 / lower_limit(b, b_low, a, a_high)
        return Estimate(float(a / b), float(low), float(high))


def complement(share: Estimate) -> Estimate:
    return Estimate(1 - share.value, 1 - share.high, 1 - share.low)
