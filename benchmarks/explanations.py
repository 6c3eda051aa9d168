"""How far explanations and transforms can be trusted. Name parts to run only those."""

import sys

import numpy as np
import pandas as pd
from common import DATA, print_table
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GroupKFold, RepeatedStratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from orangecontrib.funcboost.core import L2Boost, LogitBoost
from orangecontrib.funcboost.core.boosting.held_out import held_out_importance
from orangecontrib.funcboost.core.curves.differences import difference_p_values
from orangecontrib.funcboost.core.curves.transform import CurveTransform

RUNS = 50


def read(name):
    table = pd.read_csv(DATA / "curves" / f"{name}.csv").drop_duplicates()
    curves = table.filter(regex=r"^\d")
    return table, curves.to_numpy(), curves.columns.astype(float).to_numpy()


def false_findings(X, patients, booster, toss):
    """The runs with bands in Explain Curves, and with stretches in Curve Plot."""
    rng, bands, stretches = np.random.default_rng(0), 0, 0
    for seed in range(RUNS):
        y = toss(rng, patients.max() + 1)[patients]
        model = booster(random_state=seed).fit(X, y, groups=patients)
        bands += bool(held_out_importance(model, X, y, patients).stretches)
        classes = y if booster is LogitBoost else y > 0
        stretches += difference_p_values(X, classes, patients).min() <= 0.05
    return f"{bands} of {RUNS}", f"{stretches} of {RUNS}"


def chance():
    growth, tecator, (table, scans, _) = read("growth")[1], read("tecator")[1], read("mayonnaise")
    children, samples = np.arange(len(growth)), pd.factorize(table["sample"])[0]
    tasks = {
        "Growth, two classes": (growth, children, LogitBoost, lambda r, n: r.integers(2, size=n)),
        "Growth, a number": (growth, children, L2Boost, lambda r, n: r.normal(size=n)),
        "Tecator, four classes": (
            tecator,
            np.arange(len(tecator)),
            LogitBoost,
            lambda r, n: r.integers(4, size=n),
        ),
        "Mayonnaise, two classes by sample": (
            scans[:, ::3],
            samples,
            LogitBoost,
            lambda r, n: r.integers(2, size=n),
        ),
    }
    rows = ((name, *false_findings(*task)) for name, task in tasks.items())
    print_table(["Random targets", "Runs with bands", "Runs with stretches that differ"], rows)


def tecator():
    table, X, grid = read("tecator")
    rows = []
    for seed in range(5):
        model = LogitBoost(grid=grid, random_state=seed).fit(X, table["class"])
        first = held_out_importance(model, X, table["class"]).stretches[0]
        span, folds = f"{first.start:.0f} to {first.stop:.0f}", f"{first.found} of {first.folds}"
        rows.append([seed, span, f"{first.share:.0%}", folds])
    print_table(["Seed", "Leading stretch (nm)", "Share", "Folds"], rows)


def components():
    table, X, grid = read("mayonnaise")
    rows = []
    for name, variance in {"99% of the variance": 99, "Automatic": None}.items():
        steps = CurveTransform(grid=grid, basis="fpca", variance=variance, coefficients=True)
        pipeline = make_pipeline(steps, LinearDiscriminantAnalysis())
        scores = cross_val_score(
            pipeline, X, table["oil"], groups=table["sample"], cv=GroupKFold(5)
        )
        rows.append([name, steps.fit_transform(X).shape[1], f"{scores.mean():.0%}"])
    print_table(["Mayonnaise", "Components", "Accuracy of LDA"], rows)


def bone():
    visits = pd.read_csv(DATA / "curves" / "bone.csv")
    curves, children = visits.pivot_table("rspnbmd", "id", "age"), visits.groupby("id")
    grid, change = curves.columns, children.rspnbmd.last() - children.rspnbmd.first()
    summaries = np.column_stack([children.age.mean(), children.rspnbmd.mean(), change])
    scores = CurveTransform(grid=grid, basis="fpca", coefficients=True)
    pipelines = {
        "SVM of mean age, mean value and change": (summaries, StandardScaler(), SVC()),
        "SVM of PACE's components": (curves.to_numpy(), scores, StandardScaler(), SVC()),
        "LogitBoost of the curves that PACE completes": (
            curves.to_numpy(),
            CurveTransform(grid=grid),
            LogitBoost(grid=grid),
        ),
    }
    sex, folds = children["class"].first(), RepeatedStratifiedKFold(n_repeats=2, random_state=0)
    rows = (
        [name, f"{cross_val_score(make_pipeline(*steps), X, sex, cv=folds).mean():.0%}"]
        for name, (X, *steps) in pipelines.items()
    )
    print_table(["Sex from bone density", "Accuracy"], rows)


if __name__ == "__main__":
    for part in (tecator, components, bone, chance):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
