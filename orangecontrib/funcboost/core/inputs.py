"""What every estimator's `fit` takes: numbers, labels, weights, patients and progress.

Some messages hold the phrases that scikit-learn's users, and its checks, look for.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

# Called with the share of the work that is done. It may raise, which cancels the work.
type Progress = Callable[[float], object]


def no_progress(done: float) -> None:
    pass


def part_of(progress: Progress, start: float, stop: float) -> Progress:
    """Progress for one step, which spans `start` to `stop` of the whole."""
    return lambda done: progress(start + done * (stop - start))


def step_of(progress: Progress, step: int, steps: int) -> Progress:
    """Progress for one of so many equal steps, counted from 0."""
    return part_of(progress, step / steps, (step + 1) / steps)


def dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def as_numbers(X: Any) -> np.ndarray:
    """A dense array of floats. Single precision stays, as a large cohort may need it to fit."""
    try:
        values = np.asarray(dense(X))
        if values.dtype.kind == "c":
            raise ValueError("Complex data not supported.")
        return values if values.dtype == np.float32 else values.astype(float, copy=False)
    except ValueError as error:
        raise ValueError(f"The data must be numbers, equally many in each row: {error}") from error


def as_curves(X: ArrayLike) -> np.ndarray:
    """Curves as floats of shape (rows, channels, points)."""
    curves = as_numbers(X)
    if curves.ndim not in (2, 3):
        raise ValueError("Reshape your data to (rows, points) or (rows, channels, points).")
    if 0 in curves.shape[1:]:
        raise ValueError(
            f"The data has no points of a curve: 0 feature(s) (shape={curves.shape}) while a "
            "minimum of 1 is required."
        )
    return curves[:, None] if curves.ndim == 2 else curves


class CurveInputMixin:
    """Tells scikit-learn that an estimator takes gaps, sparse rows and channels."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.three_d_array = True
        return tags

    def _more_tags(self) -> dict[str, Any]:
        """The same for scikit-learn 1.5, which Orange's installers ship."""
        return {"allow_nan": True}


def _column_names(X: Any) -> np.ndarray | None:
    names = list(getattr(X, "columns", ()))
    return np.array(names, dtype=object) if names and all(type(n) is str for n in names) else None


def remember_columns(estimator: Any, X: Any, count: int) -> None:
    """Set `n_features_in_`, and `feature_names_in_` if X is a data frame."""
    estimator.n_features_in_ = count
    vars(estimator).pop("feature_names_in_", None)
    if (names := _column_names(X)) is not None:
        estimator.feature_names_in_ = names


def check_columns(estimator: Any, X: Any) -> None:
    """Refuse a data frame whose columns are not those of the fit, in their order."""
    names, known = _column_names(X), getattr(estimator, "feature_names_in_", None)
    if names is not None and known is not None and not np.array_equal(names, known):
        strangers = sorted(set(names) ^ set(known))
        raise ValueError(
            "The feature names should match those that were passed during fit.\n"
            + (
                f"Only one of the two has {', '.join(strangers[:5])}."
                if strangers
                else "Feature names must be in the same order as they were in fit."
            )
        )


def one_target(y: Any, rows: int, what: str = "labels") -> np.ndarray:
    """`y` as a vector."""
    if y is None:
        raise ValueError("The estimator requires y to be passed, but the target y is None.")
    if np.shape(np.asarray(y)) == (rows, 1):
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=2)
    return _one_per_row(y, rows, what)


def _one_per_row(values: ArrayLike, rows: int, what: str) -> np.ndarray:
    column = np.asarray(values)
    if column.shape not in ((rows,), (rows, 1)):
        raise ValueError(f"Expected {rows} {what}, one for each row, but got shape {column.shape}.")
    return column.ravel()


def encode_labels(y: ArrayLike, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's index among them (-1 where the label is missing)."""
    labels = one_target(y, rows)
    if labels.dtype.kind == "U" and not isinstance(y, np.ndarray):
        # NumPy turns a NaN among strings into the text "nan".
        codes, classes = pd.factorize(np.asarray(y, dtype=object).ravel(), sort=True)
    else:
        codes, classes = pd.factorize(labels, sort=True)
    if not len(classes):
        raise ValueError("There are no rows with a class to learn from.")
    if labels.dtype.kind == "f" and (np.isinf(classes).any() or (classes % 1).any()):
        raise ValueError("The target is continuous. Use L2Boost, or group its values into classes.")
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
