"""Diagnosis from the trigrams of real ECGs: atrial fibrillation, controls, and the full table."""

import sys
from functools import cache

import numpy as np
from bayes_common import cross_validate, log_loss, overall, variants
from common import DATA, print_table
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from orangecontrib.funcboost.adapters.ecg.tables import import_ecg, texts
from orangecontrib.funcboost.adapters.patients import patient_ids
from orangecontrib.funcboost.core import RegularizedNB, find_beats, read_ecg
from orangecontrib.funcboost.core.ecg.coding import Coded, Coding
from orangecontrib.funcboost.core.roles import healthy_class
from orangecontrib.funcboost.core.validation.diagnostic import Trial
from orangecontrib.funcboost.core.validation.folds import patient_folds
from orangecontrib.funcboost.core.validation.scores import EVERYONE, HEALTHY

AF = "atrial fibrillation"
REPEATS = 5
CODINGS = {
    "defaults": ("spread", "auto"),
    "all words": ("whole", "auto"),
    "intervals only": ("spread", "intervals"),
}


@cache
def recordings(name):
    """Files, diagnoses and patients, as Import ECG joins them."""
    table = import_ecg([DATA / name])
    diagnoses = np.array(texts(table, "diagnosis"))
    diagnosed = ~np.isin(diagnoses, ("", "noisy"))
    table, diagnoses = table[diagnosed], diagnoses[diagnosed]
    return np.array(texts(table, "file")), diagnoses, patient_ids(table)


whole = cache(Coded.of_file)


@cache
def first_half(path):
    ecg = read_ecg(path)
    return Coded.of_beats(find_beats(ecg.signal[: len(ecg.signal) // 2], ecg.rate))


def counts(coded, rows="spread", alphabet="auto"):
    """The rows of the usable recordings, as Codogram makes them, and which are usable."""
    coding = Coding(rows, alphabet=alphabet).settled(coded)
    parts = [coding.count(each).rows for each in coded]
    return np.vstack(parts), np.array([len(part) > 0 for part in parts])


def af_and_normal():
    files, diagnoses, _ = recordings("af2017")
    chosen = np.isin(diagnoses, (AF, "normal"))
    return files[chosen], (diagnoses[chosen] == AF).astype(int)


def auc_text(finding):
    return "{:.3f} ({:.3f}-{:.3f})".format(*finding.auc) if finding else ""


def rates(finding):
    return f"{finding.sensitivity.value:.0%}", f"{finding.specificity.value:.0%}"


def fibrillation():
    files, labels = af_and_normal()
    lines = []
    for rows, coding in CODINGS.items():
        X, usable = counts(list(map(whole, files)), *coding)
        y = labels[usable]
        print(f"{rows}: {y.sum()} of {labels.sum()} with AF, {len(y)} of {len(labels)} in all,")
        print(f"median {np.median(X.sum(axis=1)):.0f} trigrams a row\n")
        trial = Trial(y, healthy=0)
        for name, model in {
            "defaults": RegularizedNB(),
            "best 20 (L0)": RegularizedNB(penalty="l0", n_features=20),
            "uncalibrated": RegularizedNB(calibrate=False),
            "a random forest": RandomForestClassifier(random_state=0),
        }.items():
            outcome = cross_validate(trial, model, X, y)
            found, loss = outcome.findings[0], log_loss(trial, outcome)
            lines.append(
                [rows, name, auc_text(found), *rates(found), f"{loss:.3f}", f"{found.features:.0f}"]
            )
    print_table(
        ["Codogram", "Model", "AUC", "Sensitivity", "Specificity", "Log loss", "Trigrams"], lines
    )


def controls():
    """Tasks with nothing to learn, each drawn several times."""
    files, labels = af_and_normal()

    def half_length(rng):
        normal = files[labels == 0]
        cut = rng.permutation(len(normal)) % 2
        return [(whole, first_half)[c](f) for f, c in zip(normal, cut, strict=True)], cut

    def shuffled(rng):
        return list(map(whole, files)), rng.permutation(labels)

    def auc(model, draw, rows, seed):
        coded, y = draw(np.random.default_rng(seed))
        X, usable = counts(coded, rows)
        y, folds = y[usable], PredefinedSplit(patient_folds(y[usable]))
        return roc_auc_score(
            y, cross_val_predict(model, X, y, cv=folds, method="predict_proba")[:, 1]
        )

    lines = []
    for name, draw, rows in [
        ("Normal against normal at half the length", half_length, "spread"),
        ("The same with all of each recording's words", half_length, "whole"),
        ("Shuffled labels", shuffled, "spread"),
    ]:
        models = RegularizedNB(), RandomForestClassifier(random_state=0)
        aucs = [[auc(model, draw, rows, seed) for seed in range(REPEATS)] for model in models]
        lines.append([name, *(f"{np.mean(each):.2f} ± {np.std(each):.2f}" for each in aucs)])
    print_table(["Task", "Regularized naive Bayes", "Random forest"], lines)


def full_table(name):
    files, diagnoses, patients = recordings(name)
    X, usable = counts(list(map(whole, files)))
    classes, y = np.unique(diagnoses[usable], return_inverse=True)
    healthy = list(classes).index(healthy_class(classes))
    trial = Trial(y, patients[usable], healthy)
    print(f"{name}: {len(y)} of {len(files)} recordings, {trial.reference.n_patients} patients,")
    print(f"{X.shape[1]} words, {X[0].sum()} a row\n")
    logistic = GridSearchCV(
        make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        {"logisticregression__C": [0.001, 0.01, 0.1, 1]},
        scoring=lambda model, X, y: -brier(model, X, y),
        cv=GroupKFold(3),
    )
    models = dict(variants(healthy))
    models |= {"MultinomialNB": MultinomialNB(), "Logistic regression": logistic}
    outcomes = {
        title: cross_validate(trial, m, X, y, patients[usable]) for title, m in models.items()
    }
    lines = []
    for title, outcome in outcomes.items():
        found, loss = overall(outcome, HEALTHY), log_loss(trial, outcome)
        aucs = auc_text(found), auc_text(overall(outcome, EVERYONE))
        lines.append(
            [title, aucs[0], *rates(found), f"{found.features:.0f}", aucs[1], f"{loss:.2f}"]
        )
    header = ["AUC, healthy", "Sensitivity", "Specificity", "Features", "AUC, everyone else"]
    print_table(["Model", *header, "Log loss"], lines)
    by_disease = [
        [classes[f.disease], f.against, "{} / {}".format(*f.patients), auc_text(f), *rates(f)]
        for f in outcomes["Poisson L1 + MR"].findings
        if f.disease is not None and not np.isnan(f.auc.value)
    ]
    print_table(["Disease", "Against", "Patients", "AUC", "Sensitivity", "Specificity"], by_disease)


def brier(model, X, y):
    """Unlike log loss, it is defined when a fold lacks a rare class."""
    return np.square(model.predict_proba(X) - (y[:, None] == model.classes_)).sum(axis=1).mean()


if __name__ == "__main__":
    tasks = {"fibrillation": fibrillation, "controls": controls}
    for part in sys.argv[1:] or [*tasks, "af2017", "qtdb"]:
        print(f"## {part}\n")
        tasks[part]() if part in tasks else full_table(part)
