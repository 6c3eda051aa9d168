"""A curve in each column, beside a column with the grid."""

import re

import numpy as np

from ...inputs import Progress
from ..cells import MISSING, is_value, to_number
from ..errors import FileError
from ..names import AXIS, CLASS, ID, PATIENT, is_named
from ..table import TableFile
from .guess import is_paired
from .numbers import as_numbers, is_counter, is_even, is_monotone
from .parts import Parts, gather, grid_order
from .places import grid_in


def read_columns(table: TableFile, progress: Progress) -> Parts:
    """Rows with a word in place of a grid value, above or below the points, describe the curves."""
    file, rows = table.path.name, table.rows
    axis = _axis(table)
    skip = table.header_rows or int(not rows[0][axis])
    names = rows[0] if skip else [""] * table.width
    fields = rows[: min(skip, 1)]
    numeric = any(map(is_value, table.column(axis, skip)))
    while skip < len(rows) and _is_field(rows[skip][axis], numeric):
        fields.append(rows[skip])
        skip += 1
    paired = is_paired(table)

    def is_curve(column: int) -> bool:
        if not table.holds_numbers(column, skip):
            return False
        values = as_numbers([table.column(column, skip)])[0]
        index = column < axis and is_counter(values)
        second_axis = column == axis + 1 and is_named(names[column], AXIS) and is_monotone(values)
        return paired or not (index or second_axis)

    used = [axis, *(c for c in range(table.width) if c != axis and is_curve(c))]
    fields = [[row[column] for column in used] for row in fields]
    if numeric:
        try:
            numbers = table.read(used, (), skip, progress)[0]
        except FileError:
            numbers, below = _with_footer(table, used, skip, progress)
            if not below:
                raise
            fields += below
    else:
        numbers, places = table.read(used[1:], [axis], skip, progress)
        if (grid := grid_in(places[:, 0].tolist(), table.decimal)) is None:
            raise FileError(f"Column {axis + 1} of {file} holds no grid. Choose another layout.")
        numbers = np.column_stack([grid, numbers])

    if paired and len(used) == table.width:
        curves = list(range(1, len(used), 2))
        pairs = [numbers[:, c - 1 : c + 1] for c in curves]
        pairs = [pair[~np.isnan(pair).all(axis=1)] for pair in pairs]
        pairs = [pair[grid_order(pair[:, 0], file)] for pair in pairs]
        parts = gather([[(pair[:, 0], pair[:, 1])] for pair in pairs], [""], file)
    else:
        curves = [
            c for c in range(1, len(used)) if names[used[c]] or not np.isnan(numbers[:, c]).all()
        ]
        order = grid_order(numbers[:, 0], file)
        parts = Parts(
            numbers.T[np.array(curves, dtype=int)[:, None], order][:, None], numbers[order, 0]
        )
    unused = sorted(set(range(table.width)) - set(used))
    parts.notes += [f"Column {column + 1} is no curve and was left out." for column in unused]
    for place, row in enumerate(fields):
        cells = np.array([row[c] * (row[c] not in MISSING) for c in curves], dtype=object)
        name = row[0] or f"row {place + 1}"
        if not any(cells):
            continue
        heads = is_named(name, AXIS) or (any(names) and not place)
        if heads and not is_named(name, ID, PATIENT, *CLASS):
            name = "class" if 1 < len(set(cells)) <= len(cells) / 2 else "id"
        parts.columns[f"{name} ({place + 1})" if name in parts.columns else name] = cells
    return parts


def _axis(table: TableFile) -> int:
    """The column named as the grid, or else the first that is not an index from R or pandas."""
    for column, name in enumerate(table.rows[0]):
        if is_named(name, AXIS):
            return column
    if table.rows[0][0] or table.width < 3 or len(table.rows) < 6:
        return 0
    index, second, *curves = as_numbers([row[:20] for row in table.rows[1:]]).T
    only_run = is_monotone(second) and not any(map(is_monotone, curves))
    return int(is_counter(index) and (only_run or is_even(second)))


def _is_field(cell: str, among_numbers: bool = True) -> bool:
    """Whether a cell of the grid's column names a row, as `class` does."""
    place = re.search(r"(?<!\w)\d" if among_numbers else r"\d", cell)
    return any(map(str.isalpha, cell)) and not (place or cell in MISSING or is_value(cell))


def _with_footer(
    table: TableFile, used: list[int], skip: int, progress: Progress
) -> tuple[np.ndarray, list]:
    """The points and the rows below them; no such rows if they are not what is wrong."""
    cells = table.read((), used, skip, progress)[1]
    end = len(cells)
    while end and _is_field(cells[end - 1, 0]):
        end -= 1
    convert = np.vectorize(to_number, otypes=[float], excluded={1, 2})
    try:
        numbers = convert(cells[:end], table.decimal, table.decimal_chosen)
    except ValueError:
        return np.empty(0), []
    return numbers, cells[end:].tolist()
