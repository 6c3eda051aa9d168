"""Cross-validation by patient for any Orange learner, and its results in Orange's forms."""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial

import numpy as np
from Orange.base import Learner
from Orange.data import ContinuousVariable, Domain, StringVariable, Table
from Orange.evaluation import Results

from ...core.inputs import Progress, no_progress, part_of
from ...core.roles import healthy_class
from ...core.validation.diagnostic import Outcome, Trial
from ...core.validation.scores import HEALTHY, Finding
from ..patients import find_patient, patient_ids, patient_variable
from ..targets import diagnosis_names, disease_matrix, yes_index
from .any_model import fit_model

RATES = {"auc": "AUC", "sensitivity": "Sensitivity", "specificity": "Specificity"}


class DiagnosticTest:
    """Runs the learners on the rows that have a diagnosis and features.

    `healthy` names a class and `patient` a column; each is guessed unless given. `outcomes` and
    `failures` pair a learner's name with its outcome, or with why it has none.
    """

    def __init__(
        self,
        data: Table,
        learners: Sequence[Learner],
        healthy: str | None = None,
        patient: str | None = None,
        n_folds: int = 5,
        progress: Progress = no_progress,
    ):
        self.data = _testable(_with_patient(data, patient))
        self.left_out = len(data) - len(self.data)
        self.target = self.data.domain.class_var
        self.names = diagnosis_names(self.data.domain)
        self.healthy = self._healthy_class(healthy)
        y = self.data.Y.astype(int) if self.target else disease_matrix(self.data)
        healthy_index = None if self.healthy is None else self.names.index(self.healthy)
        self.trial = Trial(y, patient_ids(self.data), healthy_index, n_folds)
        self.outcomes: list[tuple[str, Outcome]] = []
        self.failures: list[tuple[str, str]] = []
        for step, learner in enumerate(learners):
            part = part_of(progress, step / len(learners), (step + 1) / len(learners))
            try:
                outcome = self.trial.run(partial(self._fit_predict, self._own_copy(learner)), part)
                self.outcomes.append((learner.name, outcome))
            except Exception as error:  # a learner may raise anything, and must not stop the rest
                self.failures.append((learner.name, str(error) or type(error).__name__))

    def _healthy_class(self, name: str | None) -> str | None:
        if self.target is None:
            return None
        present = [self.names[int(index)] for index in np.unique(self.data.Y)]
        if name is not None and name not in present:
            raise ValueError(f"The healthy class '{name}' has no rows. Choose another one.")
        return healthy_class(present) if name is None else name

    def _own_copy(self, learner: Learner) -> Learner:
        learner = deepcopy(learner)
        if getattr(learner, "params", {}).get("reference", "") is None:
            learner.params["reference"] = self.healthy
        return learner

    def _fit_predict(
        self, learner: Learner, train: np.ndarray, test: np.ndarray, progress: Progress
    ) -> tuple[np.ndarray, list[set]]:
        model = fit_model(learner, self.data[train], progress)
        return model.probabilities(self.data[test]), model.features_used()

    def titles(self, finding: Finding) -> tuple[str, str]:
        """The disease, and whom it is set against."""
        disease = "Mean of all" if finding.disease is None else self.names[finding.disease]
        named = self.healthy if finding.against == HEALTHY else None
        return disease, named or finding.against

    def untested(self) -> list[str]:
        findings = self.outcomes[0][1].findings if self.outcomes else []
        return list(dict.fromkeys(self.titles(f)[0] for f in findings if np.isnan(f.auc.value)))

    def scores(self) -> Table:
        names = [name + end for name in RATES.values() for end in ("", " low", " high")]
        names += ["Threshold", "Features", "Patients with", "Patients without"]
        lines = [(name, f) for name, outcome in self.outcomes for f in outcome.findings]
        numbers = [
            [*f.auc, *f.sensitivity, *f.specificity, f.threshold, f.features, *f.patients]
            for _, f in lines
        ]
        metas = list(map(StringVariable, ["Learner", "Disease", "Against"]))
        table = Table.from_numpy(
            Domain(list(map(ContinuousVariable, names)), None, metas),
            np.array(numbers, float),
            metas=np.array([(name, *self.titles(finding)) for name, finding in lines], object),
        )
        table.name = "scores"
        return table

    def results(self, disease: str | None = None) -> Results:
        """A row for each case. With several targets, those of one `disease`: the first by default.

        Between two classes the prediction follows the threshold, as in the table of scores.
        """
        trial, cases = self.trial, self.data[self.trial.reference.case_rows]
        chances = np.array([outcome.probabilities for _, outcome in self.outcomes])
        called = np.array([outcome.called for _, outcome in self.outcomes])
        if self.target is None:
            index = self.names.index(disease) if disease in self.names else 0
            target = cases.domain.class_vars[index]
            cases = cases.transform(Domain(cases.domain.attributes, target, cases.domain.metas))
            is_yes = np.arange(len(target.values)) == yes_index(target)
            chances = np.where(is_yes, chances[..., [index]], 1 - chances[..., [index]])
            predicted = (called[..., [index]] == is_yes).argmax(axis=2)
        else:
            chances = np.pad(chances, [(0, 0), (0, 0), (0, len(self.names) - chances.shape[2])])
            predicted = called.argmax(axis=2)
        folds = trial.folds[trial.reference.case_rows]
        results = Results(
            cases,
            row_indices=np.arange(len(cases)),
            folds=[np.flatnonzero(folds == fold) for fold in np.unique(folds)],
            actual=cases.Y,
            predicted=predicted.astype(float),
            probabilities=chances,
        )
        results.learner_names = [name for name, _ in self.outcomes]
        return results


def _with_patient(data: Table, name: str | None) -> Table:
    """The data with its patient column as the first, marked meta, where no learner can read it."""
    domain = data.domain
    if name is not None and name not in domain:
        raise ValueError(f"The data has no column '{name}'. Choose the patients' column again.")
    column = find_patient(domain) if name is None else domain[name]
    if column is None or (column is find_patient(domain) and column in domain.metas):
        return data
    marked = column.copy(column.compute_value)
    marked.attributes |= patient_variable().attributes
    attributes, metas = (
        [var for var in part if var != column] for part in (domain.attributes, domain.metas)
    )
    return data.transform(Domain(attributes, domain.class_vars, [marked, *metas]))


def _testable(data: Table) -> Table:
    targets = data.domain.class_vars
    if not targets:
        raise ValueError("The data has no diagnosis. Choose the target in Select Columns.")
    if not all(target.is_discrete for target in targets):
        raise ValueError("The target is numeric. Group its values into classes with Discretize.")
    if not data.domain.attributes:
        raise ValueError(
            "The data has no features. Pass recordings through Codogram or Heartbeats."
        )
    usable = ~np.isnan(data.Y.reshape(len(data), len(targets))).any(axis=1)
    if not data.is_sparse():
        usable &= ~np.isnan(data.X).all(axis=1)
    if not usable.any():
        raise ValueError("There are no rows with both a diagnosis and features.")
    return data if usable.all() else data[usable]
