"""The curve's own points, as linear terms and trees see them."""

from dataclasses import dataclass

import numpy as np

from ....saved import Stored
from ...curves.views import QUANTUM, CurveSample

MOST_BINS = 256  # over all channels
LEAST_BINS = 40  # however many channels share them


@dataclass(frozen=True, eq=False)
class Bins(Stored):
    """Means of neighboring points in one channel, or with `order` 1 the slopes between them."""

    channel: int
    order: int
    edges: np.ndarray

    @classmethod
    def of_each_channel(cls, sample: CurveSample, order: int) -> list["Bins"]:
        step = -(-sample.points // max(MOST_BINS // sample.channels, LEAST_BINS))
        edges = np.append(np.arange(0, sample.points, step), sample.points)
        return [cls(channel, order, edges) for channel in range(sample.channels)]

    def __len__(self) -> int:
        return len(self.edges) - 1 - self.order

    def measure(self, sample: CurveSample) -> np.ndarray:
        """(1, bins, curves), in double precision: spectra differ in their last digits."""
        widths = np.diff(sample.positions[self.edges])[:, None]
        means = np.diff(sample.integral(self.channel, 0)[self.edges], axis=0) * (QUANTUM / widths)
        return (np.diff(means, axis=0) * 2 / (widths[1:] + widths[:-1]) if self.order else means)[
            None
        ]

    def locate(self, sample: CurveSample) -> tuple[int, int, np.ndarray, np.ndarray]:
        """The channel, derivative, starts and stops of `measure`'s values."""
        start, stop = self.edges[: len(self), None], self.edges[1 + self.order :, None]
        return self.channel, self.order, start, stop
