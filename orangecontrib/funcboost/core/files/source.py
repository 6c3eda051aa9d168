"""A file as a stream of text, be it plain, compressed or a sheet of a workbook."""

import codecs
import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pandas as pd

from ..inputs import Progress, no_progress

MAX_BYTES = 16 * 2**30
MAX_WORKBOOK_BYTES = 2**30  # unpacked
MAX_WORKBOOK_CELLS = 20_000_000
EXCEL_ROWS = 2**20
WORKBOOKS = (".xlsx", ".xlsm", ".xls")
# A word or two cannot tell rarer code pages from these.
_USUAL_ENCODINGS = ("utf-8", "windows-1252", "windows-1251")
_BLOCK = 2**22


class FileError(ValueError):
    """A file that cannot be read. The message names the cause."""


@dataclass(frozen=True)
class Source:
    open: Callable[[], IO[str]]
    lines: int  # no fewer than the rows it holds
    long_exponent: bool  # such as 4e2147483650, on which pandas' fast parser crashes the process
    encoding: str | None = None  # of a text file
    sheet: str | None = None  # of a workbook, which is given as tab-separated text
    sheets: tuple[str, ...] = ()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns what libraries raise on a missing or damaged file into a plain message."""
    try:
        yield
    except FileNotFoundError:
        raise FileError(f"{path.name} was not found. Choose the file again.") from None
    except UnicodeError:
        raise FileError(
            f"{path.name} has characters that do not fit its encoding. "
            "Choose the encoding, or save the file as UTF-8."
        ) from None
    except MemoryError:
        raise FileError(f"{path.name} does not fit in this computer's memory.") from None
    except (OSError, EOFError, zlib.error, csv.Error, pd.errors.ParserError) as error:
        cause = getattr(error, "strerror", None) or str(error).split("C error: ")[-1].strip()
        raise FileError(f"{path.name} cannot be read as a table: {cause}.") from None


def open_source(
    path: Path,
    encoding: str | None = None,
    sheet: str | None = None,
    progress: Progress = no_progress,
) -> Source:
    if path.exists() and not path.is_file():
        raise FileError(f"{path.name} is not a file.")
    if path.suffix.lower() in WORKBOOKS:
        return _workbook(path, sheet, progress)
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    lines, size, sample, tail, long_exponent = 1, 0, b"", b"", False
    with opener(path, "rb") as stream:
        while block := stream.read(_BLOCK):
            progress(0)
            size += len(block)
            if max(size, path.stat().st_size) > MAX_BYTES:
                raise FileError(f"{path.name} is larger than {MAX_BYTES >> 30} GB. Split it.")
            lines += block.count(b"\n")
            if b"\r" in block:
                lines += block.count(b"\r") - block.count(b"\r\n") - block.count(b"\r\0\n")
            sample = sample or _telling_bytes(block)
            long_exponent |= _has_long_exponent(block) or _has_long_exponent(tail + block[:64])
            tail = block[-64:]
    encoding = encoding or (_encoding(sample, path) if sample else "utf-8")
    try:
        codecs.lookup(encoding)
    except LookupError:
        raise UnicodeError from None
    return Source(partial(opener, path, "rt", encoding=encoding), lines, long_exponent, encoding)


def _has_long_exponent(block: bytes) -> bool:
    if b"e" not in block and b"E" not in block:
        return False
    return b"e000000000" in block.translate(
        bytes.maketrans(b"E123456789", b"e" + b"0" * 9), b'+-"\0'
    )


def _telling_bytes(block: bytes) -> bytes:
    """The part of a block that shows its encoding: numbers would drown the few words."""
    if block.count(b"\0", 0, 4096) > min(len(block), 4096) / 16:  # UTF-16, or no text at all
        return block[:4096]
    if block.isascii():
        return b""
    words = block.translate(bytes.maketrans(bytes(range(64)), b" " * 64)).split()
    whole = words[:-1] if len(block) == _BLOCK else words  # the last may stop inside a character
    foreign = (word + b" " for word in whole if not word.isascii() and len(word) < 1000)
    return b"".join(islice(foreign, 200))


def _encoding(sample: bytes, path: Path) -> str:
    from chardet import detect_all

    for guess in detect_all(sample * (1 + 40 // len(sample)), ignore_threshold=True):
        name = re.sub("^iso-8859-1$", "windows-1252", (guess["encoding"] or "").lower())
        if name in _USUAL_ENCODINGS or (name and guess["confidence"] > 0.7):
            return name
    raise FileError(f"{path.name} is not text in a known encoding. Save it as CSV in UTF-8.")


def _workbook(path: Path, sheet: str | None, progress: Progress) -> Source:
    path.stat()  # a missing file is not a damaged one
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    with closing(_workbook_rows(path, sheet)) as rows:
        sheet, sheets = next(rows)
        lines = cells = 0
        for row in rows:
            progress(0)
            lines, cells = lines + 1, cells + len(row)
            _check_workbook(path, cells > MAX_WORKBOOK_CELLS or lines > EXCEL_ROWS)
            writer.writerow(row)
    whole = text.getvalue()
    long_exponent = _has_long_exponent(whole.encode())
    return Source(partial(io.StringIO, whole), lines, long_exponent, sheet=sheet, sheets=sheets)


def _workbook_rows(path: Path, sheet: str | None) -> Any:
    """Yields the chosen sheet's name with the names of all, and then its rows."""
    try:
        with (_old_sheets if path.suffix.lower() == ".xls" else _sheets)(path) as sheets:
            if sheet is None:  # the first that is more than a cover page
                filled = {
                    name: sum(cell != "" for row in islice(rows(), 100) for cell in row)
                    for name, rows in sheets.items()
                }
                sheet = next(name for name in sheets if filled[name] >= max(filled.values()) / 4)
            if sheet not in sheets:
                raise FileError(f"{path.name} has no sheet '{sheet}'. Choose another sheet.")
            yield sheet, tuple(sheets)
            yield from sheets[sheet]()
    except (FileError, MemoryError, PermissionError):
        raise
    except Exception as error:  # zip, XML and Excel libraries each raise their own kinds
        raise FileError(
            f"{path.name} is damaged, has a password or is no Excel workbook. "
            "Save it again as .xlsx or CSV."
        ) from error


Sheets = dict[str, Callable[[], Iterable[list[Any]]]]


@contextmanager
def _sheets(path: Path) -> Iterator[Sheets]:
    from openpyxl import load_workbook

    def rows(sheet: Any) -> Iterator[list[Any]]:
        sheet.reset_dimensions()  # the size that a sheet claims is often wrong
        return ([_shown(cell) for cell in row] for row in sheet.iter_rows())

    with zipfile.ZipFile(path) as archive:
        _check_workbook(path, sum(p.file_size for p in archive.infolist()) > MAX_WORKBOOK_BYTES)
    with closing(load_workbook(path, read_only=True, data_only=True)) as book:
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        claimed = max((sheet.max_row or 0) * (sheet.max_column or 0) for sheet in visible)
        _check_workbook(path, claimed > 100 * MAX_WORKBOOK_CELLS)
        yield {sheet.title: partial(rows, sheet) for sheet in visible}


@contextmanager
def _old_sheets(path: Path) -> Iterator[Sheets]:
    frames = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
    yield {name: frame.to_numpy().tolist for name, frame in frames.items()}


def _shown(cell: Any) -> Any:
    """A cell's value, with the leading zeros that a format such as 00000 gives it."""
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else cell.value


def _check_workbook(path: Path, too_large: bool) -> None:
    if too_large:
        raise FileError(
            f"{path.name} is too large: a workbook may have {MAX_WORKBOOK_CELLS:,} cells "
            f"and unpack to {MAX_WORKBOOK_BYTES >> 30} GB. Save the table as CSV."
        )
