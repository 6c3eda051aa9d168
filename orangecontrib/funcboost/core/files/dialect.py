"""How a table is written: its separator, its decimal mark, and the titles above it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile
from statistics import median_low

from .cells import MISSING, clean, is_number, is_value
from .errors import FileError

SEPARATORS = {"\t": "Tab", ";": "Semicolon", ",": "Comma", "|": "Bar", " ": "Spaces"}
_UNIT = re.compile(
    r"[(\[].*[)\]]|-|%|[mµμun]?[sVmg]|sec|seconds|min|h|days?|years?|cm|kg|k?Hz|bpm|°?C|cm-1|a\.?u\.?"
    r"|units?",
    re.IGNORECASE,
)
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,]\d{3})+")
Row = list[str]


@dataclass(frozen=True)
class Dialect:
    """None stands for "as the file shows"."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    skip: int | None = None  # rows above the table, empty ones included


def split(lines: Iterable[str], separator: str) -> Iterator[Row]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def trimmed(row: Row) -> Row:
    """Clean cells, up to the last that is filled."""
    cells = [clean(cell) for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _body(rows: list) -> list:
    """The last rows of a file's beginning, which are data whatever stands above them."""
    return rows[len(rows) // 2 :][-20:]


def find_separator(lines: list[str]) -> str:
    """The separator that gives numbers, or else rows of one length."""
    lines = [line[:5000].strip("\r\n ") for line in lines if line.strip()]

    def merit(separator: str) -> tuple[bool, float, int]:
        rows = list(split(lines, separator))
        cells = [cell.strip() for row in _body(rows) for cell in row[:30]]
        numbers = sum(is_value(cell) or cell in MISSING for cell in cells) / max(len(cells), 1)
        splits = sum(len(row) > 1 for row in _body(rows)) * 2 >= len(_body(rows))
        lengths = Counter(len(row) for row in rows if len(row) > 1)
        return splits, numbers * (numbers > 0.5), max(lengths.values(), default=0)

    best = max(SEPARATORS, key=merit)
    return best if merit(best)[0] and not _one_column_with_commas(lines) else "\t"


def _one_column_with_commas(lines: list[str]) -> bool:
    """Whether lines such as 0,812 are one number each, and not a position and a value."""
    if not all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in _body(lines)):
        return False
    if above := list(takewhile(lambda line: not is_number(line), lines)):
        return "," not in above[-1]
    firsts = [float(line.split(",")[0]) for line in lines if re.fullmatch(r"-?\d+(,\d+)?", line)]
    return any(a >= b for a, b in pairwise(firsts)) and any(a <= b for a, b in pairwise(firsts))


def find_decimal(rows: list[Row], separator: str) -> str:
    """The mark that most numbers use. A header may use another, so it comes second."""
    numbers = _marked(rows[1:]) or _marked(rows[:1])
    marks = Counter(max(".,", key=cell.rfind) for cell in numbers)
    if not marks:
        return "," if separator == ";" else "."
    mark, usual = max(".,", key=marks.__getitem__), "," if separator == ";" else "."
    doubtful = [cell for cell in numbers if mark in cell]
    if mark == usual or not all(map(_GROUPED.fullmatch, doubtful)):
        return mark
    if marks[usual]:
        return usual
    if mark == "." and not any(map(_mixes_whole_and_dotted, zip(*rows[1:], strict=False))):
        return mark
    raise FileError(
        f"The '{mark}' in {doubtful[0]} may mark decimals or thousands. Choose the decimal mark."
    )


def _marked(rows: list[Row]) -> list[str]:
    marked = (cell for row in rows for cell in row[:100] if "." in cell or "," in cell)
    return list(islice(filter(re.compile(r"[-+−.,]*\d[-+\d.,eE]*").fullmatch, marked), 1000))


def _mixes_whole_and_dotted(column: tuple[str, ...]) -> bool:
    return any(map(str.isdigit, column)) and any(map(_GROUPED.fullmatch, column))


def is_units(row: Row) -> bool:
    """Whether a row under a header only gives units, such as `s` and `mV`."""
    units = [_UNIT.fullmatch(cell) is not None for cell in row if cell]
    return sum(units) * 3 >= len(units) * 2 and not any(map(is_number, row[:100]))


def count_titles(found: dict[int, Row]) -> int:
    """How many of the first filled rows, given by their numbers, stand above the table."""
    rows, start, widest = list(found.values()), 0, 0
    for i, (above, below) in enumerate(pairwise(found), 1):
        if is_number(found[above][0]):
            break
        widest, width = max(widest, len(found[above])), min(map(len, rows[i : i + 3]))
        if below > above + 1 and widest < width and widest <= max(3, width / 2):
            start = i  # a narrow block, and an empty row under it
    return start + _count_captions(rows[start:])


def _count_captions(rows: list[Row]) -> int:
    """The same for rows that no empty row sets apart."""

    def shape(row: Row) -> tuple[bool, ...]:
        return tuple(map(is_value, row[:30]))

    def filled(row: Row) -> int:
        return len(row) - row.count("")

    body = _body(rows)
    usual, width = median_low(map(filled, body)), median_low(map(len, body))
    shapes = set(map(shape, body))
    above = list(takewhile(lambda row: shape(row) not in shapes, rows))
    headers = [
        i
        for i, row in enumerate(above)
        if len(row) >= width and not any(shape(row)) and filled(row) >= usual and not is_units(row)
    ]
    for i, row in enumerate(rows[:-1]):
        words = filled(row[:30]) - sum(shape(row))
        narrow = filled(row) * (2 if len(row) < width else 4) <= usual
        brief = filled(row) <= 2 and (i < max(headers, default=0) or row[0].endswith(":"))
        remark = row[0].startswith("#") and (len(row) < width or rows[i + 1][0].startswith("#"))
        year = len(row) == 1 and usual > 2
        if not (remark or year or (words and sum(shape(row)) <= words and (narrow or brief))):
            return i
    return len(rows) - 1
