"""Channels that come in a file each, such as temperature and precipitation, or in a row each."""

import re
from os.path import commonprefix
from pathlib import Path

import numpy as np
import pandas as pd

from ..cells import name_key
from ..errors import FileError
from ..names import CHANNEL, CLASS, ID, PATIENT, REPEAT, is_named, named
from ..table import check_size
from .parts import Parts, gather


def stack_channels(parts: Parts) -> Parts:
    """Rows as channels, where a column such as `lead` gives each id the same ones."""
    keys = [name for name in parts.columns if is_named(name, ID, PATIENT, REPEAT)]
    column = next(iter(named(parts.columns, CHANNEL)), None)
    if len(parts.channels) > 1 or column is None or not (keys := [k for k in keys if k != column]):
        return parts
    curve = pd.DataFrame(parts.columns).groupby(keys, sort=False).ngroup().to_numpy()
    channel, names = pd.factorize(parts.columns[column])
    place = curve * len(names) + channel
    if len(names) < 2 or not len(place) == len(set(place)) == (curve.max() + 1) * len(names):
        return parts
    rows = place.argsort().reshape(-1, len(names))
    own = {name: cells[rows] for name, cells in parts.columns.items() if name != column}
    if any((cells != cells[:, :1]).any() for cells in own.values()):
        return parts
    columns = {name: cells[:, 0] for name, cells in own.items()}
    return Parts(parts.values[rows, 0], parts.grid, list(names), columns, parts.notes)


def join_channels(found: list[Parts], paths: list[Path]) -> Parts:
    """Rows are paired by an id that the files share, or else by their order."""
    first, notes = found[0], [note for parts in found for note in parts.notes]
    check_size(sum(parts.values.size for parts in found), paths[0].name)
    for parts, path in zip(found[1:], paths[1:], strict=True):
        _pair(first, parts, f"{paths[0].name} and {path.name}", notes)
    channels = [
        f"{name} {channel}" if len(parts.channels) > 1 else name
        for parts, name in zip(found, _names(paths), strict=True)
        for channel in parts.channels
    ]
    if all(np.array_equal(parts.grid, first.grid) for parts in found):
        joined = Parts(np.concatenate([p.values for p in found], axis=1), first.grid, channels)
    else:
        rows = range(len(first.values))
        curves = [[(p.grid, trace) for p in found for trace in p.values[row]] for row in rows]
        joined = gather(curves, channels, paths[0].name)
    for parts in found:
        joined.columns = joined.columns | parts.columns | joined.columns
    joined.notes += dict.fromkeys(notes)
    return joined


def _names(paths: list[Path]) -> list[str]:
    """What tells the files apart: weather-wind.csv and weather-rain.csv give wind and rain."""
    stems = [path.stem for path in paths]
    if len(set(stems)) < len(stems):
        return [f"{stem} {place}" for place, stem in enumerate(stems, 1)]
    shared = len(re.sub(r"[^-_ ]*$", "", commonprefix(stems)))
    return [stem[shared:] or stem for stem in stems]


def _pair(first: Parts, parts: Parts, files: str, notes: list[str]) -> None:
    """Puts the rows of `parts` in the order of `first`."""
    if len(parts.values) != len(first.values):
        raise FileError(
            f"{files} hold {len(first.values)} and {len(parts.values)} curves. "
            "Files for channels must describe the same cases."
        )
    shared = [name for name in first.columns if name in parts.columns]
    shared.sort(key=lambda name: not is_named(name, ID, PATIENT))
    for name in shared:
        ours, theirs = pd.Index(first.columns[name]), pd.Index(parts.columns[name])
        if name and ours.is_unique and set(ours) == set(theirs) and not name.startswith("column "):
            order = theirs.get_indexer(ours)
            parts.values = parts.values[order]
            parts.columns = {key: cells[order] for key, cells in parts.columns.items()}
            break
    else:
        notes.append(f"{files} share no id, so their curves were paired in order.")
    for name in shared:
        differ = [
            name_key(a) != name_key(b)
            for a, b in zip(first.columns[name], parts.columns[name], strict=True)
        ]
        if any(differ) and is_named(name, ID, PATIENT, *CLASS):
            raise FileError(
                f"{files} disagree on the '{name}' of curve {differ.index(True) + 1}. "
                "Files for channels must describe the same cases."
            )
