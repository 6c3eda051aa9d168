"""A sheet of diagnoses: who each recording is of, and what they have."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import roles
from ..roles import find_patient_column, healthy_class, is_named, patient_names
from .diagnosis_columns import SCP_CODES, ends_in_totals, find_diagnosis_columns, read_cells
from .errors import FileError
from .record_column import RECORDING, VISIT, Matching, Undecided, kind_of, match_rows, twin_files
from .tables.cells import spellings
from .tables.dialect import Dialect
from .tables.sheet import read_sheet
from .tables.table import open_table

_READER = r"(reader|rater|annotator|observer|reviewer|cardiologist)( id)?"
_DETAIL = r"since|onset.*|severity|icd.*|(diagnosis|dx) \w+|date of (diagnosis|onset)"
_WHOLLY_HEALTHY = r"healthy|normal|(healthy )?control"  # "sinus rhythm" goes with many diseases


class SheetColumns(NamedTuple):
    """The columns of a sheet that play each part. None leaves one to be found.

    Parameters
    ----------
    record : str, optional
        The column that names the files or their folders.
    patient : str, optional
        The column that names the patients; "" for none.
    diagnoses : sequence of str, optional
        Columns that list diagnoses, or hold yes and no for one each.
    commas : bool, optional
        Whether commas, slashes and "and" separate diagnoses, or belong to their names.
    """

    record: str | None = None
    patient: str | None = None
    diagnoses: Sequence[str] | None = None
    commas: bool | None = None


class Record(NamedTuple):
    patient: str | None = None
    diagnoses: tuple[str, ...] = ()  # empty where the sheet gives none
    unknown: tuple[str, ...] = ()  # diseases that it neither gives nor rules out


@dataclass
class DiagnosisSheet:
    path: Path | None = None
    columns: list[str] = field(default_factory=list)
    decimal: str = "."
    taken: SheetColumns = SheetColumns("", "", ())
    records: dict[str, Record] = field(default_factory=dict)  # by id, in the sheet's order
    other: pd.DataFrame = field(default_factory=pd.DataFrame)  # the remaining text, by id
    matches: dict[str, str] = field(default_factory=dict)  # the id of each file that has one
    twins: dict[str, str] = field(default_factory=dict)  # unread files, each with its column
    notes: list[str] = field(default_factory=list)  # what was guessed or left out

    @property
    def name(self) -> str:
        return self.path.name if self.path else ""


def read_diagnoses(
    path: str | PathLike,
    dialect: Dialect | None = None,
    chosen: SheetColumns | None = None,
    files: Sequence[str] = (),
) -> DiagnosisSheet:
    """Read diagnoses given as `AF; HTN`, in repeated rows, or as a yes/no column each.

    `files`, the recordings' paths within their folder, show which column names them.
    """
    table = open_table(path, dialect)
    sheet = read_sheet(table)
    if sheet.empty:
        raise FileError(f"{table.path.name} lists no recordings under its header.")
    result = DiagnosisSheet(table.path, list(sheet), table.decimal, notes=table.notes)
    try:
        _fill(result, sheet, chosen or SheetColumns(), files)
    except Undecided as question:
        question.sheet = result
        raise
    return result


def _fill(
    result: DiagnosisSheet, sheet: pd.DataFrame, chosen: SheetColumns, files: Sequence[str]
) -> None:
    for name in filter(None, [chosen.record, chosen.patient, *(chosen.diagnoses or ())]):
        if name not in sheet:
            raise Undecided(f"The sheet has no column '{name}'. Choose its columns again.")
    matching = match_rows(sheet, files, chosen.record)
    record, keys = matching.columns[-1], matching.keys
    result.matches = {file: key for file, key in zip(files, matching.matches, strict=True) if key}
    for back in range(1, min(4, len(sheet))):  # a row of percentages may follow the totals
        if keys.iloc[-back] in matching.matches:
            break
        if ends_in_totals(sheet.drop(columns=record).iloc[: len(sheet) - back + 1]):
            sheet, keys = sheet.iloc[:-back], keys.iloc[:-back]
            break

    used = chosen.diagnoses
    if used is None:
        rest = sheet[keys != ""].drop(columns=[*matching.columns, *filter(None, [chosen.patient])])
        relevant = result.matches or not files
        used = find_diagnosis_columns(rest, result.notes) if relevant else []
    keys = _with_merged_cells(keys, sheet, used, result.notes)
    if unnamed := (keys == "").sum():
        result.notes.append(f"{unnamed} rows with no '{record}' were left out.")
    sheet, keys = sheet[keys != ""], keys[keys != ""]
    rows = read_cells(sheet[list(used)], chosen.commas)
    for file, (column, key) in twin_files(sheet, files, matching).items():
        if is_named(column, "filename [lh]r"):  # PTB-XL has each recording at two rates
            result.twins[file] = column
        elif len(roles.named(used, r".*\d")) < 2:  # or else `dx 2` may be that of `file 2`
            result.matches[file] = key
    for twin in set(result.twins.values()):
        result.notes.append(f"The files in '{record}' were read, and not those in '{twin}'.")

    other = sheet.drop(columns=list({*used, record}))
    patient = chosen.patient
    if patient is None:
        patient = _patient_column(other, matching, keys, rows)
    patients = patient_names(sheet[patient]) if patient else np.full(len(sheet), None)
    if patient:
        first = _first_of_merged_rows(sheet[patient].to_numpy())
        merged = first != np.arange(len(first))
        if (sheet[list(used)][merged] == "").all(axis=None):
            rows = [rows[row] for row in first]
        for name in other:
            if is_named(name, roles.AGE, roles.SEX) and (other[name][merged] == "").all():
                other[name] = other[name].to_numpy()[first]
    whole_patients = matching.by_folder or kind_of(record) > RECORDING
    _check_rows_agree(other, keys, rows, record, len(matching.columns) == 1 and whole_patients)
    result.taken = SheetColumns(record, patient, list(used))
    result.records = _records(keys, patients, rows, as_written=SCP_CODES in used)
    other = other.drop(columns=patient, errors="ignore")
    result.other = other.mask(other == "").groupby(keys, sort=False).first().fillna("")


def _with_merged_cells(
    keys: pd.Series, sheet: pd.DataFrame, used: Sequence[str], notes: list[str]
) -> pd.Series:
    """A row with nothing but a diagnosis and its details goes on with the recording above it."""
    if len(used) != 1 or not is_named(used[0], *roles.CLASS):
        return keys
    details = [name for name in sheet if name == used[0] or is_named(name, _DETAIL, roles.REMARK)]
    goes_on = (keys == "") & (sheet.drop(columns=details) == "").all(axis=1)
    # Under the last recording, a word that the sheet does not use is a total or a footnote.
    below = (keys != "")[::-1].cumsum()[::-1] == 0
    if not (goes_on & ~below).any():
        goes_on &= sheet[used[0]].isin(sheet[used[0]][~below])
    if goes_on.any():
        notes.append(f"{goes_on.sum()} rows with only a diagnosis were joined to the row above.")
    return keys.mask(goes_on).ffill().fillna("")


def _first_of_merged_rows(patients: np.ndarray) -> np.ndarray:
    """For each row, the one that holds its patient's cell."""
    merged = roles.filled_down(patients) != patients
    return np.maximum.accumulate(np.where(merged, 0, np.arange(len(patients))))


def _patient_column(
    other: pd.DataFrame, matching: Matching, keys: pd.Series, rows: list[dict]
) -> str:
    first = ~keys.duplicated().to_numpy()
    classes = np.array([";".join(sorted(_given(row))) for row in rows], dtype=object)
    if found := find_patient_column(other[first], classes[first]):
        return found
    for name in roles.named(other, roles.RECORD[-1]):  # "id" or "name", with however few values
        if 1 < other[name][first].nunique() < first.sum():
            return name
    column = matching.columns[0]
    whose = len(matching.columns) > 1 or matching.by_folder or is_named(column, roles.PATIENT)
    return column if whose else ""


def _given(row: dict) -> list[str]:
    return [name for name, sure in row.items() if sure]


def _check_rows_agree(
    other: pd.DataFrame, keys: pd.Series, rows: list[dict], record: str, whole_patients: bool
) -> None:
    """Several rows may list the diseases, but one visit's or reader's must not go to another."""
    if keys.is_unique:
        return
    for name in roles.named(other, "present|presence|answer"):
        if other[name].map(roles.name_key).isin(roles.NO).any():
            raise Undecided(
                f"'{name}' denies some of the diagnoses beside it. Give each disease a column of "
                "yes and no, or list only those that are present."
            )
    given = pd.Series([frozenset(_given(row)) for row in rows], keys.index)
    varied = given.groupby(keys).transform("nunique") > 1
    for name in other:
        visits = whole_patients and (kind_of(name) <= RECORDING or is_named(name, VISIT))
        if not visits and not is_named(name, _READER):
            continue
        if (differ := other[name][varied].groupby(keys).nunique() > 1).any():
            remedy = (
                ", which matches no file's name. Add a column of file names, and choose it as the "
                "Record."
                if visits
                else ". Keep one reading of each recording in the sheet."
            )
            raise Undecided(
                f"The diagnoses of {differ.idxmax()} in '{record}' differ by '{name}'{remedy}"
            )
    for key, places in pd.Series(range(len(rows)), keys.index)[varied].groupby(keys):
        own = [rows[place] for place in places]
        denied = {name for row in own for name, sure in row.items() if sure is False}
        in_health = any(is_named(";".join(row), _WHOLLY_HEALTHY) for row in own)
        for name in (name for row in own for name in _given(row) if not is_healthy(name)):
            if in_health or name in denied:
                raise Undecided(
                    f"One row gives {key} the diagnosis '{name}', and another rules it out. "
                    "Correct the sheet, or choose a Record column that tells the rows apart."
                )


def _records(
    keys: Iterable[str], patients: np.ndarray, rows: list[dict], as_written: bool
) -> dict[str, Record]:
    spelling = spellings(name for row in rows for name in row)
    records: dict[str, Record] = {}
    for key, patient, row in zip(keys, patients, rows, strict=True):
        before = records.get(key, Record())
        if patient and before.patient not in (None, patient):
            raise Undecided(
                f"The recording {key} is listed for two patients, {before.patient} and "
                f"{patient}. Correct the sheet, or choose its Record and Patient columns."
            )
        found = dict.fromkeys([*before.diagnoses, *(spelling[name] for name in _given(row))])
        unsure = (spelling[name] for name, sure in row.items() if sure is None)
        unknown = {*before.unknown, *unsure}.difference(found)
        diagnoses = tuple(found) if as_written else diseases_or_health(found)
        records[key] = Record(patient or before.patient, diagnoses, tuple(sorted(unknown)))
    return records


@lru_cache(4096)
def is_healthy(name: str) -> bool:
    return healthy_class([name]) is not None


def diseases_or_health(names: Iterable[str]) -> tuple[str, ...]:
    """Beside a disease, "none" fills an empty cell and "sinus rhythm" is no sign of health."""
    names = tuple(dict.fromkeys(names))
    return tuple(name for name in names if not is_healthy(name)) or names[:1]
