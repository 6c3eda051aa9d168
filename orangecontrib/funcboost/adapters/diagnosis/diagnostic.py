"""Diagnostic Test for any Orange learners and models, from tables to results."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from Orange.base import Learner, Model
from Orange.data import Table
from Orange.data.util import get_unique_names_duplicates
from Orange.evaluation import Results

from ...core import roles
from ...core.inputs import Progress, no_progress, part_of, step_of
from ...core.validation.thresholds import BALANCED, Goal
from ..base_model import EstimatorModel
from . import sheets
from .any_model import fit_model
from .candidates import Candidate, check_learnable, try_learner, try_model
from .participants import side_columns
from .results import diagnosis_results, quantity_results
from .sheet import Sheet
from .split import Design, Split
from .study import DiagnosisStudy, QuantityStudy, Study
from .wording import summary, validation_title


class Choices(NamedTuple):
    """What to report. None of it needs another cross-validation.

    Parameters
    ----------
    goal : {"balanced", "sensitivity", "specificity"}
        What the thresholds aim for.
    level : float
        The sensitivity or specificity that is asked for.
    learner : str
        The learner or model that is compared with the others, split into subgroups and sent on.
        By default the first.
    disease : str
        Of several yes/no targets, the one in the evaluation results. Of classes, the one that
        reaches `level`. By default the first.
    columns : sequence of str
        The groups of columns in the table of scores.
    prevalence : float, optional
        For the predictive values. By default the cohort's own.
    subgroup : str
        The column whose values make the subgroups. By default the folds' column, or the sex.
    """

    goal: str = BALANCED
    level: float = 0.9
    learner: str = ""
    disease: str = ""
    columns: Sequence[str] = sheets.SHORT_TABLE
    prevalence: float | None = None
    subgroup: str = ""

    def measures(self) -> list[sheets.Measure]:
        return sheets.chosen_measures(self.columns, self.prevalence)


@dataclass
class DiagnosticReport:
    """What `DiagnosticTest.run` found.

    Parameters
    ----------
    study : Study
        The scored rows and every finding, from which the plots are drawn.
    learner, disease
        The name of the chosen learner, and the number of the chosen disease.
    summary : str
        What was done, in words.
    scores, comparison, subgroups, cohort, left_out : Sheet
        The tables. `table()` gives each as an Orange table.
    results : Results
        For Confusion Matrix, ROC Analysis and the like.
    predictions : Table
        The scored rows with their predictions.
    model : Model
        The chosen learner's, with its thresholds and figures as `validation`.
    failures : list of str
        Why some learners or models have no scores.
    """

    study: Study
    learner: str
    disease: int | None
    summary: str
    scores: Sheet
    comparison: Sheet
    subgroups: Sheet
    cohort: Sheet
    left_out: Sheet
    results: Results
    predictions: Table
    model: EstimatorModel
    failures: list[str]


class DiagnosticTest:
    """Tests learners and saved models on patients that they have not seen.

    It remembers its work, so running it again with one more learner fits only that one.

    Parameters
    ----------
    data : Table
        The rows to cross-validate on, or with `test_data` to learn from.
    test_data : Table, optional
        A second cohort, scored with the models and their thresholds frozen.
    design : Design, optional
        The patients' column, the healthy class and the folds. By default all are automatic.
    """

    def __init__(self, data: Table, test_data: Table | None = None, design: Design | None = None):
        self._inputs = data, test_data, design or Design()
        self._known: dict[Hashable, Any] = {}
        self._wanted: set[Hashable] = set()

    def _once(self, key: Hashable, work: Callable, *args: Any) -> Any:
        self._wanted.add(key)
        if key not in self._known:
            self._known[key] = work(*args)
        return self._known[key]

    def run(
        self,
        learners: Sequence[Learner] = (),
        models: Sequence[Model] = (),
        choices: Choices | None = None,
        progress: Progress = no_progress,
    ) -> DiagnosticReport:
        """Fit, predict and score.

        Parameters
        ----------
        learners : sequence of Learner
            Any Orange learners.
        models : sequence of Model
            Models that were fitted on other patients.
        choices : Choices, optional
            The thresholds' goal, and what to report.
        progress : callable, optional
            Called with the share of the work that is done.

        Returns
        -------
        DiagnosticReport
        """
        self._wanted, choices = set(), choices or Choices()
        split = self._once("split", Split.of, *self._inputs)
        if learners:
            check_learnable(split.training)
        fitting = 1 - 1 / (5 * len(learners) + 2)
        candidates, failures = self._try_all(split, learners, models, part_of(progress, 0, fitting))
        if not candidates:
            raise ValueError("\n".join(failures) or "Give a learner or a model to test.")
        report = self._report(split, candidates, choices, part_of(progress, fitting, 1))
        report.failures = failures
        # Fits on all patients are kept for as long as their learners are.
        self._wanted |= {("model", each) for each in candidates.values()}
        self._known = {key: work for key, work in self._known.items() if key in self._wanted}
        return report

    def _try_all(
        self, split: Split, learners: Sequence[Learner], models: Sequence[Model], progress: Progress
    ) -> tuple[dict[str, Candidate], list[str]]:
        sources, candidates, failures = [*learners, *models], {}, []
        for step, (name, source) in enumerate(zip(_source_names(sources), sources, strict=True)):
            part = step_of(progress, step, len(sources))
            part(0)
            try:
                if step < len(learners):
                    candidates[name] = self._once(source, try_learner, source, split, part)
                else:
                    candidates[name] = self._once(source, try_model, source, split)
            except Exception as error:  # a learner may raise anything, and must not stop the rest
                failures.append(f"{name} failed: {str(error) or type(error).__name__}")
        return candidates, failures

    def _report(
        self, split: Split, candidates: dict[str, Candidate], choices: Choices, progress: Progress
    ) -> DiagnosticReport:
        name = choices.learner if choices.learner in candidates else next(iter(candidates))
        candidate, tested = candidates[name], tuple(candidates.items())
        scoring, comparing, dividing, fitting = (
            part_of(progress, *span) for span in [(0, 0.1), (0.1, 0.2), (0.2, 0.3), (0.3, 1)]
        )
        if split.testing.numeric:
            study, disease = self._once(tested, QuantityStudy, split, candidates), None
            scores, outputs = sheets.error_sheet(study), self._once(study, quantity_results, study)
        else:
            goal = _goal(split, choices)
            study = self._once((tested, goal), DiagnosisStudy, split, candidates, goal, scoring)
            disease = _chosen_disease(study, name, choices.disease)
            scores = sheets.score_sheet(study, choices.measures())
            outputs = self._once((study, disease), diagnosis_results, study, disease)
        subgroups = self._subgroups(study, name, choices, dividing)
        comparisons = self._once((tested, name), study.comparisons, name, comparing)
        model = candidate.model or self._once(
            ("model", candidate), _fit_all, candidate, split, fitting
        )
        if disease is not None:
            title = validation_title(study, name)
            model = self._once((study, model), study.validated, name, model, title)
        return DiagnosticReport(
            study,
            name,
            disease,
            summary(study),
            scores,
            sheets.comparison_sheet(study, comparisons),
            subgroups,
            sheets.cohort_sheet(study),
            sheets.left_out_sheet(study),
            outputs[0],
            outputs[1],
            model,
            [],
        )

    def _subgroups(self, study: Any, name: str, choices: Choices, progress: Progress) -> Sheet:
        key = study, name, choices.subgroup or _usual_subgroup(study.split)
        if not key[-1]:
            return Sheet("Subgroups", [], [], "Choose a column to get the scores by its values.")
        try:
            if study.cohort.numeric:
                return sheets.error_subgroup_sheet(*key)
            found = self._once(key, sheets.subgroup_findings, *key, progress)
        except ValueError as error:  # a column that will not do must not take the scores with it
            return Sheet("Subgroups", [], [], str(error))
        return sheets.subgroup_sheet(*key, found, choices.measures())


def _source_names(sources: Sequence[Learner | Model]) -> list[str]:
    """A name for each learner or model, with a number where two have the same."""
    names = [getattr(source, "name", "") or type(source).__name__ for source in sources]
    return get_unique_names_duplicates(names)


def _fit_all(candidate: Candidate, split: Split, progress: Progress) -> EstimatorModel:
    return fit_model(candidate.learner, split.training.table(split.training.rows), progress)


def _goal(split: Split, choices: Choices) -> Goal:
    """With a level to reach, one of the classes is the one that reaches it."""
    if choices.goal == BALANCED:
        return Goal()
    cohort, disease = split.testing, None
    if split.training.reference.exclusive:
        diseases = sorted({contrast.disease for contrast in cohort.reference.contrasts()})
        disease = cohort.choose_disease(diseases, choices.disease)
    return Goal(choices.goal, choices.level, disease)


def _chosen_disease(study: DiagnosisStudy, name: str, wanted: str) -> int:
    tested = [disease for disease in study.findings(name) if disease is not None]
    if not tested:
        raise ValueError(f"None of the diagnoses that {name} tells has enough patients to test.")
    return study.cohort.choose_disease(tested, wanted)


def _usual_subgroup(split: Split) -> str:
    if split.cross_validated and split.design.folds:
        return split.design.folds
    names = [var.name for var in side_columns(split.testing.data.domain)]
    return next(iter(roles.named(names, roles.SEX)), "")
