"""Which of the columns beside the curves are the target and the patient."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from .. import roles
from ..roles import CLASS, ID, PATIENT, SEX, SPLIT, is_named
from .sequences import is_whole
from .tables.cells import DASHES, as_numbers, is_number, spellings

_REPLICATE = re.compile(r"(?i)[-_ .]+(rep\w*?|scan|trial|run|r)?[-_ ]?\d\d?$|(?<=\d)[-_ ]?[a-e]$")

Columns = dict[str, np.ndarray]  # text, a cell for each curve


def find_target(columns: Columns, notes: list[str]) -> str | None:
    """A column named as a class, or else the only one with a few values that repeat."""
    levels = {name: set(cells) - {""} for name, cells in columns.items()}
    rows = max(map(len, columns.values()), default=0)
    free = [name for name in columns if levels[name] and not roles.is_split(levels[name])]
    free = [name for name in free if not is_named(name, ID, PATIENT, SPLIT, roles.REPEAT)]
    if roles.named(free, "x"):  # the coordinates of a map
        free = [name for name in free if not is_named(name, "[xyz]")]
    numeric = [name for name in free if all(map(is_number, levels[name]))]
    few = [name for name in free if 1 < len(levels[name]) <= min(rows * 2 / 3, 50)]
    # A `label` that differs in each row is an id. Too few rows cannot show that.
    repeating = [name for name in free if len(levels[name]) < (columns[name] != "").sum()]
    measured = [name for name in numeric if is_measured(name, columns[name])]
    for names in (few, repeating + measured, free if rows < 5 else []):
        if found := roles.named(names, *CLASS, "y"):
            return found[0]
    if found := roles.named(free, CLASS[0]):
        return found[0]

    sexes = [name for name in few if is_named(name, SEX)]
    words = [name for name in few if name not in numeric + sexes]
    patient = roles.find_patient_column(pd.DataFrame({name: columns[name] for name in words}))
    if patient and (len(words) > 1 or re.search(r"\d", min(levels[patient]))):
        words.remove(patient)
    flags = [name for name in numeric if levels[name] == {"0", "1"}]
    flags = [name for name in flags if not is_named(name, SEX, r"column \d+")]
    found = words or flags or sexes
    if len(found) > 1:
        notes.append(f"The class may be any of {', '.join(found)}. Choose it.")
    return found[0] if len(found) == 1 else None


def is_measured(name: str, cells: np.ndarray) -> bool:
    """Whether a column is a quantity, and not classes that are numbered."""
    levels = set(cells) - {""} - DASHES
    if len(levels) < 3 or not all(map(is_number, levels)):
        return False
    named_as_class = is_named(name, *CLASS) and not is_named(name, "target")
    if is_whole(as_numbers([list(levels)])):
        return len(levels) > min(10, len(cells) * 2 / 3) and not named_as_class
    return len(levels) > min(20, len(cells) / 2) or not named_as_class


def class_labels(cells: np.ndarray, notes: list[str]) -> np.ndarray:
    """Text, with None for a gap, and with slips of spelling mended."""
    if "+" not in cells:
        cells = np.where(np.isin(cells, list(DASHES)), "", cells)
    if 2 * (cells == "").sum() > len(cells) and (filled := roles.filled_down(cells)) is not cells:
        cells = filled
        notes.append("Each class is named once, and was taken to hold until the next.")
    counts, names = Counter(cells), {}
    for name, usual in spellings(counts).items():
        # Short names may differ by case on purpose, as the genotypes AA, Aa and aa do.
        slip = name != usual and (len(name) > 3 or counts[name] * 4 <= counts[usual])
        if slip:
            notes.append(f"The class '{name}' was read as '{usual}'.")
        names[name] = _canonical(usual if slip else name) or None
    if counts[""]:
        notes.append(
            f"Curves with no class: {counts['']}, first curve {(cells == '').argmax() + 1}."
        )
    return np.array([names[cell] for cell in cells], dtype=object)


def _canonical(label: str) -> str:
    """1 for 1.0 and 1.0000000e+00. Codes such as 1.10 and 1E2 stay as they are."""
    number = as_numbers([[label]]).item()
    return f"{number:.15g}" if number.is_integer() and {*label} & {*".,"} else label


def find_patient(columns: Columns, classes: np.ndarray | None) -> str | None:
    """For replicates with ids such as `M01_1` and `M01_2`, a column with `M01` is added."""
    if not columns:
        return None
    if found := roles.find_patient_column(pd.DataFrame(columns), classes):
        return found
    for name, cells in list(columns.items()):
        if len(set(cells)) == len(cells) and all(map(_REPLICATE.search, cells)):
            stems = np.array([_REPLICATE.sub("", cell) for cell in cells], dtype=object)
            wells = max(map(len, stems)) == 1
            if not wells and roles.find_patient_column(pd.DataFrame({"stem": stems}), classes):
                columns[f"{name} without replicate"] = stems
                return f"{name} without replicate"
    return None
