"""A curve in each row, with or without a header."""

import numpy as np

from ...inputs import Progress
from ..errors import FileError
from ..names import CLASS, ID, PATIENT, is_named
from ..table import TableFile
from .guess import HEADERLESS, ambiguous, is_ucr
from .header import column_names, distinct_names, header_rows
from .numbers import as_numbers, as_text, is_class, is_counter, is_whole
from .parts import Parts, gather, grid_order
from .places import find_channels


def read_rows(table: TableFile, progress: Progress) -> Parts:
    names, skip, file = column_names(table), header_rows(table), table.path.name
    notes = []
    if (label := _numbered_class(table, names)) is not None:
        names = [*names[:label], "class", *names[label + 1 :]]
        notes.append(f"Column {label + 1} holds a few whole numbers, and was read as the class.")
    channels = find_channels(names, table.decimal)
    if not channels:
        free = [c for c, name in enumerate(names) if not is_named(name, ID, PATIENT, *CLASS)]
        numeric = [column for column in free if table.holds_numbers(column, skip)]
        channels = {"": {column: float(place) for place, column in enumerate(numeric, 1)}}
        notes.append("The header holds no grid, so the numeric columns are points 1, 2, 3...")
    grids, points = [], []
    for found in channels.values():
        grid = np.array(list(found.values()))
        order = grid_order(grid, f"the header of {file}")
        grids.append(grid[order])
        points += np.array(list(found), dtype=int)[order].tolist()
    others = sorted(set(range(table.width)) - set(points))
    progress(0)
    values, texts = table.read(points, others, skip, progress)
    if points:
        echoes = _repeated_headers(
            table, values, texts, np.concatenate(grids), [names[c] for c in others]
        )
        if len(echoes):
            values, texts = np.delete(values, echoes, axis=0), np.delete(texts, echoes, axis=0)
            notes.append(f"Rows that repeat the header were left out: {len(echoes)}.")
        unfinished = np.isnan(values[:, np.argmax(points)]) & (texts[:, -1:] == "").all(axis=1)
        if max(points) < table.width - 1 and unfinished.any() and any(texts[:, -1]):
            notes.append(f"The row of curve {unfinished.argmax() + 1} ends early. Is it cut short?")

    if all(np.array_equal(grid, grids[0]) for grid in grids):
        parts = Parts(
            values.reshape(len(values), len(grids), len(grids[0])), grids[0], list(channels)
        )
    else:
        ends = np.cumsum([len(grid) for grid in grids])[:-1]
        curves = [list(zip(grids, np.split(row, ends), strict=True)) for row in values]
        parts = gather(curves, list(channels), file)
    if skip == 3 and "class" in table.rows[2]:  # Orange's row of roles
        names = [
            "class" if role == "class" else name
            for name, role in zip(names, table.rows[2], strict=True)
        ]
    for column, name, cells in zip(others, distinct_names(names, others), texts.T, strict=True):
        if names[column] or any(cells):
            parts.columns[name] = cells
            if points and min(points) < column < max(points) and table.holds_numbers(column, skip):
                notes.append(f"The column '{name}' stands among the points but is not on the grid.")
    parts.notes += notes
    return parts


def _repeated_headers(
    table: TableFile, values: np.ndarray, texts: np.ndarray, grid: np.ndarray, names: list[str]
) -> np.ndarray:
    """The rows where another file was joined on."""
    rows = np.flatnonzero((texts == np.array(names, dtype=object)).all(axis=1))
    rows = rows if any(names) else rows[values[rows, -1] == grid[-1]]
    same = (values[rows] == grid).all(axis=1)
    if any(names) and not same.all():
        raise FileError(
            f"{table.path.name} has a second header, with another grid. Save each table by itself."
        )
    return rows[same]


def _numbered_class(table: TableFile, names: list[str]) -> int | None:
    """pandas numbers all columns from 0, the class too, and a matrix may have a 0 in its corner."""
    if "0" not in names[:2] or table.header_rows or len(table.rows) < 4:
        return None
    first, last = names.index("0"), table.width - 1
    sample = as_numbers([row[first:300] + row[300:][-1:] for row in table.rows])
    grid, points = sample[0], sample[1:, 1:-1]
    if not points.size or np.mean(points == points.round()) > 0.2:
        return None
    ends = {first: sample[1:, 0], last: sample[1:, -1]} if is_counter(grid[:-1]) else {}
    if abs(grid[1]) > 20 * abs(grid[2] - grid[1]):
        ends = {first: sample[1:, 0]}
    few = (column for column, end in ends.items() if 3 * len(np.unique(end)) <= len(end))
    return next((column for column in few if is_class(ends[column], points)), None)


def read_headerless(table: TableFile, layout: str, progress: Progress) -> tuple[Parts, str]:
    """The curves, and the layout, which is decided here if it is just `HEADERLESS`."""
    if layout == HEADERLESS and table.width in (3, 4):
        ids, places = ({row[column] for row in table.rows} for column in (0, 1))
        pairs = {(row[0], row[1]) for row in table.rows}
        if len(pairs) == len(table.rows) >= max(2 * len(ids), 2 * len(places), 6):
            raise FileError(
                f"{table.path.name} seems to have a row for each point. Give it the header "
                "id, time, value, or choose the layout."
            )
    last = table.width - 1
    label = {"class-first": 0, "class-last": last}.get(layout)

    def is_text(column: int) -> bool:
        padded = any(row[column][:1] == "0" and row[column][1:].isdigit() for row in table.rows)
        counts = not column and len(table.rows) > 5 and is_counter(as_numbers([table.column(0)])[0])
        return column == label or padded or counts or not table.holds_numbers(column, 0)

    others = [column for column in range(table.width) if is_text(column)]
    points = sorted(set(range(table.width)) - set(others))
    values, texts = table.read(points, others, 0, progress)
    names = ["class" if column == label else f"column {column + 1}" for column in others]
    columns = dict(zip(names, texts.T, strict=True))
    worded = [column for column in others if not table.holds_numbers(column, 0)]
    repeating = [name for name, cells in columns.items() if len(set(cells)) < len(cells)]
    if layout == HEADERLESS and worded in ([0], [last]) and repeating:
        layout = "class-last" if worded[0] else "class-first"
        columns["class"] = columns.pop(f"column {worded[0] + 1}")
    elif layout == HEADERLESS:
        layout = "values" if repeating else _find_class(table, values)
        if layout == "class-first":
            values, columns["class"] = values[:, 1:], as_text(values[:, 0])
        elif layout == "class-last":
            values, columns["class"] = values[:, :-1], as_text(values[:, -1])
    return Parts(values[:, None], np.arange(1.0, values.shape[1] + 1), columns=columns), layout


def _find_class(table: TableFile, values: np.ndarray) -> str:
    """The layout, by which end of the rows holds a class."""
    if is_ucr(table):
        return "class-first"
    ends = {"class-first": values[:, :1].ravel(), "class-last": values[:, -1:].ravel()}
    whole = [
        name for name, end in ends.items() if is_whole(end) and np.isnan(end).sum() < len(end) / 2
    ]
    for layout in whole:
        if is_class(ends[layout], values[:, 1:-1]):
            return layout
    if whole:
        which = whole[0].removeprefix("class-")
        raise ambiguous(table, f"the {which} column may be the class or a point", *whole, "values")
    return "values"
