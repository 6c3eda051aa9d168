"""The curve's own points, as linear terms and trees see them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....saved import Stored
from ...curves.views import QUANTUM, CurveSample
from ..terms import WindowTerms

MOST_BINS = 256  # over all channels
LEAST_BINS = 40  # however many channels share them


@dataclass(frozen=True, eq=False)
class Bins(Stored):
    """Means of neighboring points in one channel, or with `order` 1 the slopes between them."""

    channel: int
    order: int
    edges: np.ndarray
    normalized: bool  # each curve to a mean of 0 and a spread of 1, which removes light scatter

    @classmethod
    def of_each_channel(
        cls, sample: CurveSample, order: int, normalized: bool = False
    ) -> list["Bins"]:
        step = -(-sample.points // max(MOST_BINS // sample.channels, LEAST_BINS))
        edges = np.append(np.arange(0, sample.points, step), sample.points)
        return [cls(channel, order, edges, normalized) for channel in range(sample.channels)]

    def measure(self, sample: CurveSample) -> np.ndarray:
        """(bins, curves), in double precision: spectra may differ in their last digits."""
        widths = np.diff(sample.positions[self.edges])[:, None]
        means = np.diff(sample.integral(self.channel, 0)[self.edges], axis=0) * (QUANTUM / widths)
        if self.normalized:
            means = (means - means.mean(axis=0)) / (means.std(axis=0) + 1e-6)
        return np.diff(means, axis=0) * 2 / (widths[1:] + widths[:-1]) if self.order else means


def measure_bins(channels: list[Bins], sample: CurveSample) -> np.ndarray:
    return np.concatenate([bins.measure(sample) for bins in channels])


def locate_bins(channels: list[Bins], amounts: np.ndarray) -> Iterator[WindowTerms]:
    """`amounts` has a row for each of `measure_bins`."""
    for bins, own in zip(channels, np.split(amounts, len(channels)), strict=True):
        start, stop = bins.edges[: len(own), None], bins.edges[1 + bins.order :, None]
        yield WindowTerms(bins.channel, bins.order, start, stop, own)
