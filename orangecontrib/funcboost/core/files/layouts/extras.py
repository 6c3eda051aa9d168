"""What stands among curves but is none: totals, means, and a plate's temperature."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...roles import SUMMARY, is_named
from .raw import RawCurves

_TEMPERATURE = re.compile(r"(?i)temp(\.|eratur\w*)?(\W.*)?|T ?[°º].*")


def drop_extras(raw: RawCurves) -> None:
    extra = summary_rows(raw.columns.values(), len(raw.values), raw.notes)
    ids = next(iter(raw.columns.values()), [""])
    heat = [row for row, name in enumerate(ids[:2]) if _TEMPERATURE.fullmatch(name)]
    if (
        len(heat) == 1
        and len(ids) > 1
        and all(re.search(r"\d", name) for name in ids[heat[0] + 1 :][:3])
    ):
        extra[heat] = True
        raw.notes.append(f"'{ids[heat[0]]}' was taken for the temperature and left out.")
    if extra.any():
        raw.keep(~extra)


def summary_rows(columns: Iterable[np.ndarray], count: int, notes: list[str]) -> np.ndarray:
    """Which rows are named such as `Mean` or `SD`, and close a group wherever they stand.

    A class that is called "average" has several rows in a run, or stands amid another.
    """
    found = np.zeros(count, dtype=bool)
    for cells in columns:
        codes, words = pd.factorize(cells)
        labelled = np.array([bool(word) and is_named(word, SUMMARY) for word in words], dtype=bool)
        if not labelled.any() or all(is_named(word, "min|max") for word in words[labelled]):
            continue  # Max may be a name
        rows = labelled[codes]
        starts, stops = np.flatnonzero(np.diff(rows, prepend=False, append=False)).reshape(-1, 2).T
        padded = np.append(codes, -1)
        amid = (padded[starts - 1] == padded[stops]) & (np.append(words, "")[padded[stops]] != "")
        if not (amid.any() or (np.diff(codes) == 0)[rows[1:]].any() or rows.all()):
            found |= rows
            notes.append(f"Summaries, such as '{words[labelled][0]}', were left out.")
    return found
