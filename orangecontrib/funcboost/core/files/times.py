"""Dates, times of day and durations as numbers."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from .errors import FileError

HOUR, DAY = 3600, 86_400
_SECONDS = {
    r"ns": 1e-9,
    r"[uµμ]s": 1e-6,
    r"ms|msecs?|milli(s|seconds?)?": 0.001,
    r"s|sec(ond)?s?|sek(unden)?": 1,
    r"min(ute)?s?": 60,
    r"h|hrs?|hours?": HOUR,
    r"d|days?": DAY,
    r"wks?|weeks?": 7 * DAY,
    r"mo|months?": 2_629_800,
    r"yrs?|years?": 31_557_600,
}
_CLOCK = r"(\d+):(\d\d)(?::(\d\d))?([.,]\d+)?(?: ?([AaPp])[Mm])?"
_LOCAL_DATE = r"(\d\d?)([./-])(\d\d?)[./-](\d{4}|\d\d)"
DATE = re.compile(rf"\d{{4}}-(0[1-9]|1[0-2])(-\d\d([ T]\d.*)?)?|{_LOCAL_DATE}(,? {_CLOCK})?")
MOMENT = re.compile(rf"{DATE.pattern}|\[?{_CLOCK}( [\d/]+)?\]?")


def seconds_in(unit: str) -> float | None:
    return next((size for word, size in _SECONDS.items() if re.fullmatch(word, unit.lower())), None)


def clock_seconds(cells: Sequence[str] | np.ndarray) -> np.ndarray:
    """Dates as seconds since the earliest, or times as seconds that count on past midnight.

    `1:30` is hours and minutes, and `1:30.5` minutes and seconds. Any other cell gives NaN.
    """
    text = pd.Series(cells, dtype=object)
    if text[:100].str.match(r"\d{4}-\d\d").any():
        dates = pd.to_datetime(
            text.str.replace(",", "."), format="ISO8601", utc=True, errors="coerce"
        )
        return (dates - dates.min()).dt.total_seconds().to_numpy()
    clock = text.str.extract(_CLOCK)
    first, second, third = clock[[0, 1, 2]].astype(float).to_numpy().T
    if clock[3].notna().any() and np.isnan(third).all():
        first, second, third = 0 * first, first, second  # no hours, and NaN stays NaN
    half = clock[4].astype(str).str.lower().map({"a": 0, "p": 12}).to_numpy(float)
    hours = np.where(np.isnan(half), first, first % 12 + half)
    fraction = clock[3].fillna("0").astype(str).str.replace(",", ".").to_numpy(float)
    seconds = hours * HOUR + second * 60 + np.nan_to_num(third) + fraction
    if text[:100].str.match(_LOCAL_DATE).any():
        seconds = _days(text) * DAY + np.nan_to_num(seconds)
        return seconds - np.nanmin(seconds)
    timed = np.isfinite(seconds)
    overnight = np.unwrap(seconds[timed], period=DAY)
    if (seconds[timed] < DAY).all() and (np.diff(overnight) >= 0).all():
        seconds[timed] = overnight
    return seconds


def _days(text: pd.Series) -> np.ndarray:
    """Of dates such as 31.01.2024 and 1/31/24."""
    parts = text.str.extract(f"^{_LOCAL_DATE}")
    day, month, year = (parts[column].astype(float) for column in (0, 2, 3))
    if not ((parts[1] == ".") | (day > 12)).any():
        if (month > 12).any() or (day.nunique() == 1 and text.str.contains(":").any()):
            day, month = month, day
        elif not (month.nunique() == 1 and text.str.contains(":").any()):
            raise FileError(
                f"In the date {text[day.first_valid_index()]}, day and month cannot be told "
                "apart. Write numbers, or dates like 2024-01-31."
            )
    parts = pd.DataFrame({"year": year.where(year > 99, year + 2000), "month": month, "day": day})
    dates = pd.to_datetime(parts, errors="coerce")
    return (dates - dates.min()).dt.days.to_numpy(float)
