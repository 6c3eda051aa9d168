"""Coded recordings, noted one by one, so that interrupted work goes on where it stopped."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..files.ecg_folder import Folder
from .coding import Coded
from .cohort import Opened


class Journal:
    """An entry holds while the recording's files, and the way to read them, stay the same."""

    def __init__(self, path: Path, folder: Folder, lead: str | None, rate: float | None):
        self.path, self.reading = path, [lead, rate]
        self.stamps = {
            str(main): list(map(_stamp, dict.fromkeys([main, *folder.parts.get(main, [])])))
            for main in folder.recordings
        }

    def size(self, recording: str) -> int:
        return sum(size for size, _ in self.stamps[recording])

    def finished(self) -> Iterator[tuple[str, tuple[Opened, Coded]]]:
        with suppress(FileNotFoundError), self.path.open("rb") as stream:
            for line in stream:
                with suppress(ValueError, TypeError):  # a line that was cut off
                    recording, reading, stamps, opened, coded = json.loads(line)
                    if reading == self.reading and stamps == self.stamps.get(recording):
                        yield recording, (Opened(*opened), Coded(*coded))

    @contextmanager
    def appending(self) -> Iterator[Callable[[str, Opened, Coded], None]]:
        def note(recording: str, opened: Opened, coded: Coded) -> None:
            entry = [recording, self.reading, self.stamps[recording], opened, coded]
            # The line break comes first, to close a line that was cut off.
            print("\n" + json.dumps(entry), end="", file=stream, flush=True)

        with self.path.open("a", encoding="ascii") as stream:
            yield note


def _stamp(path: Path) -> list[int]:
    with suppress(OSError):
        status = path.stat()
        return [status.st_size, status.st_mtime_ns]
    return [0, 0]
