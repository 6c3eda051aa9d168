"""What a recorder's filters leave in a trace, whatever the heart does."""

from itertools import pairwise

import numpy as np

from .quality import bridged

STRIP = 10.0  # seconds
FRAME = 0.2  # seconds: short enough to lie between two beats
EDGES = np.array([12, 22, 32, 42, 48, 64, 95, 145])  # Hz: of a reference band and those above it
WANDER, WAVES = 0.35, (1.0, 10.0)  # Hz


def filter_marks(traces: np.ndarray, rate: float) -> np.ndarray:
    """Log ratios of power that high-pass and low-pass filters lower. NaN where the rate has none.

    The first is of the baseline's wander. The others are of the noise between the beats. Each is
    a mean over the strips of all the leads, as one strip's wander is mostly chance.
    """
    marks = np.full(len(EDGES) - 1, np.nan)
    if traces.shape[1] < STRIP / 2 * rate:
        return marks
    strips = np.concatenate(_cut(bridged(traces), min(traces.shape[1], round(STRIP * rate))))
    hertz, power = _spectrum(np.diff(_cut(strips, round(FRAME * rate))), rate)
    floor = np.quantile(power, 0.25, axis=1)
    live = (floor > 0).all(axis=1)
    if not live.any():
        return marks
    bands = [floor[live, first:last] for first, last in pairwise(hertz.searchsorted(EDGES))]
    levels = np.array([np.log(band.mean(axis=1)).mean() if band.size else np.nan for band in bands])
    hertz, power = _spectrum(strips[live], rate)
    wander, waves = power[:, hertz < WANDER], power[:, (hertz > WAVES[0]) & (hertz < WAVES[1])]
    return np.r_[np.log(wander.sum(axis=1) / waves.sum(axis=1)).mean(), levels[1:] - levels[0]]


def _cut(traces: np.ndarray, size: int) -> np.ndarray:
    """(traces, pieces, size)."""
    return traces[:, : traces.shape[1] // size * size].reshape(len(traces), -1, size)


def _spectrum(values: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    size = values.shape[-1]
    centered = values - values.mean(axis=-1, keepdims=True)
    return np.fft.rfftfreq(size, 1 / rate), abs(np.fft.rfft(centered * np.hanning(size))) ** 2
