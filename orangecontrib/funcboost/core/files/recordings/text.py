"""Which columns of a text file or workbook are the time, the leads or the RR intervals."""

import re
from pathlib import Path

import numpy as np

from ...inputs import Progress
from ...signals.beats import RATES
from ..cells import MISSING, NUMBER, is_number, name_key, plain
from ..errors import FileError
from ..layouts.numbers import as_numbers
from ..table import TableFile, open_table
from .contents import Channel, Contents, check_length
from .intervals import interval_seconds, looks_like_intervals
from .leads import NO_ECG, lead_rank, named_channel
from .times import clock_seconds, timing
from .units import MILLIVOLTS

SECONDS = {"s": 1.0, "sec": 1.0, "second": 1.0, "ms": 1e-3, "msec": 1e-3, "millisecond": 1e-3}
SECONDS |= {"milli": 1e-3, "us": 1e-6, "μs": 1e-6, "ns": 1e-9, "min": 60.0}
_TIME = r"t|.*\b(times?|timestamps?|datetime|tiempo|temps|zeit|время)\b.*|sec(ond)?s?|ms|millis"
_COUNTER = r"(sample|index|n|no|#) ?(#|no|number|index)?"
_RATE = rf"(?:sampl\w* (?:rate|freq\w*)|^fs)(?:\W*hz)?\W+?({NUMBER})"
_UNIT = r"^units?\W+(\w+)$"
_RR = r"(?<![a-z])((r-?r[is]?|ibi|nni?)(ms)?|(rr)?intervals?)(?![a-z])"


class _Columns:
    """The columns of a table, of which `signals` hold measurements and `clock` their times."""

    def __init__(self, table: TableFile, progress: Progress):
        self.table, self.progress, self.skip = table, progress, _header_rows(table)
        if len(table.rows) <= self.skip:
            raise FileError(f"{table.path.name} holds no ECG: it has no rows of numbers.")
        self.in_one_row = len(table.rows) == 1
        every = range(1 if self.in_one_row else table.width)
        self.names, self.units = zip(*map(self._heading, every), strict=True)
        self.numeric = [column for column in every if table.holds_numbers(column, self.skip)]
        self.clock = self._find_clock() if len(every) > 1 else None
        self.signals = [c for c in self.numeric if c != self.clock and not self._counts_rows(c)]

    def read(self, column: int) -> np.ndarray:
        table = self.table
        check_length(table.source.lines - self.skip - 1, table.path.name)
        columns = range(table.width) if self.in_one_row else [column]
        return table.read(columns, (), self.skip, self.progress, keep_gaps=True)[0].ravel()

    def times(self, clock: int) -> tuple[np.ndarray, float | None]:
        """With their unit in seconds, where the file tells it."""
        if clock in self.numeric:
            return self.read(clock), SECONDS.get(_singular(self.units[clock] or self.names[clock]))
        cells = self.table.read((), [clock], self.skip, self.progress, keep_gaps=True)[1]
        return clock_seconds(cells.ravel(), self.table.path.name), 1.0

    def stated(self, pattern: str) -> str:
        """What a row above the numbers, such as `Sample rate, 512 Hz`, says."""
        rows = self.table.titles + self.table.rows[: self.skip]
        found = (re.search(pattern, name_key(" ".join(row)).lstrip("# ")) for row in rows)
        return next((match[1] for match in found if match), "")

    def sums_up(self, column: int) -> bool:
        """Whether the times advance by the values beside them, as in a list of beats."""
        if self.clock is None:
            return False
        steps, values = np.diff(self._first_values(self.clock)), self._first_values(column)
        sums = (unit * part for unit in (1, 1e-3) for part in (values[1:], values[:-1]))
        return any(np.allclose(steps, each, rtol=0.02) for each in sums)

    def _heading(self, column: int) -> tuple[str, str]:
        """Name and unit from `II (mV)`, `ecg_uV`, or a name with the unit in the row below."""
        table = self.table
        cells = [plain(cell).strip("'# ") for cell in table.column(column)[: self.skip]]
        name, unit = [*cells, "", ""][:2]
        if table.width == 1 and name and not re.search(_RR, name_key(name)):
            apart = table.row_numbers[1] > table.row_numbers[0] + 1 and lead_rank(name) > 2
            if apart or re.search(rf"[:=]|{_UNIT}|{_RATE}", name_key(name)):
                name = ""  # the last title row
        if match := re.fullmatch(r"(?i)(.+?)[ _,/]*[ _/(\[]([um] v|\w+)[)\]]?", name):
            key = _singular(match[2])
            if (key in MILLIVOLTS or key in SECONDS) and not re.fullmatch(r"(?i)lead[ _]v", name):
                name, unit = match.groups()
        if not unit and name_key(name) in MILLIVOLTS.keys() - {"v"}:
            unit = name
        return name or f"channel {column + 1}", _singular(unit.strip("()[]"))

    def _first_values(self, column: int) -> np.ndarray:
        return as_numbers([self.table.column(column, self.skip)])[0]

    def _counts_rows(self, column: int) -> bool:
        likely = column == 0 or re.fullmatch(_COUNTER, name_key(self.names[column]))
        return bool(
            likely and len(self.names) > 1 and (np.diff(self._first_values(column)) == 1).all()
        )

    def _find_clock(self) -> int | None:
        named = [c for c, name in enumerate(self.names) if re.fullmatch(_TIME, name_key(name))]
        if named:
            return min(named, key=lambda column: column not in self.numeric)
        steps = np.diff(self._first_values(0))
        rising = len(steps) and (steps > 0).all() and (steps != 1).any()
        return 0 if rising and lead_rank(self.names[0]) not in (0, 1) else None


def text_contents(
    path: Path, lead: str | int | None, rate: float | None, progress: Progress
) -> Contents:
    found = _found(open_table(path, progress=progress), lead, rate, progress)
    return Contents(intervals=found) if isinstance(found, np.ndarray) else Contents(found)


def _found(
    table: TableFile, lead: str | int | None, rate: float | None, progress: Progress
) -> list[Channel] | np.ndarray:
    """The channels of a trace, or the intervals (in seconds) of an RR list."""
    columns, file = _Columns(table, progress), table.path.name
    names, signals = columns.names, columns.signals
    stated_rate = float(columns.stated(_RATE).replace(",", ".") or 0)

    def channels(its_rate: float, places: np.ndarray | None = None) -> list[Channel]:
        def load(column: int) -> np.ndarray:
            values = columns.read(column)
            return values if places is None else _spread(values, places)

        units = [columns.stated(_UNIT) or unit for unit in columns.units]
        return [Channel.holding(names[c], units[c], its_rate, load(c)) for c in signals]

    ranks = {lead_rank(names[column], columns.units[column]) for column in signals}
    if not ranks & {0, 1}:
        if named := [column for column in signals if re.search(_RR, name_key(names[column]))]:
            return interval_seconds(columns.read(named[0]), file)
        if len(signals) == 1 and ranks == {2}:
            untimed = columns.clock is None and rate is None and not stated_rate
            hinted = untimed or columns.sums_up(signals[0]) or re.search(_RR, file.lower())
            if hinted and looks_like_intervals(values := columns.read(signals[0])):
                return interval_seconds(values, file)
    if ranks <= {NO_ECG} and (lead is None or not named_channel(channels(np.nan), lead)):
        return channels(np.nan)  # no ECG, which the caller says
    if columns.clock is not None:
        return channels(*timing(*columns.times(columns.clock), rate, file))
    if RATES[0] <= stated_rate <= RATES[1]:
        return channels(stated_rate)
    if rate is None:
        raise FileError(
            f"{file} has no time column. Give its sampling rate, or, if it lists RR intervals, "
            "head the column 'RR'."
        )
    return channels(rate)


def _header_rows(table: TableFile) -> int:
    """The row of names and the row of units, where there are such. A label in a row is neither."""
    first, *rest = table.rows
    numeric = [column for column in range(table.width) if table.holds_numbers(column)]
    unnamed_index = not first[0] and table.column(0, 1)[:2] == ["0", "1"]  # as pandas writes it
    if not unnamed_index and all(is_number(first[c]) or first[c] in MISSING for c in numeric):
        return 0 if numeric else 1
    worded = rest and any(re.search(r"[^\W\d]", c) for c in rest[0] if c not in MISSING)
    return 2 if worded and not any(map(is_number, rest[0])) else 1


def _singular(unit: str) -> str:
    key = name_key(unit).replace(" ", "")
    return key if len(key) < 3 else key.removesuffix("s")


def _spread(values: np.ndarray, places: np.ndarray) -> np.ndarray:
    signal = np.full(places.max() + 2, np.nan)
    signal[places] = values
    return signal[:-1]  # without the rows that have no time
