"""What every estimator's `fit` takes beside X: labels, weights, patients and progress."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

# Called with the share of the work that is done. It may raise, which cancels the work.
Progress = Callable[[float], object]


def no_progress(done: float) -> None:
    pass


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    """Progress for one step, which spans `start` to `stop` of the whole."""
    return lambda done: progress(start + done * (stop - start))


def _one_per_row(values: ArrayLike, rows: int, what: str) -> np.ndarray:
    column = np.asarray(values)
    if column.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"Expected {rows} {what}, one for each row, but got shape {column.shape}.")
    return column.ravel()


def encode_labels(y: ArrayLike, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's index among them (-1 where the label is missing)."""
    labels = _one_per_row(y, rows, "labels")
    if labels.dtype.kind == "U" and not isinstance(y, np.ndarray):
        # NumPy turns a NaN among strings into the text "nan".
        codes, classes = pd.factorize(np.asarray(y, dtype=object).ravel(), sort=True)
    else:
        codes, classes = pd.factorize(labels, sort=True)
    if not len(classes):
        raise ValueError("There are no rows with a class to learn from.")
    if labels.dtype.kind == "f" and len(classes) > max(20, rows / 2) and (classes % 1).any():
        raise ValueError("The target is numeric. Group its values into classes first.")
    return np.asarray(classes, dtype=labels.dtype), codes


def row_weights(sample_weight: ArrayLike | None, rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(rows)
    weights = _one_per_row(sample_weight, rows, "weights").astype(float)
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("Row weights must be finite and not negative.")
    if not weights.any():
        raise ValueError("All row weights are zero. Give some rows a weight.")
    return weights


def encode_groups(groups: ArrayLike | None, rows: int) -> np.ndarray:
    """Each row's patient as 0, 1, ... by first appearance. A row with no id stands alone."""
    if groups is None:
        return np.arange(rows)
    codes = pd.factorize(_one_per_row(groups, rows, "patient ids"))[0]
    return pd.factorize(np.where(codes < 0, -1 - np.arange(rows), codes))[0]
