"""95% intervals that count patients, not rows.

An estimate's error is a sum of independent parts, one from each patient. That part is the
patient's influence, and the variance is the sum of the squared influences.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, stdtr, stdtrit

from ...saved import Stored

TAIL = 0.025
FEWEST_PATIENTS = 3  # on which any figure may rest


@dataclass(frozen=True)
class Estimate(Stored):
    """A value with its 95% confidence interval. It unpacks as `value, low, high`."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan

    def __iter__(self) -> Iterator[float]:
        return iter((self.value, self.low, self.high))


class Difference(NamedTuple):
    """A difference between two scores, its 95% interval, and its two-sided p-value."""

    difference: float
    low: float
    high: float
    p: float


class Statistic(NamedTuple):
    """A value with each patient's influence on it."""

    value: float
    influence: np.ndarray
    patients: float  # on whom it rests
    freedom: float  # the degrees of freedom of its variance

    @classmethod
    def of_mean(cls, values: np.ndarray, patients: np.ndarray, n_patients: int = 0) -> "Statistic":
        """The mean of the rows' `values`."""
        count, mean = effective_patients(patients), float(values.mean())
        influence = np.bincount(patients, values - mean, n_patients) / len(values)
        return cls(mean, influence * np.sqrt(count / max(count - 1, 1)), count, count - 1)

    @classmethod
    def average(cls, parts: Sequence["Statistic"]) -> "Statistic":
        """The mean over diseases. A rare one leaves only its own share of the mean in doubt."""
        values, influences, patients, freedoms = zip(*parts, strict=True)
        return cls(
            float(np.mean(values)),
            np.mean(influences, axis=0),
            min(len(parts) * min(patients), max(patients)),
            min(len(parts) * min(freedoms), max(freedoms)),
        )

    @property
    def reach(self) -> float:
        """Half the width of a symmetric interval."""
        return t_quantile(self.freedom) * float(np.linalg.norm(self.influence))

    def heavy_tailed(self) -> "Statistic":
        """With fewer degrees of freedom if a few patients make most of the variance."""
        squares = np.square(self.influence)
        freedom = 2 * squares.sum() ** 2 / (squares @ squares) if squares.any() else np.inf
        return self._replace(freedom=min(self.freedom, freedom))

    def as_share(self, worst: float = 0) -> Estimate:
        """For a value between 0 and 1. See `share_interval` for `worst`."""
        variance = (self.reach / t_quantile(np.inf)) ** 2
        return share_interval(self.value, variance, self.patients, worst)

    def minus(self, other: "Statistic") -> Difference:
        """The paired difference from a statistic of the same rows."""
        gap = self._replace(
            value=self.value - other.value, influence=self.influence - other.influence
        )
        p = float(gap.value == 0)
        if error := np.linalg.norm(gap.influence):
            p = float(2 * stdtr(max(self.freedom, 1), -abs(gap.value) / error))
        return Difference(gap.value, gap.value - gap.reach, gap.value + gap.reach, p)


def t_quantile(freedom: float) -> float:
    """How many standard errors an interval reaches to each side."""
    return float(stdtrit(max(freedom, 1), 1 - TAIL))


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
    mean, independent = Statistic.of_mean(values, patients), values.var() / len(values)
    # Scaled so that it is the variance of independent rows when each is another patient.
    by_patient = (mean.reach / t_quantile(len(values) - 1)) ** 2 * (1 - 1 / len(values))
    return share_interval(mean.value, max(by_patient, independent), mean.patients)


def share_interval(share: float, variance: float, patients: float, worst: float = 0) -> Estimate:
    """The exact binomial interval for the number of trials that has this variance.

    `worst` is the value that the most difficult kind of patient would give.
    """
    if variance > 1e-18:
        trials = share * (1 - share) / variance
    else:  # no patient differs; where the worst is half right, each rules out more
        trials = (patients - 1) / (1 - worst) if worst else patients
    hits, misses = share * trials, (1 - share) * trials
    low = betaincinv(hits, misses + 1, TAIL) if hits > 0 else 0
    high = betaincinv(hits + 1, misses, 1 - TAIL) if misses > 0 else 1
    # A variance cannot show a kind of patient that the cohort missed, as it may this share of all.
    unseen = 1 - TAIL ** (1 / patients)
    least, most = (share + unseen * (end - share) for end in (worst, 1))
    return Estimate(float(share), float(min(low, least)), float(max(high, most)))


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
