"""Exact copies among rows, which count as one patient.

There are two ways to know a copy. `fingerprints` takes rows of any length, one by one, as readers
meet them. `digests` takes a whole table at once, as every fit and prediction must, and its numbers
are kept in saved models, so they may never change.
"""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

FEWEST_VALUES = 8  # rows with fewer distinct values can be equal by chance


def fingerprints(rows: Iterable[np.ndarray]) -> np.ndarray:
    """Text that is equal for exact copies, and None for a row that is empty or flat."""

    def fingerprint(row: np.ndarray) -> str | None:
        row = np.asarray(row, dtype=float).ravel()
        if not row.size or not np.fmin.reduce(row) < np.fmax.reduce(row):
            return None
        return blake2b(np.where(np.isnan(row), np.nan, row + 0.0).data, digest_size=12).hexdigest()

    return np.array([fingerprint(row) for row in rows], dtype=object)


def digests(rows: np.ndarray) -> np.ndarray:
    """A number for each row that is equal for exact copies; 0 for a row too plain to tell."""
    if rows.shape[1] < FEWEST_VALUES:
        return np.zeros(len(rows), dtype=np.uint64)
    some = rows[:, :: rows.shape[1] // 256 + 1]
    # In single precision, so that a row is still known after it was computed on another machine.
    values = np.nan_to_num(some.astype(np.float32), copy=False) + np.float32(0)
    distinct = 1 + np.count_nonzero(np.diff(np.sort(values), axis=1), axis=1)
    factors = pd.util.hash_array(np.arange(values.shape[1])) | np.uint64(1)
    return np.where(distinct >= FEWEST_VALUES, values.view(np.uint32) @ factors, np.uint64(0))


def join_copies(patients: ArrayLike | None, prints: ArrayLike) -> np.ndarray:
    """Each row's patient, after all who share a fingerprint became the first of them.

    Copies with no patient are named "row 3", after the first. Other unknown patients stay None.
    """
    prints = np.asarray(prints, dtype=object)
    names = np.full(len(prints), None) if patients is None else np.array(patients, dtype=object)
    copied = pd.Series(prints).duplicated(keep=False).to_numpy() & pd.notna(prints)
    if not copied.any():
        return names
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    for row in np.flatnonzero(copied & pd.isna(names)):
        names[row] = f"row {row + 1}"
    person, distinct = pd.factorize(names)
    twin = pd.Series(person[copied]).groupby(prints[copied]).transform("first").to_numpy()
    links = coo_array((np.ones(len(twin)), (person[copied], twin)), shape=(len(distinct),) * 2)
    group = connected_components(links, directed=False)[1]
    first = np.unique(group, return_index=True)[1]
    return np.append(distinct[first[group]], np.array(None))[person]
