"""The second talk's table on PTB-XL's subclasses, from what ECG Measurements sends.

FUNCBOOST_PTBXL names the folder as it is downloaded. Folds 1 to 8 are learned from. Fold 9 is
scored, unless `--fold 10` is given, which is for finished builds only.
"""

import argparse
import os

import numpy as np
from common import print_table
from sklearn.base import clone

from orangecontrib.funcboost.adapters import import_ecg, measurement_table
from orangecontrib.funcboost.adapters.ecg.tables import texts
from orangecontrib.funcboost.adapters.targets import diagnosis_names, disease_matrix
from orangecontrib.funcboost.core import RegularizedNB, Selection
from orangecontrib.funcboost.core.validation.scores import (
    EVERYONE,
    HEALTHY,
    ReferenceStandard,
    score_predictions,
)

MODELS = {
    "Plain": RegularizedNB(penalty="none", gamma=0),
    "L0": RegularizedNB(penalty="l0", gamma=0),
    "L0, 11 features": RegularizedNB(penalty="l0", gamma=0, n_features=11),
    "L1": RegularizedNB(penalty="l1", gamma=0),
    "L0 + multiclass": RegularizedNB(penalty="l0"),
    "L1 + multiclass (the defaults)": RegularizedNB(),
    "Plain, all columns Normal and unlimited": RegularizedNB("normal", "none", gamma=0),
}


def cohort():
    """The measurements, a column for each subclass but the normal one, the patients and folds."""
    recordings = import_ecg([os.environ["FUNCBOOST_PTBXL"]], Selection(level="subclasses"))
    table = measurement_table(recordings)
    table = table[np.nansum(disease_matrix(table), axis=1) > 0]
    diseases = np.array(diagnosis_names(table.domain)) != "NORM"
    patients, folds = (np.array(texts(table, name)) for name in ("patient", "strat_fold"))
    return table.X, disease_matrix(table)[:, diseases], patients, folds.astype(int)


def fitted_models(X, Y, patients):
    for title, model in MODELS.items():
        yield title, model.fit(X, Y, groups=patients)
        if title.startswith("L0 + "):
            # Tuning takes the least gamma that is nearly best. This is the greatest.
            gamma = model.fitted.curves["gamma"].good_values()[-1]
            strong = clone(model).set_params(tau=model.tau_, gamma=gamma)
            yield "L0 + strongest good multiclass", strong.fit(X, Y, groups=patients)


def main(fold):
    X, Y, patients, folds = cohort()
    train, test = folds <= 8, folds == fold
    print(f"{train.sum()} ECGs to learn from, {test.sum()} in fold {fold}, {X.shape[1]} columns,")
    print(f"{Y.shape[1]} diseases, {np.sum(~Y[test].any(axis=1))} healthy test ECGs\n")
    reference, lines = ReferenceStandard(Y[test], patients[test]), []
    for title, model in fitted_models(X[train], Y[train], patients[train]):
        probabilities = reference.pool(model.predict_proba(X[test]))
        findings = score_predictions(reference, probabilities, probabilities > 0.5)
        means = {each.against: each.auc for each in findings if each.disease is None}
        aucs = ("{:.3f} ({:.3f} to {:.3f})".format(*means[side]) for side in (HEALTHY, EVERYONE))
        used = model.coef_ != 0
        sizes = f"{used.sum(axis=1).mean():.0f}", used.any(axis=0).sum()
        lines.append([title, *aucs, *sizes, f"{model.tau_:g}", f"{model.gamma_:g}"])
    tested = sum(each.tested for each in findings if each.against == HEALTHY) - 1
    print(f"The means are over the {tested} diseases that have enough test patients.\n")
    header = ["AUC, healthy", "AUC, everyone else", "Features a disease", "In all", "tau", "gamma"]
    print_table(["Model", *header], lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fold", type=int, choices=(9, 10), default=9)
    main(parser.parse_args().fold)
