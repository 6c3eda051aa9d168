"""How often each 95% interval holds the true value, and `compare_auc` rejects a true null.

All cohorts are simulated. The truth is the value in one cohort of 200,000 patients. The
argument is the number of cohorts for each design.
"""

import sys
from typing import NamedTuple

import numpy as np
from common import print_table
from scipy.special import expit

from orangecontrib.funcboost.core.validation.auc import compare_auc, roc_band
from orangecontrib.funcboost.core.validation.intervals import Estimate
from orangecontrib.funcboost.core.validation.quantities import score_numbers
from orangecontrib.funcboost.core.validation.scores import (
    EVERYONE,
    ReferenceStandard,
    score_predictions,
)

REPEATS = int(sys.argv[1]) if sys.argv[1:] else 1000
POPULATION = 200_000
rng = np.random.default_rng(0)


class Design(NamedTuple):
    name: str
    ill: int
    well: int
    shift: float  # between the two sides, in standard deviations
    rows: int = 1  # the most that a patient has
    missed: float = 0  # the share of the ill who look healthy


DESIGNS = [
    Design("5 + 5", 5, 5, 1.5),
    Design("10 + 10", 10, 10, 2.5),
    Design("10 + 200", 10, 200, 2.5),
    Design("30 + 30, no signal", 30, 30, 0),
    Design("15 + 200, a tenth silent", 15, 200, 4, missed=0.1),
    Design("50 + 200, a tenth silent", 50, 200, 4, missed=0.1),
    Design("300 + 700", 300, 700, 1.5),
    Design("10 + 10, up to 20 rows", 10, 10, 2, rows=20),
    Design("40 + 60, up to 6 rows", 40, 60, 1.5, rows=6),
]


NULL_DESIGNS = [
    Design("30 + 30", 30, 30, 1),
    Design("100 + 300", 100, 300, 1),
    Design("10 + 10, up to 20 rows", 10, 10, 1, rows=20),
    Design("40 + 60, up to 6 rows", 40, 60, 1, rows=6),
    Design("100 + 100, up to 10 rows", 100, 100, 1, rows=10),
]


def cohort(design, scale=1, models=1):
    """Labels, patients and scores. Most of a score's noise is the patient's own."""
    ill = np.repeat([1, 0], [design.ill * scale, design.well * scale])
    patients = np.repeat(np.arange(len(ill)), rng.integers(1, design.rows + 1, len(ill)))
    shown = ill * (rng.random(len(ill)) >= design.missed)
    y, shift = ill[patients], design.shift * shown[patients]
    if design.rows > 1:  # as with beats, some rows of an ill patient are normal
        y = y * ((rng.random(len(y)) < 0.7) | (np.diff(patients, prepend=-1) > 0))
    own, noise = rng.normal(size=(models, len(ill))), rng.normal(size=(models, len(y)))
    return y, patients, y * shift + 0.8 * own[:, patients] + 0.6 * noise


def diagnosis_estimates(design, scale=1):
    y, patients, (scores,) = cohort(design, scale)
    reference = ReferenceStandard(y, patients, healthy=0)
    odds = np.log(design.ill / design.well)
    risk = expit(max(design.shift, 0.5) * (scores - design.shift / 2) + odds)
    probabilities = reference.pool(np.column_stack([1 - risk, risk]))
    (finding,) = score_predictions(reference, probabilities, probabilities >= expit(odds))
    ill = reference.truth[:, 1] == 1
    rates, low, high = roc_band(probabilities[:, 1], ill, reference.patients)
    at_a_tenth = np.mean(probabilities[ill, 1] > np.quantile(probabilities[~ill, 1], 0.9))
    return {
        "AUC": finding.auc,
        "ROC band": Estimate(at_a_tenth, np.interp(0.1, rates, low), np.interp(0.1, rates, high)),
        "Sensitivity": finding.sensitivity,
        "Specificity": finding.specificity,
        "PPV": finding.ppv,
        "NPV": finding.npv,
        "PPV at 5%": finding.predictive_values(0.05)[0],
        "LR+": finding.positive_likelihood_ratio,
        "LR-": finding.negative_likelihood_ratio,
        "Brier": finding.brier,
        "Slope": finding.slope,
        "Intercept": finding.intercept,
    }


def mean_estimates(counts, scale=1):
    """Diseases with these numbers of patients among 300."""
    y = np.column_stack([rng.permutation(300 * scale) < count * scale for count in counts])
    scores = 2.5 * y + 0.7 * rng.normal(size=(len(y), 1)) + 0.7 * rng.normal(size=y.shape)
    probabilities = expit(scores - 1.25)
    findings = score_predictions(ReferenceStandard(y * 1.0), probabilities, probabilities > 0.5)
    mean = next(f for f in findings if f.disease is None and f.against == EVERYONE)
    return {"AUC": mean.auc, "Sensitivity": mean.sensitivity, "Specificity": mean.specificity}


def number_estimates(design, scale=1):
    """Samples with replicates that share most of their error, which is normal or Student's t."""
    samples, replicates, freedom = design
    patients = np.repeat(np.arange(samples * scale), replicates)
    measured = rng.normal(0, 3, samples * scale)[patients]
    own = rng.standard_t(freedom, samples * scale)[patients]
    predicted = measured + 0.2 + own + rng.normal(0, 0.3, len(patients))
    scores = score_numbers(measured, predicted, patients, predicted[:, None] + [-1.7, 1.7])
    names = {"RMSE": "rmse", "MAE": "mae", "Bias": "bias", "R²": "r2", "In interval": "covered"}
    return {title: getattr(scores, name) for title, name in names.items()}


def coverage(title, estimates, designs, repeats=REPEATS):
    """`designs` has a name, an argument of `estimates`, and its number of patients."""
    lines = []
    for name, design, patients in designs:
        truth = estimates(design, POPULATION // patients)
        runs = [estimates(design) for _ in range(repeats)]
        held = [
            [
                run[key].low <= true.value <= run[key].high
                for run in runs
                if run[key].high >= -np.inf
            ]
            for key, true in truth.items()
        ]
        lines.append([name, *(f"{100 * np.mean(each):.1f}" for each in held)])
    print_table([title, *truth], lines)


def false_alarms():
    lines = []
    for design in NULL_DESIGNS:
        by_patient, by_row = [], []
        for _ in range(2 * REPEATS):
            y, patients, (first, second, shared) = cohort(design, models=3)
            by_patient.append(compare_auc(y, first + shared, second + shared, patients).p)
            by_row.append(compare_auc(y, first + shared, second + shared).p)
        lines.append(
            [design.name, *(f"{np.less(p, 0.05).mean():.1%}" for p in (by_patient, by_row))]
        )
    print_table(["Patients with + without", "By patient", "Ignoring patients"], lines)


if __name__ == "__main__":
    designs = [(each.name, each, each.ill + each.well) for each in DESIGNS]
    coverage("Patients with + without", diagnosis_estimates, designs)
    counts = [3, 100], [3, 5, 10, 30, 100], [40, 60, 80]
    designs = [(", ".join(map(str, each)), each, 300) for each in counts]
    coverage("Patients of each disease", mean_estimates, designs, REPEATS // 2)
    designs = [
        (f"{samples} x {replicates}, {name}", (samples, replicates, freedom), samples)
        for name, freedom in {"normal errors": 1e6, "heavy tails": 5}.items()
        for samples, replicates in [(10, 1), (30, 3), (200, 1)]
    ]
    coverage("Samples x replicates", number_estimates, designs)
    false_alarms()
