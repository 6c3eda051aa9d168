"""A window that slides along the curves, and its shape at each place."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ....saved import Stored
from ...curves.views import QUANTUM, Rows, Sample, View

BINS = 9
# The derivative, and what is ignored: nothing, the window's level, or its level and its size.
KINDS = [(0, "raw"), (0, "scaled"), (1, "scaled"), (0, "centred"), (1, "raw"), (2, "scaled")]
GOLDEN = (5**0.5 - 1) / 2
SHORT_BIAS = 1.3  # above 1, short windows are drawn more often
FLOOR = 0.1  # of the typical energy of a window


@dataclass(frozen=True)
class Scan(Stored):
    """`view` is the window at its first place, half off the curve, which is level there."""

    view: View
    form: str
    places: int
    floor: float = 0.0  # added to a scaled window's energy, so that flat noise is not blown up

    @property
    def stride(self) -> int:
        return _stride(self.view.step)

    def extent(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first point that the window covers at these places, and the one after the last."""
        start = self.view.start + places * self.stride
        return start, start + (self.view.bins + self.view.order) * self.view.step

    def series(self, sample: Sample, rows: Rows) -> np.ndarray:
        """The bin means, or their derivative, at every stride: a column for each curve."""
        view, lag = self.view, self.view.step // self.stride
        count = self.places + (view.bins + view.order - 1) * lag
        first = np.arange(view.start, view.start + count * self.stride, self.stride)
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
        if widths.min() < 1e-2:  # steep where grid points nearly coincide; squares must fit float32
            series.clip(-1e13, 1e13, out=series)
        return series.astype(np.float32, order="C")

    def windows(self, series: np.ndarray) -> np.ndarray:
        """(bins + 2, places, curves): the bins, their energy and a one, for one product."""
        bins, (down, across) = self.view.bins, series.strides
        lag = self.view.step // self.stride
        size = bins, self.places, series.shape[1]
        taps = np.ndarray(size, series.dtype, series, strides=(lag * down, down, across))
        windows = np.empty((bins + 2, *taps.shape[1:]), dtype=np.float32)
        shape, energy = windows[:bins], windows[bins]
        if self.form == "raw":
            shape[:] = taps
        else:
            np.subtract(taps, taps.sum(axis=0) / bins, out=shape)
        np.einsum("ijk,ijk->jk", shape, shape, out=energy)
        if self.floor:
            shrink = 1 / (energy + self.floor)
            energy *= shrink
            shape *= np.sqrt(shrink, out=shrink)
        windows[-1] = 1
        return windows

    def fitted(self, series: np.ndarray) -> "Scan":
        if self.form != "scaled":
            return self
        energies = np.sort(self.windows(series)[-2].sum(axis=0)) / self.places
        return replace(self, floor=float(FLOOR * energies[len(energies) // 2] + 1e-12))


def _stride(step: int) -> int:
    """Half a bin, but a whole one for short bins, whose many places take most of the time."""
    return step if step <= 3 else step // 2


def spread_scans(sample: Sample, count: int, rng: np.random.Generator) -> Iterator[Scan]:
    """Every kind and channel in turn, at lengths spread evenly on a logarithmic scale."""
    offset = rng.random()
    channels = rng.permutation(sample.channels)
    for number in range(count):
        order, form = KINDS[number % len(KINDS)]
        order = min(order, sample.points - 1)
        bins = min(BINS, sample.points - order)
        longest = sample.points // (bins + order)
        size = ((offset + number * GOLDEN) % 1) ** SHORT_BIAS
        step = min(longest, int((sample.points / (bins + order) + 1) ** size))
        step -= step % _stride(step)
        span = (bins + order) * step
        stride = _stride(step)
        overhang = span // 2 // stride * stride
        places = -(-(sample.points - span + 2 * overhang) // stride) + 1
        channel = int(channels[(number + number // len(KINDS)) % sample.channels])
        yield Scan(View(channel, order, -overhang, bins, step), form, places)
