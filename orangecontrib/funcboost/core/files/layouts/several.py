"""Several tables in a file or a workbook: more curves, more channels, or results to leave out."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from ...inputs import Progress, no_progress
from ...roles import AXIS, CLASS, ID, PATIENT, RESULTS, STATISTICS, SUMMARY, is_named
from ..errors import FileError
from ..sequences import is_monotone
from ..tables.block import Block, find_block
from ..tables.cells import Row, is_value
from ..tables.table import NoNumbers, TableFile, check_size, open_table
from ..tables.values import Rest
from ..times import MOMENT
from .channels import join_channels
from .grids import find_channels
from .guess import arrange
from .raw import RawCurves, gather

TABLES = {"curves": "More curves", "channels": "Channels", "first": "Only the first"}

type Reader = Callable[[Block], RawCurves]


@dataclass
class Part:
    """The curves of one table."""

    block: Block
    raw: RawCurves
    goes_on: bool = False  # under the header of the table before


def unclear_tables(doubt: str, *choices: str) -> FileError:
    offered = " or ".join(f"'{TABLES[choice]}' ({choice})" for choice in choices or TABLES)
    return FileError(f"{doubt}. Under Several tables, choose {offered}.")


def with_other_tables(
    first: Part, layout: str, read: Reader, choice: str | None, progress: Progress = no_progress
) -> RawCurves:
    """The first table's curves, joined with those of the tables around it and on other sheets."""
    parts, notes = [first], list[str]()
    search = _Search(first, layout, read, notes, progress)
    if choice == "first":
        parts += search.own_groups()
    for part in search.parts() if choice != "first" else ():
        if choice is None and (doubt := _doubt(first, part)):
            raise unclear_tables(f"In {first.block.file}, the table {_place(part.block)} {doubt}")
        parts.append(part)
    sheets = (None, *first.block.table.text.sheets)
    parts.sort(key=lambda p: (sheets.index(p.block.table.text.sheet), p.block.first_row))
    raw = first.raw if len(parts) == 1 else _joined(parts, as_channels=choice == "channels")
    raw.notes += notes
    return raw


@dataclass
class _Search:
    """Finds the other tables of curves, and reads them in the layout of the first."""

    first: Part
    layout: str
    read: Reader
    notes: list[str]
    progress: Progress

    def parts(self) -> Iterator[Part]:
        block, table = self.first.block, self.first.block.table
        searches = [self._from(*self._next(block, self.first.raw.rest, block.marks.rows[1]))]
        if not (any(block.marks.rows) or block.marks.header or table.asked.skip):
            searches.append(self._above())
        if not (any(block.marks.rows) or table.asked.sheet):
            searches += [self._on(name) for name in table.text.sheets if name != table.text.sheet]
        return chain(*searches)

    def own_groups(self) -> Iterator[Part]:
        """The further cases that stand under the first table's header, after captions."""
        part = self.first
        while part.raw.rest and part.raw.rest.resumes:
            stop = part.block.marks.rows[1]
            following = next(self._from(*self._next(part.block, part.raw.rest, stop)), None)
            if not following or not following.goes_on or _same_cases(self.first, following):
                return
            yield (part := following)

    def _above(self) -> Iterator[Part]:
        """A small table above a large one passes for settings, unless it has the same grid."""
        block = self.first.block
        rows = block.table.rows[: block.start - len(block.heads)]
        if sum(sum(map(is_value, row[:10])) > 1 for row in rows) > 1:
            try:
                above = arrange(self._block(block.table.part(0, len(rows))), self.layout)[0]
                raw = self.read(above)
            except FileError:
                return
            if np.array_equal(raw.grid, self.first.raw.grid):
                yield Part(above, raw)

    def _on(self, sheet: str) -> Iterator[Part]:
        table = self.first.block.table
        try:
            block = self._block(open_table(table.path, replace(table.asked, sheet=sheet)))
            yield from self._from(block, goes_on=False)
        except NoNumbers:  # as on a cover page
            return
        except FileError as fault:
            advice = f"This is on the sheet '{sheet}'. Choose a sheet to read only that one."
            raise FileError(f"{fault} {advice}") from None

    def _from(self, block: Block | None, goes_on: bool) -> Iterator[Part]:
        """The tables of curves, from one block to the end of its file or sheet."""
        while block is not None:
            self.progress(1)
            block, raw = self._read(block, goes_on)
            if raw and self._holds_curves(block, raw):
                yield Part(block, raw, goes_on)
            elif not self.notes:
                self.notes.append(f"Results or settings, as {_place(block)}, were left out.")
            rest = raw.rest if raw else Rest(block.stop or len(block.table.rows))
            block, goes_on = self._next(block, rest)

    def _next(
        self, block: Block, rest: Rest | None, stop: int | None = None
    ) -> tuple[Block | None, bool]:
        """The block after another, and whether it stands under the same header."""
        if rest is None:
            return None, False
        table = block.table.part(rest.start, stop)
        if rest.resumes:
            marks, start = replace(block.marks, rows=(None, None)), rest.resumes - rest.start
            return replace(block, table=table, marks=marks, start=start, stop=None), True
        try:
            found = self._block(table)
        except NoNumbers:
            return None, False
        if self.layout == "columns" and not found.heads and found.width == block.width:
            found = replace(found, names=block.names, heads=block.heads)  # they were named once
        return found, False

    def _block(self, table: TableFile) -> Block:
        return find_block(table, replace(self.first.block.marks, rows=(None, None), header=None))

    def _read(self, block: Block, goes_on: bool) -> tuple[Block, RawCurves | None]:
        ours = self.first.block
        try:
            block = block if goes_on else arrange(block, self.layout)[0]
            return block, self.read(block)
        except FileError:
            # A fault in a table like the first must be mended, or its curves would be lost.
            points = min(len(self.first.raw.grid), 100)
            down = self.layout == "columns" and is_monotone(block.numbers(0))
            grid = block.column(0) if down else block.names
            same_names = any(ours.names) and block.names[-2:] == ours.names[-2:]
            alike = same_names or 2 * sum(map(is_value, grid)) > points
            if alike and not _is_titled(block, RESULTS):
                raise
            return block, None

    def _holds_curves(self, block: Block, raw: RawCurves) -> bool:
        """Or else results, settings, or the means of the first table's curves."""
        ours, points = self.first.block, len(self.first.raw.grid)
        observed = int(np.isfinite(raw.values).any(axis=(0, 1)).sum())
        captions = STATISTICS if observed == points else RESULTS
        if _is_titled(block, captions) and not _is_titled(ours, captions):
            return False
        if not observed or _only_means(raw) and not _only_means(self.first.raw):
            return False
        if block.names == ours.names and any(ours.names):
            return True
        if self.layout == "rows" and not find_channels(block.names, block.table.decimal):
            return False
        names_down = ours.holds_numbers(0) and not block.holds_numbers(0)  # and not the grid
        return observed >= max(points / 4, 2) and not (self.layout == "columns" and names_down)


def _place(block: Block) -> str:
    sheet = block.table.text.sheet
    return f"at row {block.first_row}" + (f" of the sheet '{sheet}'" if sheet else "")


def _is_titled(block: Block, pattern: str) -> bool:
    return any(is_named(row[0], pattern) for row in block.titles[-1:])


def _only_means(raw: RawCurves) -> bool:
    return any(all(is_named(cell, SUMMARY) for cell in cells) for cells in raw.columns.values())


def _same_cases(first: Part, other: Part) -> bool:
    """Whether two tables may hold two measurements of the same cases."""
    if len(first.raw.values) == len(other.raw.values) == 1:  # a name such as `Abs` is no id
        return False
    ours, theirs = (
        set(zip(*(c for n, c in raw.columns.items() if is_named(n, ID, PATIENT)), strict=True))
        or set(zip(*(c for n, c in raw.columns.items() if not is_named(n, *CLASS)), strict=True))
        for raw in (first.raw, other.raw)
    )
    if ours or theirs:
        return 2 * len(ours & theirs) > min(len(ours), len(theirs))
    return len(first.raw.values) == len(other.raw.values) and not other.goes_on


def _doubt(first: Part, other: Part) -> str:
    """Why a table is not plainly more curves of the first one's kind."""
    ours, theirs = first.raw, other.raw
    ends = np.array([ours.grid[[0, -1]], theirs.grid[[0, -1]]])
    if 2 * (ends[:, 1].min() - ends[:, 0].max()) < np.ptp(ends):
        return "has another grid than the first"
    units = (ours.axis.unit, theirs.axis.unit), (ours.axis.value_unit, theirs.axis.value_unit)
    if ours.channels != theirs.channels or any(a and b and a != b for a, b in units):
        return "has other units or channels than the first"
    if _same_cases(first, other):
        return "may hold more curves, or another measurement of the same cases"
    return ""


def _joined(parts: list[Part], as_channels: bool) -> RawCurves:
    raws, file = [part.raw for part in parts], parts[0].block.file
    sheets = [part.block.table.text.sheet or "" for part in parts]
    captions = _captions([part.block for part in parts])
    if as_channels:
        names = sheets if len(set(sheets)) == len(raws) else captions
        numbered = [f"table {place}" for place in range(1, len(raws) + 1)]
        names = names if len(set(names)) == len(raws) else numbered
        return join_channels(raws, names, [f"'{name}' in {file}" for name in names], in_order=True)
    leading = [next(iter(raw.columns), "") for raw in raws]
    if all(sum(name in raw.columns for raw in raws) < len(raws) for name in leading):
        for raw, name in zip(raws, leading, strict=True):  # the ids, under each table's own heading
            raw.columns = {"id" if n == name else n: cells for n, cells in raw.columns.items()}
    ids = {tuple(raw.columns.get("id", ())) for raw in raws}
    lone = len(ids) == 1 and all(len(raw.values) == 1 for raw in raws)
    for title, names in (("sheet", sheets), ("id" if lone else "table", captions)):
        for raw, name in zip(raws, names, strict=True) if len(set(names)) > 1 else ():
            if title == "id" or title not in raw.columns:
                raw.columns[title] = np.full(len(raw.values), name, dtype=object)
    return one_after_another(raws, file)


def one_after_another(raws: list[RawCurves], file: str) -> RawCurves:
    """The curves of all, with the columns of any."""
    first = raws[0]
    if any(raw.channels != first.channels for raw in raws):
        raise unclear_tables(f"The tables in {file} differ in their channels", "channels", "first")
    check_size(sum(raw.values.size for raw in raws), file)
    curves = [[(raw.grid, trace) for trace in curve] for raw in raws for curve in raw.values]
    joined = gather(curves, first.channels, file)
    joined.axis = first.axis
    joined.notes += [note for raw in raws for note in raw.notes]
    for name in dict.fromkeys(name for raw in raws for name in raw.columns):
        cells = [raw.columns.get(name, np.full(len(raw.values), "", object)) for raw in raws]
        joined.columns[name] = np.concatenate(cells)
    return joined


def _captions(blocks: list[Block]) -> list[str]:
    """What tells the tables apart: of the lines above each, one that differs between them."""

    def text(row: Row) -> str:  # of `Sample:, S1`, just the value
        return re.sub(r"^[#*\s]+|:$", "", row[-1] if len(row) == 2 else " ".join(filter(None, row)))

    # Counted from the header up, as the first table has the file's own titles above it too.
    lines = [[text(row) for row in reversed(block.titles)] for block in blocks]
    found = list(zip(*lines, strict=False))[::-1]
    if not any(is_named(block.names[0], ID, PATIENT, AXIS, "") for block in blocks):
        found.append(tuple(block.names[0] for block in blocks))
    found = [names for names in found if len(set(names)) > 1]
    return list(min(found, key=lambda names: bool(MOMENT.fullmatch(names[0])), default=()))
