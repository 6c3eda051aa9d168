"""AdaBoost for any number of classes (SAMME)."""

from dataclasses import dataclass

import numpy as np

from ...parameters import parameter
from .booster import Round, VotingBooster


@dataclass(eq=False, repr=False)
class AdaBoost(VotingBooster):
    """Each round gives more weight to the curves that the last one got wrong.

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
    learning_rate : float, default=0.3
        The factor on each round's vote.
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
    >>> from orangecontrib.funcboost.core import AdaBoost, brownian_bridges
    >>> X, y = brownian_bridges(200)
    >>> model = AdaBoost(n_rounds=10).fit(X[:150], y[:150])
    >>> model.predict_proba(X[150:]).shape
    (50, 2)
    """

    learning_rate: float = parameter(0.3, "Step", low=0.001, high=10.0)

    def _log_weights(self, emphasis: np.ndarray) -> np.ndarray:
        return emphasis

    def _voting_weights(self, given: np.ndarray, boosted: np.ndarray) -> np.ndarray:
        return boosted

    def _vote_scale(self) -> float:
        return self.learning_rate

    def _steps(self, last: Round, emphasis: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return last.vote * last.wrong
