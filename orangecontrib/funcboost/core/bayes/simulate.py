"""A simulated cohort of counts in which the informative features are known."""

from typing import NamedTuple

import numpy as np


class SimulatedCounts(NamedTuple):
    counts: np.ndarray
    labels: np.ndarray  # 0 for the healthy, then 1, 2, ...
    informative: np.ndarray  # True where a disease (row) changes a feature (column)


def simulate_counts(
    healthy: int = 400,
    ill: int = 100,
    diseases: int = 18,
    features: int = 216,
    informative: int = 12,
    effect: float = 0.45,
    total: int = 597,
    seed: int = 0,
) -> SimulatedCounts:
    """Simulate a cohort of counts in which each disease changes a few known features.

    A disease raises half of its features and lowers the other half by as many counts. Patients
    differ among themselves too, so the counts vary more than the Poisson model allows.

    Parameters
    ----------
    healthy, ill : int
        The number of healthy patients, and of patients with each disease.
    diseases, features : int
    informative : int
        How many features each disease changes.
    effect : float
        The change, in the logarithm of a feature's rate.
    total : int
        The sum of each row.
    seed : int

    Returns
    -------
    counts : array of shape (rows, features)
    labels : array of shape (rows,)
        0 for the healthy, then 1, 2 and so on.
    informative : array of shape (diseases, features)
        True where a disease changes a feature.
    """
    rng = np.random.default_rng(seed)
    shares = np.tile(rng.dirichlet(np.full(features, 8.0)), (diseases + 1, 1))
    for profile in shares[1:]:
        up, down = np.array_split(rng.choice(features, informative, replace=False), 2)
        before = profile[up].sum() + profile[down].sum()
        profile[up] *= np.exp(effect)
        profile[down] *= np.exp(-effect)
        profile[np.r_[up, down]] *= before / (profile[up].sum() + profile[down].sum())
    labels = rng.permutation(np.repeat(np.arange(diseases + 1), [healthy] + [ill] * diseases))
    own = shares[labels] * rng.gamma(10, size=(len(labels), features))
    counts = rng.multinomial(total, own / own.sum(axis=1, keepdims=True))
    return SimulatedCounts(counts, labels, shares[1:] != shares[0])
