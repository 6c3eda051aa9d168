"""The base of our Orange models: what each can tell, and how it meets new data."""

from typing import Any

import numpy as np
from Orange.base import Model
from Orange.data import Domain, Table

from ..core.inputs import dense
from ..saved import Stored
from .origins import origin, shared_step
from .patients import TrainingRows
from .tables import Mismatch, listed
from .targets import diagnosis_names, yes_index


class EstimatorModel(Stored, Model):
    """What every model of ours can tell. Its estimator's classes are indices into `diagnoses`.

    The domain loses its metas, as their values may be patients' names.
    """

    left_out: tuple[str, ...] = ()  # the names of training features that it ignores
    training: TrainingRows | None = None
    validation: Any = None  # what Diagnostic Test found, with a threshold for each disease

    def __init__(self, estimator: Any, domain: Domain):
        super().__init__(Domain(domain.attributes, domain.class_vars))
        self.estimator = estimator

    @property
    def diagnoses(self) -> list[str]:
        return diagnosis_names(self.domain)

    @property
    def calibrated(self) -> bool:
        return self.estimator.is_calibrated

    @property
    def class_shares(self) -> dict[str, float]:
        """How common each of `diagnoses` was in training."""
        shares = self.for_all_diagnoses(np.array([self.estimator.class_shares_]))[0]
        return dict(zip(self.diagnoses, shares.tolist(), strict=True))

    def features_used(self) -> list[set[int]]:
        """For each of `diagnoses`, or for a numeric target, the features that count."""
        return [set(range(len(self.domain.attributes)))] * max(1, len(self.diagnoses))

    def evidence(self, data: Table, diagnosis: str | None = None) -> np.ndarray | None:
        """(rows, features): what each adds to the log odds or the number. None if it cannot say."""
        return None

    def typicality(self, data: Table) -> np.ndarray:
        """For each row, the share of held-out training rows as unusual. NaN if it cannot say."""
        return np.full(len(data), np.nan)

    def strange(self, data: Table) -> np.ndarray:
        """Which rows lie so far from the training data that the model knows nothing of them."""
        return np.zeros(len(data), dtype=bool)

    def trained_on(self, data: Table) -> np.ndarray:
        """Which rows, as far as the model can tell, are of patients that it learned from."""
        if self.training is None:
            return np.zeros(len(data), dtype=bool)
        return self.training.seen(data, self.data_to_model_domain(data))

    def probabilities(self, data: Table) -> np.ndarray:
        """A column for each of `diagnoses`, whatever the data's labels. NaN for an unusable row."""
        estimates, unusable = self._estimates_for(data)
        return np.where(unusable[:, None], np.nan, estimates)

    def estimates(self, features: Table) -> np.ndarray:
        """The probabilities, or the numbers, for a table from `data_to_model_domain`."""
        return self.for_all_diagnoses(self.estimator.predict_proba(features.X))

    def unusable(self, features: Table) -> np.ndarray:
        """Which rows of a table from `data_to_model_domain` have nothing to go by."""
        if features.is_sparse():
            return np.zeros(len(features), dtype=bool)
        computed = [bool(var.compute_value) for var in features.domain.attributes]
        return np.isnan(features.X[:, computed] if any(computed) else features.X).all(axis=1)

    def for_all_diagnoses(self, probabilities: np.ndarray) -> np.ndarray:
        """Add zeros for the classes that the training rows lacked."""
        if self.domain.class_var is None:
            return probabilities
        padded = np.zeros((len(probabilities), len(self.diagnoses)))
        padded[:, self.estimator.classes_] = probabilities
        return padded

    def _estimates_for(self, data: Table) -> tuple[np.ndarray, np.ndarray]:
        """Every prediction for a table comes through here."""
        features = self.data_to_model_domain(data)
        if self.training and (leaked := self.training.leaked(data, features)).any():
            raise Mismatch(
                f"The model learned from other rows of the same patient or sample as {leaked.sum()}"
                " of these, or from copies of them, so their scores would flatter it. Use "
                "Diagnostic Test, or in Test and Score cross-validate by the feature 'fold'."
            )
        if self.training and self.training.chose_features(data):
            raise Mismatch(
                "The classes of these rows helped to choose the features of Selected Data, so "
                "their scores would flatter. Test the Learner output of Regularized Naive Bayes "
                "on the full data, or test on another cohort."
            )
        estimates = self.estimates(features)
        steps = (shared_step(origin(var)) for var in self.domain.attributes)
        reader = next((step for step in steps if hasattr(step, "whole_recordings")), None)
        if reader is not None and self.diagnoses:  # a row of features may hold only a part of one
            for row, probabilities in reader.whole_recordings(self, data).items():
                estimates[row] = probabilities
        return estimates, self.unusable(features)

    def __call__(self, data: Any, ret: int = Model.Value) -> Any:
        if not isinstance(data, Table):
            return super().__call__(data, ret)
        estimates, unusable = self._estimates_for(data)
        values, probabilities = self._in_orange_form(estimates)
        # An empty curve gets the class shares, but a recording that gave no features gets nothing.
        if unusable.any() and self.domain.attributes[0].name not in data.domain:
            if ret == Model.ValueProbs:
                raise Mismatch(
                    f"{unusable.sum()} of the recordings cannot be used, and Predictions can leave "
                    "no row blank. Use Patient Report, or pass them through Codogram or "
                    "Heartbeats, which set those aside."
                )
            values[unusable] = probabilities[unusable] = np.nan
        if self._labels_cover_classes(data.domain):
            mappers, sizes = self.get_backmappers(data)
            probabilities = self.backmap_probs(probabilities, sizes, mappers)
            mapped = self.backmap_value(values, probabilities, sizes, mappers)
            values = np.where(np.isnan(values), np.nan, mapped)  # or Orange would make up a class
        elif ret == Model.ValueProbs and data.domain.has_discrete_class:
            # This is how Orange asks when it scores, and it would take our classes for the data's.
            raise Mismatch(
                f"The model tells {listed(self.diagnoses)}, but this data's classes differ. Use "
                "Diagnostic Test, which matches diagnoses by name, or Predictions."
            )
        return (values, probabilities, (values, probabilities))[ret]

    def _labels_cover_classes(self, domain: Domain) -> bool:
        """Whether Orange can put the probabilities in the data's order without losing any."""
        return domain.class_vars == self.domain.class_vars and all(
            own.is_discrete and set(own.values) <= set(given.values)
            for own, given in zip(self.domain.class_vars, domain.class_vars, strict=True)
        )

    def predict_storage(self, data: Table) -> Any:
        values, probabilities = self._in_orange_form(self.estimates(data))
        return values if self.domain.has_continuous_class else (values, probabilities)

    def predict(self, X: Any) -> Any:
        if X.shape[1] != len(self.domain.attributes):
            raise Mismatch(f"Expected {len(self.domain.attributes)} columns, not {X.shape[1]}.")
        return self.predict_storage(Table.from_numpy(Domain(self.domain.attributes), dense(X)))

    def _in_orange_form(self, estimates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The predicted values, and the probability of each value of each target."""
        if self.domain.has_continuous_class:
            return estimates, np.empty((len(estimates), 0))
        positive = self.validation.calls(estimates) if self.validation else None
        if self.domain.class_var is not None:
            return (estimates if positive is None else positive).argmax(axis=1) * 1.0, estimates
        is_yes = np.eye(2, dtype=bool)[list(map(yes_index, self.domain.class_vars))]
        positive = estimates > 0.5 if positive is None else positive
        by_value = np.where(is_yes, estimates[..., None], 1 - estimates[..., None])
        return (positive == is_yes[:, 1]).astype(float), by_value

    def __getstate__(self) -> dict[str, Any]:
        # Orange's widgets hang the whole training table on a model under these names.
        return {**vars(self), "instances": None, "original_data": None}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.estimator!r})"
