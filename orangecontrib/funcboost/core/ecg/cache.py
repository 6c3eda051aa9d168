"""What was derived from files, kept on disk until they change or room is needed."""

import hashlib
import os
import pickle
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

MAX_BYTES = 2**30
SHELVES = 16  # subfolders, each with its share of the room, so that tidying one is quick

type Stamp = tuple[str, int, int, int]


class FileCache:
    """A file for each entry. A cache that cannot be read or written is merely empty."""

    def __init__(self, folder: Path, max_bytes: float = MAX_BYTES):
        self.folder, self._shelf_bytes = folder, max_bytes / SHELVES
        self._filled: set[Path] = set()

    def get(self, key: str) -> Any:
        """The value, or None if there is none or its files have changed."""
        entry = self._entry(key)
        with suppress(Exception):  # a damaged pickle fails in many ways
            stamps, value = pickle.loads(entry.read_bytes())
            if stamps == stamp(path for path, *_ in stamps):
                entry.touch()
                return value
        return None

    def put(self, key: str, stamps: list[Stamp], value: Any) -> None:
        """Keep a value that holds while its files have these `stamps`."""
        entry, data = self._entry(key), pickle.dumps((stamps, value))
        if len(data) > self._shelf_bytes / 4:
            return
        with suppress(OSError):
            if entry.parent not in self._filled:
                self.folder.mkdir(0o700, parents=True, exist_ok=True)
                entry.parent.mkdir(exist_ok=True)
                self._filled.add(entry.parent)
            draft = entry.with_name(uuid4().hex)
            draft.write_bytes(data)
            draft.replace(entry)

    def tidy(self) -> None:
        """Drop the entries that were unused for longest, where there are too many."""
        while self._filled:
            with suppress(OSError), os.scandir(self._filled.pop()) as entries:
                room = self._shelf_bytes
                for entry in sorted(entries, key=lambda each: -each.stat().st_mtime_ns):
                    room -= entry.stat().st_size
                    if room < 0:
                        os.remove(entry)

    def _entry(self, key: str) -> Path:
        name = hashlib.sha256(ascii((_code_version(), key)).encode()).hexdigest()
        return self.folder / f"{int(name[:2], 16) % SHELVES:x}" / name


def stamp(paths: Iterable[str | os.PathLike]) -> list[Stamp]:
    """Each file's path, size and times of change. A file that is absent has zeros."""
    stamps = []
    for path in map(str, paths):
        try:
            status = os.stat(path)
        except OSError:
            stamps.append((path, 0, 0, 0))
        else:
            stamps.append((path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return stamps


@cache
def _code_version() -> str:
    """Another version of the add-on may derive other values."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(ascii(stamp(sources)).encode()).hexdigest()
