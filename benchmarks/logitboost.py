"""LogitBoost and L2Boost beside their peers, all at their defaults.

Name the parts to run: ucr, spectra, slides, heartbeats; all by default. To choose between designs,
name `training`, which cross-validates within the UCR training parts.
"""

import sys

import numpy as np
import pandas as pd
from common import DATA, print_table
from sklearn.cross_decomposition import PLSRegression
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold
from slides import quarters_held_out, splits
from ucr import ALL_NAMES, official_split, published, training_folds

from orangecontrib.funcboost.core import L2Boost, LogitBoost, read_curves
from orangecontrib.funcboost.core.ecg.heartbeats import BeatCutter
from orangecontrib.funcboost.core.files.samples import SAMPLES
from orangecontrib.funcboost.core.validation.folds import patient_folds

SEEDS = 3
SPLITS = 30
QUANTITIES = [("tecator", "fat"), ("tecator", "water"), ("tecator", "protein"), ("soil", "Nt")]
BEAT_KINDS = ["ventricular", "supraventricular"]


def accuracy_and_loss(train, test, seeds=SEEDS, **parameters):
    (X, y), scores = test, []
    for seed in range(seeds):
        model = LogitBoost(random_state=seed, **parameters).fit(*train)
        probabilities = model.predict_proba(X)
        right = model.classes_[probabilities.argmax(axis=1)] == y
        known = np.isin(y, model.classes_)
        scores.append(
            (100 * right.mean(), log_loss(y[known], probabilities[known], labels=model.classes_))
        )
    return np.mean(scores, axis=0)


def ucr():
    rows = {}
    for name in ALL_NAMES:
        (split,) = official_split(name)
        accuracy, loss = accuracy_and_loss(*split)
        rows[name] = loss, accuracy, accuracy_and_loss(*split, quick=True)[0]
    table = pd.DataFrame(rows, ["Log loss", "LogitBoost", "Quick"]).T.join(published())
    gains = table["LogitBoost"] - table["HIVE-COTE 2"]
    table.loc["Mean"] = table.mean()
    formats = ["{:.2f}"] + ["{:.1f}"] * 4
    print_table(
        ["Set", *table], ([name, *map(str.format, formats, row)] for name, row in table.iterrows())
    )
    print(f"Against HIVE-COTE 2: {gains.mean():+.2f} ± {gains.sem():.2f} over the sets.\n")


def training():
    scores = [accuracy_and_loss(*fold, 1) for name in ALL_NAMES for fold in training_folds(name)]
    print_table(["Accuracy", "Log loss"], [np.mean(scores, axis=0).round(3)])


def spectra_of(name):
    """The spectra, without copies, and the table that they come from."""
    table = pd.read_csv(DATA / "curves" / f"{name}.csv").drop_duplicates()
    return table.filter(regex=r"^\d").to_numpy(), table


def tuned_pls():
    grid = {"n_components": range(1, 26)}
    folds = KFold(5, shuffle=True, random_state=0)
    return GridSearchCV(PLSRegression(), grid, scoring="neg_mean_squared_error", cv=folds)


def five_folds(y, groups, seed):
    return patient_folds(y, groups, 5, seed) == np.arange(5)[:, None]


def quantity_row(name, column):
    X, table = spectra_of(name)
    y, (ours, theirs, low, high) = table[column].to_numpy(), np.empty((4, len(X)))
    for held in five_folds(y, None, 10):
        model = L2Boost().fit(X[~held], y[~held])
        ours[held], (low[held], high[held]) = (
            model.predict(X[held]),
            model.predict_interval(X[held]).T,
        )
        theirs[held] = tuned_pls().fit(X[~held], y[~held]).predict(X[held])
    errors = np.sqrt(((np.array([ours, theirs]) - y) ** 2).mean(axis=1))
    covered = np.mean((low <= y) & (y <= high))
    return f"{name}: {column}", *errors.round(3), f"{errors[0] / errors[1]:.2f}", f"{covered:.0%}"


def spectra():
    header = ["RMSE", "L2Boost", "PLS, tuned", "Ratio", "In the 90% interval"]
    print_table(header, (quantity_row(*each) for each in QUANTITIES))
    X, table = spectra_of("mayonnaise")
    y, samples = table["oil"].to_numpy(), table["sample"].to_numpy()
    right = [
        LogitBoost().fit(X[~held], y[~held], groups=samples[~held]).predict(X[held]) == y[held]
        for seed in range(10, 10 + SEEDS)
        for held in five_folds(y, samples, seed)
    ]
    print(f"Mayonnaise, folds by sample: {np.concatenate(right).mean():.1%}\n")


def slides_row(title, parts):
    scores = [100 * LogitBoost(grid=grid).fit(*train).score(*test) for grid, train, test in parts]
    return title, f"{np.mean(scores):.1f} ± {pd.Series(scores).sem():.1f}"


def slides():
    data = {title: splits(name, SPLITS) for name, title in SAMPLES.items()}
    data["Phoneme"] = quarters_held_out(read_curves(DATA / "curves" / "phoneme.csv"), SPLITS)
    print_table(["Data", "LogitBoost"], map(slides_row, data, data.values()))


def annotated_beats():
    """Shapes less the patient's median beat, intervals, types and patients."""
    paths = sorted((DATA / "mitdb").glob("*.hea"))
    records = [BeatCutter(rows="every", minus_median=True).read(path) for path in paths]
    patients = np.repeat(np.arange(len(records)), [len(record.times) for record in records])
    curves, _, intervals, labels = map(np.concatenate, list(zip(*records, strict=True))[:4])
    known = np.isin(labels, ["normal", *BEAT_KINDS])
    return curves[known, 0], intervals[known], labels[known].astype(str), patients[known]


def heartbeats():
    X, intervals, y, patients = annotated_beats()

    def row(seen, extra):
        predicted = np.empty_like(y)
        for train, test in GroupKFold(5).split(X, y, patients):
            model = LogitBoost().fit(X[train], y[train], groups=patients[train], extra=extra[train])
            predicted[test] = model.predict(X[test], extra[test])
        return seen, *f1_score(y, predicted, labels=BEAT_KINDS, average=None).round(3)

    print(pd.Series(y).value_counts().to_dict(), end="\n\n")
    seen = {"Shape": intervals[:, :0], "Shape and intervals": intervals}
    print_table(["Sees", *(f"F1, {kind}" for kind in BEAT_KINDS)], map(row, seen, seen.values()))


if __name__ == "__main__":
    parts = {"ucr": ucr, "spectra": spectra, "slides": slides, "heartbeats": heartbeats}
    for name in sys.argv[1:] or parts:
        (parts | {"training": training})[name]()
