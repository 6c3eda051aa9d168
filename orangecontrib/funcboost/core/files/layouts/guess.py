"""Which layout a block has, judged by its first rows. Where two fit, the user must choose."""

import numpy as np

from ...roles import AXIS, CHANNEL, CLASS, ID, MAYBE_AXIS, PATIENT, REPEAT, VALUE, is_named
from ..errors import FileError
from ..sequences import is_class, is_counter, is_even, is_monotone, is_whole, known
from ..tables.block import Block
from ..tables.cells import as_numbers
from .grids import Points, find_channels, is_surely_grid
from .headings import grid_column, grid_values, is_paired, used_columns

LAYOUTS = {
    "rows": "Curves in rows",
    "columns": "Curves in columns",
    "long": "A row for each point",
    "class-first": "Class, then values",
    "class-last": "Values, then class",
    "values": "Values, no header",
}
HEADERLESS = "headerless"  # one of the last three: the whole file decides which


def ambiguous(block: Block, doubt: str, *layouts: str) -> FileError:
    choices = " or ".join(f"'{LAYOUTS[layout]}' ({layout})" for layout in layouts)
    return FileError(f"In {block.file}, {doubt}. Choose the layout: {choices}.")


def is_ucr(block: Block) -> bool:
    """Named as in the UCR archive, with a class first."""
    named_so = block.file.split(".")[0].endswith(("_TRAIN", "_TEST"))
    first = block.rows[0]
    return named_so and (first[0] in block.column(0)[1:] or not is_monotone(as_numbers([first])[0]))


def arrange(block: Block, layout: str | None) -> tuple[Block, str]:
    """The layout, unless it is given, and the block with the header that goes with it."""
    if not block.rows:
        raise FileError(f"{block.file} has a header but no curves.")
    if block.width == 1:
        raise FileError(
            f"{block.file} has one column, and a curve needs two points. Check the separator."
        )
    if layout in ("class-first", "class-last", "values"):
        return block.with_header(0), layout
    if layout in ("columns", "long"):
        return block, layout
    if not layout and (marked := _as_marked(block)):
        return block, marked
    no_names = not any(block.names)
    if block.marks.header is None and (layout and no_names or _first_row_is_grid(block)):
        block = block.with_header(block.start + 1)
    if layout or not block.rows:
        return block, "rows"
    return block, _with_header(block) if any(block.names) else _without_header(block)


def _as_marked(block: Block) -> str | None:
    roles = set(block.marks.roles.values())
    if "grid" in roles:
        return "long" if roles & {"id", "channel", "class", "patient"} else "columns"
    return "columns" if is_paired(block) else None


def _first_row_is_grid(block: Block) -> bool:
    """Whether a first row of numbers is the grid, and not the first curve."""
    has_names = any(block.names)
    if is_ucr(block) or has_names and _is_grid_header(block):
        return False
    step = block.width // 40 + 1
    sample = as_numbers([row[:1] + row[1::step] for row in block.rows[:30]])
    sample = sample[:, ~np.isnan(sample[0])]
    first, rest = sample[0], sample[1:][~np.isnan(sample[1:]).all(axis=1)]
    rest = rest[(rest != first).any(axis=1)]
    if len(first) < (5 if has_names else 2) or not len(rest):
        return False
    if len(first) < 5 and len(rest) > 3 and is_monotone(rest[:, 0]):
        return False
    low, high = np.fmin.reduce(rest), np.fmax.reduce(rest)
    apart = np.maximum(low - first, first - high)
    stands_out = len(rest) > 2 and np.mean(apart > high - low) > 0.5
    row = as_numbers(block.rows[:1])[0]
    if not is_monotone(row):
        span = np.nanmax(high) - np.nanmin(low)
        if has_names or len(rest) < 3 or not span or np.mean(apart > 3 * span) < 0.9:
            return False
    else:
        unlike_rest = len(first) > 4 and np.mean([is_monotone(curve) for curve in rest]) < 0.25
        if has_names:
            return bool(stands_out and unlike_rest and not is_monotone(block.numbers(0)))
        if stands_out or unlike_rest or (is_even(known(row)) and not any(map(is_even, rest))):
            return True
        if is_class(sample[:, 0], sample[:, 1:]) and first[0] in rest[:, 0]:
            return False
    doubt = "the first row may be the grid or a curve"
    raise ambiguous(block, doubt, "rows", "values", "class-first")


def _is_grid_header(block: Block) -> bool:
    """Whether the names are a grid, and do not just number the columns."""
    channels = find_channels(block.names[:30], block.table.decimal)
    return is_surely_grid(channels) and (
        any(channels) or not _counts(channels) or block.names[0] != ""
    )


def _counts(channels: dict[str, Points]) -> bool:
    return all((np.diff(list(points.values())) == 1).all() for points in channels.values())


def _without_header(block: Block) -> str:
    first = known(block.numbers(0))
    if is_ucr(block) or len(first) < 4 or not is_monotone(first):
        if block.width == 2 and len(first) > 50 and not is_whole(first):
            return "columns"  # which will say what is wrong with the grid
        timed = not block.holds_numbers(0) and _evidence_down(block, 0) > 0
        return "columns" if timed else HEADERLESS
    if not all(map(block.holds_numbers, range(block.width))):
        return HEADERLESS
    sample = as_numbers([row[:50] for row in block.rows])
    if block.width > 2 and is_whole(first) and is_class(sample[:, 1], sample[:, 2:]):
        raise FileError(
            f"{block.file} seems to start each row with an id and a class. Give it a header such "
            "as id, class, 1, 2, 3, or mark these columns and choose the layout."
        )
    if block.width == 2 or not is_counter(first) and (len(first) > 7 or is_even(first)):
        return "columns"
    doubt = "the first column may be the grid or not"
    raise ambiguous(block, doubt, "columns", "values", "class-first")


def _with_header(block: Block) -> str:
    channels = find_channels(block.names, block.table.decimal)
    on_grid = {column for points in channels.values() for column in points}
    others = [column for column in used_columns(block) if column not in on_grid]
    sure = is_surely_grid(channels)

    def named(*patterns: str) -> list[int]:
        return [column for column in others if is_named(block.names[column], *patterns)]

    def distinct(*columns: int) -> int:
        return len({tuple(row[column] for column in columns) for row in block.rows})

    keys, axes = named(ID, PATIENT, REPEAT, CHANNEL), named(AXIS) or named(MAYBE_AXIS)
    if axes and any(distinct(key) < len(block.rows) for key in keys):  # an id has several rows
        leads = set(channels) == {"V"} and len(on_grid) <= 6
        if leads or all(is_named(prefix, CHANNEL, VALUE, "ch") for prefix in channels):
            return "long"
        if not sure and len(on_grid) < 5 and distinct(*keys, axes[0]) > distinct(*keys):
            doubt = f"'{block.names[axes[0]]}' or the header may be the grid"
            raise ambiguous(block, doubt, "long", "rows")

    axis = grid_column(block)
    texts = [c for c in others if not block.holds_numbers(c) and (c < axis or axis not in axes)]
    texts = [c for c in texts if block.names[c] and not is_named(block.names[c], "temp.*")]
    down = _evidence_down(block, axis)
    if down < 0 or {*keys, *named(*CLASS), *texts} - {axis}:
        return "rows" if channels else "long"
    if axis in on_grid:  # pandas numbers the columns, the grid's too
        return "columns" if _counts(channels) and down and is_even(block.numbers(axis)) else "rows"
    across = (
        0 if not sure else 1 if _counts(channels) and ":" not in block.names[min(on_grid)] else 2
    )
    if across < 2 and not block.names[axis] and down:
        down = 2
    down += _is_smooth_down(block, axis)
    if down == across == 0 and channels and len(block.rows) < 20 * len(on_grid):
        across = not all(len(name) < 3 or is_named(name, ID, PATIENT) for name in channels)
    if down == across and block.width > 2:
        raise ambiguous(block, "the header or the first column may be the grid", "rows", "columns")
    return "columns" if down >= across else "rows"


def _evidence_down(block: Block, column: int) -> int:
    """How surely a column is a grid: -1 if it is none, 0 if it may as well be ids, up to 3."""
    grid, name = grid_values(block, column), block.names[column]
    if 2 * len(known(grid)) <= len(grid) or not is_monotone(grid):
        return -1
    if not block.holds_numbers(column):
        cells = block.column(column)[:10]
        if not is_surely_grid(find_channels(cells, block.table.decimal)):
            return -1
        if is_counter(grid) and cells[0][0].isalpha():  # X1, V1 or Day 1 may be names
            return int(is_named(name, AXIS, MAYBE_AXIS))
        return 1 if is_named(name, MAYBE_AXIS) or "-" in cells[0] else 3
    if is_named(name, AXIS):
        return 2 if is_counter(grid) else 3
    like_ids = is_whole(grid) and (
        is_counter(grid) or is_named(name, ID, PATIENT) or not is_even(grid)
    )
    return int(is_named(name, MAYBE_AXIS) or not like_ids)


def _is_smooth_down(block: Block, axis: int) -> bool:
    """Whether each row is much like the next, as the points of curves are, and cases are not."""
    if len(block.rows) < max(20, min(block.width, 30)):
        return False
    columns = as_numbers([row[axis + 1 : axis + 11] for row in block.rows]).T
    steps = [np.var(np.diff(v)) / np.var(v) for v in map(known, columns) if len(set(v)) > 2]
    return bool(steps and np.median(steps) < 0.3)
