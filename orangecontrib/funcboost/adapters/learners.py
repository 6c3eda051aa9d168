"""The classifiers of curves as Orange learners."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

from Orange.data import ContinuousVariable, Domain, Table

from ..core.boosting.additive.logitboost import LogitBoost
from ..core.boosting.voting.adaboost import AdaBoost
from ..core.boosting.voting.neighbor import NeighborBoost
from ..core.inputs import Progress, no_progress
from ..core.learners.depth import DepthClassifier
from ..core.learners.discriminant import DistanceDiscriminant
from ..core.learners.kernel import KernelNeighbors
from .estimators import EstimatorLearner, fit_arguments
from .foreign import OrangeBase
from .models import CurveModel, extra_values
from .tables import Layout, find_patient, listed

LEFT_OUT = "These columns are no part of the curve and were left out: {}."


class CurveLearner(EstimatorLearner):
    """Takes the grid from the names of the columns."""

    __returns__ = CurveModel

    def extra_columns(self, domain: Domain) -> list[ContinuousVariable]:
        return []

    def fit_storage(self, data: Table, progress: Progress = no_progress) -> CurveModel:
        layout, extra = Layout.of(data.domain), self.extra_columns(data.domain)
        arguments = fit_arguments(data) | ({"extra": extra_values(data, extra)} if extra else {})
        estimator = self.make_estimator(grid=layout.grid)
        estimator.fit(layout.values(data), **arguments, progress=progress)
        model = CurveModel(estimator, layout, data.domain.class_var, extra)
        if model.left_out:
            warnings.warn(LEFT_OUT.format(listed(model.left_out)), stacklevel=3)
        return model


class DistanceDiscriminantLearner(CurveLearner):
    ESTIMATOR = DistanceDiscriminant


class KernelNeighborsLearner(CurveLearner):
    ESTIMATOR = KernelNeighbors


class DepthClassifierLearner(CurveLearner):
    ESTIMATOR = DepthClassifier


class BaseBoostingLearner(CurveLearner):
    """`estimator` is any Orange learner, or None for the booster's own choice."""

    @property
    def _own_base(self) -> Any:
        """The base, if the booster can run it on curves directly."""
        base = self.params["estimator"]
        own = DistanceDiscriminantLearner, KernelNeighborsLearner, DepthClassifierLearner
        return base if isinstance(base, own) else None

    def incompatibility_reason(self, domain: Domain) -> str | None:
        base, reason = self.params["estimator"], super().incompatibility_reason(domain)
        if reason is None and base is not None and base.incompatibility_reason(domain):
            return f"{base.name} does not predict classes. Connect a classifier as the base."
        return reason

    def preprocess(self, data: Table, progress_callback: Callable | None = None) -> Table:
        data = super().preprocess(data, progress_callback)
        return self._own_base.preprocess(data) if self._own_base else data

    def make_estimator(self, **overrides: Any) -> Any:
        base = self.params["estimator"]
        if base is not None:
            base = base.make_estimator() if self._own_base else OrangeBase(base)
        return super().make_estimator(estimator=base, **overrides)


class FunctionalAdaBoostLearner(BaseBoostingLearner):
    ESTIMATOR = AdaBoost


class NeighborBoostLearner(BaseBoostingLearner):
    ESTIMATOR = NeighborBoost


class FunctionalLogitBoostLearner(CurveLearner):
    """`extra` names numeric features or metas to use beside the curve."""

    ESTIMATOR = LogitBoost

    def __init__(self, preprocessors: Any = None, extra: Sequence[str] = (), **params: Any):
        super().__init__(preprocessors, **params)
        self.params["extra"] = (extra,) if isinstance(extra, str) else tuple(extra)

    def extra_columns(self, domain: Domain) -> list[ContinuousVariable]:
        if not self.params["extra"]:
            return []
        offered = {var.name: var for var in columns_beside_curve(domain)}
        if missing := [name for name in self.params["extra"] if name not in offered]:
            raise ValueError(f"The data has no numeric columns {listed(missing)} beside the curve.")
        return [offered[name] for name in self.params["extra"]]


def columns_beside_curve(domain: Domain) -> list[ContinuousVariable]:
    patient = find_patient(domain)
    candidates = Layout.of(domain).others + domain.metas
    return [var for var in candidates if var.is_continuous and var is not patient]
