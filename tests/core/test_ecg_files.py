import gzip
import shutil
import sys
import tracemalloc
from contextlib import suppress
from datetime import date

import edfio
import numpy as np
import pandas as pd
import pytest
import wfdb
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.funcboost.core import read_ecg
from orangecontrib.funcboost.core.ecg.simulate import simulate_ecg
from orangecontrib.funcboost.core.files.ecg_folder import record_ids, scan
from orangecontrib.funcboost.core.files.recordings.leads import STANDARD_LEADS
from orangecontrib.funcboost.core.files.recordings.reader import open_ecg

RATE = 360
SIGNAL, TIMES = simulate_ecg("ventricular ectopy", 20, RATE)
SIGNAL = SIGNAL.round(3)
CLOCK = np.arange(len(SIGNAL)) / RATE


def write_wfdb(folder, **leads):
    """Format 16, a thousand steps a millivolt."""
    np.round(np.column_stack(list(leads.values())) * 1000).astype("<i2").tofile(folder / "r.dat")
    lines = [f"r {len(leads)} {RATE} {len(SIGNAL)}"]
    lines += [f"r.dat 16 1000/mV 16 0 0 0 0 {name}" for name in leads]
    (folder / "r.hea").write_text("\n".join(lines) + "\n")
    return folder / "r.hea"


def edf_bytes(unit="mV", scale=1, label="ECG II"):
    breath = edfio.EdfSignal(np.sin(np.arange(200.0)), 10, label="Resp")
    lead = edfio.EdfSignal(SIGNAL * scale, RATE, label=label, physical_dimension=unit)
    return edfio.Edf([breath, lead], annotations=[edfio.EdfAnnotation(19, None, "x")]).to_bytes()


def written(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def assert_is_the_signal(recording):
    assert recording.rate == RATE
    np.testing.assert_allclose(recording.signal, SIGNAL, atol=1e-3)


def test_lead_two_is_chosen_unless_blank_or_another_is_named(tmp_path):
    path = write_wfdb(tmp_path, V5=-SIGNAL, MLII=SIGNAL)
    for name in (path, path.with_suffix(""), path.with_suffix(".dat")):
        assert_is_the_signal(read_ecg(name))
    assert read_ecg(path, lead="v5").lead == "V5" and read_ecg(path, lead="II").lead == "MLII"
    with pytest.raises(ValueError, match="no lead aVR. It has V5, MLII"):
        read_ecg(path, lead="aVR")
    assert read_ecg(write_wfdb(tmp_path, II=0 * SIGNAL, V1=SIGNAL)).lead == "V1"
    with pytest.raises(ValueError, match="lead II is blank"):
        read_ecg(path, lead="II")


def test_all_leads_come_in_order_and_a_blank_one_loses_only_itself(tmp_path):
    one, two = SIGNAL, np.roll(SIGNAL, 9)
    recording = read_ecg(write_wfdb(tmp_path, V2=0 * one, v1=-one, Resp=one, MLII=two, I=one))
    assert recording.ecg_leads == STANDARD_LEADS[:8]
    limbs = [one, two, two - one, -(one + two) / 2, one - two / 2, two - one / 2]
    np.testing.assert_allclose(recording.signals(), [*limbs, -one, np.nan * one], atol=1e-6)
    piece = recording.signals(["III", "V6"], 100, 300)
    np.testing.assert_allclose(piece, [limbs[2][100:300], np.full(200, np.nan)], atol=1e-6)
    from_others = read_ecg(write_wfdb(tmp_path, III=limbs[2], aVF=limbs[5]), lead="I")
    np.testing.assert_allclose(from_others.signal, one, atol=2e-3)
    assert np.isnan(read_ecg(write_wfdb(tmp_path, I=one, II=0 * one)).signals()[1:]).all()


@pytest.mark.parametrize("kind", ["16", "32", "80", "212", "24"])
def test_wfdb_formats_agree_with_wfdb(tmp_path, kind):
    steps = np.random.default_rng(0).integers(-127, 128, (1001, 3)) * (1 if kind == "80" else 16)
    scale = {"adc_gain": [1000.0, 200.0, 50.0], "baseline": [0, 10, -3]}
    names = {"units": ["mV"] * 3, "sig_name": ["II", "V1", "V2"], "fmt": [kind] * 3}
    wfdb.wrsamp("r", RATE, d_signal=steps, write_dir=str(tmp_path), **scale, **names)
    expected = wfdb.read_record(tmp_path / "r", layout="expanded").signals.values
    for start in (0, 333):
        signals = read_ecg(tmp_path / "r.hea").signals(start=start)
        np.testing.assert_allclose(signals, np.array(expected)[:, start:], rtol=1e-6)


@pytest.mark.parametrize("first", ["r.dat 1 360 0", "data/r 1 360", "b/7 1 360", "r 1 360/24"])
@pytest.mark.parametrize("data", ["r.dat", "data/r.dat", "C:\\ecg\\r.dat", "before_renaming.dat"])
def test_irregular_wfdb_headers(tmp_path, first, data):
    path = write_wfdb(tmp_path, II=SIGNAL)
    path.write_text(f"{first}\n{data} 16 1000/mV 16 0 0 0 0 II\n# Age: 54\n# Sex: Female\n")
    assert_is_the_signal(recording := read_ecg(path))
    assert (recording.age, recording.sex) == (54, "female")


def test_a_piece_of_a_day_takes_little_memory(tmp_path):
    frames = 24 * 3600 * RATE
    lines = [f"r.dat 16 1000/mV 16 0 0 0 0 {lead}" for lead in STANDARD_LEADS]
    (tmp_path / "r.hea").write_text("\n".join([f"r 12 {RATE} {frames}", *lines]))
    with (tmp_path / "r.dat").open("wb") as stream:
        stream.truncate(24 * frames)
        stream.seek(24 * (frames // 2 - RATE))
        stream.write(np.round(1000 * SIGNAL).astype("<i2").repeat(12).tobytes())
    tracemalloc.start()
    piece = open_ecg(tmp_path / "r.hea").signals(None, frames // 2 - RATE, frames // 2 + 19 * RATE)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(piece, [SIGNAL] * 12, atol=1e-6)
    assert peak < 5e6


def test_annotations_without_a_signal_are_a_list_of_intervals(public_data):
    for name in ("00735", "04015"):  # one header names no signals, and the other absent ones
        samples = wfdb.read_annotations(public_data / "afdb" / name, annotator="qrs").sample
        intervals = read_ecg(public_data / "afdb" / name).intervals
        np.testing.assert_allclose(intervals, np.diff(samples) / 250)


@pytest.mark.parametrize("name", ["IM0001", "1.2.840.113619.2", "a.DCM"])
def test_dicom_needs_neither_a_suffix_nor_the_extra(public_data, tmp_path, monkeypatch, name):
    monkeypatch.setitem(sys.modules, "ecgdatakit", None)
    shutil.copy(public_data / "ecg-formats/dicom/anonymous_ecg.dcm", tmp_path / name)
    (path,) = scan([tmp_path]).recordings
    recording = read_ecg(path)
    assert recording.ecg_leads == STANDARD_LEADS and recording.signals().shape == (12, 10_000)
    assert np.ptp(recording.signal) == pytest.approx(1.346, abs=0.002)
    assert (recording.age, recording.sex) == (42, "female")


def test_age_and_sex_of_an_edf(tmp_path):
    lead = edfio.EdfSignal(SIGNAL, RATE, label="II")
    patient = edfio.Patient(sex="M", birthdate=date(1950, 6, 2))
    made = edfio.Recording(startdate=date(2020, 6, 1))
    edfio.Edf([lead], patient=patient, recording=made).write(tmp_path / "a.edf")
    assert (read_ecg(tmp_path / "a.edf").age, read_ecg(tmp_path / "a.edf").sex) == (69, "male")


def test_broken_wfdb_records_name_the_cause(tmp_path):
    path, data = write_wfdb(tmp_path, II=SIGNAL), tmp_path / "r.dat"
    data.write_bytes(data.read_bytes()[:1001])
    with pytest.raises(ValueError, match="cut short"):
        read_ecg(path)
    path.write_text(path.read_text().replace(str(len(SIGNAL)), "9" * 12))
    with pytest.raises(ValueError, match="the limit is"):
        read_ecg(path)
    data.unlink()
    with pytest.raises(ValueError, match="header without its data file, r.dat"):
        read_ecg(path)


@pytest.mark.parametrize("unit", [b"uV ", b"\xb5V ", "µV".encode()])
def test_edf_keeps_the_rate_and_converts_microvolts(tmp_path, unit):
    content = edf_bytes("xV", 1000).replace(b"xV ", unit, 1)
    assert_is_the_signal(read_ecg(written(tmp_path, "a.EDF", content)))


def test_bdf(tmp_path):
    lead = edfio.BdfSignal(SIGNAL / 1000, RATE, label="EKG", physical_dimension="V")
    edfio.Bdf([lead]).write(tmp_path / "a.bdf")
    assert_is_the_signal(read_ecg(tmp_path / "a.bdf"))


def test_a_discontinuous_edf_keeps_its_pause(tmp_path):
    content = edf_bytes().replace(b"EDF+C", b"EDF+D")
    for second in range(10, 20):
        content = content.replace(b"+%d\x14\x14" % second, b"+%d\x14\x14" % (second + 30))
    recording = read_ecg(written(tmp_path, "a.edf", content))
    assert recording.duration == 50 and np.isnan(recording.signal[10 * RATE : 40 * RATE]).all()
    np.testing.assert_allclose(recording.signal[40 * RATE :], SIGNAL[10 * RATE :], atol=1e-3)


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("a.edf", edf_bytes()[:5000], "cut short"),
        ("a.edf", edf_bytes(label="EEG C3-A2"), "holds no ECG"),
        ("a.edf", b"", "damaged"),
        ("a.csv", "time,temperature\n0,36\n1,37\n", "holds no ECG"),
        ("a.csv", "ecg\n0.1\n0.2\n", "Give its sampling rate"),
        ("a.csv", "time,ecg\n0,0.1\n1,0.2\n2,0.1\n", "milliseconds or sample numbers"),
        ("a.csv", "time,ecg\n0.008,0.1\n0.004,0.2\n0,0.1\n", "do not increase"),
        (
            "a.csv",
            "time,ecg\n0,1\n0.004,2\n0.008,1\n0.012,2\n0.016,1\n0.02,1\n1e9,2\n",
            "the limit is",
        ),
        ("a.txt", "\n".join(f"{1024 + 200 * x:.0f}" for x in SIGNAL), "Give its sampling rate"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_cause(tmp_path, name, content, cause):
    with pytest.raises(ValueError, match=cause):
        read_ecg(written(tmp_path, name, content))


TRACES = {
    "seconds": ({"time": CLOCK.round(3), "II": SIGNAL}, {}),
    "milliseconds": ({"t (ms)": CLOCK * 1000, "ECG [uV]": SIGNAL * 1000}, {}),
    "epoch": ({"timestamp": 1.7e12 + CLOCK * 1000, "ecg_V": SIGNAL / 1000}, {}),
    "decimal commas": ({"Zeit": CLOCK, "EKG": SIGNAL}, {"sep": ";", "decimal": ","}),
    "no header": ({"a": CLOCK, "b": SIGNAL}, {"header": False, "sep": " "}),
    "row numbers": ({"time": CLOCK, "value": SIGNAL}, {"index": True}),
    "dates": ({"time": pd.to_datetime(1.7e9 + CLOCK, unit="s"), "I": -SIGNAL, "II": SIGNAL}, {}),
    "any name": ({"elapsed": CLOCK, "ECG": SIGNAL, "beat": "N"}, {}),
    "labels, no header": ({"a": CLOCK, "b": SIGNAL, "c": "N"}, {"header": False}),
    "jitter": (
        {"t": CLOCK + np.random.default_rng(0).uniform(0, 0.9 / RATE, len(CLOCK)), "II": SIGNAL},
        {},
    ),
    "coarse times": ({"time": CLOCK.round(2), "II": SIGNAL}, {}),
    "past midnight": (
        {"time": pd.to_datetime(CLOCK - 9, unit="s").strftime("%d/%m/%Y %T.%f"), "II": SIGNAL},
        {},
    ),
    "minutes": ({"Elapsed time": [f"0:{t:06.3f}" for t in CLOCK], "MLII": SIGNAL}, {}),
}


@pytest.mark.parametrize("form", TRACES)
def test_text_traces_take_the_rate_from_their_times(tmp_path, form):
    columns, options = TRACES[form]
    pd.DataFrame(columns).to_csv(tmp_path / "a.csv", **{"index": False, **options})
    assert_is_the_signal(read_ecg(tmp_path / "a.csv", rate=500))


def test_a_rate_is_given_or_stated_in_a_title(tmp_path):
    values = "\n".join(map(str, SIGNAL))
    assert_is_the_signal(read_ecg(written(tmp_path, "a.txt", values), rate=RATE))
    values = "\n".join(f"{1000 * value:.0f}" for value in SIGNAL)
    titled = f"Name,Someone\nSample Rate,{RATE} hertz\nLead,Lead I\nUnit,µV\n\n{values}"
    assert_is_the_signal(read_ecg(written(tmp_path, "a.csv", titled)))


@pytest.mark.parametrize("rate", [128, 360, 700, 900])
def test_times_rounded_to_milliseconds_leave_no_gaps(tmp_path, rate):
    times = (np.arange(len(SIGNAL)) / rate).round(3)
    pd.DataFrame({"time": times, "ecg": SIGNAL}).to_csv(tmp_path / "a.csv", index=False)
    recording = read_ecg(tmp_path / "a.csv")
    assert recording.rate == rate and recording.signal.tolist() == SIGNAL.tolist()


def test_rows_lost_here_and_there_do_not_change_the_rate(tmp_path):
    lost = np.random.default_rng(0).random(len(SIGNAL)) < 0.05
    pd.DataFrame({"time": CLOCK, "ecg": SIGNAL})[~lost].to_csv(tmp_path / "a.csv", index=False)
    recording = read_ecg(tmp_path / "a.csv")
    assert recording.rate == RATE and np.isnan(recording.signal).tolist() == lost.tolist()


@pytest.mark.parametrize(
    "header, row",
    [
        ("'Elapsed time','MLII'\n'hh:mm:ss.mmm','uV'\n", "'0:{t:06.3f}',{uv}\n"),
        ("'Elapsed time','MLII'\n'seconds','mV'\n", "{t:.3f},{mv}\n"),
        (",0\n", "{n},{mv}\n"),
        ("Ward 3 export\n\n", "{mv}\n"),
        ("", "{mv},"),
        ("ECG\n(uV)\n", "{uv}\n"),
    ],
)
def test_headers_of_common_exports(tmp_path, header, row):
    rows = (row.format(n=n, t=n / RATE, mv=x, uv=round(1000 * x)) for n, x in enumerate(SIGNAL))
    assert_is_the_signal(read_ecg(written(tmp_path, "a.csv", header + "".join(rows)), rate=RATE))


def test_leads_of_one_name_can_be_told_apart(tmp_path):
    path = write_wfdb(tmp_path, ECG=0 * SIGNAL, other=SIGNAL)
    path.write_text(path.read_text().replace("other", "ECG"))
    assert_is_the_signal(read_ecg(path, lead=read_ecg(path).lead))


def test_missing_rows_of_a_trace_become_a_gap(tmp_path):
    frame = pd.DataFrame({"time": CLOCK, "ecg": SIGNAL})
    frame.drop(range(3000, 3500)).to_csv(tmp_path / "a.csv", index=False)
    frame.loc[3000:3499, "ecg"] = np.nan
    np.testing.assert_allclose(read_ecg(tmp_path / "a.csv").signal, frame.ecg)


@pytest.mark.parametrize(
    "name, header, scale", [("a.txt", "", 1), ("a.txt", "", 1000), ("a.csv.gz", "RR (ms)\n", 1000)]
)
def test_rr_lists(tmp_path, name, header, scale):
    content = (header + "\n".join(map(str, np.diff(TIMES) * scale))).encode()
    path = written(tmp_path, name, gzip.compress(content) if name.endswith("gz") else content)
    np.testing.assert_allclose(read_ecg(path).beats().times, TIMES - TIMES[0])


def test_an_rr_list_with_its_running_time(tmp_path):
    np.savetxt(tmp_path / "a.txt", np.column_stack([TIMES[1:], np.diff(TIMES)]))
    np.testing.assert_allclose(read_ecg(tmp_path / "a.txt").intervals, np.diff(TIMES))


def test_real_rr_lists_are_not_taken_for_traces(public_data, tmp_path):
    for path in sorted(public_data.glob("rr/chf*"))[:10]:
        assert len(read_ecg(written(tmp_path, "a.txt.gz", path.read_bytes())).intervals) > 50_000


def test_vendor_formats_say_how_to_install_their_readers(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "ecgdatakit", None)
    with pytest.raises(ValueError, match=r"pip install .*\[ecg-formats\]"):
        read_ecg(written(tmp_path, "a.xml", b"x"))


@given(st.lists(st.tuples(st.integers(0, 1100), st.sampled_from(b"09-. e\0\xff")), max_size=4))
def test_a_damaged_edf_is_read_or_refused(tmp_path_factory, edits):
    content = bytearray(edf_bytes())
    for place, byte in edits:
        content[place] = byte
    with suppress(ValueError):
        recording = read_ecg(written(tmp_path_factory.mktemp("edf"), "a.edf", bytes(content)))
        assert 50 <= recording.rate <= 20_000 and np.isfinite(recording.signal).any()


def test_public_formats_open_at_their_true_rate_and_amplitude(public_data):
    pytest.importorskip("ecgdatakit")
    folder = public_data / "ecg-formats"
    for file, lead, rate, samples, span in pd.read_csv(folder / "expected.csv").values:
        read = read_ecg(folder / file)
        assert (read.lead, read.rate, len(read.signal)) == (lead, pytest.approx(rate), samples)
        assert np.nanmax(read.signal) - np.nanmin(read.signal) == pytest.approx(span, abs=0.002)
    for path in [*folder.glob("xml/*"), folder / "scp/example.scp"]:
        assert read_ecg(path).rate == 500 and 0.5 < np.ptp(read_ecg(path).signal) < 2
    assert read_ecg(folder / "text/polar_h10.csv").rate == pytest.approx(130.16, abs=0.01)
    with pytest.raises(ValueError, match="no ECG"):
        read_ecg(folder / "edf/test_edfann.edf")
    assert "wfdb/041s01.hea" not in scan([folder]).recordings.values()


def test_record_ids_are_unique():
    files = ["x/a.edf", "y/a.edf", "b.edf", "b.csv", "z/c.hea"]
    assert record_ids(files) == ["x/a", "y/a", "b.edf", "b.csv", "c"]
