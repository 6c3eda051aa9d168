"""A row for each point: which curve, where on the grid, and the value."""

import numpy as np
import pandas as pd

from ... import roles
from ...inputs import Progress, part_of
from ...roles import AXIS, CHANNEL, CLASS, ID, MAYBE_AXIS, PATIENT, TEMPERATURE, is_named
from ..errors import FileError
from ..sequences import is_counter
from ..tables.block import Block
from ..tables.cells import as_text, spellings
from ..tables.values import read_block
from .extras import summary_rows
from .grids import grid_in
from .headings import block_axis, column_names
from .raw import RawCurves, gather, in_order

_REPEAT = rf"{roles.REPEAT}|cycle.*"


def read_long(block: Block, progress: Progress) -> RawCurves:
    """Numeric columns that change within a curve are its channels; the rest describe it."""
    table = _LongTable(block, part_of(progress, 0, 0.8))
    points, names, notes = table.points, column_names(block), table.notes
    axis, at = table.pop_grid()
    channel, slots = table.pop_channels()
    progress(0.85)
    keys = table.find_keys(_numbered(channel, at))
    curve = table.numbered(keys)
    progress(0.9)

    by_curve = points.groupby(curve)
    varies, firsts = (by_curve.min() < by_curve.max()).any(), by_curve.first()
    numbers = [c for c in table.numbers if c not in keys and not table.is_named(c, _REPEAT)]
    varying = [column for column in numbers if varies[column] and not block.role(column)]
    if any(table.is_named(key, "well.*|sample ?pos") for key in keys):  # the plate's temperature
        varying = [column for column in varying if not table.is_named(column, TEMPERATURE)]
    measured = block.having("value", []) or varying or block.having("value", numbers, roles.VALUE)
    if not measured or (count := len(firsts) * len(slots)) >= len(points):
        raise table.no_curves()
    trace, values = curve * len(slots) + channel, points[measured].to_numpy().T
    order, traces = trace.argsort(kind="stable"), []
    for rows in np.split(order, np.searchsorted(trace[order], np.arange(1, count))):
        grid, own = in_order(at[rows], values[:, rows], block.file, notes)
        traces += [(grid, each) for each in own]
    titles = [names[column] for column in measured] if len(measured) > 1 else [""]
    channels = [f"{slot} {title}".strip() for slot in slots for title in titles]
    size = len(channels)
    raw = gather([traces[i : i + size] for i in range(0, len(traces), size)], channels, block.file)
    raw.axis = block_axis(block, axis, at[order], measured)
    for column in (c for c in points if c not in measured):
        changes = f"'{names[column]}' changes within a curve"
        if not varies[column]:
            raw.columns[names[column]] = table.text(column, firsts[column].to_numpy())
        elif block.role(column) == "class" or table.is_named(column, *CLASS[:3]):
            raise FileError(f"In {block.file}, {changes}. Give each curve one.")
        else:
            notes.append(f"The column {changes} and was left out.")
    raw.notes += notes
    raw.rest = table.rest
    return raw


class _LongTable:
    """The block's columns, all as numbers: a text column holds places in its `words`."""

    def __init__(self, block: Block, progress: Progress):
        self.block, self.words = block, dict[int, np.ndarray]()
        texts = list(filter(self._is_text, block.columns))
        numbers = [column for column in block.columns if column not in texts]
        read = read_block(block, numbers, texts, progress, until="caption and restart")
        values, cells, _, self.notes, self.rest = read
        columns = dict(zip(numbers, values.T, strict=True))
        for column in numbers if block.width > 3 else ():
            if is_counter(columns[column]) and not block.having("grid", [column], AXIS, MAYBE_AXIS):
                del columns[column]  # it numbers the rows
        for column, own in zip(texts, cells.T, strict=True):
            codes, words = pd.factorize(own)
            if self.is_named(column, CHANNEL, *CLASS):
                usual = spellings(dict(zip(words, np.bincount(codes), strict=True)))
                merged, words = pd.factorize(np.array([usual[word] for word in words], object))
                codes = merged[codes]
            self.words[column] = words
            columns[column] = np.where((words == "")[codes], np.nan, codes)
        kept = np.ones(len(cells), dtype=bool)
        for own in cells.T:
            if (rows := summary_rows(own)).any():
                kept &= ~rows
                self.notes.append(f"Summaries, such as '{own[rows][0]}', were left out.")
        self.points = points = pd.DataFrame({c: columns[c][kept] for c in sorted(columns)})
        named = block.having("id", list(points), f"{ID}|{PATIENT}|{_REPEAT}")
        self.keys = [
            c for c in named + block.having("patient", []) if points[c].nunique() < len(points)
        ]
        merged = points[self.keys].isna().all(axis=1)  # named in a curve's first row only
        points.loc[merged, self.keys] = points[self.keys].ffill()[merged]

    @property
    def numbers(self) -> list[int]:
        return [column for column in self.points if column not in self.words]

    def is_named(self, column: int, *patterns: str) -> bool:
        return is_named(self.block.names[column], *patterns)

    def _is_text(self, column: int) -> bool:
        if (role := self.block.role(column)) and role not in ("grid", "value"):
            return True
        label = not role and self.is_named(column, ID, PATIENT, CHANNEL, *CLASS)
        if not role and not self.is_named(column, AXIS, MAYBE_AXIS, roles.VALUE):
            cells = self.block.column(column)  # codes such as 007 keep their zeros
            label |= all(map(str.isdigit, cells)) and len(cells[0]) > 1 and cells[0][0] == "0"
        return label or not self.block.holds_numbers(column)

    def text(self, column: int, values: np.ndarray) -> np.ndarray:
        if column not in self.words:
            return as_text(values)
        return np.append(self.words[column], "")[np.nan_to_num(values, nan=-1).astype(int)]

    def numbered(self, columns: list[int]) -> np.ndarray:
        return _numbered(np.zeros(len(self.points), dtype=int), *(self.points[c] for c in columns))

    def pop_grid(self) -> tuple[int, np.ndarray]:
        """Of the columns named as a grid, or else of all numbers, the first that runs one way."""
        block, points = self.block, self.points
        columns = [column for column in points if not self.is_named(column, "x")]
        patterns = AXIS, MAYBE_AXIS, "variable|name|key", _REPEAT, TEMPERATURE
        named = [column for each in patterns for column in block.having("grid", columns, each)]
        ids = [key for key in self.keys if not self.is_named(key, _REPEAT)]
        ids += block.having("channel", list(self.words), CHANNEL)
        found = None
        for column in dict.fromkeys([*named, *self.numbers]):
            if found and column not in named:  # the rows are shuffled
                break
            at = points[column].to_numpy()
            if column in self.words:
                grid = np.append(grid_in([*self.words[column]], block.table.decimal), np.nan)
                at = grid[np.nan_to_num(at, nan=-1).astype(int)]
            owner = self.numbered([key for key in ids if key != column])
            steps = pd.Series(at).groupby(owner).diff()
            one_way = max((steps > 0).sum(), (steps < 0).sum()) > 0.6 * steps.count()
            if one_way or block.role(column) == "grid":
                found = column, at
                break
            plausible = column in named and not self.is_named(column, TEMPERATURE)
            if plausible and not found and steps.any():
                found = column, at
        if not found:
            raise self.no_curves()
        del points[found[0]]
        return found

    def pop_channels(self) -> tuple[np.ndarray, list[str]]:
        """Each row's channel, and their names."""
        texts = [column for column in self.words if column in self.points]
        for column in self.block.having("channel", texts, CHANNEL)[:1]:
            codes, found = pd.factorize(self.points.pop(column).to_numpy(), use_na_sentinel=False)
            return codes, list(self.text(column, found))
        return np.zeros(len(self.points), dtype=int), [""]

    def find_keys(self, place: np.ndarray) -> list[int]:
        """The columns that tell curves apart: those named so, and more if points would collide."""
        points, rows = self.points, len(place)
        keys = [key for key in self.keys if key in points]

        def settles(columns: list[int]) -> bool:
            return _numbered(place, self.numbered(columns)).max() + 1 >= 0.95 * rows

        if 2 * self.numbered(keys).max() >= rows:  # the visits are the points, and not the curves
            keys = [key for key in keys if not self.is_named(key, _REPEAT)]
        if self.block.having("id", []) or (keys and settles(keys)):
            return keys
        levels, runs = points.nunique(), (points.diff() != 0).sum()
        taken = keys + (self.numbers if len(self.numbers) == 1 else [])
        free = [c for c in points if c not in taken and not self.block.role(c)]
        enough = [c for c in free if 1.5 * levels[c] < rows and settles([*keys, c])]
        # An id keeps its rows together, and has more values than a trait.
        if together := [column for column in enough if runs[column] == levels[column]]:
            return [*keys, max(together, key=levels.get)]
        steady = keys + [column for column in free if 3 * runs[column] <= rows]  # a map's X and Y
        if not enough or settles(steady):
            return steady
        return [*keys, min(enough, key=lambda c: (self.is_named(c, roles.SEX, *CLASS), levels[c]))]

    def no_curves(self) -> FileError:
        return FileError(
            f"No curves were found in {self.block.file}. Choose the layout, or mark the grid, the "
            "ids and the values on the file's cells."
        )


def _numbered(numbers: np.ndarray, *columns: pd.Series | np.ndarray) -> np.ndarray:
    """Each row's combination of a whole number and more values, as 0, 1, ... in their order."""
    for column in columns:
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        numbers = pd.factorize(numbers * len(codes) + codes)[0] if numbers.any() else codes
    return numbers
