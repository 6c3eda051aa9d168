"""The exact time, height and shape of each QRS complex."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .arrays import squares
from .qrs import low_pass

# Complexes are redrawn on one grid whatever the recorder's rate, so that letters do not betray it.
STEP = 0.004
NEAR = 15  # steps: the peak lies this near the burst, and the complex this near its peak
GRID = STEP * np.arange(-2 * NEAR - 1, 2 * NEAR + 2)
CUTOFF, REACH = 40.0, 0.05  # Hz and seconds: the filter that removes mains hum


class Complexes(NamedTuple):
    times: np.ndarray
    amplitudes: np.ndarray
    likeness: np.ndarray  # correlation with the most similar of its four neighbors, as in bigeminy
    kinship: np.ndarray  # the same of the two next to it
    flanks: np.ndarray  # correlation of those two with each other
    step: np.ndarray  # from 0 where it falls as steeply as it rises, to 1 where it only does one


def windows(signal: np.ndarray, centers: np.ndarray, half: int) -> np.ndarray:
    """The samples around each center. Past its ends the signal keeps its last value."""
    if len(centers) and centers.min() >= half and centers.max() < len(signal) - half:
        return sliding_window_view(signal, 2 * half + 1)[centers - half]
    return signal.take(centers[:, None] + np.arange(-half, half + 1), mode="clip")


def redraw(signal: np.ndarray, rate: float, samples: np.ndarray, drift: np.ndarray) -> np.ndarray:
    """Each complex on `GRID`, free of hum and of the baseline."""
    matrix = interpolator(rate, GRID[0], STEP, len(GRID))
    raw = windows(signal, samples, len(matrix) // 2)
    shapes = raw @ matrix
    shapes -= drift[:, None] * GRID
    shapes -= (shapes[:, :1] + shapes[:, -1:]) / 2
    shapes[_man_made(raw) | _spikes(raw, shapes) | _hum(shapes)] = 0
    return shapes


def uprightness(shapes: np.ndarray) -> np.ndarray:
    """From -1 for a complex that only points down to 1 for one that only points up."""
    middle = shapes[:, NEAR + 1 : -NEAR - 1]
    top, bottom = middle.max(axis=1), middle.min(axis=1)
    return (top + bottom) / (abs(top) + abs(bottom) + 1e-300)


def measure(shapes: np.ndarray, times: np.ndarray) -> Complexes:
    """Move each time to its complex's peak, which for most of `shapes` points up."""
    rows = np.arange(len(shapes))
    middle = shapes[:, NEAR + 1 : -NEAR - 1]
    top, bottom = middle.argmax(axis=1), middle.argmin(axis=1)
    # An extra beat of the other polarity has no upward peak worth the name.
    peak = np.where(-middle[rows, bottom] > 4 * middle[rows, top], bottom, top) + NEAR + 1
    around = shapes.take((len(GRID) * rows + peak)[:, None] + np.arange(-NEAR - 1, NEAR + 2))
    inner = around[:, 1:-1]
    tips = np.array([np.full_like(rows, NEAR), inner.argmax(axis=1), inner.argmin(axis=1)]) + 1
    shift, value = _vertex(*(around[rows, tips + side] for side in (-1, 0, 1)))
    # Slopes rather than values: slow noise is smooth, and any two of its bumps look alike.
    slopes = around[:, 2:] - around[:, :-2]
    rise, fall = slopes.max(axis=1), -slopes.min(axis=1)
    slopes /= np.sqrt(squares(slopes))[:, None] + 1e-300
    adjacent, apart = _correlations(slopes, 1), _correlations(slopes, 2)
    kinship = np.maximum(adjacent[1:], adjacent[:-1])
    return Complexes(
        times + GRID[peak] + STEP * shift[0],
        value[1] - value[2],
        np.maximum(kinship, np.maximum(apart[2:], apart[:-2])),
        kinship,
        apart[1:-1],
        abs(rise - fall) / (np.maximum(rise, fall) + 1e-300),
    )


def complexes_near(
    signal: np.ndarray, rate: float, times: np.ndarray, models: np.ndarray
) -> Complexes:
    """The complexes at about `times`, measured with the polarity of those at `models`."""
    samples = np.round(np.concatenate([times, models[:: 1 + len(models) // 50]]) * rate).astype(int)
    shapes = np.nan_to_num(redraw(signal, rate, samples, np.zeros(len(samples))))
    polarity = 1 if uprightness(shapes).sum() >= 0 else -1
    return measure(polarity * shapes[: len(times)], samples[: len(times)] / rate)


@lru_cache(16)
def interpolator(rate: float, first: float, step: float, points: int) -> np.ndarray:
    """The matrix that filters `windows` and resamples them to an even grid, given in seconds."""
    grid = first + step * np.arange(points)
    half = int((abs(grid).max() + REACH) * rate)
    lags = np.arange(-half, half + 1)[:, None] / rate - grid
    return low_pass(lags, min(CUTOFF, 0.4 * rate), REACH)


def _man_made(raw: np.ndarray) -> np.ndarray:
    """Which windows hold only a dead lead's flickering last bit, or a calibration pulse."""
    flicker = (raw[:, 1:] != raw[:, :-1]).sum(axis=1) < 5
    ordered = np.sort(raw[:, :: max(1, raw.shape[1] // 32)], axis=1)
    low, high = ordered[:, :1], ordered[:, -1:]
    between = np.count_nonzero(abs(2 * ordered - low - high) < 0.8 * (high - low), axis=1)
    lopsided = ordered[:, -6] - ordered[:, 5] < 0.8 * (high - low)[:, 0]
    return flicker | ((between <= 2) & ~lopsided)


def _spikes(raw: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """Which hold one wild sample and little else. A pacemaker's spike has a wide complex too."""
    height = abs(shapes).max(axis=1)
    spikes = height**2 > 0.18 * squares(shapes)
    if spikes.any():
        spikes[spikes] = abs(np.diff(raw[spikes], 2)).max(axis=1) > 2.5 * height[spikes]
    return spikes


def _hum(shapes: np.ndarray) -> np.ndarray:
    """Which hold little but what the filter leaves of mains hum: they change faster than 40 Hz."""
    spread = squares(shapes) - shapes.sum(axis=1) ** 2 / len(GRID)
    return squares(shapes[:, 1:] - shapes[:, :-1]) > spread


def _vertex(left: np.ndarray, at: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Place and value of the tip of the parabola through three points, if the middle is a tip."""
    tip = (at - left) * (at - right) >= 0
    bend = 2 * (2 * at - left - right)
    shift = np.divide(right - left, bend, out=np.zeros_like(at), where=tip & (bend != 0))
    return shift, at + shift * (right - left) / 4


def _correlations(slopes: np.ndarray, lag: int) -> np.ndarray:
    """Of the rows `lag` apart, with zeros for the pairs that reach past either end."""
    pairs = np.zeros(len(slopes) + lag)
    pairs[lag : len(slopes)] = np.einsum("ij,ij->i", slopes[lag:], slopes[:-lag])
    return pairs
