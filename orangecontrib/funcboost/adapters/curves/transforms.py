"""Curve transforms as an Orange preprocessor, whose columns a model can compute for new data."""

from collections.abc import Callable, Sequence
from typing import Any

import joblib
import numpy as np
from Orange.data import ContinuousVariable, Domain, Table, Variable
from Orange.data.util import SharedComputeValue, get_unique_names
from Orange.preprocess import Preprocess

from ...core.curves.axis import Axis
from ...core.curves.grid import resample
from ...core.curves.transform import CurveTransform
from ...core.inputs import Progress, dense, no_progress, part_of
from ...core.typicality import belong_elsewhere
from ...saved import State, Stored
from ..origins import shared_step
from ..tables import Layout, Mismatch, curve_columns
from .groups import derivative_axis

_COEFFICIENTS = {"bspline": "B-spline ", "fourier": "Fourier ", "fpca": "PC"}
_PROBES = 32  # training curves that are kept, to tell whether another grid is fine enough


class FittedTransform(Stored):
    """The step that all the columns of a transformed table share.

    If it learned from the rows, it keeps them for `_relearned` as long as Orange runs: `given` is
    the table that it was fitted to, and `made` are the values that it made of it.
    """

    VERSION = 2
    given: Table | None = None
    made: np.ndarray

    def __init__(self, source: Layout, estimator: CurveTransform, curves: np.ndarray):
        self.source, self.estimator = source, estimator
        self.probes = curves[np.random.default_rng(0).permutation(len(curves))[:_PROBES]]
        # Orange compares this object once for each column, so that must be quick.
        self.fingerprint = joblib.hash(vars(estimator))

    @classmethod
    def upgrade(cls, state: State, version: int) -> State:
        return super().upgrade(state, version) | {"probes": None}

    def __getstate__(self) -> State:
        return {name: value for name, value in vars(self).items() if name not in ("given", "made")}

    def __call__(self, table: Table, progress: Progress = no_progress) -> np.ndarray:
        curves = self._source_curves(table, self._response)
        if self.estimator.derivative and self._are_derivatives(curves):
            raise Mismatch(
                "These curves look like derivatives already, but the model takes the derivative by "
                "itself. Connect the curves as they were before Transform Curves."
            )
        result = self.estimator.transform(curves, progress)
        return result.reshape(len(result), int(np.prod(result.shape[1:])))

    def check_grid(self, table: Table, columns: Sequence[Variable], respond: Callable) -> None:
        """Refuse a grid too coarse for a model, which can `respond` to these of our columns."""
        if all(shared_step(var) is self for var in columns):
            chosen = [var.compute_value.index for var in columns]

            def respond_to_source(curves: np.ndarray) -> np.ndarray:
                return respond(self.estimator.transform(curves).reshape(len(curves), -1)[:, chosen])

            self._source_curves(table[:1], respond_to_source)

    def _are_derivatives(self, curves: np.ndarray) -> bool:
        """A file with no type annotations has lost the marks, so only the values can tell."""
        estimator = self.estimator
        if self.probes is None or estimator.gives_coefficients or estimator.warps:
            return False
        made = resample(estimator.transform(self.probes), estimator.grid_, self.source.grid)
        return belong_elsewhere(curves[:: 1 + len(curves) // _PROBES], self.probes, made)

    def _source_curves(self, table: Table, respond: Callable) -> np.ndarray:
        if self.source.variables[0] not in table.domain and (origin := _origin(table)):
            table = origin[1]
        return self.source.values(table, self.probes, respond)

    def _response(self, curves: np.ndarray) -> np.ndarray:
        result = self.estimator.transform(curves)
        if not self.estimator.gives_coefficients:
            return result
        spread = np.nanstd(self.estimator.transform(self.probes), axis=0)
        return result / np.where(spread > 0, spread, 1)  # a learner may rely on the smallest

    @property
    def channels(self) -> tuple[str, ...]:
        return ("",) if self.estimator.warps else self.source.channels

    @property
    def axis(self) -> Axis:
        estimator, axis = self.estimator, self.source.axis
        if estimator.warps or estimator.scale:
            return axis._replace(value_unit=axis.unit if estimator.warps else "")
        return derivative_axis(axis, estimator.derivative)

    @property
    def mark(self) -> str:
        """Equal only for curves that mean the same, also after they were saved to a file."""
        steps = [f"{step}: {text}" for step, text in self.estimator.changes().items()]
        if steps and self.estimator.learns:
            steps.append(f"fit {self.fingerprint[:8]}")
        elif steps:  # what most steps give depends on the range that they saw
            steps.append("from {:.4g} to {:.4g}".format(*self.estimator.grid_[[0, -1]]))
        return "; ".join(filter(None, [self.source.transform, *steps]))

    def columns(self, taken: list[str]) -> list[ContinuousVariable]:
        estimator = self.estimator
        if estimator.gives_coefficients:
            plain = [
                ContinuousVariable(f"{channel} {_COEFFICIENTS[estimator.basis]}{i + 1}".strip())
                for channel, functions in zip(self.channels, estimator.functions_, strict=True)
                for i in range(len(functions))
            ]
        else:
            plain = curve_columns(estimator.grid_, self.channels, self.axis, self.mark)
        names = get_unique_names(taken, [var.name for var in plain])
        return [
            var.copy(TransformedColumn(self, index), name=name)
            for index, (var, name) in enumerate(zip(plain, names, strict=True))
        ]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, FittedTransform)
            and self.fingerprint == other.fingerprint
            and self.source == other.source
        )

    def __hash__(self) -> int:
        return hash(self.fingerprint)


class TransformedColumn(Stored, SharedComputeValue):
    def __init__(self, shared: FittedTransform, index: int):
        super().__init__(shared)
        self.index = index

    def compute(self, data: Table, shared_data: np.ndarray) -> np.ndarray:
        return shared_data[:, self.index]

    def relearn(self, table: Table) -> Table:
        """Our learners and Diagnostic Test call this with their training rows."""
        return _relearned(table)

    def __eq__(self, other: Any) -> bool:
        return super().__eq__(other) and self.index == other.index

    def __hash__(self) -> int:
        return hash((self.compute_shared, self.index))


class TransformCurves(Stored, Preprocess):
    """An Orange preprocessor that fits a `CurveTransform` anew to each table it is called on.

    Parameters
    ----------
    **params
        Those of `CurveTransform`, but for the grid, which the table gives.
    """

    VERSION = 2

    def __init__(self, **params: Any):
        self.params = params

    @classmethod
    def upgrade(cls, state: State, version: int) -> State:
        return {"params": CurveTransform.DEFAULTS_OF_VERSION_1 | state["params"]}

    def __call__(self, data: Table) -> Table:
        return self.fit_transform(data)[1]

    def fit_transform(
        self, data: Table, progress: Progress = no_progress
    ) -> tuple[FittedTransform, Table]:
        """The fitted step, and the table that it makes of `data`."""
        layout = Layout.of(data.domain)
        # Only the points that the steps read become the source, so new data needs no others.
        kept, _ = CurveTransform(**self.params).select_points(layout.grid)
        columns = np.array(layout.variables, dtype=object).reshape(len(layout.channels), -1)
        source = Layout(layout.grid[kept], layout.channels, columns[:, kept].ravel().tolist())
        curves = source.values(data)
        estimator = CurveTransform(grid=source.grid, **self.params)
        estimator.fit(curves, progress=part_of(progress, 0, 0.3))
        step = FittedTransform(source, estimator, curves)
        values = step(data, part_of(progress, 0.3, 1))
        if estimator.learns or _origin(data[:1]):
            step.given, step.made = data, values
        taken = [var.name for var in layout.others + data.domain.class_vars + data.domain.metas]
        return step, _with_features(data, step.columns(taken), values, list(layout.others))

    def __repr__(self) -> str:
        return f"TransformCurves({', '.join(f'{k}={v!r}' for k, v in self.params.items())})"


def _relearned(table: Table) -> Table:
    """The table as it would be had Transform Curves seen only its rows.

    Training rows that were drawn from a transformed table thus owe nothing to its other rows,
    which a model of the result can still score. Any other table is returned as it is.
    """
    if (origin := _origin(table)) is None:
        return table
    step, given = origin
    earlier = _relearned(given)
    if earlier is given and given is step.given:
        return table
    params = step.estimator.get_params()
    del params["grid"]
    new_step, new = TransformCurves(**params).fit_transform(earlier)
    old = {var.name for var in table.domain.attributes if shared_step(var) is step}
    whole = len(old) == step.made.shape[1]  # or else the user chose among the columns
    chosen = [
        (index, var)
        for index, var in enumerate(new.domain.attributes)
        if shared_step(var) is new_step and (whole or var.name in old)
    ]
    others = [var for var in table.domain.attributes if var.name not in old]
    values = new.X[:, [index for index, _ in chosen]]
    return _with_features(table, [var for _, var in chosen], values, others)


def _origin(table: Table) -> tuple[FittedTransform, Table] | None:
    """The step that made this table's curves, and the same rows before it, if it kept them."""
    for position, var in enumerate(table.domain.attributes):
        step = shared_step(var)
        if isinstance(step, FittedTransform) and step.given is not None:
            if np.array_equal(table.ids, step.given.ids):
                rows = np.arange(len(table))
                given = step.given
            else:
                order = step.given.ids.argsort()
                rows = order[step.given.ids.searchsorted(table.ids, sorter=order) % len(order)]
                given = step.given[rows]
            made = step.made[rows, var.compute_value.index]
            untouched = np.array_equal(table.get_column(position), made, equal_nan=True)
            return (step, given) if untouched and np.array_equal(table.ids, given.ids) else None
    return None


def _with_features(
    table: Table, columns: list[ContinuousVariable], values: np.ndarray, others: list[Variable]
) -> Table:
    """The table's rows with new features, followed by `others` of its own."""
    if others:
        kept = table.X[:, [table.domain.index(var) for var in others]]
        values = np.hstack([values, dense(kept)])
    domain = Domain([*columns, *others], table.domain.class_vars, table.domain.metas)
    weights = table.W if table.has_weights() else None
    result = Table.from_numpy(
        domain, values, table.Y, table.metas, weights, table.attributes, table.ids
    )
    result.name = table.name
    return result
