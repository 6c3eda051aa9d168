"""What boosting adds to each learner on 25 sets of the UCR archive.

By default the official test parts are scored. To choose between designs, pass `--training`, which
cross-validates within the training parts.
"""

import sys

import numpy as np
from common import DATA, print_table
from slides import LEARNERS, WAYS, accuracies

from orangecontrib.funcboost.core.validation.folds import patient_folds

SEEDS = 3


def part(name, which):
    table = np.loadtxt(DATA / "ucr" / f"{name}_{which}.tsv")
    return table[:, 1:], table[:, 0]


def on_test_part(name):
    train, test = part(name, "TRAIN"), part(name, "TEST")
    return np.mean([accuracies(None, train, test, seed) for seed in range(SEEDS)], axis=0)


def within_training_part(name):
    X, y = part(name, "TRAIN")
    masks = patient_folds(y, n_folds=4) == np.arange(4)[:, None]
    scores = [accuracies(None, (X[~held], y[~held]), (X[held], y[held])) for held in masks]
    return np.average(scores, axis=0, weights=masks.sum(axis=1))


def gain(boosted, alone):
    change = (boosted - alone).round(6)
    better, worse = (change > 0).sum(), (change < 0).sum()
    return f"{boosted.mean():.1f} ({change.mean():+.1f}; {better} better, {worse} worse)"


def main(score):
    names = sorted(path.name.split("_")[0] for path in (DATA / "ucr").glob("*_TRAIN.tsv"))
    scores = np.array([score(name) for name in names])
    print_table(
        ["Learner", *WAYS],
        [
            (learner, f"{alone.mean():.1f}", *(gain(way, alone) for way in boosted))
            for learner, (alone, *boosted) in zip(LEARNERS, scores.transpose(1, 2, 0), strict=True)
        ],
    )
    cells = [[" / ".join(f"{way:.0f}" for way in ways) for ways in table] for table in scores]
    print_table(["Set", *LEARNERS], np.column_stack([names, cells]))


if __name__ == "__main__":
    main(within_training_part if "--training" in sys.argv else on_test_part)
