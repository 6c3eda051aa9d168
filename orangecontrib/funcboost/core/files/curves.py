"""Curves from a file, a folder, or a file for each channel."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..copies import fingerprints, join_copies
from ..curves.axis import Axis
from ..inputs import Progress, no_progress, step_of
from ..roles import ID, PATIENT, is_named, patient_names
from .errors import FileError
from .layouts.archive import read_ts
from .layouts.channels import channel_names, join_channels, stack_channels
from .layouts.columns import read_columns
from .layouts.extras import drop_extras
from .layouts.folder import list_curve_files, read_folder
from .layouts.foreign import refuse_foreign
from .layouts.guess import LAYOUTS, arrange
from .layouts.headings import column_names
from .layouts.long import read_long
from .layouts.raw import RawCurves, RepeatedGrid
from .layouts.rows import read_headerless, read_rows
from .layouts.several import TABLES, Part, with_other_tables
from .tables.block import Block, Marks, find_block
from .tables.cells import is_word, to_number, typed
from .tables.dialect import Dialect
from .tables.table import MAX_COLUMNS, TableFile, open_table
from .targets import class_labels, find_patient, find_target, is_measured, quantities


@dataclass
class Reading:
    """How a file was understood, as far as it was. Of a folder, it shows the first file."""

    table: TableFile | None = None
    block: Block | None = None
    layout: str | None = None

    @property
    def dialect(self) -> Dialect:
        return self.table.dialect if self.table else Dialect()

    def marked(self, role: str) -> str | None:
        """The name of the column to which the user, or Orange's header, gives a role."""
        if self.block is None:
            return None
        flagged = [c for c, flags in enumerate(self.block.flags) if flags.partition(" ")[0] == role]
        columns = self.block.having(role, []) or flagged
        return column_names(self.block)[columns[0]] if columns else None


class LayoutError(FileError):
    """The file is a table, but no curves came of it. `reading` says how far it was understood."""

    reading = Reading()


@dataclass(frozen=True, eq=False)
class Curves:
    """What `read_curves` found.

    Attributes
    ----------
    values : ndarray of shape (curves, points) or (curves, channels, points)
        NaN is a gap.
    grid : ndarray of shape (points,)
        Increasing.
    labels : ndarray of shape (curves,), or None
        Classes as text with None for a gap, or a numeric target with NaN for a gap.
    other : DataFrame
        The remaining columns, as numbers or text.
    channels : tuple of str
        Their names, if there are several.
    class_column, patient_column : str or None
        The columns that were taken for these.
    axis : Axis
        The grid's title, unit and direction, as far as the file gives them.
    reading : Reading
        How the first file was understood.
    notes : tuple of str
        What was guessed or changed, and should be checked.
    """

    values: np.ndarray
    grid: np.ndarray
    labels: np.ndarray | None
    other: pd.DataFrame
    channels: tuple[str, ...] = ()
    class_column: str | None = None
    patient_column: str | None = None
    axis: Axis = Axis()
    reading: Reading = field(default_factory=Reading)
    notes: tuple[str, ...] = ()

    @property
    def patients(self) -> np.ndarray:
        """For a learner's `groups`: each curve's patient or None, with exact copies as one."""
        ids = self.other[self.patient_column] if self.patient_column else None
        return join_copies(ids if ids is None else patient_names(ids), fingerprints(self.values))


def read_curves(
    path: str | PathLike | Sequence[str | PathLike],
    *,
    layout: str | None = None,
    tables: str | None = None,
    class_column: str | None = None,
    numeric: bool | None = None,
    patient_column: str | None = None,
    marks: dict[str, Any] | None = None,
    progress: Progress = no_progress,
    **dialect: Any,
) -> Curves:
    """Read curves as instruments and spreadsheets save them. Each option overrules the file.

    Parameters
    ----------
    path : path or sequence of paths
        A text, Excel or .ts file, a folder with a file for each curve, or a file for each channel.
    layout : {"rows", "columns", "long", "class-first", "class-last", "values"}, optional
    tables : {"curves", "channels", "first"}, optional
        What several tables or sheets are: more curves, channels of the same cases, or of no use
        after the first. "channels" also pairs files in order if their ids differ.
    class_column : str, optional
        The column to predict, or "" for none.
    numeric : bool, optional
        Whether that column is a quantity, and not classes.
    patient_column : str, optional
        The column that tells whose each curve is, or "" for none.
    marks : dict, optional
        Where things are, counted from 1: `rows` and `columns` give the block's first and last,
        `header` the row of names, and `roles` maps columns to "grid", "value", "id", "channel",
        "class", "patient", "other" or "skip".
    progress : callable, optional
        Called with the share of the work that is done.
    **dialect
        `separator`, `decimal`, `encoding`, `sheet`, and the rows to `skip`.

    Returns
    -------
    Curves

    Raises
    ------
    ValueError
        If a file is unreadable or ambiguous. The message names the cause.
    """
    for option, value, choices in (("layout", layout, LAYOUTS), ("tables", tables, TABLES)):
        if value not in (None, *choices):
            raise ValueError(f"{option} must be one of {', '.join(choices)}, not {value!r}.")
    paths = [Path(path)] if isinstance(path, str | PathLike) else [Path(each) for each in path]
    readings = [Reading(layout=layout) for _ in paths]
    found, reading = [], readings[0]
    try:
        for done, (file, reading) in enumerate(zip(paths, readings, strict=True)):
            share = step_of(progress, done, len(paths))
            with np.errstate(all="ignore"):  # infinities become gaps
                raw = _read(file, reading, Dialect(**dialect), Marks(**marks or {}), tables, share)
            found.append(_checked(raw, file))
        if len(found) > 1:
            files = [file.name for file in paths]
            raw = join_channels(found, channel_names(paths), files, in_order=tables == "channels")
        return _described(raw, readings[0], class_column, numeric, patient_column)
    except FileError as cause:
        error = LayoutError(cause)
        error.reading = reading
        raise error from None


def _read(
    path: Path,
    reading: Reading,
    dialect: Dialect,
    marks: Marks,
    tables: str | None,
    progress: Progress,
) -> RawCurves:
    """Fills in `reading` step by step, so that it can be shown if a step fails."""
    if path.name.lower().endswith((".ts", ".ts.gz")):
        return read_ts(path, dialect.encoding, progress)
    file = list_curve_files(path, progress)[0][0] if path.is_dir() else path
    refuse_foreign(file)
    reading.table = table = open_table(file, dialect, progress)
    reading.block = find_block(table, marks)
    if path.is_dir():
        return read_folder(path, dialect, marks, tables, progress)
    chosen = reading.layout
    block, layout = arrange(reading.block, chosen)
    reading.block = block
    try:
        raw, layout = _read_table(block, layout, progress)
    except RepeatedGrid:  # the first curve of a long table can fill all that was looked at
        if chosen or layout != "columns" or block.width < 3 or not any(block.names):
            raise
        raw, layout = _read_table(block, "long", progress)
    reading.layout = layout
    raw.notes += [] if table.text.sheet else table.notes  # other sheets are read in their turn

    def read(other: Block) -> RawCurves:
        return _read_table(other, layout, lambda _: progress(1))[0]

    return with_other_tables(Part(block, raw), layout, read, tables, progress)


def _read_table(block: Block, layout: str, progress: Progress) -> tuple[RawCurves, str]:
    if reader := {"rows": read_rows, "columns": read_columns, "long": read_long}.get(layout):
        raw = reader(block, progress)
    else:
        raw, layout = read_headerless(block, layout, progress)
    drop_extras(raw)
    return stack_channels(raw), layout


def _checked(raw: RawCurves, path: Path) -> RawCurves:
    curves, channels, points = raw.values.shape
    if not curves:
        raise FileError(f"{path.name} has a header but no curves.")
    if points < 2:
        raise FileError(f"The curves in {path.name} have fewer than two points. Check the layout.")
    if channels * points > MAX_COLUMNS:
        raise FileError(f"A curve in {path.name} has more than {MAX_COLUMNS:,} values.")
    if (infinite := np.isinf(raw.values)).any():
        raw.values[infinite] = np.nan
        raw.notes.append(f"Infinite values, read as gaps: {infinite.sum()}.")
    if empty := np.isnan(raw.values).all(axis=(1, 2)).sum():
        raw.notes.append(f"Curves with no observed point: {empty}.")
    return raw


def _described(
    raw: RawCurves, reading: Reading, target: str | None, numeric: bool | None, patient: str | None
) -> Curves:
    """The curves with their target and their patients."""
    columns, notes, decimal = raw.columns, raw.notes, reading.dialect.decimal or "."
    target = reading.marked("class") if target is None else target
    patient = reading.marked("patient") if patient is None else patient
    for name, role in ((target, "target"), (patient, "patient")):
        if name and name not in columns:
            raise FileError(f"The file has no column '{name}'. Choose another {role}.")
    if target is None:
        target = find_target({name: c for name, c in columns.items() if name != patient}, notes)
    labels = classes = None
    if target:
        cells = columns[target] if target == patient else columns.pop(target)
        if not (is_measured(target, cells) if numeric is None else numeric):
            labels = classes = class_labels(cells, columns, notes)
        elif word := next(filter(is_word, cells := quantities(cells)), None):
            raise FileError(
                f"'{target}' holds '{word}', which is no number. Correct it, or read the column "
                "as classes."
            )
        else:
            labels = np.array([to_number(cell, decimal) for cell in cells])
    if patient is None:
        patient = find_patient(columns, classes)
    other = {
        name: cells if name == patient or is_named(name, ID, PATIENT) else typed(cells, decimal)
        for name, cells in columns.items()
    }
    several = len(raw.channels) > 1
    return Curves(
        raw.values if several else raw.values[:, 0],
        raw.grid,
        labels,
        pd.DataFrame(other, index=range(len(raw.values))),
        tuple(raw.channels) if several else (),
        target or None,
        patient or None,
        raw.axis,
        reading,
        tuple(dict.fromkeys(notes)),
    )
