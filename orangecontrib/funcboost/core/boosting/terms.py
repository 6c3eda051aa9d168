"""What a booster tells of its score, so that the score can be laid out along the curve."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..curves.views import CurveSample
from ..validation.stopping import History


class WindowTerms(NamedTuple):
    """Parts of a score that come from windows of one channel and derivative.

    The three arrays broadcast to one shape, whose last axis runs over the curves.
    """

    channel: int
    order: int
    start: ArrayLike  # the first point of each window
    stop: ArrayLike  # the point after its last
    amounts: np.ndarray


class Booster:
    """A model whose scores are sums of terms, each from a window of the curve or from a column.

    `contrasts` has a row for each of the model's scores and a column for each curve: the score to
    explain is their weighted sum. `extra` has a row for each curve, and may have no columns.
    """

    history_: History
    separation_: np.ndarray  # (channels, derivatives, points): how a window shares out its term
    n_extra_: int = 0

    def contrast(self: Any, index: int) -> np.ndarray:
        """A column that sets the class `classes_[index]` against the mean of the others."""
        if index not in self.class_order_:
            raise ValueError("The model has seen no curve of this class.")
        own = (self.class_order_ == index)[:, None]
        return np.where(own, 1, -1 / (len(own) - 1))

    def separation(self, index: int | None = None) -> np.ndarray:
        """`separation_`, or that of one class or diagnosis where each has its own."""
        return self.separation_

    def columns(self, extra: Any, rows: int) -> np.ndarray:
        """What the user gave beside the curves, checked and as floats."""
        return np.empty((rows, 0))

    def window_terms(
        self, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray
    ) -> Iterator[WindowTerms]:
        raise NotImplementedError

    def column_terms(
        self, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray
    ) -> np.ndarray:
        """(curves, columns): what each column beside the curve adds."""
        return np.zeros((sample.size, 0))

    def base_score(self, contrasts: np.ndarray) -> np.ndarray:
        """For each column of `contrasts`, the part of the score that no curve changes."""
        return np.zeros(contrasts.shape[1])
