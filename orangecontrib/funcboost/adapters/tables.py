"""Curves as ordinary Orange tables. This is the only module that knows how columns are named."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from Orange.data import ContinuousVariable, Domain, StringVariable, Table, Variable
from Orange.data.table import DomainTransformationError
from scipy import sparse

from ..core.curves.grid import resample
from ..saved import Stored

_UNSIGNED = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(rf"[-+]?{_UNSIGNED}")
_OWN_NAME = re.compile(rf"(?:(.+): )?({_NUMBER.pattern})")  # "850.0" or "lead II: 0.25"
_DECORATED_NAME = re.compile(rf"(\D*?)({_UNSIGNED})(\D*)")  # "X850" or "850 nm"
_PATIENT_MARK = "patient id"


class Mismatch(DomainTransformationError, ValueError):
    """The data does not have the curves or columns that a model or transform was made for."""


def curve_columns(
    grid: ArrayLike, channels: Sequence[str] | None = None
) -> list[ContinuousVariable]:
    """A column for each point, channel after channel. One channel is named as in Spectroscopy."""
    points = _point_names(np.asarray(grid, dtype=float))
    if channels is None or len(channels) < 2:
        return [ContinuousVariable(point) for point in points]
    return [ContinuousVariable(f"{channel}: {point}") for channel in channels for point in points]


def _point_names(grid: np.ndarray) -> list[str]:
    """Six decimals, or as many as it takes to keep the grid's spacing."""
    tolerance = np.abs(np.diff(grid)).min(initial=np.inf) / 100
    for decimals in range(6, 16):
        if np.abs(grid.round(decimals) - grid).max(initial=0) <= tolerance:
            return [f"{point:z.{decimals}f}" for point in grid]
    return [repr(float(point)) for point in grid]


class Layout(Stored):
    """Where a table keeps its curves.

    `grid` increases. `channels` is `("",)` for one channel. `variables` are the curve's columns,
    channel after channel in grid order, and `others` are the remaining features.
    """

    others: tuple[Variable, ...] = ()

    def __init__(self, grid: np.ndarray, channels: Sequence[str], variables: Sequence[Variable]):
        self.grid, self.channels, self.variables = grid, tuple(channels), tuple(variables)

    @classmethod
    def of(cls, domain: Domain) -> "Layout":
        """Raises `Mismatch`, a ValueError, if the features hold no curve."""
        channels = _channels(domain.attributes)
        grid = sorted(next(iter(channels.values())))
        columns = [points[point] for points in channels.values() for point in grid]
        names = list(channels) if len(channels) > 1 else [""]
        layout = cls(np.array(grid), names, columns)
        used = set(map(id, columns))
        layout.others = tuple(var for var in domain.attributes if id(var) not in used)
        return layout

    def values(self, table: Table) -> np.ndarray:
        """The table's curves as `(rows, points)` or `(rows, channels, points)`. Do not write to it.

        The table may be another one than the layout was made of: its curves then go through the
        same transforms and are resampled to this grid, or `Mismatch` says why they cannot be.
        """
        flat = column_values(table, self.variables)
        if flat is None:
            computed = any(var.compute_value for var in self.variables)
            flat = self._computed(table) if computed else self._resampled(table)
        return self.shaped(flat)

    def shaped(self, flat: np.ndarray) -> np.ndarray:
        """Curves from an array with a column for each of `variables`."""
        if len(self.channels) == 1:
            return flat.reshape(len(flat), len(self.grid))
        return flat.reshape(len(flat), len(self.channels), len(self.grid))

    def _computed(self, table: Table) -> np.ndarray:
        source = self._source
        if source is not None and not has_columns(table.domain, source.variables):
            # Left to itself, Orange would fill the points that it cannot match with NaN or means.
            flat = source.values(table).reshape(len(table), len(source.variables))
            table = Table.from_numpy(Domain(source.variables), flat)
        computed = table.transform(Domain(self.variables))
        return column_values(computed, self.variables)

    @cached_property
    def _source(self) -> "Layout | None":
        """The curves that a preprocessor of Orange or Spectroscopy computed these from."""
        sources: dict[str, Variable] = {}
        shared_steps = {}
        for var in self.variables:
            if step := getattr(var.compute_value, "compute_shared", None):
                shared_steps[id(step)] = step
            else:
                source = getattr(var.compute_value, "variable", var)
                sources[source.name] = source
        for step in shared_steps.values():
            if isinstance(domain := getattr(step, "domain", None), Domain):
                sources.update((var.name, var) for var in domain.attributes)
        try:
            source = Layout.of(Domain(sources.values()))
        except Mismatch:
            return None
        return None if source == self else source

    def _resampled(self, table: Table) -> np.ndarray:
        given = Layout.of(table.domain)
        if any(var != var.copy(None) for var in given.variables if var.compute_value):
            raise Mismatch(
                "These curves were transformed, but the training curves were not. "
                "Connect the curves as they were before the transform."
            )
        if not set(self.channels) <= set(given.channels):
            raise Mismatch(f"Expected {self._channel_text()}, but got {given._channel_text()}.")
        order = [given.channels.index(channel) for channel in self.channels]
        curves = given.values(table).reshape(len(table), len(given.channels), len(given.grid))
        curves = curves[:, order]
        if _is_rounded(given.grid, self.grid) or _is_rounded(self.grid, given.grid):
            return curves
        if not _covers(given.grid, self.grid):
            raise Mismatch(
                f"These curves run from {given.grid[0]:g} to {given.grid[-1]:g}, which does not "
                f"cover the training grid, {self.grid[0]:g} to {self.grid[-1]:g}. "
                "Check the grid's units, or train on the range that both have."
            )
        return resample(curves, given.grid, self.grid)

    def _channel_text(self) -> str:
        return "the channels " + listed(self.channels) if len(self.channels) > 1 else "one channel"

    @cached_property
    def _hash(self) -> int:
        return hash(self.variables)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        # Orange compares a shared transform once for each column, so this must not visit them all.
        return (
            isinstance(other, Layout)
            and self._hash == other._hash
            and self.variables[0] == other.variables[0]
        )

    def __getstate__(self) -> dict[str, Any]:
        # The other columns stay out of saved models: their values may be patients' names.
        return {"grid": self.grid, "channels": self.channels, "variables": self.variables}


def _channels(attributes: Sequence[Variable]) -> dict[str, dict[float, Variable]]:
    """The columns of each channel by grid value. The longest run of like names is the curve."""
    runs: dict[tuple[bool, str], list[tuple[float, Variable]]] = defaultdict(list)
    for var in attributes:
        # Orange's own reader takes a column of only 0 and 1 for categorical.
        if isinstance(var, ContinuousVariable) or all(map(_NUMBER.fullmatch, var.values)):
            if match := _OWN_NAME.fullmatch(var.name):
                runs[bool(match[1]), match[1] or ""].append((float(match[2]), var))
            elif match := _DECORATED_NAME.fullmatch(var.name):
                runs[False, f"{match[1]}#{match[3]}"].append((float(match[2]), var))
    key, longest = max(runs.items(), key=lambda run: len(run[1]), default=((False, ""), []))
    if len(longest) < 2:
        raise Mismatch(
            "The data has no curves: no two features are named by their place on a grid, "
            "such as 850, 852. Open the file with Curve File."
        )
    points = dict(longest)
    if len(points) < len(longest):
        twin = next(var for point, var in longest if points[point] is not var)
        raise Mismatch(f"Two columns stand for the grid point {twin.name}. Remove one.")
    if not key[0]:
        return {"": points}
    named = {name: dict(run) for (is_channel, name), run in runs.items() if is_channel}
    return {name: run for name, run in named.items() if run.keys() == points.keys()}


def _is_rounded(rounded: np.ndarray, exact: np.ndarray) -> bool:
    return len(rounded) == len(exact) and any(
        np.array_equal(rounded.round(decimals), rounded)
        and np.abs(rounded - exact).max() <= 0.5001 * 10.0**-decimals
        for decimals in range(16)
    )


def _covers(grid: np.ndarray, wanted: np.ndarray) -> bool:
    """Ends may fall short by half a step, as rounding makes them."""
    slack = np.minimum(np.diff(grid)[[0, -1]], np.diff(wanted)[[0, -1]]) / 2
    return grid[0] - slack[0] <= wanted[0] and wanted[-1] <= grid[-1] + slack[1]


def _positions(domain: Domain, variables: Sequence[Variable]) -> list[int] | None:
    # By name: hashing thousands of variables, as `Domain.index` does, takes longer than a fit.
    index = {var.name: i for i, var in enumerate(domain.attributes)}
    positions = [index.get(var.name, -1) for var in variables]
    found = all(
        i >= 0 and (domain.attributes[i] is var or domain.attributes[i] == var)
        for i, var in zip(positions, variables, strict=True)
    )
    return positions if found else None


def has_columns(domain: Domain, variables: Sequence[Variable]) -> bool:
    """Whether all the variables are features of the domain."""
    return _positions(domain, variables) is not None


def column_values(table: Table, variables: Sequence[Variable]) -> Any:
    """These features as a dense array, a view where possible; None if the table lacks any."""
    positions = _positions(table.domain, variables)
    if positions is None:
        return None
    run = slice(positions[0], positions[0] + len(positions))
    values = table.X[:, run if positions == list(range(run.start, run.stop)) else positions]
    values = values.toarray() if sparse.issparse(values) else values
    coded = [i for i, var in enumerate(variables) if not isinstance(var, ContinuousVariable)]
    values = values.copy() if coded else values
    for i in coded:
        numbers = np.array([*table.domain.attributes[positions[i]].values, "nan"], dtype=float)
        values[:, i] = numbers[np.nan_to_num(values[:, i], nan=-1).astype(int)]
    return values


def listed(names: Sequence[object], limit: int = 5) -> str:
    """Names or variables for a message: "a, b, c and 12 more"."""
    shown = ", ".join(map(str, names[:limit]))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"


def patient_variable(name: str = "patient") -> StringVariable:
    """A meta that is known as the patient's id even after it is renamed."""
    variable = StringVariable(name)
    variable.attributes[_PATIENT_MARK] = True
    return variable


def find_patient(domain: Domain) -> Variable | None:
    """The column marked as the patient's id, or else one named so."""
    marked = [var for var in domain.metas if var.attributes.get(_PATIENT_MARK)]
    named = (
        var
        for var in domain.metas + domain.attributes
        if var.name.lower() in ("patient", "patient id", "patient_id", "patientid")
    )
    return marked[0] if marked else next(named, None)


def patient_ids(table: Table) -> np.ndarray | None:
    """Each row's patient as text, None where it is unknown. None if the table names no patients."""
    variable = find_patient(table.domain)
    if variable is None:
        return None
    metas = table.domain.metas  # an index spares Orange hashing every column
    column = table.get_column(-1 - metas.index(variable) if variable in metas else variable)
    if variable.is_string:
        return np.where(column == "", np.array(None), column)
    codes, rows = np.unique(column, return_inverse=True)
    text = variable.str_val if variable.is_discrete else lambda code: f"{code:.17g}"
    return np.array([None if np.isnan(code) else text(code) for code in codes], dtype=object)[rows]
