"""A table of features, dense or sparse, checked once and read in batches that fit the cache."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..inputs import as_numbers, dense
from .columns import ColumnFamilies, find_limits, guess_families
from .families import NORMAL

BATCH_CELLS = 2**19
SAMPLE_CELLS = 2**16  # from which the families are guessed
CLASS_ROWS = 100  # from which a class's medians are taken
LARGEST = 1e150  # its square is still a number


class RowBatch(NamedTuple):
    rows: slice
    values: Any  # 0 where a value is missing
    missing: Any  # 1 where a value is missing; None if the whole table has no gaps
    totals: np.ndarray  # of the counts


def stored_cells(matrix: Any) -> np.ndarray:
    return matrix.data if sparse.issparse(matrix) else matrix


def _map(matrix: Any, change: Any) -> Any:
    """Apply a function that leaves zero as it is."""
    if sparse.issparse(matrix):
        return sparse.csr_array((change(matrix.data), matrix.indices, matrix.indptr), matrix.shape)
    return change(matrix)


class FeatureMatrix:
    """`totals` are the rows' totals before any columns were dropped."""

    def __init__(self, X: Any, totals: ArrayLike | None = None) -> None:
        X = sparse.csr_array(X) if sparse.issparse(X) else np.asarray(X)
        self.X = X if X.dtype.kind in "fiub" else as_numbers(X)
        if X.ndim != 2:
            raise ValueError(f"Reshape your data from {X.shape} to a table of rows and features.")
        if not X.shape[1]:
            raise ValueError(
                f"The data has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required."
            )
        self.rows, self.columns = X.shape
        lowest = stored_cells(self.X).min(initial=0)
        self.has_gaps = bool(np.isnan(lowest))
        if self.has_gaps:
            lowest = np.nanmin(stored_cells(self.X), initial=0)
        self.negative = lowest < 0
        self.totals = None if totals is None else np.nan_to_num(np.asarray(totals, float))
        if self.totals is not None and (
            self.totals.shape != (self.rows,) or self.totals.min(initial=0) < 0
        ):
            raise ValueError("Expected one total for each row, and none of them negative.")

    @property
    def sample_rows(self) -> slice:
        """Enough rows, evenly spread, to tell the columns' families."""
        return slice(None, None, 1 + self.rows // max(SAMPLE_CELLS // self.columns, 200))

    @cached_property
    def sample(self) -> np.ndarray:
        return self._finite_rows(self.sample_rows)

    def _finite_rows(self, rows: Any) -> np.ndarray:
        values = dense(self.X[rows]).astype(float, copy=False)
        return np.where(np.abs(values) < LARGEST, values, np.nan)  # `batches` refuses the rest

    def guess_families(self, counts: ArrayLike | None = None) -> np.ndarray:
        """`counts` picks the columns of counts, where they are known."""
        known = None
        if counts is not None:
            known = np.zeros(self.columns, bool)
            known[np.asarray(counts, None if np.size(counts) else int)] = True
        totals = None if self.totals is None else self.totals[self.sample_rows]
        return np.where(self.negative_columns(), NORMAL, guess_families(self.sample, known, totals))

    def choose_families(
        self, family: str, counts: ArrayLike | None, members: Any
    ) -> ColumnFamilies:
        """`family` for all columns, or with "auto" the one that fits each."""
        families = (
            self.guess_families(counts) if family == "auto" else np.full(self.columns, family)
        )
        sample, limits = self.sample, None
        if family == "auto" and NORMAL in families:
            classes = members.tocsc()
            rows = np.split(classes.indices, classes.indptr[1:-1])
            by_class = (self._finite_rows(own[:: 1 + len(own) // CLASS_ROWS]) for own in rows)
            limits = find_limits(sample, by_class, families == NORMAL)
        origin = np.zeros(self.columns)
        if NORMAL in families and not sparse.issparse(self.X):
            lowest = np.fmin.reduce(sample if limits is None else sample.clip(*limits))
            origin = np.where((families == NORMAL) & np.isfinite(lowest), lowest, 0)
        return ColumnFamilies(families, origin, limits)

    def negative_columns(self) -> np.ndarray:
        if not self.negative:
            return np.zeros(self.columns, bool)
        return np.ravel((self.X < 0).sum(axis=0)) > 0

    def batches(self, columns: ColumnFamilies) -> Iterator[RowBatch]:
        if not columns.measurements.all() and self.negative_columns()[~columns.measurements].any():
            raise ValueError(
                "A column of counts, or of zeros and ones, has negative values. "
                "Measurements need the Normal family."
            )
        step = 1 + BATCH_CELLS * self.rows // (1 + stored_cells(self.X).size)
        for start in range(0, self.rows, step):
            rows = slice(start, start + step)
            values, missing = self.X[rows].astype(float, copy=False), None
            if self.has_gaps:
                missing = _map(values, lambda cells: np.isnan(cells).astype(float))
            if columns.limits is not None:
                values = dense(values)
                values = np.where(np.isinf(values), values, values.clip(*columns.limits))
            if columns.origin.any():
                values = dense(values) - columns.origin
            if self.has_gaps:
                values = _map(values, lambda cells: np.where(np.isnan(cells), 0, cells))
            with np.errstate(all="ignore"):
                totals = values @ columns.counts.astype(float)
                sums = totals if columns.counts.all() else values @ np.ones(self.columns)
            if not (np.abs(sums) < LARGEST).all():
                raise ValueError("The data has infinite values. Remove them or mark them missing.")
            if columns.indicators.any():
                values = _signs(values, columns.indicators)
            if self.totals is not None:
                totals = self.totals[rows]
            yield RowBatch(rows, values, missing, totals)


def _signs(values: Any, columns: np.ndarray) -> Any:
    """Turn these columns into present or absent."""
    chosen = columns[values.indices] if sparse.issparse(values) else columns
    return _map(values, lambda cells: np.where(chosen, np.sign(cells), cells))
