"""A table of results, which can be shown as text or sent on as numbers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from Orange.data import ContinuousVariable, Domain, StringVariable, Table

from ...core.validation.intervals import Estimate


def percentage(share: float) -> str:
    """Without the sign. Only all reads as 100, and only none as 0."""
    near_end = 0 < share < 0.01 or 0.99 < share < 1
    return f"{100 * np.clip(share, 0.001, 0.999):.1f}" if near_end else f"{100 * share:.0f}"


def significant(value: float) -> str:
    """Three digits, and never an exponent."""
    if np.isinf(value):
        return "∞"
    decimals = 2 - int(np.floor(np.log10(abs(value)))) if abs(value) > 1e-12 else 0
    return f"{value:z.{max(decimals, 0)}f}"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


WHOLE, TWO_DECIMALS, THREE_DECIMALS = "{:.0f}".format, "{:z.2f}".format, "{:z.3f}".format


class Heading(NamedTuple):
    """A column of text, or with a `style` one of numbers, estimates, or pairs of counts."""

    title: str
    style: Callable[[float], str] | None = None

    def text(self, cell: Any) -> str:
        if self.style is None or isinstance(cell, str):
            return cell
        if isinstance(cell, tuple):
            return "" if np.isnan(cell[0]) else "{} / {}".format(*cell)
        value, low, high = cell if isinstance(cell, Estimate) else (cell, np.nan, np.nan)
        if np.isnan(value):
            return ""
        text = self.style(value) + ("%" if self.style is percentage else "")
        if not np.isnan(low + high):
            text += f" ({self.style(low)}{' to ' if low < 0 else '–'}{self.style(high)})"
        return text.replace("-", "−")


@dataclass
class Sheet:
    """The first column names a row's section, such as its learner, to which `remarks` may add."""

    title: str
    headings: Sequence[Heading]
    rows: Sequence[Sequence[Any]]
    note: str = ""
    remarks: Mapping[str, str] = field(default_factory=dict)

    def texts(self) -> tuple[list[str], list[tuple[str, list[list[str]]]]]:
        """The header, and each section's title and rows. Empty columns are left out."""
        cells = [list(map(Heading.text, self.headings, row)) for row in self.rows]
        shown = [j for j in range(1, len(self.headings)) if any(row[j] for row in cells)]
        sections = [
            (name + self.remarks.get(name, ""), [[row[j] for j in shown] for row in rows])
            for name, rows in groupby(cells, key=lambda row: row[0])
        ]
        return [self.headings[j].title for j in shown], sections

    def as_text(self) -> str:
        """With tabs between the cells, for pasting into a document."""
        header, sections = self.texts()
        lines = [header, *(line for title, rows in sections for line in ([title], *rows))]
        return "\n".join("\t".join(map(_inert, line)) for line in lines)

    def table(self) -> Table | None:
        if not self.rows:
            return None
        columns = list(zip(self.headings, zip(*self.rows, strict=True), strict=True))
        words = {heading.title: cells for heading, cells in columns if heading.style is None}
        counts_last = sorted(columns, key=lambda column: isinstance(column[1][0], tuple))
        numbers = dict(pair for column in counts_last for pair in _numbers(*column))
        table = Table.from_numpy(
            Domain(map(ContinuousVariable, numbers), None, list(map(StringVariable, words))),
            # Orange's tables hold no infinity, which a likelihood ratio can be.
            np.nan_to_num(np.column_stack([*numbers.values()]), nan=np.nan, posinf=np.nan),
            metas=np.array([*words.values()], dtype=object).T,
        )
        table.name = self.title.lower()
        return table


def _inert(cell: str) -> str:
    """A spreadsheet would run a name that starts like a formula."""
    cell = " ".join(cell.split())
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell


def _numbers(heading: Heading, cells: Sequence[Any]) -> Iterator[tuple[str, np.ndarray]]:
    if heading.style is None:
        return
    endings, values = [""], [[cell] for cell in cells]
    if isinstance(cells[0], Estimate | tuple):
        endings = ["", " low", " high"] if isinstance(cells[0], Estimate) else [" with", " without"]
        values = [[*cell] for cell in cells]
    yield from zip((heading.title + end for end in endings), np.array(values, float).T, strict=True)
