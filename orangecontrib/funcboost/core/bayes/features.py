"""A table of features, dense or sparse, checked once and read in batches that fit the cache."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

BATCH_CELLS = 2**19
LARGEST = 1e150  # its square is still a number


class RowBatch(NamedTuple):
    rows: slice
    values: Any  # 0 where a value is missing
    missing: Any  # 1 where a value is missing; None if the whole table has no gaps
    totals: np.ndarray


def stored_cells(matrix: Any) -> np.ndarray:
    return matrix.data if sparse.issparse(matrix) else matrix


def _map(matrix: Any, change: Any) -> Any:
    """Apply a function that leaves zero as it is."""
    if sparse.issparse(matrix):
        return sparse.csr_array((change(matrix.data), matrix.indices, matrix.indptr), matrix.shape)
    return change(matrix)


def dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


class FeatureMatrix:
    """`totals` are the rows' totals before any columns were dropped."""

    def __init__(self, X: Any, totals: ArrayLike | None = None) -> None:
        X = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X)
        if X.ndim != 2:
            raise ValueError(f"Expected a table of rows and features, but got shape {X.shape}.")
        if not X.shape[1]:
            raise ValueError("The data has no features.")
        try:
            self.X = X if X.dtype.kind in "fiub" else X.astype(float)
        except (TypeError, ValueError):
            raise ValueError("Features must be numbers, with NaN for a missing value.") from None
        self.rows, self.columns = X.shape
        lowest = stored_cells(self.X).min(initial=0)
        self.has_gaps = bool(np.isnan(lowest))
        self.negative = (
            np.nanmin(stored_cells(self.X), initial=0) if self.has_gaps else lowest
        ) < 0
        self.totals = None if totals is None else np.nan_to_num(np.asarray(totals, float))
        if self.totals is not None and (
            self.totals.shape != (self.rows,) or self.totals.min(initial=0) < 0
        ):
            raise ValueError("Expected one total for each row, and none of them negative.")

    def guess_family(self) -> str:
        """Bernoulli for zeros and ones, Poisson for counts, else Normal."""
        # Some rows will do: the Poisson family takes a stray fraction in its stride.
        some = stored_cells(self.X[:: 1 + self.rows // 2000]).astype(float)
        if self.negative or (np.floor(some) < some).any():
            return "normal"
        return "poisson" if (some > 1).any() or (stored_cells(self.X) > 1).any() else "bernoulli"

    def origin(self) -> np.ndarray:
        """A value of each column. Sums of squares taken about it survive a large offset."""
        if sparse.issparse(self.X):
            return np.zeros(self.columns)
        return np.nan_to_num(np.fmin.reduce(self.X).astype(float), neginf=0, posinf=0)

    def batches(self, family: str, origin: np.ndarray | None = None) -> Iterator[RowBatch]:
        if self.negative and family != "normal":
            raise ValueError(
                f"The {family.title()} family needs counts, but the data has negative values. "
                "Use the Normal family."
            )
        step = 1 + BATCH_CELLS * self.rows // (1 + stored_cells(self.X).size)
        ones = np.ones(self.columns)
        for start in range(0, self.rows, step):
            rows = slice(start, start + step)
            values, missing = self.X[rows].astype(float, copy=False), None
            if origin is not None and origin.any():
                values = dense(values) - origin
            if self.has_gaps:
                missing = _map(values, lambda cells: np.isnan(cells).astype(float))
                values = _map(values, lambda cells: np.where(np.isnan(cells), 0, cells))
            with np.errstate(all="ignore"):
                totals = values @ ones
            if not (np.abs(totals) < LARGEST).all():
                raise ValueError("The data has infinite values. Remove them or mark them missing.")
            if family == "bernoulli":
                values = _map(values, np.sign)
            yield RowBatch(
                rows, values, missing, totals if self.totals is None else self.totals[rows]
            )
