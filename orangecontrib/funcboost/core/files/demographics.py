"""Age and sex, from the ways in which sheets and headers write them."""

import re
from datetime import date

import numpy as np

from .cells import name_key

SEXES = ("female", "male")
_FEMALE = r"f|w|female|woman|femme|féminin|weiblich|mujer|femenino|ж|жен\w*"
_MALE = r"m|male|man|homme|masculin|männlich|hombre|masculino|м|муж\w*"
_UNITS_A_YEAR = {"m": 12, "mo": 12, "month": 12, "w": 52.2, "week": 52.2, "d": 365, "day": 365}
_OVER_89 = 300  # as PhysioNet's cohorts hide the ages that could identify a person


def read_sex(text: str) -> str:
    """One of `SEXES`, or "". Codes such as 0 and 1 mean either, so they are not read."""
    key = name_key(text)
    return "female" if re.fullmatch(_FEMALE, key) else "male" if re.fullmatch(_MALE, key) else ""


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
