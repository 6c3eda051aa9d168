"""The columns of ECG tables, in a form that both Orange and `funcboost encode` can write."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..validation.folds import patient_folds

RECORD, PATIENT, FILE, LEAD = "record", "patient", "file", "lead"
RATE, DURATION, FOLD, WINDOW = "sampling rate", "duration", "fold", "window"
BEATS, HEART_RATE, QUALITY, REASON = "beats", "heart rate", "quality", "quality note"
DIAGNOSIS, BEAT_TYPE, TIME = "diagnosis", "beat type", "time"
AGE, SEX, CORRECTIONS = "age", "sex", "corrections"
LEADS = "leads"  # all the ECG leads of the file, with commas between them
READING = "read as"  # more arguments of `read_ecg`, as JSON
RESERVED = (
    RECORD, PATIENT, FILE, LEAD, RATE, DURATION, FOLD, WINDOW,
    BEATS, HEART_RATE, QUALITY, REASON, DIAGNOSIS, BEAT_TYPE, TIME,
    CORRECTIONS, READING, LEADS, AGE, SEX,
)  # fmt: skip
SEXES = ("female", "male")


def free_name(name: str, taken: Sequence[str] = RESERVED) -> str:
    """A name from a sheet, made different from those that are taken."""
    return f"{name} (sheet)" if name in taken else name


class Column(NamedTuple):
    """Text (an object array), numbers, or indices in `categories`. NaN and "" are unknown."""

    name: str
    values: np.ndarray
    categories: tuple[str, ...] = ()

    @classmethod
    def text(cls, name: str, values: Any) -> "Column":
        return cls(name, np.array(values, dtype=object))

    @classmethod
    def numbers(cls, name: str, values: Any) -> "Column":
        return cls(name, np.array(values, dtype=float))

    @classmethod
    def categorical(cls, name: str, values: Any, categories: Sequence[str] = ()) -> "Column":
        categories = tuple(categories or sorted(set(values) - {None, ""}))
        codes = pd.Index(categories, dtype=object).get_indexer(values)
        return cls(name, np.where(codes < 0, np.nan, codes), categories)

    def take(self, rows: np.ndarray) -> "Column":
        return self._replace(values=self.values[rows])


def fold_columns(targets: np.ndarray, patients: np.ndarray | None) -> list[Column]:
    """Folds that keep each patient whole, where one has several rows. `targets` is 2-D."""
    if patients is None or not pd.Series(patients).dropna().duplicated().any():
        return []
    # With one target its values are the classes; with none, all rows are of one class.
    folds = patient_folds(targets if targets.shape[1] > 1 else targets.sum(axis=1), patients)
    return [Column(FOLD, folds.astype(float), tuple(str(n + 1) for n in range(folds.max() + 1)))]
