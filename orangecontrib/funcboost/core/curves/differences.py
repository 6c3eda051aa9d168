"""Where the mean curves of groups differ: a permutation test of the largest difference.

Each point is judged against the largest difference anywhere on the shuffled curves (Westfall and
Young 1993), so the chance of any false finding is controlled over the whole curve.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from ..inputs import Progress, encode_groups, encode_labels, no_progress

_SHUFFLES = 999


def difference_p_values(
    X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None, progress: Progress = no_progress
) -> np.ndarray:
    """Test at every point whether the classes have the same mean.

    Parameters
    ----------
    X : array of shape (rows, points) or (rows, channels, points)
        Curves without gaps.
    y : array of shape (rows,)
        Their classes. Rows with no class are left out.
    groups : array of shape (rows,), optional
        The patient of each curve. A patient counts once in each class that they have. One with
        several classes is compared with themselves.
    progress : callable, optional

    Returns
    -------
    array of the shape of one curve
        P-values, already adjusted for all points and channels.
    """
    curves = np.asarray(X)
    classes, codes = encode_labels(y, len(curves))
    if len(classes) < 2:
        raise ValueError("The test needs curves of at least two classes.")
    values, codes, blocks = _patient_means(
        curves.reshape(len(curves), -1), codes, encode_groups(groups, len(curves))
    )
    scale = np.bincount(codes)[:, None].astype(np.float32) ** -0.5

    def explained(labels: np.ndarray) -> np.ndarray:
        """For each row of labels, the share of each point's variance between the classes."""
        members = (labels[:, None] == np.arange(len(classes))[:, None]) * scale
        sums = members.reshape(-1, len(values)) @ values
        return (sums.reshape(len(labels), len(classes), -1) ** 2).sum(axis=1)

    rng, largest = np.random.default_rng(0), np.empty(_SHUFFLES)
    by_block = blocks.argsort(kind="stable")
    step = 2_000_000 // (len(classes) * max(values.shape)) + 1
    for done in range(0, _SHUFFLES, step):
        progress(done / _SHUFFLES)
        labels = np.empty((min(step, _SHUFFLES - done), len(codes)), dtype=int)
        labels[:, by_block] = codes[(blocks + rng.random(labels.shape)).argsort(axis=1)]
        largest[done : done + step] = explained(labels).max(axis=1)
    observed = explained(codes[None])[0] * (1 - 1e-4)  # rounding must not break a tie
    as_large = _SHUFFLES - np.sort(largest).searchsorted(observed)
    return ((1 + as_large) / (1 + _SHUFFLES)).reshape(curves.shape[1:])


def _patient_means(
    values: np.ndarray, codes: np.ndarray, patients: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A standardized row for each patient and class, its class, and the block it is shuffled in.

    All patients with one class form one block. A patient with several is a block alone.
    """
    rows = np.flatnonzero(codes >= 0)
    count = codes.max() + 1
    units, pairs = pd.factorize(patients[rows] * count + codes[rows])
    means = _averager(units, rows, len(values)) @ values
    patients, codes = np.divmod(pairs, count)
    blocks = pd.factorize(np.where(np.bincount(patients)[patients] > 1, patients, -1))[0]
    rounding = 1e-12 * np.abs(means).max(axis=0)
    means -= (_averager(blocks, np.arange(len(means)), len(means)) @ means)[blocks]
    size = np.linalg.norm(means, axis=0)
    means /= np.where(size > rounding * np.sqrt(len(means)), size, np.inf)
    return means.astype(np.float32), codes, blocks


def _averager(sets: np.ndarray, rows: np.ndarray, total: int) -> sparse.csr_array:
    """The matrix that takes `total` rows to the mean of each set."""
    return sparse.csr_array((1 / np.bincount(sets)[sets], (sets, rows)), (sets.max() + 1, total))
