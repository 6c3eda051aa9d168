"""Curves as ordinary Orange tables. This is the only module that knows how columns are named."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from Orange.data import ContinuousVariable, Domain, Table, Variable
from Orange.data.table import DomainTransformationError

from ..core.curves.axis import Axis
from ..core.curves.grid import coarsening_loss, resample
from ..core.inputs import dense
from ..saved import Stored
from .marks import axis_of, curve_marks, is_curve_point, transform_of

_UNSIGNED = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(rf"[-+]?{_UNSIGNED}")
_OWN_NAME = re.compile(rf"(?:(.+): )?({_NUMBER.pattern})")  # "850.0" or "lead II: 0.25"
_DECORATED_NAME = re.compile(rf"(\D*?)({_UNSIGNED})(\D*)")  # "X850" or "850 nm"

MOST_LOSS = 0.15  # to a coarse grid, as `coarsening_loss` measures it


class Mismatch(DomainTransformationError, ValueError):
    """The data does not have the curves or columns that a model or transform was made for."""


def curve_columns(
    grid: ArrayLike,
    channels: Sequence[str] | None = None,
    axis: Axis | None = None,
    transform: str = "",
) -> list[ContinuousVariable]:
    """The features of a table of curves, marked so that no other column is taken for one.

    Parameters
    ----------
    grid : array of shape (points,)
    channels : sequence of str, optional
        With one channel, the columns are named as in Orange-Spectroscopy.
    axis : Axis, optional
    transform : str, optional
        What was done to the curves. A model takes only curves with the same words here.

    Returns
    -------
    list of ContinuousVariable
        A column for each point, channel after channel.
    """
    names = _point_names(np.asarray(grid, dtype=float))
    if channels is not None and len(channels) > 1:
        names = [f"{channel}: {point}" for channel in channels for point in names]
    marks = curve_marks(axis, transform)
    columns = list(map(ContinuousVariable, names))
    for column in columns:
        column.attributes.update(marks)
    return columns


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

    @property
    def axis(self) -> Axis:
        return axis_of(self.variables[0])

    @property
    def transform(self) -> str:
        """What was done to the curves; "" if nothing."""
        return transform_of(self.variables[0])

    def values(
        self, table: Table, probes: np.ndarray | None = None, respond: Callable | None = None
    ) -> np.ndarray:
        """The table's curves as `(rows, points)` or `(rows, channels, points)`. Do not write to it.

        The table may be another one than the layout was made of: its curves then go through the
        same transforms and are resampled to this grid, or `Mismatch` says why they cannot be. Its
        grid is too coarse if it would change what `respond` makes of the training curves `probes`.
        """
        positions = _positions(table.domain, self.variables)
        if positions is not None:
            self._check_transform(table.domain.attributes[positions[0]])
            return self.shaped(_numbers(table, positions))
        if any(var.compute_value for var in self.variables) and not self._is_reopened(table.domain):
            step = getattr(self.variables[0].compute_value, "compute_shared", None)
            # A transform of ours keeps probes of its own.
            if respond is not None and (check_grid := getattr(step, "check_grid", None)):
                check_grid(table, self.variables, lambda flat: respond(self.shaped(flat)))
            return self.shaped(self._computed(table))
        given = Layout.of(table.domain)
        curves = self._same_channels(given, table)
        if not (_is_rounded(given.grid, self.grid) or _is_rounded(self.grid, given.grid)):
            self._check_range(given.grid)
            if respond is not None:
                self._check_detail(curves, given.grid, probes, respond)
            curves = resample(curves, given.grid, self.grid)
        return self.shaped(curves)

    def shaped(self, flat: np.ndarray) -> np.ndarray:
        """Curves from an array with a column for each of `variables`."""
        if len(self.channels) == 1:
            return flat.reshape(len(flat), len(self.grid))
        return flat.reshape(len(flat), len(self.channels), len(self.grid))

    def _computed(self, table: Table) -> np.ndarray:
        source = self._source
        if source is not None and _positions(table.domain, source.variables) is None:
            # Left to itself, Orange would fill the points that it cannot match with NaN or means.
            flat = source.values(table).reshape(len(table), len(source.variables))
            table = Table.from_numpy(Domain(source.variables), flat)
        return _numbers(table.transform(Domain(self.variables)), list(range(len(self.variables))))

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

    def _is_reopened(self, domain: Domain) -> bool:
        """Whether the domain has these transformed curves, as a file gives them back."""
        stored = (transform_of(var) for var in domain.attributes if not var.compute_value)
        return bool(self.transform) and self.transform in stored

    def _check_transform(self, given: Variable) -> None:
        own, theirs = self.variables[0], transform_of(given)
        if own.compute_value and own == given:
            return
        # Orange's own preprocessors leave no mark. Some, as imputing, leave a column what it was.
        if not theirs and given.compute_value and given != given.copy(None):
            theirs = "by a preprocessor"
        if theirs != self.transform:
            theirs, ours = (
                f"were transformed ({steps})" if steps else "were not transformed"
                for steps in (theirs, self.transform)
            )
            raise Mismatch(
                f"These curves {theirs}, but the training curves {ours}. Connect curves that were "
                "prepared as in training."
            )

    def _same_channels(self, given: "Layout", table: Table) -> np.ndarray:
        self._check_transform(given.variables[0])
        if not set(self.channels) <= set(given.channels):
            raise Mismatch(f"Expected {self._channel_text()}, but got {given._channel_text()}.")
        curves = given.values(table).reshape(len(table), len(given.channels), len(given.grid))
        return curves[:, [given.channels.index(channel) for channel in self.channels]]

    def _check_range(self, grid: np.ndarray) -> None:
        if not _covers(grid, self.grid):
            raise Mismatch(
                f"These curves run from {grid[0]:g} to {grid[-1]:g}, which does not "
                f"cover the training grid, {self.grid[0]:g} to {self.grid[-1]:g}. "
                "Check the grid's units, or train on the range that both have."
            )

    def _check_detail(
        self, curves: np.ndarray, grid: np.ndarray, probes: np.ndarray | None, respond: Callable
    ) -> None:
        tried = grid
        if probes is None:  # a model of version 0.1 kept none, so it thins the new curves again
            if np.sum((grid >= self.grid[0]) & (grid <= self.grid[-1])) > 0.9 * len(self.grid):
                return
            some = resample(curves[:: 1 + len(curves) // 32], grid, self.grid)
            probes, tried = self.shaped(some), np.append(grid[:-1:2], grid[-1])
        if len(probes) < 2 or coarsening_loss(respond, probes, self.grid, tried) > MOST_LOSS:
            raise Mismatch(
                f"The {len(grid)} points of these curves are too few for this model, which uses "
                f"finer detail of its {len(self.grid)}. Bring the training curves to {len(grid)} "
                "points in Transform Curves, and train again."
            )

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
    attributes = [var for var in attributes if is_curve_point(var)] or attributes
    runs: dict[tuple[bool, str], list[tuple[float, Variable]]] = defaultdict(list)
    for var in attributes:
        # Orange's own reader takes a column of only 0 and 1 for categorical.
        if isinstance(var, ContinuousVariable) or all(map(_NUMBER.fullmatch, var.values)):
            if match := _OWN_NAME.fullmatch(var.name):
                runs[bool(match[1]), match[1] or ""].append((float(match[2]), var))
            elif match := _DECORATED_NAME.fullmatch(var.name):
                runs[False, f"{match[1]}#{match[3]}"].append((float(match[2]), var))
    key, longest = max(runs.items(), key=lambda run: len(run[1]), default=((False, ""), []))
    # Names such as SD1 and SD2 among other measurements are no curve.
    few = "#" in key[1] and not key[0] and len(longest) <= max(2, len(attributes) / 2)
    if len(longest) < 2 or few:
        raise Mismatch(
            "The data has no curves: its features are not named by their place on a grid, such "
            "as 850, 852. Open a file with Curve File, or pass recordings through Heartbeats."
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


def _numbers(table: Table, positions: list[int]) -> np.ndarray:
    """These features as a dense array, a view where possible."""
    run = slice(positions[0], positions[0] + len(positions))
    values = table.X[:, run if positions == list(range(run.start, run.stop)) else positions]
    values = dense(values)
    variables = [table.domain.attributes[position] for position in positions]
    coded = [i for i, var in enumerate(variables) if not isinstance(var, ContinuousVariable)]
    values = values.copy() if coded else values
    for i in coded:
        numbers = np.array([*variables[i].values, "nan"], dtype=float)
        values[:, i] = numbers[np.nan_to_num(values[:, i], nan=-1).astype(int)]
    return values


def listed(names: Sequence[object], limit: int = 5) -> str:
    """Names or variables for a message: "a, b, c and 12 more"."""
    shown = ", ".join(map(str, names[:limit]))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"
