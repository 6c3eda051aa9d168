"""The rows that name a table's columns."""

from dataclasses import replace

import numpy as np

from ..cells import is_number
from ..errors import FileError
from ..names import AXIS, CLASS, ID, PATIENT, is_named
from ..table import TableFile
from .numbers import as_numbers, is_even, is_monotone, known

_ORANGE_TYPES = {"", "c", "continuous", "d", "discrete", "s", "string", "t", "time"}


def header_rows(table: TableFile) -> int:
    """How many rows the header takes. Orange's own files add types and roles to the names."""
    if len(table.rows) > 2 and len({"c", "continuous"} & set(table.rows[1])) == 1:
        types = [cell in _ORANGE_TYPES for cell in table.rows[1]]
        if 2 * sum(types) > len(types) and not any(map(is_number, table.rows[1])):
            return 2 if any(map(is_number, table.rows[2])) else 3
    return max(table.header_rows, 1)


def from_grid_row(table: TableFile) -> TableFile:
    """The table from its second row on, if that is the grid and the first only captions it."""
    sample = as_numbers([row[:300] for row in table.rows[:60]])
    if len(sample) < 5 or len(on_grid := np.flatnonzero(~np.isnan(sample[1]))) < 5:
        return table
    captions, grid, curves = sample[0, on_grid], sample[1, on_grid], sample[2:, on_grid]
    words = [cell for cell in table.rows[1] if not is_number(cell)]
    low, high = np.fmin.reduce(curves), np.fmax.reduce(curves)
    if (
        (np.diff(known(captions)) == 1).all()
        and is_monotone(grid)
        and np.mean(np.maximum(low - grid, grid - high) > high - low) > 0.5
        and np.mean([is_monotone(known(curve)) for curve in curves]) < 0.25
        and (is_even(grid) or any(words) or not table.rows[1][0])
        and all(not word or is_named(word, ID, PATIENT, AXIS, *CLASS) for word in words)
    ):
        names = [name or above for above, name in zip(*table.rows[:2], strict=True)]
        return replace(
            table,
            rows=[names, *table.rows[2:]],
            row_numbers=table.row_numbers[1:],
            dialect=replace(table.dialect, skip=table.row_numbers[1] - 1),
        )
    return table


def column_names(table: TableFile) -> list[str]:
    """The header, once it is sure to stand over the right columns."""
    names, body = table.rows[0], table.rows[1:]
    if names[-1] or not body:
        return names
    if names[-2:-1] != [""] and all(row[-1] for row in body):
        if _has_row_names(table):
            return ["", *names[:-1]]
        if not table.holds_numbers(table.width - 1):
            return names
    raise FileError(
        f"Some rows of {table.path.name} have more cells than its header. Name every column, "
        "and check the separator and the decimal mark."
    )


def _has_row_names(table: TableFile) -> bool:
    """R gives its column of row names no cell in the header."""
    names, firsts = table.rows[0], [row[0] for row in table.rows[1:]]
    if firsts == [str(i + 1) for i in range(len(firsts))]:
        return True
    numbered = all(map(str.isdigit, firsts)) and len(set(firsts)) == len(firsts)
    if is_number(names[0].lstrip("XV")):
        unlike_points = numbered and not all(row[1].isdigit() for row in table.rows[1:])
        if unlike_points or not table.holds_numbers(0):
            return True
    return numbered and is_named(names[-2], *CLASS) and not table.holds_numbers(table.width - 1)


def distinct_names(names: list[str], columns: list[int]) -> list[str]:
    """A name of its own for each of some columns."""
    taken: dict[str, None] = {}
    for column in columns:
        name = names[column] or f"column {column + 1}"
        taken[f"{name} ({column + 1})" if name in taken else name] = None
    return list(taken)
