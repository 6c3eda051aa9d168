"""A curve in each row, with or without a header."""

import re
from dataclasses import replace
from typing import Literal

import numpy as np

from ...inputs import Progress
from ...roles import AXIS, CLASS, ID, PATIENT, is_named
from ..errors import FileError
from ..sequences import goes_on, is_class, is_counter, is_whole
from ..tables.block import Block
from ..tables.cells import MISSING, as_numbers, as_text, is_value, title_and_unit
from ..tables.values import Rest, read_block
from .grids import axis_of, find_channels
from .guess import HEADERLESS, ambiguous
from .headings import column_names, value_columns
from .raw import RawCurves, gather, in_order


def read_rows(block: Block, progress: Progress) -> RawCurves:
    names, free, notes = column_names(block), set(value_columns(block)), []
    if (label := _numbered_class(block)) is not None:
        names[label] = "class"
        free.discard(label)
    headings = [name if column in free else "" for column, name in enumerate(block.names)]
    if not (channels := find_channels(headings, block.table.decimal)):
        free = {c for c in free if block.role(c) or not is_named(names[c], ID, PATIENT, *CLASS)}
        numeric = filter(block.holds_numbers, sorted(free))
        channels = {"": {column: float(place) for place, column in enumerate(numeric, 1)}}
        notes.append("The header holds no grid, so the numeric columns are points 1, 2, 3...")
    points = [column for found in channels.values() for column in found]
    corner = ""  # such as `Time [s]` or `[nm]`: it names the header, and not the ids under it
    names_axis = is_named(title_and_unit(names[0])[0], AXIS, "")
    if names_axis and not block.holds_numbers(0) and "id" not in names:
        corner, names[0] = names[0], "id"
    _check_header(block, points, free)
    values, columns, rest = _read(block, points, names, progress, notes, "caption")

    grids = [np.array(list(found.values())) for found in channels.values()]
    parts = np.split(values, np.cumsum([len(grid) for grid in grids])[:-1], axis=1)
    traces = [in_order(*each, block.file, notes) for each in zip(grids, parts, strict=True)]
    raw = RawCurves(traces[0][1][:, None], traces[0][0])
    if len(traces) > 1:
        curves = [[(grid, part[row]) for grid, part in traces] for row in range(len(values))]
        raw = gather(curves, list(channels), block.file)
    axis = axis_of(corner, block.units[points[0]], [headings[c] for c in points], grids[0])
    return replace(raw, columns=columns, axis=axis, notes=raw.notes + notes, rest=rest)


def _check_header(block: Block, points: list[int], free: set[int]) -> None:
    """Raises if a column of values would be lost because its grid value is mistyped or absent."""
    if not points:
        return
    low, high = min(points), max(points)
    for column in sorted(free.intersection(range(low - 1, high + 2)).difference(points)):
        name, values = block.names[column], block.numbers(column)
        slip = re.fullmatch(r"\d[\d.,OoIl]+|#.*[!?]", name) is not None
        if name in MISSING or is_value(name):  # at either end, it may be an index or a coordinate
            nearest = sorted(points, key=lambda point: abs(point - column))[:6]
            beside = np.array([block.numbers(point) for point in nearest])
            slip |= low < column < high or not is_whole(values) and goes_on(values, beside)
        if slip and np.isfinite(values).any():
            raise FileError(
                f"In {block.file}, column {block.left + column + 1} has '{name}' where its grid "
                "value should be. Correct it, or mark the column's role on the file's cells."
            )


def _read(
    block: Block,
    points: list[int],
    names: list[str],
    progress: Progress,
    notes: list[str],
    until: Literal["caption"] | None = None,
) -> tuple[np.ndarray, dict[str, np.ndarray], Rest | None]:
    """The points, the other columns by name, and what follows them."""
    if not points:
        raise FileError(f"{block.file} has no columns of values. Mark them on the file's cells.")
    others = sorted(set(block.columns) - set(points))
    read = read_block(block, points, others, progress, until=until)
    notes += read.notes
    columns = zip(others, read.texts.T, strict=True)
    named = {names[c]: cells for c, cells in columns if block.names[c] or any(cells)}
    return read.numbers, named, read.rest


def _numbered_class(block: Block) -> int | None:
    """pandas numbers all columns from 0, the class too, and a matrix may have a 0 in its corner."""
    if "0" not in block.names[:2] or block.width < 5 or block.marks.roles:
        return None
    first = block.names.index("0")
    sample = as_numbers([row[first : first + 20] for row in [block.names, *block.rows]])
    grid, points = sample[0], sample[1:, 1:-1]
    apart = grid[1] > 20 * abs(grid[2] - grid[1])
    if not (apart or is_counter(grid)) or np.mean(points % 1 == 0) > 0.2:
        return None
    for column in [first] if apart else [first, block.width - 1]:
        few = block.names[column].isdigit() and 3 * len(set(block.column(column))) <= len(points)
        if few and is_class(block.numbers(column), points):
            return column
    return None


def read_headerless(block: Block, layout: str, progress: Progress) -> tuple[RawCurves, str]:
    """The curves, and the layout, which is decided here if it is just `HEADERLESS`."""
    names, ends = column_names(block), {"class-first": 0, "class-last": -1}
    if layout in ends:
        names[ends[layout]] = "class"

    def is_point(column: int) -> bool:
        padded = any(cell[:1] == "0" and cell[1:].isdigit() for cell in block.column(column)[:20])
        counts = not column and len(block.rows) > 5 and is_counter(block.numbers(0))
        return names[column] != "class" and not (padded or counts) and block.holds_numbers(column)

    points = block.having("value", []) or list(filter(is_point, value_columns(block)))
    values, columns, rest = _read(block, points, names, progress, notes := list[str]())
    repeating = [name for name, cells in columns.items() if len(set(cells)) < len(cells)]
    for end, column in ends.items() if layout == HEADERLESS and not block.marks.roles else ():
        if repeating == [names[column]]:
            layout, columns["class"] = end, columns.pop(names[column])
            break
        if not repeating and is_class(values[:, column], values[:, 1:-1]):
            layout, columns["class"] = end, as_text(values[:, column])
            values = np.delete(values, column, axis=1)
            break
    if layout == HEADERLESS and not (repeating or block.marks.roles):
        for end, column in ends.items():
            if is_whole(values[:, column]) and np.isnan(values[:, column]).mean() < 0.5:
                doubt = f"the {end.removeprefix('class-')} column may be the class or a point"
                raise ambiguous(block, doubt, end, "values")
    grid = np.arange(1.0, values.shape[1] + 1)
    raw = RawCurves(values[:, None], grid, columns=columns, notes=notes, rest=rest)
    return raw, "values" if layout == HEADERLESS else layout
