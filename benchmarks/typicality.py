"""How well typicality tells a class that was left out of training, on the UCR test parts."""

import numpy as np
from common import DATA

from orangecontrib.funcboost.core import DistanceDiscriminant
from orangecontrib.funcboost.core.validation.auc import auc


def part(path, which):
    table = np.loadtxt(str(path).replace("TRAIN", which))
    return table[:, 1:], table[:, 0]


def main():
    areas, flagged, faded = [], [], []
    for path in sorted((DATA / "ucr").glob("*_TRAIN.tsv")):
        (X, y), (new, truth) = part(path, "TRAIN"), part(path, "TEST")
        # Every classifier of curves has the same typicality, so the quickest stands for them all.
        model = DistanceDiscriminant().fit(X, y)
        flagged.append(np.mean(model.typicality(new) < 0.05))
        faded.append(model.trust(new) < 1)
        if len(classes := np.unique(y)) > 2:
            models = (DistanceDiscriminant().fit(X[y != c], y[y != c]) for c in classes)
            pairs = zip(models, classes, strict=True)
            areas.append(np.mean([auc(-each.typicality(new), truth == c) for each, c in pairs]))
    faded = np.concatenate(faded)
    print(f"AUC for a class left out, mean of {len(areas)} sets: {np.mean(areas):.3f}")
    print(f"Ordinary curves under 0.05, mean of {len(flagged)} sets: {np.mean(flagged):.1%}")
    print(f"Ordinary curves whose probabilities fade at all: {faded.sum()} of {len(faded)}")


if __name__ == "__main__":
    main()
