"""What Import ECG needs to know of each recording, which is little more than its header."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..files.ecg_folder import Folder
from ..files.recordings.reader import open_ecg
from ..inputs import Progress, part_of
from .cache import FileCache, stamp


class RecordingHeader(NamedTuple):
    """These attributes of a `Recording`."""

    lead: str
    rate: float
    duration: float
    leads: tuple[str, ...]
    ecg_leads: tuple[str, ...]
    age: float
    sex: str
    patient: str
    diagnoses: tuple[str, ...]
    fingerprint: bytes | str


class HeaderReader:
    """Opens each file of a folder once, or not at all if the cache has it unchanged."""

    def __init__(
        self,
        folder: Folder,
        arguments: dict[str, Any],
        progress: Progress,
        cache: FileCache | None,
        roots: Sequence[Path],
    ):
        self._folder, self._arguments, self._progress = folder, arguments, progress
        self._cache, self._key = cache, repr(("headers", roots, arguments))
        self._before = (cache and cache.get(self._key)) or {}
        self._read: dict[str, tuple[list, RecordingHeader | str]] = {}

    def read(self, paths: Sequence[Path]) -> dict[Path, RecordingHeader | str]:
        """For each file its header, or the reason why it has none."""
        step = 1 / max(1, len(self._folder.recordings))
        for path in paths:
            if str(path) not in self._read:
                done = step * len(self._read)
                self._read[str(path)] = self._open(path, part_of(self._progress, done, done + step))
        return {path: self._read[str(path)][1] for path in paths}

    def _open(self, path: Path, progress: Progress) -> tuple[list, RecordingHeader | str]:
        progress(0)
        stamps = stamp([path, *self._folder.parts.get(path, ())])
        before = self._before.get(str(path))
        if before and before[0] == stamps and not isinstance(before[1], str):
            return before
        try:
            recording = open_ecg(path, progress=progress, **self._arguments)
            if recording.intervals is not None:  # its beat times may be sample numbers
                recording.rate = self._arguments["rate"] or recording.rate
            values = [getattr(recording, name) for name in RecordingHeader._fields]
            return stamps, RecordingHeader(*values)
        except ValueError as error:
            return stamps, str(error)

    def remember(self) -> None:
        changed = any(self._before.get(path) is not got for path, got in self._read.items())
        if self._cache and changed:
            self._cache.put(self._key, [], self._read)
            self._cache.tidy()
