"""The exponential families, one for each column.

The log-likelihood ratio of mean `a` to mean `b`, at the value x, is `x * weight - offset`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

type Formula = Callable[[np.ndarray, np.ndarray], np.ndarray]

FAMILIES = POISSON, NORMAL, BERNOULLI = "poisson", "normal", "bernoulli"
WEIGHTS: dict[str, Formula] = {
    POISSON: lambda a, b: np.log(a / b),
    NORMAL: lambda a, b: a - b,
    BERNOULLI: lambda a, b: np.log(a * (1 - b) / (b * (1 - a))),
}
OFFSETS: dict[str, Formula] = {
    POISSON: lambda a, b: a - b,
    NORMAL: lambda a, b: (a - b) * (a + b) / 2,
    BERNOULLI: lambda a, b: np.log((1 - b) / (1 - a)),
}


@dataclass(frozen=True)
class Likelihood:
    """Applies to each column, along the last axis, the formulas of its family."""

    columns: Mapping[str, np.ndarray]  # a mask for each family that occurs

    @classmethod
    def of(cls, families: np.ndarray) -> "Likelihood":
        return cls({name: families == name for name in FAMILIES if name in families})

    def take(self, columns: np.ndarray) -> "Likelihood":
        return Likelihood({name: mask[columns] for name, mask in self.columns.items()})

    def weight(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self._apply(WEIGHTS, a, b)

    def offset(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        return self._apply(OFFSETS, a, b)

    def _apply(self, formulas: dict[str, Formula], a: np.ndarray, b: np.ndarray) -> np.ndarray:
        if len(self.columns) == 1:
            return formulas[next(iter(self.columns))](a, b)
        result = np.empty(np.broadcast_shapes(a.shape, b.shape))
        for name, mask in self.columns.items():
            result[..., mask] = formulas[name](a[..., mask], b[..., mask])
        return result
