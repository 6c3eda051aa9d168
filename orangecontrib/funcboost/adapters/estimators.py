"""Bases that turn an estimator of the core into an Orange learner and model."""

from collections.abc import Callable
from typing import Any

import numpy as np
from Orange.classification.base_classification import LearnerClassification, ModelClassification
from Orange.data import Domain, Table

from ..core.inputs import Progress, no_progress
from ..core.parameters import parameters
from ..saved import Stored
from .tables import find_patient, patient_ids


class EstimatorModel(Stored, ModelClassification):
    """A fitted estimator whose classes are indices into the class variable's values.

    The domain loses its metas, as their values may be patients' names.
    """

    left_out: tuple[str, ...] = ()  # the names of training features that it ignores

    def __init__(self, estimator: Any, domain: Domain):
        super().__init__(Domain(domain.attributes, domain.class_vars))
        self.estimator = estimator

    def predict(self, X: Any) -> np.ndarray:
        return self.for_all_classes(self.estimator.predict_proba(X))

    def for_all_classes(self, probabilities: np.ndarray) -> np.ndarray:
        """Add zeros for the classes that the training rows lacked."""
        padded = np.zeros((len(probabilities), len(self.domain.class_var.values)))
        padded[:, self.estimator.classes_] = probabilities
        return padded

    def __getstate__(self) -> dict[str, Any]:
        # Orange's widgets hang the whole training table on a model under these names.
        return {**vars(self), "instances": None, "original_data": None}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.estimator!r})"


class EstimatorLearner(Stored, LearnerClassification):
    """Takes the fields of `ESTIMATOR` as keyword arguments. Subclasses override `fit_storage`."""

    ESTIMATOR: Any
    __returns__: Any = EstimatorModel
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
        model = self.fit_storage(self.preprocess(data), progress_callback or no_progress)
        model.name = self.name
        model.supports_multiclass = self.supports_multiclass
        model.original_domain = _without_names(data.domain, model)
        return model

    def incompatibility_reason(self, domain: Domain) -> str | None:
        if not domain.class_vars:
            return "The data has no class. Choose one in the file's widget or in Select Columns."
        if not all(var.is_discrete for var in domain.class_vars):
            return "The target is numeric. Group its values into classes with Discretize."
        if len(domain.class_vars) > 1 and not self.supports_multiclass:
            return "The data has several targets. Keep one with Select Columns."
        return None

    def preprocess(self, data: Table, progress_callback: Callable | None = None) -> Table:
        """Leave out rows with no class, keep the patient out of the features, and preprocess."""
        unlabelled = np.isnan(data.Y.reshape(len(data), len(data.domain.class_vars))).all(axis=1)
        if unlabelled.all():
            raise ValueError("There are no rows with a class to learn from.")
        if unlabelled.any():
            data = data[~unlabelled]
        domain = data.domain
        patient = find_patient(domain)
        if any(var is patient for var in domain.attributes):
            features = [var for var in domain.attributes if var is not patient]
            data = data.transform(Domain(features, domain.class_vars, (*domain.metas, patient)))
        return super().preprocess(data, progress_callback)

    def fit_storage(self, data: Table, progress: Progress = no_progress) -> Any:
        estimator = self.make_estimator().fit(data.X, **fit_arguments(data), progress=progress)
        return self.__returns__(estimator, data.domain)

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


def _without_names(domain: Domain, model: EstimatorModel) -> Domain:
    """What the model needs of a domain. The values of other columns may be patients' names."""
    patient, used = find_patient(domain), {var.name for var in model.domain.attributes}
    left_out = set(model.left_out)
    features = [var for var in domain.attributes if var is not patient and var.name not in left_out]
    return Domain(features, domain.class_vars, [var for var in domain.metas if var.name in used])


def fit_arguments(data: Table) -> dict[str, Any]:
    """The classes, weights and patients of a table, named as every estimator's `fit` names them."""
    return {
        "y": data.Y.astype(int) if data.Y.ndim == 1 else data.Y,
        "sample_weight": data.W if data.has_weights() else None,
        "groups": patient_ids(data),
    }
