"""All rows of a block, streamed into arrays."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice
from typing import IO, NamedTuple

import numpy as np
import pandas as pd

from ...inputs import Progress, no_progress
from ..errors import FileError, reading
from .block import Block
from .cells import MISSING, NO_VALUE, Row, clean, is_value, is_word, to_number
from .dialect import split
from .table import check_size, trimmed

_CHUNK = 2**16  # characters
_SWAP_MARKS = str.maketrans(".,", ",.")


class BlockValues(NamedTuple):
    numbers: np.ndarray  # rows by columns, with NaN for a gap
    texts: np.ndarray  # rows by columns, with "" for a gap
    below: list[Row]  # the first filled rows under the block, from its left edge on
    notes: list[str]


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
    table = block.table
    check_size(table.text.lines * (len(numbers) + len(texts)), block.file)
    reader = _Reader(block, list(numbers), list(texts), keep_gaps)
    with reading(table.path), table.text.open() as stream:
        for _ in islice(split(stream, table.separator), block.start):
            pass
        for lines in _chunks(stream, (block.marks.rows[1] or table.text.lines) - block.start):
            rows = split(lines, table.separator)
            if not (reader.add_plain(lines) or all(map(reader.add, rows))):
                reader.end(chain(rows, split(stream, table.separator)))
                break
            progress(reader.row / table.text.lines)
    words = reader.words[: reader.count]
    for column in words.T:
        codes, cells = pd.factorize(column)
        cleaned = ["" if cell in NO_VALUE else cell for cell in map(clean, cells)]
        column[:] = np.array(cleaned, dtype=object)[codes]
    return BlockValues(reader.values[: reader.count], words, reader.below, [*reader.notes.values()])


def _chunks(stream: IO[str], count: int) -> Iterator[list[str]]:
    while count > 0 and (lines := stream.readlines(_CHUNK)):
        while "".join(lines).count('"') % 2 and len(lines) < _CHUNK:  # a cell of several lines
            if not (more := stream.readlines(_CHUNK)):
                break
            lines += more
        yield lines[:count]
        count -= len(lines)


class _Reader:
    def __init__(self, block: Block, numbers: list[int], texts: list[int], keep_gaps: bool):
        self.block, self.numbers, self.texts, self.keep_gaps = block, numbers, texts, keep_gaps
        self.values = np.empty((block.table.text.lines, len(numbers)))
        self.words = np.empty((block.table.text.lines, len(texts)), dtype=object)
        self.count, self.row = 0, block.start  # rows kept, and rows of the file passed
        self.apart = False  # whether the last row was no data
        self.headed_again = False
        self.below: list[Row] = []
        self.notes: dict[str, str] = {}  # one of each kind
        self.comma = block.table.decimal == ","
        self.header = [] if block.header is None else block.table.rows[block.header][block.left :]
        kinds = np.full(block.left + block.width, "U1", dtype="U2")
        kinds[block.left :][numbers], kinds[block.left :][texts] = "f8", "O"
        runs = enumerate(groupby(kinds.tolist()))
        self.row_type = np.dtype([(f"{kind} {i}", kind, (len([*n]),)) for i, (kind, n) in runs])

    def add_plain(self, lines: list[str]) -> bool:
        """Takes the lines at once if they are nothing but whole rows of ordinary numbers."""
        separator, text = self.block.table.separator, "\n" + "".join(lines)
        if self.apart or any(
            f"\n{q}{c}{q}{separator}" in text for c in self.header[:1] for q in ("", '"')
        ):
            return False
        if self.comma:
            lines = text[1:].translate(_SWAP_MARKS).splitlines()
            separator = separator.translate(_SWAP_MARKS)
        if lines[0].rstrip("\n").endswith(separator):
            lines = [line.rstrip("\n").removesuffix(separator) for line in lines]
        restore = {self.block.left + c: _swapped for c in self.texts} if self.comma else None
        try:
            with warnings.catch_warnings(action="ignore"):  # that blank lines hold no data
                rows = np.loadtxt(
                    lines,
                    self.row_type,
                    comments=None,
                    delimiter=None if separator == " " else separator,
                    converters=restore,
                    quotechar='"',
                    ndmin=1,
                    encoding=None,
                )
        except ValueError:
            return False
        if len(rows) != len(lines):
            return False
        kept = slice(self.count, self.count + len(rows))
        for kind, target, order in (
            ("f8", self.values, self.numbers),
            ("O", self.words, self.texts),
        ):
            if order:
                runs = [rows[name] for name in rows.dtype.names or () if name.startswith(kind)]
                target[kept, np.argsort(order)] = np.hstack(runs)
        self.count, self.row = kept.stop, self.row + len(rows)
        return True

    def add(self, raw: Row) -> bool:
        """Takes or passes over one row. False if it is the first that is no part of the block."""
        self.row += 1
        block, cells = self.block, self._cells(raw)
        if not cells and not (self.keep_gaps and len(raw) > 1):
            self.apart = True
            return True
        if cells and (cells == self.header or cells == block.names):
            self.headed_again, self.apart = self.apart, True
            return True
        values = self._values(cells)
        filled = [cell for cell in cells if cell]
        if self._is_caption(filled, values) and (values is None or cells[0]):
            self.below.append(cells)
            self.apart = True
            return True
        starts_over = self.headed_again and cells[:1] == block.rows[0][:1]
        if values is None or starts_over:
            self.below.append(cells)
            return False
        if self.below:
            line = " ".join(self.below[0]).strip()[:40]
            self.notes.setdefault(
                "caption", f"Lines among the rows, such as '{line}', were left out."
            )
        if len(raw) < block.left + len(self.header) and not block.table.text.sheet:
            self.notes.setdefault("short", f"Row {self.row} ends early. Is it cut short?")
        self.values[self.count] = values
        self.words[self.count] = [cells[c] if c < len(cells) else "" for c in self.texts]
        self.count, self.apart, self.headed_again, self.below = self.count + 1, False, False, []
        return True

    def end(self, rest: Iterator[Row]) -> None:
        """Tells a faulty row, which stops the reading, from the first of the lines below."""
        block, cells = self.block, self.below[-1]
        later = [row for row in map(self._cells, islice(rest, 2000)) if row]
        self.below += later
        more_data = any(self._is_full(row) and self._values(row) is not None for row in later)
        labelled = is_word(cells[0]) and (
            cells[:1] == self.header[:1] or not is_word(block.rows[0][0])
        )
        slip = self._is_full(cells) and not labelled and self._values(cells) is None
        if slip or (more_data and not self.apart):
            raise FileError(f"Row {self.row}{self._fault(cells)}")
        if more_data:
            self.notes["more"] = (
                f"Only the table above row {self.row} was read. To read another, mark its block."
            )

    def _cells(self, raw: Row) -> Row:
        return trimmed(raw[self.block.left : self.block.marks.columns[1]])

    def _values(self, cells: Row) -> list[float] | None:
        """None if the row does not fit the block."""
        block = self.block
        surplus = cells[block.width :]
        another_header = cells[:1] == self.header[:1] and is_word(block.names[0])
        if another_header or surplus and not surplus[0].startswith("#"):
            return None
        cells = cells + [""] * (block.width - len(cells))
        try:
            return [self._number(cells[column]) for column in self.numbers]
        except ValueError:
            return None

    def _number(self, cell: str) -> float:
        if cell in MISSING:
            return np.nan
        try:
            return float(_swapped(cell) if self.comma else cell)
        except ValueError:
            return to_number(cell, self.block.table.decimal, bool(self.block.table.asked.decimal))

    def _is_caption(self, filled: Row, values: list[float] | None) -> bool:
        """A remark, a lone phrase, or a setting or two that stand apart from the data."""
        if not filled or not is_word(filled[0]) or (self.keep_gaps and values is not None):
            return False
        setting = len(filled) == 2 and (
            filled[0].endswith(":") or self.apart and self.block.width > 4
        )
        lone = len(filled) == 1 and (self.block.width > 1 or " " in filled[0])
        return setting or lone or (filled[0].startswith("#") and values is None)

    def _is_full(self, cells: Row) -> bool:
        count = sum(is_value(cells[c]) for c in self.numbers[:100] if c < len(cells))
        return count > 0 and 2 * count >= len(self.numbers[:100])

    def _fault(self, cells: Row) -> str:
        block, advice = self.block, "or mark the block that you want."
        if cells[:1] == self.header[:1]:
            return f" of {block.file} is a second header, with other names. Delete it, {advice}"
        for column in (c for c in self.numbers if c < len(cells) <= block.width):
            try:
                self._number(cell := cells[column])
            except ValueError:
                cure = "Choose the decimal mark" if is_value(cell) else "Empty the cell"
                return (
                    f", column {block.left + column + 1} of {block.file} holds '{cell[:40]}' "
                    f"where a number should be. {cure} or correct it."
                )
        return (
            f" of {block.file} has more cells than the {block.width} above it. "
            f"Check that row and the separator, {advice}"
        )


def _swapped(cell: str) -> str:
    return cell.translate(_SWAP_MARKS)
