"""A curve in each row, with or without a header."""

import numpy as np

from ...inputs import Progress
from ..names import CLASS, ID, PATIENT, is_named
from ..source import FileError
from ..table import TableFile
from .guess import HEADERLESS, ambiguous, is_ucr
from .header import column_names, distinct_names, find_channels, header_rows
from .parts import Parts, as_text, gather, grid_order


def read_rows(table: TableFile, progress: Progress) -> Parts:
    names, skip, file = column_names(table), header_rows(table), table.path.name
    channels, notes = find_channels(names, str(table.dialect.decimal)), []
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
        echoes = np.flatnonzero(values[:, -1] == grids[-1][-1])
        echoes = echoes[(values[echoes] == np.concatenate(grids)).all(axis=1)]
        echoes = echoes[(texts[echoes] == np.array(names, dtype=object)[others]).all(axis=1)]
        if len(echoes):
            values, texts = np.delete(values, echoes, axis=0), np.delete(texts, echoes, axis=0)
            notes.append(f"Rows that repeat the header were left out: {len(echoes)}.")
        notes += _doubts(table, values, texts, points)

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


def _doubts(
    table: TableFile, values: np.ndarray, texts: np.ndarray, points: list[int]
) -> list[str]:
    if max(points) < table.width - 1:
        unfinished = np.isnan(values[:, np.argmax(points)]) & (texts[:, -1] == "")
        if unfinished.any() and (texts[:, -1] != "").any():
            return [f"The row of curve {unfinished.argmax() + 1} ends early. Is it cut short?"]
    elif table.rows[0][:2] == ["0", "1"] and len(points) > 2:  # as pandas numbers any columns
        for which, end in (("first", values[:, 0]), ("last", values[:, -1])):
            if (
                _is_whole(end)
                and not _is_whole(values[:, 1])
                and np.ptp(end if len(end) else 0) > 0
            ):
                return [
                    f"The {which} point holds whole numbers only. If it is the class, name its "
                    "column 'class'."
                ]
    return []


def _is_whole(block: np.ndarray) -> bool:
    return bool((np.round(block) == block)[~np.isnan(block)].all())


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
        return column == label or padded or not table.holds_numbers(column, 0)

    others = [column for column in range(table.width) if is_text(column)]
    points = sorted(set(range(table.width)) - set(others))
    values, texts = table.read(points, others, 0, progress)
    names = ["class" if column == label else f"column {column + 1}" for column in others]
    columns = dict(zip(names, texts.T, strict=True))
    if layout == HEADERLESS and others:
        layout = "values"
        if others in ([0], [last]) and len(set(texts[:, 0])) < len(texts):
            layout, columns = "class-last" if others[0] else "class-first", {"class": texts[:, 0]}
    elif layout == HEADERLESS:
        layout = _find_class(table, values)
        if layout == "class-first":
            values, columns = values[:, 1:], {"class": as_text(values[:, 0])}
        elif layout == "class-last":
            values, columns = values[:, :-1], {"class": as_text(values[:, -1])}
    return Parts(values[:, None], np.arange(1.0, values.shape[1] + 1), columns=columns), layout


def _find_class(table: TableFile, values: np.ndarray) -> str:
    """A class is a column of a few whole numbers at one end, unlike the points beside it."""

    if is_ucr(table):
        return "class-first"
    inner = values[:1000, 1:-1]
    levels = np.median([len(np.unique(column)) for column in inner.T[:50]] or [0])
    doubtful = []
    for layout, end in (("class-first", values[:, 0]), ("class-last", values[:, -1])):
        if _is_whole(end) and np.isnan(end).mean() < 0.5:
            classes = len(np.unique(end))
            if 1 < classes < len(end) and (not _is_whole(inner) or 3 * classes <= levels):
                return layout
            doubtful.append(layout)
    if doubtful:
        which = doubtful[0].removeprefix("class-")
        raise ambiguous(
            table, f"the {which} column may be the class or a point", *doubtful, "values"
        )
    return "values"
