"""A table's curves by class, ready to be drawn."""

from dataclasses import dataclass

import numpy as np
from Orange.data import DiscreteVariable, Table, Variable

from ...core.curves.axis import Axis
from ...core.curves.grid import derivative
from ...core.inputs import Progress, no_progress
from ..tables import Layout

ORDERS = ("Curve", "1st derivative", "2nd derivative")


@dataclass(frozen=True, eq=False)
class Group:
    name: str  # "" where the table has no classes
    value: int | None  # of the column that makes the groups; None where it is unknown
    rows: np.ndarray
    mean: np.ndarray  # (channels, points), as are the least and the greatest values
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True, eq=False)
class CurveGroups:
    """Gaps are bridged. A row with no values is in no group."""

    curves: np.ndarray  # (rows, channels, points); NaN in an empty channel
    grid: np.ndarray
    channels: tuple[str, ...]
    axis: Axis
    order: int  # of the derivative
    column: DiscreteVariable | None
    groups: list[Group]
    observed: np.ndarray | None  # like `curves`, if most of their values are missing

    @classmethod
    def of(
        cls, table: Table, order: int = 0, by: str | None = None, progress: Progress = no_progress
    ) -> "CurveGroups":
        """The curves, or a derivative, by the column `by`: None for the target, "" for none."""
        layout = Layout.of(table.domain)
        return cls.of_values(layout.values(table), layout, *grouping(table, by), order, progress)

    @classmethod
    def of_values(
        cls,
        values: np.ndarray,
        layout: Layout,
        column: DiscreteVariable | None,
        codes: np.ndarray,
        order: int = 0,
        progress: Progress = no_progress,
    ) -> "CurveGroups":
        """The same for any curves of this layout, and any values `codes` of a column."""
        grid, channels = layout.grid, layout.channels
        curves = values = values.reshape(len(values), len(channels), len(grid))
        known = np.isfinite(values)
        if order or not known.all():
            curves = np.empty(values.shape, values.dtype)
            step = 500_000 // (len(channels) * len(grid)) + 1
            for row in range(0, len(values), step):
                progress(row / len(values))
                rows = slice(row, row + step)
                curves[rows] = derivative(np.where(known[rows], values[rows], np.nan), grid, order)
        filled = known.any(axis=2)
        observed = known if 2 * known.sum() < filled.sum() * len(grid) else None

        kinds: list[tuple[str, int | None, np.ndarray]] = [("", 0, np.isnan(codes))]
        if column is not None:
            kinds = [(name, value, codes == value) for value, name in enumerate(column.values)]
            kinds.append(("unknown", None, np.isnan(codes)))
        groups = []
        for name, value, members in kinds:
            if len(own := np.flatnonzero(members & filled.any(axis=1))):
                progress(1)
                counted = filled[own, :, None] if observed is None else _spans(observed[own])
                groups.append(Group(name, value, own, *_mean_and_range(curves[own], counted)))
        axis = derivative_axis(layout.axis, order)
        return cls(curves, grid, channels, axis, order, column, groups, observed)

    @property
    def mean(self) -> np.ndarray:
        """Of all the curves."""
        means = np.ma.masked_invalid([group.mean for group in self.groups])
        sizes = [len(group.rows) for group in self.groups]
        return np.ma.filled(np.ma.average(means, 0, sizes), np.nan)

    def filled(self, group: Group) -> np.ndarray:
        """A group's curves, with its mean in their empty channels."""
        curves = self.curves[group.rows]
        empty = np.isnan(curves[..., :1])
        return np.where(empty, np.nan_to_num(group.mean), curves) if empty.any() else curves

    def lines(self, rows: np.ndarray, channel: int) -> np.ndarray:
        """What to draw. A sparse curve runs only from its first observation to its last."""
        curves = self.curves[rows, channel]
        if self.observed is None:
            return curves
        return np.where(_spans(self.observed[rows, channel]), curves, np.nan)

    def value_title(self, channel: int) -> str:
        order = ORDERS[self.order] if self.order else ""
        return ", ".join(filter(None, [self.channels[channel], order])) or "Value"


def grouping(table: Table, by: str | None = None) -> tuple[DiscreteVariable | None, np.ndarray]:
    """A categorical column and its values. A numeric target is cut into thirds."""
    targets = table.domain.class_vars
    column = table.domain[by] if by else targets[0] if by is None and targets else None
    if column is None:
        return None, np.full(len(table), np.nan)
    values = table.get_column(column).astype(float)
    return (column, values) if column.is_discrete else thirds(column, values)


def thirds(column: Variable, values: np.ndarray) -> tuple[DiscreteVariable | None, np.ndarray]:
    if np.isnan(values).all():
        return None, values
    low, high = np.nanquantile(values, [1 / 3, 2 / 3])
    names = f"up to {low:.3g}", f"from {low:.3g} to {high:.3g}", f"over {high:.3g}"
    codes = np.where(np.isnan(values), np.nan, np.digitize(values, [low, high], right=True))
    return DiscreteVariable(column.name, [f"{column.name} {name}" for name in names]), codes


def derivative_axis(axis: Axis, order: int) -> Axis:
    if not order:
        return axis
    per = f"({axis.unit})" if not axis.unit.isalpha() else axis.unit
    unit = f"{axis.value_unit}/{per}{'²' if order == 2 else ''}"
    return axis._replace(value_unit=unit if axis.unit and axis.value_unit else "")


def shown_unit(grid: np.ndarray, unit: str) -> tuple[float, str]:
    """A factor for the grid, and the unit that it then has. A heartbeat is read in ms."""
    return (1000, "ms") if unit == "s" and np.ptp(grid) < 2 else (1, unit)


def span_text(start: float, stop: float, grid: np.ndarray, unit: str = "") -> str:
    """A stretch's ends, with as many decimals as it takes to tell the grid's points apart."""
    factor, unit = shown_unit(grid, unit)
    decimals = max(0, int(np.ceil(np.log10(2 / np.diff(factor * grid).min(initial=2)))))
    rounded = (round(factor * float(end), decimals) + 0.0 for end in (start, stop))  # never -0
    ends = (np.format_float_positional(end, trim="-") for end in rounded)
    return f"{' to '.join(dict.fromkeys(ends))} {unit}".strip()


def _spans(observed: np.ndarray) -> np.ndarray:
    """The points from each curve's first observation to its last."""
    since = np.logical_or.accumulate
    return since(observed, axis=-1) & since(observed[..., ::-1], axis=-1)[..., ::-1]


def _mean_and_range(curves: np.ndarray, counted: np.ndarray) -> tuple[np.ndarray, ...]:
    """NaN where no curve counts."""
    if counted.all():
        return curves.mean(axis=0, dtype=float), curves.min(axis=0), curves.max(axis=0)
    curves, counts = np.where(counted, curves, np.nan), counted.sum(axis=0)
    mean = np.nansum(curves, axis=0, dtype=float) / np.where(counts, counts, np.nan)
    return mean, np.fmin.reduce(curves), np.fmax.reduce(curves)
