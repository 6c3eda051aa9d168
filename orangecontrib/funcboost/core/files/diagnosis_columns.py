"""Which columns of a sheet hold diagnoses, and what their cells say."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

import pandas as pd

from .. import roles
from ..roles import NO, UNKNOWN, YES, healthy_class, is_named, is_split, name_key, named
from .record_column import ANYTHING, Undecided, kind_of
from .tables.cells import MISSING, is_number

SCP_CODES = "scp_codes"  # PTB-XL's column
OTHER, HEALTHY = "other", "healthy"
_LIST = rf"{roles.DIAGNOSIS}|(scp|snomed|dx) ?(codes?|ct)"
_OTHER_LIST = (
    r"(?!.*(date|age|year|time|quality|\bby\b)).*(diagnos|\bdx\b).*"  # as "final diagnosis"
)
_FINDING = r"(ecg )?(findings?|interpretation|conclusion|pathology|befund|заключение)"
# Columns that describe a person or the keeping of records, and are no disease.
_TRAIT = (
    r"smok(er|ing)|train(ing)?|test|(in|out)patient|nois[ey]|art[ei]facts?|done|complete\w*"
    r"|(diagnosis )?confirmed|.*(consent|valid|review|checked|opinion|[ie][nx]clu|usable|quality).*"
)
_NO_DISEASE = (_TRAIT, roles.SEX, roles.AGE, roles.SPLIT, roles.REPEAT, roles.PATIENT, roles.REMARK)
_TICKED = YES | {*"✓✔☑☒√✅j", "checked", "wahr", "vrai", "verdadero", "истина"}
_UNTICKED = NO | {"☐", "unchecked", "falsch", "faux", "falso", "ложь"}
_NOT_KNOWN = (
    r"unk(nown)?|not (known|assessed|available|done|recorded|stated)|pending|missing|tbd|unclear"
    r"|uncertain|unbekannt|inconnue?|desconocido|неизвестно"
)
# After a comma, these go on with the diagnosis before it.
_QUALIFIER = (
    r"(type|grade|stage|class|mobitz|nyha|with|without|not|due to|possibl[ey]|probabl[ey])\b.*"
    r"|\w+[ -]degree|unspecified|nos|paroxysmal|persistent|permanent|chronic|acute|old|recent|mild"
    r"|moderate|severe|(in)?complete|left|right|(antero|infero)?(lateral|septal)|(ant|inf|post)erior"
    r"|dilated|hypertrophic|(non-?)?ischa?emic|congestive|essential|benign|primary|secondary"
)


def find_diagnosis_columns(columns: pd.DataFrame, notes: list[str]) -> list[str]:
    """`columns` are the sheet's, but for the record. Raises `Undecided` among several readings."""
    possible = [n for n in columns if not is_named(n, *_NO_DISEASE) and not is_split(columns[n])]
    listed = named(columns, _LIST)
    rivals = [n for n in named(columns, _OTHER_LIST) if not is_named(n, _LIST, roles.REMARK)]
    rivals = [name for name in rivals if any(columns[name]) and not is_yes_no(columns[name])]
    if listed or rivals:
        return _only_reading([listed, *([name] for name in rivals)])
    ticks = [name for name in possible if is_yes_no(columns[name])]
    rest = {name: set(columns[name]) - {""} for name in possible if name not in ticks}
    classes = [
        name
        for name, cells in rest.items()
        if is_named(name, *roles.CLASS, _FINDING) or healthy_class(_words(cells))
    ]
    if reading := _only_reading([*([name] for name in classes), ticks]):
        if ticks:
            _check_no_disease_is_dropped(columns[possible], ticks)
            notes.append(f"These columns of yes and no were read as diagnoses: {', '.join(ticks)}.")
        return reading
    if len(rest) != 1:
        return []
    ((name, cells),) = rest.items()
    if kind_of(name) != ANYTHING or all(map(is_number, cells)):
        return []
    if not is_named(name, r"column \d+"):
        raise Undecided(f"'{name}' may or may not hold diagnoses. Choose the Diagnosis columns.")
    return [name]


def _words(cells: Iterable[str]) -> list[str]:
    """Without "no" and "none", which may answer any question."""
    return [cell for cell in cells if name_key(cell) not in NO and name_key(cell) not in UNKNOWN]


def _only_reading(readings: list[list[str]]) -> list[str]:
    readings = [each for each in readings if each]
    if len(readings) > 1:
        choices = " or in ".join(", ".join(f"'{name}'" for name in each[:5]) for each in readings)
        raise Undecided(f"The diagnoses could be in {choices}. Choose the Diagnosis columns.")
    return readings[0] if readings else []


def _check_no_disease_is_dropped(columns: pd.DataFrame, ticks: list[str]) -> None:
    """Those who have a disease would pass for healthy, if its column were not understood."""
    for name in columns:
        answers = {_answer(cell, name) for cell in set(columns[name]) - MISSING} - {"?"}
        odd = sorted(answers - {"yes", "no"})
        if name in ticks:
            odd = [answer for answer in odd if re.fullmatch("[2-8]", answer)]
        elif len(odd) > 4 or not ("no" in answers or ("yes" in answers and len(odd) == 1)):
            continue
        if odd:
            raise Undecided(
                f"The column '{name}' holds {odd[0]} among yes and no. Choose the Diagnosis "
                "columns; in those of yes and no, any other answer counts as unknown."
            )


@lru_cache(4096)
def _answer(cell: str, heading: str) -> str:
    """One of "yes", "no", "?" and "", or else the cell's own words."""
    key = re.sub(r"^(yes|no) ?[(,;:-].*", r"\1", name_key(cell))  # as in "yes (paroxysmal)"
    if key in _TICKED or key == name_key(heading):
        return "yes"
    if key in _UNTICKED:
        return "no"
    return "?" if key and (key in UNKNOWN or is_named(key, _NOT_KNOWN)) else key


def _answers(column: pd.Series) -> pd.Series:
    return column.map({cell: _answer(cell, str(column.name)) for cell in column.unique()})


def is_yes_no(column: pd.Series, mostly: bool = True) -> bool:
    """Whether the answers are yes and no. Others, such as "maybe", may stand between."""
    if is_named(str(column.name), *roles.CLASS):
        return False
    counts = _answers(column).value_counts().drop(["", "?"], errors="ignore")
    odd = counts.drop(["yes", "no"], errors="ignore")
    if len(odd) and ("yes" not in counts or sum(map(is_number, odd.index)) > 2):
        return False  # classes such as N, A and O, or a score
    return 2 * odd.sum() < counts.sum() or (not mostly and "yes" in counts)


def ends_in_totals(columns: pd.DataFrame) -> bool:
    """Whether the last row counts the ticks above it, whatever it is called."""
    last = columns.iloc[-1]
    counted = [name for name in columns if re.fullmatch(r"[2-9]|[1-9]\d+", last[name])]
    for name in counted:
        above = columns[name].iloc[:-1]
        plain = (_answer(cell, name) in ("yes", "no", "?", "") for cell in above.unique())
        is_ticked = not is_named(name, *_NO_DISEASE) and all(plain)
        if is_ticked and (_answers(above) == "yes").sum() == int(last[name]):
            return True
    return False


def read_cells(columns: pd.DataFrame, commas: bool | None) -> list[dict[str, bool | None]]:
    """For each row, the diagnoses that it gives (True), rules out (False) or leaves open (None)."""
    # Beside other columns, codes such as 1 and 2 mean nothing without their heading.
    ticks = [name for name in columns if is_yes_no(columns[name], mostly=columns.shape[1] == 1)]
    lists = columns.drop(columns=ticks)
    lists = lists.mask(lists.isin(["〃", '"', "ditto"])).ffill().fillna("").to_numpy()
    missing = MISSING - {"-"} if (lists == "+").any() else MISSING
    names = {cell: _listed(cell, missing) for cell in dict.fromkeys(lists.ravel())}
    parts = _split_further(dict.fromkeys(n for each in names.values() for n in each), commas)
    said = {cell: _sureness(p for n in each for p in parts[n]) for cell, each in names.items()}
    rows = [{name: sure for cell in cells for name, sure in said[cell].items()} for cells in lists]
    for name in ticks:
        answers = _answers(columns[name])
        # An empty cell means "no" in a column of ticks, and "unknown" in one that spells "no" out.
        meaning = {"yes": True, "no": False, "": None if (answers == "no").any() else False}
        for row, answer in zip(rows, answers, strict=True):
            row.setdefault(name, meaning.get(answer))
    all_no = OTHER if healthy_class(ticks) else HEALTHY  # "no" under "normal" is no health
    for row in rows:
        if ticks and all(sure is False for sure in row.values()):
            row[all_no] = True
    return rows


def _sureness(names: Iterable[str]) -> dict[str, bool | None]:
    """`AF?` and `?AF` neither give AF nor rule it out."""
    return {name.strip("? "): name == name.strip("? ") or None for name in names if name.strip("?")}


def _listed(cell: str, missing: Collection[str]) -> list[str]:
    """From `AF; HTN`, or from a list or a dictionary as Python prints it."""
    printed = re.fullmatch(r"""[\[{](['"].*)?[\]}]""", cell)
    names = re.findall(r"""['"](.+?)['"]""", cell) if printed else re.split("[;|]", cell)
    stripped = (name.strip() for name in names)
    return [n for n in stripped if n not in missing and not re.fullmatch(_NOT_KNOWN, n.lower())]


def _split_further(written: Collection[str], commas: bool | None) -> dict[str, list[str]]:
    """Each name's diagnoses. `AF, HTN` is two, as the sheet's other cells show; `MI, old` is one.

    `commas` says whether commas and the like separate diagnoses where those cells do not show it.
    """
    if commas is False:
        return {name: [name] for name in written}
    at_commas = {name: _pieces(name, rf",(?! ?(?i:{_QUALIFIER})(,|$))") for name in written}
    known = {name_key(pieces[0]) for pieces in at_commas.values() if pieces}

    def are_diagnoses(pieces: list[str]) -> bool:
        return all(name_key(p) in known or re.fullmatch(r"[A-Z\d.]+\??", p) for p in pieces)

    def decided(name: str, pieces: list[str], separate: bool | None) -> list[str]:
        if len(pieces) > 1 and not separate and not are_diagnoses(pieces):
            raise Undecided(
                f"'{name}' may be one diagnosis or several. Choose what Commas mean, or write "
                "semicolons between diagnoses."
            )
        return pieces

    def at_other_marks(name: str) -> list[str]:
        pieces = _pieces(name, r"(?<=\w\w) ?[+/&] ?(?=\w\w)| and ")
        if len(pieces) > 1 and not known.isdisjoint(map(name_key, pieces)):
            return decided(name, pieces, commas)
        # The lines of a cell come with only spaces between them.
        for space in re.finditer(" ", name):
            first, rest = name[: space.start()], name[space.end() :]
            if name_key(first) in known and not healthy_class([first]):
                others = at_other_marks(rest)
                if known.issuperset(map(name_key, others)):
                    return [first, *others]
        return [name]

    separate = commas or any(len(each) > 1 and are_diagnoses(each) for each in at_commas.values())
    return {
        name: [part for piece in decided(name, pieces, separate) for part in at_other_marks(piece)]
        for name, pieces in at_commas.items()
    }


def _pieces(name: str, mark: str) -> list[str]:
    """Between the marks that are not within brackets."""
    cut = re.sub(rf"(?:{mark})(?![^(]*\))", ";", name)
    return [piece.strip() for piece in cut.split(";") if piece.strip()]
