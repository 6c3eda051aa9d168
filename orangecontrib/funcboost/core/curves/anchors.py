"""Anchors: stretches of training curves, and four distances from any curve to each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...saved import Stored
from .scans import Scan, rescale
from .views import CurveSample

REACHES = (0.03, 0.1, 0.2)  # how far a pattern may move, as shares of the grid
MEASURES = ("in place", "nearby", "anywhere", "how often")
BLOCK = 2**14  # windows whose distances stay in the processor's cache
FLOOR = 0.1  # of the typical energy of a window
MATCHING = (0.02, 0.25)  # the share of all windows that count as matches, from and to


@dataclass(frozen=True, eq=False)
class Anchors(Stored):
    scan: Scan
    floor: float  # for `rescale`; 0 where windows keep their size
    shapes: np.ndarray  # a row each; its product with a window is their squared distance - `close`
    close: np.ndarray  # the squared distance under which a window counts as a match
    nearby: np.ndarray  # the places within reach, a column each; the middle one is the anchor's own

    @classmethod
    def cut(
        cls, scan: Scan, sample: CurveSample, rows: np.ndarray, rng: np.random.Generator
    ) -> "Anchors":
        """One from each of these rows, at a random place."""
        windows, floor = scan.windows(sample, rows), 0.0
        if scan.scaled:
            energies = np.sort(windows[-2].sum(axis=0)) / scan.places
            floor = float(FLOOR * energies[len(rows) // 2] + 1e-12)
            rescale(windows, floor)
        each = np.arange(len(rows))
        places = (rng.random(len(rows)) * scan.places).astype(int)
        shapes = windows[:, places, each].T[:, [*range(scan.view.bins), -1, -2]]
        shapes[:, :-2] *= -2
        some = windows.reshape(len(windows), -1)
        squared = np.sort(shapes @ some[:, :: some.shape[1] // 400 | 1])
        close = squared[each, (rng.uniform(*MATCHING, len(rows)) * squared.shape[1]).astype(int)]
        close = close * np.float32(1.001) + np.float32(1e-5) * shapes[:, -1]
        shapes[:, -1] -= close
        share = REACHES[int(rng.random() * len(REACHES))]
        reach = max(1, round(share * sample.points / scan.stride))
        nearby = places + np.arange(-reach, reach + 1)[:, None]
        nearby = np.minimum(np.maximum(nearby, 0), scan.places - 1)
        return cls(scan, floor, shapes, close, nearby)

    def __len__(self) -> int:
        return len(self.shapes)

    def __getitem__(self, which: np.ndarray) -> "Anchors":
        parts = self.shapes[which], self.close[which], self.nearby[:, which]
        return Anchors(self.scan, self.floor, *parts)

    def _gaps(self, sample: CurveSample) -> Iterator[tuple[slice, np.ndarray]]:
        """For a few curves at a time, (places, anchors, curves) squared distances less `close`."""
        width = max(64, BLOCK // self.scan.places)
        width = -(-sample.size // max(1, round(sample.size / width))) or 1
        for start in range(0, sample.size, width):
            block = slice(start, start + width)
            windows = self.scan.windows(sample, block)
            if self.floor:
                rescale(windows, self.floor)
            yield block, self.shapes @ windows.swapaxes(0, 1)

    def measure(self, sample: CurveSample) -> np.ndarray:
        """(measures, anchors, curves)."""
        measures = np.empty((len(MEASURES), len(self), sample.size), dtype=np.float32)
        counter = np.min_scalar_type(self.scan.places)
        each = np.arange(len(self))
        for block, gaps in self._gaps(sample):
            nearby = gaps[self.nearby, each]
            measures[0, :, block] = nearby[len(nearby) // 2]
            measures[1, :, block] = nearby.min(axis=0)
            measures[2, :, block] = gaps.min(axis=0)
            measures[3, :, block] = (gaps < 0).view(np.uint8).sum(axis=0, dtype=counter)
        measures[:3] += self.close[:, None]
        return np.sqrt(np.abs(measures, out=measures), out=measures)

    def matches(self, sample: CurveSample) -> np.ndarray:
        """The place that each of `measure`'s values comes from: that of the best match."""
        places = np.empty((len(MEASURES), len(self), sample.size), dtype=int)
        each = np.arange(len(self))
        places[0] = self.nearby[len(self.nearby) // 2, :, None]
        for block, gaps in self._gaps(sample):
            places[1, :, block] = self.nearby[gaps[self.nearby, each].argmin(axis=0), each[:, None]]
            places[2:, :, block] = gaps.argmin(axis=0)
        return places
