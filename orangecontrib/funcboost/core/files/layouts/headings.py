"""What a block's columns are called, and which of them may hold what."""

import re

import numpy as np

from ...curves.axis import Axis
from ...roles import AXIS, MAYBE_AXIS, is_named
from ..sequences import is_counter, is_monotone, known
from ..tables.block import Block
from ..tables.cells import title_and_unit
from .grids import axis_of, grid_in

# What the user may mark a column as.
ROLES = {
    "grid": "Grid",
    "value": "Values of curves",
    "id": "Id of the curve",
    "channel": "Name of the channel",
    "class": "Class or target",
    "patient": "Patient or sample",
    "other": "Other information",
    "skip": "Leave out",
}


def column_names(block: Block) -> list[str]:
    """A name of its own for each column."""
    taken: dict[str, None] = {}
    for number, name in enumerate(block.names, block.left + 1):
        name = name or f"column {number}"
        taken[f"{name} ({number})" if name in taken else name] = None
    return list(taken)


def value_columns(block: Block) -> list[int]:
    """Those marked as values, or else all that are not marked."""
    return block.having("value", []) or [c for c in range(block.width) if not block.role(c)]


def grid_values(block: Block, column: int) -> np.ndarray:
    """A column's first cells as grid values, be they numbers or such as `0:30:00`."""
    if block.holds_numbers(column):
        return block.numbers(column)
    return grid_in(block.column(column), block.table.decimal)


def grid_column(block: Block) -> int:
    """The column named as the grid, or else the first that does not just number the rows."""
    columns = block.columns
    named = block.having("grid", columns, AXIS) + block.having("grid", columns[:3], MAYBE_AXIS)
    for column in named:
        if block.role(column) or is_monotone(grid_values(block, column)):
            return column
    if len(columns) > 2 and is_named(block.names[0], "|#|no|nr|index"):
        index, second, third = map(block.numbers, columns[:3])
        if is_counter(index) and is_monotone(second) and not is_monotone(third):
            return columns[1]
    return columns[0] if columns else 0


def block_axis(block: Block, column: int, grid: np.ndarray, values: list[int]) -> Axis:
    """Of a grid that runs down a column, with the unit that the columns of values share."""
    units = {block.units[c] or title_and_unit(block.names[c])[1] for c in values}
    axis = axis_of(block.names[column], block.units[column], block.column(column), grid)
    return axis._replace(value_unit=units.pop() if len(units) == 1 else "")


def is_paired(block: Block) -> bool:
    """Whether each curve has a column for its own grid: time, a, time, b..."""
    if block.width < 4 or block.width % 2 or len(block.rows) < 2 or block.marks.roles:
        return False
    stems = {re.sub(r"[ ._]?\d+$", "", name) for name in block.names[::2]}
    grids = (block.numbers(column) for column in range(0, min(block.width, 100), 2))
    if len(stems) == 1 and is_named(min(stems), AXIS):
        return all(is_monotone(grid) for grid in grids if len(known(grid)) > 1)
    first = next(grids)
    return len(first) > 4 and is_monotone(first) and all((grid == first).all() for grid in grids)
