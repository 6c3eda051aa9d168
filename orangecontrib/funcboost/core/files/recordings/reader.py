"""One lead of an ECG file, in millivolts, whatever its format."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from ...inputs import Progress, no_progress
from ...signals.beats import Beats, beats_from_intervals, check_rate, find_beats
from ..errors import FileError
from ..table import open_table
from ..workbook import WORKBOOKS
from .formats import (
    VENDOR_SUFFIXES,
    edf_channels,
    vendor_channels,
    wfdb_beat_types,
    wfdb_channels,
)
from .leads import Channel, ecg_channels, named_channel, told_apart
from .text import text_contents

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".tab", ".asc", ".rr", ".ibi", ".gz", *WORKBOOKS)
_READERS = {".hea": wfdb_channels, ".edf": edf_channels, ".bdf": edf_channels, ".rec": edf_channels}
_READERS |= dict.fromkeys(VENDOR_SUFFIXES, vendor_channels)
SUFFIXES = (*_READERS, *TABLE_SUFFIXES)


@dataclass(frozen=True)
class Recording:
    """A lead's trace, or for an RR list only `intervals`, with no signal and a rate of NaN."""

    signal: np.ndarray  # mV, NaN in gaps
    rate: float
    lead: str
    leads: tuple[str, ...]  # every channel of the file
    intervals: np.ndarray | None = None  # seconds

    @property
    def duration(self) -> float:
        return len(self.signal) / self.rate if self.intervals is None else self.beats().duration

    def beats(self, progress: Progress = no_progress) -> Beats:
        if self.intervals is None:
            return find_beats(self.signal, self.rate, progress)
        return beats_from_intervals(self.intervals)


def read_ecg(
    path: str | PathLike,
    lead: str | int | None = None,
    rate: float | None = None,
    progress: Progress = no_progress,
) -> Recording:
    """Read the named lead, else lead II, else the first ECG lead that is not blank.

    `rate` (Hz) serves text files that do not tell theirs. Raises `FileError`, a ValueError.
    """
    path = _main_file(Path(path).absolute())
    with _reading(path):
        if reader := _READERS.get(path.suffix.lower()):
            channels = reader(path, progress)
        else:
            contents = text_contents(open_table(path, progress=progress), lead, rate, progress)
            if isinstance(contents, np.ndarray):
                return Recording(np.empty(0), np.nan, "RR", (), contents)
            channels = contents
        channels, faults = told_apart(channels), []
        for channel in _candidates(channels, lead, path.name):
            try:
                signal = _load(channel, path.name)
            except FileError as fault:
                faults.append(fault)
            else:
                names = tuple(each.name for each in channels)
                return Recording(signal, channel.rate, channel.name, names)
        raise faults[0]


def read_beat_types(path: str | PathLike) -> tuple[np.ndarray, np.ndarray] | None:
    """Times and types (indices in `BEAT_TYPES`) of annotated beats; None with no annotations."""
    header = _main_file(Path(path).absolute())
    if header.suffix != ".hea" or not header.with_suffix(".atr").is_file():
        return None
    with _reading(header.with_suffix(".atr")):
        return wfdb_beat_types(header)


def _main_file(path: Path) -> Path:
    """A WFDB record may be named by its header, by its data file or with no suffix."""
    if path.suffix.lower() not in SUFFIXES and path.name:
        for header in (Path(f"{path}.hea"), path.with_suffix(".hea")):
            if header.is_file():
                return header
    if not path.is_file():
        raise FileError(f"{path.name} was not found, or is not a file. Choose it again.")
    if path.suffix.lower() == ".mat":
        raise FileError(f"{path.name} has no WFDB header ({path.stem}.hea) beside it.")
    return path


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileError:
        raise
    except MemoryError:
        raise FileError(f"{path.name} does not fit in this computer's memory.") from None
    except Exception as error:  # each format's library fails in its own ways
        cause = getattr(error, "strerror", None) or str(error)[:150].rstrip(".")
        raise FileError(
            f"{path.name} is damaged or cut short ({cause}). Copy or export it again."
        ) from error


def _candidates(channels: list[Channel], lead: str | int | None, file: str) -> list[Channel]:
    names = ", ".join(channel.name[:30] for channel in channels[:15])
    if not channels:
        raise FileError(f"{file} holds no ECG: it has no signals.")
    if lead is None:
        if found := ecg_channels(channels):
            return found
        raise FileError(
            f"{file} holds no ECG: it has {names}. If one is an ECG, enter its name as the lead."
        )
    if channel := named_channel(channels, lead):
        return [channel]
    raise FileError(f"{file} has no lead {lead}. It has {names}.")


def _load(channel: Channel, file: str) -> np.ndarray:
    try:
        check_rate(channel.rate)
    except ValueError as error:
        raise FileError(f"{file}, lead {channel.name}: {error}") from None
    signal = channel.millivolts()
    blocks = (signal[start : start + 10_000] for start in range(0, len(signal), 10_000))
    if not any(np.fmin.reduce(block) < np.fmax.reduce(block) for block in blocks):
        raise FileError(f"{file} holds no ECG: the lead {channel.name} is blank.")
    return signal
