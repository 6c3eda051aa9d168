"""Classes that were filtered differently are refused, and real diagnoses are not."""

import edfio
import numpy as np
import pandas as pd
import pytest
from scipy.signal import butter, sosfilt

from orangecontrib.funcboost.adapters import (
    codogram_table,
    heartbeat_table,
    import_ecg,
    measurement_table,
)
from orangecontrib.funcboost.adapters.ecg.confounding import recorder_differences
from orangecontrib.funcboost.core import read_ecg
from orangecontrib.funcboost.core.ecg.simulate import simulate_ecg


def cohort(folder, signals, rate, classes, patients=None):
    for number, signal in enumerate(signals):
        edfio.Edf([edfio.EdfSignal(signal, rate, label="II")]).write(folder / f"r{number}.edf")
    sheet = pd.DataFrame({"record": [f"r{n}" for n in range(len(classes))], "diagnosis": classes})
    sheet["patient"] = sheet["record"] if patients is None else patients
    sheet.to_csv(folder / "diagnoses.csv", index=False)
    return import_ecg([folder])


def test_a_monitors_high_pass_in_one_class_is_refused(public_data, tmp_path):
    """LogitBoost tells these two halves of normal ECGs apart with an AUC of about 0.8."""
    sheet = pd.read_csv(next((public_data / "af2017").glob("*.csv")))
    records = sheet["record"][sheet["diagnosis"] == "normal"][:100]
    signals = [read_ecg(public_data / "af2017" / f"{name}.hea").signal[:9000] for name in records]
    signals = np.nan_to_num(signals).astype(float)
    signals[::2] = sosfilt(butter(1, 0.5, "high", fs=300, output="sos"), signals[::2])
    data = cohort(tmp_path, signals, 300, ["ill", "healthy"] * 50)
    for features in (codogram_table, heartbeat_table, measurement_table):
        with pytest.raises(ValueError, match="filtered differently"):
            features(data)
    assert len(heartbeat_table(data[:40], any_recorders=True)) > 35


@pytest.mark.parametrize("name", ["af2017", "chapman", "ptbxl"])
def test_real_diagnoses_are_no_recorders(name, public_data):
    assert recorder_differences(import_ecg([public_data / name])) == []


def test_one_shaky_patient_with_many_recordings_is_no_recorder(tmp_path):
    signals = np.array([simulate_ecg(seconds=10, rate=250, seed=n)[0] for n in range(24)])
    signals[:12] += 3 * np.sin(np.arange(2500) / 250)
    patients = ["shaky"] * 12 + [f"P{n}" for n in range(12)]
    data = cohort(tmp_path, signals, 250, ["ill"] * 15 + ["healthy"] * 9, patients)
    assert recorder_differences(data) == []
