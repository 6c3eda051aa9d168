"""A user's corrections of beats: kept in a workflow, and sent on in a column of the table."""

from hashlib import blake2b
from pathlib import Path

import numpy as np
from Orange.data import StringVariable, Table

from ...core.ecg import columns as names
from .tables import find_column, texts

HEAD = 2**16  # bytes of a file that tell it from another of the same name


def recording_key(record: str, path: str) -> str:
    """What stands for a recording in a workflow.

    It names no patient, survives a move of the folder, and fits no other cohort's file.
    """
    try:
        with Path(path).open("rb") as file:
            head = file.read(HEAD) + b"%d" % Path(path).stat().st_size
    except OSError:
        head = b""
    return _digest(record.encode()) + _digest(head)


def _digest(content: bytes) -> str:
    return blake2b(content, digest_size=8).hexdigest()


def with_corrections(data: Table, kept: dict[str, str]) -> Table:
    """`data` with the corrections that `kept` holds for its recordings, by `recording_key`."""
    if not kept:
        return data
    named = {key[: len(key) // 2] for key in kept}
    recordings = list(zip(texts(data, names.RECORD), texts(data, names.FILE), strict=True))
    keys = {
        (record, path): recording_key(record, path)
        for record, path in set(recordings)
        if _digest(record.encode()) in named  # so that no other file is opened
    }
    given = texts(data, names.CORRECTIONS)
    column = [
        kept.get(keys.get(each, ""), old) for each, old in zip(recordings, given, strict=True)
    ]
    if column == given:
        return data
    values, variable = np.array(column, object), find_column(data.domain, names.CORRECTIONS)
    if variable is None:
        return data.add_column(StringVariable(names.CORRECTIONS), values, to_metas=True)
    data = data.copy()
    with data.unlocked(data.metas):
        data.set_column(variable, values)
    return data
