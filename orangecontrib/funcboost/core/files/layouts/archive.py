"""The .ts files of the time-series archives: channels and the class, separated by colons."""

import re
from pathlib import Path

import numpy as np

from ...inputs import Progress
from ..errors import FileError, reading
from ..tables.cells import clean
from ..tables.table import LONGEST_LINE, check_size
from ..tables.text import open_text
from .grids import grid_in
from .raw import RawCurves, Trace, gather, in_order


def read_ts(path: Path, encoding: str | None, progress: Progress) -> RawCurves:
    tags: dict[str, list[str]] = {}
    curves: list[list[Trace]] = []
    labels, size = [], 0
    with reading(path):
        file = open_text(path, encoding, progress=progress)
        with file.open() as stream:
            for number, text in enumerate(iter(lambda: stream.readline(LONGEST_LINE), ""), 1):
                progress(number / file.lines)
                line, where = text.strip(), f"line {number} of {path.name}"
                if len(text) == LONGEST_LINE:
                    raise FileError(f"The curve in {where} is too long.")
                if not line or line.startswith(("#", "%")):
                    continue
                if "@data" not in tags:
                    tag, *words = line.lower().split()
                    tags[tag] = words
                    labelled = any(
                        tags.get(t, [])[:1] == ["true"] for t in ("@classlabel", "@targetlabel")
                    )
                    continue
                fields = re.split(r":(?![^(]*\))", line) if "(" in line else line.split(":")
                labels.append(clean(fields.pop()).removeprefix("?") if labelled else "")
                curves.append([_trace(field, where) for field in fields])
                if not fields or len(fields) != len(curves[0]):
                    raise FileError(
                        f"A channel or the class is missing in {where}. Is it cut short?"
                    )
                size += sum(len(at) for at, _ in curves[-1])
                check_size(size, path.name)
    if not curves:
        raise FileError(f"{path.name} has no curves after a line '@data'.")
    raw = gather(curves, [f"channel {i + 1}" for i in range(len(curves[0]))], path.name)
    if labelled:
        name = "class" if tags.get("@classlabel", [])[:1] == ["true"] else "target"
        raw.columns[name] = np.array(labels, dtype=object)
    return raw


def _trace(field: str, where: str) -> Trace:
    """Values, or pairs of (time, value)."""
    cells = re.sub("[()]", "", field).replace("?", "nan").split(",") if field.strip() else []
    try:
        if "(" not in field:
            return np.arange(1.0, len(cells) + 1), np.array(cells, dtype=float)
        times, values = cells[::2], np.array(cells[1::2], dtype=float)
        at = grid_in(times, ".") if len(times) > 1 else np.array(times, dtype=float)
    except ValueError:
        raise FileError(f"Something in {where} is no number. Correct it.") from None
    if len(at) != len(values):
        raise FileError(f"A time or a value is missing in {where}.")
    return in_order(at, values, where, [])
