"""Curve transforms as an Orange preprocessor, whose columns a model can compute for new data."""

from typing import Any

import joblib
import numpy as np
from Orange.data import ContinuousVariable, Domain, Table
from Orange.data.util import SharedComputeValue, get_unique_names
from Orange.preprocess import Preprocess
from scipy import sparse

from ...core.curves.transform import CurveTransform
from ...core.inputs import Progress, no_progress, part_of
from ...saved import Stored
from ..tables import Layout, curve_columns

_COEFFICIENTS = {"bspline": "B-spline ", "fourier": "Fourier ", "fpca": "PC"}


class FittedTransform(Stored):
    """The step that all the columns of a transformed table share."""

    def __init__(self, source: Layout, estimator: CurveTransform):
        self.source, self.estimator = source, estimator
        # Orange compares this object once for each column, so that must be quick.
        self.fingerprint = joblib.hash(vars(estimator))

    def __call__(self, table: Table, progress: Progress = no_progress) -> np.ndarray:
        result = self.estimator.transform(self.source.values(table), progress)
        return result.reshape(len(result), int(np.prod(result.shape[1:])))

    def names(self) -> list[str]:
        estimator, channels = self.estimator, self.source.channels
        if not estimator.gives_coefficients:
            return [var.name for var in curve_columns(estimator.grid_, channels)]
        return [
            f"{channel} {_COEFFICIENTS[estimator.basis]}{i + 1}".strip()
            for channel, functions in zip(channels, estimator.functions_, strict=True)
            for i in range(len(functions))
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

    def __eq__(self, other: Any) -> bool:
        return super().__eq__(other) and self.index == other.index

    def __hash__(self) -> int:
        return hash((self.compute_shared, self.index))


class TransformCurves(Stored, Preprocess):
    """Takes the parameters of `CurveTransform`, and fits it anew to each table it is called on."""

    def __init__(self, **params: Any):
        self.params = params

    def __call__(self, data: Table) -> Table:
        return self.fit_transform(data)[1]

    def fit_transform(
        self, data: Table, progress: Progress = no_progress
    ) -> tuple[CurveTransform, Table]:
        source = Layout.of(data.domain)
        estimator = CurveTransform(grid=source.grid, **self.params)
        estimator.fit(source.values(data), progress=part_of(progress, 0, 0.3))
        shared, others = FittedTransform(source, estimator), source.others
        values = shared(data, part_of(progress, 0.3, 1))
        if others:
            kept = data.X[:, [data.domain.index(var) for var in others]]
            values = np.hstack([values, kept.toarray() if sparse.issparse(kept) else kept])
        taken = [var.name for var in others + data.domain.class_vars + data.domain.metas]
        columns = [
            ContinuousVariable(name, compute_value=TransformedColumn(shared, index))
            for index, name in enumerate(get_unique_names(taken, shared.names()))
        ]
        domain = Domain([*columns, *others], data.domain.class_vars, data.domain.metas)
        weights = data.W if data.has_weights() else None
        table = Table.from_numpy(
            domain, values, data.Y, data.metas, weights, data.attributes, data.ids
        )
        table.name = data.name
        return estimator, table

    def __repr__(self) -> str:
        return f"TransformCurves({', '.join(f'{k}={v!r}' for k, v in self.params.items())})"
