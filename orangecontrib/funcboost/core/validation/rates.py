"""AUC, sensitivity and specificity, with intervals from resampled patients."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..inputs import Progress

RESAMPLES = 1000
BATCH_CELLS = 2**21


class Estimate(NamedTuple):
    """A value with its 95% confidence interval."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


def best_threshold(scores: np.ndarray, ill: np.ndarray) -> float:
    """The cut with the largest sum of sensitivity and specificity; a score above it is a call."""
    levels, level = np.unique(scores, return_inverse=True)
    if ill.all() or not ill.any() or len(levels) < 2:
        return 0.5
    steps = np.where(ill, -np.sum(~ill), np.sum(ill))
    merit = np.bincount(level, steps).cumsum()[:-1]
    best = np.flatnonzero(merit == merit.max())
    return float(levels[best[len(best) // 2] :][:2].mean())


class Tally:
    """One comparison's cases, counted by patient, so that patients can be drawn again."""

    def __init__(
        self,
        scores: np.ndarray,
        ill: np.ndarray,
        called: np.ndarray,
        patients: np.ndarray,
        n_patients: int,
    ) -> None:
        # Only a score's place among those of the ill matters: odd where it ties with one.
        marks = np.unique(scores[ill])
        level = marks.searchsorted(scores, "left") + marks.searchsorted(scores, "right")
        shape = level.max() + 1, n_patients
        self._ill, self._well = (
            sparse.csr_array((np.ones(rows.sum()), (level[rows], patients[rows])), shape)
            for rows in (ill, ~ill)
        )
        self._hits = np.bincount(patients, ill & called, n_patients)
        self._clears = np.bincount(patients, ~ill & ~called, n_patients)
        self.patients = len(np.unique(patients[ill])), len(np.unique(patients[~ill]))

    def rates(self, draws: np.ndarray) -> np.ndarray:
        """The three rates, for each column of how often each patient was drawn."""
        ill, well = self._ill @ draws, self._well @ draws
        n_ill, n_well = ill.sum(axis=0), well.sum(axis=0)
        ordered = (ill * (well.cumsum(axis=0) - well / 2)).sum(axis=0)
        right = np.array([ordered, self._hits @ draws, self._clears @ draws])
        with np.errstate(invalid="ignore"):
            return right / [n_ill * n_well, n_ill, n_well]


def resample(
    tallies: Sequence[Tally], n_patients: int, cases: int, progress: Progress
) -> np.ndarray:
    """Tallies x rates x samples. The first sample is the cohort itself."""
    rng = np.random.default_rng(0)
    samples = [np.array([tally.rates(np.ones((n_patients, 1))) for tally in tallies])]
    step = 1 + BATCH_CELLS // cases
    for start in range(0, RESAMPLES, step):
        drawn = rng.integers(n_patients, size=(min(step, RESAMPLES - start), n_patients))
        draws = np.column_stack([np.bincount(row, minlength=n_patients) for row in drawn]) * 1.0
        batch = []
        for tally in tallies:
            progress(start / RESAMPLES)
            batch.append(tally.rates(draws))
        samples.append(np.array(batch))
    return np.concatenate(samples, axis=2)


def mean_estimate(resampled: Estimate, parts: Sequence[Estimate]) -> Estimate:
    """The estimate of a mean over diseases, widened by the doubt that rare ones bring to it."""
    values, lows, highs = np.transpose(parts)
    below, above = (float(np.linalg.norm(ends - values)) / len(parts) for ends in (lows, highs))
    value, low, high = resampled
    return Estimate(value, min(low, value - below), max(high, value + above))


def estimates(samples: np.ndarray, ill: int, others: int) -> list[Estimate]:
    """From one comparison's rates x samples, and its numbers of patients."""
    found = []
    for rate, patients in zip(samples, (min(ill, others), ill, others), strict=True):
        low, high = np.nanpercentile(rate[1:], [2.5, 97.5])
        # Resampling cannot find a kind of patient that the cohort missed. This share of them may
        # have been missed by chance, which matters for a small cohort or one with no mistakes.
        unseen = 1 - 0.025 ** (1 / patients)
        least = rate[0] * (1 - unseen)
        found.append(Estimate(*map(float, (rate[0], min(low, least), max(high, least + unseen)))))
    return found
