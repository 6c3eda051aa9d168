"""The rows that a classifier learns from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class LabelledRows:
    """Some rows of a sample, with their classes (0, 1...), weights and patients (0, 1...)."""

    rows: np.ndarray
    codes: np.ndarray
    weights: np.ndarray
    patients: np.ndarray
    n_classes: int

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Any) -> "LabelledRows":
        columns = self.rows, self.codes, self.weights, self.patients
        rows, codes, weights, patients = (column[which] for column in columns)
        return LabelledRows(rows, codes, weights, patients, self.n_classes)

    @classmethod
    def joined(cls, parts: "list[LabelledRows]") -> "LabelledRows":
        columns = [(part.rows, part.codes, part.weights, part.patients) for part in parts]
        rows, codes, weights, patients = map(np.concatenate, zip(*columns, strict=True))
        return cls(rows, codes, weights, patients, parts[0].n_classes)

    def weighted(self, weights: np.ndarray) -> "LabelledRows":
        return replace(self, weights=weights)

    @cached_property
    def members(self) -> np.ndarray:
        """A row for each class that marks its cases."""
        return self.codes == np.arange(self.n_classes)[:, None]

    @property
    def shares(self) -> np.ndarray:
        return np.bincount(self.codes, self.weights, self.n_classes) / self.weights.sum()

    def error(self, predicted: np.ndarray) -> float:
        return float((predicted != self.codes) @ self.weights / self.weights.sum())

    def at_most(self, size: int, rng: np.random.Generator) -> "LabelledRows":
        """A priority sample (Duffield, Lund and Thorup): weighted sums stay unbiased.

        Each class keeps a fair part of it, so that a rare class is not lost.
        """
        if len(self) <= size:
            return self
        tilt = np.maximum(self.shares, 1e-30)[self.codes] ** -0.5
        priority = self.weights * tilt / (1 - rng.random(len(self)))
        ranked = np.argpartition(-priority, size)
        chosen = np.sort(ranked[:size])
        floor = priority[ranked[size]] / tilt[chosen]
        return self[chosen].weighted(np.maximum(self.weights[chosen], floor))


def winners(scores: np.ndarray) -> np.ndarray:
    """The class with the highest score; the first of equals. `scores` has a row for each class."""
    if len(scores) == 2:  # argmax is slow along a short first axis
        return (scores[1] > scores[0]).view(np.int8)
    return scores.argmax(axis=0)
