"""The sets of the UCR archive, as (training, test) pairs of (curves, labels)."""

import numpy as np
import pandas as pd
from common import DATA

from orangecontrib.funcboost.core.validation.folds import patient_folds

FOLDERS = {path.name.split("_")[0]: path.parent for path in sorted(DATA.glob("ucr*/*_TRAIN.tsv"))}
NAMES = [name for name, folder in FOLDERS.items() if folder.name == "ucr"]  # the 25 smaller sets
ALL_NAMES = sorted(FOLDERS)


def part(name, which):
    table = np.loadtxt(FOLDERS[name] / f"{name}_{which}.tsv")
    return table[:, 1:], table[:, 0]


def official_split(name):
    """Only to report."""
    return [(part(name, "TRAIN"), part(name, "TEST"))]


def training_folds(name):
    """To choose between designs."""
    X, y = part(name, "TRAIN")
    masks = patient_folds(y, n_folds=4) == np.arange(4)[:, None]
    return [((X[~held], y[~held]), (X[held], y[held])) for held in masks]


def published():
    """The peers' accuracy on the official splits, in percent, by Middlehurst and others."""
    smaller, larger = (
        pd.read_csv(DATA / f / "published.csv", index_col=0) for f in ("ucr", "ucr-more")
    )
    smaller = smaller.rename(columns={"hive_cote_2": "HIVE-COTE 2", "minirocket": "MiniRocket"})
    larger = larger.rename(columns={"HC2": "HIVE-COTE 2", "MiniROCKET": "MiniRocket"})
    return 100 * pd.concat([smaller, larger])[["HIVE-COTE 2", "MiniRocket"]]
