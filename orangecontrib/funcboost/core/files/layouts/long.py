"""A row for each point: which curve, where on the grid, and the value."""

from functools import partial

import numpy as np
import pandas as pd

from ...inputs import Progress, part_of
from .. import names as role
from ..cells import spellings
from ..errors import FileError
from ..names import is_named, named
from ..table import TableFile
from .header import column_names, distinct_names, header_rows
from .numbers import as_text, is_counter, is_whole
from .parts import Parts, gather
from .places import grid_in

_KEYS = role.ID, role.PATIENT, role.REPEAT
_AXES = role.AXIS, role.MAYBE_AXIS


def read_long(table: TableFile, progress: Progress) -> Parts:
    """Numeric columns that change within a curve are its channels; the rest describe it."""
    return _Points(table, progress).curves()


class _Points:
    """The columns by name, all as numbers: a text column holds places in its `words`."""

    def __init__(self, table: TableFile, progress: Progress):
        self.file, skip = table.path.name, header_rows(table)
        self.breathe = partial(progress, 0.9)  # lets the user cancel between steps
        given = column_names(table)
        names = distinct_names(given, list(range(table.width)))
        used = [c for c in range(table.width) if given[c] or not table.holds_numbers(c, skip)]
        # Without a column named as the grid, pandas' "variable" is the grid and no channel.
        labels = (*_KEYS, *role.CLASS, *[role.CHANNEL] * bool(named(names, *_AXES)))
        worded = [
            c for c in used if is_named(names[c], *labels) or not table.holds_numbers(c, skip)
        ]
        numeric = [c for c in used if c not in worded]
        self._require(numeric and len(used) > 1)
        values, texts = table.read(numeric, worded, skip, part_of(progress, 0, 0.9))
        self._require(len(values) > 1)
        if any(
            is_named(w, role.SUMMARY) and w not in texts[:-1, i] for i, w in enumerate(texts[-1])
        ):
            values, texts = values[:-1], texts[:-1]

        self.rows, self.text_axis = len(values), ""
        self.columns = {names[c]: np.empty(0) for c in used}  # in the file's order
        self.columns.update(zip((names[c] for c in numeric), values.T, strict=True))
        self.words: dict[str, np.ndarray] = {}
        for column, cells in zip(worded, texts.T, strict=True):
            self.breathe()
            codes, words = pd.factorize(cells)
            self.words[names[column]] = words
            self.columns[names[column]] = np.where((words == "")[codes], np.nan, codes)
        if len(self.columns) > 3:
            for name in [names[c] for c in numeric if not is_named(names[c], *_AXES)]:
                if is_counter(self.columns[name]):  # it numbers the rows
                    del self.columns[name]
        self._read_text_axis(table.decimal)

    def _read_text_axis(self, decimal: str) -> None:
        """Turns dates, `850 nm` or visit numbers into the grid, unless a numeric column is."""
        numbers = [name for name in self.columns if name not in self.words]
        ages = [n for n in named(numbers, "age") if is_whole(self.columns[n])]  # of the patient
        if any(is_named(name, *_AXES) and name not in ages for name in numbers):
            return
        for name in named(self.words, *_AXES, "variable|name|key", role.REPEAT):
            alone = len(numbers) == 1 or is_named(name, *_AXES)
            if alone and (grid := grid_in(list(self.words[name]), decimal)) is not None:
                self.columns[name] = grid[self.columns[name].astype(int)]
                self.text_axis = name
                del self.words[name]
                return

    def _require(self, condition: object) -> None:
        if not condition:
            raise FileError(
                f"No curves were found in {self.file}. Put the grid in the header or in the first "
                "column, or name the columns id, time and value. Or choose the layout."
            )

    def curves(self) -> Parts:
        channel, slots = self._channels()
        keys = self._keys()
        curve = self._number_curves(keys)
        if curve.max() + 1 == self.rows // len(slots):  # visits are the points, not the curves
            keys = [key for key in keys if not is_named(key, role.REPEAT)]
            curve = self._number_curves(keys)
        numbers = [name for name in self.columns if name not in (*self.words, *keys)]
        varying = [name for name in numbers if self._per_curve(name, curve) is None]
        axes = named(numbers, role.AXIS) or named(varying, *_AXES) or varying
        axis = self.text_axis or min(axes, key=lambda name: name.lower() == "x", default="")
        measured = [n for n in numbers if n != axis and (n in varying or is_named(n, role.VALUE))]
        self._require(axis and measured)
        at = self.columns.pop(axis)
        sure = self.text_axis or is_named(axis, *_AXES)
        self._require(sure or _runs_one_way(at, curve * len(slots) + channel))
        if not np.isfinite(at).all():
            raise FileError(f"In {self.file}, a row has no '{axis}'. Fill it in or delete the row.")

        order, twice = self._sort(curve * len(slots) + channel, at)
        if len(twice):  # ids may start again in each class, say
            keys += [n for n in self.words if n not in keys and self._per_curve(n, curve) is None]
            curve = self._number_curves(keys)
            order, twice = self._sort(curve * len(slots) + channel, at)
        if len(twice):
            which = ", ".join(self._text(key, self.columns[key][twice[:1]])[0] for key in keys)
            raise FileError(
                f"In {self.file}, the curve {which} has two values at {axis} {at[twice[0]]:.10g}. "
                "Give each curve its own 'id', or add a column 'channel'."
            )

        count = (curve.max() + 1) * len(slots)
        if count > 2 * self.rows:
            raise FileError(f"In {self.file}, most curves lack most channels. Check their names.")
        ends = np.searchsorted((curve * len(slots) + channel)[order], np.arange(1, count))
        grids = np.split(at[order], ends)
        values = [np.split(self.columns.pop(name)[order], ends) for name in measured]
        traces = [(grid, own[i]) for i, grid in enumerate(grids) for own in values]
        channels = [
            f"{slot} {name * (len(measured) > 1)}".strip() for slot in slots for name in measured
        ]
        size = len(channels)
        self.breathe()
        parts = gather(
            [traces[i : i + size] for i in range(0, len(traces), size)], channels, self.file
        )
        if not (is_named(axis, *_AXES) and all(is_named(key, *_KEYS) for key in keys)):
            parts.notes.append(
                f"Curves were told apart by {', '.join(keys)}; '{axis}' is the grid."
            )
        self._describe(parts, curve)
        return parts

    def _channels(self) -> tuple[np.ndarray, list[str]]:
        """Each row's channel, and their names."""
        for name in named(self.words, role.CHANNEL)[:1]:
            self._merge_spellings(name)
            codes, found = pd.factorize(self.columns.pop(name), use_na_sentinel=False)
            names = list(self._text(name, found))
            del self.words[name]
            return codes, names
        return np.zeros(self.rows, dtype=int), [""]

    def _keys(self) -> list[str]:
        """The columns that tell curves apart."""
        keys = [n for n in self.words if is_named(n, *_KEYS) and len(self.words[n]) < self.rows]
        keys = keys or self._unnamed_key()
        # Spreadsheets often name a curve in its first row only.
        unnamed = np.logical_and.reduce([np.isnan(self.columns[key]) for key in keys])
        if keys and unnamed.any():
            named_in = np.maximum.accumulate(np.where(unnamed, 0, np.arange(self.rows)))
            self.columns.update({key: self.columns[key][named_in] for key in keys})
        return keys

    def _unnamed_key(self) -> list[str]:
        """An id under a name of its own: a column that has each place on the grid once."""
        numbers = len(self.columns) - len(self.words)
        levels = {
            name: len(pd.unique(cells))
            for name, cells in self.columns.items()
            if name in self.words
            or (numbers > 2 and is_whole(cells) and name != self.text_axis)
            and not is_named(name, role.VALUE, *_AXES)
        }
        axes = named(self.columns, *_AXES)[:1]
        fitting = [
            n for n in levels if axes and self._number_curves([n, *axes]).max() + 1 == self.rows
        ]
        # A measurement in whole numbers may fit by chance, but has far more values than an id.
        return [min(fitting, key=levels.__getitem__)] if fitting else list(levels)[:1]

    def _number_curves(self, keys: list[str]) -> np.ndarray:
        """Each row's curve as 0, 1, ... by first appearance."""
        curve = np.zeros(self.rows, dtype=int)
        for key in keys:
            self.breathe()
            codes = pd.factorize(self.columns[key], use_na_sentinel=False)[0]
            curve = pd.factorize(curve * self.rows + codes)[0]
        return curve

    def _per_curve(self, name: str, curve: np.ndarray) -> np.ndarray | None:
        """The one value that a column has in each curve, or None if it changes within any."""
        self.breathe()
        filled = ~np.isnan(self.columns[name])
        cells, owners = self.columns[name][filled], curve[filled]
        found = np.full(curve.max() + 1, np.nan)
        found[owners] = cells
        return found if (found[owners] == cells).all() else None

    def _sort(self, trace: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows in order, and those that repeat the place of another."""
        self.breathe()
        places, grid = pd.factorize(at, sort=True)
        place = trace * len(grid) + places
        order = place.argsort(kind="stable")
        return order, order[1:][np.diff(place[order]) == 0]

    def _text(self, name: str, cells: np.ndarray) -> np.ndarray:
        if name not in self.words:
            return as_text(cells)
        return np.append(self.words[name], "")[np.nan_to_num(cells, nan=-1).astype(int)]

    def _merge_spellings(self, name: str) -> None:
        words = self.words[name]
        places = np.nan_to_num(self.columns[name], nan=-1).astype(int)
        usual = spellings(
            dict(zip(words, np.bincount(places[places >= 0], minlength=len(words)), strict=True))
        )
        merged, self.words[name] = pd.factorize(pd.Series(words).map(usual).to_numpy())
        self.columns[name] = np.append(merged, np.nan)[places]

    def _describe(self, parts: Parts, curve: np.ndarray) -> None:
        for name in self.columns:
            if is_named(name, *role.CLASS) and self._per_curve(name, curve) is None:
                self._merge_spellings(name)
            if (cells := self._per_curve(name, curve)) is not None:
                parts.columns[name] = self._text(name, cells)
            elif is_named(name, *role.CLASS[:2]):
                raise FileError(f"In {self.file}, '{name}' changes within a curve. Give each one.")
            else:
                parts.notes.append(f"The column '{name}' changes within a curve and was left out.")


def _runs_one_way(at: np.ndarray, trace: np.ndarray) -> bool:
    steps = pd.Series(at).groupby(trace).diff().dropna()
    return bool((steps > 0).all() or (steps < 0).all())
