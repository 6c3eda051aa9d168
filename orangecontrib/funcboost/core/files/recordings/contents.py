"""What the reader of any format finds in a file, before it reads a sample."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...inputs import Progress
from ..errors import FileError

MAX_SAMPLES = 160_000_000  # a lead: over a week at 250 Hz
MAX_WHOLE_FILE = 2**30  # bytes, where a library reads a file all at once
BLOCK = 2**22  # samples that are decoded at a time


class Channel(NamedTuple):
    name: str
    unit: str
    rate: float
    samples: int
    load: Callable[[int, int], np.ndarray]  # from one sample up to another, in `unit`
    marked: bool = False  # as an ECG lead, by the user

    @classmethod
    def holding(cls, name: str, unit: str, rate: float, values: np.ndarray) -> "Channel":
        return cls(name, unit, rate, len(values), lambda start, stop: values[start:stop])


@dataclass(frozen=True)
class Contents:
    channels: Sequence[Channel] = ()
    intervals: np.ndarray | None = None  # seconds; see `beats_from_intervals`
    age: float = np.nan
    sex: str = ""
    patient: str = ""
    diagnoses: tuple[str, ...] = ()


def in_blocks(
    read: Callable[[int, int], np.ndarray], size: int, progress: Progress, start: int, stop: int
) -> np.ndarray:
    """A channel, read `size` samples at a time, which bounds the memory that decoding takes."""
    if stop - start <= size:
        return read(start, stop)
    values = np.empty(stop - start, np.float32)
    for first in range(start, stop, size):
        progress(0)
        values[first - start : first - start + size] = read(first, min(stop, first + size))
    return values


def check_length(samples: float, name: str) -> None:
    if not samples <= MAX_SAMPLES:
        raise FileError(
            f"{name} comes to {samples:,.0f} samples a lead; the limit is {MAX_SAMPLES:,}. "
            "Split the recording."
        )


def check_bytes(size: int, name: str) -> None:
    if size > MAX_WHOLE_FILE:
        raise FileError(f"{name} is larger than 1 GB, the limit for its format. Split it.")
