"""Any Orange learner as the base of a booster."""

from copy import copy
from functools import lru_cache
from typing import Self

import numpy as np
from Orange.base import Learner, Model
from Orange.data import DiscreteVariable, Domain, Table

from ..saved import Stored
from .tables import curve_columns


class OrangeBase(Stored):
    """A scikit-learn-style classifier. The learner and its preprocessors see the round's view.

    It is no `BaseEstimator`, whose `get_params` would clash with the method of Orange's fitters.
    """

    def __init__(self, learner: Learner):
        self.learner = learner
        self.supports_weights = learner.supports_weights

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.learner)

    def __repr__(self) -> str:
        return self.learner.name

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.domain_ = _view_domain(X.shape[1], len(self.classes_))
        table, learner = Table.from_numpy(self.domain_, X.astype(float), codes), copy(self.learner)
        if sample_weight is not None:
            # The weights go in after the preprocessors, as Orange's Normalize fails on them.
            prepared = learner.preprocess(table).copy()
            with prepared.unlocked_reference():
                prepared.W = sample_weight[prepared.ids - table.ids[0]]
            learner.preprocess = lambda *_, **__: prepared
        self.model_ = learner(table)
        self.model_.original_data = self.model_.instances = None
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.model_(self._table(X), Model.Probs)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.model_(self._table(X)).astype(int)]

    def _table(self, X: np.ndarray) -> Table:
        # A bare array would skip the learner's preprocessors.
        return Table.from_numpy(self.domain_, X.astype(float), np.full(len(X), np.nan))


@lru_cache(maxsize=256)
def _view_domain(columns: int, classes: int) -> Domain:
    class_var = DiscreteVariable("class", tuple(map(str, range(classes))))
    return Domain(curve_columns(np.arange(columns)), class_var)
