"""A curve in each column, beside a column with the grid."""

import numpy as np

from ...inputs import Progress
from ..cells import MISSING, to_number
from ..names import AXIS, CLASS, ID, PATIENT, is_named
from ..source import FileError
from ..table import TableFile
from .guess import is_paired
from .parts import Parts, gather, grid_order


def read_columns(table: TableFile, progress: Progress) -> Parts:
    """Rows with a word in place of a grid value, above or below the points, describe the curves."""
    file, rows = table.path.name, table.rows
    axis = next((c for c, name in enumerate(rows[0]) if is_named(name, AXIS)), 0)
    skip = table.header_rows or int(not rows[0][axis])
    names = rows[0] if skip else [""] * table.width
    fields = rows[: min(skip, 1)]
    while skip < len(rows) and _is_word(rows[skip][axis]):
        fields.append(rows[skip])
        skip += 1
    worded = [c for c in range(table.width) if c != axis and not table.holds_numbers(c, skip)]
    used = [axis, *sorted(set(range(table.width)) - {axis, *worded})]
    fields = [[row[column] for column in used] for row in fields]
    try:
        numbers = table.read(used, (), skip, progress)[0]
    except FileError:
        numbers, below = _with_footer(table, used, skip, progress)
        if not below:
            raise
        fields += below

    if is_paired(names) and not worded:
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
    parts.notes += [f"Column {column + 1} holds text and was left out." for column in worded]
    for place, row in enumerate(fields):
        cells = np.array([row[c] * (row[c] not in MISSING) for c in curves], dtype=object)
        name = row[0] or f"row {place + 1}"
        if any(names) and not place and not is_named(name, ID, PATIENT, *CLASS):
            name = "class" if 1 < len(set(cells)) <= len(cells) / 2 else "id"
        parts.columns[f"{name} ({place + 1})" if name in parts.columns else name] = cells
    return parts


def _is_word(cell: str) -> bool:
    return cell not in MISSING and cell.lower() != "inf" and not any(map(str.isdigit, cell))


def _with_footer(
    table: TableFile, used: list[int], skip: int, progress: Progress
) -> tuple[np.ndarray, list]:
    """The points and the rows below them; no such rows if they are not what is wrong."""
    cells = table.read((), used, skip, progress)[1]
    end = len(cells)
    while end and _is_word(cells[end - 1, 0]):
        end -= 1
    convert = np.vectorize(to_number, otypes=[float], excluded={1, 2})
    try:
        numbers = convert(cells[:end], table.dialect.decimal, table.decimal_chosen)
    except ValueError:
        return np.empty(0), []
    return numbers, cells[end:].tolist()
