"""The block of numbers in a table, with its names, whatever stands around it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, takewhile
from statistics import median_high

import numpy as np
import pandas as pd

from ...roles import AXIS, CLASS, ID, MAYBE_AXIS, PATIENT, is_named, named
from ..sequences import goes_on, is_monotone, is_whole
from .cells import MISSING, Row, as_numbers, is_units, is_value, is_word, trimmed
from .table import NoNumbers, TableFile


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
    headings: list[Row]  # the same as they are written, should they come again
    rows: list[Row]  # the first rows of data

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def columns(self) -> list[int]:
        """All but those that are marked to be left out."""
        return [column for column in range(self.width) if self.role(column) != "skip"]

    @property
    def file(self) -> str:
        return self.table.path.name

    @property
    def above(self) -> list[Row]:
        """All filled rows above the numbers, as the file has them."""
        return [row for row in self.table.rows[: self.start] if row]

    @property
    def titles(self) -> list[Row]:
        """Those of them that do not stand over the columns."""
        rows = (row[self.left :] or row for row in self.above)
        return [row for row in rows if row not in self.headings]

    @property
    def first_row(self) -> int:
        """Of the data, counted from 1 in the whole file."""
        return self.table.offset + self.start + 1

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
        cells = list(islice((row[column] for row in self.rows if row[column] not in MISSING), 20))
        return 2 * sum(map(is_value, cells)) >= len(cells)

    def role(self, column: int) -> str | None:
        return self.marks.roles.get(self.left + column + 1)

    def having(self, role: str, columns: Sequence[int], *patterns: str) -> list[int]:
        """The columns marked with a role, or else those of `columns` that are named for it."""
        marked = (number - self.left - 1 for number, its in self.marks.roles.items() if its == role)
        if inside := sorted(column for column in marked if 0 <= column < self.width):
            return inside
        free = [c for c in columns if not (is_value(self.names[c]) or self.role(c))]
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
    """Where the numbers are, and what names them. Raises `FileError` if there are none."""
    marks = marks or Marks()
    (top, bottom), (left, right), skip = marks.rows, marks.columns, table.asked.skip or 0
    described = _orange_header(table.rows)
    given = max((top or 1) - 1, marks.header or 0, described)  # no data stands above this row
    table, left = table.down_to(given + 30) if given else table, (left or 1) - 1
    rows: list[Row] = [[]] * skip + table.rows[skip:bottom]
    if left or right:
        rows = [trimmed(row[left:right]) for row in rows]
    data, numeric = _data_rows(rows, given, exact=bool(top or given))
    if not data:
        raise NoNumbers(f"{table.path.name} has no rows of numbers. Check the separator.")
    stop = data[-1] + 1 if any(rows[data[-1] + 1 :]) else bottom
    width = median_high(len(rows[row]) for row in data)
    numeric = [column for column in numeric if column < width] or numeric  # a wider table follows
    if data[0] > given and _has_slip(rows, data, numeric):
        data.insert(0, data[0] - 1)  # so that reading it names the cell
    start, heads = _heads(rows, given, data[0], numeric, width)
    heads = list(range(described)) or heads
    if marks.header is None:
        header = 0 if described else _row_of_names(rows, heads)
    else:
        header = marks.header - 1 if marks.header else None
    headings = [rows[row] for row in {*heads, header} if row is not None and rows[row]]
    again = next((row for row in range(data[0] + 1, data[-1]) if rows[row] in headings), len(rows))
    body = _first_run(rows, [row for row in data if row < again])

    names = [] if header is None else _fitted(rows[header], width, body)
    if header and header - 1 in heads:  # a grid may stand under the other columns' names
        over = rows[header - 1] + [""] * len(names)
        names = [name or over[column] for column, name in enumerate(names)]
    lengths = {len(names), width} if names else set(map(len, body))
    if len(lengths) > 3:  # the longest of unequal curves may come late
        lengths = {len(row[left:right]) for row in table.all_rows()}
    width = max(lengths)
    margin = next(c for c in range(width) if any(any(row[c : c + 1]) for row in [names, *body]))

    def shaped(row: Row) -> Row:
        return (row + [""] * (width - len(row)))[margin:width]

    return Block(
        table, marks, start, stop, header, left + margin,
        names=shaped(names),
        heads=[shaped(names if row == header else rows[row]) for row in heads],
        headings=[row[margin:] for row in headings if row[margin:]],
        rows=list(map(shaped, body)),
    )  # fmt: skip


def _orange_header(rows: list[Row]) -> int:
    """How many rows Orange's own header takes, with its types and flags; 0 if there is none."""
    types = rows[1][:100] if len(rows) > 2 else []
    if 2 * sum(kind in ("c", "continuous") for kind in types) < max(len(types), 1):
        return 0
    return 2 if any(map(is_value, rows[2])) else 3


def _data_rows(rows: list[Row], first: int, exact: bool) -> tuple[list[int], list[int]]:
    """The rows that hold the data, and some of the columns that hold its numbers.

    The data is where most numbers are. Rows of words cut the table into parts, and the first part
    that is no mere list of settings is the block. With `exact`, it is the very first.
    """
    width = max(map(len, rows), default=0)
    columns = np.unique(np.r_[: min(width, 10), 0 : width : width // 8 + 1])
    places = np.array([row for row in range(first, len(rows)) if rows[row]], dtype=int)
    cells = [tuple(rows[row][c] if c < len(rows[row]) else "" for c in columns) for row in places]
    value = np.array([list(map(is_value, row)) for row in cells], dtype=bool)
    if not value.any():
        return [], []
    word = ~value & np.array([[cell not in MISSING for cell in row] for row in cells])
    weight = value.sum(axis=1) ** 2
    middle = np.searchsorted(weight.cumsum(), 0.4 * weight.sum())
    typical = middle + np.flatnonzero(4 * weight[middle:] > weight[middle])[:20]
    numeric = value[typical].sum(axis=0) >= word[typical].sum(axis=0).clip(min=1)
    values, words = value[:, numeric].sum(axis=1), word[:, numeric].sum(axis=1)
    usual, leftmost = np.median(values[typical]), (value | word)[typical].any(axis=0).argmax()
    labelled = word[:, leftmost] & numeric[leftmost]  # as a setting is, or a row of classes
    labelled &= [not re.search(r"(?<!\w)\d", row[leftmost]) for row in cells]  # or else a slip
    labelled |= word[:, :leftmost].any(axis=1) & (usual == 1)
    full = ~labelled & ((2 * values > usual) | (values > 2) & (words == 0))
    caption = (value | word).sum(axis=1) < min(2, usual)
    part = np.cumsum((words > values) & ~caption & ~pd.Series(cells).duplicated().to_numpy())
    sizes = np.bincount(part, full)
    enough = 1 if exact else min(sizes.max() / 4, 2 if numeric[leftmost] else np.inf)
    return places[full & (part == (sizes >= enough).argmax())].tolist(), columns[numeric].tolist()


def _has_slip(rows: list[Row], data: list[int], numeric: list[int]) -> bool:
    """Whether the row above the data is data too, but for a word in place of one number."""
    row, over = rows[data[0] - 1], rows[data[0] - 2] if data[0] > 1 else []
    if len(row) != len(rows[data[0]]) or max(numeric, default=len(row)) >= len(row):
        return False
    if len(slips := [column for column in numeric if is_word(row[column])]) != 1:
        return False
    word, headed = row[slips[0]], len(over) == len(row) and not any(map(is_value, over))
    if headed and is_named(over[slips[0]], AXIS) and is_named(word, "[a-z]"):
        word = ""  # the axis has its name already, so an `x` is none
    if word.endswith(":") or is_named(word, ID, PATIENT, AXIS, MAYBE_AXIS, *CLASS):
        return False
    others = [column for column in numeric if column != slips[0]]
    near = [row, *(rows[place] for place in data[:6] if len(rows[place]) == len(row))]
    values = as_numbers([[cells[column] for column in others] for cells in near])
    alone = not any(rows[: data[0] - 1]) and not is_whole(values[0])  # or else numbered names
    return (headed or alone) and goes_on(values[0], values[1:])


def _first_run(rows: list[Row], data: list[int]) -> list[Row]:
    """The rows of data, up to a break after which a grid in the first column starts over."""
    body = [rows[row] for row in data]
    for place in range(4, len(data)):
        if data[place] > data[place - 1] + 1 and body[place][0] == body[0][0]:
            grid = as_numbers([[row[0] for row in body[:place]]])[0]
            return body[:place] if is_monotone(grid) else body
    return body


def _heads(
    rows: list[Row], given: int, start: int, numeric: list[int], width: int
) -> tuple[int, list[int]]:
    """Where the data starts, and the unbroken rows of words over its columns."""
    fewest_cells = 2 if width > 1 else 1  # a lone cell over several columns is a title

    def covers(place: int) -> bool:
        row = _fitted(rows[place], width, [])
        if width <= 2 and row and not is_named(row[0], AXIS, ID, ""):  # a setting has two cells too
            return len(row) == width and not any(map(is_value, row))
        if _is_merged(row):
            return True
        filled = sum(any(row[c : c + 1]) for c in numeric)
        return len(row) >= fewest_cells and 2 * filled >= len(numeric)

    def is_sparse(place: int) -> bool:
        cells = [rows[place][c] for c in numeric if c < len(rows[place])]
        return place >= given and not (any(map(is_word, cells)) or is_units(rows[place]))

    # Curves with few points may come first, but without a header they pass for titles.
    above = [row for row in range(start - 1, -1, -1) if len(rows[row]) >= fewest_cells]
    sparse = list(takewhile(is_sparse, above))
    last = [*above, -1][len(sparse)]
    heads = list(takewhile(covers, range(last, -1, -1)))[::-1]
    if sparse and not (given or heads and sparse[-1] == last + 1):
        return start, []
    return min(sparse, default=start), heads


def _is_merged(row: Row) -> bool:
    """Whether a row has names in merged cells, each over the several columns of a group."""
    places = [place for place, cell in enumerate(row) if place and cell]
    spread = len(places) > 1 and places[0] == 1 and np.diff(places).min() > 1
    corner = spread and is_named(row[0], ID, PATIENT, AXIS, MAYBE_AXIS, *CLASS, "")
    return bool(corner) and all(is_word(row[place]) for place in places)


def _row_of_names(rows: list[Row], heads: list[int]) -> int | None:
    """The lowest row that names an axis, or else the lowest that is more than units."""
    worded = [row for row in heads if not is_units(rows[row])]
    axes = [row for row in worded if any(is_named(cell, AXIS) for cell in rows[row][:10])]
    return max(axes or worded or heads[:1], default=None)


def _fitted(names: Row, width: int, body: list[Row]) -> Row:
    """A header with each name over its column."""
    if names and names[0].startswith("#") and (names[0] != "#" or len(names) > width):
        names = [name.lstrip("# ") for name in names]
    if len(names) > width == len(names) - names.count(""):  # padded with separators
        return [name for name in names if name]
    firsts = {row[0] for row in body if row[0].isdigit() or is_word(row[0])}
    short = 0 < len(names) == width - 1 and not is_named(names[0], ID, PATIENT, AXIS, "")
    return ["", *names] if short and len(firsts) == len(body) > 0 else names  # R's row names
