"""From the time column of a text trace to its sampling rate and its gaps."""

import numpy as np
import pandas as pd

from ...signals.beats import RATES
from ..errors import FileError
from .contents import check_length

DAY = 86_400
LAG = 100  # rows over which a clock is compared with an even one


def clock_seconds(cells: np.ndarray, file: str) -> np.ndarray:
    """Times written as ISO dates, or as `1:02.004` with or without another kind of date."""
    text = pd.Series(cells).str.replace(",", ".")
    moments = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    if moments.notna().any():
        seconds = (moments - moments.min()).dt.total_seconds().to_numpy()
    else:
        parts = text.str.extract(r"(?:(\d+):)?(\d+):(\d+(?:\.\d*)?)(?![\d:])").astype(float)
        seconds = parts.fillna({0: 0}).to_numpy() @ [3600, 60, 1]
        timed = np.isfinite(seconds)
        seconds[timed] += DAY * (np.diff(seconds[timed], prepend=0) < -DAY / 2).cumsum()
    if len(unread := text[np.isnan(seconds) & (text != "")]):
        raise FileError(
            f"The times in {file}, such as '{unread.iloc[0][:40]}', cannot be read. "
            "Give them in seconds."
        )
    return seconds


def timing(
    times: np.ndarray, unit: float | None, rate: float | None, file: str
) -> tuple[float, np.ndarray]:
    """The sampling rate, and each row's sample number (-1 where the row has no time)."""
    timed = np.isfinite(times)
    steps = np.diff(times[timed])
    if not len(steps) or (steps < 0).any() or not steps.any():
        raise FileError(f"The times in {file} do not increase. Sort its rows, or split the file.")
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
    # Possible rates span less than a factor of 1000, so only one unit can fit.
    fitting = (u for u in (1, 1e-3, 1e-6, 1e-9) if RATES[0] <= 1 / (step * u) <= RATES[1])
    found = 1 / (step * (unit or next(fitting, 1)))
    slack = max(0.5, np.ptp(steps[~pause]) / step)  # steps that inexact times may be off by
    if abs(found - round(found)) * len(steps) < found * slack:
        found = round(found)
    counts = np.where(pause, np.round(steps / step), 1)
    check_length(counts.sum(), f"{file}, with its pauses,")
    places = np.full(len(times), -1)
    places[timed] = np.concatenate([[0], counts.cumsum()])
    return float(found), places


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
