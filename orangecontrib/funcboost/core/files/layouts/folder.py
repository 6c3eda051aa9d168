"""A folder with a file for each curve: the grid in one column, the values in the next."""

from pathlib import Path

import numpy as np
import pandas as pd

from ...inputs import Progress, no_progress
from ...roles import RECORD, name_key, named
from ..errors import FileError
from ..folders import match_ids, walk
from ..tables.block import Marks, find_block
from ..tables.cells import natural_key
from ..tables.dialect import Dialect
from ..tables.sheet import read_sheet
from ..tables.table import check_size, open_table
from ..tables.values import read_block
from ..tables.workbook import WORKBOOKS
from .columns import read_columns
from .foreign import FORMATS, refuse_foreign
from .raw import RawCurves, gather

SUFFIXES = {*WORKBOOKS, ".csv", ".tsv", ".txt", ".tab", ".dat", ".gz"}
SUFFIXES |= {".xy", ".dpt", ".asc", ".prn", ".ttt", ".trt"}  # text that instruments write
_SHEETS = {"labels", "classes", "diagnoses", "metadata"}


def read_folder(folder: Path, dialect: Dialect, marks: Marks, progress: Progress) -> RawCurves:
    """Classes are the names of subfolders, or stand in a sheet such as labels.csv."""
    files, sheet = list_curve_files(folder, progress)
    curves, size, notes = [], 0, []
    for done, file in enumerate(files):
        progress(done / len(files))
        found = _read_file(file, dialect, marks)
        names = list(found.columns.get("id", map(str, range(1, len(found.values) + 1))))
        if not done:
            channels, axis = names, found.axis
        if not found.values.size or len(names) != len(channels):
            raise FileError(
                f"{file.name} does not hold a curve like the other files in {folder.name}. "
                "Move it out of the folder."
            )
        same_names = len({*names} & {*channels}) == len(names)
        order = map(names.index, channels) if same_names else range(len(names))
        curves.append([(found.grid, found.values[channel, 0]) for channel in order])
        notes += found.notes
        size += found.values.size
        check_size(size, folder.name)

    raw = gather(curves, channels, folder.name)
    raw.axis = axis
    raw.notes += notes
    raw.columns["id"] = np.array([file.stem for file in files], dtype=object)
    subfolders = [file.parent.relative_to(folder).as_posix().removesuffix(".") for file in files]
    if any(subfolders):
        raw.columns["folder" if sheet else "class"] = np.array(subfolders, dtype=object)
    if sheet:
        _join(raw, [file.relative_to(folder).as_posix() for file in files], sheet)
    return raw


def list_curve_files(folder: Path, progress: Progress) -> tuple[list[Path], Path | None]:
    """The files with curves, and the sheet that describes them."""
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
    return sorted(files, key=lambda file: natural_key(found[file])), next(iter(sheets), None)


def _read_file(file: Path, dialect: Dialect, marks: Marks) -> RawCurves:
    refuse_foreign(file)
    block = find_block(open_table(file, dialect), marks)
    if block.width > 1:
        return read_columns(block, no_progress)
    values = read_block(block, [0], keep_gaps=True).numbers
    return RawCurves(values.T[None], np.arange(1.0, len(values) + 1))


def _join(raw: RawCurves, files: list[str], path: Path) -> None:
    """Adds the sheet's columns. Its key is the column that names the most files."""
    table = open_table(path)
    sheet = read_sheet(table)
    likely = dict.fromkeys([*named(sheet, *RECORD), *sheet])
    matches = {name: match_ids(files, set(sheet[name]), SUFFIXES) for name in likely}
    key = max(matches, key=lambda name: sum(map(bool, matches[name])))
    sheet = sheet.drop_duplicates().set_index(key).drop(index="", errors="ignore")
    if len(twice := sheet.index[sheet.index.duplicated()]):
        raise FileError(f"{path.name} has two different rows for {twice[0]}. Delete one.")
    if unlisted := matches[key].count(None):
        raw.notes.append(f"{unlisted} files are not listed in {path.name} and have no class.")
    raw.notes += table.notes
    for name, cells in sheet.reindex(pd.Index(matches[key], dtype=object)).items():
        name = "class" if sheet.shape[1] == 1 and name.startswith("column ") else name
        name = f"{name} (sheet)" if name in raw.columns else name
        raw.columns[name] = cells.to_numpy(object, na_value="")
