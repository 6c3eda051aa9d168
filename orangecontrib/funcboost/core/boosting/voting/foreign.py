"""Any scikit-learn-style classifier as the base of a booster."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from ...curves.views import CurveSample, Rows, View
from ...inputs import Progress, no_progress
from ...learners.rule import RoundRules, Rule, RuleLearner, ViewLearner
from ...rows import LabelledRows


@dataclass(eq=False)
class ForeignRule(Rule):
    model: Any
    n_classes: int

    def scores(self, sample: CurveSample, rows: Rows = slice(None)) -> np.ndarray:
        table = _table(sample, self.views, rows)
        predicted = self.model.predict(table) if len(table) else np.empty(0)
        return (np.ravel(predicted) == np.arange(self.n_classes)[:, None]).astype(float)

    def probabilities(self, sample: CurveSample, rows: Rows = slice(None)) -> np.ndarray:
        probabilities = self.scores(sample, rows)
        gives_them = hasattr(self.model, "predict_proba") and hasattr(self.model, "classes_")
        if gives_them and probabilities.size:
            seen = np.asarray(self.model.classes_, dtype=int)
            probabilities[seen] = self.model.predict_proba(_table(sample, self.views, rows)).T
        return probabilities


def _table(sample: CurveSample, views: tuple[View, ...], rows: Rows) -> np.ndarray:
    return np.concatenate([sample.means(view, rows) for view in views]).T.astype(float)


@dataclass(eq=False, repr=False)
class ForeignLearner(RuleLearner):
    estimator: Any = None

    samples_rows = False

    def _rule(
        self,
        sample: CurveSample,
        views: tuple[View, ...],
        labelled: LabelledRows,
        rng: np.random.Generator,
    ) -> Rule:
        model = clone(self.estimator, safe=False)
        settings = model.get_params() if hasattr(model, "get_params") else {}
        for name, value in settings.items():
            if name.endswith("random_state") and value is None:
                model.set_params(**{name: int(rng.integers(2**31))})
        if np.ptp(labelled.weights) == 0:
            model.fit(_table(sample, views, labelled.rows), labelled.codes)
        elif has_fit_parameter(model, "sample_weight") and getattr(model, "supports_weights", True):
            weights = labelled.weights / labelled.weights.mean()
            model.fit(_table(sample, views, labelled.rows), labelled.codes, sample_weight=weights)
        else:
            drawn = rng.choice(
                len(labelled), len(labelled), p=labelled.weights / labelled.weights.sum()
            )
            # One row of each class for sure: many learners refuse a sample that lacks one.
            firsts = np.unique(labelled.codes, return_index=True)[1]
            drawn[: len(firsts)] = firsts
            model.fit(_table(sample, views, labelled.rows[drawn]), labelled.codes[drawn])
        return ForeignRule(views, model, labelled.n_classes)

    def in_view(
        self,
        sample: CurveSample,
        views: tuple[View, ...],
        labelled: LabelledRows,
        rng: np.random.Generator,
    ) -> ViewLearner:
        def fit(weights: np.ndarray) -> RoundRules:
            runs = [labelled.weighted(row)[row > 0] for row in weights]
            rules = [self._rule(sample, views, run, rng) for run in runs]
            scores = np.array([rule.scores(sample, labelled.rows) for rule in rules])
            return RoundRules(scores, rules.__getitem__)

        return fit

    def full_rule(
        self, sample: CurveSample, labelled: LabelledRows, progress: Progress = no_progress
    ) -> Rule:
        return self._rule(sample, sample.whole(0), labelled, np.random.default_rng(0))
