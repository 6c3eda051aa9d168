"""The base that turns an estimator of the core into an Orange learner."""

from collections.abc import Callable
from typing import Any

import numpy as np
from Orange.base import Learner
from Orange.data import Domain, Table

from ..core.inputs import Progress, no_progress
from ..core.parameters import parameters
from ..saved import Stored
from .base_model import EstimatorModel
from .patients import TrainingRows, patient_column, patient_ids
from .targets import target_values


class EstimatorLearner(Stored, Learner):
    """Takes the fields of `ESTIMATOR` as keyword arguments. Subclasses write `fit_storage`."""

    ESTIMATOR: Any
    supports_weights = True

    def __init__(self, preprocessors: Any = None, **params: Any):
        super().__init__(preprocessors)
        # Parameter Fitter rebuilds a learner from `params` alone.
        self.params = self.ESTIMATOR(**params).get_params(deep=False)
        self.params["preprocessors"] = preprocessors

    def make_estimator(self, **overrides: Any) -> Any:
        names = self.ESTIMATOR().get_params(deep=False)
        return self.ESTIMATOR(**{name: self.params[name] for name in names} | overrides)

    def __call__(self, data: Table, progress_callback: Callable | None = None) -> Any:
        # Orange's own version keeps the progress callback from the fit.
        if reason := self.incompatibility_reason(data.domain):
            raise ValueError(reason)
        prepared = self.preprocess(data)
        model = self.fit_storage(prepared, progress_callback or no_progress)
        model.training = TrainingRows(data, model.data_to_model_domain(prepared))
        model.name = self.name
        model.supports_multiclass = self.supports_multiclass
        model.original_domain = _without_names(data.domain, model)
        return model

    def incompatibility_reason(self, domain: Domain) -> str | None:
        if not domain.class_vars:
            return "The data has no class. Choose one in the file's widget or in Select Columns."
        if not all(var.is_discrete for var in domain.class_vars):
            return "The target is numeric. Use Functional L2Boost, or make classes with Discretize."
        if len(domain.class_vars) > 1 and not self.supports_multiclass:
            return "The data has several targets. Keep one with Select Columns."
        return None

    def preprocess(self, data: Table, progress_callback: Callable | None = None) -> Table:
        """Leave out rows with no class, keep the patient out of the features, and preprocess."""
        data = relearned(data)
        unlabelled = np.isnan(data.Y.reshape(len(data), len(data.domain.class_vars))).all(axis=1)
        if unlabelled.all():
            raise ValueError("There are no rows with a class to learn from.")
        if unlabelled.any() and not self._passes_unlabelled(data.domain):
            data = data[~unlabelled]
        domain = data.domain
        patient = patient_column(data)
        if any(var is patient for var in domain.attributes):
            features = [var for var in domain.attributes if var is not patient]
            data = data.transform(Domain(features, domain.class_vars, (*domain.metas, patient)))
        return super().preprocess(data, progress_callback)

    def _passes_unlabelled(self, domain: Domain) -> bool:
        """Whether the estimator leaves such rows out itself, which spares a copy of the table."""
        return False

    def fit_storage(self, data: Table, progress: Progress = no_progress) -> Any:
        raise NotImplementedError

    @property
    def fitted_parameters(self) -> list:
        return [
            self.FittedParameter(
                name, each.label, int, each.low, None if np.isinf(each.high) else each.high
            )
            for name, each in parameters(self.ESTIMATOR).items()
            if each.choices is None
            and isinstance(each.low, int)
            and not isinstance(each.default, bool)
        ]

    def __repr__(self) -> str:
        defaults = type(self)().params
        changed = (f"{k}={v!r}" for k, v in self.params.items() if repr(v) != repr(defaults[k]))
        return f"{type(self).__name__}({', '.join(changed)})"


def relearned(data: Table) -> Table:
    """Training rows whose computed features owe nothing to the other rows of their table."""
    for var in data.domain.attributes:
        if relearn := getattr(var.compute_value, "relearn", None):
            return relearn(data)
    return data


def _without_names(domain: Domain, model: EstimatorModel) -> Domain:
    """What the model needs of a domain. The values of other columns may be patients' names."""
    patient = model.training.column if model.training else None
    used = {var.name for var in model.domain.attributes}
    left_out = set(model.left_out)
    features = [var for var in domain.attributes if var is not patient and var.name not in left_out]
    return Domain(features, domain.class_vars, [var for var in domain.metas if var.name in used])


def fit_arguments(data: Table) -> dict[str, Any]:
    """The classes, weights and patients of a table, named as every estimator's `fit` names them."""
    return {
        "y": target_values(data),
        "sample_weight": data.W if data.has_weights() else None,
        "groups": patient_ids(data),
    }
