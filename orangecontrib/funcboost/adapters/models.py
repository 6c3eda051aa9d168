"""The Orange model of all classifiers of curves."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from Orange.data import ContinuousVariable, Domain, Table, Variable
from scipy import sparse

from ..core.inputs import no_progress
from .estimators import EstimatorModel
from .tables import Layout, Mismatch, listed


class CurveModel(EstimatorModel):
    """Its features are the curve's points in grid order, then any `extra` numeric columns."""

    def __init__(
        self,
        estimator: Any,
        layout: Layout,
        class_var: Variable,
        extra: Sequence[ContinuousVariable] = (),
    ):
        points = [
            var if isinstance(var, ContinuousVariable) else ContinuousVariable(var.name)
            for var in layout.variables
        ]
        super().__init__(estimator, Domain([*points, *extra], class_var))
        self.layout = Layout(layout.grid, layout.channels, layout.variables)
        self.extra = tuple(extra)
        self.left_out = tuple(var.name for var in layout.others if var not in extra)

    def data_to_model_domain(self, data: Table, progress_callback: Callable = no_progress) -> Table:
        if data.domain.attributes == self.domain.attributes:
            return data
        features = self.layout.values(data).reshape(len(data), len(self.layout.variables))
        if self.extra:
            features = np.hstack([features, extra_values(data, self.extra)])
        classes = data.transform(Domain([], self.domain.class_vars))
        return Table.from_numpy(self.domain, features, classes.Y, W=data.W, ids=data.ids)

    def inputs(self, X: Any) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The curves in an array of this model's features, and the estimator's other arguments."""
        X = X.toarray() if sparse.issparse(X) else X
        if X.shape[1] != len(self.domain.attributes):
            raise Mismatch(f"Expected {len(self.domain.attributes)} columns, not {X.shape[1]}.")
        points = len(self.layout.variables)
        return self.layout.shaped(X[:, :points]), {"extra": X[:, points:]} if self.extra else {}

    def predict(self, X: Any) -> np.ndarray:
        curves, others = self.inputs(X)
        return self.for_all_classes(self.estimator.predict_proba(curves, **others))


def extra_values(data: Table, variables: Sequence[ContinuousVariable]) -> np.ndarray:
    """Numeric features or metas, a column each."""
    if missing := [var for var in variables if var not in data.domain and not var.compute_value]:
        raise Mismatch(f"The model also needs the numeric columns {listed(missing)}.")
    return np.column_stack([data.get_column(var) for var in variables])
