"""A file as a stream of text, be it plain, compressed or a sheet of a workbook."""

import gzip
import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes

from ...inputs import Progress, no_progress
from ..errors import FileError
from .workbook import WORKBOOKS, sheet_text

MAX_BYTES = 16 * 2**30
# A label or two cannot tell rarer code pages from these.
_ENCODINGS = {
    "utf_8": "utf-8",
    "utf_16": "utf-16",
    "cp1252": "windows-1252",
    "cp1251": "windows-1251",
}
# What a wrong code page makes of words: only accents, two alphabets in one, or swapped capitals.
_GARBLED = re.compile(
    r"[À-ÿ]{3}|\b[À-ÿ]{2}\b|[a-z]{2}[а-я]|[а-я][a-z]{2}|[ƒ‚ЂЃЉЊЌЋЏ]|\b[а-я][А-Я]{4}"
)
_BLOCK = 2**20


@dataclass(frozen=True)
class FileText:
    open: Callable[[], IO[str]]
    lines: int  # no fewer than the rows it holds
    encoding: str | None = None  # of a text file
    sheet: str | None = None  # of a workbook
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()  # what was guessed, and should be checked


def open_text(
    path: Path,
    encoding: str | None = None,
    sheet: str | None = None,
    progress: Progress = no_progress,
) -> FileText:
    if path.exists() and not path.is_file():
        raise FileError(f"{path.name} is not a file.")
    notes: tuple[str, ...] = ()
    if path.suffix.lower() in WORKBOOKS:
        text, name, sheets = sheet_text(path, sheet, progress)
        if len(sheets) > 1 and not sheet:
            notes = (f"Only the sheet '{name}' was read.",)
        return FileText(partial(io.StringIO, text), text.count("\n"), None, name, (*sheets,), notes)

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
            if not sample and not block.isascii():  # its end may cut a character in two
                sample = block.rstrip(bytes(range(128, 256))) if len(block) == _BLOCK else block
    if encoding is None:
        encoding, notes = _encoding(sample)
    return FileText(partial(opener, path, "rt", encoding=encoding), lines, encoding, notes=notes)


def _encoding(sample: bytes) -> tuple[str, tuple[str, ...]]:
    """With a note where it is a guess. Raises UnicodeError where the guess gives no words."""
    words = re.sub(rb"(?:[\t-@]{2})+", b"  ", sample)  # numbers would drown the few labels
    matches = from_bytes(words, cp_isolation=list(_ENCODINGS), threshold=99)
    if unicode := [match.encoding for match in matches if match.encoding.startswith("utf")]:
        return _ENCODINGS[unicode[0]], ()
    if (best := next((m for m in matches if not _GARBLED.search(str(m))), None)) is None:
        raise UnicodeError
    name = _ENCODINGS[best.encoding]
    word = next(word for word in re.split(r"[\s,;\"]", str(best)) if not word.isascii())
    note = f"The text was read as {name}. If '{word[:30]}' looks wrong, choose another encoding."
    return name, (note,)
