"""A sheet of diagnoses: who each recording is of, and what they have."""

import re
from dataclasses import dataclass
from os import PathLike

import numpy as np
import pandas as pd

from ..roles import healthy_class
from .cells import MISSING, is_number, name_key, spellings, typed
from .dialect import Dialect
from .errors import FileError
from .names import PATIENT, is_named, named
from .table import TableFile, open_table

# Column names, in `name_key` form. Of several matches the earlier pattern wins.
_RECORD = [
    r"file ?(name|path)( \w+)?|file|path|archivo|datei|файл",
    r"(record(ing)?|file|ecg|exam|study|registro|запись)( ?(id|name|no|number|#))?",
    r"id|name",
    PATIENT,
]
_PATIENT = [PATIENT, r"(patient|subject|person|individual|pat|subj|p) ?(id|no|nr|#)|person|mrn"]
_DIAGNOSIS = [
    r"((primary|main|secondary|second|other|additional) )?"
    r"(diagnos[ie]s|dx|diseases?|diagn[oó]sticos?|diagnosen?|диагноз)( ?\d+)?",
    r"class|labels?|conditions?|rhythm|group|clase|класс",
    r"(?!.*(date|age|year|time|\bby\b)).*diagnos.*",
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
    notes = table.notes
    if unnamed := (sheet[record] == "").sum():
        notes.append(f"{unnamed} rows with no '{record}' were left out.")
    sheet = sheet[sheet[record] != ""]
    if sheet.empty:
        raise FileError(f"{table.path.name} lists no recordings under its header.")

    patient = _patient_column(sheet, record, notes)
    rest = sheet.drop(columns=list({record, patient or record}))
    if used := named(rest, *_DIAGNOSIS):
        listed = _split_further([_listed(cells) for cells in rest[used].to_numpy()], notes)
    elif used := [name for name in rest if _is_yes_no(rest[name])]:
        listed = _ticked(rest[used])
        notes.append(f"These yes/no columns were read as diagnoses: {', '.join(used)}.")
    elif rest.shape[1] == 1 and named(sheet, *_RECORD) and not rest.map(is_number).all(axis=None):
        used = list(rest)
        listed = _split_further([_listed(cells) for cells in rest.to_numpy()], notes)
        notes.append(f"The column '{used[0]}' was read as the diagnosis.")
    else:
        raise FileError(
            f"{table.path.name} has no column of diagnoses. Name one column 'record' and another "
            "'diagnosis', or give each disease a column of yes and no."
        )

    other = rest.drop(columns=used).replace("", None).groupby(sheet[record], sort=False).first()
    columns = {n: typed(other[n].to_numpy(object, na_value=""), table.decimal) for n in other}
    records = _records(sheet[record], sheet[patient] if patient else [""] * len(sheet), listed)
    return Diagnoses(records, pd.DataFrame(columns, index=list(records)), notes)


def _sheet(table: TableFile) -> pd.DataFrame:
    """All cells as text, under the first row that names the columns."""

    def is_header(row: list[str]) -> bool:
        known = [is_named(c, *_RECORD, *_DIAGNOSIS[:2]) for c in row]
        return any(known) and len(row) - row.count("") > 1

    start = next((i for i, row in enumerate(table.rows[:20]) if is_header(row)), 0)
    if table.width == 2 and not start and table.rows[0][1] in table.column(1, skip=1):
        cells = table.read(texts=range(2), skip=0)[1]  # no header, as its "name" is a diagnosis
        return pd.DataFrame(cells, columns=["record", "diagnosis"])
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


def _patient_column(sheet: pd.DataFrame, record: str, notes: list[str]) -> str | None:
    """One named so, or else an id or a name that several recordings share."""
    if found := named(sheet, *_PATIENT):
        return found[0]
    recordings = sheet[record].nunique()
    for name in named(sheet.drop(columns=record), "id", "name"):
        one_each = len(sheet[[record, name]].drop_duplicates()) == recordings
        if one_each and 1 < sheet[name].nunique() < recordings:
            notes.append(f"The column '{name}' was read as the patient.")
            return name
    return None


def _listed(cells: np.ndarray) -> list[str]:
    """From `AF; HTN`, or from a list as Python prints it."""
    texts = (re.sub(r"^\['?|'?\]$|', '", ";", c) if re.match(r"\[['\]]", c) else c for c in cells)
    names = (name.strip() for name in re.split("[;|]", ";".join(texts)))
    return [name for name in names if name not in MISSING]


def _split_further(listed: list[list[str]], notes: list[str]) -> list[list[str]]:
    """`AF, HTN` is two diagnoses; `Diabetes, type 2` is one, as no part of it stands alone."""
    written = dict.fromkeys(name for names in listed for name in names)
    alone = set(map(name_key, written))

    def parts(name: str) -> list[str]:
        pieces = [piece.strip() for piece in name.split(",") if piece.strip()]
        codes = all(re.fullmatch(r"[A-Z\d.]+", piece) for piece in pieces)
        if len(pieces) > 1 and (codes or any(name_key(piece) in alone for piece in pieces)):
            return pieces
        # Codes on several lines of a cell come with spaces between them.
        pieces = re.split(r" ?[+/&] ?| and |(?<=[A-Z]{2}) (?=[A-Z]{2})", name)
        return pieces if all(name_key(piece) in alone for piece in pieces) else [name]

    split = {name: parts(name) for name in written}
    if example := next((name for name in split if "," in name or len(split[name]) > 1), None):
        count = len(split[example])
        notes.append(
            f"'{example}' was read as {count} diagnos{'e' if count > 1 else 'i'}s. "
            "A semicolon always separates diagnoses."
        )
    return [[part for name in names for part in split[name]] for names in listed]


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
    healthy = {name for name in spelling.values() if healthy_class([name])}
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
        # Beside a disease, "none" fills an empty cell and "sinus rhythm" is no sign of health.
        diseases = [name for name in diagnoses if name not in healthy]
        records[record] = Record(patient or before.patient, tuple(diseases or [*diagnoses][:1]))
    return records
