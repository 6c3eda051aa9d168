"""Which layout a block has, judged by its first rows. Where two fit, the user must choose."""

import numpy as np

from ...roles import AXIS, CHANNEL, CLASS, ID, MAYBE_AXIS, PATIENT, REPEAT, VALUE, is_named
from ..errors import FileError
from ..sequences import is_class, is_counter, is_even, is_monotone, is_whole, known
from ..tables.block import Block
from ..tables.cells import as_numbers, is_word
from .grids import find_channels, is_surely_grid
from .headings import grid_column, grid_values, is_paired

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


def arrange(block: Block, layout: str | None) -> tuple[Block, str]:
    """The layout, unless it is given, and the block with the header that goes with it."""
    marked = set(block.marks.roles.values())
    if block.width == 1:
        raise FileError(f"{block.file} has only one column. Check the separator.")
    if not layout and "grid" in marked:
        layout = "long" if marked & {"id", "channel", "class", "patient"} else "columns"
    elif not layout and is_paired(block):
        layout = "columns"
    elif not layout and _is_ucr(block):
        layout = "class-first"
    if layout in ("class-first", "class-last", "values"):
        return block.with_header(0), layout
    if layout in ("columns", "long"):
        return block, layout
    needs_header = layout == "rows" and not any(block.names)
    if block.marks.header is None and (needs_header or _starts_with_header(block)):
        block = block.with_header(block.start + 1)
        if is_counter(known(as_numbers([block.names])[0])) and _starts_with_header(block):
            block = block.with_header(block.start + 1)  # the first only numbered the columns
    return block, layout or (_with_header(block) if any(block.names) else _without_header(block))


def _is_ucr(block: Block) -> bool:
    """Named as in the UCR archive, and with no header."""
    if any(block.names) or not block.file.split(".")[0].endswith(("_TRAIN", "_TEST")):
        return False
    return not any(map(is_word, block.rows[0])) and not is_even(as_numbers(block.rows[:1])[0])


def _starts_with_header(block: Block) -> bool:
    """Whether the first row of numbers is the grid, and not the first curve."""
    cells, has_names = block.rows[0], any(block.names)
    row, rest = as_numbers([cells])[0], [other for other in block.rows[1:20] if other != cells]
    runs = is_monotone(row) and len(known(row)) > (4 if has_names else 1)
    for column in (c for c in np.flatnonzero(np.isnan(row)) if is_word(cells[c])):
        word, below = cells[column], [other[column] for other in rest]
        has_role = is_named(word, ID, PATIENT, AXIS, "cycle.*", *CLASS)
        if below.count(word) > (1 if has_role else 0):  # a class; once may be a second header
            return False
        if has_role and (runs or not has_names) or runs and below and not any(map(is_word, below)):
            return True
    runs_down = len(rest) > 3 and is_monotone(block.numbers(0))
    if not rest or not runs or (runs_down and (block.width < 5 or has_names)):
        return False
    some = np.flatnonzero(~np.isnan(row))[:: block.width // 40 + 1]
    first, curves = row[some], as_numbers([[other[c] for c in some] for other in rest])
    low, high = np.fmin.reduce(curves), np.fmax.reduce(curves)
    stands_out = len(rest) > 2 and np.mean(np.maximum(low - first, first - high) > high - low) > 0.5
    unlike_rest = len(first) > 4 and np.mean(list(map(is_monotone, curves))) < 0.25
    if has_names:
        return bool(stands_out and unlike_rest and (is_even(first) or not cells[0]))
    if stands_out or unlike_rest or (is_even(first) and not any(map(is_even, curves))):
        return True
    if first[0] in curves[:, 0] and is_class(curves[:, 0], curves[:, 1:]):
        return False
    doubt = "the first row may be the grid or a curve"
    raise ambiguous(block, doubt, "rows", "values", "class-first")


def _without_header(block: Block) -> str:
    if block.width == 2 or _evidence_down(block, 0) > 1:
        return "columns"
    sample = as_numbers([row[:30] for row in block.rows])
    steps = np.diff(sample[:, -2])
    if block.width < 6 and len(steps) > 4 and 2 * _distinct(block, 0) <= len(sample):
        one_way = max(np.mean(steps > 0), np.mean(steps < 0))
        if one_way > 0.9:  # as in a map: X, Y, the grid, and the value
            return "long"
        if one_way > 0.6 and 2 * _distinct(block, -2) <= len(sample):
            raise ambiguous(block, "each row may be one point of a curve", "long", "values")
    first = sample[:, 0]
    if len(first) < 4 or not is_monotone(first) or any(map(is_word, block.rows[0])):
        return HEADERLESS
    like_ids = is_counter(first) or is_class(sample[:, 1], sample[:, 2:]) and is_whole(first)
    if not like_ids and (len(first) > 7 or is_even(first)):
        return "columns"
    doubt = "the first column may be the grid or not"
    raise ambiguous(block, doubt, "columns", "values", "class-first")


def _with_header(block: Block) -> str:
    """Weighs the signs of a grid across the header against those of one down a column."""
    channels = find_channels(block.names, block.table.decimal)
    points = {column: value for found in channels.values() for column, value in found.items()}
    others = [column for column in block.columns if column not in points]
    sure, axis, rows = is_surely_grid(channels), grid_column(block), len(block.rows)

    def named(*patterns: str) -> list[int]:
        return [column for column in others if is_named(block.names[column], *patterns)]

    keys, axes = named(ID, PATIENT, REPEAT, CHANNEL), named(AXIS) or named(MAYBE_AXIS)
    keys = [key for key in keys if is_whole(block.numbers(key))]  # a `Sample` may be a spectrum
    if axes and any(_distinct(block, key) < rows for key in keys):  # an id has several rows
        leads = set(channels) == {"V"} and len(points) <= 6
        if leads or all(is_named(prefix, CHANNEL, VALUE, "ch") for prefix in channels):
            return "long"
        axis_varies = _distinct(block, *keys, axes[0]) > _distinct(block, *keys)
        if axis_varies and not sure and len(points) < 5:
            doubt = f"'{block.names[axes[0]]}' or the header may be the grid"
            raise ambiguous(block, doubt, "long", "rows")
    texts = [column for column in others if block.names[column] and not block.holds_numbers(column)]
    describing = {*keys, *named(*CLASS), *(c for c in texts if c < axis or axis not in axes)}
    if not (sure or describing - {axis}) and axis in named(AXIS) and not block.holds_numbers(axis):
        return "columns"
    if (down := _evidence_down(block, axis)) < 0 or describing - {axis}:
        return "rows" if channels else "long"
    numbered = (np.diff(list(points.values())) == 1).all() and ":" not in block.names[-1]
    if axis in points:  # pandas numbers the columns, the grid's too
        return "columns" if numbered and down and is_even(block.numbers(axis)) else "rows"
    across = 0 if not sure else 1 if numbered else 2
    if _is_smooth_down(block, axis) or (down == across == 1 and not block.names[axis]):
        down += 1
    like_people = all(len(name) < 3 or is_named(name, ID, PATIENT) for name in channels)  # P1, P2
    if down == across == 0 and rows < 20 * len(points) and not like_people:
        return "rows"
    if down == across and block.width > 2:
        raise ambiguous(block, "the header or the first column may be the grid", "rows", "columns")
    return "columns" if down >= across else "rows"


def _distinct(block: Block, *columns: int) -> int:
    return len({tuple(row[column] for column in columns) for row in block.rows})


def _evidence_down(block: Block, column: int) -> int:
    """How surely a column is a grid: -1 if it is none, 0 if it may as well be ids, up to 3."""
    grid, name = grid_values(block, column), block.names[column]
    in_words, is_id = not block.holds_numbers(column), is_named(name, ID, PATIENT)
    if 2 * len(known(grid)) <= len(grid) or not is_monotone(grid):
        return -1
    if in_words and not is_surely_grid(find_channels(block.column(column), block.table.decimal)):
        return -1
    if is_named(name, AXIS) or (in_words and not is_id and not is_named(name, MAYBE_AXIS)):
        return 2 if is_counter(grid) else 3
    like_ids = is_whole(grid) and (is_counter(grid) or is_id or not is_even(grid))
    return int(is_named(name, MAYBE_AXIS) or not like_ids)


def _is_smooth_down(block: Block, axis: int) -> bool:
    """Whether each row is much like the next, as the points of curves are, and cases are not."""
    columns = map(known, as_numbers([row[axis + 1 : axis + 11] for row in block.rows]).T)
    steps = [np.var(np.diff(each)) / np.var(each) for each in columns if len(set(each)) > 10]
    return bool(len(block.rows) >= min(block.width, 30) and steps and np.median(steps) < 0.3)
