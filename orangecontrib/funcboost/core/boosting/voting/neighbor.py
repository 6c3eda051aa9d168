"""Neighbor boosting: a reading of Ayala-Godoy's alternative to AdaBoost (2014)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, log_expit

from ...curves.distances import STRANGER, leave_out, squared_distances
from ...curves.views import CurveSample
from ...parameters import parameter
from ...rows import LabelledRows
from .adaboost import alpha
from .booster import VotingBooster
from .rounds import Round

PROPOSERS = 64
NEIGHBORHOOD = 512


@dataclass(eq=False, repr=False)
class NeighborBoost(VotingBooster):
    """A misclassified curve raises its neighbors of the same class, and lowers the others."""

    learning_rate: float = parameter(0.5, "Step", low=0.001, high=10.0)
    n_neighbors: int = parameter(5, "Neighbors", low=1, high=100)

    def _log_weights(self, emphasis: np.ndarray) -> np.ndarray:
        return log_expit(emphasis)

    def _vote(self, labelled: LabelledRows, weighted: LabelledRows, predicted: np.ndarray) -> float:
        return alpha(labelled, predicted)

    def _emphasize(
        self,
        emphasis: np.ndarray,
        last: Round,
        sample: CurveSample,
        labelled: LabelledRows,
        rng: Any,
    ) -> np.ndarray:
        wrong = np.flatnonzero(last.predicted != labelled.codes)
        if not len(wrong):
            return emphasis
        # On a large sample only some curves look for neighbors, and only among some others.
        askers = rng.permutation(wrong)[:PROPOSERS]
        others = rng.permutation(len(labelled))[:NEIGHBORHOOD]
        squared = squared_distances(
            sample.joined(last.rule.views, labelled.rows[askers]),
            sample.joined(last.rule.views, labelled.rows[others]),
        )
        distances = np.sqrt(
            leave_out(squared, labelled.patients[askers], labelled.patients[others])
        )
        unit = max(np.median(distances.min(axis=1)), 1e-12)
        closeness = (squared < STRANGER) * unit / np.maximum(distances, unit)
        count = min(self.n_neighbors, len(others))
        similarity = expit(emphasis[others]).astype(np.float32) * closeness
        nearest = np.argpartition(similarity, -count)[:, -count:]
        agree = labelled.codes[others[nearest]] == labelled.codes[askers, None]
        proposals = np.where(agree, 1.0, -1.0) * np.take_along_axis(closeness, nearest, axis=1)
        steps = np.full(len(labelled), -np.inf)
        np.maximum.at(steps, others[nearest], proposals)
        steps[wrong] = 1
        return emphasis + self.learning_rate * np.where(np.isfinite(steps), steps, 0)
