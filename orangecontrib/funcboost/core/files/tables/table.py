"""A text file or a workbook as rows of cells. Curves, sheets and ECG traces all start here."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from os import PathLike
from pathlib import Path

from ...inputs import Progress, no_progress
from ..errors import FileError, reading
from .cells import Row, trimmed
from .dialect import Dialect, find_decimal, find_separator, split
from .text import FileText, open_text

MAX_CELLS = 320_000_000  # a week of ECG at 250 Hz, with its time column
MAX_COLUMNS = 200_000
LONGEST_LINE = 40 * MAX_COLUMNS
_FIRST_ROWS = 400


@dataclass(frozen=True)
class TableFile:
    path: Path
    text: FileText
    separator: str
    decimal: str
    asked: Dialect
    rows: list[Row]  # the first ones: clean text, up to each row's last filled cell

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
        raise FileError(f"{path.name} has no rows.")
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
