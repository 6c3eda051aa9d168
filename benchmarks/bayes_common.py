"""What the naive Bayes benchmarks share: the talk's variants, tested as Diagnostic Test does."""

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from orangecontrib.funcboost.core import RegularizedNB

PENALTIES = {"plain": "none", "L0": "l0", "L1": "l1"}


def variants(reference):
    """Each family and penalty, alone and with the multiclass regularizer (MR)."""
    for family in ("poisson", "normal"):
        for gamma, suffix in ((0, ""), (None, " + MR")):
            for name, penalty in PENALTIES.items():
                model = RegularizedNB(family, penalty, gamma=gamma, reference=reference)
                yield f"{family.title()} {name}{suffix}", model


def cross_validate(trial, estimator, X, y, groups=None):
    def fit_predict(train, test, progress):
        model, classes = clone(estimator), y.max() + 1
        used = [set(range(X.shape[1]))] * classes
        tunes = groups is not None and isinstance(model, RegularizedNB | GridSearchCV)
        model.fit(X[train], y[train], **{"groups": groups[train]} if tunes else {})
        if isinstance(model, RegularizedNB):
            rows = dict(zip(model.classes_, model.weights_, strict=True))
            used = [set(np.flatnonzero(rows.get(index, []))) for index in range(classes)]
        probabilities = np.zeros((len(test), classes))
        probabilities[:, model.classes_] = model.predict_proba(X[test])
        return probabilities, used

    return trial.run(fit_predict)


def log_loss(trial, outcome):
    return -np.log(np.maximum(outcome.probabilities[trial.reference.truth == 1], 1e-15)).mean()


def overall(outcome, against):
    """The mean over the diseases, or the only disease; None if there is no such comparison."""
    return next((each for each in outcome.findings[::-1] if each.against == against), None)
