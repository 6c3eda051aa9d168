"""A table of counts as a file that Orange opens with its types and roles."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from . import columns as names
from .codogram import all_words
from .cohort import Cohort
from .columns import Column, fold_columns
from .counts import CohortCounts

SEPARATORS = {".tab": "\t", ".tsv": "\t", ".csv": ","}


def write_counts(path: Path, cohort: Cohort, counted: CohortCounts) -> None:
    targets = [column.take(counted.sources) for column in cohort.targets]
    metas = [column.take(counted.sources) for column in cohort.metas] + counted.metas
    patients = next(column.values for column in metas if column.name == names.PATIENT)
    labels = np.column_stack([np.empty((len(patients), 0)), *(c.values for c in targets)])
    columns = [
        column._replace(categories=tuple(_as_text(column.categories, path)))
        for column in targets + metas + fold_columns(labels, patients)
    ]
    words = all_words(counted.coding.letters, counted.coding.length)

    def rows() -> Iterator[list]:
        yield words + [column.name for column in columns]
        yield ["continuous"] * len(words) + [_type(column) for column in columns]
        yield [""] * len(words) + ["class"] * len(targets) + ["meta"] * len(columns[len(targets) :])
        for counts, *cells in zip(counted.counts, *map(_cells, columns), strict=True):
            yield counts.astype(int).tolist() + cells

    write_rows(path, rows())


def write_rows(path: Path, rows: Iterable[Sequence]) -> None:
    """The file appears whole or not at all."""
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("w", encoding="utf-8", errors="replace", newline="") as stream:
        writer = csv.writer(stream, delimiter=SEPARATORS[path.suffix.lower()])
        writer.writerows(_as_text(row, path) for row in rows)
    partial.replace(path)


def _as_text(cells: Sequence, path: Path) -> Sequence:
    """A spreadsheet that opens a CSV file would run some text as a formula."""
    if not path.name.lower().endswith(".csv"):
        return cells
    return [f"'{c}" if isinstance(c, str) and c.startswith(tuple("=+-@")) else c for c in cells]


def _type(column: Column) -> str:
    if len(column.categories) > 1:
        return " ".join(value.replace(" ", r"\ ") for value in column.categories)
    if column.categories:
        return "discrete"
    return "string" if column.values.dtype == object else "continuous"


def _cells(column: Column) -> list:
    values = column.values.tolist()
    if column.values.dtype == object:
        return values
    label = (lambda code: column.categories[int(code)]) if column.categories else float
    return ["" if np.isnan(value) else label(value) for value in values]
