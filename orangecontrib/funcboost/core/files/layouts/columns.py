"""A curve in each column, beside a column with the grid."""

from itertools import takewhile

import numpy as np

from ...inputs import Progress
from ...roles import AXIS, CLASS, ID, MAYBE_AXIS, PATIENT, is_named
from ..errors import FileError
from ..sequences import is_counter, is_monotone
from ..tables.block import Block
from ..tables.cells import MISSING, Row, is_units, is_word, title_and_unit
from ..tables.values import read_block
from .grids import axis_of, grid_in
from .headings import grid_column, is_paired, value_columns
from .raw import RawCurves, gather, in_order


def read_columns(block: Block, progress: Progress) -> RawCurves:
    """Rows with a word in place of a grid value, above or below the points, describe the curves."""
    paired = is_paired(block)
    axis = 0 if paired else grid_column(block)
    if paired:
        curves = list(range(1, block.width, 2))
        numbers, _, below, notes = read_block(block, range(block.width), (), progress)
        pairs = [numbers[:, c - 1 : c + 1] for c in curves]
        pairs = [pair[~np.isnan(pair).all(axis=1)] for pair in pairs]
        raw = gather([[in_order(*pair.T, block.file, notes)] for pair in pairs], [""], block.file)
        grid = numbers[:, 0]
    else:
        curves = [c for c in value_columns(block) if c != axis and _is_curve(block, c, axis)]
        grid, values, below, notes = _read(block, axis, curves, progress)
        unused = [c for c in value_columns(block) if c != axis and c not in {*curves}]
        notes += [f"Column {block.left + c + 1} is no curve and was left out." for c in unused]
        filled = ~np.isnan(values).all(axis=1)
        curves = np.compress(filled, curves).tolist()
        points, values = in_order(grid, values[filled], block.file, notes)
        raw = RawCurves(values[:, None], points)
    raw.notes += notes
    units = {block.units[c] or title_and_unit(block.names[c])[1] for c in curves}
    raw.axis = axis_of(block.names[axis], block.column(axis), grid, block.units[axis])
    raw.axis = raw.axis._replace(value_unit=units.pop() if len(units) == 1 else "")

    def describes(row: Row) -> bool:
        label = row[axis] if len(row) == block.width else ""
        return is_word(label) and label != block.names[axis] and not label[0].isdigit()

    for row in [*block.heads, *takewhile(describes, below)]:
        cells = [row[c] or row[c - 1] if paired else row[c] for c in curves]
        _describe(raw, "" if paired else row[axis], cells, is_header=row == block.names)
    return raw


def _is_curve(block: Block, column: int, axis: int) -> bool:
    if block.role(column) or not block.holds_numbers(column):
        return block.role(column) == "value"
    if column > axis + 2:
        return True
    values = block.numbers(column)
    second_axis = is_named(block.names[column], AXIS, MAYBE_AXIS) and is_monotone(values)
    return block.width == 2 or not (second_axis or column < axis and is_counter(values))


def _read(
    block: Block, axis: int, curves: list[int], progress: Progress
) -> tuple[np.ndarray, np.ndarray, list[Row], list[str]]:
    """The grid, the curves, the rows below them, and notes."""
    if block.holds_numbers(axis):
        numbers, _, below, notes = read_block(block, [axis, *curves], (), progress)
        grid, numbers = numbers[:, 0], numbers[:, 1:]
    else:
        numbers, texts, below, notes = read_block(block, curves, [axis], progress)
        grid = grid_in(texts[:, 0].tolist(), block.table.decimal)
        if np.isnan(grid).all():
            raise FileError(
                f"Column {block.left + axis + 1} of {block.file} holds no grid. "
                "Mark the grid's column, or choose another layout."
            )
        results = texts[:, 0] != ""  # such as "Max V" under times
        results &= np.arange(len(grid)) > np.flatnonzero(np.isfinite(grid))[-1]
        grid, numbers = grid[~results], numbers[~results]
    observed = ~np.isnan(numbers).all(axis=1)
    observed |= np.isfinite(grid) & (observed[::-1].cumsum()[::-1] > 0)  # not the padding
    return grid[observed], numbers[observed].T, below, notes


def _describe(raw: RawCurves, label: str, cells: Row, is_header: bool) -> None:
    """Adds a row of the file as a column that describes the curves."""
    cells = ["" if cell in MISSING else cell for cell in cells]
    levels = len(set(cells))
    has_role = is_named(label, ID, PATIENT, *CLASS)
    if not has_role and (not any(cells) or is_units(cells) or levels == 1 < len(cells)):
        return
    if not has_role and (is_header or not label or is_named(label, AXIS)):
        label = "class" if 1 < levels**2 <= len(cells) else "id"
    name = f"{label} ({len(raw.columns) + 1})" if label in raw.columns else label
    raw.columns[name] = np.array(cells, dtype=object)
