"""Stratified folds that never split a patient."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..inputs import encode_groups


def patient_folds(
    y: ArrayLike, groups: ArrayLike | None = None, n_folds: int = 5, seed: int | None = 0
) -> np.ndarray:
    """Folds that keep each patient whole and each class evenly spread.

    Patients are shuffled, lined up by the rarest class they have, and dealt out in turn. Names of
    classes and patients play no part.

    Parameters
    ----------
    y : array of shape (rows,) or (rows, diseases)
        Labels, numbers, or a 0/1 column for each disease.
    groups : array of shape (rows,), optional
        The patient of each row.
    n_folds : int, default=5
        With fewer patients there are fewer folds.
    seed : int or None, default=0

    Returns
    -------
    array of shape (rows,)
        Each row's fold, from 0.
    """
    y = np.asarray(y)
    patients = encode_groups(groups, len(y))
    if y.ndim == 2:
        y = np.column_stack([y > 0, ~(y > 0).any(axis=1)])
        rows, classes = np.nonzero(y)
    else:
        rows, classes = np.arange(len(y)), _strata(y, n_folds)
    classes = pd.factorize(classes, use_na_sentinel=False)[0]
    rarity = np.bincount(classes).argsort(kind="stable").argsort()
    stratum = np.full(patients.max(initial=-1) + 1, len(rarity))
    np.minimum.at(stratum, patients[rows], rarity[classes])
    shuffled = np.random.default_rng(seed).permutation(len(stratum))
    fold = np.empty_like(stratum)
    fold[shuffled[stratum[shuffled].argsort(kind="stable")]] = np.arange(len(fold)) % n_folds
    return fold[patients]


def _strata(y: np.ndarray, n_folds: int) -> np.ndarray:
    """A quantity is cut into runs of neighboring values, so that each fold spans its range."""
    if y.dtype.kind != "f" or 2 * len(np.unique(y)) <= len(y) and not (y % 1 > 0).any():
        return y
    return y.argsort(kind="stable").argsort() // max(2 * n_folds, len(y) // 20)
