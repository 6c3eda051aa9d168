"""A text file or a workbook as the leads of an ECG, or as a list of RR intervals."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...inputs import Progress
from ..errors import FileError
from ..sequences import is_whole
from ..tables.block import Block, Marks, find_block
from ..tables.cells import is_value
from ..tables.dialect import Dialect
from ..tables.table import TableFile, open_table
from ..tables.values import read_block
from ..times import clock_seconds, seconds_in
from .contents import Channel, Contents
from .intervals import (
    interval_seconds,
    intervals_between,
    looks_like_intervals,
    stated_seconds,
    with_gaps,
)
from .leads import ECG_LEAD, NO_ECG, UNTELLING, lead_key, lead_rank
from .preamble import Preamble
from .text_columns import RR, TextColumns
from .timing import sample_numbers
from .units import stated_factor

MOST_LEADS = 64  # a table with more columns than this, and fewer rows, has a lead in each row


def marked_table(path: Path, marks: Mapping[str, Any], progress: Progress) -> TableFile:
    """`marks` has fields of `Dialect` and of `Marks`, as a workflow or JSON keeps them."""
    dialect = {key: value for key, value in marks.items() if hasattr(Dialect, key)}
    return open_table(path, Dialect(**dialect), progress)


def marked_block(table: TableFile, marks: Mapping[str, Any]) -> Block:
    cells = {key: value for key, value in marks.items() if not hasattr(Dialect, key)}
    cells["roles"] = {int(column): role for column, role in cells.get("roles", {}).items()}
    return find_block(table, Marks(**cells))


def text_contents(
    path: Path,
    lead: str | int | None,
    rate: float | None,
    marks: Mapping[str, Any],
    progress: Progress,
) -> Contents:
    block = marked_block(marked_table(path, marks, progress), marks)
    if not block.rows:
        raise FileError(f"{path.name} holds no ECG: it has no rows of numbers.")
    if block.width > MOST_LEADS >= len(block.rows):
        return _leads_in_rows(block, rate, progress)
    columns = TextColumns(block)
    if columns.lists_recordings():
        raise FileError(f"{path.name} holds no ECG: it is a list of recordings.")
    return _TextRecording(columns, lead, rate, progress).contents()


class _TextRecording:
    def __init__(
        self, columns: TextColumns, lead: str | int | None, rate: float | None, progress: Progress
    ):
        self.columns, self.rate, self.file = columns, rate, columns.block.file
        block, clock, names = columns.block, columns.clock, columns.names
        self.ranks = {c: lead_rank(names[c], columns.units[c]) for c in columns.signals}
        self.ranks |= dict.fromkeys(columns.marked("lead"), ECG_LEAD)
        self.has_lead = any(rank <= ECG_LEAD for rank in self.ranks.values())
        worst = ECG_LEAD if self.has_lead else NO_ECG - 1
        wanted = [
            column
            for place, (column, rank) in enumerate(self.ranks.items())
            if rank <= worst or lead == place or lead_key(names[column]) == lead_key(str(lead))
        ]
        self.listed = None if self.has_lead else columns.intervals()
        wanted = wanted if self.listed is None else [self.listed]

        in_words = [] if clock is None or block.holds_numbers(clock) else [clock]
        numbers = wanted if clock is None or in_words else [*wanted, clock]
        try:
            read = read_block(block, numbers, in_words, progress, keep_gaps=True)
        except FileError as fault:
            raise FileError(f"{fault} Under Cells, you can mark the rows to read.") from None
        if sum(map(_is_data, read.below)) > 100:
            raise FileError(f"{self.file} holds several tables. Under Cells, mark the one to read.")
        self.values = dict(zip(wanted, read.numbers.T, strict=False))
        self.preamble = Preamble(block, read.below)
        self.stated_rate = self.preamble.rate()
        self.times, self.time_unit = None, None
        if in_words:
            self.times, self.time_unit = self._seconds(read.texts[:, 0]), 1.0
        elif clock is not None:
            self.times = read.numbers[:, -1]
            self.time_unit = seconds_in(columns.units[clock] or names[clock])

    def _seconds(self, cells: np.ndarray) -> np.ndarray:
        seconds = clock_seconds(cells)
        if len(unread := cells[np.isnan(seconds) & (cells != "")]):
            raise FileError(
                f"The times in {self.file}, such as '{unread[0][:40]}', cannot be read. "
                "Give them in seconds."
            )
        return seconds

    def contents(self) -> Contents:
        intervals = None if self.has_lead else self._intervals()
        return Contents(self._channels()) if intervals is None else Contents(intervals=intervals)

    def _intervals(self) -> np.ndarray | None:
        """None if the file is no list of beats."""
        rate = self.stated_rate or self.rate
        if not self.ranks and self.times is not None:
            return intervals_between(self.times, self.time_unit, rate, self.file)
        if len(self.values) != 1:
            return None
        ((column, values),) = self.values.items()
        unit = stated_seconds(self.columns.units[column], rate, self.file)
        if self.times is None and (np.diff(values) > 0).all() and len(values) > 5:
            return intervals_between(values, unit, rate, self.file)
        if self.listed is None:
            sampled = (
                self.rate or self.stated_rate
                if self.times is None
                else self._is_sampled(self.times)
            )
            hinted = not sampled or re.search(RR, self.file.lower())
            # A heading such as `ST interval` or `Tpeak (ms)` tells of another time than RR.
            other = unit or "interval" in self.columns.names[column].lower() or len(self.ranks) > 1
            named_otherwise = other and self.ranks[column] > UNTELLING
            if named_otherwise or not hinted or not looks_like_intervals(values):
                return None
        return with_gaps(interval_seconds(values, self.file, unit), self.times)

    def _is_sampled(self, times: np.ndarray) -> bool:
        """Whether the clock ticks evenly, and not by the values beside it as in a list of beats."""
        steps, (values,) = np.diff(times)[:200], self.values.values()
        sums = (unit * values[shift:][: len(steps)] for unit in (1, 1e-3) for shift in (0, 1))
        return not any(np.isclose(steps, each, rtol=0.02).mean() > 0.8 for each in sums)

    def _channels(self) -> list[Channel]:
        rate, numbering = np.nan, None
        if self.values and self.times is not None:
            known = self.rate or self.stated_rate
            rate, numbering = sample_numbers(self.times, self.time_unit, known, self.file)
        elif self.values:
            rate = _untimed_rate(self.stated_rate, self.rate, self.file)
        channels = []
        for column in self.columns.signals:
            values = self.values.get(column, np.empty(0))
            if numbering is not None and len(values):
                values = _spread(values, numbering)
            unit, values = _in_unit(values, self.columns.units[column], self.preamble)
            channel = Channel.holding(self.columns.names[column], unit, rate, values)
            channels.append(channel._replace(marked=self.columns.block.role(column) == "lead"))
        return channels


def _leads_in_rows(block: Block, rate: float | None, progress: Progress) -> Contents:
    labels = [] if block.holds_numbers(0) else [0]
    read = read_block(block, range(len(labels), block.width), labels, progress)
    preamble = Preamble(block, read.below)
    if len(read.numbers) == 1 and looks_like_intervals(read.numbers[0]):
        return Contents(intervals=interval_seconds(read.numbers[0], block.file))
    rate = _untimed_rate(preamble.rate(), rate, block.file)
    names = read.texts[:, 0] if labels else [f"channel {n + 1}" for n in range(len(read.numbers))]
    signals = (_in_unit(values, "", preamble) for values in read.numbers)
    return Contents(
        [Channel.holding(n, unit, rate, v) for n, (unit, v) in zip(names, signals, strict=True)]
    )


def _untimed_rate(stated: float | None, given: float | None, file: str) -> float:
    if rate := stated or given:
        return rate
    raise FileError(
        f"{file} has no time column. Give its sampling rate, or, if it lists RR intervals, "
        "head the column 'RR' or mark it so under Cells."
    )


def _in_unit(values: np.ndarray, unit: str, preamble: Preamble) -> tuple[str, np.ndarray]:
    if not stated_factor(unit) and (size := preamble.millivolts_a_count()) and is_whole(values):
        return "mV", values * size
    return unit or preamble.unit(), values


def _spread(values: np.ndarray, numbering: np.ndarray) -> np.ndarray:
    if numbering[0] == 0 and numbering[-1] == len(values) - 1 and numbering.min() == 0:
        return values
    signal = np.full(numbering.max() + 2, np.nan)
    signal[numbering] = values
    return signal[:-1]  # without the rows that have no time


def _is_data(row: list[str]) -> bool:
    return all(map(is_value, row[-2:]))
