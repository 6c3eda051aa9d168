"""Channels that come in a file each, such as temperature and precipitation, or in a row each."""

import re
from dataclasses import replace
from os.path import commonprefix
from pathlib import Path

import numpy as np
import pandas as pd

from ...roles import CHANNEL, CLASS, ID, PATIENT, REPEAT, is_named, name_key, named
from ..errors import FileError
from ..sequences import is_counter
from ..tables.cells import as_numbers, is_word
from .raw import RawCurves, gather


def stack_channels(raw: RawCurves) -> RawCurves:
    """Rows as channels, where a column such as `lead` gives each id the same ones."""
    keys = [name for name in raw.columns if is_named(name, ID, PATIENT, REPEAT)]
    column = next(iter(named(raw.columns, CHANNEL)), None)
    if len(raw.channels) > 1 or column is None or not (keys := [k for k in keys if k != column]):
        return raw
    curve = pd.DataFrame(raw.columns).groupby(keys, sort=False).ngroup().to_numpy()
    channel, names = pd.factorize(raw.columns[column])
    place = curve * len(names) + channel
    if len(names) < 2 or not len(place) == len(set(place)) == (curve.max() + 1) * len(names):
        return raw
    rows = place.argsort().reshape(-1, len(names))
    own = {name: cells[rows] for name, cells in raw.columns.items() if name != column}
    if any((cells != cells[:, :1]).any() for cells in own.values()):
        return raw
    columns = {name: cells[:, 0] for name, cells in own.items()}
    return replace(raw, values=raw.values[rows, 0], channels=list(names), columns=columns)


def join_channels(
    found: list[RawCurves], names: list[str], sources: list[str], in_order: bool = False
) -> RawCurves:
    """Rows are paired by their ids. With `in_order`, ids that do not match are passed over."""
    first, notes = found[0], [note for raw in found for note in raw.notes]
    for raw, source in zip(found[1:], sources[1:], strict=True):
        _pair(first, raw, f"{sources[0]} and {source}", in_order, notes)
    channels = [
        f"{name} {channel}" if len(raw.channels) > 1 else name
        for raw, name in zip(found, names, strict=True)
        for channel in raw.channels
    ]
    rows = range(len(first.values))
    curves = [[(raw.grid, trace) for raw in found for trace in raw.values[row]] for row in rows]
    joined = gather(curves, channels, sources[0])
    joined.axis = first.axis._replace(value_unit="")
    for raw in found:
        joined.columns |= {n: cells for n, cells in raw.columns.items() if n not in joined.columns}
    joined.notes += notes
    return joined


def channel_names(paths: list[Path]) -> list[str]:
    """What tells the files apart: weather-wind.csv and weather-rain.csv give wind and rain."""
    stems = [path.stem for path in paths]
    if len(set(stems)) < len(stems):
        return [f"{stem} {place}" for place, stem in enumerate(stems, 1)]
    shared = len(re.sub(r"[^-_ ]*$", "", commonprefix(stems)))
    return [stem[shared:] or stem for stem in stems]


def _pair(first: RawCurves, raw: RawCurves, files: str, in_order: bool, notes: list[str]) -> None:
    """Puts the rows of `raw` in the order of `first`."""
    if len(raw.values) != len(first.values):
        raise FileError(
            f"{files} hold {len(first.values)} and {len(raw.values)} curves. "
            "Files for channels must describe the same cases."
        )
    ours, theirs = _ids(first), _ids(raw)
    matches = ((one, other) for one in ours for other in theirs if set(one) == set(other))
    if match := next(matches, None):
        raw.keep(match[1].get_indexer(match[0]))
    elif ours and theirs and not in_order:
        raise FileError(
            f"{files} name their curves differently, as '{ours[0][0]}' and '{theirs[0][0]}'. Give "
            "them the same ids. To pair them in order, choose 'Channels' under Several tables."
        )
    else:  # the order is all that there is
        notes.append(f"{files} share no id, so their curves were paired in order.")
    for name in (name for name in first.columns if name in raw.columns):
        differ = (_keys(first.columns[name]) != _keys(raw.columns[name])).tolist()
        if any(differ) and is_named(name, PATIENT, *CLASS, *() if match or in_order else [ID]):
            raise FileError(
                f"{files} disagree on the '{name}' of curve {differ.index(True) + 1}. "
                "Files for channels must describe the same cases."
            )


def _keys(cells: np.ndarray) -> np.ndarray:
    return np.array([re.sub(r"^0+(?=\d)", "", name_key(cell)) for cell in cells], dtype=object)


def _ids(raw: RawCurves) -> list[pd.Index]:
    """The ways in which the columns tell every curve from the others, the likeliest first."""
    if len(raw.values) < 2:
        return []
    keys = {name: _keys(cells) for name, cells in raw.columns.items()}
    ids = [keys[name] for name in keys if is_named(name, ID, PATIENT)]
    found = [*ids]
    for name, cells in keys.items():
        counts = name.startswith("column ") and is_counter(as_numbers([list(cells)])[0])
        coded = all(is_word(cell) or cell.isdigit() for cell in cells)  # a measurement is no id
        if coded and not counts and not is_named(name, ID, PATIENT, *CLASS):
            found.append(cells)
    if ids := ids + [keys[name] for name in keys if is_named(name, REPEAT)]:
        found.append(np.array([" ".join(row) for row in zip(*ids, strict=True)], object))
    found += list(map(_bare, found))
    return [index for cells in found if (index := pd.Index(cells, dtype=object)).is_unique]


def _bare(ids: np.ndarray) -> np.ndarray:
    """Without the words that all share: `temp s1` and `rain s1` are one case."""
    words = [re.split("[- ]", name) for name in ids]
    shared = set(words[0]).intersection(*words)
    return np.array([" ".join(w for w in each if w not in shared) for each in words], dtype=object)
