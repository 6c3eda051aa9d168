"""AdaBoost for any number of classes (SAMME)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...curves.views import CurveSample
from ...parameters import parameter
from ...rows import LabelledRows
from .booster import VotingBooster
from .rounds import Round


def alpha(labelled: LabelledRows, predicted: np.ndarray) -> float:
    """The log odds of being right, relative to chance. No error counts as half a curve wrong."""
    error = labelled.error(predicted) or 0.5 / len(labelled)
    return float(np.log(max(1 - error, 1e-12) / error * (np.count_nonzero(labelled.shares) - 1)))


@dataclass(eq=False, repr=False)
class AdaBoost(VotingBooster):
    """Each round gives more weight to the curves that the last one got wrong."""

    learning_rate: float = parameter(0.3, "Step", low=0.001, high=10.0)

    def _log_weights(self, emphasis: np.ndarray) -> np.ndarray:
        return emphasis

    def _vote(self, labelled: LabelledRows, weighted: LabelledRows, predicted: np.ndarray) -> float:
        return self.learning_rate * alpha(weighted, predicted)

    def _emphasize(
        self,
        emphasis: np.ndarray,
        last: Round,
        sample: CurveSample,
        labelled: LabelledRows,
        rng: Any,
    ) -> np.ndarray:
        return emphasis + last.vote * (last.predicted != labelled.codes)
