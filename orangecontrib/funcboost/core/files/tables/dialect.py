"""How a table is written: its separator and its decimal mark."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, pairwise

from ..errors import FileError
from .cells import Row, is_number, is_word

SEPARATORS = {"\t": "Tab", ";": "Semicolon", ",": "Comma", "|": "Bar", " ": "Spaces"}
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,]\d{3})+")
_MARKED = re.compile(r"[-+−]?(?=.*\d)\d*[.,][-+\d.,eE]*")
_DATE = re.compile(r"\d\d?\.\d\d?\.(\d\d|\d{4})")
_ONE_NUMBER = re.compile(r"-?\d+(,\d+)?")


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


def find_separator(lines: list[str]) -> str:
    """The separator that gives numbers, or else rows of one length."""
    lines = [line[:400].rstrip("\n").strip(" ") for line in lines]
    filled = [line for line in lines if line.strip()]
    # The data is what has more digits than letters, whatever stands above and below it.
    numeric = [line for line in filled if _is_numeric(line[:80])]
    body = numeric if 4 * len(numeric) > len(filled) else filled
    body = body[len(body) // 2 :][:12]

    def merit(separator: str) -> tuple[bool, float, int]:
        rows = list(split(body, separator))
        if 2 * sum(len(row) > 1 for row in rows) < len(rows):
            return False, 0, 0
        cells = [cell.strip() for row in rows for cell in row[:15]]
        numbers = 1 - sum(map(is_word, cells)) / max(len(cells), 1)
        lengths = Counter(len(row) for row in split(filled[:100], separator) if len(row) > 1)
        return True, numbers if numbers > 0.5 else 0, max(lengths.values(), default=0)

    merits = {separator: merit(separator) for separator in SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    one_column = all(map(_ONE_NUMBER.fullmatch, body)) and _commas_are_decimal(lines)
    return best if merits[best][0] and not one_column else "\t"


def _is_numeric(line: str) -> bool:
    return sum(map(str.isdigit, line)) > sum(map(str.isalpha, line))


def _commas_are_decimal(lines: list[str]) -> bool:
    """Whether lines such as 0,812 are one number each, and not a position and a value."""
    numbers = list(filter(_ONE_NUMBER.fullmatch, lines))
    if not numbers or any(re.search(r"^-0,|,0\d", line) for line in numbers):
        return True
    above = [line for line in lines[: lines.index(numbers[0])] if line and not is_number(line)]
    firsts = [int(line.split(",")[0]) for line in numbers]
    ordered = all(a < b for a, b in pairwise(firsts)) or all(a > b for a, b in pairwise(firsts))
    if len(above) == 1:
        return "," not in above[0]
    return not ordered


def find_decimal(rows: list[Row], separator: str) -> str:
    """The mark that most numbers use. A header may use another, so it comes second."""
    rows = [row for row in rows if row]
    numbers = _marked(rows[max(len(rows) // 4, 1) :]) or _marked(rows)
    marks = Counter(max(".,", key=cell.rfind) for cell in numbers)
    usual = "," if separator == ";" else "."
    mark = max(".,", key=marks.__getitem__) if marks else usual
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
    cells = (cell for row in rows for cell in row[:100])
    return list(islice((c for c in cells if _MARKED.fullmatch(c) and not _DATE.fullmatch(c)), 400))


def _mixes_whole_and_dotted(column: tuple[str, ...]) -> bool:
    return any(map(str.isdigit, column)) and any(map(_GROUPED.fullmatch, column))
