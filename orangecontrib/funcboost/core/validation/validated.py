"""What a validated model carries with it."""

from dataclasses import dataclass

import numpy as np

from ...saved import Stored
from .scores import Finding
from .thresholds import DecisionRule


@dataclass(eq=False)
class Validation(Stored):
    """A model's thresholds, and how it did with them on patients that it had not seen.

    Parameters
    ----------
    rule : DecisionRule
        Turns probabilities into calls. Its columns are the model's diagnoses.
    findings : dict of str to Finding
        By the model's name for it, each tested diagnosis against everyone else.
    description : str
        How the figures were got, such as "cross-validation on 240 patients".
    """

    rule: DecisionRule
    findings: dict[str, Finding]
    description: str

    @property
    def thresholds(self) -> np.ndarray:
        return self.rule.thresholds

    def calls(self, probabilities: np.ndarray) -> np.ndarray:
        """Rows by diagnoses, True where the test is positive."""
        return self.rule.calls(probabilities)
