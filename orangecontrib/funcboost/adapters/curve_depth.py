"""A table with each curve's depth within its class, and a flag for the outliers."""

from dataclasses import dataclass

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.data.util import get_unique_names

from ..core.curves.boxplot import Boxplot, functional_boxplot
from ..core.inputs import Progress, part_of
from .curve_groups import CurveGroups, Group


@dataclass(frozen=True, eq=False)
class Depths:
    data: CurveGroups
    boxplots: dict[Group, Boxplot]
    table: Table  # its last two metas are the depth and the flag


def measure_depths(table: Table, order: int, by: str | None, progress: Progress) -> Depths:
    data = CurveGroups.of(table, order, by, part_of(progress, 0, 0.2))
    boxplots = {}
    columns, done = np.full((len(table), 2), np.nan), 0.2
    for group in data.groups:
        share = 0.8 * len(group.rows) / len(table)
        step, done = part_of(progress, done, done + share), done + share
        box = boxplots[group] = functional_boxplot(data.curves[group.rows], data.grid, step)
        columns[group.rows] = np.column_stack([box.depth, box.outliers])

    domain = table.domain
    depth, outlier = get_unique_names(domain, ["depth", "outlier"])
    added = (
        ContinuousVariable(depth, number_of_decimals=3),
        DiscreteVariable(outlier, ("no", "yes")),
    )
    measured = table.transform(Domain(domain.attributes, domain.class_vars, domain.metas + added))
    with measured.unlocked(measured.metas):
        measured.metas[:, -2:] = columns
    return Depths(data, boxplots, measured)
