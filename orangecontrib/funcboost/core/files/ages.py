"""An age, from the ways in which sheets and headers write it."""

import re
from datetime import date

import numpy as np

from ..roles import name_key

_UNITS_A_YEAR = {"m": 12, "mo": 12, "month": 12, "w": 52.2, "week": 52.2, "d": 365, "day": 365}
_OVER_89 = 300  # as PhysioNet's cohorts hide the ages that could identify a person


def read_age(text: str) -> float:
    """Years, from `63`, `63,5 years`, `>89` or DICOM's `018M`; NaN if it is no age."""
    match = re.fullmatch(r"[> ]*(\d+(?:[.,]\d*)?) ?\+?([^\W\d]*?)s?( old)?", name_key(text))
    if not match:
        return np.nan
    years = float(match[1].replace(",", ".")) / _UNITS_A_YEAR.get(match[2], 1)
    return 90.0 if years == _OVER_89 else years if years < 125 else np.nan


def age_on(day: date, birth: date) -> float:
    """Completed years."""
    years = day.year - birth.year - ((day.month, day.day) < (birth.month, birth.day))
    return float(years) if 0 <= years < 125 else np.nan
