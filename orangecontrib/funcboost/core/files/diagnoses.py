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
from .record_column import RECORDING, Matching, Undecided, kind_of, match_rows, twin_files
from .tables.cells import spellings
from .tables.dialect import Dialect
from .tables.sheet import read_sheet
from .tables.table import open_table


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
    """

    record: str | None = None
    patient: str | None = None
    diagnoses: Sequence[str] | None = None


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
    twins: dict[str, str] = field(default_factory=dict)  # see `twin_files`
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
    result.twins = twin_files(sheet, files, matching)
    for twin in set(result.twins.values()):
        result.notes.append(f"The files in '{record}' were read, and not those in '{twin}'.")
    if keys.iloc[-1] not in matching.matches and ends_in_totals(sheet.drop(columns=record)):
        sheet, keys = sheet.iloc[:-1], keys.iloc[:-1]

    used = chosen.diagnoses
    if used is None:
        rest = sheet[keys != ""].drop(columns=[*matching.columns, *filter(None, [chosen.patient])])
        relevant = result.matches or not files
        used = find_diagnosis_columns(rest, result.notes) if relevant else []
    keys = _with_merged_cells(keys, sheet, used, result.notes)
    if unnamed := (keys == "").sum():
        result.notes.append(f"{unnamed} rows with no '{record}' were left out.")
    sheet, keys = sheet[keys != ""], keys[keys != ""]
    rows = read_cells(sheet[list(used)], result.notes)

    other = sheet.drop(columns=list({*used, record}))
    patient = chosen.patient
    if patient is None:
        patient = _patient_column(other, matching, keys, rows)
    patients = patient_names(sheet[patient]) if patient else np.full(len(sheet), None)
    if patient:
        rows = _shared_with_merged_rows(rows, sheet[patient].to_numpy(), sheet[list(used)])
    if len(matching.columns) == 1 and (matching.by_folder or kind_of(record) > RECORDING):
        _check_rows_agree(other, keys, rows, record)
    result.taken = SheetColumns(record, patient, list(used))
    result.records = _records(keys, patients, rows, as_written=SCP_CODES in used)
    other = other.drop(columns=patient, errors="ignore")
    result.other = other.mask(other == "").groupby(keys, sort=False).first().fillna("")


def _with_merged_cells(
    keys: pd.Series, sheet: pd.DataFrame, used: Sequence[str], notes: list[str]
) -> pd.Series:
    """A row with nothing but a diagnosis goes on with the recording above it."""
    if len(used) != 1 or not is_named(used[0], *roles.CLASS):
        return keys
    goes_on = (keys == "") & (sheet.drop(columns=used[0]) == "").all(axis=1)
    if goes_on.any():
        notes.append(f"{goes_on.sum()} rows with only a diagnosis were joined to the row above.")
    return keys.mask(goes_on).ffill().fillna("")


def _shared_with_merged_rows(
    rows: list[dict], patients: np.ndarray, cells: pd.DataFrame
) -> list[dict]:
    """Where a patient's cell and their diagnosis are both merged, each row has that diagnosis."""
    merged = roles.filled_down(patients) != patients
    if not merged.any() or (cells[merged] != "").any(axis=None):
        return rows
    own_rows = np.where(merged, 0, np.arange(len(rows)))
    return [rows[first] for first in np.maximum.accumulate(own_rows)]


def _patient_column(
    other: pd.DataFrame, matching: Matching, keys: pd.Series, rows: list[dict]
) -> str:
    first = ~keys.duplicated().to_numpy()
    classes = np.array([";".join(sorted(row)) for row in rows], dtype=object)
    if found := find_patient_column(other[first], classes[first]):
        return found
    for name in roles.named(other, roles.RECORD[-1]):  # "id" or "name", with however few values
        if 1 < other[name][first].nunique() < first.sum():
            return name
    column = matching.columns[0]
    whose = len(matching.columns) > 1 or matching.by_folder or is_named(column, roles.PATIENT)
    return column if whose else ""


def _check_rows_agree(other: pd.DataFrame, keys: pd.Series, rows: list[dict], record: str) -> None:
    """A patient's rows may list their diseases, but one visit's must not go to another."""
    varied = pd.Series(map(frozenset, rows), keys.index).groupby(keys).transform("nunique") > 1
    telling = (n for n in other if kind_of(n) <= RECORDING or is_named(n, roles.REPEAT, ".*date.*"))
    for name in telling:
        if (differ := other[name][varied].groupby(keys).nunique() > 1).any():
            raise Undecided(
                f"The diagnoses of {differ.idxmax()} in '{record}' differ by '{name}', which "
                "matches no file's name. Add a column of file names, and choose it as the Record."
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
        found = dict.fromkeys([*before.diagnoses, *(spelling[name] for name in row if row[name])])
        unknown = {*before.unknown, *(spelling[name] for name in row)}.difference(found)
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
