"""What kind of number each column holds: counts, measurements, or yes and no."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...saved import Stored
from ..inputs import dense
from .families import BERNOULLI, NORMAL, POISSON

FEWEST_COUNTS = 5  # fewer whole-number columns among others are taken for measurements
MOST_BESIDE_COUNTS = 40  # whole-number columns
FEWEST_FOR_LIMITS = 20  # rows
FEWEST_ROWS = 5  # to judge a column or a class by
LIMIT_SPREADS = 3  # median absolute deviations
FEWEST_TO_JUDGE, MOST_TO_JUDGE = 4, 32  # columns, by which a row is found strange


@dataclass(eq=False)
class ColumnFamilies(Stored):
    """Each column's family, and how its measurements are prepared."""

    families: np.ndarray
    origin: np.ndarray  # subtracted, so that sums of squares survive a large offset
    limits: np.ndarray | None = None  # the lowest and highest value that each column may take

    @cached_property
    def counts(self) -> np.ndarray:
        return self.families == POISSON

    @cached_property
    def measurements(self) -> np.ndarray:
        return self.families == NORMAL

    @cached_property
    def indicators(self) -> np.ndarray:
        return self.families == BERNOULLI

    def __getstate__(self) -> dict[str, Any]:
        return {"families": self.families, "origin": self.origin, "limits": self.limits}

    def strange(self, X: Any) -> np.ndarray:
        """The rows whose measurements nearly all lie far outside the limits, as in other units."""
        limits = np.empty((2, 0)) if self.limits is None else self.limits
        limited = np.flatnonzero(np.isfinite(limits).all(axis=0))
        if len(limited) < max(FEWEST_TO_JUDGE, len(self.families) / 2):
            return np.zeros(X.shape[0], bool)
        some = limited[:: 1 + len(limited) // MOST_TO_JUDGE]
        low, high = limits[:, some]
        return (abs(dense(X[:, some]) - (low + high) / 2) > high - low).mean(axis=1) > 0.8

    def suit(self, sample: np.ndarray) -> bool:
        """Whether these rows could have been given the same families."""
        whole, binary = _whole_and_binary(sample)
        return bool(whole[self.counts].all() and binary[self.indicators].all())


def guess_families(
    sample: np.ndarray, counts: np.ndarray | None, totals: np.ndarray | None
) -> np.ndarray:
    """Each column's family, from some rows. `counts` marks the counts where they are known."""
    whole, binary = _whole_and_binary(sample)
    if counts is None:
        counts = np.zeros_like(whole)
        if (whole & ~binary).any():
            counts[whole] = _find_counts(sample[:, whole], len(whole), totals)
    return np.select([counts, binary], [POISSON, BERNOULLI], NORMAL)


def _whole_and_binary(sample: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns of whole numbers that are not negative, and those of zeros and ones."""
    whole = ~((sample < 0) | (np.floor(sample) < sample)).any(axis=0)
    return whole, whole & ~(sample > 1).any(axis=0)


def _find_counts(values: np.ndarray, columns: int, totals: np.ndarray | None) -> np.ndarray:
    """Which columns of whole numbers are counts. An age or a blood pressure is whole too.

    The whole table has this many `columns`.
    """
    known = ~np.isnan(values)
    complete = known.all(axis=1)
    if len(values) < FEWEST_ROWS:
        return np.ones(values.shape[1], bool)
    if totals is None and complete.sum() >= FEWEST_ROWS:
        counts = _adding_to_a_constant(values[complete])
        if counts is not None:
            return counts
    rows = known.sum(axis=0)
    means = np.nansum(values, axis=0) / np.maximum(rows, 1)
    deviations = np.where(known, values - means, 0)
    spreads = np.sqrt((deviations**2).sum(axis=0) / np.maximum(rows, 1))
    near_zero = (means < 10) | (means < 1.5 * spreads)
    # A count this common would have reached 2 in several rows.
    yes_or_no = ~(values > 1).any(axis=0) & (rows * means**2 / 2 > 5)
    counts = (near_zero | _growing_with_total(deviations, means, totals)) & ~yes_or_no
    # A total is only an exposure if the counts are what the table is about.
    found = counts.sum()
    many = found >= min(FEWEST_COUNTS, columns) and 2 * found > columns - yes_or_no.sum()
    return counts & (many or totals is not None)


def _adding_to_a_constant(values: np.ndarray) -> np.ndarray | None:
    """Most of the columns, if they have the same total in every row, as equal codograms do."""
    kept = np.ones(values.shape[1], bool)
    totals = values.sum(axis=1)
    deviations = values - values.mean(axis=0)
    squares = (deviations**2).sum(axis=0)
    for _ in range(1 + min(len(kept) // 2, MOST_BESIDE_COUNTS)):
        if not np.ptp(totals):
            return kept
        # Drop the column without which the totals vary least.
        worst = np.where(kept, 2 * totals @ deviations - squares, -np.inf).argmax()
        kept[worst] = False
        totals -= values[:, worst]
    return None


def _growing_with_total(
    deviations: np.ndarray, means: np.ndarray, totals: np.ndarray | None
) -> np.ndarray:
    """The columns that rise clearly, and about in proportion, with the total of the others."""
    if totals is None:
        others = deviations.sum(axis=1, keepdims=True) - deviations
        usual = means.sum() - means
    else:
        others, usual = (totals - totals.mean())[:, None], totals.mean()
    covariance = (deviations * others).sum(axis=0)
    own, theirs = (deviations**2).sum(axis=0), (others**2).sum(axis=0)
    significant = covariance**2 * len(deviations) > 9 * own * theirs  # three standard errors
    return significant & (2 * covariance * usual > theirs * means)


def find_limits(
    sample: np.ndarray, by_class: Iterable[np.ndarray], measurements: np.ndarray
) -> np.ndarray:
    """Limits a few spreads beyond the classes' medians, so that no wild value outvotes the rest.

    `by_class` holds some rows of each class, as `sample` may miss a rare one.
    """
    limits = np.tile([[-np.inf], [np.inf]], sample.shape[1])
    known = np.count_nonzero(~np.isnan(sample), axis=0)
    values = sample[:, (limited := measurements & (known >= FEWEST_FOR_LIMITS))]
    center = _medians(values)
    distances = np.abs(values - center)
    # Ties are left out, as most values of a column such as the depth of Q may be 0.
    spread = _medians(np.where(distances > 0, distances, np.nan))
    centers = [center, *(_medians(rows[:, limited], FEWEST_ROWS) for rows in by_class)]
    reach = LIMIT_SPREADS * np.nan_to_num(spread, nan=np.inf)
    limits[:, limited] = np.fmin.reduce(centers) - reach, np.fmax.reduce(centers) + reach
    return limits


def _medians(values: np.ndarray, fewest: int = 1) -> np.ndarray:
    """Each column's median; NaN where it has too few known values."""
    ordered, known = np.sort(values, axis=0), np.count_nonzero(~np.isnan(values), axis=0)
    if not len(values):
        return np.full(values.shape[1], np.nan)
    middle = np.take_along_axis(ordered, np.array([(known - 1) // 2, known // 2]), axis=0)
    return np.where(known >= fewest, middle.mean(axis=0), np.nan)
