"""A text file or a workbook as rows of cells. Curves, sheets and ECG traces all start here."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from os import PathLike
from pathlib import Path
from typing import IO

from ...inputs import Progress, no_progress
from ..errors import FileError, reading
from .cells import Row, trimmed
from .dialect import Dialect, find_decimal, find_separator, split
from .text import FileText, open_text

MAX_CELLS = 320_000_000  # a week of ECG at 250 Hz, with its time column
MAX_COLUMNS = 200_000
LONGEST_LINE = 40 * MAX_COLUMNS
_FIRST_ROWS = 400


class NoNumbers(FileError):
    """A table is empty, or holds nothing but words."""


@dataclass(frozen=True)
class TableFile:
    path: Path
    text: FileText
    separator: str
    decimal: str
    asked: Dialect
    rows: list[Row]  # the first ones: clean text, up to each row's last filled cell
    offset: int = 0  # of a `part`: how many of the file's rows stand above it

    @property
    def dialect(self) -> Dialect:
        """As understood."""
        text = self.text
        return Dialect(self.separator, self.decimal, text.encoding, text.sheet, self.asked.skip)

    @property
    def notes(self) -> list[str]:
        return list(self.text.notes)

    def all_rows(self) -> Iterator[Row]:
        with reading(self.path), self.text.open() as stream:
            yield from map(trimmed, split(stream, self.separator))

    def down_to(self, row: int) -> "TableFile":
        """The same table, with at least so many `rows` if the file has them."""
        if row <= len(self.rows):
            return self
        return replace(self, rows=list(islice(self.all_rows(), row)))

    def part(self, start: int, stop: int | None = None) -> "TableFile":
        """Some of the rows, as a table of their own."""
        held = self.text.open
        if isinstance(held, _HeldRows) and stop is None:
            held = replace(held, starts=held.starts[start:])
        else:
            lines = [_line(row) for row in islice(self.all_rows(), start, stop)]
            held = _HeldRows(b"".join(lines), list(accumulate(map(len, lines), initial=0)))
        text = replace(self.text, open=held, lines=len(held.starts))
        rows = list(map(trimmed, split(_first_lines(text, self.path, 0), "\t")))
        asked = replace(self.asked, skip=None)
        return TableFile(self.path, text, "\t", self.decimal, asked, rows, self.offset + start)


@dataclass(frozen=True)
class _HeldRows:
    """Rows in memory, so that a file of many tables is not read again from its top for each."""

    text: bytes
    starts: list[int]

    def __call__(self) -> IO[str]:
        stream = io.BytesIO(self.text)
        stream.seek(self.starts[0] if self.starts else len(self.text))
        return io.TextIOWrapper(stream, encoding="utf-8")


def _line(row: Row) -> bytes:
    cells = ('"' + cell.replace('"', '""') + '"' if '"' in cell else cell for cell in row)
    return "\t".join(cells).encode() + b"\n"


def open_table(
    path: str | PathLike, dialect: Dialect | None = None, progress: Progress = no_progress
) -> TableFile:
    """Look at a text file (it may be gzipped) or an Excel workbook. Raises `FileError`."""
    path, asked = Path(path), dialect or Dialect()
    skip = asked.skip or 0
    with reading(path):
        text = open_text(path, asked.encoding, asked.sheet, progress)
        lines = _first_lines(text, path, skip)
        separator = "\t" if text.sheet else asked.separator or find_separator(lines[skip:])
        rows = list(map(trimmed, split(lines, separator)))
    if not any(rows[skip:]):
        raise NoNumbers(f"{path.name} has no rows.")
    if (width := max(map(len, rows))) > MAX_COLUMNS:
        raise FileError(f"{path.name} has {width:,} columns; the limit is {MAX_COLUMNS:,}.")
    decimal = asked.decimal or find_decimal(rows[skip:], separator)
    return TableFile(path, text, separator, decimal, asked, rows)


def check_size(cells: int, name: str) -> None:
    if cells > MAX_CELLS:
        raise FileError(f"{name} comes to {cells:,} values; the limit is {MAX_CELLS:,}. Split it.")


def _first_lines(text: FileText, path: Path, skip: int) -> list[str]:
    lines: list[str] = []
    long_lines = 0
    with text.open() as stream:
        while len(lines) < skip + _FIRST_ROWS and (line := stream.readline(LONGEST_LINE)):
            if len(line) == LONGEST_LINE:
                raise FileError(f"{path.name} is no table, or has over {MAX_COLUMNS:,} columns.")
            lines.append(line if lines else line.removeprefix("\ufeff"))
            long_lines += len(lines) > skip and len(line.strip(",;\t\n")) > 500
            if long_lines > 24:
                break
    if sum("\0" in line for line in lines) * 2 > len(lines):
        raise UnicodeError
    return lines
