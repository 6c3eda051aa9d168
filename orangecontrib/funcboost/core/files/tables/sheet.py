"""A table of text under a row of names, such as a sheet of diagnoses."""

from itertools import islice
from statistics import median_low

import pandas as pd

from ...roles import CLASS, PATIENT, RECORD, SUMMARY, is_named
from ..errors import FileError
from .cells import NO_VALUE, Row
from .table import TableFile, check_size


def read_sheet(table: TableFile) -> pd.DataFrame:
    """All cells as text, with "" for a gap. Titles, empty rows and last totals are left out.

    Two columns with no header are named "column 1" and "column 2".
    """
    check_size(table.text.lines * max(map(len, table.rows)), table.path.name)
    rows = [row for row in islice(table.all_rows(), table.asked.skip, None) if row]
    header = 0 if table.asked.skip is not None else _header(rows)
    names, body = rows[header], [row for row in rows[header + 1 :] if row != rows[header]]
    if len(names) == 2 and names[1:] in (row[1:] for row in body):  # that "name" is a value
        names, body = ["column 1", "column 2"], [names, *body]
    while body and (_is_footnote(body[-1]) or _is_total(body)):
        body.pop()
    width = max(map(len, [names, *body]))
    body = [row + [""] * (width - len(row)) for row in body]
    sheet = pd.DataFrame(body, columns=range(width), dtype=object)
    sheet = sheet.where(~sheet.isin(NO_VALUE), "")
    if len(names) < sheet.shape[1] and table.separator in ",;":
        raise FileError(
            f"In {table.path.name}, column {len(names) + 1} has values but no name. Name it, or "
            f"put quotes around cells that hold '{table.separator}'."
        )
    names = names + [""] * (sheet.shape[1] - len(names))
    if twice := [name for place, name in enumerate(names) if name and name in names[:place]]:
        raise FileError(f"{table.path.name} has two columns named '{twice[0]}'. Rename one.")
    used = {c: name or f"column {c + 1}" for c, name in enumerate(names) if name or any(sheet[c])}
    return sheet[list(used)].rename(columns=used)


def _header(rows: list[Row]) -> int:
    """The first row that is as full as most, or that names a column of ids or classes."""
    filled = [len(row) - row.count("") for row in rows[:200]]
    # pandas and R leave the column of row numbers without a name.
    filled = [n + (n > 1 and not row[0]) for n, row in zip(filled, rows, strict=False)]
    wide = [row for row, count in enumerate(filled) if count >= max(median_low(filled), 2)]
    known = (
        row
        for row in wide[:20]
        if any(is_named(cell, *RECORD, PATIENT, *CLASS) for cell in rows[row])
        and rows[row][-1] not in (other[-1] for other in rows[row + 1 :] if other != rows[row])
    )
    return next(known, wide[0] if wide else 0)


def _is_footnote(row: Row) -> bool:
    return len(row) == 1 and row[0].count(" ") > 1


def _is_total(body: list[Row]) -> bool:
    column, label = next((column, cell) for column, cell in enumerate(body[-1]) if cell)
    alike = sum(row[column : column + 1] == [label] for row in body)
    return is_named(label, SUMMARY) and label.lower() not in ("min", "max") and alike == 1
