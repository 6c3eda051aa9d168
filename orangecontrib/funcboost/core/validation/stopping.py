"""How many rounds to keep: the folds that judge them, the choice, and its record."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...saved import Stored
from ..base import LabelledRows
from .folds import patient_folds

FOLDS = 4
ENOUGH_ROWS = 300  # held out; a large sample needs only one fold for that
ENOUGH_PATIENTS = 10


@dataclass(eq=False)
class History(Stored):
    """Errors after round 1, 2...; `held_out` is empty when no rows were held out."""

    training: np.ndarray
    held_out: np.ndarray
    unboosted: float | None
    kept: int
    reason: str

    def summary(self) -> dict[str, str]:
        return {"Rounds kept": f"{self.kept} of {len(self.training)}", "Why": self.reason}


def held_out_masks(labelled: LabelledRows, seed: int | None) -> Iterator[np.ndarray]:
    """As many folds as it takes to judge by. None of them leaves a single class to learn."""
    folds = patient_folds(labelled.codes, labelled.patients, FOLDS, seed)
    seen = np.zeros(len(labelled), dtype=bool)
    for fold in range(folds.max() + 1):
        held = folds == fold
        if len(np.unique(labelled.codes[~held])) > 1:
            yield held
            seen |= held
        if seen.sum() >= ENOUGH_ROWS and len(np.unique(labelled.patients[seen])) >= ENOUGH_PATIENTS:
            return


def choose(losses: np.ndarray, held: LabelledRows) -> int:
    """The last candidate, unless another has a clearly lower mean loss on the held-out cases.

    `losses` has a row for each candidate. The least of many noisy means is mostly luck, so it
    must win by a standard error, counted over patients, and by one case more.
    """
    weights = held.weights / held.weights.sum()
    best = int((losses @ weights).round(9).argmin())
    gains = losses[-1] - losses[best]
    gain = gains @ weights
    error = np.linalg.norm(np.bincount(held.patients, weights * (gains - gain)))
    return best if gain > error + 1 / len(held) else len(losses) - 1
