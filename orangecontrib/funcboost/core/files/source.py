"""A file as a stream of text, be it plain, compressed or a sheet of a workbook."""

import gzip
import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import chardet

from ..inputs import Progress, no_progress
from .errors import FileError
from .workbook import WORKBOOKS, sheet_text

MAX_BYTES = 16 * 2**30
# A label or two cannot tell rarer code pages from these.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "cp1251")
_BLOCK = 2**20


@dataclass(frozen=True)
class Source:
    open: Callable[[], IO[str]]
    lines: int  # no fewer than the rows it holds
    encoding: str | None = None  # of a text file
    sheet: str | None = None  # of a workbook
    sheets: tuple[str, ...] = ()


def open_source(
    path: Path,
    encoding: str | None = None,
    sheet: str | None = None,
    progress: Progress = no_progress,
) -> Source:
    if path.exists() and not path.is_file():
        raise FileError(f"{path.name} is not a file.")
    if path.suffix.lower() in WORKBOOKS:
        text, sheet, sheets = sheet_text(path, sheet, progress)
        return Source(partial(io.StringIO, text), text.count("\n"), None, sheet, tuple(sheets))

    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    lines, size, sample = 1, 0, b""
    with opener(path, "rb") as stream:
        while block := stream.read(_BLOCK):
            progress(0)
            size += len(block)
            if max(size, path.stat().st_size) > MAX_BYTES:
                raise FileError(f"{path.name} is larger than {MAX_BYTES >> 30} GB. Split it.")
            lines += block.count(b"\n")
            if b"\r" in block:
                lines += block.count(b"\r") - block.count(b"\r\n") - block.count(b"\r\0\n")
            sample = block if sample.isascii() else sample
    if encoding is None:
        words = re.sub(rb"[\x1a\t-@]{2,}", b" ", sample)  # numbers would drown the few labels
        encoding = chardet.detect(words, max_bytes=_BLOCK, include_encodings=_ENCODINGS)["encoding"]
    if not encoding:
        raise UnicodeError
    return Source(partial(opener, path, "rt", encoding=encoding), lines, encoding)
