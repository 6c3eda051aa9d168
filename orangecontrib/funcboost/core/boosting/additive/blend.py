"""How much each kind of term counts, as held-out curves decide."""

from itertools import count
from typing import Protocol

import numpy as np
from scipy.optimize import Bounds, minimize

from ...inputs import Progress, no_progress
from .sums import Sum
from .targets import Targets

# The log likelihood that it takes to move a whole share from its expected value. It grows with
# the curves, since an even mean of good kinds is hard to beat and a rare diagnosis misleads.
LEAST_CAUTION, CAUTION_PER_CURVE = 4, 0.003
MANY_CURVES = 20  # for each patient
STEPS = 40
LEAST_WEIGHT = 1e-3  # of the first kind, so that useless scores still keep their order


class Fit(Protocol):
    """One kind of term, fitted to all curves and without each fold."""

    @property
    def name(self) -> str: ...

    @property
    def expected_share(self) -> float:
        """Before any curve is seen, and relative to the other kinds."""

    @property
    def scores(self) -> np.ndarray:
        """Each curve's, from the model that did not learn from it."""

    def model(self, fold: int | None) -> Sum:
        """Without this fold; with None, from all curves."""


def blend(
    scores: np.ndarray, expected: np.ndarray, targets: Targets, progress: Progress = no_progress
) -> tuple[np.ndarray, np.ndarray]:
    """A factor for each kind's `scores`, and its share of their spread: (kinds, groups, 1) each.

    They minimise the loss, with a penalty on shares that stray from the `expected` ones.
    """
    kinds, groups = len(scores), len(targets.weights)
    caution = max(LEAST_CAUTION, CAUTION_PER_CURVE * len(targets) * targets.curves_per_patient**0.5)
    expected = (expected / expected.sum())[:, None, None]
    baseline, dispersion = targets.baseline(), targets.dispersion(scores)
    scores = scores - targets.mean(scores)
    spreads = np.sqrt([targets.by_group(targets.mean(each**2)) for each in scores]) + 1e-9
    scores /= spreads
    # Each group's loss is divided by its curvature, so that rare and common diagnoses settle alike.
    variance = targets.by_group(targets.mean((targets.values - targets.mean(targets.values)) ** 2))
    scale = 1 / (len(targets) * variance / dispersion + 1)

    def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
        weights = point[: kinds * groups].reshape(kinds, groups, 1)
        total = baseline + point[kinds * groups :, None] + (weights * scores).sum(axis=0)
        shares = weights / weights.sum(axis=0)
        strayed = shares - expected
        loss = (targets.loss(total) * targets.weights).sum(axis=1, keepdims=True) / dispersion
        loss += caution * (strayed**2).sum(axis=0) / 2
        pull = targets.pull(total) / dispersion
        along = [targets.by_group(np.einsum("ij,ij->i", pull, each)[:, None]) for each in scores]
        slopes = caution * (strayed - (strayed * shares).sum(axis=0)) / weights.sum(axis=0) - along
        return (loss * scale).sum(), np.append(slopes * scale, -pull.sum(axis=1) * scale[:, 0])

    steps = count()
    start = np.append(np.repeat(expected, groups), np.zeros(len(baseline)))
    lowest = np.repeat([LEAST_WEIGHT, 0, -np.inf], [groups, (kinds - 1) * groups, len(baseline)])
    best = minimize(
        objective,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(lowest),
        callback=lambda _: progress(next(steps) / STEPS),
        options={"maxiter": STEPS},
    )
    weights = best.x[: kinds * groups].reshape(kinds, groups, 1)
    factors = weights / spreads
    if targets.curves_per_patient > MANY_CURVES:
        # One odd patient would shrink the scores until no rare class is ever the likeliest. So only
        # mix here, and leave the scale to the calibration, which shrinks the class shares too.
        factors /= factors.sum(axis=0, where=expected > 0)  # the kinds whose scores are log odds
    return factors, weights / weights.sum(axis=0)
