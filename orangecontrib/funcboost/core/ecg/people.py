"""Whose each recording is, and their age and sex: from the sheet, or else from the files."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from .. import roles
from ..files.ages import read_age
from ..files.diagnoses import DiagnosisSheet, Record
from ..files.folders import leading_id
from . import columns as names
from .columns import Column
from .headers import RecordingHeader

IN_HEADERS, SUBFOLDERS, IN_NAMES = "(ids in the files)", "(subfolders)", "(starts of file names)"
NOT_IN_SHEET = IN_HEADERS, SUBFOLDERS, IN_NAMES
MOST_RECORDINGS = 30  # a patient, on average: fuller subfolders are classes or batches


def find_patients(
    chosen: str | None,
    sheet: DiagnosisSheet,
    records: list[Record],
    headers: dict[str, RecordingHeader],
    ids: list[str],
) -> tuple[list[str], str]:
    """Each recording's patient, and where they are from. One with none is named by its own id."""
    column = sheet.taken.patient or ""
    found = {
        column: [record.patient or "" for record in records],
        IN_HEADERS: [header.patient for header in headers.values()],
        SUBFOLDERS: [file.rpartition("/")[0] for file in headers],
        IN_NAMES: list(map(leading_id, headers)),
    }
    if chosen is None or chosen not in found:  # the sheet may be gone
        chosen = column or _likely_source(found, records)
    own = [sheet.matches.get(file, name) for file, name in zip(headers, ids, strict=True)]
    return [patient or name for patient, name in zip(found[chosen], own, strict=True)], chosen


def _likely_source(found: dict[str, list[str]], records: list[Record]) -> str:
    in_headers = found[IN_HEADERS]
    # Anonymizers give everybody one id, or each recording another.
    distinct = len(set(in_headers) - {""})
    if 1 < distinct < len(in_headers) - in_headers.count(""):
        return IN_HEADERS
    classes = np.array([";".join(sorted(record.diagnoses)) for record in records], dtype=object)
    for source in (SUBFOLDERS, IN_NAMES):
        few_each = len(records) <= MOST_RECORDINGS * len(set(found[source]))
        if few_each and roles.find_patient_column(pd.DataFrame({"folder": found[source]}), classes):
            return source
    return IN_HEADERS if distinct > 1 else ""


def age_and_sex(
    sheet: pd.DataFrame, headers: Sequence[RecordingHeader], is_ptbxl: bool, notes: list[str]
) -> list[Column]:
    """A column for each that is known of anybody. `sheet` has a row of text a recording."""
    ages = pd.Series([header.age for header in headers], dtype=float)
    for name in reversed(roles.named(sheet, roles.AGE)):
        if not roles.is_named(name, r".*\b(group|class|range|onset|diagnosis|death)\b.*"):
            stated = [read_age(cell, name) for cell in sheet[name]]
            ages = pd.Series(stated, dtype=float).fillna(ages)
    sexes = [header.sex for header in headers]
    for name in roles.named(sheet, roles.SEX)[:1]:
        stated_sexes = _sexes(sheet[name], is_ptbxl)
        sexes = [one or other for one, other in zip(stated_sexes, sexes, strict=True)]
        if not any(sexes) and any(sheet[name]):
            notes.append(f"'{name}' does not say which code is male. Write the sexes as M and F.")
    columns = [Column.numbers(names.AGE, ages), Column.categorical(names.SEX, sexes, names.SEXES)]
    return [column for column in columns if not np.isnan(column.values).all()]


def _sexes(column: pd.Series, is_ptbxl: bool) -> list[str]:
    """From words, from a key such as "sex (1=male)", or from yes and no under "is male"."""
    heading = roles.name_key(str(column.name))
    ticked = "female" if is_ptbxl else roles.sex_of(heading.split()[-1])
    key = {code: roles.sex_of(word) for code, word in re.findall(r"(\d) ?[=:] ?(\w+)", heading)}
    if "H" in set(column):  # hombre and mujer, or homme and femme
        key = {"H": "male", "M": "female"} if "F" not in set(column) else {"H": "male"}
    elif len(key) == 1 and len(rest := set(column) - {"", *key}) == 1:
        key[rest.pop()] = {"male": "female", "female": "male"}.get(str(*key.values()))
    meaning = {cell: key.get(cell) or roles.sex_of(cell) or "" for cell in set(column)}
    if ticked and not key:
        answers = dict.fromkeys(roles.NO, "male" if ticked == "female" else "female")
        answers |= dict.fromkeys(roles.YES, ticked)
        meaning = {cell: sex or answers.get(cell.lower(), "") for cell, sex in meaning.items()}
    return [meaning[cell] for cell in column]
