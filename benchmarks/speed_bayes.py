"""Naive Bayes and validation by patient, beside scikit-learn. Times are to fit and predict."""

import os
from functools import partial

import numpy as np
from common import cpu_time
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from orangecontrib.funcboost.core import RegularizedNB
from orangecontrib.funcboost.core.bayes.simulate import simulate_counts

FIXED = {"tau": 5, "gamma": 0, "calibrate": False}


def cohort(rows, features=216):
    X, y, _ = simulate_counts(rows // 10, rows // 20, features=features)
    return X.astype(float), y  # MultinomialNB is far slower on integers


def timed(model, X, y):
    return cpu_time(lambda: model.fit(X, y).predict_proba(X))


def grid_search(X, y):
    """As many settings as the tuned model tries, with five folds as it has."""
    settings = sum(len(curve.values) for curve in RegularizedNB().fit(X, y).fitted.curves.values())
    sizes = np.linspace(1, X.shape[1], settings).astype(int)
    return GridSearchCV(
        make_pipeline(SelectKBest(chi2), MultinomialNB()), {"selectkbest__k": sizes}
    )


def in_chunks(X, y):
    model = RegularizedNB()
    for start in range(0, len(X), 10_000):
        model.partial_fit(X[start : start + 10_000], y[start : start + 10_000], np.arange(19))
    model.predict_proba(X)


def through_orange(X, y):
    from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table

    from orangecontrib.funcboost.adapters.bayes import RegularizedNBLearner
    from orangecontrib.funcboost.adapters.diagnosis.diagnostic import DiagnosticTest
    from orangecontrib.funcboost.adapters.report.results import PatientReports
    from orangecontrib.funcboost.widgets.owregularizednb import OWRegularizedNB
    from orangecontrib.funcboost.workflows import application

    features = [ContinuousVariable(f"word {j}") for j in range(X.shape[1])]
    target = DiscreteVariable("diagnosis", ["healthy", *(f"disease {d}" for d in range(18))])
    table = Table.from_numpy(Domain(features, target), X, y)
    app, widget = application(), OWRegularizedNB()

    def learner(**settings):
        model = RegularizedNBLearner(**settings)(table)
        model(table, model.Probs)

    def in_widget():
        widget.set_data(table)
        widget.handleNewSignals()
        while widget.task:
            widget.task.future.result()
            app.processEvents()

    yield "learner, fixed penalty", partial(learner, **FIXED), RegularizedNB(**FIXED)
    yield "learner, tuned", learner, RegularizedNB()
    yield "widget, with its plots and tables", in_widget, RegularizedNB()
    yield (
        "in Diagnostic Test (6 fits)",
        lambda: DiagnosticTest(table).run([RegularizedNBLearner()]),
        None,
    )
    yield "in Patient Report", partial(PatientReports, RegularizedNBLearner()(table), table), None


def rows():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    for n, features in [(2_000, 216), (10_000, 216), (10_000, 2_160), (100_000, 216)]:
        X, y = cohort(n, features)
        size = f"{n:,} x {features:,}, 19 classes"
        ours, theirs = timed(RegularizedNB(**FIXED), X, y), timed(MultinomialNB(), X, y)
        yield "Naive Bayes, fixed penalty", size, ours, "MultinomialNB", theirs
        peer = ("GridSearchCV", timed(grid_search(X, y), X, y)) if features == 216 else (None, None)
        yield "Naive Bayes, tuned", size, timed(RegularizedNB(), X, y), *peer
        if n == 100_000:
            yield (
                "Naive Bayes, tuned, in 10 chunks",
                size,
                cpu_time(partial(in_chunks, X, y)),
                None,
                None,
            )
        if n != 10_000:
            for name, work, core in through_orange(X, y):
                peer = ("our core", timed(core, X, y)) if core else (None, None)
                yield f"Naive Bayes {name}", size, cpu_time(work), *peer
