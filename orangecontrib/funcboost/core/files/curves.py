"""Curves from a file, a folder, or a file for each channel."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..inputs import Progress, no_progress, part_of
from .cells import DASHES, is_number, plain, spellings, typed
from .dialect import Dialect
from .errors import FileError
from .layouts.archive import read_ts
from .layouts.channels import join_channels, stack_channels
from .layouts.columns import read_columns
from .layouts.folder import read_folder
from .layouts.guess import LAYOUTS, guess_layout
from .layouts.header import from_grid_row
from .layouts.long import read_long
from .layouts.numbers import as_numbers, is_whole
from .layouts.parts import Parts
from .layouts.rows import read_headerless, read_rows
from .names import CLASS, ID, PATIENT, SPLIT, SUMMARY, is_named, named
from .table import MAX_COLUMNS, open_table


@dataclass(frozen=True)
class Reading:
    """How a file was understood. Folders and .ts files leave nothing to decide."""

    layout: str | None = None
    dialect: Dialect = Dialect()
    sheets: tuple[str, ...] = ()
    corner: tuple[list[str], ...] = ()  # the table's first cells


class LayoutError(FileError):
    """The file is a table, but no curves came of it. `reading` says how far it was understood."""

    reading = Reading()


@dataclass(frozen=True, eq=False)
class Curves:
    values: np.ndarray  # (curves, points), or (curves, channels, points); NaN is a gap
    grid: np.ndarray  # increasing
    labels: np.ndarray | None  # text, with None where one is missing; None without a class
    other: pd.DataFrame  # the remaining columns, as numbers or text
    channels: tuple[str, ...] = ()  # their names, if there are several
    class_column: str | None = None
    reading: Reading = Reading()  # of the first file
    notes: tuple[str, ...] = ()  # what was guessed or changed, and should be checked

    @property
    def patient_column(self) -> str | None:
        return next(iter(named(self.other, PATIENT)), None)


def read_curves(
    path: str | PathLike | Sequence[str | PathLike],
    *,
    layout: str | None = None,
    class_column: str | None = None,
    progress: Progress = no_progress,
    **dialect: Any,
) -> Curves:
    """Read a text, Excel or .ts file, a folder with a file a curve, or a list of channels' files.

    Each option overrules what the file shows: `layout` is a key of `LAYOUTS`, `class_column` a
    name ("" for no class), and `dialect` may give `separator`, `decimal`, `encoding`, `sheet` and
    `skip`. A file that is unreadable or ambiguous raises a ValueError that names the cause.
    """
    if layout not in (None, *LAYOUTS):
        raise ValueError(f"layout must be one of {', '.join(LAYOUTS)}, not {layout!r}.")
    paths = [Path(path)] if isinstance(path, str | PathLike) else [Path(each) for each in path]
    share = 1 / len(paths)
    with np.errstate(all="ignore"):  # infinities are dealt with at the end
        found = [
            _read(each, layout, Dialect(**dialect), part_of(progress, i * share, (i + 1) * share))
            for i, each in enumerate(paths)
        ]
        parts, reading = found[0]
        if len(found) > 1:
            parts = join_channels([parts for parts, _ in found], paths)
        notes = parts.notes + _check_values(parts.values)

    if class_column is None:
        class_column = _guess_class(parts.columns, notes)
    elif class_column and class_column not in parts.columns:
        raise FileError(f"{paths[0].name} has no column '{class_column}'. Choose another class.")
    labels = _labels(parts.columns.pop(class_column), notes) if class_column else None
    several = len(parts.channels) > 1
    return Curves(
        parts.values if several else parts.values[:, 0],
        parts.grid,
        labels,
        _other(parts, reading.dialect.decimal or "."),
        tuple(parts.channels) if several else (),
        class_column or None,
        reading,
        tuple(notes),
    )


def _read(
    path: Path, layout: str | None, dialect: Dialect, progress: Progress
) -> tuple[Parts, Reading]:
    if path.is_dir():
        return _checked(read_folder(path, dialect, progress), path), Reading()
    if path.name.lower().endswith((".ts", ".ts.gz")):
        return _checked(read_ts(path, dialect.encoding, progress), path), Reading()
    table = open_table(path, dialect, progress)
    if dialect.skip is None and layout in (None, "rows"):
        table = from_grid_row(table)
    corner = tuple(row[:200] for row in table.rows[:20])
    reading = Reading(None, table.dialect, table.source.sheets, corner)
    try:
        layout = layout or guess_layout(table)
        progress(0)
        readers = {"rows": read_rows, "columns": read_columns, "long": read_long}
        if layout in readers:
            parts = readers[layout](table, progress)
        else:
            parts, layout = read_headerless(table, layout, progress)
        parts.notes += table.notes
        return stack_channels(_checked(parts, path)), replace(reading, layout=layout)
    except FileError as cause:
        error = LayoutError(cause)
        error.reading = reading
        raise error from None


def _checked(parts: Parts, path: Path) -> Parts:
    _drop_summaries(parts)
    curves, channels, points = parts.values.shape
    if not curves:
        raise FileError(f"{path.name} has a header but no curves.")
    if points < 2:
        raise FileError(f"The curves in {path.name} have fewer than two points. Check the layout.")
    if channels * points > MAX_COLUMNS:
        raise FileError(f"A curve in {path.name} has more than {MAX_COLUMNS:,} values.")
    return parts


def _drop_summaries(parts: Parts) -> None:
    """A spreadsheet's last rows may total the curves above them."""
    while len(parts.values) > 2:
        for cells in parts.columns.values():
            word = cells[-1]
            person = word == "Max" and not is_named(cells[-2], SUMMARY)
            if is_named(word, SUMMARY) and word not in cells[:-1] and not person:
                break
        else:
            return
        parts.notes.append(f"'{word}' at the end was taken for a summary and left out.")
        parts.values = parts.values[:-1]
        parts.columns = {name: cells[:-1] for name, cells in parts.columns.items()}


def _check_values(values: np.ndarray) -> list[str]:
    """Turns infinities into gaps, and lists what the user should know about the curves."""
    infinite = empty = 0
    weights = np.random.default_rng(0).uniform(1, 2, values.shape[1:])
    prints = []
    for block in np.array_split(values, min(len(values), values.size // 2**20 + 1)):
        infinite += (endless := np.isinf(block)).sum()
        block[endless] = np.nan
        blank = (gaps := np.isnan(block)).all(axis=(1, 2))
        empty += blank.sum()
        prints.append((np.where(gaps, np.pi, block) * weights).sum(axis=(1, 2))[~blank])
    repeated = len(values) - empty - len(np.unique(np.concatenate(prints)))
    counts = {
        "Infinite values, read as gaps: {}.": infinite,
        "Curves with no observed point: {}.": empty,
        "Curves that repeat another exactly, which flatters cross-validation: {}.": repeated,
    }
    return [text.format(count) for text, count in counts.items() if count]


def _guess_class(columns: dict[str, np.ndarray], notes: list[str]) -> str | None:
    """A column named as a class, or else the column of a few repeated words."""

    def is_measured(cells: np.ndarray) -> bool:
        levels = set(cells) - {""}
        return (
            all(map(is_number, levels))
            and not is_whole(as_numbers([list(levels)]))
            and (len(levels) > min(20, len(cells) / 2))
        )

    filled = [name for name, cells in columns.items() if any(cells) and not is_measured(cells)]
    if found := named(filled, *CLASS, "y"):
        return found[0]
    found = [
        name
        for name in filled
        if not is_named(name, ID, PATIENT, SPLIT)
        and 1 < len(levels := set(columns[name]) - {""}) <= min(len(columns[name]) * 2 / 3, 50)
        and not all(map(is_number, levels))
    ]
    if len(found) > 1:
        notes.append(f"The class may be any of {', '.join(found)}. Choose it.")
    return found[0] if len(found) == 1 else None


def _canonical(label: str) -> str:
    """1 for 1.0 and 1.0000000e+00. Codes such as 1.10 and 1E2 stay as they are."""
    number = float(plain(label).replace(",", ".")) if is_number(label) else np.nan
    return f"{number:.15g}" if number.is_integer() and {*label} & {*".,"} else label


def _labels(cells: np.ndarray, notes: list[str]) -> np.ndarray:
    if "+" not in cells:
        cells = np.where(np.isin(cells, list(DASHES)), "", cells)
    given = np.flatnonzero(cells != "")
    if cells[0] and 1 < len(set(cells[given])) == len(given) < len(cells) / 2:  # merged cells
        cells = cells[given].repeat(np.diff(given, append=len(cells)))
        notes.append("Each class is named once, and was taken to hold until the next.")
    counts, spelling = Counter(cells), spellings(cells)
    names: dict[str, str | None] = {}
    for name, usual in spelling.items():
        # Short names may differ by case on purpose, as the genotypes AA, Aa and aa do.
        slip = name != usual and (len(name) > 3 or counts[name] * 4 <= counts[usual])
        if slip:
            notes.append(f"The class '{name}' was read as '{usual}'.")
        names[name] = _canonical(usual if slip else name) or None
    if counts[""]:
        notes.append(
            f"Curves with no class: {counts['']}, first curve {list(cells).index('') + 1}."
        )
    return np.array([names[cell] for cell in cells], dtype=object)


def _other(parts: Parts, decimal: str) -> pd.DataFrame:
    columns = {
        name: cells if is_named(name, ID, PATIENT) else typed(cells, decimal)
        for name, cells in parts.columns.items()
    }
    return pd.DataFrame(columns, index=range(len(parts.values)))
