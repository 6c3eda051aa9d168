"""Channels that come in a file each, such as temperature and precipitation, or in a row each."""

import re
from dataclasses import replace
from os.path import commonprefix
from pathlib import Path

import pandas as pd

from ...roles import CHANNEL, CLASS, ID, PATIENT, REPEAT, is_named, name_key, named
from ..errors import FileError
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


def join_channels(found: list[RawCurves], paths: list[Path]) -> RawCurves:
    """Rows are paired by an id that the files share, or else by their order."""
    first, notes = found[0], [note for raw in found for note in raw.notes]
    for raw, path in zip(found[1:], paths[1:], strict=True):
        _pair(first, raw, f"{paths[0].name} and {path.name}", notes)
    channels = [
        f"{name} {channel}" if len(raw.channels) > 1 else name
        for raw, name in zip(found, _names(paths), strict=True)
        for channel in raw.channels
    ]
    rows = range(len(first.values))
    curves = [[(raw.grid, trace) for raw in found for trace in raw.values[row]] for row in rows]
    joined = gather(curves, channels, paths[0].name)
    joined.axis = first.axis._replace(value_unit="")
    for raw in found:
        joined.columns |= {n: cells for n, cells in raw.columns.items() if n not in joined.columns}
    joined.notes += notes
    return joined


def _names(paths: list[Path]) -> list[str]:
    """What tells the files apart: weather-wind.csv and weather-rain.csv give wind and rain."""
    stems = [path.stem for path in paths]
    if len(set(stems)) < len(stems):
        return [f"{stem} {place}" for place, stem in enumerate(stems, 1)]
    shared = len(re.sub(r"[^-_ ]*$", "", commonprefix(stems)))
    return [stem[shared:] or stem for stem in stems]


def _pair(first: RawCurves, raw: RawCurves, files: str, notes: list[str]) -> None:
    """Puts the rows of `raw` in the order of `first`."""
    if len(raw.values) != len(first.values):
        raise FileError(
            f"{files} hold {len(first.values)} and {len(raw.values)} curves. "
            "Files for channels must describe the same cases."
        )
    shared = [name for name in first.columns if name in raw.columns]
    shared.sort(key=lambda name: not is_named(name, ID, PATIENT))
    for name in shared:
        ours, theirs = pd.Index(first.columns[name]), pd.Index(raw.columns[name])
        if name and ours.is_unique and set(ours) == set(theirs) and not name.startswith("column "):
            raw.keep(theirs.get_indexer(ours))
            break
    else:
        notes.append(f"{files} share no id, so their curves were paired in order.")
    for name in shared:
        pairs = zip(first.columns[name], raw.columns[name], strict=True)
        differ = [name_key(one) != name_key(other) for one, other in pairs]
        if any(differ) and is_named(name, ID, PATIENT, *CLASS):
            raise FileError(
                f"{files} disagree on the '{name}' of curve {differ.index(True) + 1}. "
                "Files for channels must describe the same cases."
            )
