"""How many rounds to keep: the folds that judge them, the choice, and its record."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...saved import Stored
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


def held_out_masks(y: np.ndarray, patients: np.ndarray, seed: int | None) -> Iterator[np.ndarray]:
    """As many folds as it takes to judge by. None of them leaves a single class to learn."""
    folds = patient_folds(y, patients, FOLDS, seed)
    seen = np.zeros(len(y), dtype=bool)
    for fold in range(folds.max() + 1):
        held = folds == fold
        if (y[~held] != y[~held][:1]).any():
            yield held
            seen |= held
        if seen.sum() >= ENOUGH_ROWS and len(np.unique(patients[seen])) >= ENOUGH_PATIENTS:
            return


def choose(losses: np.ndarray, weights: np.ndarray, patients: np.ndarray) -> int:
    """The last candidate, unless another has a clearly lower mean loss on the held-out rows.

    `losses` has a row for each candidate, on a scale where a plain mistake costs about 1. The least
    of many noisy means is mostly luck, so it must win by a standard error, counted over patients,
    and by one mistake more.
    """
    weights = weights / weights.sum()
    best = int((losses @ weights).round(9).argmin())
    gains = losses[-1] - losses[best]
    gain = gains @ weights
    error = np.linalg.norm(np.bincount(patients, weights * (gains - gain)))
    return best if gain > error + 1 / len(weights) else len(losses) - 1
