"""What the text of a cell means: a number, a gap or a name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

NO_VALUE = frozenset(
    ["", "NA", "N/A", "n/a", "na", "NaN", "nan", "NAN", "NULL", "null", "<NA>", "?", "."]
    + ["#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!", "#NV", "#N/D", "#Н/Д"]
    + ["n.a.", "N.A.", "#¡DIV/0!", "#WERT!", "#ДЕЛ/0!"]
)
DASHES = frozenset(["-", "--", "–", "—"])  # a gap among numbers, but the opposite of + among words
MISSING = NO_VALUE | DASHES
NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?"
_NUMBER = re.compile(NUMBER)
_VALUE = re.compile(rf"{NUMBER}|[-+]?([1-9]\d{{0,2}}([ '.,]\d{{3}})+([.,]\d*)?|(?i:inf(inity)?))")
_INVISIBLE = re.compile("[\0\u200b\ufeff]")


def clean(cell: str) -> str:
    """The cell as it looks: no padding, no invisible characters, one form of each accent."""
    if not cell.isascii() or "\0" in cell:
        cell = unicodedata.normalize("NFC", _INVISIBLE.sub("", cell))
    return " ".join(cell.split())


def plain(cell: str) -> str:
    """With typographic digits, letters and minus signs replaced by ordinary ones."""
    if cell.isascii():
        return cell
    return unicodedata.normalize("NFKC", cell).replace("−", "-").replace("–", "-")


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(plain(cell)) is not None


def is_value(cell: str) -> bool:
    """Whether a cell can be a measurement: a number, perhaps with thousands marked, or infinity."""
    return _VALUE.fullmatch(plain(cell)) is not None


def to_number(cell: str, decimal: str, certain: bool = False) -> float:
    """A clean cell's number, or NaN for a gap. Raises ValueError for anything else.

    The other mark groups thousands only beside a decimal mark, or when `decimal` is `certain`:
    1.234 among decimal commas could be either.
    """
    if cell in MISSING:
        return np.nan
    text = plain(cell)
    other = "," if decimal == "." else "."
    marks = f" '{other}" if certain or decimal in text else " '"
    if re.fullmatch(rf"[-+]?[1-9]\d{{0,2}}([{marks}]\d{{3}})+([{decimal}]\d*)?", text):
        text = re.sub(f"[{marks}]", "", text)
    if other in text or "_" in text:
        raise ValueError(cell)
    return float(text.replace(",", "."))


def name_key(name: str) -> str:
    """What names have in common that differ only in case, spacing or a final period."""
    return re.sub(r"[\s_]+", " ", plain(name).casefold()).strip().removesuffix(".")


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
