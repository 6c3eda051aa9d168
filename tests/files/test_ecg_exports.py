"""Devices' own exports. The values are simulated; the forms follow the real ones."""

# ruff: noqa: E501

import json

import numpy as np
import pandas as pd
import pytest

from orangecontrib.funcboost.core import read_ecg
from orangecontrib.funcboost.core.ecg.simulate import simulate_ecg
from orangecontrib.funcboost.core.files.diagnoses import read_diagnoses

RATE = 250
SIGNAL, TIMES = simulate_ecg("healthy", 20, RATE)
SIGNAL = SIGNAL.round(3)
CLOCK = np.arange(len(SIGNAL)) / RATE
COUNTS = np.round(512 + 200 * SIGNAL).astype(int)
BREATH = np.sin(1.5 * CLOCK).round(4)
PULSE = sum(np.exp(-(((CLOCK - time - 0.3) / 0.09) ** 2)) for time in TIMES).round(4)
RR = np.random.default_rng(0).normal(850, 40, 200).round().astype(int)
ENDS = RR.cumsum() / 1000


@pytest.fixture
def read(tmp_path):
    def read(text, name="a.txt", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_ecg(tmp_path / name, **options)

    return read


def lines(row):
    def cells(n):
        mv = SIGNAL[n]
        return {"n": n, "t": CLOCK[n], "mv": mv, "uv": round(1000 * mv), "v": mv / 1000} | {
            "counts": COUNTS[n], "breath": BREATH[n], "pulse": PULSE[n], "wrapped": n % 256
        }  # fmt: skip

    return "".join(row.format(**cells(n)) + "\n" for n in range(len(SIGNAL)))


@pytest.mark.parametrize(
    "name",
    [
        "apple-decimal-comma.csv", "apple-german.csv", "opensignals.txt", "labchart.txt",
        "polar-packet-times.csv", "wfdb_suffix_in_name.hea", "wfdb_zero_length.hea",
    ],
)  # fmt: skip
def test_shared_traces(public_data, name):
    folder = public_data.parent / "exports"
    case = next(c for c in json.loads((folder / "expected.json").read_text()) if c["file"] == name)
    recording, right = read_ecg(folder / name, **case.get("arguments", {})), case["right"]
    assert (recording.rate, len(recording.signal)) == (right["rate"], right["samples"])
    first = right.get("first_mV") or right["first_counts"]
    np.testing.assert_allclose(recording.signal[:3], first, atol=1e-6)
    assert abs(len(recording.beats()) - right["beats"]) <= 1
    again = read_ecg(folder / name, recording.lead, recording.rate)  # as later widgets read it
    np.testing.assert_array_equal(again.signal, recording.signal)


def test_shared_lists_and_sheet(public_data):
    folder = public_data.parent / "exports"
    beats = read_ecg(folder / "polar-rr-dropout.txt").beats()
    assert beats.duration == pytest.approx(675, abs=1)
    assert np.flatnonzero(~beats.linked).tolist() == [150]
    mouse = read_ecg(folder / "mouse-rr.txt")
    assert len(mouse.intervals) == 300 and mouse.intervals[:3] == pytest.approx([0.096, 0.105, 0.1])
    records = list(read_diagnoses(folder / "ptbxl_database.csv").records.values())
    assert [record.diagnoses for record in records[:3]] == [
        ("NORM", "SR"),
        ("AFIB",),
        ("IMI", "AFIB"),
    ]
    assert len(records) == 12 and records[1].patient == records[2].patient != records[0].patient


TRACES = {
    "watch in French": 'Nom,A B\nFréquence d’échantillonnage,"250,000 hertz"\n\n'
    "Dérivation,Dérivation I\nUnité,µV\n\n" + lines("{uv}"),
    "watch in Japanese": "名前,A\nサンプルレート,250ヘルツ\n\n誘導,第I誘導\n単位,µV\n\n" + lines("{uv}"),
    "filters in the settings": "Notch filter: 50 Hz\nLow pass: 150 Hz\nSampling frequency: 0.25 kHz"
    "\nGain: 10 mm/mV\n" + lines("{mv}"),
    "unit in a title": "Amplitude unit: uV\nFs = 250\n" + lines("{uv}"),
    "no unit, microvolts": "time,ECG\n" + lines("{t},{uv}"),
    "no unit, volts": "time,ECG\n" + lines("{t},{v:.6f}"),
    "the wrong unit": "time,ECG (mV)\n" + lines("{t},{uv}"),
    "a gain in a title": "Gain: 1000 adu/mV\ntime,II (adu)\n" + lines("{t},{uv}"),
    "a unit with a size": "time,II (0.1 uV)\n" + lines("{t},{uv}0"),
    "a unit with a size in a title": "Unit: 0.1 uV\ntime,II\n" + lines("{t},{uv}0"),
    "AcqKnowledge": "a.acq\n4 msec/sample\n2 channels\nRSP100C\nVolts\nECG100C\nmV\nsec\tCH1\tCH2\t\n"
    "\t5000\t5000\t\n" + lines("{t}\t{breath}\t{mv}\t"),
    "LabChart with units": "Interval=\t4 ms\nChannelTitle=\tPulse\tLead 2\nRange=\t10.000 V\t2.000 mV"
    "\nUnitName=\tV\tmV\nTopValue=\t*\t*\nBottomValue=\t*\t*\n" + lines("{t}\t{pulse}\t{mv}"),
    "LabChart without times": "Interval=\t0,004 s\nChannelTitle=\tECG\n" + lines("{mv}").replace(".", ","),
    "Shimmer": "sep=\t\nS_TimestampSync_Unix_CAL\tS_ECG_LL-RA_24BIT_CAL\t\nms\tmV\t\n"
    + "".join(f"{1.7e12 + 4 * n:.0f}\t{mv}\t\n" for n, mv in enumerate(SIGNAL)),
    "Polar Sensor Logger": "Phone timestamp;sensor timestamp [ns];timestamp [ms];ecg [uV]\n"
    + "".join(
        f"2024-01-01T10:00:{n // 73 * 73 / RATE:06.3f};{6 * 10**17 + 4_000_000 * n};{4.0 * n};{1000 * mv:.0f}\n"
        for n, mv in enumerate(SIGNAL)
    ),
    "OpenBCI": "%OpenBCI Raw EXG Data\n%Number of channels = 2\n%Sample Rate = 250 Hz\n"
    "Sample Index, EXG Channel 0, EXG Channel 1, Accel Channel 0\n"
    + lines("{wrapped}, {breath}, {uv}, {pulse}"),
    "unnamed channels": "# sampling rate: 250\n" + lines("{wrapped} {breath} {pulse} {mv}"),
    "names in a line": "# Fs: 250\n# Columns: resp, ppg, ECG\n" + lines("{breath}\t{pulse}\t{mv}"),
    "settings below": "ECG\n" + lines("{mv}") + "\nSample rate: 250 Hz\nEnd of export\n",
    "counts of a stated size": "Sample rate;250\nResolution;1 µV\n\nEKG\n" + lines("{uv}"),
    "semicolons": "Abtastrate:;250,0\nZeit [s];Atmung;Kanal B\n"
    + lines("{t};{breath};{mv}").replace(".", ","),
    "seconds only": "time,ecg\n"
    + "".join(f"10:00:{n // RATE:02},{mv}\n" for n, mv in enumerate(SIGNAL)),
    "quoted decimal commas": 'Nombre,A\nFrecuencia de muestreo,"250 hercios"\n\nDerivación,Derivación I\nUnidad,µV\n\n'
    + lines('"{uv},0"'),
    "watch with row numbers": "Name,A\nAverage heart rate,70 bpm\nSample rate,250.000 Hz\n\nLead,Lead I\n\n"
    + lines("{n},{mv}"),
    "LabVIEW": "LabVIEW Measurement\t\nWriter_Version\t2\nSeparator\tTab\n***End_of_Header***\t\n\nChannels\t1\t\n"
    "Samples\t5000\t\nY_Unit_Label\tVolts\t\nX0\t0.0E+0\t\nDelta_X\t4.0E-3\t\n***End_of_Header***\t\t\n"
    "X_Value\tVoltage\tComment\n" + lines("{t:.6f}\t{v:.6f}"),
    "chest strap with dates": "Time,EcgWaveform\n"
    + "".join(f"01/02/2024 10:00:{t:06.3f},{mv}\n" for t, mv in zip(CLOCK, SIGNAL, strict=True)),
    "serial monitor": "".join(f"10:00:{t:06.3f} -> {mv}\n" for t, mv in zip(CLOCK, SIGNAL, strict=True)),
    "several sensors": '# OpenSignals Text File Format\n# {"a": {"sensor": ["RESP", "BVP", "ECG"], "column": '
    '["nSeq", "DI", "CH1", "CH2", "CH3"], "sampling rate": 250, "resolution": [16, 16, 16]}}\n# EndOfHeader\n'
    + lines("{n}\t0\t{breath}\t{pulse}\t{mv}\t"),
    "comments on some rows": "Interval=\t0.004 s\nChannelTitle=\tECG\nRange=\t2.000 mV\n"
    + lines("{t}\t{mv}").replace("\n4.004", "\t#* stands up\n4.004"),
    "a unit for each channel": "Sampling Rate: 250\nChannel\tResp\tECG\nUnit\tV\tuV\n" + lines("{n}\t{breath}\t{uv}"),
    "Russian": "Частота дискретизации, Гц: 250\nЕдиницы: мкВ\nЭКГ\n" + lines("{uv}"),
    "results below": "time (s),ECG (mV)\n" + lines("{t},{mv}") + "\nMean HR,71\nQRS,96\n",
    "minutes": "min\tECG\n" + "".join(f"{t / 60:.7f}\t{mv}\n" for t, mv in zip(CLOCK, SIGNAL, strict=True)),
    "a lead in each row": "Sample rate: 250 Hz\n"
    + "".join(f"{name},{','.join(map(str, k * SIGNAL))}\n" for name, k in (("I", 2), ("II", 1))),
}  # fmt: skip


@pytest.mark.parametrize("form", TRACES)
def test_traces_of_other_devices(read, form):
    recording = read(TRACES[form])
    assert recording.rate == RATE
    np.testing.assert_allclose(recording.signal, SIGNAL, atol=1e-3)
    recording.check_unit()


def test_a_watch_names_its_lead(read):
    assert read(TRACES["watch in French"]).ecg_leads == ("I",)


def test_raw_counts_give_beats_but_no_millivolts_until_their_size_is_given(read):
    text = "time,A0\n" + lines("{t},{counts}")
    assert len(read(text).beats()) == len(TIMES)
    with pytest.raises(ValueError, match="set Unit"):
        read(text).check_unit()
    np.testing.assert_allclose(read(text, unit=200).signal, SIGNAL + 2.56, atol=0.003)


@pytest.mark.parametrize("heading, gain", [("II (adu)", 200), ("II", 15), ("II", 15_000)])
def test_signed_counts_are_not_taken_for_a_unit(read, heading, gain):
    rows = (f"{t},{gain * mv:.0f}" for t, mv in zip(CLOCK, SIGNAL, strict=True))
    with pytest.raises(ValueError, match="set Unit"):
        read(column(rows, f"time,{heading}\n")).check_unit()


def test_a_rate_with_its_thousands_marked(read):
    assert read(column(SIGNAL, "Sample rate: 1.000 Hz\nII\n")).rate == 1000


def test_a_file_with_no_heartbeats_is_no_ecg(read):
    with pytest.raises(ValueError, match="holds no ECG"):
        read("# sampling rate: 250\n" + lines("{wrapped} {breath}"))


def test_late_packets_are_no_gap_but_lost_ones_are(read):
    late = np.random.default_rng(0).uniform(0, 0.15, len(SIGNAL))
    stamps = [1.7e12 + 1000 * (n // 50 / 5 + late[n // 50]) for n in range(len(SIGNAL))]
    frame = pd.DataFrame({"timestamp": np.round(stamps), "ecg": SIGNAL})
    np.testing.assert_array_equal(read(frame.to_csv(index=False), rate=RATE).signal, SIGNAL)
    with pytest.raises(ValueError, match="Give its sampling rate"):
        read(frame.to_csv(index=False))
    signal = read(frame.drop(range(2000, 2500)).to_csv(index=False), rate=RATE).signal
    assert np.isnan(signal[2000:2480]).all() and abs(np.isnan(signal).sum() - 500) < 15


def test_marked_cells_overrule_what_was_found(read):
    text = "a,ECG,Pulse\n" + lines("{t},{breath},{mv}")
    marks = {"rows": [252, 2751], "roles": {"1": "time", "3": "lead"}}
    np.testing.assert_array_equal(read(text, marks=marks).signal, SIGNAL[250:2750])
    text = "x,y\n" + "".join(f"{rr // 2},{rr}\n" for rr in RR)
    np.testing.assert_allclose(read(text, marks={"roles": {2: "intervals"}}).intervals, RR / 1000)


def test_several_blocks_are_not_read_in_part(read):
    block = "Interval=\t0.004 s\nChannelTitle=\tECG\nRange=\t2.000 mV\n" + lines("{t}\t{mv}")
    with pytest.raises(ValueError, match="Under Cells"):
        read(block + block)


def column(values, heading=""):
    return heading + "".join(f"{value}\n" for value in values)


LISTS = {
    "QT first": "QT interval,RR interval\n" + "".join(f"{rr // 2},{rr}\n" for rr in RR),
    "made from RR": "QT/RR,RR mean,RR (breaths/min),RR\n" + "".join(f"0.5,{rr - 9},15,{rr}\n" for rr in RR),
    "in ticks": column(RR * 1.024, "RR (1/1024 s)\n"),
    "in samples": column(RR * 2, "Sampling rate: 2000 Hz\nRR (samples)\n"),
    "beats' sample numbers": column([0, *2 * RR.cumsum()], "Sampling rate: 2000 Hz\nR peaks\n"),
    "beat times in minutes": column([0.0, *ENDS / 60], "time (min)\n"),
    "with the heart rate": "HR [bpm];R-R [s]\n" + "".join(f"{60000 // rr};{rr / 1000}\n" for rr in RR),
    "beat times": column([0.0, *ENDS]),
    "beat times headed RR": column([0.0, *ENDS], "RR\n"),
    "beat times in ms": column([0, *RR.cumsum()], "R peak (ms)\n"),
    "labelled beat times": "time,type\n" + "".join(f"{end},N\n" for end in [0.0, *ENDS]),
    "under a title": column(RR, "Name: A B\nDevice: H10\n\n[HRData]\n"),
    "clock in whole seconds": "time,rr\n"
    + "".join(f"10:{int(end) // 60:02}:{int(end) % 60:02},{rr}\n" for end, rr in zip(ENDS, RR, strict=True)),
    "stamps at the start": "timestamp,IBI\n"
    + "".join(f"{1.7e12 + end - rr:.0f},{rr}\n" for end, rr in zip(RR.cumsum(), RR, strict=True)),
    "numbered": "beat,RR\n" + "".join(f"{n + 1},{rr}\n" for n, rr in enumerate(RR)),
    "logger": "date, rr, since start\n"
    + "".join(f"2024-01-01 10:{int(end) // 60:02}:{int(end) % 60:02} +0000, {rr}, {1000 * end:.0f}\n" for end, rr in zip(ENDS, RR, strict=True)),
    "German": "Uhrzeit;RR-Intervall [ms]\n"
    + "".join(f"10:{int(end) // 60:02}:{end % 60:06.3f};{rr}\n" for end, rr in zip(ENDS, RR, strict=True)),
    "with labels": "".join(f"{end}\t{rr / 1000}\tN\n" for end, rr in zip(ENDS, RR, strict=True)),
    "rate of the trace in a title": column(RR, "Sampling rate: 1000 Hz\nRR intervals (ms)\n"),
    "only the unit": column(RR, "ms\n"),
    "in one row": ",".join(map(str, RR)),
}  # fmt: skip


@pytest.mark.parametrize("form", LISTS)
def test_lists_of_beats(read, form):
    np.testing.assert_allclose(read(LISTS[form]).intervals, RR / 1000)


@pytest.mark.parametrize("heading", ["QT interval", "JT interval", "Tpeak (ms)"])
def test_other_intervals_alone_are_no_rr_list(read, heading):
    with pytest.raises(ValueError, match="it has QT interval|head the column 'RR'"):
        read(column(RR // 2, f"{heading}\n"))


def test_beats_given_by_sample_number_need_the_rate(read):
    text = column([0, *(RR.cumsum() // 4)])
    with pytest.raises(ValueError, match="sample numbers"):
        read(text)
    np.testing.assert_allclose(read(text, rate=250).intervals, RR / 1000, atol=0.004)
    slow = column([0, *RR.cumsum()])  # at 500 Hz, as milliseconds would be at twice the pulse
    np.testing.assert_allclose(read(slow, rate=500).intervals, RR / 500)
    with pytest.raises(ValueError, match="counted in samples"):
        read(column(RR // 2, "RR (samples)\n"))


@pytest.mark.parametrize("heading", ["time,IBI\n", "1700000000.000000, IBI\n", ""])
def test_beats_that_a_wristband_missed_are_a_gap(read, heading):
    kept = np.delete(np.arange(len(RR)), [50, *range(100, 130)])
    beats = read(heading + "".join(f"{ENDS[n]},{RR[n] / 1000}\n" for n in kept)).beats()
    assert (~beats.linked).sum() == 2
    np.testing.assert_allclose(beats.intervals[beats.linked], RR[kept] / 1000)
