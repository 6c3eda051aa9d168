"""Functional LogitBoost beside aeon, scikit-fda and scikit-learn, all at their defaults.

Name the parts to run: ucr, slides, heartbeats; all by default. To choose between designs, pass
`--training`, which cross-validates within the UCR training parts and leaves the peers out.
"""

import sys
import warnings

import numpy as np
import pandas as pd
from common import DATA, print_table
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from slides import quarters_held_out, splits
from ucr import NAMES, official_split, training_folds

from orangecontrib.funcboost.core import LogitBoost, read_curves
from orangecontrib.funcboost.core.ecg.heartbeats import BeatCutter
from orangecontrib.funcboost.core.files.samples import SAMPLES

SEEDS = 5
SPLITS = 30
BEAT_KINDS = ["ventricular", "supraventricular"]


def minirocket(**parameters):
    from aeon.classification.convolution_based import MiniRocketClassifier

    return MiniRocketClassifier(**parameters)


def seeded(kind, train):
    return [kind(random_state=seed).fit(*train) for seed in range(SEEDS)]


def accuracy(models, test):
    return 100 * np.mean([model.score(*test) for model in models])


def loss(models, test):
    X, y = test
    return np.mean([log_loss(y, model.predict_proba(X), labels=model.classes_) for model in models])


def best_of_scikit_fda(train, test):
    """Picked on the test part, which flatters it."""
    from skfda import FDataGrid
    from skfda.ml import classification as peers

    train, test = ((FDataGrid(X), y.astype(int)) for X, y in (train, test))
    models = [
        peers.KNeighborsClassifier(n_neighbors=1),
        peers.KNeighborsClassifier(),
        peers.NearestCentroid(),
        peers.MaximumDepthClassifier(),
        peers.DTMClassifier(0.2),
    ]
    return max(accuracy([model.fit(*train)], test) for model in models)


def ucr_row(train, test):
    ours, forests = seeded(LogitBoost, train), seeded(RandomForestClassifier, train)
    return {
        "LogitBoost": accuracy(ours, test),
        "MiniRocket": accuracy(seeded(minirocket, train), test),
        "Best of scikit-fda": best_of_scikit_fda(train, test),
        "scikit-learn AdaBoost": accuracy(seeded(AdaBoostClassifier, train), test),
        "Log loss, LogitBoost": loss(ours, test),
        "Log loss, random forest": loss(forests, test),
    }


def ucr():
    table = pd.DataFrame([ucr_row(*official_split(name)[0]) for name in NAMES], NAMES)
    wins = (table.iloc[:, -2] < table.iloc[:, -1]).sum()
    table.loc["Mean"] = table.mean()
    formats = ["{:.1f}"] * 4 + ["{:.2f}"] * 2
    rows = ([name, *map(str.format, formats, row)] for name, row in table.iterrows())
    print_table(["Set", *table], rows)
    print(f"The log loss is below the forest's on {wins} of {len(NAMES)} sets.\n")


def within_training_parts():
    folds = [fold for name in NAMES for fold in training_folds(name)]
    fits = ((seeded(LogitBoost, train), test) for train, test in folds)
    scores = np.mean([(accuracy(*fit), loss(*fit)) for fit in fits], axis=0)
    print_table(["Accuracy", "Log loss"], [scores.round(3)])


def slides_row(title, parts):
    scores = []
    for grid, train, test in parts:
        models = LogitBoost(grid=grid), minirocket(random_state=0)
        scores.append([accuracy([model.fit(*train)], test) for model in models])
    means, errors = np.mean(scores, axis=0), np.std(scores, axis=0, ddof=1) / np.sqrt(SPLITS)
    return [title, *map("{:.1f} ± {:.1f}".format, means, errors)]


def slides():
    data = {title: splits(name, SPLITS) for name, title in SAMPLES.items()}
    data["Phoneme"] = quarters_held_out(read_curves(DATA / "curves" / "phoneme.csv"), SPLITS)
    print_table(["Data", "LogitBoost", "MiniRocket"], map(slides_row, data, data.values()))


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
    both = np.column_stack(
        [X, np.where(np.isnan(intervals), np.nanmedian(intervals, 0), intervals)]
    )

    def ours(extra, **parameters):
        def run(train, test):
            model = LogitBoost(**parameters)
            model.fit(X[train], y[train], groups=patients[train], extra=extra[train])
            return model.predict(X[test], extra[test])

        return run

    def peer(model, values):
        return lambda train, test: model.fit(values[train], y[train]).predict(values[test])

    def row(name, seen, run):
        predicted = np.empty_like(y)
        for train, test in GroupKFold(5).split(X, y, patients):
            predicted[test] = run(train, test)
        return (
            name,
            seen,
            *map("{:.3f}".format, f1_score(y, predicted, labels=BEAT_KINDS, average=None)),
        )

    forest = RandomForestClassifier(random_state=0, n_jobs=-1)
    runs = []
    for seen, extra, values in (
        ("Shape", intervals[:, :0], X),
        ("Shape and intervals", intervals, both),
    ):
        runs += [
            ("LogitBoost", seen, ours(extra)),
            ("LogitBoost, classes balanced", seen, ours(extra, balance_classes=True)),
            ("kNN", seen, peer(KNeighborsClassifier(), values)),
            ("Random forest", seen, peer(forest, values)),
        ]
    print(pd.Series(y).value_counts().to_dict(), end="\n\n")
    print_table(
        ["Learner", "Sees", *(f"F1, {kind}" for kind in BEAT_KINDS)], (row(*r) for r in runs)
    )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="skfda")
    parts = {"ucr": ucr, "slides": slides, "heartbeats": heartbeats}
    for name in sys.argv[1:] or parts:
        (parts | {"--training": within_training_parts})[name]()
