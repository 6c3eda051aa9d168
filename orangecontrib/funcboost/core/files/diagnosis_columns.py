"""Which columns of a sheet hold diagnoses, and what their cells say."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from .. import roles
from ..roles import NO, UNKNOWN, YES, healthy_class, is_named, is_split, name_key, named
from .record_column import ANYTHING, Undecided, kind_of
from .tables.cells import MISSING, is_number

SCP_CODES = "scp_codes"  # PTB-XL's column
_LISTS = (
    rf"{roles.DIAGNOSIS}|(scp|snomed|dx) ?(codes?|ct)",
    r"(?!.*(date|age|year|time|\bby\b)).*diagnos.*",
)
# Yes/no columns that describe a person or the keeping of records, and are no disease.
_TRAIT = r"smok(er|ing)|train(ing)?|test|.*(consent|valid|review|checked|opinion|report|includ).*"
_NO_DISEASE = (_TRAIT, roles.SEX, roles.AGE, roles.SPLIT, roles.REPEAT, roles.PATIENT)


def find_diagnosis_columns(columns: pd.DataFrame, notes: list[str]) -> list[str]:
    """`columns` are the sheet's, but for the record. Raises `Undecided` among several readings."""
    if listed := named(columns, *_LISTS):
        return listed
    possible = [n for n in columns if not is_named(n, *_NO_DISEASE) and not is_split(columns[n])]
    ticks = [name for name in possible if is_yes_no(columns[name])]
    classes = [name for name in possible if is_named(name, *roles.CLASS)]
    readings = [[name] for name in classes] + ([ticks] if ticks else [])
    if not readings and len(possible) == 1 and kind_of(possible[0]) == ANYTHING:
        readings = [] if all(map(is_number, set(columns[possible[0]]) - {""})) else [possible]
    if len(readings) > 1:
        choices = " or in ".join(", ".join(f"'{name}'" for name in each[:5]) for each in readings)
        raise Undecided(f"The diagnoses could be in {choices}. Choose the Diagnosis columns.")
    for name in ticks:
        if odd := [cell for cell in columns[name] if re.fullmatch("[2-8]", cell)]:
            raise Undecided(
                f"The column '{name}' holds {odd[0]} among yes and no. Choose the Diagnosis "
                "columns; in those, any other answer counts as unknown."
            )
    if readings and not classes:
        notes.append(f"These columns were read as diagnoses: {', '.join(readings[0])}.")
    return readings[0] if readings else []


def is_yes_no(column: pd.Series) -> bool:
    """Whether the answers are mostly yes and no. Others, such as "unknown", may stand between."""
    if is_named(str(column.name), *roles.CLASS):
        return False
    counts = column.value_counts().groupby(name_key).sum().drop(list(UNKNOWN - NO), errors="ignore")
    odd = counts.drop(list(YES | NO), errors="ignore")
    if len(odd) and (YES.isdisjoint(counts.index) or sum(map(is_number, odd.index)) > 2):
        return False  # classes such as N, A and O, or a score
    return 2 * odd.sum() < counts.sum()


def ends_in_totals(columns: pd.DataFrame) -> bool:
    """Whether the last row counts the ticks above it, whatever it is called."""
    last = columns.iloc[-1]
    counted = [name for name in columns if re.fullmatch(r"[2-9]|[1-9]\d+", last[name])]
    answers = (columns[n].iloc[:-1].map(name_key) for n in counted if not is_named(n, *_NO_DISEASE))
    return any(
        each.isin(YES | NO | UNKNOWN).all() and each.isin(YES).sum() == int(last[each.name])
        for each in answers
    )


def read_cells(columns: pd.DataFrame, notes: list[str]) -> list[dict[str, bool]]:
    """For each row, its diagnoses (True) and those that it leaves open (False)."""
    ticks = [name for name in columns if is_yes_no(columns[name])]
    lists = columns.drop(columns=ticks).to_numpy()
    listed = _split_further([_listed(cells) for cells in lists], notes)
    rows = [dict.fromkeys(names, True) for names in listed]
    if not ticks:
        return rows
    answers = columns[ticks].map(name_key)
    yes, no = answers.isin(YES).to_numpy(), answers.isin(NO).to_numpy()
    # An empty cell means "no" in a column of ticks, and "unknown" in one that spells "no" out.
    no = no | ((answers == "").to_numpy() & ~no.any(axis=0))
    for row, column in np.argwhere(~no):
        rows[row].setdefault(ticks[column], bool(yes[row, column]))
    return rows if healthy_class(ticks) else [row or {"healthy": True} for row in rows]


def _listed(cells: Sequence[str]) -> list[str]:
    """From `AF; HTN`, or from a list or a dictionary as Python prints it."""
    names: list[str] = []
    for cell in cells:
        printed = re.fullmatch(r"""[\[{](['"].*)?[\]}]""", cell)
        names += re.findall(r"""['"](.+?)['"]""", cell) if printed else re.split("[;|]", cell)
    names = [name.strip() for name in names]
    return [name for name in names if name not in MISSING and name.lower() != "unknown"]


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
        reading = "one diagnosis" if split[example] == [example] else "several diagnoses"
        notes.append(f"'{example}' was read as {reading}. A semicolon always separates diagnoses.")
    return [[part for name in names for part in split[name]] for names in listed]
