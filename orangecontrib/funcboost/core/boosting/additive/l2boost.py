"""Functional L2Boost (after Bühlmann and Yu 2003, and Krämer 2006)."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from ...inputs import Progress, as_numbers, no_progress, one_target
from ...parameters import parameter
from .booster import EARLY_STOPPING, QUICK, AdditiveBooster
from .sums import Sum
from .targets import Numbers

MOST_ERRORS = 2000  # held-out errors that a model keeps; of more, so many quantiles


@dataclass(eq=False, repr=False)
class L2Boost(RegressorMixin, AdditiveBooster):
    """Predicts a number from curves and columns beside them, with a prediction interval.

    It has `LogitBoost`'s terms and stopping, and minimises the squared error.

    Parameters
    ----------
    n_rounds : int, default=5
        The most rounds of boosting. Each takes in new features and refits all of them.
    n_views : int, default=12
        The windows that each member slides along the curve, for every four channels.
    early_stopping : bool, default=True
        Keep fewer rounds where they do clearly better on held-out curves.
    random_state : int or None, default=0
    quick : bool, default=False
        Fit anchors alone, and fewer of them.
    grid : array of shape (points,), optional
        Where the points lie. By default they are evenly spaced.

    Attributes
    ----------
    errors_ : array
        The sizes of the errors on held-out curves, sorted.
    term_shares_ : dict
        How much each kind of term counts.
    history_ : History
        The root mean squared errors after each round, and how many rounds were kept.

    Examples
    --------
    >>> import numpy as np
    >>> from orangecontrib.funcboost.core import L2Boost
    >>> X = np.random.default_rng(0).normal(size=(120, 30)).cumsum(axis=1)
    >>> y = X[:, 20] - X[:, 10]
    >>> model = L2Boost().fit(X[:80], y[:80])
    >>> model.score(X[80:], y[80:]) > 0.99
    True
    >>> model.predict_interval(X[80:]).shape
    (40, 2)
    """

    early_stopping: bool = parameter(True, EARLY_STOPPING)
    random_state: int | None = 0
    quick: bool = parameter(False, "Quick fit", hint=QUICK)

    LINEAR_FORMS = [*AdditiveBooster.LINEAR_FORMS, (0, True)]

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        progress: Progress = no_progress,
        extra: Any = None,
    ) -> Self:
        """Learn from curves. Rows with no target, no weight or no values are left out.

        Parameters
        ----------
        X : array of shape (rows, points) or (rows, channels, points)
            The curves. NaN is a gap.
        y : array of shape (rows,)
            The number to predict.
        sample_weight : array of shape (rows,), optional
        groups : array of shape (rows,), optional
            The sample or patient of each curve. No inner fold splits one.
        progress : callable, optional
            Called with the share of the work that is done. It may raise to cancel the fit.
        extra : array or data frame of shape (rows, columns), optional
            Columns to use beside the curves: numbers, or categories. They may have gaps.

        Returns
        -------
        self
        """
        curves = self._checked_curves(X)
        values = as_numbers(one_target(y, len(curves), "targets")).astype(float)
        if np.isinf(values).any():
            raise ValueError(
                "The target has an infinite value. Correct it or leave the cell empty."
            )
        sample, weights, patients, used = self._training_curves(
            curves, ~np.isnan(values), sample_weight, groups
        )
        self.mean_ = float(np.average(values[used], weights=weights))
        deviations = values[used] - self.mean_
        self.spread_ = float(np.average(deviations**2, weights=weights) ** 0.5)
        targets = Numbers(deviations[None] / (self.spread_ or 1), weights[None], patients)
        data = self._training_data(curves, used, sample, targets, extra)
        scores, held_out = self._boost(data, progress)
        self.errors_ = _at_most(np.abs(held_out.values - scores)[0] * self.spread_)
        self._deviations = _at_most(np.abs(deviations))
        training, tested = self.history_.training, self.history_.held_out
        self.history_ = replace(
            self.history_, training=training * self.spread_, held_out=tested * self.spread_
        )
        return self

    def _adopt(self, model: Sum) -> None:
        super()._adopt(model * np.array([self.spread_]) + Sum([], np.array([self.mean_])))

    def predict(self, X: ArrayLike, extra: Any = None) -> np.ndarray:
        """The number for each curve. An empty or very strange curve gets the training mean.

        Parameters
        ----------
        X : array of shape (rows, points) or (rows, channels, points)
        extra : array or data frame of shape (rows, columns), optional
            The columns that `fit` was given.

        Returns
        -------
        array of shape (rows,)
        """
        scores, sample, usable = self._scores(X, extra)
        return self._faded(scores, [self.mean_], sample, usable)[:, 0]

    def predict_interval(
        self, X: ArrayLike, extra: Any = None, coverage: float = 0.9
    ) -> np.ndarray:
        """Ends between which the true number lies for a given share of ordinary new curves.

        The width comes from the errors on held-out curves. For a strange curve it grows toward
        the spread of the training targets.

        Parameters
        ----------
        X : array of shape (rows, points) or (rows, channels, points)
        extra : array or data frame of shape (rows, columns), optional
            The columns that `fit` was given.
        coverage : float, default=0.9

        Returns
        -------
        array of shape (rows, 2)
            The lower and the upper end.
        """
        if not 0 < coverage < 1:
            raise ValueError(f"coverage must be between 0 and 1, not {coverage!r}.")
        predictions, trust = self.predict(X, extra), self.trust(X)
        blind = np.quantile(self._deviations, coverage, method="weibull")
        informed = (
            np.quantile(self.errors_, coverage, method="weibull") if len(self.errors_) else blind
        )
        reach = trust * informed + (1 - trust) * max(blind, informed)
        return predictions[:, None] + np.outer(reach, [-1, 1])

    def contrast(self, index: int = 0) -> np.ndarray:
        return np.ones((1, 1))


def _at_most(sizes: np.ndarray) -> np.ndarray:
    if len(sizes) <= MOST_ERRORS:
        return np.sort(sizes)
    return np.quantile(sizes, np.arange(1, MOST_ERRORS + 1) / (MOST_ERRORS + 1))
