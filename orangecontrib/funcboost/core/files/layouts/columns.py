"""A curve in each column, beside a column with the grid."""

from itertools import takewhile

import numpy as np

from ...inputs import Progress
from ...roles import AXIS, CLASS, ID, MAYBE_AXIS, PATIENT, filled_down, is_named
from ..errors import FileError
from ..sequences import is_counter, is_monotone, known
from ..tables.block import Block
from ..tables.cells import MISSING, Row, is_units, is_word
from ..tables.values import BlockValues, read_block
from .grids import grid_in
from .headings import block_axis, grid_column, is_paired, value_columns
from .raw import RawCurves, gather, in_order


def read_columns(block: Block, progress: Progress) -> RawCurves:
    """Rows with a word in place of a grid value, above or below the points, describe the curves."""
    paired = is_paired(block)
    axis = 0 if paired else grid_column(block)
    others = [column for column in value_columns(block) if column != axis]
    curves = others if paired else [column for column in others if _is_curve(block, column, axis)]
    numbers, _, below, notes, rest = _read(block, axis, curves, progress)
    for column in sorted({*others} - {*curves}):
        notes.append(f"Column {block.left + column + 1} is no curve and was left out.")
    if paired:
        pairs = [pair[~np.isnan(pair).all(axis=1)] for pair in np.hsplit(numbers, block.width // 2)]
        traces = (in_order(pair[:, 0], pair[:, 1], block.file, notes) for pair in pairs)
        raw = gather([[trace] for trace in traces], [""], block.file)
        curves = curves[::2]
    else:
        unnamed = np.array([not block.names[column] for column in curves], dtype=bool)
        used = ~(unnamed & np.isnan(numbers[:, 1:]).all(axis=0))
        points, values = in_order(numbers[:, 0], numbers.T[1:][used], block.file, notes)
        raw, curves = RawCurves(values[:, None], points), np.compress(used, curves).tolist()
    raw.notes += notes
    raw.axis = block_axis(block, axis, numbers[:, 0], curves)

    def describes(row: Row) -> bool:
        label = row[axis] if len(row) == block.width else ""
        return is_word(label) and label != block.names[axis] and not label[0].isdigit()

    raw.rest = rest
    for row in [*block.heads, *takewhile(describes, below)]:
        cells = [row[c] or row[c - 1] if paired else row[c] for c in curves]
        _describe(raw, "" if paired else row[axis], cells, is_header=row == block.names)
    return raw


def _read(block: Block, axis: int, curves: list[int], progress: Progress) -> BlockValues:
    """The numbers are the grid's column and then the curves' columns."""
    if block.holds_numbers(axis):
        read = read_block(block, [axis, *curves], (), progress, until="restart")
        numbers = read.numbers
    else:
        read = read_block(block, curves, [axis], progress, until="restart")
        cells = read.texts[:, 0]
        numbers = np.column_stack([grid_in(cells.tolist(), block.table.decimal), read.numbers])
        labelled = np.array([cell[:1].isalpha() for cell in cells], dtype=bool)
        results = np.isnan(numbers[:, 0]) & (labelled | (np.isnan(numbers).mean(axis=1) >= 0.5))
        numbers = numbers[~_at_the_end(results)]  # such as "Max V" under the times
    padding = _at_the_end(np.isnan(numbers[:, 1:]).all(axis=1))
    return read._replace(numbers=numbers[~padding])


def _describe(raw: RawCurves, label: str, cells: Row, is_header: bool) -> None:
    """Adds a row of the file as a column that describes the curves."""
    levels = len(set(cells))
    if not is_named(label, ID, PATIENT, *CLASS):
        if not any(cells) or is_units(cells) or levels == 1 < len(cells):
            return
        if is_header or is_named(label, AXIS, ""):
            cells = list(filled_down(np.array(cells, dtype=object)))  # a name over its replicates
            # Words that repeat are classes. Codes that repeat are replicates, unless they are few.
            least = levels**2 if any(map(str.isdigit, cells[0])) else 2 * levels
            label = "class" if len(cells) >= max(least, 2) else "id"
    name = f"{label} ({len(raw.columns) + 1})" if label in raw.columns else label
    raw.columns[name] = np.array(["" if cell in MISSING else cell for cell in cells], object)


def _at_the_end(rows: np.ndarray) -> np.ndarray:
    return np.logical_and.accumulate(rows[::-1])[::-1]


def _is_curve(block: Block, column: int, axis: int) -> bool:
    """Text, a count of the rows and the grid in other units are none."""
    values, name = block.numbers(column), block.names[column]
    # A curve with many words, such as `<LOD`, must stop the reading and not vanish.
    if not (block.holds_numbers(column) or 4 * len(known(values)) > len(values) > 4):
        return False
    if block.role(column) or block.width == 2:
        return True
    if name and name == block.names[axis] and is_monotone(values):  # tables side by side
        if block.column(column) != block.column(axis):
            raise FileError(
                f"In {block.file}, column {block.left + column + 1} starts a table with another "
                "grid. Put the tables under each other, or mark the block to read."
            )
        return False
    second_axis = is_named(name, AXIS, MAYBE_AXIS) and is_monotone(values)
    return column > axis + 2 or not (second_axis or column < axis and is_counter(values))
