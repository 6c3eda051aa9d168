"""A row for each point: which curve, where on the grid, and the value."""

import numpy as np
import pandas as pd

from ...inputs import Progress, part_of
from ...roles import (
    AGE,
    AXIS,
    CHANNEL,
    CLASS,
    ID,
    MAYBE_AXIS,
    PATIENT,
    REPEAT,
    SEX,
    VALUE,
    is_named,
)
from ..errors import FileError
from ..sequences import is_counter, is_whole
from ..tables.block import Block
from ..tables.cells import as_text, spellings, title_and_unit
from ..tables.values import read_block
from .extras import summary_rows
from .grids import axis_of, grid_in
from .headings import column_names, used_columns
from .raw import RawCurves, gather, in_order

_REPEAT = rf"{REPEAT}|cycle.*"


def read_long(block: Block, progress: Progress) -> RawCurves:
    """Numeric columns that change within a curve are its channels; the rest describe it."""
    names, notes = column_names(block), []
    points = _read(block, part_of(progress, 0, 0.9), notes)
    keys = block.having("id", list(points), f"{ID}|{PATIENT}|{_REPEAT}")
    keys += block.having("patient", [])
    keys = [key for key in keys if points[key].nunique() < len(points)]
    axis = _find_axis(block, points, keys)
    written = block.column(axis)
    at = _grid(block, points.pop(axis))
    if not np.isfinite(at).all():
        raise FileError(f"In {block.file}, a row has no '{names[axis]}'. Fill it in or delete it.")
    channel, slots = np.zeros(len(points), dtype=int), [""]
    for column in block.having("channel", _texts(points), CHANNEL)[:1]:
        channel, found = pd.factorize(_respelled(points.pop(column)), use_na_sentinel=False)
        slots = ["" if pd.isna(name) else name for name in found]

    place = _numbered(len(points), at, channel)
    keys = [key for key in keys if key in points]
    if not block.having("id", []):
        keys = _complete_keys(block, points, keys, place)
    if keys and (unnamed := points[keys].isna().all(axis=1)).any():  # merged cells
        named_in = np.maximum.accumulate(np.where(unnamed, 0, np.arange(len(points))))
        points[keys] = points[keys].iloc[named_in].reset_index(drop=True)
    curve = _numbered(len(points), *(points[key] for key in keys))
    progress(0.9)

    steady = {column: _per_curve(cells, curve) for column, cells in points.items()}
    numbers = [c for c in points if c not in (*_texts(points), *keys) and not block.role(c)]
    measured = block.having("value", []) or [
        c
        for c in numbers
        if is_named(names[c], VALUE) or steady[c] is None and not is_named(names[c], _REPEAT)
    ]
    count = (curve.max() + 1) * len(slots)
    if not measured or count >= len(points):
        raise _no_curves(block)
    trace = curve * len(slots) + channel
    order = trace.argsort(kind="stable")
    values = points[measured].to_numpy(float).T
    traces = []
    for rows in np.split(order, np.searchsorted(trace[order], np.arange(1, count))):
        grid, own = in_order(at[rows], values[:, rows], block.file, notes)
        traces += [(grid, each) for each in own]
    titles = [names[column] for column in measured] if len(measured) > 1 else [""]
    channels = [f"{slot} {title}".strip() for slot in slots for title in titles]
    size = len(channels)
    raw = gather([traces[i : i + size] for i in range(0, len(traces), size)], channels, block.file)

    unit = block.units[measured[0]] or title_and_unit(names[measured[0]])[1]
    raw.axis = axis_of(block.names[axis], written, at[order], block.units[axis])
    raw.axis = raw.axis._replace(value_unit=unit if size == 1 else "")
    if not (block.role(axis) or is_named(names[axis], AXIS, MAYBE_AXIS)):
        notes.append(f"'{names[axis]}' was taken for the grid.")
    for column in (c for c in points if c not in measured):
        cells = steady[column]
        if cells is None and column in _texts(points):
            cells = _per_curve(_respelled(points[column]), curve)
        if cells is not None:
            raw.columns[names[column]] = cells
        elif block.role(column) == "class" or is_named(names[column], *CLASS[:3]):
            raise FileError(
                f"In {block.file}, '{names[column]}' changes within a curve. Give each one."
            )
        else:
            notes.append(f"The column '{names[column]}' changes within a curve and was left out.")
    raw.notes += notes
    return raw


def _read(block: Block, progress: Progress, notes: list[str]) -> pd.DataFrame:
    """By the block's column numbers: floats, or categories for text."""

    def is_text(column: int) -> bool:
        if role := block.role(column):
            return role not in ("grid", "value") or not block.holds_numbers(column)
        label = is_named(block.names[column], ID, PATIENT, CHANNEL, *CLASS)
        return label or not block.holds_numbers(column)

    used = [c for c in used_columns(block) if block.names[c] or block.role(c) or is_text(c)]
    texts = list(filter(is_text, used))
    numbers = [column for column in used if column not in texts]
    values, words, _, more_notes = read_block(block, numbers, texts, progress)
    notes += more_notes
    columns = dict(zip(numbers, values.T, strict=True))
    for column in numbers if len(used) > 3 else ():
        numbers_rows = not is_named(block.names[column], AXIS, MAYBE_AXIS) and not block.role(
            column
        )
        if numbers_rows and is_counter(columns[column]):
            del columns[column]
    for column, cells in zip(texts, words.T, strict=True):
        codes, distinct = pd.factorize(cells)
        columns[column] = pd.Categorical.from_codes(
            np.where((distinct == "")[codes], -1, codes), distinct
        )
    points = pd.DataFrame(dict(sorted(columns.items())))[~summary_rows(words.T, len(words), notes)]
    if not numbers or len(points) < 2:
        raise _no_curves(block)
    return points.reset_index(drop=True)


def _no_curves(block: Block) -> FileError:
    return FileError(
        f"No curves were found in {block.file}. Choose the layout, or mark the grid, the ids and "
        "the values on the file's cells."
    )


def _texts(points: pd.DataFrame) -> list[int]:
    return [column for column, kind in points.dtypes.items() if kind.kind != "f"]


def _grid(block: Block, cells: pd.Series) -> np.ndarray:
    if cells.dtype.kind == "f":
        return cells.to_numpy()
    grid = grid_in(list(cells.cat.categories), block.table.decimal)
    return np.append(grid, np.nan)[cells.cat.codes]


def _find_axis(block: Block, points: pd.DataFrame, keys: list[int]) -> int:
    """The first column, by how much its name promises, that gives a grid within an id."""
    names, columns = block.names, list(points)
    ids = [key for key in keys if is_named(names[key], ID, PATIENT)]
    numbers = [c for c in columns if c not in _texts(points)]
    ages = [c for c in numbers if is_named(names[c], AGE) and is_whole(points[c].to_numpy())]
    late = [c for c in columns if is_named(names[c], "x", _REPEAT) or c in ages]
    early = [column for column in columns if column not in late]
    melted = block.having("grid", columns, "variable|name|key") if len(numbers) == 1 else []
    named = [*block.having("grid", early, AXIS), *block.having("grid", early, MAYBE_AXIS), *melted]
    for column in [*named, *sorted(late, key=lambda c: c in ages), *numbers]:
        at = _grid(block, points[column])
        owner = _numbered(len(at), *(points[key] for key in ids if key != column))
        if block.role(column) == "grid":
            return column
        if np.isnan(at).mean() < 0.5 and _per_curve(pd.Series(at), owner) is None:
            if column in (*named, *late):
                return column
            if not ids and _texts(points):
                owner = _numbered(len(at), points[_texts(points)[0]])
            steps = pd.Series(at).groupby(owner).diff().dropna()
            if len(steps) and max((steps > 0).mean(), (steps < 0).mean()) > 0.85:
                return column
    raise _no_curves(block)


def _complete_keys(
    block: Block, points: pd.DataFrame, keys: list[int], place: np.ndarray
) -> list[int]:
    """The columns that tell curves apart: those named so, and more if points would collide."""
    rows = len(points)

    def curves(columns: list[int]) -> np.ndarray:
        return _numbered(rows, *(points[column].ffill() for column in columns))

    def settles(columns: list[int]) -> bool:
        return _numbered(rows, place, curves(columns)).max() + 1 >= 0.95 * rows

    ids = [key for key in keys if not is_named(block.names[key], _REPEAT)]
    if ids and curves(keys).max() >= rows / 2 and settles(ids):
        return ids  # the visits are the points, and not the curves
    if keys and settles(keys):
        return keys
    levels, runs = points.nunique(), (points.ffill() != points.ffill().shift()).sum()
    free = [c for c in points if c not in keys and not block.role(c) and levels[c] < rows]
    free = [c for c in free if not is_named(block.names[c], VALUE) or 3 * runs[c] <= rows]
    numbers = [column for column in points if column not in (*_texts(points), *keys)]
    free = [column for column in free if numbers != [column]]
    if enough := [column for column in free if settles([*keys, column])]:
        # An id keeps its rows together, and has more values than a trait.
        together = [c for c in enough if runs[c] == levels[c] and 1.5 * levels[c] < rows]
        others = [c for c in enough if not is_named(block.names[c], SEX, *CLASS)]
        return [*keys, max(together, key=levels.get) if together else (others or enough)[0]]
    return [*keys, *(column for column in free if 3 * runs[column] <= rows)]  # as a map's X and Y


def _numbered(rows: int, *columns: pd.Series | np.ndarray) -> np.ndarray:
    """Each row's combination of values as 0, 1, ... by first appearance."""
    numbers = np.zeros(rows, dtype=int)
    for column in columns:
        numbers = pd.factorize(numbers * rows + pd.factorize(column, use_na_sentinel=False)[0])[0]
    return numbers


def _per_curve(cells: pd.Series, curve: np.ndarray) -> np.ndarray | None:
    """As text, the one value that a column has in each curve; None if it changes within any."""
    is_text = cells.dtype.kind != "f"
    values = cells.cat.codes.where(cells.notna()).to_numpy(float) if is_text else cells.to_numpy()
    filled = ~np.isnan(values)
    found = np.full(curve.max() + 1, np.nan)
    found[curve[filled]] = values[filled]
    if (found[curve[filled]] != values[filled]).any():
        return None
    if not is_text:
        return as_text(found)
    return np.array([*cells.cat.categories, ""], dtype=object)[
        np.nan_to_num(found, nan=-1).astype(int)
    ]


def _respelled(cells: pd.Series) -> pd.Series:
    return cells.map(spellings(cells.value_counts().to_dict()), na_action="ignore").astype(
        "category"
    )
