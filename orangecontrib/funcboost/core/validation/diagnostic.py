"""Cross-validation by patient: each disease against the healthy, and against everyone else."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..inputs import Progress, encode_groups, no_progress, part_of
from .folds import patient_folds
from .rates import Estimate, Tally, best_threshold, estimates, mean_estimate, resample

HEALTHY, EVERYONE = "healthy", "everyone else"
# One to test on, one to choose the threshold on, and one to learn from.
FEWEST_PATIENTS = 3

# From training rows and test rows to the test rows' probabilities, a column for each class or
# disease, and the set of features that each class or disease uses.
FitPredict = Callable[[np.ndarray, np.ndarray, Progress], tuple[np.ndarray, list[set]]]


@dataclass
class Finding:
    """One line of the table. With too few patients it has no estimates."""

    disease: int | None  # None for the mean over the diseases
    against: str
    patients: tuple[float, float] = np.nan, np.nan  # with the disease, and without
    auc: Estimate = Estimate()
    sensitivity: Estimate = Estimate()
    specificity: Estimate = Estimate()
    threshold: float = np.nan  # the median over the folds
    features: float = np.nan  # the mean over the folds


class Outcome(NamedTuple):
    findings: list[Finding]
    probabilities: np.ndarray  # held out, for each case
    called: np.ndarray  # whether a case's probability passed the threshold against everyone else


class Trial:
    """`y` holds class numbers, of which `healthy` may be one, or a 0/1 column for each disease.

    A case is a patient if each patient's rows agree on the label, and else a row.
    """

    def __init__(
        self,
        y: np.ndarray,
        groups: ArrayLike | None = None,
        healthy: int | None = None,
        n_folds: int = 5,
    ) -> None:
        self.healthy, self.exclusive = healthy, y.ndim == 1
        patients = encode_groups(groups, len(y))
        first = np.unique(patients, return_index=True)[1]
        self.n_patients = len(first)
        if min(self.n_patients, n_folds) < FEWEST_PATIENTS:
            raise ValueError(f"A test needs at least {FEWEST_PATIENTS} patients and folds.")
        if (y == y[0]).all():
            raise ValueError("All rows have the same diagnosis, so there is nothing to test.")
        self.row_folds = patient_folds(y, patients, n_folds)
        self.n_folds = self.row_folds.max() + 1
        self.pooled = len(first) < len(y) and np.array_equal(y, y[first][patients])
        self.case_rows = first if self.pooled else np.arange(len(y))
        cases = patients if self.pooled else self.case_rows
        self._pool = sparse.csr_array((1 / np.bincount(cases)[cases], (cases, np.arange(len(y)))))
        self.patients, self.folds = patients[self.case_rows], self.row_folds[self.case_rows]
        y = y[self.case_rows]
        self.truth = y[:, None] == np.arange(y.max() + 1) if self.exclusive else y > 0

    def run(self, fit_predict: FitPredict, progress: Progress = no_progress) -> Outcome:
        nested, features = self._cross_validate(fit_predict, part_of(progress, 0, 0.9))
        own = self.folds, np.arange(len(self.folds))
        called = np.zeros_like(self.truth)
        findings, tallies = [], []
        for disease, against, compared in self._comparisons():
            progress(0.9)
            ill, scores = self.truth[:, disease], self._scores(nested, disease, against)
            training = compared & (self.folds != np.arange(self.n_folds)[:, None])
            cuts = np.array(
                [
                    best_threshold(s[rows], ill[rows])
                    for s, rows in zip(scores, training, strict=True)
                ]
            )
            calls = scores[own] > cuts[self.folds]
            if compared.all():
                called[:, disease] = calls
            cases = np.flatnonzero(compared)
            tally = Tally(
                scores[own][cases], ill[cases], calls[cases], self.patients[cases], self.n_patients
            )
            findings.append(finding := Finding(disease, against, tally.patients))
            if min(tally.patients) >= FEWEST_PATIENTS:
                finding.threshold = float(np.median(cuts))
                finding.features = float(
                    np.mean([self._count(used, disease, against) for used in features])
                )
                tallies.append((finding, tally))
        if not tallies:
            raise ValueError(
                f"No disease has {FEWEST_PATIENTS} patients with it and {FEWEST_PATIENTS} without."
            )
        findings += self._estimate(tallies, part_of(progress, 0.9, 1))
        findings.sort(key=lambda finding: finding.against != HEALTHY)
        return Outcome(findings, nested[own], called)

    def _cross_validate(
        self, fit_predict: FitPredict, progress: Progress
    ) -> tuple[np.ndarray, list]:
        """For each fold, every case's probabilities from a model that saw neither it nor the fold.

        A model that leaves out two folds serves as the inner model of both.
        """
        folds, features = self.row_folds, []
        nested = np.zeros((self.n_folds, len(folds), self.truth.shape[1]))
        pairs = list(combinations_with_replacement(range(self.n_folds), 2))
        for step, (one, other) in enumerate(pairs):
            part = part_of(progress, step / len(pairs), (step + 1) / len(pairs))
            part(0)
            left_out = (folds == one) | (folds == other)
            test = np.flatnonzero(left_out)
            chances, used = fit_predict(np.flatnonzero(~left_out), test, part)
            if not np.isfinite(chances).all():
                raise ValueError("The learner gave probabilities that are not numbers.")
            nested[one + other - folds[test], test] = chances[:, : nested.shape[2]]
            if one == other:
                features.append(used)
        return np.array([self._pool @ chances for chances in nested]), features

    def _comparisons(self) -> Iterator[tuple[int, str, np.ndarray]]:
        """A disease, whom it is set against, and the cases that this takes."""
        diseases = [c for c in range(self.truth.shape[1]) if c != self.healthy]
        well = ~self.truth[:, diseases].any(axis=1)
        for disease in diseases:
            if not (ill := self.truth[:, disease]).any():
                continue
            if well.any():
                yield disease, HEALTHY, ill | well
            if not well.any() or not (ill | well).all():
                yield disease, EVERYONE, np.ones_like(ill)

    def _scores(self, probabilities: np.ndarray, disease: int, against: str) -> np.ndarray:
        """Against the healthy: the probability of the disease, given that it is one of the two."""
        chances = probabilities[..., disease]
        if against == EVERYONE or not self.exclusive:
            return chances
        either = chances + probabilities[..., self.healthy]
        return np.divide(chances, either, out=np.full_like(chances, 0.5), where=either > 0)

    def _count(self, used: list[set], disease: int, against: str) -> int:
        if not self.exclusive:
            return len(used[disease])
        rivals = used if against == EVERYONE or self.healthy is None else [used[self.healthy]]
        return len(used[disease].union(*rivals))

    def _estimate(self, tallies: list[tuple[Finding, Tally]], progress: Progress) -> list[Finding]:
        """Fill in the findings, and return their means over the diseases."""
        samples = resample([t for _, t in tallies], self.n_patients, len(self.folds), progress)
        for (finding, tally), rates in zip(tallies, samples, strict=True):
            finding.auc, finding.sensitivity, finding.specificity = estimates(
                rates, *tally.patients
            )
        means = []
        for against in (HEALTHY, EVERYONE):
            lines = [finding for finding, _ in tallies if finding.against == against]
            if len(lines) > 1:
                rates = np.ma.masked_invalid(samples[[f.against == against for f, _ in tallies]])
                ill, others = np.transpose([finding.patients for finding in lines])
                mean = Finding(None, against, features=float(np.mean([f.features for f in lines])))
                resampled = estimates(rates.mean(axis=0).filled(np.nan), ill.sum(), others.min())
                parts = zip(*((f.auc, f.sensitivity, f.specificity) for f in lines), strict=True)
                mean.auc, mean.sensitivity, mean.specificity = map(mean_estimate, resampled, parts)
                means.append(mean)
        return means
