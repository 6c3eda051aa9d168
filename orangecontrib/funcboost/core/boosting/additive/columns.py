"""Plain columns beside the curve, and their measures against anchor values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ....saved import State, Stored

EMPTY = ["", "nan"]  # NumPy turns a NaN among strings into text


@dataclass(frozen=True, eq=False)
class ExtraColumns(Stored):
    """What the columns were in training. A column of text is categorical, and is numbered."""

    names: list[str] | None
    categories: list[list | None]  # None for a column of numbers

    @classmethod
    def of(cls, extra: Any, rows: int) -> "ExtraColumns":
        frame = _as_frame(extra, rows)
        return cls(_names(frame), [_categories(column) for _, column in frame.items()])

    def as_numbers(self, extra: Any, rows: int) -> np.ndarray:
        """Floats of shape (rows, columns). NaN is a missing value, or a category that is new."""
        frame = _as_frame(extra, rows)
        if frame.shape[1] != len(self.categories):
            raise ValueError(
                f"The model was trained with {len(self.categories)} column(s) beside the curve, "
                f"but got {frame.shape[1]}."
            )
        if self.names and (names := _names(frame)) and names != self.names:
            if missing := [name for name in self.names if name not in names]:
                raise ValueError(f"The model needs the column '{missing[0]}' beside the curve.")
            frame = frame[self.names]
        if any(self.categories):
            frame = frame.astype(object)
            for column, categories in enumerate(self.categories):
                if categories:
                    codes = pd.Index(categories).get_indexer(frame.iloc[:, column])
                    frame.isetitem(column, np.where(codes < 0, np.nan, codes))
        try:
            numbers = _as_floats(frame)
        except (TypeError, ValueError) as error:
            raise ValueError(f"A column beside the curve must hold numbers: {error}") from error
        if np.isinf(numbers).any():
            raise ValueError(
                "A column beside the curve has an infinite value. Correct or empty it."
            )
        return numbers


def _as_frame(extra: Any, rows: int) -> pd.DataFrame:
    frame = pd.DataFrame(np.empty((rows, 0)) if extra is None else extra)
    if len(frame) != rows:
        raise ValueError(f"Expected {rows} rows beside the curves, but got shape {frame.shape}.")
    return frame


def _names(frame: pd.DataFrame) -> list[str] | None:
    return list(frame) if all(isinstance(name, str) for name in frame) else None


def _as_floats(values: pd.DataFrame | pd.Series) -> np.ndarray:
    return values.mask(values.isna() | values.isin(EMPTY)).astype(float).to_numpy()


def _categories(column: pd.Series) -> list | None:
    if pd.api.types.is_numeric_dtype(column):
        return None
    values = pd.Series(
        [value for value in column.dropna().unique() if value not in EMPTY], dtype=object
    )
    is_number = pd.to_numeric(values, errors="coerce").notna()
    if isinstance(column.dtype, pd.CategoricalDtype) or not is_number.any():
        return list(values) or None
    if is_number.sum() > max(10, len(values) / 2) and not is_number.all():
        raise ValueError(
            f"The column '{column.name}' beside the curve has the text "
            f"'{values[~is_number].iloc[0]}' among its numbers. Correct or empty it."
        )
    return None if is_number.all() else list(values)


@dataclass(frozen=True, eq=False)
class ColumnAnchors(Stored):
    """Values of one column in a few training rows."""

    column: int
    values: np.ndarray
    spread: float
    steepness: tuple[float, ...] = (0.25, 1, 2)

    VERSION = 2

    @classmethod
    def upgrade(cls, state: State, version: int) -> State:
        return state | {"steepness": (0.25, 1, 2)}

    @classmethod
    def cut(cls, column: int, extra: np.ndarray, rows: np.ndarray) -> "ColumnAnchors":
        known = extra[~np.isnan(extra[:, column]), column]
        middle = np.median(known) if len(known) else 0.0
        deviations = np.abs(known[known != middle] - middle)
        spread = float(np.median(deviations)) if len(deviations) else 1.0
        return cls(column, np.nan_to_num(extra[rows, column], nan=middle), spread)

    def __getitem__(self, which: np.ndarray) -> "ColumnAnchors":
        return ColumnAnchors(self.column, self.values[which], self.spread, self.steepness)

    def measure(self, extra: np.ndarray) -> np.ndarray:
        """(measures, anchors, rows): how far, and on which side at each scale. NaN if missing."""
        gaps = (extra[:, self.column] - self.values[:, None]) / self.spread
        gaps = gaps.clip(-1e30, 1e30).astype(np.float32)
        sides = [np.tanh(gaps * steepness) for steepness in self.steepness]
        return np.array([np.log1p(np.abs(gaps)), *sides], dtype=np.float32)
