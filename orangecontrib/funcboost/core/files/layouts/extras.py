"""What stands among curves but is none: totals, means, and a plate's temperature."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...roles import REMARK, SUMMARY, TEMPERATURE, is_named
from .raw import RawCurves

_WELL = r"(?!temp).*\d.*"


def drop_extras(raw: RawCurves) -> None:
    labels = (cells for name, cells in raw.columns.items() if not is_named(name, REMARK))
    extra = summary_rows(labels, len(raw.values), raw.notes)
    for ids in raw.columns.values():
        if len(ids) > 1 and is_named(ids[0], TEMPERATURE) and is_named(ids[1], _WELL):
            extra[0] = True
            raw.notes.append(f"'{ids[0]}' was taken for the temperature and left out.")
    if extra.any():
        raw.keep(~extra)


def summary_rows(columns: Iterable[np.ndarray], count: int, notes: list[str]) -> np.ndarray:
    """Which rows are named such as `Mean` or `SD`, each at most once for a group.

    A class that is called "average" has more rows than there are classes, or has them in a run.
    """
    found = np.zeros(count, dtype=bool)
    for cells in columns:
        codes, words = pd.factorize(cells)
        named = np.array([is_named(word, SUMMARY) for word in words], dtype=bool)
        if all(is_named(word, "min|max") for word in words[named]):  # Max may be a name
            continue
        rows = named[codes]
        if np.bincount(codes[rows]).max() <= (~named).sum() + 1 and np.diff(codes)[rows[1:]].all():
            found |= rows
            notes.append(f"Summaries, such as '{words[named][0]}', were left out.")
    return found
