"""The formats of resting ECG machines: DICOM, GE MUSE, Philips, HL7 aECG and SCP."""

import re
import warnings
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from ...inputs import Progress
from ...roles import sex_of
from ..ages import age_on, read_age
from ..errors import FileError
from .contents import Channel, Contents, check_bytes


def is_dicom(path: Path) -> bool:
    """Archives name their files with no suffix, or with an id that is full of dots."""
    with suppress(OSError), path.open("rb") as stream:
        return stream.read(132)[128:] == b"DICM"
    return False


def dicom_contents(path: Path, progress: Progress) -> Contents:
    import pydicom

    check_bytes(path.stat().st_size, path.name)
    dataset = pydicom.dcmread(path, stop_before_pixels=True, force=True)
    if not (groups := dataset.get("WaveformSequence")):
        raise FileError(f"{path.name} holds no ECG: it is DICOM without a waveform.")

    def seconds(group: Any) -> float:
        return group.NumberOfWaveformSamples / float(group.SamplingFrequency)

    # The shorter groups are median beats, or the quarters of the printed sheet.
    longest = max(map(seconds, groups))
    channels = []
    for index, group in enumerate(groups):
        if seconds(group) == longest:
            rate, signals = float(group.SamplingFrequency), dataset.waveform_array(index).T
            for channel, values in zip(group.ChannelDefinitionSequence, signals, strict=True):
                units = channel.get("ChannelSensitivityUnitsSequence")
                name = re.split(r" \(|,", channel.ChannelSourceSequence[0].CodeMeaning)[0]
                unit = units[0].CodeValue if units else ""
                channels.append(Channel.holding(name.removeprefix("Lead "), unit, rate, values))

    age = read_age(str(dataset.get("PatientAge", "")))
    if np.isnan(age):
        with suppress(ValueError, AttributeError):
            days = map(date.fromisoformat, (dataset.StudyDate, dataset.PatientBirthDate))
            age = age_on(*days)
    sex, patient = (str(dataset.get(name) or "") for name in ("PatientSex", "PatientID"))
    return Contents(channels, age=age, sex=sex_of(sex) or "", patient=patient)


def vendor_contents(path: Path, progress: Progress) -> Contents:
    check_bytes(path.stat().st_size, path.name)
    try:
        from ecgdatakit import FileParser
    except ImportError:
        raise FileError(
            f"{path.name} needs the readers for MUSE, Philips, HL7 aECG and SCP. Install "
            'them with: pip install "Orange3-FuncBoost[ecg-formats]"'
        ) from None
    if FileParser.detect_format(path) is None:
        raise FileError(f"{path.name} holds no ECG in a known format.")
    with warnings.catch_warnings(action="ignore"):
        record = FileParser.parse(path)
    progress(0)
    channels = [
        Channel.holding(
            lead.label, lead.units or "", float(lead.sampling_rate), np.asarray(lead.samples, float)
        )
        for lead in record.leads
    ]
    person = record.patient
    age, sex = read_age(str(person.age)), sex_of(person.sex or "") or ""
    return Contents(channels, age=age, sex=sex, patient=person.patient_id or "")
