"""What the text of a cell means: a number, a gap or a name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...roles import name_key

NO_VALUE = frozenset(
    ["", "NA", "N/A", "n/a", "na", "NaN", "nan", "NAN", "NULL", "null", "<NA>", "?", "."]
    + ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!", "#NV", "#N/D", "#Н/Д"]
    + ["n.a.", "N.A.", "#¡DIV/0!", "#WERT!", "#ДЕЛ/0!"]
)
DASHES = frozenset(["-", "--", "–", "—"])  # a gap among numbers, but the opposite of + among words
_OUT_OF_RANGE = ("Overflow", "OVRFLW", "Over", "Underflow", "Saturated", "Invalid", "Undetermined")
MISSING = NO_VALUE | DASHES | {"?????", "*****", "#SAT"}
MISSING |= {form for word in _OUT_OF_RANGE for form in (word, word.upper(), word.lower())}
NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(NUMBER)
_VALUE = re.compile(rf"{NUMBER}|[-+]?([1-9]\d{{0,2}}([ '.,]\d{{3}})+([.,]\d*)?|(?i:inf(inity)?))")
_INVISIBLE = re.compile("[\0\x1a\u200b\ufeff]")  # \x1a ends old instruments' files
_UNIT = re.compile(
    r"[(\[].*[)\]]|-|%T?|[mnµμu]?[sVmgA]|sec|seconds|min|h|days?|years?|cm|kg|k?Hz|bpm|°?C|cm-1|1/cm"
    r"|[\d.,]+ ?°C|ppm|eV|a\.?u\.?|units?|counts",
    re.IGNORECASE,
)

SWAP_MARKS = str.maketrans(".,", ",.")

type Row = list[str]


def clean(cell: str) -> str:
    """The cell as it looks: no padding, no invisible characters, one form of each accent."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
    return " ".join(cell.split())


def trimmed(row: Row) -> Row:
    """Clean cells, up to the last that is filled."""
    joined = "".join(row)
    tidy = joined.isascii() and joined.isprintable() and " " not in joined
    cells = list(row if tidy else map(clean, row))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def plain(cell: str) -> str:
    """With typographic digits, letters and minus signs replaced by ordinary ones."""
    if cell.isascii():
        return cell
    return unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-")


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(plain(cell)) is not None


def is_value(cell: str) -> bool:
    """Whether a cell can be a measurement: a number, perhaps with thousands marked, or infinity."""
    return _VALUE.fullmatch(cell if cell.isascii() else plain(cell)) is not None


def is_word(cell: str) -> bool:
    return cell not in MISSING and not is_value(cell)


def is_units(row: Row) -> bool:
    """Whether a row only gives units, such as `s` and `mV`."""
    units = [_UNIT.fullmatch(cell) is not None for cell in row[:100] if cell]
    return sum(units) * 3 >= len(units) * 2 > 0 and not any(map(is_number, row[:100]))


def title_and_unit(name: str) -> tuple[str, str]:
    """From `Time [s]`, `time (s)`, `time_s` or just `nm`."""
    if match := re.fullmatch(r"(.*?) ?[(\[](.*)[)\]]", name):
        return match[1], match[2]
    match = re.fullmatch(r"(?:(.*?)[ _,/]+)??(1/cm|[^ _,/]+)", name)
    return (match[1] or "", match[2]) if match and is_units([match[2]]) else (name, "")


def as_numbers(rows: Iterable[Row]) -> np.ndarray:
    """For a first look at cells: whatever is no ordinary number is NaN."""
    cells = [[plain(c).replace(",", ".") if is_number(c) else "nan" for c in row] for row in rows]
    return np.array(cells, float)


def as_text(numbers: np.ndarray) -> np.ndarray:
    return np.array(["" if np.isnan(n) else f"{n:.15g}" for n in numbers], dtype=object)


def to_number(cell: str, decimal: str, chosen: str | None = None) -> float:
    """A clean cell's number, or NaN for a gap. Raises ValueError for anything else.

    The other mark groups thousands only beside a decimal mark, or when the user has `chosen` one:
    1.234 among decimal commas could be either.
    """
    if cell in MISSING:
        return np.nan
    text = cell.translate(SWAP_MARKS) if decimal == "," else cell
    try:
        return float(text)
    except ValueError:
        text = plain(text)
        marks = " '," if chosen or "." in text else " '"
        grouped = re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{marks}]\d{{3}})+(\.\d*)?", text)
        return float(re.sub(f"[{marks}]", "", text) if grouped else text)


def natural_key(name: str) -> tuple[str, str]:
    """Sorts s2 before s10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def spellings(names: Iterable[str]) -> dict[str, str]:
    """For each name, the commonest way in which it is written: AF for `AF`, `af` and `AF.`

    `names` has each name as often as it occurs, or maps it to that count.
    """
    commonest: dict[str, str] = {}
    return {
        name: commonest.setdefault(name_key(name), name) for name, _ in Counter(names).most_common()
    }


def typed(cells: np.ndarray, decimal: str) -> np.ndarray:
    """A column of text as numbers, if it holds nothing else. Codes such as 00095 stay text."""
    codes, distinct = pd.factorize(cells)
    if not any(distinct) or any(re.match(r"0\d|\d{16,}$", cell) for cell in distinct):
        return cells
    try:
        return np.array([to_number(cell, decimal) for cell in distinct])[codes]
    except ValueError:
        return cells
