"""Plain numeric columns beside the curve, measured against anchor values."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ....saved import Stored


def as_columns(extra: ArrayLike | None, rows: int) -> np.ndarray:
    """Floats of shape (rows, columns); no columns for None."""
    if extra is None:
        return np.empty((rows, 0))
    try:
        columns = np.asarray(extra, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"The columns beside the curve must be numbers: {error}") from error
    if columns.ndim not in (1, 2) or len(columns) != rows:
        raise ValueError(f"Expected {rows} rows beside the curves, but got shape {columns.shape}.")
    if np.isinf(columns).any():
        raise ValueError("A column beside the curve has an infinite value. Correct or empty it.")
    return columns[:, None] if columns.ndim == 1 else columns


@dataclass(frozen=True, eq=False)
class ColumnAnchors(Stored):
    column: int
    values: np.ndarray
    spread: float

    @classmethod
    def cut(cls, column: int, extra: np.ndarray, rows: np.ndarray) -> "ColumnAnchors":
        known = extra[~np.isnan(extra[:, column]), column]
        middle = np.median(known) if len(known) else 0.0
        deviations = np.abs(known[known != middle] - middle)
        spread = float(np.median(deviations)) if len(deviations) else 1.0
        return cls(column, np.nan_to_num(extra[rows, column], nan=middle), spread)

    def __getitem__(self, which: np.ndarray) -> "ColumnAnchors":
        return ColumnAnchors(self.column, self.values[which], self.spread)

    def measure(self, extra: np.ndarray) -> np.ndarray:
        """(measures, anchors, rows): how far, and on which side at three scales. NaN if missing."""
        gaps = (extra[:, self.column] - self.values[:, None]) / self.spread
        sides = [np.tanh(gaps * steepness) for steepness in (0.25, 1, 2)]
        return np.array([np.log1p(np.abs(gaps)), *sides], dtype=np.float32)
