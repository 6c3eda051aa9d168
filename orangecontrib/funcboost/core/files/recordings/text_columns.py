"""Which columns of a text recording are its time, its leads or its RR intervals."""

import re

import numpy as np

from ...roles import DIAGNOSIS, RECORD, is_named, name_key
from ..tables.block import Block
from ..tables.cells import is_units, plain, title_and_unit
from ..times import MOMENT, seconds_in
from .intervals import SAMPLES, TICKS
from .leads import ECG_LEAD, lead_rank
from .preamble import Preamble
from .units import COUNTS, stated_factor

ROLES = {"time": "Time", "lead": "ECG lead", "intervals": "RR intervals", "skip": "Leave out"}
RR = r"(?<![a-z])(r[- ]?r[is]?|ibi|nni?|inter ?beat)(ms|intervals?)?(?![a-z])"
_TIME = r"t|.*\b(times?|timestamps?|datetime|tiempo|temps|zeit|время)\b.*|sec(ond)?s?|ms|millis"
_FROM_RR = r".*(qt|/ ?rr|delta|δ|diff|ratio|breath|/ ?min|bpm|\bsd\b|std).*"
_COUNTER = r"(sample|index|n|no|#) ?(#|no|number|index)?"


class TextColumns:
    """`signals` are the columns that hold measurements, and `clock` holds their times."""

    def __init__(self, block: Block):
        self.block, every = block, range(block.width)
        self.names, self.units = zip(*map(_heading, self._headings(), block.units), strict=True)
        free = [column for column in every if not block.role(column)]
        clocks = [c for c in free if block.width > 1 and is_named(self.names[c], _TIME)]
        clocks = self.marked("time") or sorted(clocks, key=lambda c: not block.holds_numbers(c))
        if not clocks and 0 in free and block.width > 1 and self._runs_on(0):
            clocks = [0]
        self.clock = clocks[0] if clocks else None
        others = [c for c in free if block.holds_numbers(c) and c not in clocks]
        self.signals = self.marked("lead") + self.marked("intervals")
        self.signals = self.signals or [c for c in others if not self._counts_rows(c)]
        self.names = self._with_listed_names()
        if "DII" not in self.names:  # then DI is a digital input, and not Spanish for lead I
            self.signals = [c for c in self.signals if self.names[c] != "DI" or c not in free]

    def marked(self, role: str) -> list[int]:
        return [column for column in range(self.block.width) if self.block.role(column) == role]

    def _headings(self) -> list[str]:
        """Of the rows over the columns, the one that names the most leads."""
        block = self.block
        if block.width == 1 and re.search(r"[:=]|\w[,;]\S", block.names[0]):
            return [""]  # the last line of settings

        def leads(row: list[str]) -> int:
            return 0 if is_units(row) else sum(lead_rank(_heading(c)[0]) <= ECG_LEAD for c in row)

        rows = [block.names, *block.heads] if block.marks.header is None else [block.names]
        return max(rows, key=leads)

    def _with_listed_names(self) -> tuple[str, ...]:
        """Columns with no heading may be named in a line above them."""
        names = dict(enumerate(self.names))
        if not any(self.names):
            preamble = Preamble(self.block, [])
            for columns in (list(names), self.signals):
                if listed := preamble.names(len(columns)):
                    names.update(zip(columns, listed, strict=True))
                    break
        return tuple(name or f"channel {column + 1}" for column, name in names.items())

    def _runs_on(self, column: int) -> bool:
        if MOMENT.fullmatch(self.block.column(column)[0].strip("'")):
            return True
        steps = np.diff(self.block.numbers(column))
        rising = (steps >= 0).all() and steps.any() and (steps != 1).any()
        return bool(rising) and lead_rank(self.names[column]) > ECG_LEAD

    def _counts_rows(self, column: int) -> bool:
        likely = self.block.width > 1 and (column == 0 or is_named(self.names[column], _COUNTER))
        return likely and bool((np.diff(self.block.numbers(column)) == 1).all())

    def intervals(self) -> int | None:
        """The column that is marked or named as RR intervals. A QT interval is none."""
        plainly = rf"(beat )?({RR}|intervals?)([ -]*(intervals?|intervall|time))?"
        named = [c for c in self.signals if re.search(RR, name_key(self.names[c]))]
        named += [c for c in self.signals if is_named(self.names[c], r"(beat )?intervals?")]
        named = [c for c in named if not is_named(self.names[c], _FROM_RR)]
        named.sort(key=lambda c: not is_named(self.names[c], plainly))
        return next(iter(self.marked("intervals") or named), None)

    def lists_recordings(self) -> bool:
        """Whether this is a sheet with a row a recording, which may well have a column of RR."""
        patterns = (RECORD[0], r"record(ing)?( ?id)?|ecg ?id", DIAGNOSIS, "scp codes")
        return any(
            is_named(name, *patterns) and len(set(self.block.column(column))) > 1
            for column, name in enumerate(self.names)
            if not self.block.role(column)
        )


def _heading(name: str, unit: str = "") -> tuple[str, str]:
    """Name and unit from `II (mV)`, `ecg_uV`, or a name with the unit in the row below."""
    name = plain(name).strip("'# ")
    title, own = title_and_unit(name)
    is_unit = stated_factor(own.replace(" ", "")) or seconds_in(own)
    is_counted = title and is_named(own, COUNTS, SAMPLES, TICKS)
    if (is_unit or is_counted) and not is_named(name, "(lead )?v"):
        return title or name, own.replace(" ", "")
    return name, unit.strip("'")
