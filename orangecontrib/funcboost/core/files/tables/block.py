"""The block of numbers in a table, with its names, whatever stands around it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from statistics import median_high

import numpy as np

from ...roles import AXIS, CLASS, ID, PATIENT, is_named, named
from ..errors import FileError
from ..sequences import is_counter, is_monotone
from .cells import MISSING, Row, as_numbers, is_units, is_value, is_word
from .table import TableFile

_ORANGE_TYPES = {"c", "continuous", "d", "discrete", "s", "string", "t", "time"}


@dataclass(frozen=True)
class Marks:
    """What the user marked on a file's cells. Rows and columns count from 1; None is "find it"."""

    rows: Sequence[int | None] = (None, None)  # the block's first and last
    columns: Sequence[int | None] = (None, None)
    header: int | None = None  # the row of names; 0 for none
    roles: dict[int, str] = field(default_factory=dict)  # by column


@dataclass(frozen=True)
class Block:
    """Its columns count from 0 at `left`. `start` and `header` are places in `table.rows`."""

    table: TableFile
    marks: Marks
    start: int
    stop: int | None  # None if the block may go on below the rows that were looked at
    header: int | None
    left: int
    names: Row  # "" where a column has none
    heads: list[Row]  # the rows that stand over the columns: names, units, classes...
    rows: list[Row]  # the first rows of data

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def file(self) -> str:
        return self.table.path.name

    @property
    def above(self) -> list[Row]:
        """All filled rows above the numbers, as the file has them."""
        return [row for row in self.table.rows[: self.start] if row]

    @cached_property
    def units(self) -> Row:
        rows = (row for row in self.heads if row != self.names and is_units(row))
        return [unit.strip("()[]") for unit in next(rows, [""] * self.width)]

    def column(self, column: int) -> list[str]:
        """A column's first cells."""
        return [row[column] for row in self.rows]

    def numbers(self, column: int) -> np.ndarray:
        """A column's first cells as numbers, with NaN for any other cell."""
        return as_numbers([self.column(column)])[0]

    def holds_numbers(self, column: int) -> bool:
        return _mostly_numbers([row[column] for row in self.rows[:20]])

    def role(self, column: int) -> str | None:
        return self.marks.roles.get(self.left + column + 1)

    def having(self, role: str, columns: Sequence[int], *patterns: str) -> list[int]:
        """The columns marked with a role, or else those of `columns` that are named for it."""
        if marked := [column for column in range(self.width) if self.role(column) == role]:
            return marked
        free = [column for column in columns if not self.role(column)]
        names = named([self.names[column] for column in free], *patterns)
        return [column for column in free if self.names[column] in names]

    @property
    def flags(self) -> Row:
        """The third row of Orange's own header: roles, and what else it knows of each column."""
        return self.heads[2] if _orange_header(self.table.rows) == 3 else [""] * self.width

    def with_header(self, row: int) -> "Block":
        """The block if its names were in another row, counted from 1."""
        return find_block(self.table, replace(self.marks, header=row))


def find_block(table: TableFile, marks: Marks | None = None) -> Block:
    """Where the numbers are, and what names them. A table with no numbers gives no rows."""
    marks = marks or Marks()
    (top, bottom), (left, right) = marks.rows, marks.columns
    first = max((top or 1) - 1, table.asked.skip or 0, marks.header or 0)
    table, left = table.down_to(first + 30 if first else 0), (left or 1) - 1
    rows = [_cut(row, left, right) for row in table.rows[:bottom]]
    rows[: table.asked.skip or 0] = [[]] * (table.asked.skip or 0)
    described = _orange_header(rows)
    data, numeric = _data_rows(rows, max(first, described), exact=bool(top or described))
    if marks.header is not None:
        header = marks.header - 1 if 0 < marks.header <= len(rows) else None
    else:
        header = 0 if described else _header_among(rows, data)
    data = [row for row in data if header is None or row > header and rows[row] != rows[header]]
    start = data[0] if data else len(rows)
    if header is not None and not top:  # rows of gaps may come first
        start -= len(list(takewhile(_is_gaps, rows[start - 1 : header : -1])))
    width = median_high([len(rows[row]) for row in data] or [max(map(len, rows), default=0)])
    heads = list(range(described)) or _heads(rows, start, numeric, width)
    if header is None and marks.header is None:
        header = _names_among(rows, heads)
    body = [rows[row] for row in data]
    names = [] if header is None else _fitted(rows[header], width, body)
    if header and header - 1 in heads:  # a grid may stand under the other columns' names
        over = rows[header - 1] + [""] * len(names)
        names = [name or above for name, above in zip(names, over, strict=False)]
    width = max(len(names), width) if names else _widest(table, body, left, right)
    margin = next((c for c in range(width) if any(any(r[c : c + 1]) for r in [names, *body])), 0)

    def shaped(row: Row) -> Row:
        return (row + [""] * (width - len(row)))[margin:width]

    head_rows = [shaped(names if row == header else rows[row]) for row in heads]
    stop = data[-1] + 1 if data and any(rows[data[-1] + 1 :]) else bottom
    names, body = shaped(names), list(map(shaped, body))
    return Block(table, marks, start, stop, header, left + margin, names, head_rows, body)


def _cut(row: Row, left: int, right: int | None) -> Row:
    row = row[left:right]
    while row and not row[-1]:
        row.pop()
    return row


def _is_gaps(row: Row) -> bool:
    return len(row) > 0 and row[-1] in MISSING and all(cell in MISSING for cell in row[1:])


def _mostly_numbers(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell not in MISSING]
    return 2 * sum(map(is_value, filled)) >= len(filled)


def _orange_header(rows: list[Row]) -> int:
    """How many rows Orange's own header takes, with its types and flags; 0 if there is none."""
    types = rows[1][:100] if len(rows) > 2 else []
    if {"c", "continuous"} & set(types) and 2 * sum(t in _ORANGE_TYPES for t in types) > len(types):
        return 2 if any(map(is_value, rows[2])) else 3
    return 0


def _data_rows(rows: list[Row], first: int, exact: bool) -> tuple[list[int], list[int]]:
    """The rows that hold the data, and some of the columns that hold its numbers.

    The data is where most numbers are. Rows of words cut the table into parts, and the first part
    that is no mere list of settings is the block.
    """
    width = max(map(len, rows), default=0)
    columns = sorted({*range(min(width, 12)), *range(12, width, max(width // 12, 1))})
    places = np.array([row for row in range(first, len(rows)) if rows[row]], dtype=int)
    cells = [[rows[row][c] if c < len(rows[row]) else "" for c in columns] for row in places]
    value = np.array([[is_value(cell) for cell in row] for row in cells], dtype=bool)
    if not value.any():
        return [], columns
    word = ~value & np.array([[cell not in MISSING for cell in row] for row in cells])
    weight = value.sum(axis=1) ** 2
    middle = np.searchsorted(weight.cumsum(), weight.sum() * 0.4)
    alike = middle + np.flatnonzero(4 * weight[middle:] > weight[middle])[:20]
    numeric = (value[alike].sum(axis=0) >= word[alike].sum(axis=0)) & value[alike].any(axis=0)
    values, words = value[:, numeric].sum(axis=1), word[:, numeric].sum(axis=1)
    usual, leftmost = np.median(values[alike]), (value | word)[alike].any(axis=0).argmax()
    labelled = word[:, leftmost] & numeric[leftmost]  # as a setting is, or a row of classes
    full = (2 * values > usual) | (values > 2) & (words == 0)
    sparse = (values > 0) & (words == 0)
    lone = (value | word).sum(axis=1) < min(2, usual)
    seen: dict[tuple[str, ...], int] = {}
    new = np.array([seen.setdefault(tuple(row), i) == i for i, row in enumerate(cells)])
    cuts = (words > values) & new & ~lone
    part = cuts.cumsum()
    sizes = np.bincount(part, full & ~labelled)
    least = min(sizes.max() / 4, 2 if numeric[leftmost] else np.inf)
    inside = (part == (sizes >= (1 if exact else least)).argmax()) & ~labelled & ~cuts
    begun = np.maximum.accumulate(inside & (full | sparse & (exact or np.roll(cuts, 1) & ~lone)))
    return places[inside & begun & (full | sparse)].tolist(), np.compress(numeric, columns).tolist()


def _header_among(rows: list[Row], data: list[int]) -> int | None:
    """A header that holds a grid looks like data, but it also has a name, such as `id`."""
    header = None
    for row in data[:3]:
        cells = rows[row][:100] + rows[row][100:][-50:]
        others = [rows[other] for other in data[:20] if rows[other] != rows[row] and other > row]
        numbers = as_numbers([cells])[0]
        runs = is_monotone(numbers) and np.isfinite(numbers).sum() > (1 if row == 0 else 3)
        under_names = row == data[0] and row > 0 and len(rows[row - 1]) >= len(rows[row])
        for place in (i for i, cell in enumerate(cells) if is_word(cell)):
            column = place if place < 100 else place - len(cells) + len(rows[row])
            below = [other[column] for other in others if column < len(other)]
            has_role = is_named(cells[place], ID, PATIENT, AXIS, *CLASS)
            over_numbers = any(map(is_value, below)) and _mostly_numbers(below)
            names_column = has_role and cells[place] not in below and (runs or not under_names)
            if names_column or (over_numbers and runs and not under_names):
                header = row
        if not is_counter(numbers[np.isfinite(numbers)]):  # the grid may follow a count
            break
    return header


def _heads(rows: list[Row], start: int, numeric: list[int], width: int) -> list[int]:
    """The unbroken rows over the columns of numbers. A few other lines may lie in between."""

    def covers(place: int) -> bool:
        row = _fitted(rows[place], width, [])
        if not row or (len(row) == 1 and width > 1):
            return False
        if width <= 2 and not is_named(row[0], AXIS, ID, ""):  # a setting has two cells too
            return len(row) == width and not any(map(is_value, row))
        return 2 * sum(bool(row[c]) for c in numeric if c < len(row)) >= len(numeric)

    last = next((row for row in range(start - 1, max(start - 5, -1), -1) if covers(row)), -1)
    return list(takewhile(covers, range(last, -1, -1)))[::-1]


def _names_among(rows: list[Row], heads: list[int]) -> int | None:
    """The lowest row that names an axis, or else the lowest with more than units."""
    names = [row for row in heads if not is_units(rows[row])] or heads[:1]
    with_axis = [row for row in names if any(is_named(c, AXIS) for c in rows[row][:10])]
    return (with_axis or names or [None])[-1]


def _fitted(names: Row, width: int, body: list[Row]) -> Row:
    """A header with each name over its column."""
    if names and names[0].startswith("#") and (names[0] != "#" or len(names) > width):
        names = [name.lstrip("# ") for name in names]
    if len(names) > width == len(names) - names.count(""):  # padded with separators
        return [name for name in names if name]
    firsts = [row[0] for row in body]
    if len(names) == width - 1 and names and len(set(firsts)) == len(firsts) > 0:
        row_names = all(cell.isdigit() or is_word(cell) for cell in firsts)
        if row_names and names[0] and not is_named(names[0], ID, PATIENT, AXIS):
            return ["", *names]  # R gives its row names no heading
    return names


def _widest(table: TableFile, body: list[Row], left: int, right: int | None) -> int:
    """With no header, the longest of curves of unequal length may come late."""
    lengths = set(map(len, body))
    if len(lengths) > 3 and len(table.rows) < table.text.lines - 1:
        lengths = {len(row[left:right]) for row in table.all_rows()}
    if not lengths:
        raise FileError(f"{table.path.name} has no rows of numbers. Check the separator.")
    return max(lengths)
