"""The 25 sets of the UCR archive, as (training, test) pairs of (curves, labels)."""

import numpy as np
from common import DATA

from orangecontrib.funcboost.core.validation.folds import patient_folds

NAMES = sorted(path.name.split("_")[0] for path in (DATA / "ucr").glob("*_TRAIN.tsv"))


def part(name, which):
    table = np.loadtxt(DATA / "ucr" / f"{name}_{which}.tsv")
    return table[:, 1:], table[:, 0]


def official_split(name):
    """Only to report."""
    return [(part(name, "TRAIN"), part(name, "TEST"))]


def training_folds(name):
    """To choose between designs."""
    X, y = part(name, "TRAIN")
    masks = patient_folds(y, n_folds=4) == np.arange(4)[:, None]
    return [((X[~held], y[~held]), (X[held], y[held])) for held in masks]
