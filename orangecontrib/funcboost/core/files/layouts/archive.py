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
    tags, curves, labels, size = "", list[list[Trace]](), [], 0
    with reading(path):
        text = open_text(path, encoding, progress=progress)
        with text.open() as stream:
            for number, line in enumerate(iter(lambda: stream.readline(LONGEST_LINE), ""), 1):
                progress(number / text.lines)
                if "@data" not in tags or not line.strip() or line.startswith(("#", "%")):
                    tags += line.lower() if line.startswith("@") else ""
                    continue
                fields = re.split(r":(?![^(]*\))", line) if "(" in line else line.split(":")
                if target := re.search(r"@(class|target)label +true", tags):
                    labels.append(clean(fields.pop()).removeprefix("?"))
                try:
                    curves.append([_trace(field.strip(), path.name) for field in fields])
                    if not fields or len(fields) != len(curves[0]) or len(line) == LONGEST_LINE:
                        raise ValueError
                except ValueError:
                    raise FileError(
                        f"Line {number} of {path.name} lacks a channel, the class or a number."
                    ) from None
                size += line.count(",")
                check_size(size, path.name)
    if not curves:
        raise FileError(f"{path.name} has no curves after a line '@data'.")
    raw = gather(curves, [f"channel {i + 1}" for i in range(len(curves[0]))], path.name)
    raw.columns = {target[1]: np.array(labels, dtype=object)} if target else {}
    return raw


def _trace(field: str, file: str) -> Trace:
    """Values, or pairs of (time, value)."""
    cells = re.sub("[()]", "", field).replace("?", "nan").split(",") if field else []
    if "(" not in field:
        return np.arange(1.0, len(cells) + 1), np.array(cells, dtype=float)
    times, values = np.reshape(cells, (-1, 2)).T
    return in_order(grid_in(times.tolist(), "."), values.astype(float), file, [])
