"""What was read from a file, as an Orange table."""

import numpy as np
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    Variable,
)
from Orange.data.util import get_unique_names

from ...core.ecg.columns import Column, fold_columns
from ...core.files.cells import natural_key
from ...core.files.curves import Curves
from ...core.files.names import ID, is_named
from ..tables import curve_columns, patient_variable

MAX_CLASSES = 1000


def curves_to_table(curves: Curves, name: str) -> Table:
    """Only the curve is features: any other column is a meta, and cannot give the class away.

    Where a patient has several curves, a last meta holds folds that keep each patient whole.
    """
    features = curve_columns(curves.grid, curves.channels)
    taken = [var.name for var in features]

    def free(name: str) -> str:
        taken.append(get_unique_names(taken, name))
        return taken[-1]

    target, classes = None, None
    if curves.labels is not None:
        target, classes = _categorical(free(str(curves.class_column)), curves.labels)
        if len(target.values) > MAX_CLASSES:
            raise ValueError(
                f"'{curves.class_column}' has over {MAX_CLASSES} values. Choose another class."
            )
    metas: list[Variable] = []
    cells = np.empty(curves.other.shape, dtype=object)
    for place, (title, column) in enumerate(curves.other.items()):
        values = column.to_numpy()
        if title == curves.patient_column:
            variable = patient_variable(free(title))
        elif values.dtype.kind == "f":
            variable = ContinuousVariable(free(title))
        elif not is_named(title, ID) and column.nunique() <= min(len(column) / 2, 100):
            variable, values = _categorical(
                free(title), np.where(values == "", np.array(None), values)
            )
        else:
            variable = StringVariable(free(title))
        metas.append(variable)
        cells[:, place] = values
    targets = np.zeros((len(cells), 0)) if classes is None else classes[:, None]
    for fold in fold_columns(targets, _patients(curves)):
        metas.append(DiscreteVariable(free(fold.name), fold.categories))
        cells = np.column_stack([cells, fold.values])
    flat = curves.values.reshape(len(curves.values), -1)
    table = Table.from_numpy(Domain(features, target, metas), flat, classes, cells)
    table.name = name
    return table


def _patients(curves: Curves) -> np.ndarray | None:
    if curves.patient_column is None:
        return None
    ids = curves.other[curves.patient_column].to_numpy()
    return np.where(ids == "", np.array(None), ids)


def _categorical(name: str, cells: np.ndarray) -> tuple[DiscreteVariable, np.ndarray]:
    column = Column.categorical(name, cells, sorted(set(cells) - {None}, key=natural_key))
    return DiscreteVariable(name, column.categories), column.values
