"""The terms that a fitted model adds up."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ....saved import State, Stored
from ...curves.anchors import Anchors
from ...curves.views import CurveSample
from ..terms import WindowTerms
from .columns import ColumnAnchors


class Summand(Protocol):
    """Some of a model's terms. For `contrasts`, see `Booster`."""

    def scores(self, sample: CurveSample, extra: np.ndarray) -> np.ndarray:
        """(outputs, curves)."""

    def scaled(self, factors: np.ndarray) -> "Summand":
        """The same with each output's scores multiplied by its factor."""

    def window_terms(
        self, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray
    ) -> Iterator[WindowTerms]:
        """The parts of the scores that come from the curve."""

    def add_column_terms(
        self, parts: np.ndarray, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray
    ) -> None:
        """Add the rest to `parts`, which is (curves, columns)."""


@dataclass(frozen=True)
class Sum:
    """A whole model, or the part of one that has a single kind of term."""

    terms: list[Summand]
    intercepts: np.ndarray

    def __add__(self, other: "Sum") -> "Sum":
        return Sum(self.terms + other.terms, self.intercepts + other.intercepts)

    def __mul__(self, factors: np.ndarray) -> "Sum":
        terms = [each.scaled(factors) for each in self.terms] if factors.any() else []
        return Sum(terms, self.intercepts * factors)


@dataclass(frozen=True, eq=False)
class Terms(Stored):
    """Slopes on the standardized measures of one view or column."""

    anchors: Anchors | ColumnAnchors
    centre: np.ndarray
    scale: np.ndarray
    slopes: np.ndarray  # (outputs, measures, anchors)
    level: np.ndarray  # the mean of each squashed measure in training
    # So that a wild curve cannot outvote all other terms, measures are clipped at so many standard
    # deviations or, with None, squashed by tanh.
    limit: float | None = None

    VERSION = 2

    @classmethod
    def upgrade(cls, state: State, version: int) -> State:
        return state | {"limit": 4, "level": np.zeros_like(state["centre"])}

    def features(self, sample: CurveSample, extra: np.ndarray) -> np.ndarray:
        values = measure(self.anchors, sample, extra)
        values -= self.centre
        values *= self.scale
        values[np.isnan(values)] = 0
        values = values.clip(-self.limit, self.limit) if self.limit else np.tanh(values)
        return values - self.level

    def scores(self, sample: CurveSample, extra: np.ndarray) -> np.ndarray:
        slopes = self.slopes.reshape(len(self.slopes), -1)
        return slopes @ self.features(sample, extra).reshape(slopes.shape[1], sample.size)

    def scaled(self, factors: np.ndarray) -> "Terms":
        return replace(self, slopes=(self.slopes.T * factors).T.astype(self.slopes.dtype))

    def window_terms(
        self, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray
    ) -> Iterator[WindowTerms]:
        if not isinstance(self.anchors, ColumnAnchors):
            slopes = np.tensordot(self.slopes, contrasts, axes=(0, 0))
            yield WindowTerms(*self.anchors.locate(sample), slopes * self.features(sample, extra))

    def add_column_terms(
        self, parts: np.ndarray, sample: CurveSample, extra: np.ndarray, contrasts: np.ndarray
    ) -> None:
        if isinstance(self.anchors, ColumnAnchors):
            parts[:, self.anchors.column] += (self.scores(sample, extra) * contrasts).sum(axis=0)


def measure(anchors: Anchors | ColumnAnchors, sample: CurveSample, extra: np.ndarray) -> np.ndarray:
    return anchors.measure(extra) if isinstance(anchors, ColumnAnchors) else anchors.measure(sample)


def standardize(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Standardize along the last axis, in place, and return the centres and scales.

    A missing value becomes 0, and so does a measure that varies by rounding alone.
    """
    missing = np.isnan(values)
    values[missing] = 0
    known = np.maximum(values.shape[-1] - missing.sum(axis=-1, keepdims=True), 1)
    centre = (values.sum(axis=-1, keepdims=True) / known).astype(values.dtype)
    values -= centre
    values[missing] = 0
    spread = np.sqrt(np.einsum("...i,...i", values, values)[..., None] / known)
    varies = spread > 1e-5 * np.abs(centre) + 1e-8
    scale = (varies / np.where(varies, spread, 1)).astype(values.dtype)
    values *= scale
    return centre, scale
