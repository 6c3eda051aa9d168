"""Which layout a table has, judged by its first rows. Where two fit, the user must choose."""

import numpy as np

from ..cells import MISSING, is_number, plain
from ..names import AXIS, CHANNEL, CLASS, ID, MAYBE_AXIS, PATIENT, REPEAT, VALUE, is_named
from ..source import FileError
from ..table import TableFile
from .header import column_names, find_channels, header_rows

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


def is_monotone(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return len(steps) > 0 and bool((steps > 0).all() or (steps < 0).all())


def is_counter(values: np.ndarray) -> bool:
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _is_even(values: np.ndarray) -> bool:
    steps = np.diff(values)
    return len(steps) > 1 and is_monotone(values) and np.ptp(steps) <= 0.02 * abs(steps[0])


def _numbers(rows: list[list[str]]) -> np.ndarray:
    return np.array(
        [[plain(c).replace(",", ".") if is_number(c) else "nan" for c in row] for row in rows],
        float,
    )


def guess_layout(table: TableFile) -> str:
    if table.width == 1:
        raise FileError(
            f"{table.path.name} has one column, and a curve needs two points. Check the separator."
        )
    sample = _numbers([row[:300] + row[300:][-20:] for row in table.rows[:60]])
    if len(table.rows) > 1 and not _has_header(table, sample):
        return _without_header(table, sample[:, 0][~np.isnan(sample[:, 0])])
    return _with_header(table)


def _has_header(table: TableFile, sample: np.ndarray) -> bool:
    numeric = ~np.isnan(sample[0])
    words = {i: c for i, c in enumerate(table.rows[0]) if c not in MISSING and not is_number(c)}
    if 2 * len(words) > table.width or numeric.sum() < 2 and words:
        return any(table.holds_numbers(i) for i in words)
    rest = [row for row in table.rows if row != table.rows[0]]  # joined files repeat the header
    once = {c: word for c, word in words.items() if all(row[c] != word for row in rest)}
    if any(
        is_named(word, ID, PATIENT, *CLASS) or table.holds_numbers(c) for c, word in once.items()
    ):
        return True
    if once != words or is_ucr(table):
        return False
    first, others = sample[0, numeric], sample[1:, numeric]
    return _is_grid(table, first, others[(others != first).any(axis=1)])


def is_ucr(table: TableFile) -> bool:
    """Named as in the UCR archive, with a class first."""
    first = table.rows[0]
    return table.path.name.split(".")[0].endswith(("_TRAIN", "_TEST")) and (
        all(is_number(cell) or cell in MISSING for cell in first)
        and (
            any(row[0] == first[0] for row in table.rows[1:])
            or not is_monotone(_numbers([first])[0])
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
        rising = [is_monotone(row[~np.isnan(row)]) for row in rest]
        if stands_out or (_is_even(first) and not any(map(_is_even, rest))):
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


def _without_header(table: TableFile, first: np.ndarray) -> str:
    if is_ucr(table) or len(first) < 4 or not is_monotone(first):
        return HEADERLESS
    if not all(table.holds_numbers(column, 0) for column in range(table.width)):
        return HEADERLESS
    if table.width == 2 or not is_counter(first) and (len(first) > 7 or _is_even(first)):
        return "columns"
    raise ambiguous(
        table, "the first column may be the grid or not", "columns", "values", "class-first"
    )


def _with_header(table: TableFile) -> str:
    names, skip = column_names(table), header_rows(table)
    channels = find_channels(names, str(table.dialect.decimal))
    on_grid = {column for points in channels.values() for column in points}
    others = [column for column in range(table.width) if column not in on_grid]
    # Under `X850` or `850 nm` stand points; `s1`, `s2` may as well be curves or channels.
    surely_grid = bool(channels) and set(channels) <= {"", "X", "x", "t", "V"}

    def named(*patterns: str) -> list[int]:
        return [column for column in others if is_named(names[column], *patterns)]

    def repeats(column: int) -> bool:
        return len({row[column] for row in table.rows[skip:]}) < len(table.rows) - skip

    keys, axes = named(ID, PATIENT, REPEAT, CHANNEL), named(AXIS) or named(MAYBE_AXIS)
    described = bool(keys or named(*CLASS))
    if is_paired(names):
        return "columns"
    if axes and any(map(repeats, keys)):
        leads = set(channels) == {"V"} and len(on_grid) <= 6
        if leads or all(is_named(prefix, CHANNEL, VALUE, "ch") for prefix in channels):
            return "long"
        if named(AXIS) and not surely_grid and len(on_grid) < 5:
            raise ambiguous(
                table, f"'{names[axes[0]]}' or the header may be the grid", "long", "rows"
            )
    if axes and not surely_grid:
        if not channels and (repeats(axes[0]) or repeats(0)):
            return "long"
        if named(AXIS) and not described and not repeats(axes[0]):
            return "columns"

    first = _numbers([row[:1] for row in table.rows[skip:]]).ravel()
    first = first[~np.isnan(first)]
    if described or not all(table.holds_numbers(c, skip) for c in others) or not is_monotone(first):
        return "rows" if channels else "long"
    if not channels or 0 in named(AXIS) or (0 in axes and not surely_grid):
        return "columns"

    # The header has a run of numbers, and so has the first column. One that only counts is no grid.
    header_counts = is_counter(np.array(list(next(iter(channels.values())).values())))
    like_grid = len(first) > 4 and not is_counter(first) and (_is_even(first) or not names[0])
    if 0 in on_grid and not (like_grid and header_counts):
        return "rows"
    if surely_grid and 0 not in axes and (is_counter(first) or (names[0] and not header_counts)):
        return "rows"
    if like_grid and 0 not in on_grid and (header_counts or not surely_grid):
        return "columns"
    raise ambiguous(table, "the header or the first column may be the grid", "rows", "columns")


def is_paired(names: list[str]) -> bool:
    """Whether each curve has a column for its own grid: time, a, time, b..."""
    return (
        len(names) > 2
        and len(names) % 2 == 0
        and all(is_named(n, AXIS) for n in names[::2])
        and len(set(names[::2])) == 1
    )
