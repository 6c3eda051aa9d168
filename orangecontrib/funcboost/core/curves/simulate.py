"""Simulated curves whose best possible accuracy is known."""

import numpy as np


def brownian_bridges(
    n: int, points: int = 100, seed: int | None = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Simulated curves of two classes, on even steps from 0 to 1.

    Both classes are standard Brownian bridges; class 1 has the mean 2.4 t (1 - t). No classifier
    can be right more often than Phi(2.4 / (2 sqrt 3)) = 75.6% on average.

    Parameters
    ----------
    n : int
        The number of curves.
    points : int, default=100
    seed : int or None, default=0

    Returns
    -------
    curves : array of shape (n, points)
    classes : array of shape (n,)
        0 and 1 in turn.
    """
    t = np.linspace(0, 1, points)
    steps = np.random.default_rng(seed).normal(scale=np.sqrt(t[1]), size=(n, points))
    steps[:, 0] = 0
    walks = steps.cumsum(axis=1)
    classes = np.arange(n) % 2
    return walks - t * walks[:, -1:] + classes[:, None] * 2.4 * t * (1 - t), classes
