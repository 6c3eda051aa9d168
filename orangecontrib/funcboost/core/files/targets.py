"""Which of the columns beside the curves are the target and the patient."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from .. import roles
from ..roles import CLASS, ID, PATIENT, SEX, SPLIT, is_named
from .sequences import is_whole
from .tables.cells import DASHES, NUMBER, as_numbers, is_number, is_word, spellings

_REPLICATE = re.compile(
    r"([-_ .#]+((rep\w*?|scan|trial|run|r)[-_ ]?)?(00)?\d\d?| ?\(\d\d?\)"
    r"|(?<=\d)([a-e]|(rep|r)\d|[-_ ][^\W\d]+))$|^(rep\w*?|scan|trial)[-_ ]?\d\d?[-_ ]+",
    re.IGNORECASE,
)
_SUFFIX = re.compile(r"(\.\d)?\.[a-z]{2,4}$", re.IGNORECASE)
_NOT_KNOWN = r"unknown|n\.d|n/d|missing|not (known|measured|available)"
_NUMBERED = r"(sheet|tabelle|hoja|feuil|лист|table|page|plate|run|batch) ?\d+"
_WITH_UNIT = re.compile(rf"({NUMBER}) ?(%|[^\W\d][^\d]{{0,6}})")

type Columns = dict[str, np.ndarray]  # text, a cell for each curve


def find_target(columns: Columns, notes: list[str]) -> str | None:
    """A column named as a class, or else the only one with a few values that repeat."""
    levels = {name: set(cells) - {""} for name, cells in columns.items()}
    rows = max(map(len, columns.values()), default=0)
    free = [name for name in columns if levels[name] and not roles.is_split(levels[name])]
    free = [name for name in free if not is_named(name, ID, PATIENT, SPLIT, roles.REPEAT)]
    free = [name for name in free if not all(is_named(c, _NUMBERED) for c in levels[name])]
    if roles.named(free, "x"):  # the coordinates of a map
        free = [name for name in free if not is_named(name, "[xyz]")]
    numeric = [name for name in free if all(map(is_number, levels[name]))]
    numeric += [n for n in roles.named(free, "target|y") if is_measured(n, columns[n])]
    few = [name for name in free if 1 < len(levels[name]) <= min(rows * 2 / 3, 50)]
    # A `label` that differs in each row is an id. Too few rows cannot show that.
    repeating = [name for name in free if len(levels[name]) < (columns[name] != "").sum()]
    measured = [name for name in numeric if is_measured(name, columns[name])]
    measured = [n for n in measured if not (is_named(n, "labels?|group") and _is_whole(levels[n]))]
    others = [name for name in few if not _is_trait(name, levels[name])]
    if len(others) > 1:  # nor is it the class if it names each sample's replicates
        ids = [name for name in roles.named(others, "labels?") if _names_samples(columns[name])]
        few, repeating = ([name for name in names if name not in ids] for names in (few, repeating))
    for names in (few, repeating + measured, free if rows < 5 else []):
        if found := roles.named(names, *CLASS, "y"):
            vague = is_named(found[0], *CLASS[3:]) and not is_named(found[0], "rhythm|outcome")
            return _only(found, notes) if vague else found[0]
    if found := roles.named(free, CLASS[0]):
        return found[0]

    traits = [name for name in few if _is_trait(name, levels[name])]
    words = [name for name in few if name not in numeric + traits]
    patient = roles.find_patient_column(pd.DataFrame({name: columns[name] for name in words}))
    if patient and (len(words) > 1 or re.search(r"\d", min(levels[patient]))):
        words.remove(patient)
    numbers = [n for n in numeric if n not in traits and not is_named(n, roles.AGE, r"column \d+")]
    flags = [name for name in numbers if levels[name] in ({"0", "1"}, {"1", "2"}) and name in few]
    flags = flags or [name for name in numbers if levels[name] == {"0", "1"}]
    grades = [name for name in numbers if name in few and len(levels[name]) <= 5]
    # The sex or the site is the class only where no other column could be what was studied.
    rivals = grades + [n for n in numbers if n in measured and not _is_whole(levels[n])]
    found = words or flags and flags + grades or traits and traits + rivals
    return _only(list(dict.fromkeys(found)), notes)


def _only(found: list[str], notes: list[str]) -> str | None:
    if len(found) > 1:
        notes.append(f"The target may be any of {', '.join(found)}. Choose it.")
    return found[0] if len(found) == 1 else None


def _is_trait(name: str, levels: set[str]) -> bool:
    """Whether a column tells the sex, or where, when or by whom a curve was measured."""
    sexes = len(levels) == 2 and set(map(roles.sex_of, levels)) == {"male", "female"}
    return (sexes or is_named(name, SEX, roles.CIRCUMSTANCE)) and not is_named(name, *CLASS)


def _names_samples(cells: np.ndarray) -> bool:
    coded = all(is_word(cell) and re.search(r"\d", cell) for cell in set(cells) - {""})
    return coded and roles.find_patient_column(pd.DataFrame({"code": cells})) is not None


def _is_whole(levels: set[str]) -> bool:
    return is_whole(as_numbers([list(levels)]))


def quantities(cells: np.ndarray) -> np.ndarray:
    """Without a unit that all share, as in `12.5%`, and with gaps for such as `unknown`."""
    plain = {cell: "" if is_named(cell, _NOT_KNOWN) else cell for cell in set(cells)}
    matches = {cell: match for cell in plain if (match := _WITH_UNIT.fullmatch(cell))}
    if len({match[2] for match in matches.values()}) == 1 and 2 * len(matches) > len(plain):
        plain |= {cell: match[1] for cell, match in matches.items()}
    return np.array([plain[cell] for cell in cells], dtype=object)


def is_measured(name: str, cells: np.ndarray) -> bool:
    """Whether a column is a quantity, and not classes that are numbered."""
    written = set(cells) - {""} - DASHES
    levels = written
    if not all(map(is_number, written)):
        levels = set(filter(is_number, set(quantities(cells))))
    # A few words such as `<0.1` do not turn many numbers into classes.
    if len(levels) < 3 or levels != written and len(levels) <= max(10, 0.8 * len(written)):
        return False
    named_as_class = is_named(name, *CLASS) and not is_named(name, "target|outcome")
    if _is_whole(levels):
        many = len(levels) > min(10, len(cells) * 2 / 3)
        return len(levels) > max(20, len(cells) / 2) if named_as_class else many
    return len(levels) > min(20, len(cells) / 2) or not named_as_class


def class_labels(cells: np.ndarray, others: Columns, notes: list[str]) -> np.ndarray:
    """Text, with None for a gap, and with slips of spelling mended."""
    if "+" not in cells:
        cells = np.where(np.isin(cells, list(DASHES)), "", cells)
    if (merged := _unmerged(cells, others)) is not cells:
        cells = merged
        notes.append("A class in merged cells was taken to hold until the next.")
    if len(known := [name for name in set(cells) if name and not is_named(name, _NOT_KNOWN)]) > 1:
        cells = np.where(pd.Series(cells).isin(known), cells, "")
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


def _unmerged(cells: np.ndarray, others: Columns) -> np.ndarray:
    """Classes that stand only in the first row of each group, or of each patient."""
    given = cells != ""
    if not given[:1].all() or (~given).sum() < max(2, len(cells) / 4):
        return cells
    for ids in others.values():
        codes = pd.factorize(roles.patient_names(ids))[0]
        if codes.min() >= 0 and (given == (np.diff(codes, prepend=-1) != 0)).all():
            return cells[given][given.cumsum() - 1]
    return roles.filled_down(cells) if 2 * given.sum() < len(cells) else cells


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
        if is_named(name, "labels?") and _names_samples(cells):
            return name
        if len(set(cells)) == len(cells):
            stems = np.array(list(map(without_replicate, cells)), dtype=object)
            # The first of `M01`, `M01.1` and `M01.2` has no number.
            if not set(stems[stems == cells]) <= set(stems[stems != cells]):
                continue
            wells = max(map(len, stems)) == 1
            if not wells and roles.find_patient_column(pd.DataFrame({"stem": stems}), classes):
                columns[f"{name} without replicate"] = stems
                return f"{name} without replicate"
    return None


def without_replicate(name: str) -> str:
    """`M01` for `M01_2`, `M01 (2)`, `M01b`, `M01_left` and `M01_rep2.csv`."""
    return _REPLICATE.sub("", _SUFFIX.sub("", name), count=1)
