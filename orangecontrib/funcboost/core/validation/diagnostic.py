"""Cross-validation by patient."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..inputs import Progress, no_progress, part_of, step_of
from .folds import patient_folds
from .intervals import FEWEST_PATIENTS
from .scores import EVERYONE, Finding, ReferenceStandard, score_predictions
from .thresholds import DecisionRule, Goal, choose_rule

# From training rows and test rows to the test rows' probabilities, a column for each class or
# disease, and the set of features that each class or disease uses.
type FitPredict = Callable[[np.ndarray, np.ndarray, Progress], tuple[np.ndarray, list[set]]]


class Outcome(NamedTuple):
    """The findings, each case's probabilities and calls, and the rule for new patients."""

    findings: list[Finding]
    probabilities: np.ndarray
    called: np.ndarray
    rule: DecisionRule


class Trial:
    """Cross-validation by patient: each disease against the healthy, and against everyone else.

    Each fold is fitted once. Its thresholds come from the held-out rows of the other folds.

    Parameters
    ----------
    y : ndarray of shape (n_rows,) or (n_rows, n_diseases)
        Class numbers, or for each disease a column of 1, 0 and NaN.
    groups : array-like of shape (n_rows,), optional
        Each row's patient. By default each row is another patient.
    healthy : int, optional
        The number of the healthy class.
    n_folds : int, default=5
        The number of folds.

    Examples
    --------
    >>> y = np.arange(40) % 2
    >>> def fit_predict(train, test, progress):
    ...     return np.eye(2)[y[test]], [set(), set()]
    >>> Trial(y, healthy=0).run(fit_predict).findings[0].auc.value
    1.0
    """

    def __init__(
        self,
        y: np.ndarray,
        groups: ArrayLike | None = None,
        healthy: int | None = None,
        n_folds: int = 5,
    ) -> None:
        self.reference = ReferenceStandard(y, groups, healthy)
        if min(self.reference.n_patients, n_folds) < FEWEST_PATIENTS:
            raise ValueError(f"A test needs at least {FEWEST_PATIENTS} patients and folds.")
        require_contrast(self.reference)
        self.folds = patient_folds(y, self.reference.row_patients, n_folds)

    def run(
        self, fit_predict: FitPredict, progress: Progress = no_progress, goal: Goal | None = None
    ) -> Outcome:
        """Fit and score.

        Parameters
        ----------
        fit_predict : callable
            Takes the training rows, the test rows and a progress callback. Gives the test rows'
            probabilities, and for each class or disease the set of features that it uses.
        progress : callable, optional
            Called with the share of the work that is done.
        goal : Goal, optional
            What the thresholds aim for. By default, a balance of sensitivity and specificity.

        Returns
        -------
        Outcome
        """
        probabilities, used = cross_validate(self.folds, fit_predict, part_of(progress, 0, 0.9))
        probabilities = probabilities[:, : self.reference.truth.shape[1]]
        if not np.isfinite(probabilities).all():
            raise ValueError("The learner gave probabilities that are not numbers.")
        return score_folds(
            self.reference,
            probabilities,
            self.folds,
            used,
            goal or Goal(),
            part_of(progress, 0.9, 1),
        )


def require_contrast(reference: ReferenceStandard) -> None:
    """Refuses a cohort that could give no finding, before any time is spent on fits."""
    if (reference.truth == reference.truth[0]).all():
        raise ValueError("All rows have the same diagnosis, so there is nothing to test.")
    counts = map(reference.count_patients, reference.contrasts())
    if all(min(count) < FEWEST_PATIENTS for count in counts):
        raise ValueError(
            f"No disease has {FEWEST_PATIENTS} patients with it and {FEWEST_PATIENTS} without."
        )


def cross_validate(
    folds: np.ndarray,
    fit_predict: FitPredict,
    progress: Progress,
    tested: Iterable[int] | None = None,
) -> tuple[np.ndarray, list[list[set]]]:
    """Each row's held-out predictions, NaN outside the `tested` folds, and each fit's features."""
    tested = list(np.unique(folds) if tested is None else tested)
    rows, parts, used = [], [], []
    for step, fold in enumerate(tested):
        part = step_of(progress, step, len(tested))
        part(0)
        rows.append(np.flatnonzero(folds == fold))
        predictions, features = fit_predict(np.flatnonzero(folds != fold), rows[-1], part)
        parts.append(predictions)
        used.append(features)
    held_out = np.full((len(folds), parts[0].shape[1]), np.nan)
    held_out[np.concatenate(rows)] = np.concatenate(parts)
    return held_out, used


def score_folds(
    reference: ReferenceStandard,
    row_probabilities: np.ndarray,
    row_folds: np.ndarray,
    used: Sequence[list[set]],
    goal: Goal,
    progress: Progress = no_progress,
) -> Outcome:
    """Score held-out probabilities. No case is called by thresholds that were chosen on it."""
    probabilities, folds = reference.pool(row_probabilities), row_folds[reference.case_rows]

    def rule_from(cases: np.ndarray | slice) -> DecisionRule:
        truth = reference.truth[cases]
        return choose_rule(
            probabilities[cases], truth, reference.exclusive, reference.healthy, goal
        )

    called = np.zeros(probabilities.shape, dtype=bool)
    for fold in np.unique(folds):
        progress(0)
        called[folds == fold] = rule_from(folds != fold).calls(probabilities[folds == fold])
    rule = rule_from(slice(None))
    findings = score_predictions(reference, probabilities, called, progress=progress)
    describe_model(findings, reference, rule.thresholds, used)
    return Outcome(findings, probabilities, called, rule)


def describe_model(
    findings: Sequence[Finding],
    reference: ReferenceStandard,
    thresholds: np.ndarray,
    used: Sequence[list[set]],
) -> None:
    """Fill in each finding's threshold, and how many features decide it in the mean fit."""

    def count(features: list[set], disease: int, against: str) -> int:
        if not reference.exclusive:
            return len(features[disease])
        healthy = reference.healthy
        rivals = features if against == EVERYONE or healthy is None else [features[healthy]]
        return len(features[disease].union(*rivals))

    for finding in findings:
        if finding.disease is None:
            parts = [f for f in findings if f.against == finding.against and f is not finding]
            finding.features = float(np.nanmean([part.features for part in parts]))
        elif finding.tested:
            finding.threshold = float(thresholds[finding.disease])
            counts = [count(features, finding.disease, finding.against) for features in used]
            finding.features = float(np.mean(counts))
