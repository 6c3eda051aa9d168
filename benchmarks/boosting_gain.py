"""What boosting adds to each learner on 25 sets of the UCR archive.

By default the official test parts are scored. To choose between designs, pass `--training`, which
cross-validates within the training parts.
"""

import sys

import numpy as np
from common import print_table
from slides import LEARNERS, WAYS, accuracies
from ucr import NAMES, official_split, training_folds

SEEDS = 3


def mean_accuracies(splits):
    return np.mean([accuracies(None, *split, seed) for split in splits for seed in range(SEEDS)], 0)


def gain(boosted, alone):
    change = (boosted - alone).round(6)
    better, worse = (change > 0).sum(), (change < 0).sum()
    return f"{boosted.mean():.1f} ({change.mean():+.1f}; {better} better, {worse} worse)"


def main(splits):
    scores = np.array([mean_accuracies(splits(name)) for name in NAMES])
    print_table(
        ["Learner", *WAYS],
        [
            (learner, f"{alone.mean():.1f}", *(gain(way, alone) for way in boosted))
            for learner, (alone, *boosted) in zip(LEARNERS, scores.transpose(1, 2, 0), strict=True)
        ],
    )
    cells = [[" / ".join(f"{way:.0f}" for way in ways) for ways in table] for table in scores]
    print_table(["Set", *LEARNERS], np.column_stack([NAMES, cells]))


if __name__ == "__main__":
    main(training_folds if "--training" in sys.argv else official_split)
