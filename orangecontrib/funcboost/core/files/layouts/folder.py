"""A folder with a file for each curve: the grid in one column, the values in the next."""

import re
from functools import partial
from itertools import product, zip_longest
from os.path import relpath
from pathlib import Path

import numpy as np
import pandas as pd

from ...inputs import Progress, no_progress
from ...roles import ID, PATIENT, RECORD, is_named, is_split, name_key, named
from ..errors import FileError
from ..folders import match_ids, walk
from ..tables.block import Marks, find_block
from ..tables.cells import natural_key
from ..tables.dialect import Dialect
from ..tables.sheet import read_sheet
from ..tables.table import check_size, open_table
from ..tables.values import read_block
from ..tables.workbook import WORKBOOKS
from ..targets import without_replicate
from .columns import read_columns
from .foreign import FORMATS, refuse_foreign
from .raw import RawCurves, gather
from .several import Part, one_after_another, unclear_tables, with_other_tables

SUFFIXES = {*WORKBOOKS, ".csv", ".tsv", ".txt", ".tab", ".dat", ".gz"}
SUFFIXES |= {".xy", ".dpt", ".asc", ".prn", ".ttt", ".trt"}  # text that instruments write
_SHEETS = {"labels", "classes", "diagnoses", "metadata"}
_PERSON = rf"({PATIENT}|p|sub)[- ]?\d+"


def read_folder(
    folder: Path, dialect: Dialect, marks: Marks, tables: str | None, progress: Progress
) -> RawCurves:
    """Classes are the names of subfolders, or stand in a sheet such as labels.csv."""
    files, sheets = list_curve_files(folder, progress)
    found, size = [], 0
    for done, file in enumerate(files):
        progress(done / len(files))
        found.append(_read_file(file, dialect, marks, tables))
        size += found[-1].values.size
        check_size(size, folder.name)
    # A sheet of measured numbers under another name would pass for a curve.
    lists = [is_named(raw.axis.title, ID, PATIENT) for raw in found]
    for file, raw, is_list in zip(files, found, lists, strict=True):
        if not raw.values.size or is_list and 2 * sum(lists) < len(lists):
            raise _unlike(file, folder)

    names = [list(raw.columns.get("id", map(str, range(1, len(raw.values) + 1)))) for raw in found]
    apart = len(files) > 1 and len(names[0]) > 3 and not {*names[0]} & {*names[1]}
    if apart and tables is None:
        doubt = f"The files in {folder.name} may each hold several curves, or the channels of one"
        raise unclear_tables(doubt, "curves", "channels")
    if several := tables == "curves":
        raw = one_after_another(found, folder.name)
        files = [file for file, own in zip(files, names, strict=True) for _ in own]
    else:
        curves = []
        for file, raw, own in zip(files, found, names, strict=True):
            if len(own) != len(names[0]):
                raise _unlike(file, folder)
            same_names = len({*own} & {*names[0]}) == len(own)
            order = map(own.index, names[0]) if same_names else range(len(own))
            curves.append([(raw.grid, raw.values[channel, 0]) for channel in order])
        distinct = len(set(names[0])) == len(names[0])
        channels = [name if distinct else f"{name} {n}" for n, name in enumerate(names[0], 1)]
        raw = gather(curves, channels, folder.name)
        raw.axis = found[0].axis
        raw.notes += [note for each in found for note in each.notes]
    levels = _subfolders([file.parent.relative_to(folder).parts for file in files], sheets)
    ids = [file.stem for file in files]
    if len(set(ids)) < len(set(files)) and levels.keys() & {"patient", "sample", "folder"}:
        ids = [f"{file.parent.name}/{file.stem}" for file in files]  # each has its own `scan 1`
    raw.columns |= {"file" if several else "id": np.array(ids, dtype=object), **levels}
    if sheets:
        _join(raw, files, sheets)
    return raw


def _unlike(file: Path, folder: Path) -> FileError:
    return FileError(
        f"{file.name} does not hold a curve like the other files in {folder.name}. Move it out of "
        f"the folder, or name it labels{file.suffix} if it describes them."
    )


def _subfolders(paths: list[tuple[str, ...]], sheets: list[Path]) -> dict[str, np.ndarray]:
    """Levels such as `train` and `P07` are the split and the patient. The others name the class."""
    levels: dict[str, list[tuple[str, ...]]] = {}
    for level in zip_longest(*paths, fillvalue=""):
        role = "folder" if sheets else "class"
        if is_split(level):
            role = "split"
        elif len(set(level)) > 2 and all(is_named(name, _PERSON) for name in set(level)):
            role = "patient"
        elif role in levels and all(re.search(r"\d", name) for name in set(level)):
            role = "sample"  # coded folders within each class
        levels.setdefault(role, []).append(level)
    return {
        role: np.array(["/".join(filter(None, names)) for names in zip(*own, strict=True)], object)
        for role, own in levels.items()
    }


def list_curve_files(folder: Path, progress: Progress) -> tuple[list[Path], list[Path]]:
    """The files with curves, and the sheets that describe them."""
    closed: list[tuple[str, str]] = []
    found = dict(walk(folder, closed, progress))
    if closed:
        raise FileError(f"{closed[0][0]} cannot be opened. {closed[0][1]}")
    tables = [file for file in found if file.suffix.lower() in SUFFIXES]
    sheets = [file for file in tables if name_key(file.stem) in _SHEETS]
    files = [f for f in tables if name_key(f.stem) not in {*_SHEETS, "readme", "license", "notes"}]
    if not files:
        for file in found:
            if file.suffix.lower() in FORMATS:
                refuse_foreign(file)
        raise FileError(f"The folder {folder.name} holds no text or Excel files with curves.")
    return sorted(files, key=lambda file: natural_key(found[file])), sheets


def _read_file(file: Path, dialect: Dialect, marks: Marks, tables: str | None) -> RawCurves:
    refuse_foreign(file)
    block = find_block(open_table(file, dialect), marks)
    if block.width > 1:
        read = partial(read_columns, progress=no_progress)
        first = Part(block, read(block))
        # A file's curves become channels later.
        choice = "curves" if tables == "channels" else tables
        raw = with_other_tables(first, "columns", read, choice)
        if raw is not first.raw and tables is None:
            raise unclear_tables(f"{file.name} holds several tables of curves")
        return raw
    values = read_block(block, [0], keep_gaps=True).numbers
    return RawCurves(values.T[None], np.arange(1.0, len(values) + 1))


def _join(raw: RawCurves, files: list[Path], sheets: list[Path]) -> None:
    """Adds the columns of each sheet, for the files in its folder and below."""
    columns: dict[str, np.ndarray] = {}
    listed = np.zeros(len(files), dtype=bool)
    for path in sorted(sheets, key=lambda path: len(path.parts)):
        own = np.flatnonzero([file.is_relative_to(path.parent) for file in files])
        own = own if len(sheets) > 1 and len(own) else np.arange(len(files))
        table = open_table(path)
        sheet = read_sheet(table)
        rows, key = _rows_for([files[row] for row in own], sheet, path)
        own, sheet = own[rows >= 0], sheet.iloc[rows[rows >= 0]]
        listed[own] = True
        raw.notes += table.notes
        # The key tells the patient if a row stands for several files.
        if len(set(sheet[key])) == len({files[row] for row in own}) or "patient" in raw.columns:
            sheet = sheet.drop(columns=key)
        for name in sheet:
            title = "class" if name == "column 2" and sheet.shape[1] < 3 else name
            if name == key and not is_named(key, PATIENT) and "sample" not in sheet:
                title = "sample"
            title = f"{title} (sheet)" if title in raw.columns else title
            columns.setdefault(title, np.full(len(files), "", dtype=object))[own] = sheet[name]
    if unlisted := (~listed).sum():
        raw.notes.append(f"{unlisted} files are not listed in {sheets[0].name} and have no class.")
    raw.columns |= columns


def _rows_for(files: list[Path], sheet: pd.DataFrame, path: Path) -> tuple[np.ndarray, str]:
    """Each file's row in the sheet or -1, and the sheet's key: the column that names the most.

    A row may stand for a file, for its replicates, or for all files in a subfolder.
    """
    names = [Path(relpath(file, path.parent)).as_posix() for file in files]
    folders = [file.parent.name for file in files]
    samples = [without_replicate(file.stem) for file in files]
    forms = [names, folders] + [samples] * (samples != [file.stem for file in files])
    if len({file.stem for file in files}) < len(set(files)):
        forms.insert(0, forms.pop(1))  # `2/1.csv` is not of the patient 1
    key, ids = "", list[str | None]()
    for form, column in product(forms, dict.fromkeys([*named(sheet, *RECORD), *sheet])):
        cells = {cell.removesuffix(".0"): cell for cell in sheet[column] if cell}
        distinct = list(dict.fromkeys(form))
        matches = dict(zip(distinct, match_ids(distinct, cells, SUFFIXES), strict=True))
        found = [cells.get(matches[name] or "") for name in form]
        # A subfolder named after a class is no key.
        is_key = form is names or sheet[column].is_unique
        if is_key and sum(map(bool, found)) > sum(map(bool, ids)):
            key, ids = column, found
    if not any(ids):
        raise FileError(
            f"{path.name} lists none of the files, such as {files[0].name}. "
            "Give it a column with their names."
        )
    rows = sheet[sheet[key] != ""].drop_duplicates()[key]
    if len(twice := rows[rows.duplicated()]):
        raise FileError(f"{path.name} has two different rows for {twice.iloc[0]}. Delete one.")
    places = dict(zip(rows, rows.index, strict=True))
    return np.array([places.get(each, -1) for each in ids]), key
