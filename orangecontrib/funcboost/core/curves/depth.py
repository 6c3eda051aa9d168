"""Generalized band depth (López-Pintado and Romo 2006)."""

from functools import lru_cache

import numpy as np
from scipy.special import comb


def depth_within(points: np.ndarray, weights: np.ndarray, order: int) -> np.ndarray:
    """How central each column of `points` lies among all the columns.

    It is the share of the axis, by `weights`, where the curve is inside the band of j curves,
    averaged over all such bands and summed over j = 2..order.
    """
    count = points.shape[1]
    ranking = points.argsort()
    ranked = np.sort(points)
    rank = np.arange(count)
    tied = ranked[:, 1:] == ranked[:, :-1]
    below, above = rank, rank[::-1]
    if tied.any():
        below, above = _before_ties(tied), _before_ties(tied[:, ::-1])[:, ::-1]
    shares = weights[:, None] * _band_shares(below, above, count, order)
    return np.bincount(ranking.ravel(), shares.ravel(), count) / weights.sum()


def _before_ties(tied: np.ndarray) -> np.ndarray:
    """For each sorted value, the number of values before its run of equals."""
    starts = np.zeros((len(tied), tied.shape[1] + 1), dtype=np.intp)
    starts[:, 1:] = ~tied * np.arange(1, starts.shape[1])
    return np.maximum.accumulate(starts, axis=1)


def _band_shares(below: np.ndarray, above: np.ndarray, count: int, order: int) -> np.ndarray:
    """A band misses a value only when all of its curves are on one side of it."""
    missing = _one_sided_shares(count, order)
    sizes = max(min(order, count) - 1, 1)  # a lone curve has depth 1
    return sizes - missing[below] - missing[above]


@lru_cache(maxsize=64)
def _one_sided_shares(count: int, order: int) -> np.ndarray:
    """The share of the bands that 0, 1... of the curves make alone, summed over their sizes."""
    bands = comb(np.arange(count + 1), np.arange(2, min(order, count) + 1)[:, None])
    return (bands / bands[:, -1:]).sum(axis=0)
