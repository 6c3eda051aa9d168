"""Whose each recording is, and their age and sex: from the sheet, or else from the files."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .. import roles
from ..files.ages import read_age
from ..files.diagnoses import DiagnosisSheet, Record
from . import columns as names
from .columns import Column
from .headers import RecordingHeader

NOT_IN_SHEET = IN_HEADERS, SUBFOLDERS = "(ids in the files)", "(subfolders)"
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
    }
    if chosen is None or chosen not in found:  # the sheet may be gone
        chosen = column or _likely_source(found[IN_HEADERS], found[SUBFOLDERS], records)
    own = [sheet.matches.get(file, name) for file, name in zip(headers, ids, strict=True)]
    return [patient or name for patient, name in zip(found[chosen], own, strict=True)], chosen


def _likely_source(in_headers: list[str], folders: list[str], records: list[Record]) -> str:
    # Anonymizers give everybody one id, or each recording another.
    distinct = len(set(in_headers) - {""})
    if 1 < distinct < len(in_headers) - in_headers.count(""):
        return IN_HEADERS
    classes = np.array([";".join(sorted(record.diagnoses)) for record in records], dtype=object)
    few_each = len(folders) <= MOST_RECORDINGS * len(set(folders))
    if few_each and roles.find_patient_column(pd.DataFrame({"folder": folders}), classes):
        return SUBFOLDERS
    return IN_HEADERS if distinct > 1 else ""


def age_and_sex(
    sheet: pd.DataFrame, headers: Sequence[RecordingHeader], is_ptbxl: bool, notes: list[str]
) -> list[Column]:
    """A column for each that is known of anybody. `sheet` has a row of text a recording."""
    ages = pd.Series([header.age for header in headers], dtype=float)
    for name in reversed(roles.named(sheet, roles.AGE)):
        if not roles.is_named(name, r".*\b(group|class|range|onset|diagnosis|death)\b.*"):
            unit = next((word for word in ("months", "days") if word in name.lower()), "")
            stated = [read_age(cell + unit) for cell in sheet[name]]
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
    """From words, or from yes and no under a heading such as "is male"."""
    ticked = "female" if is_ptbxl else roles.sex_of(roles.name_key(str(column.name)).split()[-1])
    meaning = {cell: roles.sex_of(cell) or "" for cell in set(column)}
    if ticked:
        answers = dict.fromkeys(roles.NO, "male" if ticked == "female" else "female")
        answers |= dict.fromkeys(roles.YES, ticked)
        meaning = {cell: sex or answers.get(cell.lower(), "") for cell, sex in meaning.items()}
    return [meaning[cell] for cell in column]
