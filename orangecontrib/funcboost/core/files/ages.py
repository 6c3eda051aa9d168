"""An age, from the ways in which sheets and headers write it."""

import re
from datetime import date
from functools import lru_cache

import numpy as np

from ..roles import name_key

_UNITS_A_YEAR = {
    r"m|mos?|mths?|months?|monate?n?|mois|mes(es)?|мес\w*": 12,
    r"w|wks?|weeks?|wochen?|sem(ain|an)\w+|нед\w*": 52.2,
    r"d|days?|tage?n?|jours?|d[ií]as?|дн\w*": 365,
}
_OVER_89 = 300  # as PhysioNet's cohorts hide the ages that could identify a person


def read_age(text: str, heading: str = "") -> float:
    """Years, from `63`, `63,5 years`, `>89` or DICOM's `018M`; NaN if it is no age.

    A number with no unit has that of its column's `heading`.
    """
    match = re.fullmatch(r"[> ]*(\d+(?:[.,]\d*)?) ?\+?([^\W\d]*)( old)?", name_key(text))
    if not match:
        return np.nan
    years = float(match[1].replace(",", ".")) / _units_a_year(match[2] or heading)
    return 90.0 if years == _OVER_89 else years if years < 125 else np.nan


@lru_cache(64)
def _units_a_year(words: str) -> float:
    # In "age at day 0" the word is no unit.
    found = (n for u, n in _UNITS_A_YEAR.items() if re.search(rf"\b({u})\W*$", name_key(words)))
    return next(found, 1)


def age_on(day: date, birth: date) -> float:
    """Completed years."""
    years = day.year - birth.year - ((day.month, day.day) < (birth.month, birth.day))
    return float(years) if 0 <= years < 125 else np.nan
