"""What a recorder's filters leave in a trace, whatever the heart does."""

from itertools import pairwise

import numpy as np

from .quality import bridged

SAMPLE = 10.0  # seconds: so much is read of any recording
FRAME = 0.2  # seconds: short enough to lie between two beats
EDGES = np.array([12, 22, 32, 42, 48, 64, 95, 145])  # Hz: of a reference band and those above it
WANDER, WAVES = 0.35, (1.0, 10.0)  # Hz


def filter_marks(trace: np.ndarray, rate: float) -> np.ndarray:
    """Ratios of power that high-pass and low-pass filters lower. NaN where the rate has none.

    The first is of the baseline's wander. The others are of the noise between the beats.
    """
    trace, size = bridged(trace[None])[0], round(FRAME * rate)
    marks = np.full(len(EDGES) - 1, np.nan)
    if len(trace) < SAMPLE / 2 * rate or not np.ptp(trace):
        return marks
    hertz, power = _spectrum(trace, rate)
    marks[0] = power[hertz < WANDER].sum() / power[(hertz > WAVES[0]) & (hertz < WAVES[1])].sum()
    frames = np.diff(trace[: len(trace) // size * size].reshape(-1, size))
    hertz, power = _spectrum(frames, rate)
    floor = np.quantile(power, 0.25, axis=0)
    bands = [floor[first:last] for first, last in pairwise(hertz.searchsorted(EDGES))]
    levels = np.array([band.mean() if len(band) else np.nan for band in bands])
    if levels[0] > 0:
        marks[1:] = levels[1:] / levels[0]
    return marks


def _spectrum(values: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    size = values.shape[-1]
    centered = values - values.mean(axis=-1, keepdims=True)
    return np.fft.rfftfreq(size, 1 / rate), abs(np.fft.rfft(centered * np.hanning(size))) ** 2
