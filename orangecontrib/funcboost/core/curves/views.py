"""Views: a channel, a derivative and a window of the grid, turned into coordinates.

Coordinates are float32 arrays with a column for each curve, the layout in which distances, and
minima over reference curves, are fastest.
"""

from dataclasses import dataclass

import numpy as np

from ...saved import Stored
from .grid import derivative, trapezoid_weights

type Rows = np.ndarray | slice

# Values are summed as whole multiples of this, so sums are exact and ties stay ties.
QUANTUM = 2.0**-30
# Derivatives are steep where grid points nearly coincide, and their squares must fit in float32.
STEEPEST = 1e13
# A sample of more values than this saves memory: it is in single precision, and keeps fewer sums.
MANY_VALUES = 15_000_000
# A random view's derivative, and whether it is centred. A centred window tells much the same as
# the next derivative, with less noise.
KINDS = [(0, False), (0, True), (0, True), (1, False), (1, True), (2, False)]


@dataclass(frozen=True)
class View(Stored):
    """The window is `bins` means of `step` points each, from point `start`."""

    channel: int
    order: int
    start: int
    bins: int
    step: int = 1
    centred: bool = False  # the window's own level is ignored

    @property
    def stop(self) -> int:
        return self.start + self.bins * self.step

    @property
    def edges(self) -> slice:
        return slice(self.start, self.stop + 1, self.step)


@dataclass(frozen=True, eq=False)
class Units(Stored):
    """Each channel's level and spread in the training curves, so that units change nothing."""

    level: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, curves: np.ndarray) -> "Units":
        # Medians, because a stray 99999 must not flatten all the other curves.
        some = curves[:: len(curves) // 64 + 1].astype(float)
        level = np.median(np.median(some, axis=2), axis=0)[:, None]
        sizes = np.abs(some - level).mean(axis=2).T
        spread = [np.median(size[size > 0]) if size.any() else 1.0 for size in sizes]
        return cls(level, np.array(spread)[:, None])

    def standardize(self, curves: np.ndarray) -> np.ndarray:
        precision = np.float32 if curves.size > MANY_VALUES else curves.dtype
        standard = np.subtract(curves, self.level, out=np.empty(curves.shape, precision))
        with np.errstate(over="ignore"):
            standard /= self.spread
        return standard.clip(-1e6, 1e6, out=standard)  # squares must fit in float32


class CurveSample:
    """Gapless curves, (rows, channels, points), seen through any view in time ~ its bins."""

    def __init__(self, curves: np.ndarray, grid: np.ndarray, units: Units) -> None:
        self.curves = units.standardize(curves)
        self.size, self.channels, self.points = curves.shape
        self.grid = (grid - grid[0]) / (grid[-1] - grid[0] or 1)
        self._weights = trapezoid_weights(self.grid) * self.points
        self.positions = np.append(0, self._weights.cumsum())
        self._integrals: dict[tuple[int, int], np.ndarray] = {}

    def whole(self, order: int) -> tuple[View, ...]:
        """Every point of every channel."""
        return tuple(View(channel, order, 0, self.points) for channel in range(self.channels))

    def integral(self, channel: int, order: int) -> np.ndarray:
        """The running integral of a derivative at each of `positions`, in quanta."""
        if (channel, order) not in self._integrals:
            terms = derivative(self.curves[:, channel], self.grid, order)
            if order:
                terms.clip(-STEEPEST, STEEPEST, out=terms)
            terms = terms * (self._weights / QUANTUM)
            integral = np.zeros((self.points + 1, self.size))
            np.rint(terms.T, out=integral[1:])
            for above, row in zip(integral, integral[1:], strict=False):
                row += above  # several times faster than cumsum along this axis
            if self.curves.size > MANY_VALUES and len(self._integrals) >= 3:
                del self._integrals[next(iter(self._integrals))]
            self._integrals[channel, order] = integral
        return self._integrals[channel, order]

    def widths(self, view: View) -> np.ndarray:
        edges = self.positions[view.edges]
        return edges[1:] - edges[:-1]

    def means(self, view: View, rows: Rows = slice(None)) -> np.ndarray:
        """The mean of each bin of the view."""
        return self._sums(view, rows, self.widths(view))

    def coordinates(self, view: View, rows: Rows = slice(None)) -> np.ndarray:
        """Columns whose Euclidean distances are the L2 distances of the curves in this view."""
        return self._sums(view, rows, np.sqrt(self.widths(view)))

    def _sums(self, view: View, rows: Rows, divisors: np.ndarray) -> np.ndarray:
        integral = self.integral(view.channel, view.order)[view.edges]
        integral = integral[:, rows] if isinstance(rows, slice) else integral.take(rows, axis=1)
        sums = integral[1:] - integral[:-1]
        if view.centred:
            widths = self.widths(view)
            sums -= (widths / widths.sum())[:, None] * (integral[-1] - integral[0])
        sums = sums.astype(np.float32)
        sums *= (QUANTUM / divisors).astype(np.float32)[:, None]
        return sums

    def joined(self, views: tuple[View, ...], rows: Rows = slice(None)) -> np.ndarray:
        """The coordinates of several views as one."""
        parts = [self.coordinates(view, rows) for view in views]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


def random_view(
    sample: CurveSample, orders: tuple[int, ...], most_bins: int, rng: np.random.Generator
) -> View:
    """A window from 1/16 of the grid to all of it, log-uniform in length."""
    size, place, channel, kind = rng.random(4).tolist()
    length = max(min(2, sample.points), round(sample.points * 16**-size))
    step = -(-length // most_bins)
    bins = length // step
    # The window may overhang and is pushed back in, or the ends would seldom be seen.
    start = int(place * (sample.points + length // 2)) - 3 * length // 4
    start = min(max(start, 0), sample.points - bins * step)
    kinds = [each for each in KINDS if each[0] in orders]
    order, centred = kinds[int(kind * len(kinds))]
    return View(int(channel * sample.channels), order, start, bins, step, centred and bins > 1)
