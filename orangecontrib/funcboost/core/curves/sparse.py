"""Principal components of curves seen at a few places each (PACE; Yao, Müller and Wang 2005).

The mean and the covariance are splines, fitted by maximum likelihood (James, Hastie and Sugar
2000). Unlike a smoothed table of products, that needs no curve to span the whole axis.
"""

from dataclasses import dataclass

import numpy as np

from ...saved import Stored
from ..inputs import Progress, no_progress
from .bases import bspline_basis, principal_components

_SPLINES = (4, 5, 6, 8, 11, 15, 20)  # the sizes of basis that are tried
_ITERATIONS = 200


@dataclass(frozen=True, eq=False)
class SparseComponents(Stored):
    """A curve is `mean` plus normal scores times `functions`, and is observed with noise."""

    mean: np.ndarray
    functions: np.ndarray  # a row each, orthonormal along the axis
    variances: np.ndarray  # of the scores
    noise: float  # its variance

    @classmethod
    def of(
        cls, curves: np.ndarray, grid: np.ndarray, progress: Progress = no_progress
    ) -> "SparseComponents":
        """From rows with NaN where they were not observed. AIC chooses the number of splines."""
        level, spread = np.nanmean(curves), np.nanstd(curves)
        if not spread:
            raise ValueError("Principal components need curves that differ from each other.")
        fits: list[tuple] = []
        for count in sorted({min(count, len(grid)) for count in _SPLINES}):
            progress(len(fits) / len(_SPLINES))
            basis = bspline_basis(grid, count)
            likelihood, *fit = _fit_splines((curves - level) / spread, basis)
            fits.append((likelihood - count * (count + 3) / 2, basis, *fit))
            best = max(fits, key=lambda fit: fit[0])
            if not any(best is fit for fit in fits[-2:]):
                break
        _, basis, mean, covariance, noise = best
        factors = spread * np.linalg.cholesky(covariance).T @ basis
        functions, variances = principal_components(factors, grid)
        return cls(level + spread * mean @ basis, functions, variances, noise * spread**2)

    def scores(self, curves: np.ndarray) -> np.ndarray:
        """Their expectations, given what was observed. An empty curve has none."""
        seen, deviations = ~np.isnan(curves), np.sqrt(self.variances)
        scaled = self.functions * deviations[:, None]
        precision = _gram_matrices(seen, scaled) + self.noise * np.eye(len(scaled))
        observed = np.nan_to_num(curves - self.mean) @ scaled.T
        scores = np.linalg.solve(precision, observed[..., None])[..., 0] * deviations
        return np.where(seen.any(axis=1, keepdims=True), scores, np.nan)

    def complete(self, curves: np.ndarray) -> np.ndarray:
        return self.mean + self.scores(curves) @ self.functions


def _gram_matrices(seen: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """For each curve, the inner products of the functions over the points where it was seen."""
    return np.tensordot(seen.astype(float), np.einsum("ip,jp->pij", basis, basis), 1)


def _fit_splines(
    curves: np.ndarray, basis: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray, float]:
    """By EM: the log likelihood, the coefficients' mean and covariance, and the noise."""
    seen, values, identity = ~np.isnan(curves), np.nan_to_num(curves), np.eye(len(basis))
    grams, observed, total = _gram_matrices(seen, basis), values @ basis.T, seen.sum()
    mean, covariance, noise, likelihood = np.zeros(len(basis)), identity, 0.5, -np.inf
    for _ in range(_ITERATIONS):
        inverse = np.linalg.inv(covariance)
        posterior = np.linalg.inv(grams / noise + inverse)
        shifts = np.einsum("nij,nj->ni", posterior, observed - grams @ mean) / noise
        expected = mean + shifts
        squares = ((values - expected @ basis) ** 2 * seen).sum()
        volume = (np.linalg.slogdet(covariance)[1] - np.linalg.slogdet(posterior)[1]).sum()
        misfit = squares / noise + (shifts @ inverse * shifts).sum()
        before, likelihood = likelihood, -(total * np.log(noise) + volume + misfit) / 2
        if likelihood - before < 1e-4 * len(curves):
            break
        mean = expected.mean(axis=0)
        scatter = (expected - mean).T @ (expected - mean) / len(curves)
        covariance = scatter + posterior.mean(axis=0) + 1e-9 * identity
        noise = max((squares + (grams * posterior).sum()) / total, 1e-6)
    return likelihood, mean, covariance, noise
