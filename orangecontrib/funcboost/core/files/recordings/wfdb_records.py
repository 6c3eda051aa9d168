"""WFDB records.

Headers and the common formats are read here: wfdb takes several times as long over ten seconds
of twelve leads, and refuses headers that real archives have. It decodes the rest.
"""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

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
_SIGNAL = re.compile(
    r"(?P<file>\S+)\s+(?P<format>\d+)(x(?P<size>\d+))?(:(?P<skew>\d+))?(\+(?P<offset>\d+))?"
    rf"(\s+(?P<gain>{NUMBER})(\((?P<baseline>-?\d+)\))?(/(?P<unit>\S*))?)?"
    r"(\s+\d+(\s+(?P<zero>-?\d+)(\s+-?\d+(?!\S)){0,3})?)?\s*(?P<name>.*)"
)


class Signal(NamedTuple):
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


class Header(NamedTuple):
    rate: float  # frames a second
    frames: int  # 0 where that is left to the data file
    signals: tuple[Signal, ...]
    segments: list[str]
    comments: str


def read_header(path: Path) -> Header:
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    comments = "\n".join(line.lstrip("# ") for line in lines if line[0] == "#")
    record, *rest = (line for line in lines if line[0] != "#")
    name, count, *fields = record.split()
    rate = float(re.split("[/(]", fields[0])[0]) if fields else 250.0
    frames = int(fields[1]) if len(fields) > 1 else 0
    # A slash and a number after the name count the segments, unless the name has a folder.
    if re.search(r"/\d+$", name) and all(re.fullmatch(r"\S+\s+\d+", line) for line in rest):
        return Header(rate, frames, (), [line.split()[0] for line in rest], comments)
    if len(rest) < int(count):
        raise ValueError(f"it describes {len(rest)} of its {count} signals")
    return Header(rate, frames, tuple(map(_signal, rest[: int(count)])), [], comments)


def _signal(line: str) -> Signal:
    if not (field := _SIGNAL.fullmatch(line)):
        raise ValueError(f"the line '{line[:40]}' describes no signal")
    return Signal(
        field["file"],
        field["format"],
        int(field["size"] or 1),
        int(field["skew"] or 0),
        int(field["offset"] or 0),
        float(field["gain"] or 0) or 200.0,
        int(field["baseline"] or field["zero"] or 0),
        field["unit"] or "mV",
        field["name"],
    )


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
        data = _data_file(path, name) if name else path
        if data is None:
            continue
        own = [signals[index] for index in indices]
        if name and own[0].format in _BITS and not any(signal.skew for signal in own):
            frames = _count_frames(header.frames, data, own)
            read = partial(_decode, data, own)
        else:
            read = partial(_decode_by_wfdb, path, indices)
            frames = header.frames or len(read(0, None)[0]) // own[0].size
        channels += _channels(own, indices, lru_cache(1)(read), header.rate, frames, progress)
    check_length(max((channel.samples for channel in channels), default=0), path.name)

    intervals = None if channels else _annotated_intervals(path)
    if signals and not channels and intervals is None:
        raise FileError(f"{path.name} is a header without its data file, {signals[0].file}.")
    return Contents(channels, intervals, **_stated(header.comments))


def wfdb_parts(path: Path) -> list[Path]:
    """The files of a record other than its header: data, segments and beat annotations."""
    header = read_header(path)
    parts = [_data_file(path, name) for name in {signal.file for signal in header.signals}]
    for segment in (path.with_name(f"{name}.hea") for name in header.segments):
        if segment != path and segment.is_file():
            parts += [segment, *wfdb_parts(segment)]
    parts += filter(Path.is_file, map(path.with_suffix, BEAT_SUFFIXES))
    return sorted(filter(None, parts))


def _data_file(header: Path, name: str) -> Path | None:
    """The named file beside the header, or the header's namesake where both were renamed."""
    named = header.with_name(PureWindowsPath(name).name)
    if named.is_file():
        return named
    namesake = header.with_suffix(named.suffix)
    return namesake if namesake.is_file() else None


def _count_frames(claimed: int, data: Path, signals: list[Signal]) -> int:
    check_length(claimed, data.name)
    bits = _BITS[signals[0].format] * sum(signal.size for signal in signals)
    held = max(0, data.stat().st_size - signals[0].offset) * 8 // bits
    if held < claimed:
        raise FileError(
            f"{data.name} is cut short: it holds {held:,} of the {claimed:,} samples that its "
            "header names. Copy it again."
        )
    return claimed or held


def _channels(
    signals: list[Signal],
    indices: list[int],
    read: Callable[[int, int], list[np.ndarray]],
    rate: float,
    frames: int,
    progress: Progress,
) -> list[Channel]:
    """`read` decodes frames of all the signals of a file, and remembers the last that it did."""
    block = max(1, BLOCK // sum(signal.size for signal in signals))

    def piece(place: int, size: int, start: int, stop: int) -> np.ndarray:
        return read(start // size, -(-stop // size))[place][start % size :][: stop - start]

    return [
        Channel(
            signal.name or f"channel {index + 1}",
            signal.unit,
            rate * signal.size,
            frames * signal.size,
            partial(in_blocks, partial(piece, place, signal.size), block * signal.size, progress),
        )
        for place, (signal, index) in enumerate(zip(signals, indices, strict=True))
    ]


def _decode(data: Path, signals: list[Signal], start: int, stop: int) -> list[np.ndarray]:
    bits, width = _BITS[signals[0].format], sum(signal.size for signal in signals)
    first, count = start * width, (stop - start) * width
    odd = first % 2 if bits == 12 else 0
    with data.open("rb") as stream:
        stream.seek(signals[0].offset + (first - odd) * bits // 8)
        raw = stream.read(-(-(count + odd) * bits // 8))
    if bits == 12:  # two samples share three bytes, with their high halves in the middle one
        low, high, second = np.frombuffer(raw + bytes(-len(raw) % 3), "u1").reshape(-1, 3).T
        pairs = np.column_stack([high << 4, high & 0xF0]).view("i1").astype("i2") << 4
        steps = (pairs | np.column_stack([low, second])).ravel()[odd : odd + count]
    elif bits == 8:
        steps = np.frombuffer(raw, "u1").astype("i2") - 128
    else:
        steps = np.frombuffer(raw, f"<i{bits // 8}")
    frames = steps.reshape(-1, width).T.astype(np.float32, order="C")
    frames[frames == -(2 ** (bits - 1))] = np.nan  # the mark of a missing sample
    decoded, row = [], 0
    for signal in signals:
        decoded.append((frames[row : row + signal.size].T.ravel() - signal.baseline) / signal.gain)
        row += signal.size
    return decoded


def _decode_by_wfdb(
    path: Path, indices: list[int], start: int, stop: int | None
) -> list[np.ndarray]:
    import wfdb

    options = {"layout": "expanded", "channels": indices, "resolution": 32}
    return list(wfdb.read_record(path, start=start, stop=stop, **options).signals.values)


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
