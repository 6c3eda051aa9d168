"""Tables as files that Orange opens unchanged, and in which a spreadsheet runs no formula."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import numpy as np
from Orange.data import Domain, Table, Variable
from Orange.data.io import CSVReader, TabReader
from Orange.data.variable import MISSING_VALUES

FORMATS = {".tab": TabReader, ".tsv": TabReader, ".csv": CSVReader}
_FORMULA = re.compile(r"[=+@]|-(?![\d.]+(e[-+]\d+)?$)")  # a negative number is none
_TAKEN_FOR_MISSING = {text for text in MISSING_VALUES if isinstance(text, str) and text}


def save_table(table: Table, path: Path) -> list[str]:
    """Save in Orange's format. Returns the texts that had to be put in brackets."""
    file_format, is_csv = FORMATS[path.suffix.lower()], path.suffix.lower() == ".csv"
    table, bracketed = _as_written(table)
    with _replacing(path) as stream:
        plain = csv.writer(stream, delimiter=file_format.DELIMITERS[0])
        quoted = csv.writer(stream, plain.dialect, quoting=csv.QUOTE_ALL)
        header: list[list[str]] = []
        file_format.write_headers(header.append, table)
        # Orange strips the space again, as it would not an apostrophe.
        guard = " " if is_csv else ""
        # It also guesses the quoting from the first lines, so one of them leaves no doubt.
        for writer, row in zip((plain, quoted, plain), header, strict=True):
            writer.writerow(_guarded(row, guard))
        file_format.write_data(lambda row: plain.writerow(_guarded(row, guard)), table)
    file_format.write_table_metadata(str(path), table)
    return bracketed


def save_rows(rows: Iterable[Sequence[str]], path: Path) -> None:
    """Save a CSV file for people to read."""
    with _replacing(path) as stream:
        csv.writer(stream).writerows(_guarded(row, "'") for row in rows)


def _as_written(table: Table) -> tuple[Table, list[str]]:
    """With no rounding of numbers, and with brackets around such texts as "~" and "NA"."""
    found: set[str] = set()

    def kept(text: str) -> str:
        if text not in _TAKEN_FOR_MISSING:
            return text
        found.add(text)
        return f"({text})"

    def written(var: Variable) -> Variable:
        if var.is_discrete:
            return var.copy(values=tuple(map(kept, var.values)))
        if var.is_continuous:
            var = var.copy()
            var.number_of_decimals = None
        return var

    domain, metas = table.domain, table.metas.copy()
    for column in np.flatnonzero([var.is_string for var in domain.metas]):
        metas[:, column] = list(map(kept, metas[:, column]))
    parts = (
        list(map(written, part)) for part in (domain.attributes, domain.class_vars, domain.metas)
    )
    copy = Table.from_numpy(Domain(*parts), table.X, table.Y, metas, attributes=table.attributes)
    return copy, sorted(found)


def _guarded(cells: Sequence[str], guard: str) -> Sequence[str]:
    return [guard + cell if _FORMULA.match(cell) else cell for cell in cells] if guard else cells


@contextmanager
def _replacing(path: Path) -> Iterator[TextIO]:
    """The file appears whole or not at all."""
    draft = path.with_name(f".{path.name}.partial")
    try:
        with draft.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            yield stream
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
