"""A row for each point: which curve, where on the grid, and the value."""

import numpy as np
import pandas as pd

from ...inputs import Progress
from ..cells import spellings
from ..names import (
    AXIS,
    CHANNEL,
    CLASS,
    ID,
    MAYBE_AXIS,
    PATIENT,
    REPEAT,
    SUMMARY,
    VALUE,
    is_named,
    named,
)
from ..source import FileError
from ..table import TableFile
from .header import column_names, distinct_names, header_rows
from .parts import Parts, as_text, gather


def read_long(table: TableFile, progress: Progress) -> Parts:
    file, skip = table.path.name, header_rows(table)
    given = column_names(table)
    names = distinct_names(given, list(range(table.width)))
    used = [c for c in range(table.width) if given[c] or not table.holds_numbers(c, skip)]
    numeric = [
        c
        for c in used
        if table.holds_numbers(c, skip)
        and not is_named(names[c], ID, PATIENT, REPEAT, CHANNEL, *CLASS)
    ]
    worded = [c for c in used if c not in numeric]
    if len(numeric) < 2:
        raise _not_long(file)
    values, words = table.read(numeric, worded, skip, progress)
    if len(words) and any(
        is_named(w, SUMMARY) and w not in words[:-1, i] for i, w in enumerate(words[-1])
    ):
        values, words = values[:-1], words[:-1]
    if not len(values):
        raise _not_long(file)
    numbers = dict(zip((names[c] for c in numeric), values.T, strict=True))
    texts = dict(zip((names[c] for c in worded), words.T, strict=True))

    channel_column = next(iter(named(texts, CHANNEL)), None)
    channel, channel_names = _codes(texts.pop(channel_column) if channel_column else [""])
    channel = np.broadcast_to(channel, len(values))
    keys = [
        n for n in texts if is_named(n, ID, PATIENT, REPEAT) and len(set(texts[n])) < len(values)
    ]
    first = names[used[0]]
    if not keys and first in numbers and len(numbers) > 2 and not is_named(first, AXIS, MAYBE_AXIS):
        keys, texts[first] = [first], as_text(numbers.pop(first))  # an id under a name of its own
    keys = keys or list(texts)[:1]
    for key in keys:  # spreadsheets often name a curve in its first row only
        texts[key] = (
            pd.Series(texts[key]).where(texts[key] != "").ffill().to_numpy(object, na_value="")
        )
    curve = _combine([texts[key] for key in keys], len(values))

    varying = [name for name in numbers if not _is_constant(numbers[name], curve)]
    axis = next(iter(named(numbers, AXIS) or named(varying, MAYBE_AXIS) or varying), None)
    if axis is None:
        raise _not_long(file)
    at = numbers.pop(axis)
    measured = [name for name in numbers if name in varying or is_named(name, VALUE)]
    if not measured:
        raise _not_long(file)
    if not is_named(axis, AXIS, MAYBE_AXIS) and not _runs_one_way(at, curve, channel):
        raise _not_long(file)
    if not np.isfinite(at).all():
        raise FileError(f"In {file}, a row has no '{axis}'. Fill it in or delete the row.")

    order, twice = _sort(curve, channel, at)
    if len(twice) and (
        more := [n for n in texts if n not in keys and not _is_constant(texts[n], curve)]
    ):
        keys += more  # ids that start again in each class, say
        curve = _combine([texts[key] for key in keys], len(values))
        order, twice = _sort(curve, channel, at)
    if len(twice):
        which = ", ".join(texts[key][twice[0]] for key in keys)
        raise FileError(
            f"In {file}, the curve {which} has two values at {axis} {at[twice[0]]:.10g}. Give each "
            "curve its own 'id', or add a column 'channel'."
        )

    count, slots = curve.max() + 1, len(channel_names)
    channels = [
        f"{slot} {name}".strip() if len(measured) > 1 else slot
        for slot in channel_names
        for name in measured
    ]
    if count * slots > 2 * len(values):
        raise FileError(f"In {file}, most curves lack most channels. Check '{channel_column}'.")
    ends = np.searchsorted((curve * slots + channel)[order], np.arange(1, count * slots))
    traces = [
        (at[rows], numbers[name][rows]) for rows in np.split(order, ends) for name in measured
    ]
    size = len(channels)
    parts = gather([traces[i : i + size] for i in range(0, len(traces), size)], channels, file)
    if not is_named(axis, AXIS, MAYBE_AXIS) or any(
        not is_named(k, ID, PATIENT, REPEAT) for k in keys
    ):
        parts.notes.append(
            f"Curves were told apart by {', '.join(keys)}, with '{axis}' as the grid."
        )

    for name, cells in (texts | {n: numbers[n] for n in numbers if n not in measured}).items():
        if is_named(name, *CLASS) and not _is_constant(cells, curve):
            cells = pd.Series(cells).map(spellings(cells)).to_numpy()
        if _is_constant(cells, curve):
            firsts = _filled(cells).groupby(curve).first()
            parts.columns[name] = (
                firsts.to_numpy(object, na_value="")
                if name in texts
                else as_text(firsts.to_numpy())
            )
        elif is_named(name, *CLASS[:2]):
            raise FileError(f"In {file}, '{name}' changes within a curve. Give each curve one.")
        else:
            parts.notes.append(f"The column '{name}' changes within a curve and was left out.")
    return parts


def _not_long(file: str) -> FileError:
    return FileError(
        f"No curves were found in {file}. Put the grid in the header or in the first column, or "
        "name the columns id, time and value. Or choose the layout."
    )


def _codes(cells: np.ndarray | list[str]) -> tuple[np.ndarray, list[str]]:
    codes, found = pd.factorize(np.asarray(cells, dtype=object))
    merged, names = pd.factorize(pd.Series(found).map(spellings(found)))
    return merged[codes], list(names)


def _combine(columns: list[np.ndarray], rows: int) -> np.ndarray:
    """A number for each distinct row of some columns, by first appearance."""
    codes = np.zeros(rows, dtype=int)
    for column in columns:
        codes = pd.factorize(codes * rows + pd.factorize(column)[0])[0]
    return codes


def _filled(cells: np.ndarray) -> pd.Series:
    return pd.Series(cells).where(cells != "") if cells.dtype == object else pd.Series(cells)


def _is_constant(cells: np.ndarray, curve: np.ndarray) -> bool:
    column = _filled(cells)
    return bool((column.isna() | (column == column.groupby(curve).transform("first"))).all())


def _runs_one_way(at: np.ndarray, curve: np.ndarray, channel: np.ndarray) -> bool:
    steps = pd.Series(at).groupby([curve, channel]).diff().dropna()
    return bool((steps > 0).all() or (steps < 0).all())


def _sort(curve: np.ndarray, channel: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows in order, and those that repeat the place of another."""
    order = np.lexsort((at, channel, curve))
    same = np.logical_and.reduce([np.diff(key[order]) == 0 for key in (curve, channel, at)])
    return order, order[1:][same]
