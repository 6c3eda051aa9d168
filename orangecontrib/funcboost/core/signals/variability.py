"""Standard heart-rate variability, from normal-to-normal (NN) intervals."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from .arrays import running_median
from .beats import Beats, common_length, stretches_of

VARIABILITY = {  # each measure's unit
    "mean NN": "ms",
    "SDNN": "ms",
    "RMSSD": "ms",
    "pNN50": "%",
    "SD1": "ms",
    "SD2": "ms",
    "VLF": "ms²",
    "LF": "ms²",
    "HF": "ms²",
    "LF/HF": "",
    "DFA alpha1": "",
    "abnormal intervals": "%",
}
SHORTEST = 25.0  # seconds: one cycle of the slowest wave of LF
DEVIATION = 0.2  # an interval this far from those around it is not of the sinus rhythm
FEWEST_PAIRS = 5
BANDS = {"VLF": (0.0033, 0.04), "LF": (0.04, 0.15), "HF": (0.15, 0.4)}  # Hz
SEGMENT, RESAMPLED = 300.0, 4.0  # seconds at most, and Hz, of the series that gives one spectrum
BOXES = np.arange(4, 17)  # beats: the scales of the short-term fluctuation exponent


def normal_intervals(beats: Beats) -> np.ndarray:
    """Seconds from each beat to the next; NaN at a gap, a pause and around a premature beat.

    Parameters
    ----------
    beats : Beats
        From `find_beats` or a recording's ``beats()``.
    """
    intervals = beats.intervals
    known = np.flatnonzero(beats.linked)
    if len(known):
        ratios = intervals[known] / running_median(intervals[known], 11)
        after_premature = known[ratios < 1 - DEVIATION] + 1
        intervals[known[abs(ratios - 1) > DEVIATION]] = np.nan
        intervals[after_premature[after_premature < len(intervals)]] = np.nan
    return intervals


def common_span(durations: ArrayLike) -> float:
    """The seconds over which to measure all of a cohort's recordings alike.

    Parameters
    ----------
    durations : array-like
        Of the recordings, in seconds.
    """
    seconds = np.asarray(durations, dtype=float)
    long_enough = seconds[seconds >= SHORTEST]
    return common_length(long_enough) if len(long_enough) else SHORTEST


def variability(beats: Beats, span: float | None = None) -> dict[str, float]:
    """Heart-rate variability of the normal-to-normal intervals.

    Parameters
    ----------
    beats : Beats
        From `find_beats` or a recording's ``beats()``.
    span : float, optional
        Variability grows with the time over which it is measured, so a cohort's recordings need
        one span, in seconds. A longer recording gives the mean over stretches of that length
        that cover it. By default the span is the whole recording.

    Returns
    -------
    dict
        Mean NN, SDNN, RMSSD, SD1 and SD2 in ms; pNN50 and abnormal intervals in percent; VLF, LF
        and HF in ms²; LF/HF and DFA alpha1. What cannot be measured is NaN, and so is everything
        in under 25 seconds or under half of `span`.
    """
    span = span or beats.duration
    rows = []
    if beats.duration >= max(SHORTEST, span / 2):
        normal, times = 1000 * normal_intervals(beats), beats.times[1:]
        span = min(span, beats.duration)
        for first, last in times.searchsorted(stretches_of(beats.duration, span) + [0, 1e-6]):
            intervals, linked = normal[first:last], beats.linked[first:last]
            if np.isfinite(np.diff(intervals)).sum() >= FEWEST_PAIRS:
                row = _time_domain(intervals) | _band_powers(times[first:last], intervals, span)
                row["DFA alpha1"] = _fluctuation_exponent(intervals)
                row["abnormal intervals"] = 100 * np.isnan(intervals[linked]).mean()
                rows.append(row)
    return {name: _mean([row.get(name, np.nan) for row in rows]) for name in VARIABILITY}


def _mean(values: list[float]) -> float:
    known = [value for value in values if np.isfinite(value)]
    return float(np.mean(known)) if known else np.nan


def _time_domain(intervals: np.ndarray) -> dict[str, float]:
    pairs = np.isfinite(np.diff(intervals))
    before, after = intervals[:-1][pairs], intervals[1:][pairs]
    changes = after - before
    return {
        "mean NN": np.nanmean(intervals),
        "SDNN": np.nanstd(intervals, ddof=1),
        "RMSSD": np.sqrt(np.mean(changes**2)),
        "pNN50": 100 * np.mean(abs(changes).round(6) > 50),
        "SD1": changes.std(ddof=1) / np.sqrt(2),
        "SD2": (after + before).std(ddof=1) / np.sqrt(2),
    }


def _band_powers(times: np.ndarray, intervals: np.ndarray, span: float) -> dict[str, float]:
    """From the mean spectrum of half-overlapping segments that hold mostly normal intervals."""
    from scipy.interpolate import CubicSpline
    from scipy.signal import periodogram

    normal = np.isfinite(intervals)
    grid = np.arange(times[0], times[-1], 1 / RESAMPLED)
    # A spline follows the breathing, which straight lines would damp, but it swings in gaps.
    series = np.interp(grid, times[normal], intervals[normal])
    following = times.searchsorted(grid, "right")
    measured = normal[following - 1] & normal[following]
    series[measured] = CubicSpline(times[normal], intervals[normal])(grid[measured])
    size = min(len(grid), round(np.clip(span / 2, 2 * SHORTEST, SEGMENT) * RESAMPLED))
    starts = np.linspace(0, len(grid) - size, round(2 * len(grid) / size) - 1).astype(int)
    starts = starts[sliding_window_view(measured, size)[starts].mean(axis=1) >= 0.5]
    if not len(starts):
        return {}
    segments = sliding_window_view(series, size)[starts]
    frequencies, density = periodogram(segments, RESAMPLED, "hann", nfft=4 * size)
    power = density.mean(axis=0) * frequencies[1]
    bands = {
        name: power[(frequencies >= low) & (frequencies < high)].sum()
        for name, (low, high) in BANDS.items()
        if name != "VLF" or span >= 0.9 * SEGMENT
    }
    return bands | {"LF/HF": bands["LF"] / bands["HF"] if bands["HF"] > 1e-9 else np.nan}


def _fluctuation_exponent(intervals: np.ndarray) -> float:
    """Detrended fluctuation analysis (Peng et al. 1995) over boxes of 4 to 16 beats."""
    normal = intervals[np.isfinite(intervals)]
    if len(normal) < 2 * BOXES[-1] or np.ptp(normal) < 1e-6:
        return np.nan
    walk = np.cumsum(normal - normal.mean())
    fluctuations = []
    for size in BOXES:
        boxes = walk[: len(walk) // size * size].reshape(-1, size)
        line = np.linalg.qr(np.vander(np.arange(size), 2))[0]
        fluctuations.append(np.sqrt(np.mean((boxes - boxes @ line @ line.T) ** 2)))
    return np.polyfit(np.log(BOXES), np.log(np.maximum(fluctuations, 1e-9)), 1)[0]
