"""The one reader of tables: curves, diagnoses and ECG traces all come through it.

`open_table` looks at the first rows only. From those the caller decides which columns hold
numbers and which text, and `TableFile.read` streams them into arrays.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from ..inputs import Progress, no_progress
from .cells import MISSING, NO_VALUE, clean, is_value, to_number
from .dialect import (
    Dialect,
    Row,
    count_titles,
    find_decimal,
    find_separator,
    is_units,
    split,
    trimmed,
)
from .errors import FileError, reading
from .source import Source, open_source

MAX_CELLS = 320_000_000  # a week of ECG at 250 Hz, with its time column
MAX_COLUMNS = 200_000
_CHUNK_CELLS = 1_000_000
_PHRASE = (
    r"^#|^\W{3,}$|\x1a|[^\W\d]{3} +\S|\S +[^\W\d]{3}|\w ?= ?\d"  # \x1a ends old instruments' files
)


@dataclass(frozen=True)
class TableFile:
    path: Path
    source: Source
    dialect: Dialect  # as understood
    titles: list[Row]  # what stands above the table
    rows: list[Row]  # its first rows, the header among them: clean text, `width` cells each
    row_numbers: list[int]  # where each of those is in the file, from 1
    margin: int  # empty columns to the left of it
    decimal_chosen: bool

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def decimal(self) -> str:
        return self.dialect.decimal or "."

    @property
    def header_rows(self) -> int:
        """0 when the first row is numbers, 2 when a row of units follows the names, else 1."""
        if all(is_value(cell) or cell in MISSING for cell in self.rows[0]):
            return 0
        return 1 + (len(self.rows) > 2 and is_units(self.rows[1]) and not is_units(self.rows[2]))

    @property
    def notes(self) -> list[str]:
        """What was guessed, and should be checked."""
        notes = []
        if not (self.dialect.encoding or "utf").lower().startswith(("utf", "ascii")):
            notes.append(
                f"The text was read as {self.dialect.encoding}. "
                "If names look wrong, choose the encoding or save the file as UTF-8."
            )
        if len(self.source.sheets) > 1:
            notes.append(f"Only the sheet '{self.dialect.sheet}' was read.")
        return notes

    def column(self, column: int, skip: int = 0) -> list[str]:
        """A column's cells in the first rows."""
        return [row[column] for row in self.rows[skip:]]

    def holds_numbers(self, column: int, skip: int = 1) -> bool:
        """Whether most filled cells in the first rows of a column are numbers."""
        cells = [row[column] for row in self.rows[skip : skip + 20] if row[column] not in MISSING]
        return 2 * sum(map(is_value, cells)) >= len(cells)

    def read(
        self,
        numbers: Sequence[int] = (),
        texts: Sequence[int] = (),
        skip: int = 1,
        progress: Progress = no_progress,
        keep_gaps: bool = False,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The columns `numbers` (NaN for a gap) and `texts` ("" for a gap), as two 2-D arrays.

        They start after the first `skip` of `rows`. Empty rows are left out, and remarks between
        or below numbers. In a signal empty cells take up time: `keep_gaps` drops only blank lines.
        """
        lines, numbers, texts = self.source.lines, list(numbers), list(texts)
        check_size(lines * len(numbers + texts), self.path.name)
        done = 0
        with reading(self.path), self.source.open() as stream:
            values = np.empty((lines, len(numbers)))
            words = np.empty((lines, len(texts)), dtype=object)
            for chunk in self._chunks(stream, texts, skip, keep_gaps):
                if numbers and not keep_gaps and chunk[0].dtype.kind == "O":
                    chunk = _without_remarks(chunk)
                stop = done + len(chunk)
                values[done:stop] = self._numbers(chunk, numbers)
                for place, column in enumerate(texts):
                    words[done:stop, place] = _texts(chunk[column])
                done = stop
                progress(done / lines)
        return values[:done], words[:done]

    def _chunks(
        self, stream: IO[str], texts: list[int], skip: int, keep_gaps: bool
    ) -> Iterator[pd.DataFrame]:
        """Rows that are not empty, indexed by their place in the file."""
        above = self.row_numbers[skip - 1] if skip else self.row_numbers[0] - 1
        separator = str(self.dialect.separator)
        for _ in islice(split(stream, separator), above):
            pass
        reader = pd.read_csv(
            stream,
            sep=r"\s+" if separator == " " else separator,
            decimal=self.dialect.decimal,
            names=range(-self.margin, self.width + 1),  # a spare column shows rows too long
            index_col=False,
            dtype=dict.fromkeys(texts, "category") or None,
            na_values=NO_VALUE,
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=keep_gaps,
            float_precision="round_trip",  # the default drops digits, and crashes on 4e2147483650
            low_memory=False,
            chunksize=max(_CHUNK_CELLS // (self.width + 1), 100),
        )
        while True:
            with warnings.catch_warnings(action="ignore", category=pd.errors.ParserWarning):
                chunk = next(reader, None)
            if chunk is None:
                return
            chunk.index += above + 1
            filled = chunk.notna().to_numpy()
            if (outside := filled[:, -1] | filled[:, : self.margin].any(axis=1)).any():
                raise FileError(
                    f"Row {chunk.index[outside.argmax()]} of {self.path.name} has more cells "
                    f"than the {self.width} above it. Check that row, and the separator."
                )
            keep = filled.any(axis=1) | keep_gaps
            yield chunk if keep.all() else chunk[keep]

    def _numbers(self, chunk: pd.DataFrame, columns: list[int]) -> np.ndarray:
        block, kinds = chunk[columns], chunk.dtypes.to_numpy()[self.margin :]
        if odd := [column for column in columns if kinds[column].kind not in "fiu"]:
            block = block.copy()
            block[odd] = np.column_stack([self._odd_numbers(chunk[column]) for column in odd])
        return block.to_numpy(dtype=float)

    def _odd_numbers(self, column: pd.Series) -> np.ndarray:
        """A column with a cell that is no ordinary number: padded, typographic or wrong."""
        codes, cells = pd.factorize(column)
        values = np.full(len(cells) + 1, np.nan)
        for code, cell in enumerate(cells):
            try:
                values[code] = to_number(clean(str(cell)), self.decimal, self.decimal_chosen)
            except ValueError:
                advice = "Choose the decimal mark" if is_value(str(cell)) else "Empty the cell"
                raise FileError(
                    f"Row {column.index[codes == code][0]}, column "
                    f"{self.margin + column.name + 1} of {self.path.name} holds '{str(cell)[:40]}' "
                    f"where a number should be. {advice} or correct it."
                ) from None
        return values[codes]


def _without_remarks(chunk: pd.DataFrame) -> pd.DataFrame:
    """A remark is a phrase alone in its row, or a label with a colon and one cell beside it."""
    filled = chunk.notna().sum(axis=1)
    first = chunk[0][filled <= 2].dropna().astype(str)
    alone = first[filled[first.index] == 1]
    phrases = alone.index[alone.str.contains(_PHRASE)]
    return chunk.drop(index=phrases.union(first.index[first.str.endswith(":")]))


def _texts(column: pd.Series) -> np.ndarray:
    codes, cells = pd.factorize(column)
    cleaned = [clean(str(cell)) for cell in cells]
    return np.array([cell * (cell not in NO_VALUE) for cell in cleaned] + [""], dtype=object)[codes]


def check_size(cells: int, name: str) -> None:
    if cells > MAX_CELLS:
        raise FileError(f"{name} comes to {cells:,} values; the limit is {MAX_CELLS:,}. Split it.")


def open_table(
    path: str | PathLike, dialect: Dialect | None = None, progress: Progress = no_progress
) -> TableFile:
    """Look at a text file (it may be gzipped) or an Excel workbook. Raises `FileError`."""
    path, asked = Path(path), dialect or Dialect()
    with reading(path):
        source = open_source(path, asked.encoding, asked.sheet, progress)
        lines = _first_lines(source, path, 200 + (asked.skip or 0))
        separator = "\t" if source.sheet else asked.separator or find_separator(lines)
        cells = enumerate(map(trimmed, split(lines, separator)), 1)
        found = {number: row for number, row in cells if row}
        if not found or max(found) <= (asked.skip or 0):
            raise FileError(f"{path.name} has no rows.")
        rows = list(found.values())
        start = count_titles(found) if asked.skip is None else sum(n <= asked.skip for n in found)
        titles, rows, row_numbers = rows[:start], rows[start:], list(found)[start:]
        if rows[0][0] == "#" and separator == " " and len(rows[0]) > 1:  # as NumPy writes headers
            rows[0] = rows[0][1:]
        rows[0][0] = rows[0][0].removeprefix("# ")
        margin = min(next(i for i, cell in enumerate(row) if cell) for row in rows)
        width = max(map(len, rows))
        if len(lines) < source.lines - 1 and len(set(map(len, rows))) > 3 and not source.sheet:
            width = _longest_row(source, separator, progress)  # curves of unequal length
    if width > MAX_COLUMNS:
        raise FileError(f"{path.name} has {width:,} columns; the limit is {MAX_COLUMNS:,}.")
    decimal = asked.decimal or find_decimal(rows, separator)
    return TableFile(
        path,
        source,
        replace(
            asked,
            separator=separator,
            decimal=decimal,
            encoding=source.encoding,
            sheet=source.sheet,
            skip=row_numbers[0] - 1,
        ),
        titles,
        [row[margin:] + [""] * (width - len(row)) for row in rows],
        row_numbers,
        margin,
        decimal_chosen=asked.decimal is not None,
    )


def _first_lines(source: Source, path: Path, count: int) -> list[str]:
    lines: list[str] = []
    size, longest = 0, 40 * MAX_COLUMNS
    with source.open() as stream:
        while len(lines) < count and (line := stream.readline(longest)):
            if len(line) == longest or line.count("\0") > 100:
                raise FileError(f"{path.name} is no table, or has over {MAX_COLUMNS:,} columns.")
            lines.append(line)
            size += len(line)
            if size > 100_000 and sum(len(seen) > 1000 for seen in lines) > 5:
                break
    return lines


def _longest_row(source: Source, separator: str, progress: Progress) -> int:
    longest = 0
    with source.open() as stream:
        for row in split(stream, separator):
            progress(0)
            if len(row) > longest:
                longest = max(longest, len(trimmed(row)))
    return longest
