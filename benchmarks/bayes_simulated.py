"""The second talk's table on simulated cohorts, with the informative features recovered."""

import numpy as np
from bayes_common import variants
from common import print_table
from sklearn.metrics import log_loss, roc_auc_score

from orangecontrib.funcboost.core.bayes.simulate import simulate_counts

SEEDS = range(5)
TRAINING = 2200  # about 400 healthy and 100 with each disease; as many again are held out


def measure(model, seed):
    X, y, informative = simulate_counts(healthy=800, ill=200, seed=seed)
    model.fit(X[:TRAINING], y[:TRAINING])
    probabilities, y = model.predict_proba(X[TRAINING:]), y[TRAINING:]
    pairs = [(d, np.isin(y, (0, d))) for d in model.classes_[1:]]
    used = model.coef_ != 0
    return [
        np.mean(
            [
                roc_auc_score(y[two], probabilities[two, d] / probabilities[two, 0])
                for d, two in pairs
            ]
        ),
        np.mean([roc_auc_score(y == d, probabilities[:, d]) for d, _ in pairs]),
        log_loss(y, probabilities),
        used.sum(axis=1).mean(),
        (used & informative).sum(axis=1).mean(),
    ]


def row(name, model):
    means = np.mean([measure(model, seed) for seed in SEEDS], axis=0)
    return name, *map(format, means, [".4f", ".4f", ".3f", ".1f", ".1f"])


if __name__ == "__main__":
    header = [
        "Model",
        "AUC, healthy",
        "AUC, everyone else",
        "Log loss",
        "Features",
        "Of the 12 true",
    ]
    print_table(header, [row(*variant) for variant in variants(reference=0)])
