"""A table with each curve's depth within its class, and a flag for the outliers."""

from dataclasses import dataclass

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table, Variable
from Orange.data.util import get_unique_names

from ...core.curves.boxplot import Boxplot, functional_boxplot
from ...core.inputs import Progress, dense, part_of
from .groups import CurveGroups, Group


@dataclass(frozen=True, eq=False)
class Depths:
    data: CurveGroups
    boxplots: dict[Group, Boxplot]
    table: Table  # its last two metas are the depth and the flag


def measure_depths(table: Table, data: CurveGroups, progress: Progress) -> Depths:
    boxplots = {}
    columns, done = np.full((len(table), 2), np.nan), 0.0
    for group in data.groups:
        share = len(group.rows) / len(table)
        step, done = part_of(progress, done, done + share), done + share
        box = boxplots[group] = functional_boxplot(data.filled(group), data.grid, step)
        columns[group.rows] = np.column_stack([box.depth, box.outliers])

    added = [
        ContinuousVariable("depth", number_of_decimals=3),
        DiscreteVariable("outlier", ("no", "yes")),
    ]
    return Depths(data, boxplots, with_metas(table, added, columns))


def with_selection(table: Table, rows: np.ndarray) -> Table:
    flags = np.zeros((len(table), 1))
    flags[rows] = 1
    return with_metas(table, [DiscreteVariable("Selected", ("No", "Yes"))], flags)


def with_metas(table: Table, variables: list[Variable], columns: np.ndarray) -> Table:
    """Shares the curves. Orange's `transform` would copy them, and match each of their columns."""
    old = table.domain
    names = get_unique_names(old, [var.name for var in variables])
    metas = [*old.metas, *(var.copy(name=name) for var, name in zip(variables, names, strict=True))]
    cells = dense(table.metas)
    result = Table.from_numpy(
        Domain(old.attributes, old.class_vars, metas),
        table.X,
        table.Y,
        np.hstack([cells.astype(object), columns]),
        table.W if table.has_weights() else None,
        table.attributes,
        table.ids,
    )
    result.name = table.name
    return result
