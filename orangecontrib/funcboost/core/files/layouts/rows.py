"""A curve in each row, with or without a header."""

import numpy as np

from ...inputs import Progress
from ...roles import AXIS, CLASS, ID, PATIENT, is_named
from ..errors import FileError
from ..sequences import is_class, is_counter, is_whole
from ..tables.block import Block
from ..tables.cells import as_numbers, as_text, is_value, title_and_unit
from ..tables.values import read_block
from .grids import axis_of, find_channels
from .guess import HEADERLESS, ambiguous, is_ucr
from .headings import column_names, used_columns, value_columns
from .raw import RawCurves, gather, in_order


def read_rows(block: Block, progress: Progress) -> RawCurves:
    names, notes, free = column_names(block), [], set(value_columns(block))
    if (label := _numbered_class(block)) is not None:
        names[label] = "class"
        free.discard(label)
        notes.append(f"Column {label + 1} holds a few whole numbers, and was read as the class.")
    headings = [name if column in free else "" for column, name in enumerate(block.names)]
    channels = find_channels(headings, block.table.decimal)
    if not channels:
        free = {c for c in free if block.role(c) or not is_named(names[c], ID, PATIENT, *CLASS)}
        numeric = filter(block.holds_numbers, sorted(free))
        channels = {"": {column: float(place) for place, column in enumerate(numeric, 1)}}
        notes.append("The header holds no grid, so the numeric columns are points 1, 2, 3...")
    points = [column for found in channels.values() for column in found]
    others = sorted(set(used_columns(block)) - set(points))
    if not points:
        raise FileError(f"{block.file} has no columns of values. Mark them on the file's cells.")
    values, texts, _, more_notes = read_block(block, points, others, progress)

    grids = [np.array(list(found.values())) for found in channels.values()]
    parts = np.split(values, np.cumsum([len(grid) for grid in grids])[:-1], axis=1)
    where = f"the header of {block.file}"
    traces = [in_order(grid, part, where, notes) for grid, part in zip(grids, parts, strict=True)]
    if len(traces) == 1:
        raw = RawCurves(traces[0][1][:, None], traces[0][0])
    else:
        curves = [[(grid, part[row]) for grid, part in traces] for row in range(len(values))]
        raw = gather(curves, list(channels), block.file)

    # A corner such as `Time [s]` or `[nm]` names the header, and not the ids under it.
    corner = block.names[0] if others[:1] == [0] and not block.holds_numbers(0) else ""
    if not (is_named(title_and_unit(corner)[0], AXIS, "") and corner) or any(
        map(is_value, texts[:, 0])
    ):
        corner = ""
    elif "id" not in names:
        names[0] = "id"
    cells = [block.names[column] for column in points[:3]]
    raw.axis = axis_of(corner, cells, grids[0], block.units[points[0]])
    for column, cells in zip(others, texts.T, strict=True):
        if block.names[column] or any(cells):
            raw.columns[names[column]] = cells
        if min(points) < column < max(points) and column in free and block.holds_numbers(column):
            notes.append(
                f"The column '{names[column]}' stands among the points but is not on the grid."
            )
    raw.notes += notes + more_notes
    return raw


def _numbered_class(block: Block) -> int | None:
    """pandas numbers all columns from 0, the class too, and a matrix may have a 0 in its corner."""
    if "0" not in block.names[:2] or not is_value(block.names[-1]) or block.marks.roles:
        return None
    first, last = block.names.index("0"), block.width - 1
    sample = as_numbers([row[first:50] + row[50:][-1:] for row in [block.names, *block.rows]])
    grid, points = sample[0], sample[1:, 1:-1]
    if not points.size or np.mean(points == points.round()) > 0.2:
        return None
    ends = {first: sample[1:, 0], last: sample[1:, -1]} if is_counter(grid[:-1]) else {}
    if abs(grid[1]) > 20 * abs(grid[2] - grid[1]):
        ends = {first: sample[1:, 0]}
    few = (column for column, end in ends.items() if 3 * len(np.unique(end)) <= len(end))
    return next((column for column in few if is_class(ends[column], points)), None)


def read_headerless(block: Block, layout: str, progress: Progress) -> tuple[RawCurves, str]:
    """The curves, and the layout, which is decided here if it is just `HEADERLESS`."""
    if layout == HEADERLESS and block.width in (3, 4):
        ids, places = (set(block.column(column)) for column in (0, 1))
        pairs = {(row[0], row[1]) for row in block.rows}
        if len(pairs) == len(block.rows) >= max(2 * len(ids), 2 * len(places), 6):
            raise FileError(
                f"{block.file} seems to have a row for each point. Give it the header "
                "id, time, value, or mark these columns on the file's cells."
            )
    last, names = block.width - 1, column_names(block)
    label = {"class-first": 0, "class-last": last}.get(layout)

    def is_point(column: int) -> bool:
        padded = any(cell[:1] == "0" and cell[1:].isdigit() for cell in block.column(column))
        counts = not column and len(block.rows) > 5 and is_counter(block.numbers(0))
        return column != label and not (padded or counts) and block.holds_numbers(column)

    points = block.having("value", []) or list(filter(is_point, value_columns(block)))
    others = sorted(set(used_columns(block)) - set(points))
    values, texts, _, notes = read_block(block, points, others, progress)
    columns = {
        "class" if column == label else names[column]: cells
        for column, cells in zip(others, texts.T, strict=True)
    }
    worded = [column for column in others if not block.holds_numbers(column)]
    repeating = any(len(set(cells)) < len(cells) for cells in columns.values())
    if layout == HEADERLESS and block.marks.roles:
        layout = "values"
    elif layout == HEADERLESS and worded in ([0], [last]) and repeating:
        layout = "class-last" if worded[0] else "class-first"
        columns["class"] = columns.pop(names[worded[0]])
    elif layout == HEADERLESS:
        layout = "values" if repeating or not points else _find_class(block, values)
        if layout == "class-first":
            values, columns["class"] = values[:, 1:], as_text(values[:, 0])
        elif layout == "class-last":
            values, columns["class"] = values[:, :-1], as_text(values[:, -1])
    grid = np.arange(1.0, values.shape[1] + 1)
    return RawCurves(values[:, None], grid, columns=columns, notes=notes), layout


def _find_class(block: Block, values: np.ndarray) -> str:
    """The layout, by which end of the rows holds a class."""
    if is_ucr(block):
        return "class-first"
    ends = {"class-first": values[:, 0], "class-last": values[:, -1]}
    whole = [name for name, end in ends.items() if is_whole(end) and np.isnan(end).mean() < 0.5]
    for layout in whole:
        if is_class(ends[layout], values[:, 1:-1]):
            return layout
    if whole:
        which = whole[0].removeprefix("class-")
        raise ambiguous(block, f"the {which} column may be the class or a point", *whole, "values")
    return "values"
