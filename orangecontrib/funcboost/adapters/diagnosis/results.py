"""A study's predictions in Orange's forms."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, Variable
from Orange.data.util import get_unique_names
from Orange.evaluation import Results

from ...core.inputs import dense
from ..targets import yes_index
from .study import DiagnosisStudy, QuantityStudy, Study


def quantity_results(study: QuantityStudy) -> tuple[Results, Table]:
    """The evaluation results, and the scored rows with their predictions."""
    cases, names = _cases(study), list(study.candidates)
    found = np.array([study.predictions(name) for name in names])
    columns = [
        (ContinuousVariable(name + ending), column)
        for name, own in zip(names, found, strict=True)
        for ending, column in zip(["", " (low)", " (high)"], own.T, strict=True)
    ]
    return _results(study, cases, names, found[..., 0]), _with_columns(study, cases, columns)


def diagnosis_results(study: DiagnosisStudy, disease: int) -> tuple[Results, Table]:
    """As `quantity_results`. Unless each case gets one class, the results are for `disease`."""
    cases, outcomes = _cases(study), study.outcomes
    target = cases.domain.class_var
    if target is not None and all(each.called.any(axis=1).all() for each in outcomes.values()):
        names, labelled = list(outcomes), cases
        predicted = np.array([outcomes[name].called.argmax(axis=1) for name in names])
        probabilities = np.nan_to_num([outcomes[name].probabilities for name in names])
    else:
        names = [name for name in outcomes if disease in study.findings(name)]
        target = DiscreteVariable(study.cohort.names[disease], ("no", "yes"))
        if cases.domain.class_var is None:
            target = cases.domain.class_vars[disease]
        truth, is_yes = study.reference.truth[:, disease], np.arange(2) == yes_index(target)
        labelled = _rebuilt(cases, target, truth if is_yes[1] else 1 - truth)
        predicted = np.array([outcomes[name].called[:, disease] == is_yes[1] for name in names])
        own = np.array([outcomes[name].probabilities[:, [disease]] for name in names])
        probabilities = np.where(is_yes, own, 1 - own)
    columns = [
        (DiscreteVariable(name, target.values), own)
        for name, own in zip(names, predicted, strict=True)
    ]
    columns += [
        (ContinuousVariable(f"{name} ({value})", 3), column)
        for name, outcome in outcomes.items()
        for value, column in zip(_values(study), outcome.probabilities.T, strict=True)
    ]
    results = _results(study, labelled, names, predicted, probabilities)
    return results, _with_columns(study, cases, columns)


def _values(study: Study) -> list[str]:
    target = study.cohort.data.domain.class_var
    return study.cohort.names if target is None else list(target.values)


def _cases(study: Study) -> Table:
    data, rows = study.cohort.data, study.case_rows
    return data if len(rows) == len(data) else data[rows]


def _results(
    study: Study,
    cases: Table,
    names: list[str],
    predicted: np.ndarray,
    probabilities: np.ndarray | None = None,
) -> Results:
    known = np.flatnonzero(~np.isnan(cases.Y))
    folds = study.folds[study.case_rows][known]
    results = Results(
        cases,
        row_indices=known,
        folds=[np.flatnonzero(folds == fold) for fold in np.unique(folds)],
        actual=cases.Y[known],
        predicted=predicted[:, known].astype(float),
        probabilities=None if probabilities is None else probabilities[:, known],
    )
    results.learner_names = names
    return results


def _rebuilt(cases: Table, target: Variable, labels: np.ndarray) -> Table:
    """With another target. Unlike `transform`, this shares the features, which can be large."""
    domain = cases.domain
    if target.name in domain and target not in domain.class_vars:
        target = target.renamed(get_unique_names(domain, target.name))
    domain = Domain(domain.attributes, target, domain.metas)
    return Table.from_numpy(domain, cases.X, labels, cases.metas, cases.W, ids=cases.ids)


def _with_columns(study: Study, cases: Table, columns: list[tuple[Variable, np.ndarray]]) -> Table:
    """The cases with their folds, and with those of `columns` that are not empty, as metas."""
    domain, folds = cases.domain, study.folds[study.case_rows]
    columns = [(var, column) for var, column in columns if not np.isnan(column).all()]
    if folds.any():
        titles = study.split.part_names or [str(fold + 1) for fold in range(folds.max() + 1)]
        columns.append((DiscreteVariable("Fold", titles), folds))
    names = get_unique_names(domain, [var.name for var, _ in columns], equal_numbers=False)
    added = [var.copy(name=name) for (var, _), name in zip(columns, names, strict=True)]
    table = Table.from_numpy(
        Domain(domain.attributes, domain.class_vars, [*domain.metas, *added]),
        cases.X,
        cases.Y,
        np.column_stack(
            [dense(cases.metas).astype(object), *(c.astype(float) for _, c in columns)]
        ),
        cases.W,
        ids=cases.ids,
    )
    table.name = "predictions"
    return table
