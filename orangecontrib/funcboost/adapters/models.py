"""The Orange models of curves."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from Orange.classification.base_classification import ModelClassification
from Orange.data import ContinuousVariable, Domain, Table, Variable
from Orange.regression.base_regression import ModelRegression

from ..core.boosting import explain
from ..core.inputs import dense, no_progress
from .base_model import EstimatorModel
from .tables import Layout, Mismatch, listed

PROBES = 32
STRANGE = 0.5  # the trust under which a prediction is more class shares than evidence


class BaseCurveModel(EstimatorModel):
    """Its features are the curve's points in grid order, then any `extra` columns."""

    probes: np.ndarray | None = None  # a few training curves, to try a coarser grid on

    def __init__(
        self,
        estimator: Any,
        layout: Layout,
        class_vars: Sequence[Variable],
        extra: Sequence[Variable] = (),
    ):
        points = [
            var if isinstance(var, ContinuousVariable) else ContinuousVariable(var.name)
            for var in layout.variables
        ]
        super().__init__(estimator, Domain([*points, *extra], class_vars))
        self.layout = Layout(layout.grid, layout.channels, layout.variables)
        self.extra = tuple(extra)
        self.left_out = tuple(var.name for var in layout.others if var not in extra)

    def keep_probes(self, curves: np.ndarray) -> None:
        """Computed curves need none: they always come on the model's grid."""
        if not self.layout.variables[0].compute_value:
            rows = np.random.default_rng(0).permutation(len(curves))[:PROBES]
            self.probes = curves[rows]

    def data_to_model_domain(self, data: Table, progress_callback: Callable = no_progress) -> Table:
        curves = self.layout.values(data, self.probes, self._respond)
        if data.domain.attributes == self.domain.attributes and not self._has_categories:
            return data
        features = curves.reshape(len(data), len(self.layout.variables))
        if self.extra:
            features = np.hstack([features, extra_values(data, self.extra)])
        return Table.from_numpy(Domain(self.domain.attributes), features, W=data.W, ids=data.ids)

    @property
    def _has_categories(self) -> bool:
        """Orange takes two such columns for equal even where their values are in another order."""
        return any(var.is_discrete for var in self.extra)

    def inputs(self, X: Any) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The curves in an array of this model's features, and the estimator's other arguments."""
        X = dense(X)
        points = len(self.layout.variables)
        others = {"extra": as_indicators(X[:, points:], self.extra)} if self.extra else {}
        return self.layout.shaped(X[:, :points]), others

    def estimates(self, features: Table) -> np.ndarray:
        curves, others = self.inputs(features.X)
        return self._estimates(curves, **others)

    def _estimates(self, curves: np.ndarray, **others: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _respond(self, curves: np.ndarray) -> np.ndarray:
        unknown = as_indicators(np.full((len(curves), len(self.extra)), np.nan), self.extra)
        estimates = self._estimates(curves, **{"extra": unknown} if self.extra else {})
        # Probabilities of training curves are near 0 and 1, where only logarithms show a change.
        return np.log(estimates + 1e-3) if self.diagnoses else estimates

    def unusable(self, features: Table) -> np.ndarray:
        return np.isnan(dense(features.X)[:, : len(self.layout.variables)]).all(axis=1)

    def typicality(self, data: Table) -> np.ndarray:
        if self.estimator.typicality_ is None:
            return super().typicality(data)
        return self.estimator.typicality(self.inputs(self.data_to_model_domain(data).X)[0])

    def strange(self, data: Table) -> np.ndarray:
        features = self.data_to_model_domain(data)
        trust = self.estimator.trust(self.inputs(features.X)[0])
        return (trust < STRANGE) & ~self.unusable(features)

    def evidence(self, data: Table, diagnosis: str | None = None) -> np.ndarray | None:
        output = self._output(diagnosis)
        if output is None or not hasattr(self.estimator, "window_terms"):
            return None
        curves, others = self.inputs(self.data_to_model_domain(data).X)
        places, columns, _ = explain.evidence(self.estimator, curves, output, **others)
        by_point = places.sum(axis=2).reshape(len(data), len(self.layout.variables))
        return np.hstack([by_point, self.by_extra_column(columns)])

    def by_extra_column(self, terms: np.ndarray) -> np.ndarray:
        """Terms for the estimator's columns, along the last axis, summed for each of `extra`."""
        widths = [max(1, len(_indicated(var))) for var in self.extra]
        return terms @ np.repeat(np.eye(len(widths)), widths, axis=0)

    def _output(self, diagnosis: str | None) -> int | None:
        """The estimator's column for a diagnosis; None if it has never seen that one."""
        return 0


class CurveModel(BaseCurveModel, ModelClassification):
    """A model of one class, or of several diagnoses, from curves."""

    def _estimates(self, curves: np.ndarray, **others: np.ndarray) -> np.ndarray:
        return self.for_all_diagnoses(self.estimator.predict_proba(curves, **others))

    def _output(self, diagnosis: str | None) -> int | None:
        index = self.diagnoses.index(str(diagnosis))
        if self.domain.class_var is None:
            return index
        return next(iter(np.flatnonzero(self.estimator.classes_ == index).tolist()), None)


class CurveRegressionModel(BaseCurveModel, ModelRegression):
    """A model of a quantity from curves."""

    def _estimates(self, curves: np.ndarray, **others: np.ndarray) -> np.ndarray:
        return self.estimator.predict(curves, **others)

    def predict_interval(self, data: Table, coverage: float = 0.9) -> np.ndarray:
        """(rows, 2): ends that hold the true value for this share of ordinary new curves."""
        curves, others = self.inputs(self.data_to_model_domain(data).X)
        return self.estimator.predict_interval(curves, coverage=coverage, **others)


def extra_values(data: Table, variables: Sequence[Variable]) -> np.ndarray:
    """Features or metas, a column each."""
    if missing := [var for var in variables if var not in data.domain and not var.compute_value]:
        raise Mismatch(f"The model also needs the columns {listed(missing)}.")
    # All at once, so that a shared step runs once. Orange matches categories by their names.
    return np.asarray(data.transform(Domain(variables)).to_dense().X, dtype=float)


def _indicated(variable: Variable) -> range:
    """The values of a categorical column that get a 0/1 column. Of two, one is enough."""
    count = len(variable.values) if variable.is_discrete else 0
    return range(1, 2) if count == 2 else range(count)


def as_indicators(values: np.ndarray, variables: Sequence[Variable]) -> np.ndarray:
    """The columns as numbers that an estimator can use. Missing values stay missing."""
    columns = [np.empty((len(values), 0))]
    for column, variable in zip(values.T[..., None], variables, strict=True):
        indicated = _indicated(variable)
        columns.append(
            np.where(np.isnan(column), np.nan, column == indicated) if indicated else column
        )
    return np.hstack(columns)
