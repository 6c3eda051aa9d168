"""What stands among curves but is none: totals, means, and a plate's temperature."""

from itertools import pairwise

import numpy as np
import pandas as pd

from ...roles import ID, PATIENT, REMARK, SUMMARY, TEMPERATURE, is_named
from .raw import RawCurves

_GROUP = r"(group \w+ )?"
_SIZE = r"( ?\(.*\))?"  # as in `Mean (n=12)`
# These may as well be a name, a state or a class, so they count only beside another summary.
_DOUBTFUL = (
    rf"{_GROUP}(min(imum)?|max(imum)?|s\.?d|s\.?e(\.?m)?|n|count|mw|var(iance)?|% ?(cv|rsd)"
    rf"|(cv|rsd) ?%?|(95 ?% ?)?ci|st(d|andard)?[ .]*err\w*|ст\.? ?откл\w*|desv.*|stabw){_SIZE}"
)
_SUMMARY = rf"{_GROUP}({SUMMARY}|promedio){_SIZE}"
_WELL = r"(?!temp).*\d.*"


def drop_extras(raw: RawCurves) -> None:
    labels = {name: cells for name, cells in raw.columns.items() if not is_named(name, REMARK)}
    extra = np.zeros(len(raw.values), dtype=bool)
    for name, cells in labels.items():
        if not (rows := summary_rows(cells)).any():
            continue
        for ids in (labels[n] for n in labels if n != name and is_named(n, ID, PATIENT)):
            # A row with an id of its own is a case, even if its state is `SD`.
            own = ~pd.Series(ids).duplicated(keep=False).to_numpy() & (ids != "")
            rows &= ~own | summary_rows(ids)
        if rows.all():  # a file of nothing but means is meant to be read
            rows = np.array([is_named(cell, _DOUBTFUL, r".*dev\w*|std") for cell in cells], bool)
        if rows.any():
            extra |= rows
            raw.notes.append(f"Summaries, such as '{cells[rows][0]}', were left out.")
    if labels:  # a row with no name at all, under the curves whose mean it is
        blank = np.logical_and.reduce([cells == "" for cells in labels.values()])
        ends = np.flatnonzero(blank | extra)
        for start, row in pairwise([-1, *ends]):
            if blank[row] and _is_mean(raw.values[row], raw.values[start + 1 : row]):
                extra[row] = True
                raw.notes.append(
                    f"Curve {row + 1} is the mean of those before it and was left out."
                )
    for ids in raw.columns.values():
        if len(ids) > 1 and is_named(ids[0], TEMPERATURE) and is_named(ids[1], _WELL):
            extra[0] = True
            raw.notes.append(f"'{ids[0]}' was taken for the temperature and left out.")
    if extra.any():
        raw.keep(~extra)


def _is_mean(curve: np.ndarray, curves: np.ndarray) -> bool:
    if len(curves) < 3:
        return False
    whole = ~np.isnan(curves).any(axis=0)
    off, spread = abs(curve - curves.mean(axis=0))[whole], curves.std(axis=0)[whole]
    return bool(off.size > 4 and off.max() < spread.mean() / 50)


def summary_rows(cells: np.ndarray) -> np.ndarray:
    """Which rows are named such as `Mean` or `SD`, each at most once for a group.

    A class that is called "average" has more rows than there are classes, or has them in a run.
    """
    codes, words = pd.factorize(cells)
    either = np.array([is_named(word, _DOUBTFUL, _SUMMARY) for word in words], dtype=bool)
    sure = either.copy()
    sure[either] = [not is_named(word, _DOUBTFUL) for word in words[either]]
    # A class such as `N` has many rows, or has them in a run.
    named = either & (np.bincount(codes) <= (~either).sum() + 1)
    named[codes[1:][np.diff(codes) == 0]] = False
    rows = named[codes]
    beside = np.r_[False, rows[:-1]] | np.r_[rows[1:], False]
    beside[-1:] |= np.array([is_named(cell, "sd|sem") for cell in cells[-1:]], dtype=bool)
    return rows & (sure[codes] | beside)
