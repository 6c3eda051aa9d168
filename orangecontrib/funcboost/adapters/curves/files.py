"""What was read from a file, as an Orange table."""

from collections import Counter

import numpy as np
import pandas as pd
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    Variable,
)
from Orange.data.io import Flags
from Orange.data.util import get_unique_names

from ...core.ecg.columns import FOLD, fold_columns
from ...core.files.curves import Curves
from ...core.files.tables.cells import natural_key
from ...core.roles import ID, is_named, patient_names
from ..patients import mark_no_patients, patient_ids, patient_variable
from ..tables import curve_columns

MAX_CLASSES = 1000


def curves_to_table(curves: Curves, name: str = "curves") -> Table:
    """An Orange table of what `read_curves` found.

    Only the curve is features: any other column is a meta, and cannot give the target away. Where
    a patient has several curves, a last meta holds folds that keep each patient whole.

    Parameters
    ----------
    curves : Curves
    name : str
        The table's name.
    """
    features = curve_columns(curves.grid, curves.channels, curves.axis)
    if marks := _saved_marks(curves):
        for feature in features:
            feature.attributes.update(marks)
    taken = [var.name for var in features]

    def free(name: str) -> str:
        taken.append(get_unique_names(taken, name))
        return taken[-1]

    target, y = None, curves.labels
    if y is not None and y.dtype.kind == "f":
        target = ContinuousVariable(free(str(curves.class_column)))
    elif y is not None:
        target, y = _categorical(free(str(curves.class_column)), y)
        if len(target.values) > MAX_CLASSES:
            raise ValueError(
                f"'{curves.class_column}' has over {MAX_CLASSES} values. Choose another target."
            )
    metas: list[Variable] = []
    cells = np.empty(curves.other.shape, dtype=object)
    for place, (title, column) in enumerate(curves.other.items()):
        values = column.to_numpy()
        if title == curves.patient_column:
            variable = patient_variable(free(title))
            values = np.array([patient or "" for patient in patient_names(values)], dtype=object)
        elif values.dtype.kind == "f":
            variable = ContinuousVariable(free(title))
        elif not is_named(title, ID) and column.nunique() <= min(len(column) / 2, 100):
            variable, values = _categorical(free(title), values)
        else:
            variable = StringVariable(free(title))
        metas.append(variable)
        cells[:, place] = values
    flat = curves.values.reshape(len(curves.values), -1)
    table = Table.from_numpy(Domain(features, target, metas), flat, y, cells)
    mark_no_patients(table)
    targets = np.zeros((len(table), 0)) if y is None else y[:, None]
    for fold in fold_columns(targets, patient_ids(table)) if FOLD not in taken else ():
        variable = DiscreteVariable(fold.name, fold.categories)
        table = table.add_column(variable, fold.values, to_metas=True)
    table.name = name
    return table


def _saved_marks(curves: Curves) -> dict:
    """What Orange's own header says of the curve's columns, such as that they are derivatives."""
    flags = Counter(curves.reading.block.flags if curves.reading.block else [""])
    return Flags(Flags.split(flags.most_common(1)[0][0])).attributes


def _categorical(name: str, cells: np.ndarray) -> tuple[DiscreteVariable, np.ndarray]:
    values = sorted(set(cells) - {None, ""}, key=natural_key)
    codes = pd.Index(values, dtype=object).get_indexer(cells)
    return DiscreteVariable(name, values), np.where(codes < 0, np.nan, codes)
