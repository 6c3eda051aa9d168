"""A folder with a file for each curve: the grid in one column, the values in the next."""

from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from ...inputs import Progress, no_progress
from ..cells import is_value, name_key, natural_key
from ..diagnoses import read_diagnoses
from ..dialect import Dialect
from ..errors import FileError
from ..table import check_size, open_table
from ..workbook import WORKBOOKS
from .columns import read_columns
from .numbers import as_text
from .parts import Parts, gather

MAX_FILES = 200_000
_SUFFIXES = {
    *[".csv", ".tsv", ".txt", ".tab", ".dat", ".xy", ".dpt", ".asc", ".prn", ".gz"],
    *WORKBOOKS,
}
_SHEETS = {"labels", "classes", "diagnoses", "metadata"}


def read_folder(folder: Path, dialect: Dialect, progress: Progress) -> Parts:
    """Classes are the names of subfolders, or stand in a sheet such as labels.csv."""
    files = _files(folder, progress)
    sheets = [file for file in files if name_key(file.stem) in _SHEETS]
    files = [file for file in files if file not in sheets]
    if not files:
        raise FileError(f"The folder {folder.name} holds no text or Excel files with curves.")
    curves, size = [], 0
    for done, file in enumerate(files):
        progress(done / len(files))
        found = _read_file(file, dialect)
        names = list(found.columns.get("id", map(str, range(1, len(found.values) + 1))))
        if not done:
            channels = names
        if not found.values.size or len(names) != len(channels):
            raise FileError(
                f"{file.name} does not hold a curve like the other files in {folder.name}. "
                "Move it out of the folder."
            )
        order = (
            [names.index(n) for n in channels]
            if len({*names} & {*channels}) == len(names)
            else range(len(names))
        )
        curves.append([(found.grid, found.values[channel, 0]) for channel in order])
        size += found.values.size
        check_size(size, folder.name)

    parts = gather(curves, channels, folder.name)
    if (seen := ~np.isnan(parts.values).all(axis=(0, 2))).any():  # not so under a stray heading
        parts.values, parts.channels = parts.values[:, seen], list(compress(channels, seen))
    parts.columns["id"] = np.array([file.stem for file in files], dtype=object)
    places = [file.parent.relative_to(folder).as_posix().removesuffix(".") for file in files]
    if any(places):
        parts.columns["folder" if sheets else "class"] = np.array(places, dtype=object)
    if sheets:
        _join(parts, files, sheets[0])
    return parts


def _read_file(file: Path, dialect: Dialect) -> Parts:
    """Instruments write all kinds of details above the first row of numbers."""
    table = open_table(file, dialect)
    rows = [[cell for cell in row if cell] for row in table.rows]
    width = sorted(map(len, rows))[len(rows) * 3 // 4]
    points = (
        i for i, row in enumerate(rows) if len(row) >= min(width, 2) and all(map(is_value, row))
    )
    first = next(points, 0)
    if dialect.skip is None and first > table.header_rows:
        named = len(rows[first - 1]) == len(rows[first]) and not any(map(is_value, rows[first - 1]))
        table = open_table(file, replace(dialect, skip=table.row_numbers[first - named] - 1))
    if table.width > 1:
        return read_columns(table, no_progress)
    values = table.read([0], (), table.header_rows, keep_gaps=True)[0]
    return Parts(values.T[None], np.arange(1.0, len(values) + 1))


def _files(folder: Path, progress: Progress) -> list[Path]:
    files = []
    for seen, file in enumerate(folder.rglob("*")):
        progress(0)
        if seen > MAX_FILES:
            raise FileError(f"The folder {folder.name} holds more than {MAX_FILES:,} files.")
        hidden = any(p.startswith((".", "~$", "__")) for p in file.relative_to(folder).parts)
        about = name_key(file.stem) in ("readme", "license", "notes")
        if file.suffix.lower() in _SUFFIXES and not (hidden or about) and file.is_file():
            files.append(file)
    return sorted(files, key=lambda file: natural_key(file.as_posix()))


def _join(parts: Parts, files: list[Path], path: Path) -> None:
    sheet = read_diagnoses(path)
    ids = [file.name if file.name in sheet.records else file.stem for file in files]
    records = [sheet.records.get(record) for record in ids]
    if unlisted := records.count(None):
        parts.notes.append(f"{unlisted} files are not listed in {path.name} and have no class.")
    columns = {"class": ["; ".join(record.diagnoses) if record else "" for record in records]}
    if any(record and record.patient for record in records):
        columns["patient"] = [record and record.patient or "" for record in records]
    parts.columns |= {name: np.array(cells, dtype=object) for name, cells in columns.items()}
    for name, column in sheet.other.reindex(ids).items():
        cells = column.to_numpy(object, na_value="") if column.dtype == object else as_text(column)
        parts.columns.setdefault(name, cells)
