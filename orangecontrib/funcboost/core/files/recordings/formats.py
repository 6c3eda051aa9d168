"""The channels of WFDB, EDF and vendor files. Samples are read only for the lead that is used."""

import re
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...inputs import Progress
from ..errors import FileError
from .leads import Channel, check_length

VENDOR_SUFFIXES = (".dcm", ".dicom", ".xml", ".scp")
BLOCK = 2**22  # samples
MAX_WHOLE_FILE = 2**30  # bytes, where the library reads a file all at once
# WFDB annotation symbols, grouped as in the AAMI standard.
BEAT_TYPES = {
    "normal": "NLRBej",
    "supraventricular": "AaJSn",
    "ventricular": "VEr",
    "fusion": "F",
    "paced or unknown": "/fQ",
}


def wfdb_channels(path: Path, progress: Progress) -> list[Channel]:
    import wfdb

    header = described = wfdb.read_header(path)
    if isinstance(header, wfdb.MultiSegmentHeader):
        described = wfdb.read_multi_segment_headers(path).signal_header

    def read(index: int, start: int = 0, stop: int | None = None) -> np.ndarray:
        progress(0)
        options = {"layout": "expanded", "channels": [index], "resolution": 32}
        return wfdb.read_record(path, start=start, stop=stop, **options).signals.values[0]

    def load(index: int, signal: Any) -> np.ndarray:
        frames, size = header.n_frames, signal.samples_per_frame or 1
        if described is header:
            data = path.with_name(signal.file_name)
            if not data.is_file():
                raise FileError(f"{path.name} is a header without its data file, {data.name}.")
            if not frames:  # the length is left to the data file
                check_length(data.stat().st_size / 2 / header.n_signals, path.name)
                return read(index).copy()
        check_length(frames * size, path.name)
        # In blocks, as wfdb decodes every channel of a file to give one.
        step = max(1, BLOCK // sum(each.samples_per_frame or 1 for each in described.signals))
        values = np.empty(frames * size, np.float32)
        for start in range(0, frames, step):
            values[start * size : (start + step) * size] = read(
                index, start, min(frames, start + step)
            )
        return values

    return [
        Channel(
            signal.name or f"channel {index + 1}",
            signal.units or "mV",
            float(header.fs * (signal.samples_per_frame or 1)),
            partial(load, index, signal),
        )
        for index, signal in enumerate(described.signals if described else ())
    ]


def wfdb_parts(path: Path) -> list[Path]:
    """The data files that a header names, or the headers of its segments."""
    import wfdb

    header = wfdb.read_header(path)
    if isinstance(header, wfdb.MultiSegmentHeader):
        return [path.with_name(f"{segment.name}.hea") for segment in header.segments]
    return [path.with_name(signal.file_name) for signal in header.signals]


def wfdb_beat_types(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Time and index in `BEAT_TYPES` of each beat in the record's .atr file."""
    import wfdb

    notes = wfdb.read_annotations(path.with_suffix(""), annotator="atr")
    index = {symbol: i for i, symbols in enumerate(BEAT_TYPES.values()) for symbol in symbols}
    types = np.array([index.get(symbol, -1) for symbol in notes.symbol], dtype=int)
    return notes.sample[types >= 0] / notes.fs, types[types >= 0]


def edf_channels(path: Path, progress: Progress) -> list[Channel]:
    import edfio

    with path.open("rb") as stream:
        start = stream.read(256)
    if is_bdf := start.startswith(b"\xff"):
        _check_bytes(path)
    with warnings.catch_warnings(action="ignore"):  # of a cut file, which is refused below
        edf = (edfio.read_bdf if is_bdf else edfio.read_edf)(path, header_encoding="latin-1")
    records, claimed = edf.num_data_records, int(start[236:244])
    if claimed > records:
        raise FileError(
            f"{path.name} is cut short: it holds {records:,} of the {claimed:,} data records that "
            "its header names. Copy it again."
        )

    def load(signal: Any) -> np.ndarray:
        size = signal.samples_per_data_record
        check_length(records * size, path.name)
        if signal.digital_min == signal.digital_max or signal.physical_min == signal.physical_max:
            return np.full(records * size, np.nan, np.float32)
        values = np.empty(records * size, np.float32)
        for start in range(0, len(values), BLOCK):
            progress(0)
            seconds = np.array([start, min(len(values), start + BLOCK)]) / signal.sampling_frequency
            values[start : start + BLOCK] = signal.get_data_slice(*seconds)
        places = np.round(_record_onsets(edf) * signal.sampling_frequency)
        if np.abs(places - np.arange(records) * size).max() <= 1:
            return values
        if (np.diff(places) < size - 1).any():
            raise FileError(f"The pieces of {path.name} overlap in time. Export it again.")
        check_length(places[-1] + size, f"{path.name}, with its pauses,")
        spread = np.full(int(places[-1]) + size, np.nan, np.float32)
        for place, record in zip(places.astype(int), values.reshape(records, size), strict=True):
            spread[place : place + size] = record
        return spread

    return [
        Channel(
            signal.label,
            # Writers spell the micro sign in Latin-1, in UTF-8 and in DOS code pages.
            re.sub(r"^[^\0-\x7f]+(?=V$)", "u", signal.physical_dimension),
            signal.sampling_frequency,
            partial(load, signal),
        )
        for signal in edf.signals
    ]


def _record_onsets(edf: Any) -> np.ndarray:
    """Seconds from the first data record to each. edfio itself joins them with no pauses."""
    records = edf.num_data_records
    if not edf.reserved.startswith(("EDF+", "BDF+")) or edf.is_continuous:
        return np.arange(records) * edf.data_record_duration
    stamps = edf._timekeeping_signal.digital.reshape(records, -1)
    onsets = np.array([float(stamp.tobytes().split(b"\x14")[0]) for stamp in stamps])
    return onsets - onsets[0]


def vendor_channels(path: Path, progress: Progress) -> list[Channel]:
    _check_bytes(path)
    try:
        from ecgdatakit import FileParser

        if FileParser.detect_format(path) is None:
            raise FileError(f"{path.name} holds no ECG in a known format.")
        with warnings.catch_warnings(action="ignore"):
            leads = FileParser.parse(path).leads
        progress(0)
    except ImportError:
        raise FileError(
            f"{path.name} needs the readers for DICOM, MUSE, Philips, HL7 aECG and SCP. Install "
            'them with: pip install "Orange3-FuncBoost[ecg-formats]"'
        ) from None
    return [
        Channel(
            lead.label,
            lead.units or "",
            float(lead.sampling_rate),
            partial(np.array, lead.samples, dtype=float),
        )
        for lead in leads
    ]


def _check_bytes(path: Path) -> None:
    if path.stat().st_size > MAX_WHOLE_FILE:
        raise FileError(f"{path.name} is larger than 1 GB, the limit for its format. Split it.")
