"""A sheet of diagnoses: who each recording is of, and what they have."""

import re
from dataclasses import dataclass
from os import PathLike

import numpy as np
import pandas as pd

from ..bayes.reference import healthy_class
from .cells import MISSING, name_key, spellings, typed
from .dialect import Dialect
from .names import PATIENT, is_named, named
from .source import FileError
from .table import TableFile, open_table

# Column names, in `name_key` form. Of several matches the earlier pattern wins.
_RECORD = [
    r"(record(ing)?|file|ecg|exam|study|registro|archivo|запись|файл)( ?(id|name|no|number))?",
    r"id|name",
    PATIENT,
]
_DIAGNOSIS = [
    r"(diagnos[ie]s|dx|diseases?|diagn[oó]sticos?|diagnosen?|диагноз)( ?\d+)?",
    r"class|labels?|conditions?|rhythm|group|clase|класс",
    r".*diagnos.*",
]
# Yes/no columns that describe a person, and are no disease.
_TRAIT = r"sex|gender|(is )?(fe)?male|smok(er|ing)|sexo|пол|fold|split|train|test|consent"
_YES = {"yes", "y", "1", "1.0", "true", "x", "+", "sí", "si", "ja", "oui", "да"}
_NO = {"no", "n", "0", "0.0", "false", "-", "nein", "non", "нет"}


@dataclass(frozen=True)
class Record:
    patient: str | None
    diagnoses: tuple[str, ...]  # empty where the sheet gives none


@dataclass(frozen=True)
class Diagnoses:
    records: dict[str, Record]  # by record id, in the sheet's order
    other: pd.DataFrame  # the remaining columns, numbers or text, indexed by record id
    notes: list[str]  # what was guessed or left out


def read_diagnoses(path: str | PathLike, dialect: Dialect | None = None) -> Diagnoses:
    """Read diagnoses given as `AF; HTN`, in repeated rows, or as a yes/no column each.

    With yes/no columns, a recording with "no" in all of them gets the diagnosis "healthy".
    """
    table = open_table(path, dialect)
    sheet = _sheet(table)
    record = (named(sheet, *_RECORD) or list(sheet))[0]
    patient = next(iter(named(sheet, PATIENT)), None)
    notes = table.notes
    if unnamed := (sheet[record] == "").sum():
        notes.append(f"{unnamed} rows with no '{record}' were left out.")
    sheet = sheet[sheet[record] != ""]
    if sheet.empty:
        raise FileError(f"{table.path.name} lists no recordings under its header.")

    rest = sheet.drop(columns=list({record, patient or record}))
    if used := named(rest, *_DIAGNOSIS):
        listed = [_listed(cells) for cells in rest[used].to_numpy()]
        if any("," in name for names in listed for name in names):
            listed = _split_at_commas(listed, notes)
    elif used := [name for name in rest if _is_yes_no(rest[name])]:
        listed = _ticked(rest[used])
        notes.append(f"These yes/no columns were read as diagnoses: {', '.join(used)}.")
    elif rest.shape[1] == 1 and named(sheet, *_RECORD):
        used, listed = list(rest), [_listed(cells) for cells in rest.to_numpy()]
        notes.append(f"The column '{used[0]}' was read as the diagnosis.")
    else:
        raise FileError(
            f"{table.path.name} has no column of diagnoses. Name one column 'record' and another "
            "'diagnosis', or give each disease a column of yes and no."
        )

    other = rest.drop(columns=used).replace("", None).groupby(sheet[record], sort=False).first()
    decimal = str(table.dialect.decimal)
    columns = {name: typed(other[name].to_numpy(object, na_value=""), decimal) for name in other}
    records = _records(sheet[record], sheet[patient] if patient else [""] * len(sheet), listed)
    return Diagnoses(records, pd.DataFrame(columns, index=list(records)), notes)


def _sheet(table: TableFile) -> pd.DataFrame:
    """All cells as text, under the first row that names the columns."""

    def is_header(row: list[str]) -> bool:
        known = [is_named(c, *_RECORD, *_DIAGNOSIS[:2]) for c in row]
        return any(known) and len(row) - row.count("") > 1

    start = next((i for i, row in enumerate(table.rows[:20]) if is_header(row)), 0)
    names = [name or f"column {i + 1}" for i, name in enumerate(table.rows[start])]
    if twice := [name for i, name in enumerate(names) if name in names[:i]]:
        raise FileError(f"{table.path.name} has two columns named '{twice[0]}'. Rename one.")
    skip = start + 1 if start else max(table.header_rows, 1)
    sheet = pd.DataFrame(table.read(texts=range(table.width), skip=skip)[1], columns=names)
    unnamed = [name for name, given in zip(names, table.rows[start], strict=True) if not given]
    stray = [name for name in unnamed if names.index(name) and (sheet[name] != "").any()]
    if stray and table.dialect.separator in (",", ";"):
        raise FileError(
            f"In {table.path.name}, {stray[0]} has values but no name. Name it, or put quotes "
            f"around cells that hold '{table.dialect.separator}'."
        )
    return sheet.drop(columns=[name for name in unnamed if (sheet[name] == "").all()])


def _listed(cells: np.ndarray) -> list[str]:
    names = (name.strip() for name in re.split("[;|]", ";".join(cells)))
    return [name for name in names if name not in MISSING]


def _split_at_commas(listed: list[list[str]], notes: list[str]) -> list[list[str]]:
    """`AF, HTN` is two diagnoses; `Diabetes, type 2` is one, as no part of it stands alone."""
    alone = {name_key(name) for names in listed for name in names}

    def parts(name: str) -> list[str]:
        pieces = [piece.strip() for piece in name.split(",") if piece.strip()]
        codes = all(re.fullmatch(r"[A-Z\d.]+", piece) for piece in pieces)
        return pieces if codes or any(name_key(piece) in alone for piece in pieces) else [name]

    example = next(name for names in listed for name in names if "," in name)
    notes.append(
        f"'{example}' was read as {len(parts(example))} diagnoses. A semicolon always separates "
        "diagnoses; a comma does where a part also stands alone."
    )
    return [[part for name in names for part in parts(name)] for names in listed]


def _is_yes_no(column: pd.Series) -> bool:
    answers = {name_key(cell) for cell in column.unique()} - {""}
    return bool(answers) and answers <= _YES | _NO and not is_named(column.name, _TRAIT)


def _ticked(columns: pd.DataFrame) -> list[list[str]]:
    answers = columns.map(name_key)
    yes, no = answers.isin(_YES).to_numpy(), answers.isin(_NO).to_numpy()
    # An empty cell means "no" in a column of ticks, and "unknown" in one that spells "no" out.
    healthy = (no | ~no.any(axis=0)).all(axis=1) & (healthy_class(list(columns)) is None)
    names = columns.columns.to_numpy()
    return [
        list(names[row]) or ["healthy"] * int(well) for row, well in zip(yes, healthy, strict=True)
    ]


def _records(ids: pd.Series, patients: pd.Series, listed: list[list[str]]) -> dict[str, Record]:
    spelling = spellings(name for names in listed for name in names)
    person = spellings(patients) | dict.fromkeys(MISSING, "")
    records: dict[str, Record] = {}
    for record, patient, names in zip(ids, map(person.get, patients), listed, strict=True):
        before = records.get(record, Record(None, ()))
        if patient and before.patient not in (None, patient):
            raise FileError(
                f"The recording {record} is listed for two patients, {before.patient} and "
                f"{patient}. Correct the sheet."
            )
        diagnoses = dict.fromkeys([*before.diagnoses, *(spelling[name] for name in names)])
        records[record] = Record(patient or before.patient, tuple(diagnoses))
    return records
