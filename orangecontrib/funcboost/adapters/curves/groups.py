"""A table's curves by class, ready to be drawn."""

from dataclasses import dataclass

import numpy as np
from Orange.data import Table

from ...core.curves.grid import derivative
from ...core.inputs import Progress, no_progress
from ..tables import Layout

Color = tuple[int, ...]
BLUE, GREY = (70, 140, 200), (128, 128, 128)


@dataclass(frozen=True, eq=False)
class Group:
    name: str  # "" where the table has no classes
    color: Color
    rows: np.ndarray
    mean: np.ndarray  # (channels, points), as are the least and the greatest values
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True, eq=False)
class CurveGroups:
    """Gaps are bridged. A row with an empty channel is in no group."""

    curves: np.ndarray  # (rows, channels, points)
    grid: np.ndarray
    channels: tuple[str, ...]
    groups: list[Group]

    @classmethod
    def of(
        cls, table: Table, order: int = 0, by: str | None = None, progress: Progress = no_progress
    ) -> "CurveGroups":
        """The curves, or a derivative, by the categorical column `by` (None: the class)."""
        layout = Layout.of(table.domain)
        values = layout.values(table).reshape(len(table), len(layout.channels), len(layout.grid))
        return cls.of_values(values, layout.grid, layout.channels, table, order, by, progress)

    @classmethod
    def of_values(
        cls,
        values: np.ndarray,
        grid: np.ndarray,
        channels: tuple[str, ...],
        table: Table,
        order: int = 0,
        by: str | None = None,
        progress: Progress = no_progress,
    ) -> "CurveGroups":
        """The same for any curves that stand for the table's rows."""
        curves = values
        if order or not np.isfinite(values).all():
            curves, step = np.empty(values.shape), 500_000 // (len(channels) * len(grid)) + 1
            for row in range(0, len(values), step):
                progress(row / len(values))
                block = values[row : row + step]
                curves[row : row + step] = derivative(
                    np.where(np.isinf(block), np.nan, block), grid, order
                )
        drawn = ~np.isnan(curves[:, :, 0]).any(axis=1)

        column = table.domain.class_var if by is None else table.domain[by] if by else None
        kinds: list[tuple[str, Color, np.ndarray]] = [("", BLUE, drawn)]
        if column is not None and column.is_discrete:
            codes = table.get_column(column)
            colors = [tuple(map(int, color)) for color in column.colors]
            kinds = [(name, colors[i], codes == i) for i, name in enumerate(column.values)]
            kinds.append(("unknown", GREY, np.isnan(codes)))
        groups = []
        for name, color, members in kinds:
            if len(rows := np.flatnonzero(members & drawn)):
                progress(1)
                own = curves[rows]
                groups.append(Group(name, color, rows, own.mean(0), own.min(0), own.max(0)))
        return cls(curves, grid, channels, groups)
