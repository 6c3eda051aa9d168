"""Scores of predicted diagnoses, however the predictions were made."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from ...saved import Stored
from ..inputs import Progress, encode_groups, no_progress
from .auc import patient_auc
from .intervals import FEWEST_PATIENTS, Estimate, Statistic, complement, mean_share, ratio
from .reliability import calibration_line

HEALTHY, EVERYONE = "healthy", "everyone else"
GUESSING = 0.5  # the AUC for a disease that does not show


@dataclass
class Finding(Stored):
    """How well one disease is told from the healthy, or from everyone else.

    With too few patients it has no estimates. The Brier score and the calibration need the
    cohort's own mix, so only a finding on the `whole` cohort has them.
    """

    disease: int | None  # None for the mean over the diseases
    against: str
    whole: bool = False
    patients: tuple[float, float] = np.nan, np.nan  # with the disease, and without
    threshold: float = np.nan
    features: float = np.nan
    true_positives: float = np.nan
    false_negatives: float = np.nan
    false_positives: float = np.nan
    true_negatives: float = np.nan
    auc: Estimate = Estimate()
    sensitivity: Estimate = Estimate()
    specificity: Estimate = Estimate()
    ppv: Estimate = Estimate()
    npv: Estimate = Estimate()
    brier: Estimate = Estimate()
    slope: Estimate = Estimate()
    intercept: Estimate = Estimate()

    @property
    def tested(self) -> bool:
        return not np.isnan(self.auc.value)

    @property
    def positive_likelihood_ratio(self) -> Estimate:
        return self._ratio(self.sensitivity, complement(self.specificity))

    @property
    def negative_likelihood_ratio(self) -> Estimate:
        return self._ratio(complement(self.sensitivity), self.specificity)

    def _ratio(self, above: Estimate, below: Estimate) -> Estimate:
        """The mean over diseases is no test, so it has none."""
        return Estimate() if self.disease is None else ratio(above, below)

    def predictive_values(self, prevalence: float) -> tuple[Estimate, Estimate]:
        """The positive and the negative one, where the disease has this prevalence."""
        odds = prevalence / (1 - prevalence)
        after_positive, after_negative = (
            Estimate(*(1 - 1 / (1 + odds * end) for end in likelihood))
            for likelihood in (self.positive_likelihood_ratio, self.negative_likelihood_ratio)
        )
        return after_positive, complement(after_negative)


class Contrast(NamedTuple):
    """A disease, whom it is set against, and the cases that this takes."""

    disease: int
    against: str
    cases: np.ndarray
    whole: bool


class ReferenceStandard:
    """The true diagnoses, against which predictions are scored.

    `y` holds class numbers, or for each disease a column of 1, 0 and NaN. `healthy` is the number
    of a class or column. A case is a patient if each patient's rows agree, and else a row.
    """

    def __init__(
        self,
        y: np.ndarray,
        groups: ArrayLike | None = None,
        healthy: int | None = None,
        n_classes: int = 0,
    ) -> None:
        self.healthy, self.exclusive = healthy, y.ndim == 1
        self.row_patients = patients = encode_groups(groups, len(y))
        first = np.unique(patients, return_index=True)[1]
        self.n_patients = len(first)
        self.pooled = len(first) < len(y) and np.array_equal(y, y[first][patients], equal_nan=True)
        self.case_rows = first if self.pooled else np.arange(len(y))
        cases = patients if self.pooled else self.case_rows
        self._means = sparse.csr_array((1 / np.bincount(cases)[cases], (cases, np.arange(len(y)))))
        self.patients, y = patients[self.case_rows], y[self.case_rows]
        if self.exclusive:
            y = y[:, None] == np.arange(max(y.max() + 1, n_classes))
        self.truth = y.astype(float)

    def pool(self, values: np.ndarray) -> np.ndarray:
        """From a line for each row to the mean for each case."""
        return self._means @ values

    def contrasts(self, among: np.ndarray | None = None) -> list[Contrast]:
        """Those against the healthy come first. `among` is a mask of the cases to take."""
        return sorted(self._contrasts(among), key=lambda contrast: contrast.against != HEALTHY)

    def _contrasts(self, among: np.ndarray | None) -> Iterator[Contrast]:
        well = ~self.truth.any(axis=1) if self.healthy is None else self.truth[:, self.healthy] == 1
        taken = np.ones_like(well) if among is None else among
        for disease, column in enumerate(self.truth.T):
            known, ill = ~np.isnan(column), column == 1
            if not ill.any() or (self.exclusive and disease == self.healthy):
                continue
            has_controls = (well & known & ~ill).any()
            no_others = self.exclusive and bool((ill | well).all()) and has_controls
            if has_controls:
                yield Contrast(disease, HEALTHY, taken & known & (ill | well), no_others)
            if not no_others:
                yield Contrast(disease, EVERYONE, taken & known, True)

    def positive(self, contrast: Contrast) -> np.ndarray:
        return self.truth[contrast.cases, contrast.disease] == 1

    def scores(self, probabilities: np.ndarray, contrast: Contrast) -> np.ndarray:
        """Against a healthy class: the probability of the disease, given that it is one of them."""
        own = probabilities[contrast.cases, contrast.disease]
        if contrast.whole or not self.exclusive:
            return own
        either = own + probabilities[contrast.cases, self.healthy]
        if np.isnan(either).any():  # a model from elsewhere may lack the healthy class
            return own
        return np.divide(own, either, out=np.full_like(own, 0.5), where=either > 0)

    def count_patients(self, contrast: Contrast) -> tuple[int, int]:
        """With the disease, and without."""
        patients, positive = self.patients[contrast.cases], self.positive(contrast)
        return len(pd.unique(patients[positive])), len(pd.unique(patients[~positive]))

    def auc(self, scores: np.ndarray, contrast: Contrast) -> Statistic:
        patients = self.patients[contrast.cases]
        return patient_auc(scores, self.positive(contrast), patients, self.n_patients)


def score_predictions(
    reference: ReferenceStandard,
    probabilities: np.ndarray,
    called: np.ndarray,
    among: np.ndarray | None = None,
    progress: Progress = no_progress,
) -> list[Finding]:
    """A finding for each contrast, and their means. The arrays are cases by diagnoses.

    A diagnosis whose probabilities are NaN gets no finding.
    """
    contrasts = reference.contrasts(among)
    findings = []
    for against in (HEALTHY, EVERYONE):
        parts = []
        for step, contrast in enumerate(contrasts):
            if contrast.against != against or np.isnan(probabilities[:, contrast.disease]).any():
                continue
            progress(step / len(contrasts))
            counts = reference.count_patients(contrast)
            findings.append(finding := Finding(contrast.disease, against, contrast.whole, counts))
            if min(counts) < FEWEST_PATIENTS:
                continue
            scores, ill = reference.scores(probabilities, contrast), reference.positive(contrast)
            calls = called[contrast.cases, contrast.disease]
            patients = reference.patients[contrast.cases]
            area = reference.auc(scores, contrast)
            finding.auc = area.as_share(GUESSING)
            _add_rates(finding, scores, calls, ill, patients)
            rates = (
                Statistic.of_mean((calls == ill)[side], patients[side], reference.n_patients)
                for side in (ill, ~ill)
            )
            parts.append((area, *rates))
        if len(parts) > 1:
            findings.append(mean := Finding(None, against, against == EVERYONE))
            area, found, cleared = map(Statistic.average, zip(*parts, strict=True))
            mean.auc = area.as_share(GUESSING)
            mean.sensitivity, mean.specificity = found.as_share(), cleared.as_share()
    return findings


def _add_rates(
    finding: Finding, scores: np.ndarray, calls: np.ndarray, ill: np.ndarray, patients: np.ndarray
) -> None:
    right = calls == ill
    finding.sensitivity, finding.specificity, finding.ppv, finding.npv = (
        mean_share(right[cases], patients[cases]) for cases in (ill, ~ill, calls, ~calls)
    )
    finding.true_positives, finding.false_negatives = np.sum(ill & calls), np.sum(ill & ~calls)
    finding.false_positives, finding.true_negatives = np.sum(~ill & calls), np.sum(~ill & ~calls)
    if finding.whole:
        finding.brier = mean_share(np.square(scores - ill), patients)
        finding.slope, finding.intercept = calibration_line(scores, ill, patients)
