"""Which column of a sheet names the recordings, and which of its rows is each file's."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import pandas as pd

from ..roles import CLASS, ID, PATIENT, RECORD, REPEAT, filled_down, is_named, name_key
from .errors import FileError
from .folders import bare_name, leading_id, match_ids
from .recordings.reader import ALL_SUFFIXES

# What a column's name says that it holds, from the surest sign of a recording to none.
FILE, RECORDING, SOME_ID, PERSON, ANYTHING = range(5)
VISIT = rf"{REPEAT}|.*(date|\bday\b|time ?point|follow.?up).*|phase|period|occasion"


class Undecided(FileError):
    """A sheet that can be read in several ways. The message names the chooser that settles it."""

    sheet: Any = None  # what is known of it: its path and its columns


@dataclass(frozen=True)
class Matching:
    columns: tuple[str, ...]  # one, or a patient's and one that tells their recordings apart
    keys: pd.Series  # of the sheet's rows
    matches: list[str | None]  # each file's key
    by_folder: bool = False

    @property
    def count(self) -> int:
        return len(self.matches) - self.matches.count(None)

    @property
    def coverage(self) -> float:
        """A sheet may list more recordings than the folder has, or fewer."""
        keys = len(set(self.matches) - {None}) / max(1, len(set(self.keys) - {""}))
        return max(keys, self.count / max(1, len(self.matches)))


def kind_of(column: str) -> int:
    patterns = {FILE: RECORD[0], RECORDING: RECORD[1], PERSON: PATIENT}
    patterns[SOME_ID] = f"{RECORD[2]}|{ID}"
    return next((kind for kind, pattern in patterns.items() if is_named(column, pattern)), ANYTHING)


def match_rows(sheet: pd.DataFrame, files: Sequence[str], chosen: str | None) -> Matching:
    """The likeliest way in which the sheet's rows name most of the files.

    A column may name the files, their folders, or with a second column both.
    """
    columns = [chosen] if chosen else [name for name in sheet if not is_named(name, *CLASS)]
    columns = sorted(columns or sheet.columns[:1], key=kind_of)
    tried = []
    for rivals in filter(None, _matchings(sheet, files, columns)):
        tried.append(sorted(rivals, key=lambda each: -each.count))
        if tried[-1][0].coverage >= 0.9:
            break
    enough = 0.6 * max(rivals[0].coverage for rivals in tried)
    if not enough:
        return Matching((columns[0],), _keys(sheet, columns[0]), [None] * len(files))
    best, *rivals = next(rivals for rivals in tried if rivals[0].coverage >= enough)
    for rival in rivals:
        same_rows = set(zip(best.keys, rival.keys, strict=True))
        both = [pair for pair in zip(best.matches, rival.matches, strict=True) if all(pair)]
        plausible = rival.columns != best.columns and rival.count >= 0.6 * best.count
        if plausible and not same_rows.issuperset(both):
            raise Undecided(
                f"Both '{best.columns[-1]}' and '{rival.columns[-1]}' could name the recordings. "
                "Choose the Record column."
            )
    return best


def twin_files(
    sheet: pd.DataFrame, files: Sequence[str], taken: Matching
) -> dict[str, tuple[str, str]]:
    """Files that a second column names, each with that column and its row's key."""
    rest = [file for file, key in zip(files, taken.matches, strict=True) if key is None]
    others = [name for name in sheet if kind_of(name) == FILE and name not in taken.columns]
    if not rest or kind_of(taken.columns[-1]) != FILE:
        return {}
    twins: dict[str, tuple[str, str]] = {}
    for name in others:
        keys = dict(zip(sheet[name], taken.keys[sheet.index], strict=True))
        found = zip(rest, _by_column(name, sheet[name], rest).matches, strict=True)
        twins |= {file: (name, keys[cell]) for file, cell in found if cell}
    return twins


def _matchings(
    sheet: pd.DataFrame, files: Sequence[str], columns: list[str]
) -> Iterator[list[Matching]]:
    """Lists of matchings that are equally likely, the likeliest list first."""
    paths = [file.split("/") for file in files]
    depths = range(1, min(5, max(map(len, paths), default=0)))

    def singles(kind: int, folders: bool = False) -> list[Matching]:
        levels = [["/".join(p[:depth]) for p in paths] for depth in depths] if folders else [files]
        named = (name for name in columns if kind_of(name) == kind)
        return [
            _by_column(name, _keys(sheet, name), names, folders)
            for name, names in product(named, levels)
        ]

    def pairs(within: list[str], needed: Callable[[str, str], bool]) -> list[Matching]:
        owners = [n for i, n in enumerate(sheet) if SOME_ID <= kind_of(n) <= PERSON or i == 0]
        both = (pair for pair in product(owners, within) if len(set(pair)) == 2 and needed(*pair))
        return [_by_two_columns(sheet, files, *pair) for pair in both]

    def varies(column: str, within: str) -> bool:
        return sheet[within].nunique() < len(sheet[[within, column]].drop_duplicates())

    for name in columns:
        if kind_of(name) == FILE and sheet[name].is_unique:
            yield [_by_column(name, _keys(sheet, name), files)]
    # A name such as `1.edf` or a visit's number, which several patients have, says too little.
    named = [name for name in columns if kind_of(name) < PERSON or is_named(name, VISIT)]
    yield pairs(named, varies)
    yield singles(FILE)
    yield singles(RECORDING) + singles(RECORDING, folders=True) + singles(FILE, folders=True)
    yield pairs(columns, lambda owner, name: varies(name, within=owner))
    yield singles(SOME_ID) + singles(SOME_ID, folders=True)
    yield singles(PERSON, folders=True)  # a patient's files may be numbered like other patients
    yield singles(PERSON)
    # The start of a name may as well be a site or a year, so nearly every row must have files.
    starts = list(map(leading_id, files))
    ids = (name for name in columns if SOME_ID <= kind_of(name) <= PERSON)
    by_start = (_by_column(name, _keys(sheet, name), starts, by_folder=True) for name in ids)
    yield [each for each in by_start if len({*each.matches} - {None}) >= 0.8 * each.keys.nunique()]
    yield singles(ANYTHING) + singles(ANYTHING, folders=True)


def _keys(sheet: pd.DataFrame, column: str) -> pd.Series:
    cells = sheet[column].to_numpy(object)
    merged = kind_of(column) >= PERSON
    return pd.Series(filled_down(cells) if merged else cells, sheet.index, object)


def _by_column(
    column: str, keys: pd.Series, names: Sequence[str], by_folder: bool = False
) -> Matching:
    distinct = list(dict.fromkeys(names))
    found = dict(zip(distinct, match_ids(distinct, set(keys) - {""}, ALL_SUFFIXES), strict=True))
    return Matching((column,), keys, [found[name] for name in names], by_folder)


def _by_two_columns(sheet: pd.DataFrame, files: Sequence[str], owner: str, name: str) -> Matching:
    """Patient 7's visit 2 is `7/2.edf`, `007_2.edf` or `P07/visit 2/ecg.edf`."""
    owners = filled_down(sheet[owner].to_numpy(object))
    keys = (owners + "/" + sheet[name]).where(sheet[name] != "", "")
    matches: list[str | None] = [None] * len(files)
    for pattern in (r"[^\W\d_]+|\d+", r"\d+"):  # words and numbers, then the numbers alone
        owned = {key: _parts(key, pattern) for key in set(keys).difference(matches)}
        uses = Counter(owned.values())
        known = {parts: key for key, parts in owned.items() if uses[parts] == 1 and len(parts) > 1}
        for row, file in enumerate(files):
            parts = _parts(file, pattern)
            runs = (parts[start:stop] for start, stop in combinations(range(len(parts) + 1), 2))
            if not matches[row] and len(found := {known[run] for run in runs if run in known}) == 1:
                matches[row] = found.pop()
    return Matching((owner, name), keys, matches)


def _parts(name: str, pattern: str) -> tuple[str, ...]:
    found = re.findall(pattern, name_key(bare_name(name, ALL_SUFFIXES)))
    return tuple(part.lstrip("0") for part in found)
