"""How well each point of the curves, taken alone, tells the classes apart."""

import numpy as np

from ..curves.grid import derivative
from ..curves.views import CurveSample
from ..rows import LabelledRows

ROWS = 300


def separation(sample: CurveSample, labelled: LabelledRows) -> np.ndarray:
    """(channels, derivatives, points): the share of variance that lies between the classes.

    It is that of the values or of their deviations, whichever is more: classes may differ in
    spread alone.
    """
    some = labelled.at_most(ROWS, np.random.default_rng(0))
    weights = some.weights / some.weights.sum()
    totals = (some.members * weights / np.sqrt(some.shares + 1e-30)[:, None]).T
    curves = sample.curves[some.rows]
    shares = np.zeros((sample.channels, 3, sample.points), dtype=np.float32)
    for order in range(3):
        for channel in range(sample.channels):
            values = derivative(curves[:, channel], sample.grid, order).T
            share = shares[channel, order]
            for _ in range(2):
                values = values - (values @ weights)[:, None]
                between = ((values @ totals) ** 2).sum(axis=1)
                np.maximum(share, between / (values**2 @ weights + 1e-18), out=share)
                values = np.abs(values)
    return shares
