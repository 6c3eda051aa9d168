"""Which layout a table has, judged by its first rows. Where two fit, the user must choose."""

import re

import numpy as np

from ..cells import MISSING, is_value
from ..errors import FileError
from ..names import AXIS, CHANNEL, CLASS, ID, MAYBE_AXIS, PATIENT, REPEAT, VALUE, is_named
from ..table import TableFile
from .header import column_names, header_rows
from .numbers import as_numbers, is_class, is_counter, is_even, is_monotone, is_whole, known
from .places import find_channels, grid_in, is_surely_grid
from .times import moments

LAYOUTS = {
    "rows": "Curves in rows",
    "columns": "Curves in columns",
    "long": "A row for each point",
    "class-first": "Class, then values",
    "class-last": "Values, then class",
    "values": "Values, no header",
}
HEADERLESS = "headerless"  # one of the last three: the whole file decides which


def ambiguous(table: TableFile, doubt: str, *layouts: str) -> FileError:
    choices = " or ".join(f"'{LAYOUTS[layout]}' ({layout})" for layout in layouts)
    return FileError(f"In {table.path.name}, {doubt}. Choose the layout: {choices}.")


def guess_layout(table: TableFile) -> str:
    if table.width == 1:
        raise FileError(
            f"{table.path.name} has one column, and a curve needs two points. Check the separator."
        )
    sample = as_numbers([row[:300] + row[300:][-20:] for row in table.rows[:60]])
    if _has_fields(table, sample[:, 0]) or is_paired(table):
        return "columns"
    if len(table.rows) > 1 and not _has_header(table, sample):
        return _without_header(table, sample)
    return _with_header(table)


def _has_fields(table: TableFile, first: np.ndarray) -> bool:
    """Whether the first column names rows, such as `id` and `class`, and then runs as a grid."""
    fields = int(np.isnan(first).argmin())
    return (
        fields > header_rows(table)
        and any(is_named(cell, AXIS, *CLASS) for cell in table.column(0)[:fields])
        and len(known(first)) > 3
        and is_monotone(known(first))
    )


def _has_header(table: TableFile, sample: np.ndarray) -> bool:
    numeric = ~np.isnan(sample[0])
    words = {i: c for i, c in enumerate(table.rows[0]) if c not in MISSING and not is_value(c)}
    if 2 * len(words) > table.width or numeric.sum() < 2 and words:
        return any(table.holds_numbers(i) for i in words)
    rest = [row for row in table.rows if row != table.rows[0]]  # joined files repeat the header
    once = {c: word for c, word in words.items() if all(row[c] != word for row in rest)}
    if any(is_named(word, ID, PATIENT, *CLASS) for word in once.values()):
        return True
    if any(map(table.holds_numbers, once)):  # the name of a column, or a slip in the first curve
        return not any(re.search(r"(?<!\w)\d", word) for word in once.values()) or is_monotone(
            sample[0, numeric]
        )
    if any(is_named(word, *CLASS[:2]) for word in words.values()):
        return True
    if once != words or is_ucr(table):
        return False
    first, others = sample[0, numeric], sample[1:, numeric]
    return _is_grid(table, first, others[(others != first).any(axis=1)])


def is_ucr(table: TableFile) -> bool:
    """Named as in the UCR archive, with a class first."""
    first = table.rows[0]
    return table.path.name.split(".")[0].endswith(("_TRAIN", "_TEST")) and (
        all(is_value(cell) or cell in MISSING for cell in first)
        and (
            any(row[0] == first[0] for row in table.rows[1:])
            or not is_monotone(as_numbers([first])[0])
        )
    )


def _is_grid(table: TableFile, first: np.ndarray, rest: np.ndarray) -> bool:
    """Whether a first row of numbers is the grid, and not the first curve."""
    rest = rest[~np.isnan(rest).all(axis=1)]
    if len(first) < 2 or not len(rest):
        return True
    low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
    apart = np.maximum(low - first, first - high)
    steps = np.diff(first)
    if not (steps.any() and ((steps >= 0).all() or (steps <= 0).all())):
        span = np.nanmax(high) - np.nanmin(low)
        if len(rest) < 3 or np.mean(apart > 3 * span) < 0.9 or not span:
            return False
    else:
        stands_out = len(rest) > 2 and np.mean(apart > high - low) > 0.5
        rising = [is_monotone(known(row)) for row in rest]
        if stands_out or (is_even(first) and not any(map(is_even, rest))):
            return True
        if len(first) > 4 and is_monotone(first) and np.mean(rising) < 0.25:
            return True
        classes = set(rest[:, 0])
        if first[0] in classes and 1 < len(classes) <= len(rest) / 3 and not first[0] % 1:
            return False
        if not is_monotone(first) or (len(first) < 5 and len(rest) > 3 and is_monotone(rest[:, 0])):
            return False
    raise ambiguous(
        table, "the first row may be the grid or a curve", "rows", "values", "class-first"
    )


def _without_header(table: TableFile, sample: np.ndarray) -> str:
    first = known(sample[:, 0])
    if is_ucr(table) or len(first) < 4 or not is_monotone(first):
        return HEADERLESS
    if not all(table.holds_numbers(column, 0) for column in range(table.width)):
        return HEADERLESS
    if table.width > 2 and is_whole(first) and is_class(sample[:, 1], sample[:, 2:]):
        raise FileError(
            f"{table.path.name} seems to start each row with an id and a class. Give it a header "
            "such as id, class, 1, 2, 3, or choose the layout."
        )
    if table.width == 2 or not is_counter(first) and (len(first) > 7 or is_even(first)):
        return "columns"
    raise ambiguous(
        table, "the first column may be the grid or not", "columns", "values", "class-first"
    )


def _with_header(table: TableFile) -> str:
    names, skip = column_names(table), header_rows(table)
    channels = find_channels(names, table.decimal)
    on_grid = {column for points in channels.values() for column in points}
    others = [column for column in range(table.width) if column not in on_grid]
    surely_grid = is_surely_grid(channels)

    def named(*patterns: str) -> list[int]:
        return [column for column in others if is_named(names[column], *patterns)]

    def distinct(*columns: int) -> int:
        return len({tuple(row[column] for column in columns) for row in table.rows[skip:]})

    def repeats(column: int) -> bool:
        return distinct(column) < len(table.rows) - skip

    keys, axes = named(ID, PATIENT, REPEAT, CHANNEL), named(AXIS) or named(MAYBE_AXIS)
    described = keys + named(*CLASS)
    if axes and any(map(repeats, keys)):
        leads = set(channels) == {"V"} and len(on_grid) <= 6
        if leads or all(is_named(prefix, CHANNEL, VALUE, "ch") for prefix in channels):
            return "long"
        if not surely_grid and len(on_grid) < 5 and distinct(*keys, axes[0]) > distinct(*keys):
            raise ambiguous(
                table, f"'{names[axes[0]]}' or the header may be the grid", "long", "rows"
            )
    if axes and not surely_grid:
        if not channels and (repeats(axes[0]) or repeats(0)):
            return "long"
        if named(AXIS) and not described and not repeats(axes[0]):
            return "columns"

    cells = table.column(0, skip)
    first = known(as_numbers([cells]))
    doubt = ambiguous(table, "the header or the first column may be the grid", "rows", "columns")
    numeric = all(table.holds_numbers(column, skip) for column in others if column)
    if numeric and not surely_grid and described in ([], [0]) and not repeats(0):
        if _names_a_grid(cells, table.decimal):
            if channels and moments(cells):  # each day may have a curve of its own
                raise doubt
            return "columns"
        # `id` in the corner may name the header's cells, and not those under it.
        if described and len(first) > 4 and is_monotone(first) and not is_counter(first):
            if not is_whole(first):
                return "columns"
            if channels and is_even(first) and all(is_named(c, ID, PATIENT, "s") for c in channels):
                raise doubt
    if described or not all(table.holds_numbers(c, skip) for c in others) or not is_monotone(first):
        return "rows" if channels else "long"
    if not channels or 0 in named(AXIS) or (0 in axes and not surely_grid):
        return "columns"

    # The header has a run of numbers, and so has the first column. One that only counts is no grid.
    header_counts = is_counter(np.array(list(next(iter(channels.values())).values())))
    like_grid = len(first) > 4 and not is_counter(first) and (is_even(first) or not names[0])
    if 0 in on_grid and not (like_grid and header_counts):
        return "rows"
    if surely_grid and 0 not in axes and (is_counter(first) or (names[0] and not header_counts)):
        return "rows"
    if like_grid and 0 not in on_grid and (header_counts or not surely_grid):
        return "columns"
    raise doubt


def _names_a_grid(cells: list[str], decimal: str) -> bool:
    """Whether cells are dates, times, or such as `850 nm` and `X850`, and not ids."""
    grid = None if any(map(is_value, cells)) else grid_in(cells, decimal)
    if grid is None or not is_monotone(grid) or not is_surely_grid(find_channels(cells, decimal)):
        return False
    return bool(moments(cells)) or not is_counter(grid)


def is_paired(table: TableFile) -> bool:
    """Whether each curve has a column for its own grid: time, a, time, b..."""
    if table.width < 4 or table.width % 2:
        return False
    grids = as_numbers([row[:300:2] for row in table.rows[1:60]])
    stems = {re.sub(r"[ ._]?\d+$", "", name) for name in table.rows[0][::2]}
    if len(stems) == 1 and is_named(min(stems), AXIS) and len(grids) > 1:
        return all(is_monotone(known(grid)) for grid in grids.T if len(known(grid)) > 1)
    return len(grids) > 4 and is_monotone(grids[:, 0]) and bool((grids == grids[:, :1]).all())
