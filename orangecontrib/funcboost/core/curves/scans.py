"""A window that slides along the curves, and its shape at each place."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import ceil

import numpy as np

from ...saved import State, Stored
from .views import QUANTUM, STEEPEST, CurveSample, Rows, View

BINS = 9
# The derivative, and what is ignored: nothing, the window's level, or its level and its size.
KINDS = [(0, "raw"), (0, "scaled"), (1, "scaled"), (0, "centred"), (1, "raw"), (2, "scaled")]
GOLDEN = (5**0.5 - 1) / 2
SHORT_BIAS = 1.3  # above 1, short windows are drawn more often
MOST_PLACES = 320


@dataclass(frozen=True)
class Scan(Stored):
    """`view` is the window at its first place, half off the curve, which is level there."""

    view: View
    scaled: bool
    places: int
    stride: int  # points from one place to the next: half a bin, or whole bins

    VERSION = 2

    @classmethod
    def upgrade(cls, state: State, version: int) -> State:
        step = state["view"].step
        return state | {"stride": step if step <= 3 else step // 2}

    @property
    def _grain(self) -> int:
        """Every bin of every window starts at a multiple of so many points."""
        return min(self.stride, self.view.step)

    def extent(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first point that the window covers at these places, and the one after the last."""
        start = self.view.start + places * self.stride
        return start, start + (self.view.bins + self.view.order) * self.view.step

    def windows(self, sample: CurveSample, rows: Rows) -> np.ndarray:
        """(bins + 2, places, curves): the bins, their energy and a one, for one product."""
        view, series = self.view, self._series(sample, rows)
        down, across = series.strides
        size = view.bins, self.places, series.shape[1]
        strides = view.step // self._grain * down, self.stride // self._grain * down, across
        taps = np.ndarray(size, series.dtype, series, strides=strides)
        windows = np.empty((view.bins + 2, *size[1:]), dtype=np.float32)
        shape = windows[:-2]
        shape[:] = taps
        if view.centred:
            shape -= shape.sum(axis=0) / view.bins
        np.einsum("ijk,ijk->jk", shape, shape, out=windows[-2])
        windows[-1] = 1
        return windows

    def _series(self, sample: CurveSample, rows: Rows) -> np.ndarray:
        """The bin means, or their derivative, at every grain: a column for each curve."""
        view, lag = self.view, self.view.step // self._grain
        length = (self.places - 1) * self.stride + (view.bins + view.order - 1) * view.step
        first = view.start + np.arange(0, length + 1, self._grain)
        first = np.minimum(np.maximum(first, 0), sample.points - view.step)
        last = first + view.step
        integral = sample.integral(view.channel, 0)[:, rows]
        widths = (sample.positions[last] - sample.positions[first])[:, None]
        series = integral[last]
        series -= integral[first]
        series *= QUANTUM / widths
        for _ in range(view.order):
            widths = (widths[lag:] + widths[:-lag]) / 2
            series = series[lag:] - series[:-lag]
            series *= view.step / widths
        if widths.min() < 1e-2:  # wider bins cannot get there, and are spared the pass
            series.clip(-STEEPEST, STEEPEST, out=series)
        return series.astype(np.float32, order="C")


def rescale(windows: np.ndarray, floor: float) -> None:
    """Bring windows to one size. `floor` joins their energy, so that flat noise is not blown up."""
    shrink = 1 / (windows[-2] + floor)
    windows[-2] *= shrink
    windows[:-2] *= np.sqrt(shrink, out=shrink)


def _stride(step: int, points: int) -> int:
    """Half a bin, or whole bins where a window would have so many places that it is slow."""
    if step > 3 and points <= step // 2 * MOST_PLACES:
        return step // 2
    return step * ceil(points / step / MOST_PLACES)


def spread_scans(
    sample: CurveSample, count: int, rng: np.random.Generator, most_bins: int = BINS
) -> Iterator[Scan]:
    """Every kind and channel in turn, at lengths spread evenly on a logarithmic scale."""
    offset = rng.random()
    for number in range(count):
        turn, channel = divmod(number, sample.channels)
        order, form = KINDS[(turn + channel) % len(KINDS)]
        order = min(order, sample.points - 1)
        bins = min(most_bins, sample.points - order)
        longest = sample.points // (bins + order)
        size = ((offset + turn * GOLDEN + channel / sample.channels) % 1) ** SHORT_BIAS
        step = min(longest, int((sample.points / (bins + order) + 1) ** size))
        stride = _stride(step, sample.points)
        step -= step % min(stride, step)
        span = (bins + order) * step
        overhang = span // 2 // stride * stride
        places = -(-(sample.points - span + 2 * overhang) // stride) + 1
        view = View(channel, order, -overhang, bins, step, centred=form != "raw")
        yield Scan(view, form == "scaled", places, stride)
