"""The slides' tables: three learners, alone and under both boosters, on three data sets."""

import sys

import numpy as np
from common import print_table
from sklearn.model_selection import StratifiedShuffleSplit

from orangecontrib.funcboost.core import (
    AdaBoost,
    DepthClassifier,
    DistanceDiscriminant,
    KernelNeighbors,
    NeighborBoost,
)
from orangecontrib.funcboost.core.curves.simulate import brownian_bridges
from orangecontrib.funcboost.core.files.samples import SAMPLES, read_sample

LEARNERS = {
    "Distance Discriminant": DistanceDiscriminant,
    "Kernel Neighbors": KernelNeighbors,
    "Depth Classifier": DepthClassifier,
}
WAYS = ["Alone", "AdaBoost", "Neighbor boosting"]


def three_ways(learner, grid=None, seed=0):
    boosted = [
        boost(learner(), grid=grid, random_state=seed) for boost in (AdaBoost, NeighborBoost)
    ]
    return [learner(grid=grid), *boosted]


def accuracies(grid, train, test, seed=0):
    """In percent: a row for each learner, and a column for each way."""
    models = [three_ways(learner, grid, seed) for learner in LEARNERS.values()]
    return [[100 * model.fit(*train).score(*test) for model in row] for row in models]


def splits(name, count):
    if name == "bridges":
        for seed in range(count):
            X, y = brownian_bridges(150 + 1000, seed=seed)
            yield None, (X[:150], y[:150]), (X[150:], y[150:])
    else:
        yield from quarters_held_out(read_sample(name), count)


def quarters_held_out(curves, count):
    X, y = curves.values, curves.labels
    for train, test in StratifiedShuffleSplit(count, test_size=0.25, random_state=0).split(X, y):
        yield curves.grid, (X[train], y[train]), (X[test], y[test])


def main(count=50):
    for name, title in SAMPLES.items():
        scores = np.array([accuracies(*split) for split in splits(name, count)])
        means, errors = scores.mean(axis=0), scores.std(axis=0, ddof=1) / np.sqrt(count)
        cells = np.vectorize("{:.1f} ± {:.1f}".format)(means, errors)
        print_table([title, *WAYS], np.column_stack([list(LEARNERS), cells]))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
