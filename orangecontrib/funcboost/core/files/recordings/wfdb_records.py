"""WFDB records.

Headers and the common formats are read here: wfdb takes several times as long over ten seconds
of twelve leads, and refuses headers that real archives have. It decodes the rest.
"""

import re
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...inputs import Progress
from ...roles import sex_of
from ..ages import read_age
from ..errors import FileError
from ..tables.cells import NUMBER
from .contents import BLOCK, Channel, Contents, check_length, in_blocks

DATA_SUFFIXES = (".dat", ".mat")
BEAT_SUFFIXES = (".atr", ".qrsc", ".qrs", ".ecg", ".wqrs")  # annotations, the most trusted first
# Annotation symbols, grouped as in the AAMI standard.
BEAT_TYPES = {
    "normal": "NLRBej",
    "supraventricular": "AaJSn",
    "ventricular": "VEr",
    "fusion": "F",
    "paced or unknown": "/fQ",
}
_BITS = {"16": 16, "32": 32, "80": 8, "212": 12}  # the formats that are decoded here
_FORMAT = re.compile(r"(\d+)(?:x(\d+))?(?::(\d+))?(?:\+(\d+))?")
_GAIN = re.compile(rf"({NUMBER})(?:\((-?\d+)\))?(?:/(\S*))?")
# Between the gain and the name stand up to five integers, of which only the second matters.
_SIGNAL = re.compile(r"(\S+)\s+(\S+)\s*(\S*)(?:\s+\d+\s+(-?\d+))?(?:\s+-?\d+(?!\S)){0,3}\s*(.*)")


class WfdbSignal(NamedTuple):
    """A line of a header."""

    file: str
    format: str
    size: int  # samples a frame
    skew: int
    offset: int  # bytes before the first sample
    gain: float
    baseline: int
    unit: str
    name: str


class WfdbHeader(NamedTuple):
    rate: float  # frames a second
    frames: int  # 0 where that is left to the data file
    signals: tuple[WfdbSignal, ...]
    segments: list[str]
    comments: str


def read_header(path: Path) -> WfdbHeader:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    comments = "\n".join(line.lstrip("# ") for line in lines if line[0] == "#")
    record, *rest = (line for line in lines if line[0] != "#")
    name, count, *fields = record.split()
    rate = float(re.split("[/(]", fields[0])[0]) if fields else 250.0
    frames = int(fields[1]) if len(fields) > 1 else 0
    # A slash and a number after the name count the segments, unless the name has a folder.
    if re.search(r"/\d+$", name) and all(re.fullmatch(r"\S+\s+\d+", line) for line in rest):
        return WfdbHeader(rate, frames, (), [line.split()[0] for line in rest], comments)
    if len(rest) < int(count):
        raise ValueError(f"it describes {len(rest)} of its {count} signals")
    return WfdbHeader(rate, frames, tuple(map(_signal, rest[: int(count)])), [], comments)


def _signal(line: str) -> WfdbSignal:
    if not (fields := _SIGNAL.fullmatch(line)):
        raise ValueError(f"the line '{line[:40]}' describes no signal")
    file, storage, gain, zero, name = fields.groups()
    return WfdbSignal(file, *_coding(storage, gain or "0", zero), name)


@lru_cache(256)
def _coding(
    storage: str, gain: str, zero: str | None
) -> tuple[str, int, int, int, float, int, str]:
    """From `16x1+24` and `1000(0)/mV`, with the defaults of the format's specification."""
    stored, scaled = _FORMAT.fullmatch(storage), _GAIN.fullmatch(gain)
    if not stored or not scaled:
        raise ValueError(f"'{storage[:20]} {gain[:20]}' is no format and gain")
    kind, size, skew, offset = stored.groups("0")
    steps, baseline = float(scaled[1]) or 200.0, int(scaled[2] or zero or 0)
    return kind, int(size) or 1, int(skew), int(offset), steps, baseline, scaled[3] or "mV"


def wfdb_contents(path: Path, progress: Progress) -> Contents:
    header = read_header(path)
    signals = header.signals
    if header.segments:
        first = next(name for name in header.segments if name != "~")
        signals = read_header(path.with_name(f"{first}.hea")).signals
    files: dict[str, list[int]] = {}
    for index, signal in enumerate(signals):
        files.setdefault("" if header.segments else signal.file, []).append(index)

    channels: list[Channel] = []
    for name, indices in files.items():
        if data := _data_file(path, name) if name else path:
            own = [signals[index] for index in indices]
            channels += _DataFile(path, header, data, indices, own).channels(progress)
    check_length(max((channel.samples for channel in channels), default=0), path.name)

    intervals = None if channels else _annotated_intervals(path)
    if signals and not channels and intervals is None:
        raise FileError(f"{path.name} is a header without its data file, {signals[0].file}.")
    return Contents(channels, intervals, **_stated(header.comments))


def wfdb_parts(path: Path) -> list[Path]:
    """The files of a record other than its header: data, segments and beat annotations."""
    header = read_header(path)
    named = {signal.file for signal in header.signals}
    parts = [data for name in named if (data := _data_file(path, name))]
    for segment in (path.with_name(f"{name}.hea") for name in header.segments):
        if segment != path and segment.is_file():
            parts += [segment, *wfdb_parts(segment)]
    parts += filter(Path.is_file, map(path.with_suffix, BEAT_SUFFIXES))
    return sorted(parts)


def _data_file(header: Path, name: str) -> Path | None:
    """The named file beside the header, or the header's namesake where both were renamed."""
    named = header.with_name(re.split(r"[/\\]", name)[-1])
    if named.is_file():
        return named
    namesake = header.with_suffix(named.suffix)
    return namesake if namesake.is_file() else None


class _DataFile:
    """The signals that are stored together. It remembers the frames that it decoded last."""

    def __init__(
        self,
        path: Path,
        header: WfdbHeader,
        data: Path,
        indices: list[int],
        signals: list[WfdbSignal],
    ):
        self.path, self.rate, self.data = path, header.rate, data
        self.indices, self.signals = indices, signals
        self.columns = [0, *accumulate(signal.size for signal in signals)]
        plain = not header.segments and not any(signal.skew for signal in signals)
        self.bits = _BITS.get(signals[0].format, 0) if plain else 0
        self._decoded: tuple[Any, Any] = None, None
        self.frames = self._count_frames(header.frames)

    def _count_frames(self, claimed: int) -> int:
        check_length(claimed, self.path.name)
        if not self.bits:
            return claimed or len(self._by_wfdb(0, None)[0]) // self.signals[0].size
        size = max(0, self.data.stat().st_size - self.signals[0].offset)
        held = size * 8 // (self.bits * self.columns[-1])
        if held < claimed:
            raise FileError(
                f"{self.data.name} is cut short: it holds {held:,} of the {claimed:,} samples "
                "that its header names. Copy it again."
            )
        return claimed or held

    def channels(self, progress: Progress) -> list[Channel]:
        block = max(1, BLOCK // self.columns[-1])
        return [
            Channel(
                signal.name or f"channel {self.indices[place] + 1}",
                signal.unit,
                self.rate * signal.size,
                self.frames * signal.size,
                partial(in_blocks, partial(self._read, place), block * signal.size, progress),
            )
            for place, signal in enumerate(self.signals)
        ]

    def _read(self, place: int, start: int, stop: int) -> np.ndarray:
        signal = self.signals[place]
        frames = start // signal.size, -(-stop // signal.size)
        last, decoded = self._decoded
        if last != frames:
            decoded = self._steps(*frames) if self.bits else self._by_wfdb(*frames)
            self._decoded = frames, decoded
        if self.bits:
            steps = decoded[:, self.columns[place] : self.columns[place + 1]].reshape(-1)
            values = np.subtract(steps, signal.baseline, dtype=np.float32)
            values /= signal.gain
        else:
            values = decoded[place]
        return values[start % signal.size :][: stop - start]

    def _steps(self, start: int, stop: int) -> np.ndarray:
        """The stored integers, a row a frame, with NaN where the file marks one as missing."""
        bits, width = self.bits, self.columns[-1]
        first, count = start * width, (stop - start) * width
        odd = first % 2 if bits == 12 else 0
        with self.data.open("rb") as stream:
            stream.seek(self.signals[0].offset + (first - odd) * bits // 8)
            raw = stream.read(-(-(count + odd) * bits // 8))
        if bits == 12:  # two samples share three bytes, with their high halves in the middle one
            low, high, second = np.frombuffer(raw + bytes(-len(raw) % 3), "u1").reshape(-1, 3).T
            pairs = np.column_stack([high << 4, high & 0xF0]).view("i1").astype("i2") << 4
            steps = (pairs | np.column_stack([low, second])).ravel()[odd : odd + count]
        elif bits == 8:
            steps = np.frombuffer(raw, "u1").astype("i2") - 128
        else:
            steps = np.frombuffer(raw, f"<i{bits // 8}")
        missing = -(2 ** (bits - 1))
        if steps.min(initial=0) == missing:
            steps = np.where(steps == missing, np.float32("nan"), steps)
        return steps.reshape(-1, width)

    def _by_wfdb(self, start: int, stop: int | None) -> Sequence[np.ndarray]:
        import wfdb

        options = {"layout": "expanded", "channels": self.indices, "resolution": 32}
        return wfdb.read_record(self.path, start=start, stop=stop, **options).signals.values


def _stated(comments: str) -> dict:
    """From `Age: 85`, `<sex>: F` and `Dx: 164889003,59118001`, or from MIT-BIH's `75 F`."""
    facts = dict(re.findall(r"\b(age|sex)>?: *(\S+)", comments.lower()))
    if not facts and (bare := re.match(r"(\S+) +([MF])\b", comments)):
        facts = {"age": bare[1], "sex": bare[2]}
    listed = re.search(r"(?im)^(?:dx|labels?|diagnosis|reason for admission):(.*)", comments)
    diagnoses = map(str.strip, re.split("[,;]", listed[1])) if listed else ()
    return {
        "age": read_age(facts.get("age", "")),
        "sex": sex_of(facts.get("sex", "")) or "",
        "diagnoses": tuple(name for name in diagnoses if name),
    }


def _annotated_intervals(header: Path) -> np.ndarray | None:
    """From the first file of annotations that has beats: in some databases .atr has rhythms."""
    files = filter(Path.is_file, map(header.with_suffix, BEAT_SUFFIXES))
    intervals = (np.diff(wfdb_beat_types(file)[0]) for file in files)
    return next((each for each in intervals if len(each)), None)


def wfdb_beat_types(file: Path) -> tuple[np.ndarray, np.ndarray]:
    """Time and index in `BEAT_TYPES` of each beat in a file of annotations."""
    import wfdb

    notes = wfdb.read_annotations(file.with_suffix(""), annotator=file.suffix[1:])
    index = {symbol: i for i, symbols in enumerate(BEAT_TYPES.values()) for symbol in symbols}
    types = np.array([index.get(symbol, -1) for symbol in notes.symbol], dtype=int)
    rate = notes.fs or read_header(file.with_suffix(".hea")).rate
    return notes.sample[types >= 0] / rate, types[types >= 0]
