"""Regularized naive Bayes as an Orange learner, scorer and model."""

from collections.abc import Callable

import numpy as np
from Orange.classification.base_classification import LearnerClassification, ModelClassification
from Orange.data import (
    ContinuousVariable,
    DiscreteVariable,
    Domain,
    StringVariable,
    Table,
    Variable,
)
from Orange.data.util import get_unique_names_duplicates
from Orange.preprocess import Continuize
from Orange.preprocess.score import LearnerScorer

from ..core.bayes.estimator import RegularizedNB
from ..core.bayes.features import FeatureMatrix
from ..core.inputs import Progress, dense, no_progress
from ..core.roles import healthy_class
from ..saved import State
from .base_learner import EstimatorLearner, fit_arguments
from .base_model import EstimatorModel
from .counts import count_columns, find_total, lost_an_equal_total, row_totals, total_variable
from .marks import mark_selected
from .patients import patient_column
from .required import require_columns
from .targets import diagnosis_names


def _complemented(values: np.ndarray, column: int | None) -> np.ndarray:
    """With 1 - x in place of each x in that column."""
    if column is None:
        return values
    return np.where(np.arange(values.shape[1]) == column, 1 - values, values)


class RegularizedNBModel(EstimatorModel, ModelClassification):
    """What `RegularizedNBLearner` learns.

    Attributes
    ----------
    estimator : RegularizedNB
    total : ContinuousVariable or None
        The column with the rows' total counts, if the model learned from a cut-down table.
    healthy_target : int or None
        Of several targets, one such as "normal". The estimator learned its absence, as one more
        disease, so that its rows are the reference.
    """

    VERSION = 2

    @classmethod
    def upgrade(cls, state: State, version: int) -> State:
        return super().upgrade(state, version) | {"healthy_target": None}

    def __init__(self, estimator: RegularizedNB, domain: Domain, healthy_target: int | None = None):
        super().__init__(estimator, domain)
        self.healthy_target = healthy_target
        self.total = find_total(domain) if estimator.fitted.needs_totals else None

    @property
    def class_names(self) -> list[str]:
        """The name of each of the estimator's classes, or diseases."""
        names = self.diagnoses
        if self.healthy_target is not None:
            names[self.healthy_target] = f"not {names[self.healthy_target]}"
        return [names[index] for index in self.estimator.classes_]

    @property
    def reference_name(self) -> str:
        if self.domain.class_var is None:
            return "healthy" if self.healthy_target is None else self.diagnoses[self.healthy_target]
        return self.domain.class_var.values[self.estimator.reference_]

    @property
    def selected(self) -> np.ndarray:
        """The indices of the features that some disease uses."""
        return np.flatnonzero(self.estimator.coef_.any(axis=0))

    @property
    def _exposure_columns(self) -> np.ndarray:
        """The indices of the counts whose total the model works out for itself."""
        fitted = self.estimator.fitted
        sums_them = fitted.rule.shares is not None and self.total is None
        return np.flatnonzero(fitted.columns.counts & sums_them)

    def features_used(self) -> list[set[int]]:
        weights = dict(zip(self.estimator.classes_, self.estimator.weights_, strict=True))
        rows = (weights.get(index, []) for index in range(len(self.diagnoses)))
        return [set(np.flatnonzero(row).tolist()) for row in rows]

    def evidence(self, data: Table, diagnosis: str | None = None) -> np.ndarray | None:
        """The log odds are those against the reference class."""
        index, classes = self.diagnoses.index(str(diagnosis)), list(self.estimator.classes_)
        if index not in classes:
            return None
        features = self.data_to_model_domain(data)
        matrix = FeatureMatrix(features.X, row_totals(features))
        terms = self.estimator.fitted.evidence(matrix, classes.index(index))
        return -terms if index == self.healthy_target else terms

    def strange(self, data: Table) -> np.ndarray:
        return self.estimator.fitted.strange(self.data_to_model_domain(data).X)

    def for_all_diagnoses(self, probabilities: np.ndarray) -> np.ndarray:
        return _complemented(super().for_all_diagnoses(probabilities), self.healthy_target)

    def data_to_model_domain(self, data: Table, progress_callback: Callable = no_progress) -> Table:
        features, total, needed = self.domain.attributes, self.total, self.selected
        if total is None and not all(var in data.domain for var in features):
            total = find_total(data.domain, len(self._exposure_columns))
        if total is None:  # dropped counts matter only through the row's total
            needed = np.union1d(needed, self._exposure_columns)
        wanted, metas = [features[i] for i in needed], [total] if total else []
        require_columns(data.domain, wanted + metas)
        if data.domain.attributes == features and find_total(data.domain) == total:
            return data
        part = data.transform(Domain(wanted, None, metas))
        X = part.X
        if len(wanted) < len(features):
            X = np.full((len(data), len(features)), np.nan)
            X[:, needed] = dense(part.X)
        return Table.from_numpy(Domain(features, None, metas), X, metas=part.metas, ids=data.ids)

    def estimates(self, features: Table) -> np.ndarray:
        probabilities = self.estimator.predict_proba(features.X, row_totals(features))
        return self.for_all_diagnoses(probabilities)

    def gains(self) -> np.ndarray:
        """The log-likelihood that each feature gains, over the diseases that use it."""
        fitted = self.estimator.fitted
        return (fitted.gains * (fitted.rule.weights != 0)).sum(axis=0)

    def coefficients(self) -> Table:
        """A row for each selected feature, best first, and a column of weights for each disease."""
        diseases = np.sort(self.estimator.fitted.order[1:])
        names = get_unique_names_duplicates(
            ["feature", "gain", *(self.class_names[index] for index in diseases)]
        )
        gains, rows = self.gains(), self.selected
        rows = rows[np.argsort(-gains[rows], kind="stable")]
        table = Table.from_numpy(
            Domain(list(map(ContinuousVariable, names[1:])), None, [StringVariable(names[0])]),
            np.vstack([gains, self.estimator.weights_[diseases]]).T[rows],
            metas=np.array([var.name for var in self.domain.attributes], object)[rows, None],
        )
        table.name = "coefficients"
        return table

    def select_features(self, data: Table) -> Table:
        """The data cut down to the selected features, with each row's total if that matters."""
        features, domain = self.domain.attributes, data.domain
        metas = domain.metas
        if len(self._exposure_columns):
            metas += (total_variable(domain, [features[i] for i in self._exposure_columns]),)
        if (patient := patient_column(data)) is not None and patient not in metas:
            metas += (patient,)
        kept = [features[i] for i in self.selected]
        table = data.transform(Domain(kept, domain.class_vars, metas))
        if len(kept) < len(features) and self.trained_on(data).any():
            mark_selected(table)
        return table


class RegularizedNBLearner(EstimatorLearner, LearnerClassification, LearnerScorer):
    """Regularized naive Bayes for Orange's tables, and a scorer of features for Rank.

    Parameters
    ----------
    preprocessors : list, optional
    **params
        Those of `RegularizedNB`. `reference` is the name of a class.

    Examples
    --------
    >>> from Orange.data import Table
    >>> model = RegularizedNBLearner(penalty="l0", n_features=3)(Table("heart_disease"))
    >>> len(model.coefficients())
    3
    """

    VERSION = 2
    ESTIMATOR = RegularizedNB
    __returns__ = RegularizedNBModel
    name = "Regularized Naive Bayes"
    supports_multiclass = True
    feature_type = Variable
    class_type = DiscreteVariable

    @classmethod
    def upgrade(cls, state: State, version: int) -> State:
        return super().upgrade(state, version) | {"params": state["params"] | {"counts": None}}

    def fit_storage(self, data: Table, progress: Progress = no_progress) -> RegularizedNBModel:
        if data.domain.has_discrete_attributes():
            data = Continuize(multinomial_treatment=Continuize.FirstAsBase)(data)
        counts = count_columns(data) if self.params["counts"] is None else self.params["counts"]
        estimator = self.make_estimator(reference=self._reference_index(data), counts=counts)
        if lost_an_equal_total(data):
            estimator.exposure = False
        arguments, names, healthy = fit_arguments(data), diagnosis_names(data.domain), None
        if data.domain.class_var is None and (name := healthy_class(names)) is not None:
            healthy = names.index(name)
            arguments["y"] = _complemented(arguments["y"], healthy)
        estimator.fit(data.X, **arguments, progress=progress, totals=row_totals(data))
        return RegularizedNBModel(estimator, data.domain, healthy)

    def _reference_index(self, data: Table) -> int | None:
        target = data.domain.class_var
        if target is None:
            return None
        sizes = np.bincount(data.Y.astype(int), data.W if data.has_weights() else None)
        present = [target.values[index] for index in np.flatnonzero(sizes)]
        name = self.params["reference"]
        if name is None:
            name = healthy_class(present)
        elif name not in present:
            raise ValueError(
                f"The reference class '{name}' has no rows in the data. Choose another one."
            )
        return None if name is None else target.values.index(name)

    def score(self, data: Table) -> tuple[np.ndarray, tuple[Variable, ...]]:
        model = self(data)
        return model.gains(), model.domain.attributes
