"""All rows of a block, streamed into arrays."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, takewhile
from typing import IO, Literal, NamedTuple

import numpy as np
import pandas as pd

from ...inputs import Progress, no_progress
from ...roles import RESULTS, is_named
from ..errors import FileError, reading
from ..sequences import is_even, is_monotone, known
from .block import Block
from .cells import (
    NO_VALUE,
    SWAP_MARKS,
    Row,
    as_numbers,
    clean,
    is_value,
    is_word,
    to_number,
    trimmed,
)
from .dialect import split
from .table import check_size

_CHUNK = 2**16  # characters
_SECOND_HEADER = "is a second header, with other names. Save each table by itself"


class Rest(NamedTuple):
    """Where more numbers follow a block, as places among its table's rows."""

    start: int  # of what follows the block's data
    resumes: int = 0  # of the next data, if that stands under the block's own header


class BlockValues(NamedTuple):
    numbers: np.ndarray  # rows by columns, with NaN for a gap
    texts: np.ndarray  # rows by columns, with "" for a gap
    below: list[Row]  # the first filled rows under the block
    notes: list[str]
    rest: Rest | None


class _Rows(NamedTuple):
    """Rows of data, or one row that is none. `fault` is empty if it may stand among the data."""

    row: int
    cells: Row  # of the first row
    numbers: Sequence | np.ndarray = ()
    texts: Sequence | np.ndarray = ()
    fault: str = ""


def read_block(
    block: Block,
    numbers: Sequence[int],
    texts: Sequence[int] = (),
    progress: Progress = no_progress,
    keep_gaps: bool = False,
    until: Literal["restart", "caption", "caption and restart"] | None = None,
) -> BlockValues:
    """Some columns as numbers and some as text, down to the block's end.

    Empty rows, captions and repeats of the header are passed over. In a signal, a row of empty
    cells takes up time: `keep_gaps` keeps it. With `until`, the block also ends at such a break
    where the grid, in the first of `numbers`, starts over, or where a group gets its caption.
    In a long table, only a caption where some column starts over is sure to stand between curves.
    """
    table, size = block.table, block.table.text.lines
    check_size(size * (len(numbers) + len(texts)), block.file)
    values, words = np.empty((size, len(numbers))), np.empty((size, len(texts)), dtype=object)
    count, between, notes, rest = 0, list[_Rows](), list[str](), None
    with reading(table.path), table.text.open() as stream:
        for part in _Parser(block, numbers, texts, keep_gaps).parts(stream):
            filled = len(part.cells) - part.cells.count("")
            setting = between and filled == 2 and block.width > 4 and is_word(part.cells[0])
            if setting or not len(part.numbers):
                between.append(part)
                continue
            if not between:
                ends = False
            elif until == "restart" and _restarts(block, between, part, values[:count]):
                ends = True
            else:
                ends = _ends_at(block, between, part.cells, until)
            if ends:
                anew = until in (None, "restart") or any(line.fault for line in between)
                anew = anew or _is_grid(block, part.cells)
                rest = Rest(between[0].row - 1, 0 if anew else part.row - 1)
                if until:  # what follows an empty row belongs to the next table
                    between = between[: next((i for i, r in enumerate(between) if not r.cells), 0)]
                    break
                later = islice(table.all_rows(), part.row - 1, part.row + 1000)
                between += [_Rows(part.row, row[block.left :]) for row in later]
                break
            if not notes and (captions := [line.row for line in between if line.cells]):
                row = table.offset + captions[0]
                notes.append(f"Rows that hold no data, such as row {row}, were left out.")
            rows = slice(count, count + len(part.numbers))
            values[rows], words[rows], count, between = part.numbers, part.texts, rows.stop, []
            progress(count / size)
        else:
            _ends_at(block, between, None, until)
            # Rows right under the data that are as wide as it, such as of classes, belong to it.
            own = list(takewhile(lambda line: len(line.cells) == block.width, between))
            own = own if all(line.fault != _SECOND_HEADER for line in own) else []
            if sum(sum(map(is_value, line.cells[:10])) > 1 for line in between[len(own) :]) > 1:
                rest = Rest(between[len(own)].row - 1)
    for column in words[:count].T:
        codes, cells = pd.factorize(column)
        column[:] = np.array(["" if c in NO_VALUE else c for c in map(clean, cells)], object)[codes]
    below = [line.cells for line in between if line.cells]
    return BlockValues(values[:count], words[:count], below, notes, rest)


def _restarts(block: Block, between: list[_Rows], part: _Rows, values: np.ndarray) -> bool:
    """Whether the grid starts over. In a long table, an empty row may part curves too."""
    if any(line.fault and _is_like_data(block, line) for line in between) or not len(values):
        return False
    if block.width > 2 and any(block.names) and not any(line.cells for line in between):
        return False
    if not block.holds_numbers(0):
        return part.cells[0] == block.rows[0][0] and len(set(block.column(0)[:2])) > 1
    grid = values[:, 0]
    return bool((part.numbers[0][0] - grid[-1]) * (grid[-1] - grid[0]) < 0) and is_monotone(grid)


def _ends_at(block: Block, between: list[_Rows], next_data: Row | None, until: str | None) -> bool:
    """Whether rows that are no data end the block. Raises if they are rather a slip in it."""
    if (odd := next((line for line in between if line.fault), None)) is None:
        if next_data is None:
            return False
        if until == "caption" and (_is_caption(block, between) or _is_grid(block, next_data)):
            return True
        if until == "caption and restart" and _is_caption(block, between):
            return any(
                a == b and is_value(a) for a, b in zip(next_data, block.rows[0], strict=False)
            )
        headed = any(line.cells in block.headings for line in between[1:])
        return headed and next_data[:1] == block.rows[0][:1]  # it starts over
    if until and odd.fault == _SECOND_HEADER and odd.row > block.start + 1:
        return True
    amid = next_data is not None and odd is between[0] or odd.row == block.start + 1
    # Right under the data, a slip such as `5l0` is no label.
    slip = odd is between[0] and odd.cells[0][:1].isdigit() and " " not in odd.cells[0]
    if amid or (slip and len(odd.cells) == block.width) or _is_like_data(block, odd):
        row = block.table.offset + odd.row
        raise FileError(f"Row {row} of {block.file} {odd.fault}, or mark the block to read.")
    return True


def _is_like_data(block: Block, line: _Rows) -> bool:
    first, cells = block.rows[0], line.cells
    labelled = cells[0] == block.names[0] or is_word(cells[0]) and not is_word(first[0])
    full = 2 * sum(map(is_value, cells)) >= sum(map(is_value, first)) and len(cells) >= block.width
    return full and not labelled and line.fault != _SECOND_HEADER


def _is_caption(block: Block, between: list[_Rows]) -> bool:
    """Whether a break names the group that follows, as the first group was named."""
    lines = [line.cells for line in between if line.cells and line.cells not in block.headings]
    if not lines or is_named(lines[-1][0], RESULTS):
        return bool(lines)
    titles = block.titles
    return bool(titles) and (len(lines) < len(between) or titles[-1] == block.above[-1])


def _is_grid(block: Block, cells: Row) -> bool:
    """Whether a row of numbers is the header of another table: no measurement rises so evenly."""
    numbers = known(as_numbers([cells[1:100]])[0])
    like_ours = sum(map(is_value, block.names[:100])) > 4 and len(numbers) > 4 and is_even(numbers)
    return bool(like_ours) and not is_even(known(as_numbers([block.rows[0][1:100]])[0]))


class _Parser(NamedTuple):
    block: Block
    numbers: Sequence[int]
    texts: Sequence[int]
    keep_gaps: bool

    def parts(self, stream: IO[str]) -> Iterator[_Rows]:
        block, separator = self.block, self.block.table.separator
        row, last = block.start, block.marks.rows[1] or block.table.text.lines
        for _ in islice(split(stream, separator), row):
            pass
        while lines := stream.readlines(_CHUNK)[: max(last - row, 0)]:
            quotes = "".join(lines).count('"')
            while quotes % 2 and len(lines) < _CHUNK and (line := stream.readline()):
                lines.append(line)  # a cell of several lines goes on
                quotes += line.count('"')
            rows = split(lines, separator)
            if plain := self._all_at_once(lines):
                yield _Rows(row + 1, trimmed(next(rows)[block.left :]), *plain)
                row += len(lines)
                continue
            for raw in rows:
                row += 1
                cells = trimmed(raw[block.left : block.marks.columns[1]])
                blank = not cells and not (self.keep_gaps and len(raw) > 1)
                passed_over = blank or cells in block.headings
                yield _Rows(row, cells) if passed_over else self._one(row, cells)

    def _all_at_once(self, lines: list[str]) -> tuple[np.ndarray, np.ndarray] | None:
        """None unless the lines are nothing but whole rows of ordinary numbers."""
        block, separator = self.block, self.block.table.separator
        text = "".join(lines).replace('"', "")
        text = " ".join(text.split()) if separator == " " else text.replace("\n", separator)
        first = next(split([lines[0].rstrip(" \n")], separator))
        cells = text.count(separator) + (separator == " " or lines[-1][-1] != "\n")
        whole = len(trimmed(first)) == block.left + block.width and cells == len(lines) * len(first)
        headings = [[row[0], ""] if is_word(row[0]) else row[:4] for row in block.headings]
        headings += [block.names[1:7]] if self._is_header(block.names) else []
        if not whole or any(separator.join(row) in text for row in headings):
            return None
        marks = SWAP_MARKS if block.table.decimal == "," else {}
        swapped = "".join(lines).translate(marks).splitlines() if marks else lines
        try:
            values = self._load(swapped, separator.translate(marks), self.numbers, float)
            words = self._load(lines, separator, self.texts, object)
        except ValueError:
            return None
        return (values, words) if len(values) == len(lines) else None

    def _load(
        self, lines: list[str], separator: str, columns: Sequence[int], kind: type
    ) -> np.ndarray:
        if not columns:
            return np.empty((len(lines), 0), kind)
        read = partial(np.loadtxt, comments=None, quotechar='"', ndmin=2, encoding=None)
        columns = [self.block.left + column for column in columns]
        return read(lines, kind, delimiter=separator.strip(" ") or None, usecols=columns)

    def _is_header(self, cells: Row) -> bool:
        """Whether a row repeats the names, whatever stands in its corner."""
        return len(cells) > 6 and cells[1:] == self.block.names[1:] and all(cells[1:7])

    def _one(self, row: int, cells: Row) -> _Rows:
        block, table, values, fault = self.block, self.block.table, [], ""
        padded = cells + [""] * (block.width - len(cells))
        try:
            for column in self.numbers:
                values.append(to_number(padded[column], table.decimal, table.asked.decimal))
        except ValueError:
            cell, place = padded[column], block.left + column + 1
            cure = "Choose the decimal mark" if is_value(cell) else "Empty or correct it"
            fault = f"holds '{cell[:40]}' in column {place}, where a number should be. {cure}"
        if cells[block.width :] and not cells[block.width].startswith("#"):
            fault = f"has more cells than the {block.width} above it. Check it and the separator"
        if padded[0] == block.names[0] and is_word(padded[0]) or self._is_header(padded):
            fault = _SECOND_HEADER
        label, filled = padded[0], len(cells) - cells.count("")
        lone = filled == 1 and (block.width > 1 or " " in label)
        remark = label.endswith(":") and filled < min(4, block.width) or label[:1] == "#" and fault
        if (lone or remark) and is_word(label) and (fault or not self.keep_gaps):
            return _Rows(row, cells)
        if fault:
            return _Rows(row, cells, fault=fault)
        return _Rows(row, cells, [values], [[padded[column] for column in self.texts]])
