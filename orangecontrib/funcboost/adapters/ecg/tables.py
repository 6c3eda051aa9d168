"""Recordings as an ordinary table: a row a recording, which refers to its file."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    Variable,
)

from ...core.ecg import columns as names
from ...core.ecg.cohort import EcgCohort, read_cohort
from ...core.ecg.columns import Column, fold_columns
from ...core.ecg.selection import Labeller, Selection
from ...core.files.recordings.leads import lead_key
from ..patients import mark_assumed, patient_ids, patient_variable

_MARK = "ecg column"  # on a variable, so that it is known after Merge Data has renamed it
_LEFT_OUT = "left out"  # in the attributes of a table
UNTICKED = "Its diagnoses are not among the ticked ones."


def cohort_table(cohort: EcgCohort, selection: Selection | None = None) -> Table:
    """A row a recording, with the selected diagnoses as its class or targets.

    Parameters
    ----------
    cohort : EcgCohort
        As `read_cohort` gives it.
    selection : Selection, optional
        The diagnoses that are wanted, and their names. By default all are, as they are written.
    """
    labeller = Labeller(selection or Selection(), cohort.statements)
    kept = np.array([labeller.chosen(record) is not None for record in cohort.records], dtype=bool)
    rows = np.flatnonzero(kept)
    targets = labeller.targets([cohort.records[row] for row in rows])
    taken = [target.name for target in targets]
    metas = [
        column.take(rows)._replace(name=names.free_name(column.name, taken))
        for column in cohort.metas
    ]
    empty = Table.from_numpy(Domain([]), np.empty((len(rows), 0)))
    table = derived_table(empty, np.arange(len(rows)), metas=metas, targets=targets)
    table.name = "recordings"
    if not cohort.patients_from:
        mark_assumed(table.domain[names.PATIENT])
    for target in table.domain.class_vars:
        if cohort.statements and (meaning := cohort.statements.meanings.get(target.name)):
            target.attributes["meaning"] = meaning
    unticked = [("", UNTICKED, cohort.records[row]) for row in np.flatnonzero(~kept)]
    if dropped := cohort.lost + unticked:
        listed = ((file, why, labeller.renamed(labeller.listed(its))) for file, why, its in dropped)
        table.attributes[_LEFT_OUT] = _tally("Import ECG", listed)
    return table


def import_ecg(paths: Sequence[str | os.PathLike], selection: Selection | None = None) -> Table:
    """The table that Import ECG sends.

    Parameters
    ----------
    paths : sequence of str or path
        Recordings, or folders of them with a sheet of diagnoses.
    selection : Selection, optional
        The diagnoses that are wanted, and their names.
    """
    return cohort_table(read_cohort(paths), selection)


def derived_table(
    data: Table,
    rows: np.ndarray,
    features: Sequence[Variable] = (),
    values: np.ndarray | None = None,
    metas: Sequence[Column] = (),
    targets: Sequence[Column] = (),
) -> Table:
    """The `rows` of `data` with new features, more metas, and folds if a patient has several rows.

    The old features become metas, and so does the class if there are new `targets`.
    """
    # A diagnosis may be called PR or QT, like a measurement.
    taken = {var.name for var in data.domain.class_vars}
    features = [
        var.copy(var.compute_value, name=f"{var.name} (measured)") if var.name in taken else var
        for var in features
    ]
    new = [*targets, *metas]
    replaced = {names.FOLD, *(column.name for column in new), *(var.name for var in features)}
    classes = () if targets else data.domain.class_vars
    old = [*data.domain.metas, *data.domain.variables]
    kept = [var for var in old if var.name not in replaced and var not in classes]
    source = data.transform(Domain([], classes, kept))
    labels = [column.values for column in targets]
    table = Table.from_numpy(
        Domain(features, classes or map(_variable, targets), [*kept, *map(_variable, metas)]),
        np.empty((len(rows), 0)) if values is None else values,
        np.column_stack(labels) if targets else source.Y[rows],
        np.column_stack([source.metas[rows].astype(object), *(meta.values for meta in metas)]),
        data.W[rows] if data.has_weights() else None,
        ids=data.ids[rows] if len(set(rows)) == len(rows) else None,
    )
    for fold in fold_columns(target_matrix(table), patient_ids(table)):
        table = Table.from_numpy(
            Domain(features, table.domain.class_vars, [*table.domain.metas, _variable(fold)]),
            table.X,
            table.Y,
            np.column_stack([table.metas, fold.values]),
            table.W,
            ids=table.ids,
        )
    table.name = data.name
    if left_out(data):
        table.attributes[_LEFT_OUT] = left_out(data)
    return table


def without_columns(table: Table, variables: Sequence[Variable]) -> Table:
    """The features and metas of a table, but for those that are named like `variables`."""
    taken = {var.name for var in variables}
    features = [var for var in table.domain.attributes if var.name not in taken]
    metas = [var for var in table.domain.metas if var.name not in taken]
    return table.transform(Domain(features, None, metas))


def left_out(table: Table) -> list[dict]:
    """The recordings that were dropped on the way to a table, in the order of the steps.

    Each entry has a "step", a "reason", the "diagnoses" of those recordings, and their "count".
    """
    entries = table.attributes.get(_LEFT_OUT)
    return entries if isinstance(entries, list) else []


def note_left_out(
    result: Table, source: Table, rows: Sequence[int], reasons: Sequence[str], step: str
) -> None:
    """Note in `result` that `step`, a widget's name, dropped these `rows` of `source`."""
    dropped = source[np.asarray(rows, dtype=int)]
    files = [Path(file).name for file in texts(dropped, names.FILE)]
    entries = _tally(step, zip(files, reasons, diagnoses(dropped), strict=True))
    result.attributes = {**result.attributes, _LEFT_OUT: [*left_out(source), *entries]}


def _tally(step: str, dropped: Iterable[tuple[str, str, Sequence[str]]]) -> list[dict]:
    """Counts from each recording's file name, reason and diagnoses, with no name in them."""

    def general(reason: str, file: str) -> str:
        stem = re.escape(Path(file).stem)
        return re.sub(rf"(?<!\w){stem}(\.\w+)+", "The file", reason) if file else reason

    counts = Counter((general(reason, file), tuple(found)) for file, reason, found in dropped)
    return [
        {"step": step, "reason": reason, "diagnoses": list(found), "count": count}
        for (reason, found), count in counts.items()
    ]


def target_matrix(table: Table) -> np.ndarray:
    """A column for each categorical target."""
    chosen = [var.is_discrete for var in table.domain.class_vars]
    return table.Y.reshape(len(table), len(chosen))[:, chosen]


def _variable(column: Column) -> Variable:
    if column.name == names.PATIENT:
        return patient_variable()
    if column.categories:
        variable = DiscreteVariable(column.name, column.categories)
    elif column.values.dtype == object:
        variable = StringVariable(column.name)
    else:
        variable = ContinuousVariable(column.name)
    if column.name in names.RESERVED:
        variable.attributes[_MARK] = column.name
    return variable


def find_column(domain: Domain, name: str) -> Variable | None:
    marked = (var for var in domain.metas if var.attributes.get(_MARK) == name)
    return next(marked, domain[name] if name in domain else None)  # noqa: SIM401


def texts(table: Table, name: str) -> list[str]:
    """A column as text; "" where it is unknown or absent."""
    variable = find_column(table.domain, name)
    if variable is None:
        return [""] * len(table)
    values = table.get_column(variable)
    if variable.is_string:
        return [value if isinstance(value, str) else "" for value in values]
    distinct, codes = np.unique(values.astype(float), return_inverse=True)
    shown = ["" if np.isnan(value) else variable.str_val(value) for value in distinct]
    return np.array(shown, dtype=object)[codes].tolist()


def numbers(table: Table, name: str) -> np.ndarray:
    """A column of numbers; NaN where it is unknown or absent."""
    variable = find_column(table.domain, name)
    if variable is None or not variable.is_continuous:
        return np.full(len(table), np.nan)
    return table.get_column(variable).astype(float)


def diagnoses(table: Table) -> list[list[str]]:
    """Each row's class, or the yes/no targets that it has."""
    found: list[list[str]] = [[] for _ in range(len(table))]
    for var in table.domain.class_vars:
        meaning = {"": [], "no": [], "yes": [var.name]}
        for own, value in zip(found, texts(table, var.name), strict=True):
            own += meaning.get(value, [value])
    return found


def has_recordings(domain: Domain) -> bool:
    return find_column(domain, names.FILE) is not None


def common_lead(table: Table) -> str:
    """The lead of all the rows; "" if they have several."""
    leads = sorted(set(texts(table, names.LEAD)))
    return leads[0] if len(set(map(lead_key, leads))) == 1 else ""
