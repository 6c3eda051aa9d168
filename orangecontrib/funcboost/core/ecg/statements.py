"""The codes of public cohorts: SNOMED CT in headers, and PTB-XL's SCP statements."""

import csv
from collections.abc import Iterable
from functools import cache
from pathlib import Path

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
_GROUP_NAMES = {  # of the groups that are no statement themselves
    "MI": "myocardial infarction",
    "STTC": "ST or T change",
    "CD": "conduction disturbance",
    "HYP": "hypertrophy",
    "_AVB": "AV block",
    "ISCA": "anterior ischemia",
    "ISCI": "inferior ischemia",
    "LAFB/LPFB": "left fascicular block",
}


class Statements:
    """PTB-XL's table of its statements."""

    def __init__(self, path: Path):
        sheet = read_sheet(open_table(path))
        needed = sorted({"description"}.union(*LEVELS.values()))
        sheet = sheet.rename(columns={sheet.columns[0]: "code"})
        self.table = sheet.reindex(columns=needed, fill_value="")
        words = self.table["description"].str.replace(r" \(.*\)$", "", regex=True)
        self.meanings = dict(zip(self.table["code"], words, strict=True)) | _GROUP_NAMES

    def groups(self, level: str) -> dict[str, str]:
        """The group of each statement that has one."""
        picked, group = LEVELS[level]
        rows = self.table[self.table[picked] != ""]
        return dict(zip(rows["code"], rows[group], strict=True))


def named_codes(diagnoses: Iterable[str]) -> tuple[str, ...]:
    """With each SNOMED CT code of the PhysioNet Challenges replaced by its name."""
    return tuple(_snomed_names().get(each, each) for each in diagnoses)


@cache
def _snomed_names() -> dict[str, str]:
    path = Path(__file__).parents[2] / "datasets" / "snomed-ecg.csv"
    return dict(csv.reader(path.read_text(encoding="utf-8").splitlines()))
