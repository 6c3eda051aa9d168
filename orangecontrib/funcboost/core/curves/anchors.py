"""Anchors: stretches of training curves, and how closely any curve matches each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...saved import State, Stored
from .scans import Scan, rescale
from .views import CurveSample

REACHES = (0.03, 0.1, 0.2)  # how far a pattern may move, as shares of the grid
# Distances, the first three of them least ones; then how far matches fall short of `close`, summed.
MEASURES = ("in place", "nearby", "anywhere", "farthest", "matches nearby", "matches anywhere")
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
    measures: tuple[str, ...]

    VERSION = 2

    @classmethod
    def upgrade(cls, state: State, version: int) -> State:
        return state | {"measures": ("in place", "nearby", "anywhere", "count of matches")}

    @classmethod
    def cut(
        cls,
        scan: Scan,
        sample: CurveSample,
        rows: np.ndarray,
        rng: np.random.Generator,
        measures: tuple[str, ...] = MEASURES,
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
        return cls(scan, floor, shapes, close, nearby, measures)

    def __len__(self) -> int:
        return len(self.shapes)

    def __getitem__(self, which: np.ndarray) -> "Anchors":
        return replace(
            self, shapes=self.shapes[which], close=self.close[which], nearby=self.nearby[:, which]
        )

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
        values = np.empty((len(self.measures), len(self), sample.size), dtype=np.float32)
        each, close = np.arange(len(self)), self.close[:, None]
        for block, gaps in self._gaps(sample):
            nearby = gaps[self.nearby, each]
            found = {
                "in place": nearby[len(nearby) // 2] + close,
                "nearby": nearby.min(axis=0) + close,
                "anywhere": gaps.min(axis=0) + close,
                "farthest": gaps.max(axis=0) + close,
            }
            if "count of matches" in self.measures:
                found["count of matches"] = (gaps < 0).sum(axis=0)
            zeros = np.zeros_like(gaps[0])  # several times faster in `minimum` than a scalar
            found["matches nearby"] = np.minimum(nearby, zeros, out=nearby).sum(axis=0)
            found["matches anywhere"] = np.minimum(gaps, zeros, out=gaps).sum(axis=0)
            values[..., block] = [found[name] for name in self.measures]
        return np.sqrt(np.abs(values, out=values), out=values)

    def locate(self, sample: CurveSample) -> tuple[int, int, np.ndarray, np.ndarray]:
        """The channel, derivative, starts and stops of the matches behind `measure`'s values."""
        places = np.empty((len(self.measures), len(self), sample.size), dtype=int)
        each = np.arange(len(self))
        for block, gaps in self._gaps(sample):
            nearby = self.nearby[gaps[self.nearby, each].argmin(axis=0), each[:, None]]
            found = {
                "in place": self.nearby[len(self.nearby) // 2, :, None],
                "nearby": nearby,
                "matches nearby": nearby,
                "farthest": gaps.argmax(axis=0),
            }
            best = gaps.argmin(axis=0)
            for row, name in zip(places, self.measures, strict=True):
                row[:, block] = found.get(name, best)
        view = self.scan.view
        return view.channel, view.order, *self.scan.extent(places)


def hide_own_match(distances: np.ndarray, sources: np.ndarray) -> None:
    """No new curve matches an anchor exactly, so its own curve takes the next smallest distance."""
    each = np.arange(len(sources))
    distances[:, each, sources] = np.inf
    distances[:, each, sources] = distances.min(axis=-1)
