"""Any scikit-learn-style classifier as the base of a booster."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from ..curves.views import Rows, Sample, View
from ..inputs import Progress, no_progress
from ..learners.base import Cases
from ..learners.rule import Rule, RuleLearner


@dataclass(eq=False)
class ForeignRule(Rule):
    model: Any
    n_classes: int

    def scores(self, sample: Sample, rows: Rows = slice(None)) -> np.ndarray:
        table = _table(sample, self.views, rows)
        predicted = self.model.predict(table) if len(table) else np.empty(0)
        return 1.0 * (np.ravel(predicted) == np.arange(self.n_classes)[:, None])

    def probabilities(self, sample: Sample, rows: Rows = slice(None)) -> np.ndarray:
        chances = self.scores(sample, rows)
        if (
            chances.size
            and hasattr(self.model, "predict_proba")
            and hasattr(self.model, "classes_")
        ):
            seen = np.asarray(self.model.classes_, dtype=int)
            chances[seen] = self.model.predict_proba(_table(sample, self.views, rows)).T
        return chances


def _table(sample: Sample, views: tuple[View, ...], rows: Rows) -> np.ndarray:
    return np.concatenate([sample.means(view, rows) for view in views]).T.astype(float)


@dataclass(eq=False, repr=False)
class ForeignLearner(RuleLearner):
    estimator: Any = None

    def _rule(
        self, sample: Sample, views: tuple[View, ...], cases: Cases, rng: np.random.Generator
    ) -> Rule:
        model = clone(self.estimator, safe=False)
        settings = model.get_params() if hasattr(model, "get_params") else {}
        for name, value in settings.items():
            if name.endswith("random_state") and value is None:
                model.set_params(**{name: int(rng.integers(2**31))})
        if np.ptp(cases.weights) == 0:
            model.fit(_table(sample, views, cases.rows), cases.codes)
        elif has_fit_parameter(model, "sample_weight") and getattr(model, "supports_weights", True):
            weights = cases.weights / cases.weights.mean()
            model.fit(_table(sample, views, cases.rows), cases.codes, sample_weight=weights)
        else:
            drawn = rng.choice(len(cases), len(cases), p=cases.weights / cases.weights.sum())
            # One row of each class for sure: many learners refuse a sample that lacks one.
            firsts = np.unique(cases.codes, return_index=True)[1]
            drawn[: len(firsts)] = firsts
            model.fit(_table(sample, views, cases.rows[drawn]), cases.codes[drawn])
        return ForeignRule(views, model, cases.n_classes)

    def round_rule(
        self, sample: Sample, views: tuple[View, ...], cases: Cases, rng: np.random.Generator
    ) -> tuple[Rule, np.ndarray]:
        rule = self._rule(sample, views, cases, rng)
        return rule, rule.scores(sample, cases.rows)

    def full_rule(self, sample: Sample, cases: Cases, progress: Progress = no_progress) -> Rule:
        return self._rule(sample, sample.whole(0), cases, np.random.default_rng(0))
