"""The codes of public cohorts: SNOMED CT in headers, and PTB-XL's SCP statements."""

import csv
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import pandas as pd

from ..files.tables.cells import MISSING
from ..files.tables.sheet import read_sheet
from ..files.tables.table import open_table

SCP_STATEMENTS = "scp_statements.csv"
# The ways of grouping statements: the column of that file that picks them, and the one that
# names their group.
LEVELS = {
    "superclasses": ("diagnostic_class", "diagnostic_class"),
    "subclasses": ("diagnostic_subclass", "diagnostic_subclass"),
    "diagnostic statements": ("diagnostic", "code"),
    "forms": ("form", "code"),
    "rhythms": ("rhythm", "code"),
    "all statements": ("code", "code"),
}
_SUPERCLASSES = {
    "MI": "myocardial infarction",
    "STTC": "ST or T change",
    "CD": "conduction disturbance",
    "HYP": "hypertrophy",
}


class Statements:
    """PTB-XL's table of its statements."""

    def __init__(self, path: Path):
        sheet = read_sheet(open_table(path))
        needed = sorted({"description"}.union(*LEVELS.values()))
        sheet = sheet.rename(columns={sheet.columns[0]: "code"})
        self.table = sheet.reindex(columns=needed, fill_value="")

    def groups(self, level: str) -> dict[str, str]:
        """The group of each statement that has one."""
        rows = self._rows(level)
        return dict(zip(rows["code"], rows[LEVELS[level][1]], strict=True))

    def meanings(self, level: str) -> dict[str, str]:
        """Each group in words."""
        rows = self._rows(level)
        words = rows["description"].groupby(rows[LEVELS[level][1]]).agg("; ".join).to_dict()
        return words | _SUPERCLASSES if level == "superclasses" else words

    def _rows(self, level: str) -> pd.DataFrame:
        return self.table[self.table[LEVELS[level][0]] != ""]


def named_codes(diagnoses: Iterable[str]) -> tuple[str, ...]:
    """With each SNOMED CT code of the PhysioNet Challenges replaced by its name."""
    return tuple(_snomed_names().get(each, each) for each in diagnoses if each not in MISSING)


@cache
def _snomed_names() -> dict[str, str]:
    path = Path(__file__).parents[2] / "datasets" / "snomed-ecg.csv"
    return dict(csv.reader(path.read_text(encoding="utf-8").splitlines()))
