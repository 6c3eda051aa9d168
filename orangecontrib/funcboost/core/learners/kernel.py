"""Kernel neighbors (Ferraty and Vieu 2006)."""

from dataclasses import dataclass

import numpy as np

from ..curves.distances import STRANGER, blocks, leave_out, squared_distances
from ..curves.views import CurveSample, Rows, View
from ..parameters import parameter
from ..rows import LabelledRows
from .rule import ReferenceRule, RoundRules, Rule, ViewLearner
from .search import SearchingLearner, brier

BANDWIDTHS = 2 ** np.arange(0, -7.5, -0.5)  # widest first, so that a tie takes the smoother


@dataclass(eq=False)
class KernelRule(ReferenceRule):
    """The kernel's width is `bandwidth` times `unit`, or times the distance to a neighbor."""

    neighbor: int | None
    bandwidth: float = 1.0
    unit: float = 1.0

    def from_distances(self, squared: np.ndarray) -> np.ndarray:
        return self.votes(self.exponents(squared), self.bandwidth)

    def exponents(self, squared: np.ndarray) -> np.ndarray:
        """The kernel's logarithm at bandwidth 1. Overwrites `squared`."""
        unit = np.float32(self.unit**2)
        if self.neighbor:
            rank = min(self.neighbor, len(squared)) - 1
            unit = np.maximum(np.partition(squared, rank, axis=0)[rank], 1e-6 * unit)
        squared -= squared.min(axis=0)  # or a far curve would give 0/0
        with np.errstate(over="ignore"):
            squared *= -0.5 / unit
        return squared

    def votes(self, exponents: np.ndarray, bandwidth: float) -> np.ndarray:
        votes = (self.weights @ _kernel_matrix(exponents, bandwidth)).astype(float)
        return votes / votes.sum(axis=0)

    def probabilities(self, sample: CurveSample, rows: Rows = slice(None)) -> np.ndarray:
        return self.scores(sample, rows)


@dataclass(eq=False, repr=False)
class KernelNeighbors(SearchingLearner):
    """Training curves vote for their class, with a Gaussian weight of their distance.

    Parameters
    ----------
    derivative : {"auto", 0, 1, 2}, default="auto"
        What is compared. "auto" chooses by leaving out one patient at a time.
    bandwidth : float, optional
        As a multiple of the typical distance between curves. By default it is searched for.
    local : bool, default=False
        Whether the bandwidth is a multiple of each curve's distance to a neighbor instead.
    neighbor : int, default=5
        The rank of that neighbor.
    grid : array of shape (points,), optional
        Where the points lie on their axis. By default they are evenly spaced.

    Attributes
    ----------
    classes_ : array
        The classes, in the order of the columns of `predict_proba`.
    derivative_ : int
    bandwidth_ : float

    Examples
    --------
    >>> from orangecontrib.funcboost.core import KernelNeighbors, brownian_bridges
    >>> X, y = brownian_bridges(200)
    >>> model = KernelNeighbors().fit(X[:150], y[:150])
    >>> model.predict_proba(X[150:]).shape
    (50, 2)
    """

    bandwidth: float | None = parameter(
        None,
        "Bandwidth",
        low=0.001,
        high=100.0,
        hint="As a multiple of the typical distance between curves, or of that to the neighbor.",
    )
    local: bool = parameter(False, "Scale the bandwidth by the distance to a neighbor")
    neighbor: int = parameter(5, "Rank of that neighbor", low=1, high=1000)

    def _rule(
        self, sample: CurveSample, views: tuple[View, ...], labelled: LabelledRows
    ) -> KernelRule:
        references, weights = (
            sample.joined(views, labelled.rows),
            _by_class(labelled.weights, labelled),
        )
        neighbor = self.neighbor if self.local else None
        return KernelRule(views, references, weights, labelled.patients, neighbor)

    def in_view(
        self,
        sample: CurveSample,
        views: tuple[View, ...],
        labelled: LabelledRows,
        rng: np.random.Generator,
    ) -> ViewLearner:
        rule = self._rule(sample, views, labelled)
        squared = squared_distances(rule.references, rule.references)
        rule.unit = _typical(squared[:: len(squared) // 4 + 1])
        leave_out(squared, labelled.patients, labelled.patients)
        # No search: the width is drawn near the gap between neighbors, and judged with the view.
        gap = 1 if self.local else min(1, _typical(squared.min(axis=0)) / rule.unit)
        rule.bandwidth = self.bandwidth or gap * 2 ** rng.uniform(-2, 0.5)
        kernel = _kernel_matrix(rule.exponents(squared), rule.bandwidth)

        def fit(weights: np.ndarray) -> RoundRules:
            by_class = _by_class(weights, labelled)
            votes = by_class.reshape(-1, len(labelled)) @ kernel
            return RoundRules(
                votes.reshape(by_class.shape), lambda run: rule.weighted(by_class[run])
            )

        return fit

    def tuned_rule(
        self,
        sample: CurveSample,
        views: tuple[View, ...],
        labelled: LabelledRows,
        probes: LabelledRows,
    ) -> tuple[Rule, np.ndarray]:
        rule = self._rule(sample, views, labelled)
        some = rule.references[:, :: len(labelled) // 100 + 1]
        rule.unit = _typical(squared_distances(some, some)[np.triu_indices(some.shape[1], 1)])
        ladder = [self.bandwidth] if self.bandwidth else BANDWIDTHS * (4 if self.local else 1)
        curves = sample.joined(views, probes.rows)
        probabilities = np.empty((len(ladder), labelled.n_classes, len(probes)))
        for block in blocks(len(probes), len(labelled)):
            squared = squared_distances(rule.references, curves[:, block])
            exponents = rule.exponents(
                leave_out(squared, labelled.patients, probes.patients[block])
            )
            probabilities[..., block] = [rule.votes(exponents, bandwidth) for bandwidth in ladder]
        best = brier(probabilities, probes).round(6).argmin()
        rule.bandwidth = float(ladder[best])
        return rule, probabilities[best]

    @property
    def bandwidth_(self) -> float:
        assert isinstance(self.rule_, KernelRule)
        return self.rule_.bandwidth

    def summary(self) -> dict[str, str]:
        unit = f"distance to neighbor {self.neighbor}" if self.local else "typical distance"
        return super().summary() | {"Bandwidth": f"{self.bandwidth_:.2g} × the {unit}"}


def _kernel_matrix(exponents: np.ndarray, bandwidth: float) -> np.ndarray:
    # Cut off before exp: subnormal numbers are a hundred times slower.
    kernel = np.maximum(exponents, np.float32(-50 * bandwidth**2))
    kernel *= np.float32(bandwidth**-2)
    return np.exp(kernel, out=kernel)


def _by_class(weights: np.ndarray, labelled: LabelledRows) -> np.ndarray:
    """Each row's weight in its own class. The floor keeps a vote within single precision."""
    relative = np.maximum(weights / weights.max(axis=-1, keepdims=True), 1e-15) * (weights > 0)
    return labelled.members * relative[..., None, :].astype(np.float32)


def _typical(squared: np.ndarray) -> float:
    """The median distance, duplicates and left-out pairs aside."""
    apart = np.sort(squared[(squared > 1e-24) & (squared < STRANGER)])
    return float(np.sqrt(apart[len(apart) // 2])) if len(apart) else 1.0
