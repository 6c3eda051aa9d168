"""Any Orange learner or model, with the interface of ours."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import numpy as np
from Orange.base import Learner, Model
from Orange.classification import CalibratedClassifier, MajorityLearner
from Orange.data import Domain, Table
from scipy import sparse

from ...core.inputs import Progress, no_progress, step_of
from ..base_learner import EstimatorLearner, relearned
from ..base_model import EstimatorModel
from ..patients import TrainingRows
from ..required import require_columns
from ..targets import yes_index

COVERAGE = 0.9  # of the interval around a predicted number


def as_estimator_model(model: Model) -> EstimatorModel:
    """A model of ours as it is, and any other wrapped so that it answers the same questions."""
    return model if isinstance(model, EstimatorModel) else ForeignModel(model)


def prediction_intervals(model: EstimatorModel, data: Table) -> np.ndarray:
    """The low and the high end for each row; NaN from a model that gives no intervals."""
    if hasattr(model, "predict_interval"):
        return model.predict_interval(data, COVERAGE)
    return np.full((len(data), 2), np.nan)


class ForeignModel(EstimatorModel):
    """A model from outside this add-on, which is its `estimator`. It gives no evidence."""

    def __init__(self, model: Model):
        super().__init__(model, Domain(model.original_domain.attributes, model.domain.class_vars))
        self.name = getattr(model, "name", type(model).__name__)
        # Orange's widgets leave the training table on a model.
        if (learned := getattr(model, "original_data", None)) is not None:
            self.training = TrainingRows(learned, self.data_to_model_domain(learned))

    @property
    def calibrated(self) -> bool:
        return isinstance(self.estimator, CalibratedClassifier)

    @property
    def class_shares(self) -> dict[str, float]:
        return dict.fromkeys(self.diagnoses, np.nan)

    def features_used(self) -> list[set[int]]:
        inner = getattr(self.estimator, "skl_model", None)
        everything = np.ones(len(self.estimator.domain.attributes))
        weights = getattr(inner, "coef_", getattr(inner, "feature_importances_", everything))
        used = (weights if sparse.issparse(weights) else np.atleast_2d(weights)).nonzero()[1]
        return [set(used.tolist())] * max(1, len(self.diagnoses))

    def data_to_model_domain(self, data: Table, progress_callback: Callable = no_progress) -> Table:
        require_columns(data.domain, self.domain.attributes)
        # With no class in the table, Orange cannot reorder the probabilities to suit it.
        return data.transform(Domain(self.domain.attributes))

    def estimates(self, features: Table) -> np.ndarray:
        targets = self.domain.class_vars
        shape = (len(self.diagnoses),) if self.diagnoses else ()
        estimates, usable = np.full((len(features), *shape), np.nan), ~self.unusable(features)
        if usable.any():  # most models would fill an empty row with means, and answer
            found = self.estimator(features[usable], Model.Probs if shape else Model.Value)
            if len(targets) > 1:
                found = found[:, np.arange(len(targets)), list(map(yes_index, targets))]
            estimates[usable] = found
        return estimates


class PerTargetModel(EstimatorModel):
    """Several yes/no targets, from a learner that takes one. `estimator` has a model for each."""

    def __init__(self, models: Sequence[EstimatorModel]):
        targets = [model.domain.class_var for model in models]
        features = {var.name: var for model in models for var in model.domain.attributes}
        super().__init__(list(models), Domain(features.values(), targets))
        self.name, self.training = models[0].name, models[0].training

    def _yes(self) -> list[tuple[EstimatorModel, int]]:
        return [(model, yes_index(model.domain.class_var)) for model in self.estimator]

    @property
    def calibrated(self) -> bool:
        return all(model.calibrated for model in self.estimator)

    @property
    def class_shares(self) -> dict[str, float]:
        shares = [list(model.class_shares.values())[yes] for model, yes in self._yes()]
        return dict(zip(self.diagnoses, shares, strict=True))

    def features_used(self) -> list[set[int]]:
        return [set().union(*model.features_used()) for model in self.estimator]

    def trained_on(self, data: Table) -> np.ndarray:
        return np.any([model.trained_on(data) for model in self.estimator], axis=0)

    def _estimates_for(self, data: Table) -> tuple[np.ndarray, np.ndarray]:
        found = np.column_stack([model.probabilities(data)[:, yes] for model, yes in self._yes()])
        return found, np.isnan(found[:, 0])

    def estimates(self, features: Table) -> np.ndarray:
        return self._estimates_for(features)[0]


def fit_model(learner: Learner, data: Table, progress: Progress = no_progress) -> EstimatorModel:
    """Fit any learner to one target or several. It learns no preprocessing from other rows."""
    domain, ours = data.domain, isinstance(learner, EstimatorLearner)
    if len(domain.class_vars) > 1 and not (ours and learner.supports_multiclass):
        models = []
        for step, target in enumerate(domain.class_vars):
            part = step_of(progress, step, len(domain.class_vars))
            part(0)
            alone = data.transform(Domain(domain.attributes, target, domain.metas))
            models.append(fit_model(learner, alone[~np.isnan(alone.Y)], part))
        return PerTargetModel(models)
    name = learner.name
    if domain.has_discrete_class and len(np.unique(data.Y)) < 2:
        learner, ours = MajorityLearner(), False  # a rare disease can be absent from a fold
    if ours:
        return deepcopy(learner)(data, progress)
    # Trees and others keep their training rows, which must not name a patient.
    bare = relearned(data.transform(Domain(domain.attributes, domain.class_vars)))
    fitted: Any = deepcopy(learner)(bare)
    fitted.name, fitted.original_data = name, None
    model = ForeignModel(fitted)
    model.training = TrainingRows(data, model.data_to_model_domain(data))
    return model
