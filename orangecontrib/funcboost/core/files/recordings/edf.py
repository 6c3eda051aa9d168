"""EDF, EDF+ and BDF files."""

import re
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...inputs import Progress
from ...roles import sex_of
from ..ages import age_on
from ..errors import FileError
from .contents import BLOCK, Channel, Contents, check_bytes, check_length, in_blocks


def edf_contents(path: Path, progress: Progress) -> Contents:
    import edfio

    with path.open("rb") as stream:
        start = stream.read(256)
    if is_bdf := start.startswith(b"\xff"):
        check_bytes(path.stat().st_size, path.name)
    with warnings.catch_warnings(action="ignore"):  # of a cut file, which is refused below
        edf = (edfio.read_bdf if is_bdf else edfio.read_edf)(path, header_encoding="latin-1")
    records, claimed = edf.num_data_records, int(start[236:244])
    if claimed > records:
        raise FileError(
            f"{path.name} is cut short: it holds {records:,} of the {claimed:,} data records that "
            "its header names. Copy it again."
        )
    paused = edf.reserved.startswith(("EDF+D", "BDF+D")) and records > 1
    onsets = _record_onsets(path, edf, 3 if is_bdf else 2) if paused else None
    channels = [_channel(signal, records, onsets, path.name, progress) for signal in edf.signals]

    age, sex = np.nan, sex_of(edf.patient.sex) or ""
    with suppress(ValueError, KeyError):  # the dates are hidden, or the field is free text
        age = age_on(edf.startdate, edf.patient.birthdate)
    # Only EDF+ says which word of the field is the patient's code.
    coded = edf.reserved.startswith(("EDF+", "BDF+")) and edf.patient.code != "X"
    return Contents(channels, age=age, sex=sex, patient=edf.patient.code if coded else "")


def _channel(
    signal: Any, records: int, onsets: np.ndarray | None, file: str, progress: Progress
) -> Channel:
    rate, size = signal.sampling_frequency, signal.samples_per_data_record
    check_length(records * size, file)
    scaled = signal.digital_min != signal.digital_max and signal.physical_min != signal.physical_max
    starts = np.arange(records) * size if onsets is None else np.round(onsets * rate).astype(int)
    if (np.diff(starts) < size - 1).any():
        raise FileError(f"The pieces of {file} overlap in time. Export it again.")
    samples = int(starts[-1]) + size if records else 0
    check_length(samples, f"{file}, with its pauses,")

    def read(start: int, stop: int) -> np.ndarray:
        if scaled and samples == records * size:
            return signal.get_data_slice(start / rate, stop / rate).astype(np.float32)
        values = np.full(stop - start, np.nan, np.float32)
        first, last = starts.searchsorted([start - size + 1, stop])
        if scaled and first < last:
            where = (starts[first:last, None] + np.arange(size) - start).ravel()
            inside = (where >= 0) & (where < len(values))
            stored = signal.get_data_slice(first * size / rate, last * size / rate)
            values[where[inside]] = stored[inside]
        return values

    # Writers spell the micro sign in Latin-1, in UTF-8 and in DOS code pages.
    unit = re.sub(r"^[^\0-\x7f]+(?=V$)", "u", signal.physical_dimension)
    return Channel(signal.label, unit, rate, samples, partial(in_blocks, read, BLOCK, progress))


def _record_onsets(path: Path, edf: Any, sample_bytes: int) -> np.ndarray:
    """Seconds from the first data record to each. edfio joins them, and hides their times."""
    content = np.memmap(path, "u1", "r")
    count = int(content[252:256].tobytes())
    labels = content[256:][: 16 * count].view("S16")
    sizes = content[256 + 216 * count :][: 8 * count].view("S8").astype(int) * sample_bytes
    place = next(i for i, label in enumerate(labels) if b"DF Annotations" in label)
    records = content[256 * (count + 1) :][: edf.num_data_records * sizes.sum()]
    stamps = records.reshape(-1, sizes.sum())[:, sizes[:place].sum() :][:, : sizes[place]]
    onsets = np.array([float(stamp.tobytes().split(b"\x14")[0]) for stamp in stamps])
    return onsets - onsets[0]
