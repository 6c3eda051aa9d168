"""From the time column of a text trace to its sampling rate and its gaps."""

import numpy as np

from ...signals.beats import RATES
from ..errors import FileError
from .contents import check_length

LAG = 100  # rows over which a clock is compared with an even one
PACKET = 5  # rows that share a time stamp, where it tells when they arrived


def sample_numbers(
    times: np.ndarray, unit: float | None, rate: float | None, file: str
) -> tuple[float, np.ndarray]:
    """The sampling rate, and each row's sample number (-1 where the row has no time)."""
    timed = np.isfinite(times)
    steps = np.diff(times[timed])
    if not len(steps) or (steps < 0).any() or not steps.any():
        raise FileError(f"The times in {file} do not increase. Sort its rows, or split the file.")
    if len(steps) >= PACKET * np.count_nonzero(steps) and timed.all():
        return _from_packets(times, unit, rate, file)
    pause = _pauses(steps)
    if pause is None:
        if rate is None:
            raise FileError(f"The times in {file} are not evenly spaced. Give its sampling rate.")
        return rate, np.arange(len(times))
    step = steps[~pause].mean()
    if unit is None and (steps[~pause] == 1).all():
        if rate is None:
            raise FileError(
                f"The times in {file} may be milliseconds or sample numbers. "
                "Give its sampling rate, or head the column 'time (ms)'."
            )
        unit = 1 / rate
    found = 1 / (step * (unit or _fitting_unit(step)))
    slack = max(0.5, np.ptp(steps[~pause]) / step)  # steps that inexact times may be off by
    if abs(found - round(found)) * len(steps) < found * slack:
        found = round(found)
    counts = np.where(pause, np.round(steps / step), 1)
    check_length(counts.sum(), f"{file}, with its pauses,")
    numbers = np.full(len(times), -1)
    numbers[timed] = np.concatenate([[0], counts.cumsum()])
    return float(found), numbers


def _fitting_unit(step: float) -> float:
    """Possible rates span less than a factor of 1000, so only one unit can fit a sample's step."""
    return next((u for u in (1, 1e-3, 1e-6, 1e-9) if RATES[0] <= 1 / (step * u) <= RATES[1]), 1)


def _from_packets(
    times: np.ndarray, unit: float | None, rate: float | None, file: str
) -> tuple[float, np.ndarray]:
    """Stamps that many rows share show the gaps, but the rate only if they come regularly."""
    ends = np.flatnonzero(np.diff(times, append=np.inf))
    steps = np.diff(times[ends]) / np.diff(ends)
    seconds = times[ends] * (unit := unit or _fitting_unit(float(np.median(steps))))
    if rate is None:
        regular = np.abs(steps / np.median(steps) - 1) < 0.25
        if len(steps) < 5 or regular.mean() < 0.8:
            raise FileError(f"The times in {file} are those of packets. Give its sampling rate.")
        regular[-1] = False  # the last packet may be cut short
        rate = 1 / (unit * np.average(steps[regular], weights=np.diff(ends)[regular]))
        rate = round(rate) if abs(rate - round(rate)) < 0.002 * rate else rate
    lost = np.round(lost_time((seconds - ends / rate)[:-1]) * rate)
    check_length(len(times) + lost.sum(), f"{file}, with its pauses,")
    shifts = np.append(lost, 0).cumsum().astype(int)
    return float(rate), np.arange(len(times)) + shifts.repeat(np.diff(ends, prepend=-1))


def lost_time(lag: np.ndarray) -> np.ndarray:
    """The seconds that are missing before each stamp, from how far the clock is ahead of the data.

    A stamp that merely comes late is followed by punctual ones. After a loss, all stay late.
    """
    least = np.minimum.accumulate(lag[::-1])[::-1]
    jumps = np.diff(least, prepend=least[:1])
    jumps -= np.median(jumps)
    return np.where(jumps > 0.25 + np.quantile(lag - least, 0.95), jumps, 0)


def _pauses(steps: np.ndarray) -> np.ndarray | None:
    """Which steps leave out rows; None if the times are too uneven to tell."""
    long = steps > 2.5 * np.median(steps[steps > 0][:100_000])
    typical = steps[~long].mean()
    pause = steps > 1.6 * typical
    if (steps[:100_000] == 0).mean() < 0.01 and pause.mean() < 0.01:
        return pause
    # Rounded or jittery times stay near an even clock. Lost rows make them drift off it.
    lead = (steps[~long][:100_000] - typical).cumsum()
    allowed = 0.6 * max(typical, np.median(steps[steps > 0][:100_000]))
    if len(lead) > LAG and long.mean() < 0.01 and (lead[LAG:] - lead[:-LAG]).std() < allowed:
        return long
    return None if (steps == 0).mean() > 0.01 or pause.mean() > 0.2 else pause
