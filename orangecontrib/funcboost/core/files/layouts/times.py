"""Dates, times of day and durations as places on a grid."""

import re
from datetime import datetime, timedelta

import numpy as np

from ..errors import FileError

Points = dict[int, float]  # the position of a name in its list, to its grid value

_SECONDS = {
    r"ms|msec": 0.001,
    r"s|sec(ond)?s?": 1,
    r"min(ute)?s?": 60,
    r"h|hrs?|hours?": 3600,
    r"d|days?": 86_400,
    r"wks?|weeks?": 604_800,
    r"mo|months?": 2_629_800,
    r"yrs?|years?": 31_557_600,
}
_ISO_DATE = re.compile(r"\d{4}-(0[1-9]|1[0-2])|\d{4}-\d\d-\d\d([ T][\d:.]+Z?)?")
_LOCAL_DATE = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d\d|\d{4})( \d\d?:[\d:]+)?")
_CLOCK = re.compile(r"(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?(?: ?([ap])m)?", re.IGNORECASE)


def seconds_in(unit: str) -> float | None:
    return next((size for word, size in _SECONDS.items() if re.fullmatch(word, unit.lower())), None)


def moments(names: list[str]) -> Points:
    """Dates as days since the first, or else times of day as hours."""
    days = {}
    for place, name in enumerate(_with_iso_dates(names)):
        if _ISO_DATE.fullmatch(name):
            try:
                moment = datetime.fromisoformat(name.removesuffix("Z") + "-01" * (len(name) == 7))
            except ValueError:
                raise FileError(f"{names[place]} is no date. Correct it.") from None
            days[place] = moment
    first = min(days.values(), default=datetime.min)
    return {place: (day - first) / timedelta(days=1) for place, day in days.items()} or _hours(
        names
    )


def _with_iso_dates(names: list[str]) -> list[str]:
    dates = [match for name in names if (match := _LOCAL_DATE.fullmatch(name))]
    day_first = any(date[2] == "." or int(date[1]) > 12 for date in dates)
    if len(dates) > 1 and not (day_first or any(int(date[3]) > 12 for date in dates)):
        raise FileError(
            f"In the date {dates[0][0]}, day and month cannot be told apart. "
            "Write the grid as numbers, or as dates like 2024-01-31."
        )
    iso = {}
    for date in dates if len(dates) > 1 else ():
        day, month = date.group(1, 3) if day_first else date.group(3, 1)
        time = re.sub(r" (?=\d:)", " 0", date[5] or "")
        iso[date[0]] = f"{('20' + date[4])[-4:]}-{month:0>2}-{day:0>2}{time}"
    return [iso.get(name, name) for name in names]


def _hours(names: list[str]) -> Points:
    hours = {}
    for place, name in enumerate(names):
        if clock := _CLOCK.fullmatch(name):
            hour = float(clock[1]) % 12 + 12 * (clock[4] in "pP") if clock[4] else float(clock[1])
            hours[place] = hour + int(clock[2]) / 60 + float(clock[3] or 0) / 3600
    overnight = np.unwrap(list(hours.values()), period=24)
    if max(hours.values(), default=0) < 24 and (np.diff(overnight) > 0).all():
        return dict(zip(hours, overnight.tolist(), strict=True))
    return hours
