"""Neighbor boosting: a reading of Ayala-Godoy's alternative to AdaBoost (2014)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit

from ...parameters import parameter
from .booster import Round, VotingBooster

PROPOSERS = 64
NEIGHBORHOOD = 512


@dataclass(eq=False, repr=False)
class NeighborBoost(VotingBooster):
    """A misclassified curve raises its neighbors of the same class, and lowers the others.

    Parameters
    ----------
    estimator : classifier, optional
        The base: one of our three learners, by default `KernelNeighbors`, or any of scikit-learn.
    n_rounds : int, default=60
        The most rounds.
    use_views : bool, default=True
        Whether each round has its own stretch and derivative. If not, it sees the whole curve.
    n_views : int, default=4
        How many views a round tries.
    early_stopping : bool, default=True
        Whether held-out curves choose the number of rounds and calibrate the probabilities.
    random_state : int or None, default=0
    learning_rate : float, default=0.5
        The largest step that a round moves a curve's score by.
    n_neighbors : int, default=5
        How many neighbors a misclassified curve moves.
    grid : array of shape (points,), optional
        Where the points lie on their axis. By default they are evenly spaced.

    Attributes
    ----------
    classes_ : array
        The classes, in the order of the columns of `predict_proba`.
    history_ : History
        The error after each round, and how many rounds were kept.

    Examples
    --------
    >>> from orangecontrib.funcboost.core import NeighborBoost, brownian_bridges
    >>> X, y = brownian_bridges(200)
    >>> model = NeighborBoost(n_rounds=10).fit(X[:150], y[:150])
    >>> model.predict_proba(X[150:]).shape
    (50, 2)
    """

    learning_rate: float = parameter(0.5, "Step", low=0.001, high=10.0)
    n_neighbors: int = parameter(5, "Neighbors", low=1, high=100)

    def _log_weights(self, emphasis: np.ndarray) -> np.ndarray:
        return log_expit(emphasis)

    def _voting_weights(self, given: np.ndarray, boosted: np.ndarray) -> np.ndarray:
        return given

    def _steps(self, last: Round, emphasis: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        labelled, steps = last.search.labelled, np.full(len(emphasis), -np.inf)
        if last.wrong.any():
            # On a large sample only some curves look for neighbors, and only among some others.
            askers = _at_most(last.wrong.nonzero()[0], PROPOSERS, rng)
            others = _at_most((~last.held).nonzero()[0], NEIGHBORHOOD, rng)
            closeness = _closeness(last.search.distances(last.views, askers, others))
            similarity = expit(emphasis[others]).astype(np.float32) * closeness
            count = min(self.n_neighbors, len(others))
            nearest = similarity.argpartition(-count)[:, -count:]
            proposals = closeness[np.arange(len(askers))[:, None], nearest].astype(float)
            neighbors = others[nearest]
            proposals[labelled.codes[neighbors] != labelled.codes[askers, None]] *= -1
            np.maximum.at(steps, neighbors.ravel(), proposals.ravel())
        steps[last.wrong] = 1
        return self.learning_rate * np.where(steps > -np.inf, steps, 0)


def _at_most(rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    return rows if len(rows) <= count else rng.permutation(rows)[:count]


def _closeness(distances: np.ndarray) -> np.ndarray:
    """1 up to the median distance to a nearest neighbor, then falling."""
    nearest = np.sort(distances.min(axis=1))  # np.median takes longer than all the rest
    median = (nearest[len(nearest) // 2] + nearest[(len(nearest) - 1) // 2]) / 2
    unit = min(max(median, 1e-12), 1e12)
    return unit / np.maximum(distances, unit)
