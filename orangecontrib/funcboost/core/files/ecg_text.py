"""ECG traces and lists of RR intervals in text files and workbooks."""

import re
from functools import partial

import numpy as np
import pandas as pd

from ..ecg.beats import RATES, find_beats
from ..inputs import Progress
from .cells import NUMBER, is_number, name_key, plain
from .ecg_leads import MILLIVOLTS, Channel, check_length, lead_rank, named_channel
from .source import FileError
from .table import TableFile

SECONDS = {"s": 1.0, "sec": 1.0, "second": 1.0, "ms": 1e-3, "msec": 1e-3, "millisecond": 1e-3}
SECONDS |= {"us": 1e-6, "μs": 1e-6, "ns": 1e-9, "min": 60.0}
_TIME = r"t|.*\b(time|timestamp|datetime|tiempo|zeit|время)\b.*|sec(ond)?s?|ms"
_COUNTER = r"(sample|index|n|no|#) ?(#|no|number|index)?"
_RATE = rf"(?:sampl\w* (?:rate|freq\w*)|^fs)(?:\W*hz)?\W+?({NUMBER})"
_RR = r"(?<![a-z])(r-?r[is]?|ibi|nni?|intervals?)(?![a-z])"


def text_contents(
    table: TableFile, lead: str | int | None, rate: float | None, progress: Progress
) -> list[Channel] | np.ndarray:
    """The channels of a trace, or the intervals (in seconds) of an RR list."""
    file, skip = table.path.name, table.header_rows
    if len(table.rows) <= skip:
        raise FileError(f"{file} holds no ECG: it has no rows of numbers.")
    names, units = zip(*(_heading(table, column) for column in range(table.width)), strict=True)
    numeric = [column for column in range(table.width) if table.holds_numbers(column, skip)]
    clock = _clock_column(table, names, numeric)
    signals = [c for c in numeric if c != clock and not _counts_rows(table, names[c], c)]
    stated_unit = _stated(table, r"units?\W+(\w+)")
    stated_rate = _stated(table, _RATE)

    def read(column: int) -> np.ndarray:
        check_length(table.source.lines - skip - 1, file)
        return table.read([column], skip=skip, progress=progress, keep_gaps=True)[0][:, 0]

    def channels(its_rate: float, places: np.ndarray | None = None) -> list[Channel]:
        def load(column: int) -> np.ndarray:
            return read(column) if places is None else _spread(read(column), places)

        return [
            Channel(names[c], units[c] or stated_unit, its_rate, partial(load, c)) for c in signals
        ]

    ranks = {lead_rank(names[column], units[column]) for column in signals}
    if not ranks & {0, 1}:
        if named := [column for column in signals if re.search(_RR, name_key(names[column]))]:
            return _intervals(read(named[0]), file)
        if len(signals) == 1 and ranks == {2}:
            untimed = clock is None and rate is None and not stated_rate
            summed = clock is not None and _sums_up(table, clock, signals[0])
            hinted = untimed or summed or re.search(_RR, file.lower())
            if hinted and _looks_like_intervals(values := read(signals[0])):
                return _intervals(values, file)
    if ranks <= {None} and (lead is None or not named_channel(channels(np.nan), lead)):
        return channels(np.nan)  # no ECG, which the caller says
    if clock is not None:
        times, unit = (
            (read(clock), units[clock] or names[clock])
            if clock in numeric
            else (_clock_seconds(table, clock, progress), "s")
        )
        return channels(*_timing(times, SECONDS.get(_singular(unit)), rate, file))
    if stated_rate:
        return channels(float(stated_rate.replace(",", ".")))
    if rate is None:
        raise FileError(
            f"{file} has no time column. Give its sampling rate, or, if it lists RR intervals, "
            "head the column 'RR'."
        )
    return channels(rate)


def _singular(unit: str) -> str:
    key = name_key(unit)
    return key if len(key) < 3 else key.removesuffix("s")


def _heading(table: TableFile, column: int) -> tuple[str, str]:
    """Name and unit from `II (mV)`, `ecg_uV`, or a name with the unit in the row below."""
    cells = [plain(row[column]).strip("'# ") for row in table.rows[: table.header_rows]]
    name, unit = [*cells, "", ""][:2]
    if table.width == 1 and re.search(rf"^units?\W|{_RATE}", name_key(name)):  # the last title row
        name = ""
    if match := re.fullmatch(r"(.+?)[ _,/]*[ _/(\[](\w+)[)\]]?", name):
        key = _singular(match[2])
        if (key in MILLIVOLTS or key in SECONDS) and not re.fullmatch(r"(?i)lead[ _]v", name):
            name, unit = match.groups()
    if not unit and name_key(name) in MILLIVOLTS.keys() - {"v"}:
        unit = name
    return name or f"channel {column + 1}", unit.strip("()[]")


def _stated(table: TableFile, pattern: str) -> str:
    """What a title row, such as `Sample rate, 512 Hz`, says."""
    rows = table.titles + table.rows[: table.header_rows * (table.width == 1)]
    found = (re.search(pattern, name_key(" ".join(row)).lstrip("# ")) for row in rows)
    return next((match[1] for match in found if match), "")


def _first_values(table: TableFile, column: int) -> np.ndarray:
    cells = [row[column].replace(",", ".") for row in table.rows[table.header_rows :]]
    return np.array([float(plain(cell)) if is_number(cell) else np.nan for cell in cells])


def _counts_rows(table: TableFile, name: str, column: int) -> bool:
    if table.width == 1 or not (re.fullmatch(_COUNTER, name_key(name)) or column == 0):
        return False
    return bool((np.diff(_first_values(table, column)) == 1).all())


def _sums_up(table: TableFile, clock: int, column: int) -> bool:
    """Whether the times advance by the values beside them, as in a list of beats."""
    steps, values = np.diff(_first_values(table, clock)), _first_values(table, column)
    sums = (unit * part for unit in (1, 1e-3) for part in (values[1:], values[:-1]))
    return any(np.allclose(steps, each, rtol=0.02) for each in sums)


def _clock_column(table: TableFile, names: tuple[str, ...], numeric: list[int]) -> int | None:
    named = [column for column, name in enumerate(names) if re.fullmatch(_TIME, name_key(name))]
    if table.width == 1:
        return None
    if named:
        return min(named, key=lambda column: column not in numeric)
    steps = np.diff(_first_values(table, 0))
    rising = len(steps) and (steps > 0).all() and (steps != 1).any()
    return 0 if rising and lead_rank(names[0]) == 2 else None


def _clock_seconds(table: TableFile, column: int, progress: Progress) -> np.ndarray:
    """Times written as `1:02.004`, or as dates."""
    cells = table.read(texts=[column], skip=table.header_rows, progress=progress, keep_gaps=True)[1]
    text = pd.Series(cells[:, 0]).str.strip("'[]").str.replace(",", ".")
    try:
        if re.fullmatch(r"[\d:.]+", text[0]):
            padding = "0:" * (2 - text.str.count(":").clip(upper=2).to_numpy())[:, None].max()
            moments = pd.to_timedelta((padding + text).where(text != ""))
        else:
            moments = pd.to_datetime(text, format="ISO8601", utc=True)
    except ValueError:
        raise FileError(
            f"The times in {table.path.name}, such as '{text[0][:40]}', cannot be read. "
            "Give them in seconds."
        ) from None
    return (moments - moments.min()).dt.total_seconds().to_numpy()


def _timing(
    times: np.ndarray, unit: float | None, rate: float | None, file: str
) -> tuple[float, np.ndarray]:
    """The sampling rate, and each row's sample number (-1 where the row has no time)."""
    timed = np.isfinite(times)
    steps = np.diff(times[timed])
    if not len(steps) or (steps < 0).any() or not steps.any():
        raise FileError(f"The times in {file} do not increase. Sort its rows, or split the file.")
    typical = steps[steps <= 2.5 * np.median(steps[steps > 0][:100_000])].mean()
    pause = steps > 1.6 * typical
    if (steps == 0).mean() > 0.01 or pause.mean() > 0.2:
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
    if abs(found - round(found)) * len(steps) < found / 2:  # what rounded times cannot tell apart
        found = round(found)
    counts = np.where(pause, np.round(steps / step), 1)
    check_length(counts.sum(), f"{file}, with its pauses,")
    places = np.full(len(times), -1)
    places[timed] = np.concatenate([[0], counts.cumsum()])
    return float(found), places


def _spread(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    signal = np.full(places.max() + 2, np.nan)
    signal[places] = values
    return signal[:-1]  # without the rows that have no time


def _interval_unit(values: np.ndarray) -> float | None:
    usual = np.median(known) if len(known := values[np.isfinite(values)]) else 0
    return next((unit for unit in (1.0, 1e-3) if 0.2 <= usual * unit <= 2.5), None)


def _looks_like_intervals(values: np.ndarray) -> bool:
    """A converter's raw counts can lie where milliseconds do, but they draw heartbeats."""
    if _interval_unit(values) is None or (values < 0).mean() > 0.01:
        return False
    values = values[np.isfinite(values)][:100_000]
    # Extra beats put spikes into an RR list too, but a trace's peaks are several samples wide.
    rises = values[6:] - values[:-6]
    smooth = rises[1:] @ rises[:-1] > 0.3 * (rises @ rises)
    return not (smooth and any(find_beats(values, r).usable_share > 0.5 for r in (128, 300, 1000)))


def _intervals(values: np.ndarray, file: str) -> np.ndarray:
    unit = _interval_unit(values)
    if unit is None:
        raise FileError(f"The RR intervals in {file} are neither seconds nor milliseconds.")
    known = np.isfinite(values)
    # Recorders that write a row a sample leave the cell empty between beats.
    return np.where(known, values, np.nan) * unit if known.mean() > 0.5 else values[known] * unit
