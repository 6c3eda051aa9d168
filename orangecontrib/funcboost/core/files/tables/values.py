"""All rows of a block, streamed into arrays."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import IO, NamedTuple

import numpy as np
import pandas as pd

from ...inputs import Progress, no_progress
from ..errors import FileError, reading
from .block import Block
from .cells import NO_VALUE, SWAP_MARKS, Row, clean, is_value, is_word, to_number, trimmed
from .dialect import split
from .table import check_size

_CHUNK = 2**16  # characters
_UNREAD = "The rows from {} on were not read. To read another table, mark its block."


class BlockValues(NamedTuple):
    numbers: np.ndarray  # rows by columns, with NaN for a gap
    texts: np.ndarray  # rows by columns, with "" for a gap
    below: list[Row]  # the first filled rows under the block
    notes: list[str]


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
) -> BlockValues:
    """Some columns as numbers and some as text, down to the block's end.

    Empty rows, captions and repeats of the header are passed over. In a signal, a row of empty
    cells takes up time: `keep_gaps` keeps it.
    """
    table, size = block.table, block.table.text.lines
    check_size(size * (len(numbers) + len(texts)), block.file)
    values, words = np.empty((size, len(numbers))), np.empty((size, len(texts)), dtype=object)
    count, between, notes = 0, list[_Rows](), []
    with reading(table.path), table.text.open() as stream:
        for part in _Parser(block, numbers, texts, keep_gaps).parts(stream):
            filled = len(part.cells) - part.cells.count("")
            setting = between and filled == 2 and block.width > 4 and is_word(part.cells[0])
            if setting or not len(part.numbers):
                between.append(part)
                continue
            if between and _ends_at(block, between, part.cells):
                notes.append(_UNREAD.format(between[0].row))
                later = islice(table.all_rows(), part.row - 1, part.row + 1000)
                between += [_Rows(part.row, row[block.left :]) for row in later]
                break
            if not notes and (captions := [line.row for line in between if line.cells]):
                notes.append(f"Rows that hold no data, such as row {captions[0]}, were left out.")
            rows = slice(count, count + len(part.numbers))
            values[rows], words[rows], count, between = part.numbers, part.texts, rows.stop, []
            progress(count / size)
        else:
            _ends_at(block, between, None)
    for column in words[:count].T:
        codes, cells = pd.factorize(column)
        column[:] = np.array(["" if c in NO_VALUE else c for c in map(clean, cells)], object)[codes]
    below = [line.cells for line in between if line.cells]
    return BlockValues(values[:count], words[:count], below, notes)


def _ends_at(block: Block, between: list[_Rows], next_data: Row | None) -> bool:
    """Whether rows that are no data end the block. Raises if they are rather a slip in it."""
    first = block.rows[0]
    if (odd := next((line for line in between if line.fault), None)) is None:
        headed = any(line.cells in block.headings for line in between[1:])
        return headed and next_data is not None and next_data[:1] == first[:1]  # it starts over
    labelled = odd.cells[0] == block.names[0] or is_word(odd.cells[0]) and not is_word(first[0])
    like_data = 2 * sum(map(is_value, odd.cells)) >= sum(map(is_value, first)) and not labelled
    amid = next_data is not None and odd is between[0] or odd.row == block.start + 1
    if amid or like_data and len(odd.cells) >= block.width:
        raise FileError(f"Row {odd.row} of {block.file} {odd.fault}, or mark the block to read.")
    return True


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
        headings = ([row[0], ""] if is_word(row[0]) else row[:4] for row in block.headings)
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
        elif padded[0] == block.names[0] and is_word(padded[0]):
            fault = "is a second header, with other names. Save each table by itself"
        label, filled = padded[0], len(cells) - cells.count("")
        lone = filled == 1 and (block.width > 1 or " " in label)
        remark = label.endswith(":") and filled < min(4, block.width) or label[:1] == "#" and fault
        if (lone or remark) and is_word(label) and (fault or not self.keep_gaps):
            return _Rows(row, cells)
        if fault:
            return _Rows(row, cells, fault=fault)
        return _Rows(row, cells, [values], [[padded[column] for column in self.texts]])
