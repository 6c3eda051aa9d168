"""The tables of a study: its scores, comparisons, subgroups and cohort."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ...core.inputs import Progress, step_of
from ...core.validation.intervals import FEWEST_PATIENTS, Estimate, mean_share
from ...core.validation.scores import Finding
from ..targets import diagnosis_names
from .any_model import COVERAGE
from .participants import Participants
from .sheet import (
    THREE_DECIMALS,
    TWO_DECIMALS,
    WHOLE,
    Heading,
    Sheet,
    p_value,
    percentage,
    significant,
)
from .study import Comparison, DiagnosisStudy, QuantityStudy, Study
from .wording import Words, against_title, disease_title, words_for


class Measure(NamedTuple):
    """A column of scores. Those of one `group` are shown or hidden together."""

    group: str
    heading: Heading
    read: Callable[[Any], Any]


def _measure(group: str, title: str, style: Callable, field: str) -> Measure:
    return Measure(group, Heading(title, style), attrgetter(field))


MEASURES = [
    _measure("AUC", "AUC", THREE_DECIMALS, "auc"),
    _measure("Sensitivity", "Sensitivity", percentage, "sensitivity"),
    _measure("Specificity", "Specificity", percentage, "specificity"),
    _measure("Threshold", "Threshold", significant, "threshold"),
    _measure("Features", "Features", WHOLE, "features"),
    _measure("2 x 2 counts", "True +", WHOLE, "true_positives"),
    _measure("2 x 2 counts", "False −", WHOLE, "false_negatives"),
    _measure("2 x 2 counts", "False +", WHOLE, "false_positives"),
    _measure("2 x 2 counts", "True −", WHOLE, "true_negatives"),
    _measure("Predictive values", "PPV", percentage, "ppv"),
    _measure("Predictive values", "NPV", percentage, "npv"),
    _measure("Likelihood ratios", "LR+", significant, "positive_likelihood_ratio"),
    _measure("Likelihood ratios", "LR−", TWO_DECIMALS, "negative_likelihood_ratio"),
    _measure("Brier score", "Brier", THREE_DECIMALS, "brier"),
    _measure("Calibration", "Slope", TWO_DECIMALS, "slope"),
    _measure("Calibration", "Intercept", TWO_DECIMALS, "intercept"),
]
GROUPS = list(dict.fromkeys(measure.group for measure in MEASURES))
SHORT_TABLE = tuple(GROUPS[:5])


def _error_measures(study: QuantityStudy) -> list[Measure]:
    """Figures in the target's unit all get the decimals that the least RMSE needs."""
    least = significant(min(study.errors(name).rmse.value for name in study.candidates))
    in_unit = f"{{:z.{len(least.partition('.')[2])}f}}".format
    return [
        _measure("", "RMSE", in_unit, "rmse"),
        _measure("", "MAE", in_unit, "mae"),
        _measure("", "Bias", in_unit, "bias"),
        _measure("", "R²", THREE_DECIMALS, "r2"),
        _measure("", f"In {COVERAGE:.0%} range", percentage, "covered"),
        _measure("", "Width", in_unit, "width"),
    ]


def chosen_measures(groups: Collection[str], prevalence: float | None) -> list[Measure]:
    """With a `prevalence`, the predictive values are for it and not for the cohort's own."""

    def at_prevalence(measure: Measure) -> Measure:
        if prevalence is None or measure.group != "Predictive values":
            return measure
        which = ["PPV", "NPV"].index(measure.heading.title)
        heading = Heading(f"{measure.heading.title} at {100 * prevalence:g}%", percentage)
        return Measure(measure.group, heading, lambda f: f.predictive_values(prevalence)[which])

    return [at_prevalence(measure) for measure in MEASURES if measure.group in groups]


def _headings(words: Words, titles: Sequence[str], measures: Sequence[Measure]) -> list[Heading]:
    count = Heading(f"{words.patient.title()}s", WHOLE)
    return [*map(Heading, titles), count, *(measure.heading for measure in measures)]


def _cells(finding: Finding, measures: Sequence[Measure]) -> list:
    return [finding.patients, *(measure.read(finding) for measure in measures)]


def _legend(words: Words) -> str:
    return (
        f"In brackets: 95% intervals by {words.patient}. {words.patient.title()}s: with / without "
        f"the {words.disease}; with fewer than {FEWEST_PATIENTS} on a side there are no scores."
    )


def score_sheet(study: DiagnosisStudy, measures: Sequence[Measure]) -> Sheet:
    cohort, words, rows, remarks = study.cohort, words_for(study.cohort), [], {}
    for name, outcome in study.outcomes.items():
        for finding in outcome.findings:
            titles = disease_title(cohort, finding.disease), against_title(cohort, finding, words)
            shown = replace(finding, threshold=np.nan) if outcome.rule.calls_likeliest else finding
            rows.append([name, *titles, *_cells(shown, measures)])
        if study.reference.exclusive and outcome.called.any(axis=1).all():
            right = outcome.called[study.reference.truth == 1]
            share = Heading("", percentage).text(mean_share(right, study.reference.patients))
            remarks[name] = f": {share} get the right class"
    headings = _headings(words, ["Learner", words.disease.title(), "Against"], measures)
    note = _legend(words)
    if study.reference.exclusive and len(study.contrasts) > 1:
        note += f" Each {words.patient} gets one class, so another {words.disease} is a miss."
    return Sheet("Scores", headings, rows, note, remarks)


def error_sheet(study: QuantityStudy) -> Sheet:
    words, target = words_for(study.cohort), study.cohort.data.domain.class_var.name
    rows, measures = [], _error_measures(study)
    for name in study.candidates:
        errors = study.errors(name)
        rows.append([name, target, study.cohort.n_patients, *(m.read(errors) for m in measures)])
    note = f"In brackets: 95% intervals by {words.patient}. Bias is predicted less measured."
    note += " The range is the prediction interval, for learners that give one."
    return Sheet("Scores", _headings(words, ["Learner", "Target"], measures), rows, note)


def comparison_sheet(study: Study, comparisons: Sequence[Comparison]) -> Sheet:
    cohort, words = study.cohort, words_for(study.cohort)
    score, style = ("RMSE", significant) if cohort.numeric else ("AUC", THREE_DECIMALS)
    headings = [
        Heading("Comparison"),
        Heading("Target" if cohort.numeric else words.disease.title()),
    ]
    headings += [Heading(title, style) for title in (score, f"Other {score}", "Difference")]
    rows = [
        [
            each.title,
            cohort.data.domain.class_var.name
            if cohort.numeric
            else disease_title(cohort, each.disease),
            each.first,
            each.second,
            Estimate(*each.gap[:3]),
            each.gap.p,
        ]
        for each in comparisons
    ]
    note = (
        f"Paired and by {words.patient}, with 95% intervals. Each p is for one comparison: of "
        "twenty with no true difference, one tends to fall below 0.05."
    )
    if not rows:
        note = "Connect a second learner or model, or give the data columns of age and sex."
    return Sheet("Comparison", [*headings, Heading("p", p_value)], rows, note)


def subgroup_findings(
    study: DiagnosisStudy, name: str, column: str, progress: Progress
) -> list[tuple[str, Finding]]:
    """Each subgroup's findings, disease after disease."""
    groups = study.subgroups(column)
    found = [
        (group, finding)
        for step, (group, cases) in enumerate(groups.items())
        for finding in study.findings_among(name, cases, step_of(progress, step, len(groups)))
    ]
    return sorted(found, key=lambda pair: np.inf if pair[1].disease is None else pair[1].disease)


def subgroup_sheet(
    study: Study, name: str, column: str, found: list[tuple[str, Finding]], measures: list[Measure]
) -> Sheet:
    cohort, words = study.cohort, words_for(study.cohort)
    rows = [[disease_title(cohort, f.disease), group, *_cells(f, measures)] for group, f in found]
    note = f"{name}, by {column}, with the same thresholds in each subgroup. {_legend(words)}"
    headings = _headings(words, [words.disease.title(), "Subgroup"], measures)
    return Sheet("Subgroups", headings, rows, note)


def error_subgroup_sheet(study: QuantityStudy, name: str, column: str) -> Sheet:
    words, patients, rows = words_for(study.cohort), study.cohort.patients[study.cohort.rows], []
    measures = _error_measures(study)
    for group, among in study.subgroups(column).items():
        if (count := len(np.unique(patients[among]))) >= FEWEST_PATIENTS:
            errors = study.errors(name, among)
            rows.append([name, group, count, *(measure.read(errors) for measure in measures)])
    note = f"By {column}, for subgroups of at least {words.counted(FEWEST_PATIENTS)}."
    return Sheet("Subgroups", _headings(words, ["Learner", "Subgroup"], measures), rows, note)


def _cohorts(study: Study) -> dict[str, Participants]:
    if study.split.cross_validated:
        return {"Data": study.cohort}
    return {"Training": study.split.training, "Test": study.cohort}


def cohort_sheet(study: Study) -> Sheet:
    words, rows = words_for(study.cohort), []
    for title, cohort in _cohorts(study).items():
        age, female, has = cohort.age(), cohort.female(), cohort.has_diagnosis[cohort.rows]
        groups = {"All": (cohort.rows, sum(each.rows for each in cohort.left_out))}
        for index, value in enumerate(diagnosis_names(cohort.data.domain)):
            lost = sum(each.rows for each in cohort.left_out if value in each.diagnoses)
            if lost or has[:, index].any():
                groups[cohort.names[index]] = cohort.rows[has[:, index]], lost
        for name, (own, lost) in groups.items():
            first = own[np.unique(cohort.patients[own], return_index=True)[1]]
            ages, sexes = (_known(column, first) for column in (age, female))
            years = Estimate(*np.percentile(ages, [50, 25, 75])) if len(ages) else Estimate()
            women = sexes.mean() if len(sexes) else np.nan
            rows.append([title, name, len(first), len(own), lost, years, women])
    counts = [Heading(each, WHOLE) for each in (f"{words.patient.title()}s", "Rows", "Left out")]
    headings = [Heading("Cohort"), Heading(words.disease.title()), *counts]
    headings += [Heading("Age", WHOLE), Heading("Women", percentage)]
    note = "Age is the median, with the quartiles." if study.cohort.age() is not None else ""
    return Sheet("Cohort", headings, rows, note)


def _known(column: np.ndarray | None, rows: np.ndarray) -> np.ndarray:
    return np.empty(0) if column is None else column[rows][~np.isnan(column[rows])]


def left_out_sheet(study: Study) -> Sheet:
    words, rows = words_for(study.cohort), []
    for title, cohort in _cohorts(study).items():
        totals: Counter = Counter()
        by_diagnosis: dict[tuple[str, str], Counter] = {}
        for step, reason, diagnoses, count in cohort.left_out:
            totals[step, reason] += count
            by_diagnosis.setdefault((step, reason), Counter()).update(
                dict.fromkeys(diagnoses, count)
            )
        for cause, total in totals.items():
            counts = ", ".join(f"{name} {n}" for name, n in by_diagnosis[cause].most_common())
            rows.append([title, *cause, total, counts])
    headings = [*map(Heading, ["Cohort", "Step", "Reason"]), Heading("Rows", WHOLE)]
    note = "" if rows else "No row was left out."
    return Sheet("Left out", [*headings, Heading(f"By {words.disease}")], rows, note)
