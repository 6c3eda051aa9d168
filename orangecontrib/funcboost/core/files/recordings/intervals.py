"""A column of numbers as a list of RR intervals."""

import re

import numpy as np

from ...signals.beats import INTERVALS, find_beats
from ..errors import FileError
from ..sequences import is_whole, known
from ..times import seconds_in
from .timing import lost_time

USUAL = (0.05, 2.5)  # seconds. A mouse's are read too, so that the verdict can name the limit.
SAMPLES = r"samples?( ?(no|number|index|#))?"
TICKS = r"1/([1-9]\d*) ?s(ec)?"  # as Bluetooth chest straps count, in 1/1024 s


def stated_seconds(unit: str, rate: float | None, file: str) -> float | None:
    """The seconds in the unit of a list of beats; None if it states none."""
    if ticks := re.fullmatch(TICKS, unit):
        return 1 / int(ticks[1])
    if not re.fullmatch(SAMPLES, unit.lower()):
        return seconds_in(unit)
    if not rate:
        raise FileError(f"The beats in {file} are counted in samples. Give its sampling rate.")
    return 1 / rate


def interval_seconds(values: np.ndarray, file: str, unit: float | None = None) -> np.ndarray:
    if not unit or _unit(values * unit) != 1:  # a heading may say seconds over milliseconds
        unit = _unit(values)
    if unit is None:
        raise FileError(f"The RR intervals in {file} are neither seconds nor milliseconds.")
    return np.where(np.isfinite(values), values * unit, np.nan)


def with_gaps(intervals: np.ndarray, times: np.ndarray | None) -> np.ndarray:
    """The list with a gap wherever a cell is empty, or the clock beside it jumps."""
    filled = np.flatnonzero(np.isfinite(intervals))
    if 2 * len(filled) > len(intervals):  # or else a row is a sample, and empty between beats
        filled = np.arange(filled[0], filled[-1] + 1)
    intervals = intervals[filled]
    if times is None or len(filled) < 3 or np.isnan(times := times[filled]).any():
        return intervals
    usual = np.nanmedian(intervals)
    step = np.median(np.diff(times))
    if step <= 0:  # a stamp for several beats
        step = np.ptp(times) / len(times) or usual
    seconds = times * 1000.0 ** np.round(np.log10(usual / step) / 3)
    ends = np.nan_to_num(intervals).cumsum()
    # The clock may give each interval's end, or its start.
    lags = seconds - ends, seconds - np.append(0, ends[:-1])
    lost = lost_time(min(lags, key=lambda lag: np.median(np.abs(np.diff(lag)))))
    gaps = np.flatnonzero(lost)
    return np.insert(intervals, gaps, np.where(lost[gaps] > INTERVALS[1], lost[gaps], np.nan))


def intervals_between(
    times: np.ndarray, unit: float | None, rate: float | None, file: str
) -> np.ndarray:
    """From the times of beats."""
    steps = np.diff(known(times))
    if unit is None and rate and len(steps) and is_whole(steps) and _unit(steps / rate) == 1:
        unit = 1 / rate
    if not len(steps) or (steps <= 0).any() or not np.ptp(steps) or not _unit(steps * (unit or 1)):
        raise FileError(f"{file} holds no ECG: it has only times, which are not those of beats.")
    # Below this, sample numbers at the usual rates are as plausible as milliseconds.
    if unit is None and is_whole(steps) and np.median(steps) < 600:
        raise FileError(
            f"The beat times in {file} may be milliseconds or sample numbers. Give its sampling "
            "rate, which is 1000 Hz for milliseconds."
        )
    return steps * unit if unit else interval_seconds(steps, file)


def looks_like_intervals(values: np.ndarray) -> bool:
    """A converter's raw counts can lie where milliseconds do, but they draw heartbeats."""
    unit = _unit(values)
    if unit is None or np.nanmedian(values) * unit < 0.2 or (values < 0).mean() > 0.01:
        return False
    values = values[np.isfinite(values)][:100_000]
    # Extra beats put spikes into an RR list too, but a trace's peaks are several samples wide.
    rises = values[6:] - values[:-6]
    smooth = rises[1:] @ rises[:-1] > 0.3 * (rises @ rises)
    return not (smooth and any(find_beats(values, r).usable_share > 0.5 for r in (128, 300, 1000)))


def _unit(values: np.ndarray) -> float | None:
    usual = np.median(finite) if len(finite := values[np.isfinite(values)]) else 0
    return next((unit for unit in (1.0, 1e-3) if USUAL[0] <= usual * unit <= USUAL[1]), None)
