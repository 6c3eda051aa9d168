"""The classifiers of curves as Orange learners."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from threading import RLock
from typing import Any

from Orange.classification.base_classification import LearnerClassification
from Orange.data import Domain, Table, Variable
from Orange.regression.base_regression import LearnerRegression

from ..core.boosting.additive.l2boost import L2Boost
from ..core.boosting.additive.logitboost import LogitBoost
from ..core.boosting.voting.adaboost import AdaBoost
from ..core.boosting.voting.neighbor import NeighborBoost
from ..core.curves.views import MANY_VALUES
from ..core.inputs import Progress, no_progress
from ..core.learners.depth import DepthClassifier
from ..core.learners.discriminant import DistanceDiscriminant
from ..core.learners.kernel import KernelNeighbors
from .base_learner import EstimatorLearner, fit_arguments
from .foreign import OrangeBase
from .marks import is_measurement
from .models import BaseCurveModel, CurveModel, CurveRegressionModel, as_indicators, extra_values
from .patients import find_patient
from .tables import Layout, listed

LEFT_OUT = "These columns are no part of the curve and were left out: {}."
_large_fit = RLock()  # two at once, as in a learner and in Diagnostic Test, would fill a laptop


@contextmanager
def _alone(progress: Progress) -> Iterator[None]:
    while not _large_fit.acquire(timeout=0.1):
        progress(0)  # which may cancel the wait
    try:
        yield
    finally:
        _large_fit.release()


class BaseCurveLearner(EstimatorLearner):
    """Takes the grid from the names of the columns."""

    __returns__: type[BaseCurveModel]

    def extra_columns(self, domain: Domain) -> list[Variable]:
        return []

    def fit_storage(self, data: Table, progress: Progress = no_progress) -> BaseCurveModel:
        layout, extra = Layout.of(data.domain), self.extra_columns(data.domain)
        curves, arguments = layout.values(data), fit_arguments(data)
        if extra:
            arguments["extra"] = as_indicators(extra_values(data, extra), extra)
        estimator = self.make_estimator(grid=layout.grid)
        with _alone(progress) if curves.size > MANY_VALUES else nullcontext():
            estimator.fit(curves, **arguments, progress=progress)
        model = self.__returns__(estimator, layout, data.domain.class_vars, extra)
        model.keep_probes(curves)
        if model.left_out:
            warnings.warn(LEFT_OUT.format(listed(model.left_out)), stacklevel=3)
        return model


class CurveLearner(BaseCurveLearner, LearnerClassification):
    __returns__ = CurveModel


class DistanceDiscriminantLearner(CurveLearner):
    """`DistanceDiscriminant` for Orange tables.

    Parameters
    ----------
    preprocessors : Preprocess or list, optional
    **params
        The parameters of `DistanceDiscriminant`.

    Examples
    --------
    >>> from orangecontrib.funcboost.adapters import DistanceDiscriminantLearner, curves_to_table
    >>> from orangecontrib.funcboost.core import read_sample
    >>> data = curves_to_table(read_sample("tecator"), "tecator")
    >>> model = DistanceDiscriminantLearner()(data[:150])
    >>> model.probabilities(data[150:]).shape
    (43, 2)
    """

    ESTIMATOR = DistanceDiscriminant


class KernelNeighborsLearner(CurveLearner):
    """`KernelNeighbors` for Orange tables.

    Parameters
    ----------
    preprocessors : Preprocess or list, optional
    **params
        The parameters of `KernelNeighbors`.

    Examples
    --------
    >>> from orangecontrib.funcboost.adapters import KernelNeighborsLearner, curves_to_table
    >>> from orangecontrib.funcboost.core import read_sample
    >>> data = curves_to_table(read_sample("tecator"), "tecator")
    >>> model = KernelNeighborsLearner()(data[:150])
    >>> model.probabilities(data[150:]).shape
    (43, 2)
    """

    ESTIMATOR = KernelNeighbors


class DepthClassifierLearner(CurveLearner):
    """`DepthClassifier` for Orange tables.

    Parameters
    ----------
    preprocessors : Preprocess or list, optional
    **params
        The parameters of `DepthClassifier`.

    Examples
    --------
    >>> from orangecontrib.funcboost.adapters import DepthClassifierLearner, curves_to_table
    >>> from orangecontrib.funcboost.core import read_sample
    >>> data = curves_to_table(read_sample("tecator"), "tecator")
    >>> model = DepthClassifierLearner()(data[:150])
    >>> model.probabilities(data[150:]).shape
    (43, 2)
    """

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
    """`AdaBoost` for Orange tables.

    Parameters
    ----------
    preprocessors : Preprocess or list, optional
    estimator : Learner, optional
        Any Orange classifier, as the base to boost.
    **params
        The parameters of `AdaBoost`.

    Examples
    --------
    >>> from orangecontrib.funcboost.adapters import FunctionalAdaBoostLearner, curves_to_table
    >>> from orangecontrib.funcboost.core import read_sample
    >>> data = curves_to_table(read_sample("tecator"), "tecator")
    >>> model = FunctionalAdaBoostLearner()(data[:150])
    >>> model.probabilities(data[150:]).shape
    (43, 2)
    """

    ESTIMATOR = AdaBoost


class NeighborBoostLearner(BaseBoostingLearner):
    """`NeighborBoost` for Orange tables.

    Parameters
    ----------
    preprocessors : Preprocess or list, optional
    estimator : Learner, optional
        Any Orange classifier, as the base to boost.
    **params
        The parameters of `NeighborBoost`.

    Examples
    --------
    >>> from orangecontrib.funcboost.adapters import NeighborBoostLearner, curves_to_table
    >>> from orangecontrib.funcboost.core import read_sample
    >>> data = curves_to_table(read_sample("tecator"), "tecator")
    >>> model = NeighborBoostLearner()(data[:150])
    >>> model.probabilities(data[150:]).shape
    (43, 2)
    """

    ESTIMATOR = NeighborBoost


class AdditiveLearner(BaseCurveLearner):
    """Beside the curve it uses the columns in `extra`, and the measurements not in `unused`."""

    def __init__(
        self,
        preprocessors: Any = None,
        extra: Sequence[str] = (),
        unused: Sequence[str] = (),
        **params: Any,
    ):
        super().__init__(preprocessors, **params)
        self.params["extra"] = (extra,) if isinstance(extra, str) else tuple(extra)
        self.params["unused"] = (unused,) if isinstance(unused, str) else tuple(unused)

    def extra_columns(self, domain: Domain) -> list[Variable]:
        offered = {var.name: var for var in columns_beside_curve(domain)}
        if missing := [name for name in self.params["extra"] if name not in offered]:
            raise ValueError(f"The data has no columns {listed(missing)} beside the curve.")
        measured = [name for name in measurements(domain) if name not in self.params["unused"]]
        return [offered[name] for name in dict.fromkeys([*self.params["extra"], *measured])]


class FunctionalLogitBoostLearner(AdditiveLearner, CurveLearner):
    """`LogitBoost` for Orange tables, with one class or a yes/no target for each diagnosis.

    Parameters
    ----------
    preprocessors : Preprocess or list, optional
    extra : sequence of str, optional
        Numeric or categorical features or metas to use beside the curve.
    unused : sequence of str, optional
        Columns of ECG Measurements to leave out. The others are used.
    **params
        The parameters of `LogitBoost`.

    Examples
    --------
    >>> from orangecontrib.funcboost.adapters import FunctionalLogitBoostLearner, curves_to_table
    >>> from orangecontrib.funcboost.core import read_sample
    >>> data = curves_to_table(read_sample("tecator"), "tecator")
    >>> model = FunctionalLogitBoostLearner()(data[:150])
    >>> model.probabilities(data[150:]).shape
    (43, 2)
    """

    ESTIMATOR = LogitBoost
    supports_multiclass = True

    VERSION = 2

    def _passes_unlabelled(self, domain: Domain) -> bool:
        return domain.class_var is None and not self.preprocessors

    @classmethod
    def upgrade(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        return state | {"params": cls().params | state["params"]}


class FunctionalL2BoostLearner(AdditiveLearner, LearnerRegression):
    """`L2Boost` for Orange tables. Its model's `predict_interval(data)` gives intervals.

    Parameters
    ----------
    preprocessors : Preprocess or list, optional
    extra : sequence of str, optional
        Numeric or categorical features or metas to use beside the curve.
    unused : sequence of str, optional
        Columns of ECG Measurements to leave out. The others are used.
    **params
        The parameters of `L2Boost`.

    Examples
    --------
    >>> from orangecontrib.funcboost.adapters import FunctionalL2BoostLearner, curves_to_table
    >>> from orangecontrib.funcboost.core import read_sample
    >>> data = curves_to_table(read_sample("tecator", "fat"), "tecator")
    >>> model = FunctionalL2BoostLearner()(data[:150])
    >>> model.predict_interval(data[150:]).shape
    (43, 2)
    """

    ESTIMATOR = L2Boost
    __returns__ = CurveRegressionModel

    def incompatibility_reason(self, domain: Domain) -> str | None:
        if domain.has_continuous_class:
            return None
        return "The target must be one numeric column. Choose it in Curve File or Select Columns."


def columns_beside_curve(domain: Domain) -> list[Variable]:
    patient = find_patient(domain)
    candidates = Layout.of(domain).others + domain.metas
    return [var for var in candidates if var.is_primitive() and var is not patient]


def measurements(domain: Domain) -> list[str]:
    return [var.name for var in domain.attributes if is_measurement(var)]
