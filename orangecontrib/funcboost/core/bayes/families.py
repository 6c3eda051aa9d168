"""The exponential families.

The log-likelihood ratio of mean `a` to mean `b`, at the value x, is `x * weight - offset`.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Family(NamedTuple):
    weight: Callable[[np.ndarray, np.ndarray], np.ndarray]
    offset: Callable[[np.ndarray, np.ndarray], np.ndarray]


FAMILIES = {
    "poisson": Family(lambda a, b: np.log(a / b), lambda a, b: a - b),
    "normal": Family(lambda a, b: a - b, lambda a, b: (a - b) * (a + b) / 2),
    "bernoulli": Family(
        lambda a, b: np.log(a * (1 - b) / (b * (1 - a))), lambda a, b: np.log((1 - b) / (1 - a))
    ),
}
