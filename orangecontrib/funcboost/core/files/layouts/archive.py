"""The .ts files of the time-series archives: channels and the class, separated by colons."""

import re
from pathlib import Path

import numpy as np

from ...inputs import Progress
from ..cells import clean
from ..errors import FileError, reading
from ..source import open_source
from ..table import MAX_COLUMNS, check_size
from .parts import Parts, Trace, gather, grid_order
from .times import moments


def read_ts(path: Path, encoding: str | None, progress: Progress) -> Parts:
    tags: dict[str, list[str]] = {}
    curves: list[list[Trace]] = []
    labels, size, longest = [], 0, 40 * MAX_COLUMNS
    counting = np.arange(1.0, longest)
    with reading(path):
        source = open_source(path, encoding, progress=progress)
        with source.open() as stream:
            for number, text in enumerate(iter(lambda: stream.readline(longest), ""), 1):
                progress(number / source.lines)
                line, where = text.strip(), f"line {number} of {path.name}"
                if len(text) == longest:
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
                labels.append(clean(fields.pop()) if labelled else "")
                curves.append([_trace(field, counting, where) for field in fields])
                if not fields or len(fields) != len(curves[0]):
                    raise FileError(
                        f"A channel or the class is missing in {where}. Is it cut short?"
                    )
                size += sum(len(at) for at, _ in curves[-1])
                check_size(size, path.name)
    if not curves:
        raise FileError(f"{path.name} has no curves after a line '@data'.")
    parts = gather(curves, [f"channel {i + 1}" for i in range(len(curves[0]))], path.name)
    if labelled:
        name = "class" if tags.get("@classlabel", [])[:1] == ["true"] else "target"
        parts.columns[name] = np.array([label * (label != "?") for label in labels], dtype=object)
    return parts


def _trace(field: str, counting: np.ndarray, where: str) -> Trace:
    """Values, or pairs of (time, value)."""
    cells = re.sub("[()]", "", field).replace("?", "nan").split(",") if field.strip() else []
    try:
        if "(" not in field:
            return counting[: len(cells)], np.array(cells, dtype=float)
        times, values = cells[::2], np.array(cells[1::2], dtype=float)
        at = np.array(list(moments(times).values()) or times, dtype=float)
    except ValueError:
        raise FileError(f"Something in {where} is no number. Correct it.") from None
    if len(at) != len(values):
        raise FileError(f"A time or a value is missing in {where}.")
    order = grid_order(at, where)
    return at[order], values[order]
