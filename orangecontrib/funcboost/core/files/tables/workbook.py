"""A sheet of an Excel workbook as tab-separated text."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from ...inputs import Progress
from ..errors import FileError

WORKBOOKS = (".xlsx", ".xlsm", ".xls")
MAX_BYTES = 2**30  # unpacked
MAX_CELLS = 20_000_000
_EXCEL_ROWS = 2**20

type Sheets = dict[str, Callable[[], Iterable[list[Any]]]]  # by name, what gives each one's rows


def sheet_text(path: Path, sheet: str | None, progress: Progress) -> tuple[str, str, list[str]]:
    """The text, the sheet's name, and the names of all sheets."""
    path.stat()  # a missing file is not a damaged one
    text, cells = io.StringIO(), 0
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    with _plain_errors(path), (_xls if path.suffix.lower() == ".xls" else _xlsx)(path) as sheets:
        sheet = sheet or _first_table(sheets)
        if sheet not in sheets:
            raise FileError(f"{path.name} has no sheet '{sheet}'. Choose another sheet.")
        for number, row in enumerate(sheets[sheet]()):
            progress(0)
            cells += len(row)
            _check(path, cells > MAX_CELLS or number >= _EXCEL_ROWS)
            writer.writerow(row)
    return text.getvalue(), sheet, list(sheets)


def _first_table(sheets: Sheets) -> str:
    """The first sheet that is more than a cover page."""
    filled = {
        name: sum(cell != "" for row in islice(rows(), 100) for cell in row)
        for name, rows in sheets.items()
    }
    return next(name for name in sheets if filled[name] >= max(filled.values()) / 4)


@contextmanager
def _plain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileError, MemoryError, PermissionError):
        raise
    except Exception as error:  # zip, XML and Excel libraries each raise their own kinds
        raise FileError(
            f"{path.name} is damaged, has a password or is no Excel workbook. "
            "Save it again as .xlsx or CSV."
        ) from error


@contextmanager
def _xlsx(path: Path) -> Iterator[Sheets]:
    from openpyxl import load_workbook

    def rows(sheet: Any) -> Iterator[list[Any]]:
        sheet.reset_dimensions()  # the size that a sheet claims is often wrong
        return ([_shown(cell) for cell in row] for row in sheet.iter_rows())

    with zipfile.ZipFile(path) as archive:
        _check(path, sum(part.file_size for part in archive.infolist()) > MAX_BYTES)
    with closing(load_workbook(path, read_only=True, data_only=True)) as book:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        claimed = max((sheet.max_row or 0) * (sheet.max_column or 0) for sheet in visible)
        _check(path, claimed > 100 * MAX_CELLS)
        yield {sheet.title: partial(rows, sheet) for sheet in visible}


@contextmanager
def _xls(path: Path) -> Iterator[Sheets]:
    frames = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
    yield {name: frame.to_numpy().tolist for name, frame in frames.items()}


def _shown(cell: Any) -> Any:
    """A cell's value, with the leading zeros that a format such as 00000 gives it."""
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    if isinstance(cell.value, timedelta):  # and hours that count on past a day
        minutes, seconds = divmod(round(cell.value.total_seconds(), 3), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return "" if cell.value is None else cell.value


def _check(path: Path, too_large: bool) -> None:
    if too_large:
        raise FileError(
            f"{path.name} is too large: a workbook may have {MAX_CELLS:,} cells "
            f"and unpack to {MAX_BYTES >> 30} GB. Save the table as CSV."
        )
