"""The scores of several learners and models on the same rows."""

from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.inputs import Progress, no_progress, step_of
from ...core.validation.auc import auc_difference
from ...core.validation.baseline import baseline_scores
from ...core.validation.diagnostic import Outcome, describe_model, require_contrast, score_folds
from ...core.validation.intervals import FEWEST_PATIENTS, Difference, Statistic
from ...core.validation.quantities import ErrorScores, compare_errors, score_numbers
from ...core.validation.scores import Contrast, Finding, score_predictions
from ...core.validation.thresholds import DecisionRule, Goal, choose_rule, log_odds
from ...core.validation.validated import Validation
from ..base_model import EstimatorModel
from .candidates import Candidate
from .participants import cells, named_column
from .split import MOST_PARTS, TRAINED_ON, Split, distinct


class Comparison(NamedTuple):
    """Two AUCs or RMSEs, and the first less the second."""

    title: str
    disease: int | None
    first: float
    second: float
    gap: Difference


class Study:
    """Only rows for which every candidate has a prediction are scored, so that they compare."""

    def __init__(self, split: Split, candidates: dict[str, Candidate]):
        self.split, self.candidates = split, candidates
        cohort = split.testing
        for each in candidates.values():
            if each.trained_on is not None:
                cohort = cohort.without(cohort.same_patient_as(each.trained_on), TRAINED_ON)
        unpredicted = np.any([each.unpredicted for each in candidates.values()], axis=0)
        self.cohort = cohort.without(unpredicted, "Unusable for the model")
        if self.cohort.n_patients < FEWEST_PATIENTS:
            raise ValueError(f"Fewer than {FEWEST_PATIENTS} patients are left to score.")

    @property
    def case_rows(self) -> np.ndarray:
        """For each scored case, its first row in the cohort's table."""
        return self.cohort.rows

    @cached_property
    def folds(self) -> np.ndarray:
        """For every row of the cohort's table. Without cross-validation all are in one."""
        folds = np.zeros(len(self.cohort.data), dtype=int)
        if self.split.cross_validated and any(each.learner for each in self.candidates.values()):
            folds[self.split.training.rows] = self.split.folds
        return folds

    def subgroups(self, name: str) -> dict[str, np.ndarray]:
        """A mask of the cases for each value of a column. A quantity is cut into thirds."""
        data = self.cohort.data
        column = named_column(data, name, "subgroups")
        words = cells(data, column)[self.case_rows]
        values = distinct(words)
        if column.is_continuous and len(values) > 12:
            numbers = data.get_column(column)[self.case_rows].astype(float)
            thirds = pd.qcut(numbers, 3, labels=False, duplicates="drop")
            masks = [thirds == third for third in np.unique(thirds[~np.isnan(thirds)])]
            text = column.str_val if column.is_time else "{:.4g}".format
            groups = {f"{text(numbers[m].min())} to {text(numbers[m].max())}": m for m in masks}
        elif len(values) > MOST_PARTS:
            raise ValueError(f"'{name}' has over {MOST_PARTS} values, too many for subgroups.")
        else:
            groups = {value: words == value for value in values}
        return groups | ({"unknown": words == ""} if (words == "").any() else {})


class QuantityStudy(Study):
    """Of a numeric target. Each row is scored, and intervals count patients."""

    def predictions(self, name: str) -> np.ndarray:
        """For each row the number, and the ends of its prediction interval."""
        return self.candidates[name].predictions[self.cohort.rows]

    def errors(self, name: str, among: np.ndarray | slice = slice(None)) -> ErrorScores:
        found, patients = self.predictions(name)[among], self.cohort.patients[self.cohort.rows]
        return score_numbers(self.cohort.y[among], found[:, 0], patients[among], found[:, 1:])

    def comparisons(self, name: str, progress: Progress = no_progress) -> list[Comparison]:
        measured, patients = self.cohort.y, self.cohort.patients[self.cohort.rows]
        found = []
        for rival in (other for other in self.candidates if other != name):
            pair = [self.predictions(each)[:, 0] for each in (name, rival)]
            first, second = (self.errors(each).rmse.value for each in (name, rival))
            gap = compare_errors(measured, pair[0], pair[1], patients)
            found.append(Comparison(f"{name} against {rival}", None, first, second, gap))
        return found


class DiagnosisStudy(Study):
    """Of classes, or of yes/no targets.

    The arrays of `outcomes` have the cohort's diagnoses as columns, and their rules the model's.
    """

    def __init__(
        self, split: Split, candidates: dict[str, Candidate], goal: Goal, progress: Progress
    ):
        super().__init__(split, candidates)
        self.reference, self.goal = self.cohort.reference, goal
        require_contrast(self.reference)
        self.outcomes = {
            name: self._score(each, step_of(progress, k, len(candidates)))
            for k, (name, each) in enumerate(candidates.items())
        }

    @property
    def case_rows(self) -> np.ndarray:
        return self.cohort.rows[self.reference.case_rows]

    def _score(self, candidate: Candidate, progress: Progress) -> Outcome:
        reference, rows = self.reference, self.cohort.rows
        predictions = candidate.predictions[rows]
        if candidate.learner and self.split.cross_validated:
            folds = self.folds[rows]
            return score_folds(reference, predictions, folds, candidate.used, self.goal, progress)
        rule, pooled = self._frozen_rule(candidate), reference.pool(predictions)
        known = np.array([column is not None for column in candidate.columns])
        columns = [column or 0 for column in candidate.columns]
        probabilities = np.where(known, pooled[:, columns], np.nan)
        called = known & rule.calls(pooled)[:, columns]
        findings = score_predictions(reference, probabilities, called, progress=progress)
        (own,) = candidate.used
        used = [set().union(*own) if rule.exclusive else own[column] for column in columns]
        describe_model(findings, reference, rule.thresholds[columns], [used])
        return Outcome(findings, probabilities, called, rule)

    def _frozen_rule(self, candidate: Candidate) -> DecisionRule:
        """A saved model's own, or one chosen on held-out rows of the training."""
        model = candidate.model
        if candidate.learner is None and model is not None:
            plain = DecisionRule.plain(len(model.diagnoses), model.domain.class_var is not None)
            return model.validation.rule if model.validation else plain
        held = self.split.training.only(~np.isnan(candidate.held_out[:, 0]))
        disease = None if self.goal.disease is None else candidate.columns[self.goal.disease]
        return choose_rule(
            held.reference.pool(candidate.held_out[held.rows]),
            held.reference.truth,
            held.reference.exclusive,
            held.healthy,
            self.goal._replace(disease=disease),
        )

    @cached_property
    def contrasts(self) -> dict[int, Contrast]:
        """Each disease with enough patients, against everyone else."""
        return {
            each.disease: each
            for each in self.reference.contrasts()
            if each.whole and min(self.reference.count_patients(each)) >= FEWEST_PATIENTS
        }

    def findings(self, name: str) -> dict[int | None, Finding]:
        """A candidate's tested findings against everyone else, by disease; None is their mean."""
        return {f.disease: f for f in self.outcomes[name].findings if f.whole and f.tested}

    def cases(self, name: str, disease: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each case's probability of a disease, whether it has the disease, and its patient."""
        contrast = self.contrasts[disease]
        return (
            self.outcomes[name].probabilities[contrast.cases, disease],
            self.reference.positive(contrast),
            self.reference.patients[contrast.cases],
        )

    def findings_among(self, name: str, cases: np.ndarray, progress: Progress) -> list[Finding]:
        outcome = self.outcomes[name]
        found = score_predictions(
            self.reference, outcome.probabilities, outcome.called, cases, progress
        )
        return [finding for finding in found if finding.whole]

    def comparisons(self, name: str, progress: Progress = no_progress) -> list[Comparison]:
        """A candidate against each of the others, and against age and sex."""
        own, found = self._scores(name), []
        for rival in (other for other in self.candidates if other != name):
            found += self._compare(f"{name} against {rival}", own, self._scores(rival))
        title, covariates = self._covariates()
        alone, together = {}, {}
        for step, disease in enumerate(own if title else ()):
            progress(step / len(own))
            scores, positive, patients = self.cases(name, disease)
            columns = covariates[self.contrasts[disease].cases]
            alone[disease] = baseline_scores(columns, positive, patients)
            columns = np.column_stack([columns, log_odds(scores.clip(1e-4, 1 - 1e-4))])
            together[disease] = baseline_scores(columns, positive, patients)
        found += self._compare(f"{name} against {title} alone", own, alone)
        return found + self._compare(f"{name} with {title}, against {title} alone", together, alone)

    def _scores(self, name: str) -> dict[int, np.ndarray]:
        return {d: self.cases(name, d)[0] for d in self.findings(name) if d is not None}

    def _compare(
        self, title: str, first: dict[int, np.ndarray], second: dict[int, np.ndarray]
    ) -> list[Comparison]:
        pairs: dict[int | None, list[Statistic]] = {
            d: [self.reference.auc(each[d], self.contrasts[d]) for each in (first, second)]
            for d in first
            if d in second
        }
        if len(pairs) > 1:
            pairs[None] = [Statistic.average(side) for side in zip(*pairs.values(), strict=True)]
        cases = len(self.case_rows)
        return [
            Comparison(title, disease, one.value, other.value, auc_difference(one, other, cases))
            for disease, (one, other) in pairs.items()
        ]

    def _covariates(self) -> tuple[str, np.ndarray]:
        """What is known of "age and sex", and its columns. Risk need not be linear in age."""
        age, female, names, columns = self.cohort.age(), self.cohort.female(), [], []
        if age is not None:
            names.append("age")
            columns += [age, (age - np.nanmean(age)) ** 2]
        if female is not None:
            names.append("sex")
            columns.append(female)
        known = np.array(columns).reshape(len(columns), len(self.cohort.data))
        return " and ".join(names), known.T[self.case_rows]

    def validated(self, name: str, model: EstimatorModel, description: str) -> EstimatorModel:
        """A copy of a candidate's model that carries its thresholds and its figures."""
        columns = self.candidates[name].columns
        findings = {
            model.diagnoses[column]: finding
            for disease, finding in self.findings(name).items()
            if disease is not None and (column := columns[disease]) is not None
        }
        # `copy` would take the way of saving, and forget who the training patients were.
        carrier = copy(model)
        carrier.__dict__.update(vars(model))
        carrier.validation = Validation(self.outcomes[name].rule, findings, description)
        return carrier
