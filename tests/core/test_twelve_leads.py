"""The median beat and the measurements, on ECGs whose truth is known."""

import edfio
import numpy as np
import pandas as pd
import pytest
import wfdb
from scipy.signal import resample_poly

from orangecontrib.funcboost.core.ecg.analysis import analyze_ecg, analyze_recording
from orangecontrib.funcboost.core.ecg.heartbeats import BeatCutter
from orangecontrib.funcboost.core.ecg.simulate import NORMAL, VENTRICULAR, draw_beats, simulate_ecg
from orangecontrib.funcboost.core.ecg.simulate_leads import simulate_twelve_leads
from orangecontrib.funcboost.core.files.recordings.leads import STANDARD_LEADS
from orangecontrib.funcboost.core.files.recordings.reader import read_ecg
from orangecontrib.funcboost.core.signals.corrections import Corrections

REGULAR = np.arange(0.5, 9.6, 0.8)
CLOCK = np.arange(5000) / 500


@pytest.fixture
def write(tmp_path):
    def write(signals, rate=500, leads=STANDARD_LEADS):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.edf"
        options = {"physical_dimension": "mV", "physical_range": (-15, 15)}
        channels = zip(signals, leads, strict=True)
        edf = edfio.Edf([edfio.EdfSignal(x, rate, label=lead, **options) for x, lead in channels])
        edf.write(path)
        return path

    return write


def trace(times=REGULAR, waves=NORMAL):
    return draw_beats(times, np.ones(len(times)), 10, 500, waves)


def gains(axis=45):
    """How each lead sees a vector of 1 mV at an angle in the frontal plane."""
    one, two = np.cos(np.radians([axis, axis - 60]))
    limbs = [one, two, two - one, -(one + two) / 2, one - two / 2, two - one / 2]
    return np.array([*limbs, -0.7, -0.5, 0.6, 1.2, 1.1, 0.9])[:, None]


def noise(size=0.005, shape=(12, 5000)):
    return np.random.default_rng(0).normal(0, size, shape)


def test_the_median_beat_is_the_drawn_beat_in_spite_of_offset_wander_and_hum(write):
    disturbance = 0.7 + 0.3 * np.sin(1.2 * CLOCK) + 0.2 * np.sin(2 * np.pi * 50 * CLOCK)
    found = analyze_ecg(write(gains() * trace() + disturbance + noise()))
    drawn = sum(top * np.exp(-(((found.grid - at) / width) ** 2) / 2) for at, width, top in NORMAL)
    assert found.leads == STANDARD_LEADS and found.quality == ("good", "")
    steep = abs(found.grid) < 0.05
    np.testing.assert_allclose(found.median_beat[:, ~steep], gains() * drawn[~steep], atol=0.025)
    measured = found.measurements
    assert measured["heart rate"] == pytest.approx(75, abs=0.2)
    assert measured["R V4"] == pytest.approx(1.2, rel=0.08)
    assert measured["T V4"] == pytest.approx(0.36, abs=0.02)
    assert measured["T V1"] == pytest.approx(-0.21, abs=0.02)
    assert abs(measured["ST V4"]) < 0.03 and found.units["ST V4"] == "mV"
    assert measured["QTc"] == pytest.approx(measured["QT"] / 0.8**0.5, rel=0.01)


def test_moving_a_wave_moves_its_interval_by_as_much(write):
    moved = ((-0.27, *NORMAL[0][1:]), *NORMAL[1:4], (0.31, *NORMAL[4][1:]))
    usual, late = (
        analyze_ecg(write(gains() * trace(np.arange(0.6, 9.5, 1.1), waves) + noise())).measurements
        for waves in (NORMAL, moved)
    )
    changes = [late[name] - usual[name] for name in ("PR", "QRS", "QT")]
    np.testing.assert_allclose(changes, [100, 0, 60], atol=6)


@pytest.mark.parametrize("axis", [-120, -45, 10, 75, 130])
def test_the_axes_are_those_of_the_vector(write, axis):
    measured = analyze_ecg(write(gains(axis) * trace() + noise(0.002))).measurements
    np.testing.assert_allclose([measured[f"{w} axis"] for w in ("P", "QRS", "T")], axis, atol=3)


def test_in_bigeminy_the_median_is_of_the_normal_beats(write):
    normal, extra = np.arange(1.5, 9, 1.6), np.arange(0.4, 9.6, 1.6)
    assert len(extra) > len(normal)
    alone = gains() * trace(normal) + noise()
    found = analyze_ecg(write(alone + gains(-80) * trace(extra, VENTRICULAR)))
    inner = found.grid < 0.35
    expected = analyze_ecg(write(alone)).median_beat
    np.testing.assert_allclose(found.median_beat[:, inner], expected[:, inner], atol=0.12)
    assert found.measurements["beats of another shape"] == pytest.approx(100 * 6 / 11)
    assert found.measurements["bigeminy pattern"] > 50


def test_fibrillation_has_no_pr_but_the_same_keys(write):
    healthy = analyze_ecg(write(simulate_twelve_leads())).measurements
    sick = analyze_ecg(write(simulate_twelve_leads({"atrial fibrillation": 1}))).measurements
    assert list(sick) == list(healthy) and np.isfinite([healthy["PR"], sick["QT"]]).all()
    assert np.isnan([sick["PR"], sick["P axis"], sick["P II"]]).all()
    assert sick["atrial wave rate"] == pytest.approx(360, abs=70)


@pytest.mark.parametrize("lead, size", [("II", 0), ("II", 2.0), ("V3", 2.0)])
def test_a_bad_lead_loses_only_itself(write, lead, size):
    signals, row = simulate_twelve_leads(), STANDARD_LEADS.index(lead)
    clean = analyze_ecg(write(signals))
    signals[row] = noise(size, 5000)
    found = analyze_ecg(write(signals))
    assert np.isnan(found.median_beat[row]).all() and np.isnan(found.measurements[f"R {lead}"])
    assert found.quality[0] == "fair" and lead in found.quality[1]
    for name, tolerance in {"heart rate": 0.5, "QRS": 6, "QRS axis": 2, "R V5": 0.03}.items():
        assert found.measurements[name] == pytest.approx(clean.measurements[name], abs=tolerance)
    every = BeatCutter("every").read(write(signals), ["V5", "V6", lead])
    assert len(every.times) >= len(clean.beats) - 2 and np.isfinite(every.curves[:, :2]).all()


@pytest.mark.parametrize(
    "signals",
    [
        noise(0.3),
        gains() * noise(0.3, 5000),
        gains() * np.sin(2 * np.pi * 4 * CLOCK) + noise(),
        gains() * (CLOCK % 1 < 0.2),
    ],
    ids=["noise", "shared noise", "tremor", "calibration pulses"],
)
def test_what_is_no_ecg_is_refused(write, signals):
    with pytest.raises(ValueError, match="heartbeats|noise"):
        analyze_ecg(write(signals))


def test_too_few_of_the_wanted_leads_are_refused_by_name(write):
    path = write(simulate_twelve_leads()[:2], leads=["I", "II"])
    assert analyze_ecg(path).leads == STANDARD_LEADS[:6]
    with pytest.raises(ValueError, match="no lead V1, V2"):
        analyze_ecg(path, STANDARD_LEADS)


def test_every_beat_becomes_a_labelled_curve(tmp_path):
    signal, times = simulate_ecg("ventricular ectopy", 20, 360)
    np.round(np.outer(signal, [1000, -2000])).astype("<i2").tofile(tmp_path / "r.dat")
    lines = [f"r.dat 16 1000/mV 16 0 0 0 0 {lead}\n" for lead in ("II", "V1")]
    (tmp_path / "r.hea").write_text(f"r 2 360 {len(signal)}\n" + "".join(lines))
    early = np.diff(times, prepend=-1) < 0.8 * np.median(np.diff(times))
    symbols = np.where(early, "V", "N").tolist()
    wfdb.wrann("r", "atr", (times * 360).astype(int), symbols, fs=360, write_dir=str(tmp_path))
    cutter = BeatCutter("every", minus_median=True)
    beats = cutter.read(tmp_path / "r.hea", ["II", "V1"])
    extra = beats.labels == "ventricular"
    assert extra.sum() == early.sum() > 0
    np.testing.assert_allclose(beats.curves[:, 1], -2 * beats.curves[:, 0], atol=0.02)
    near = abs(beats.curves[:, 0, abs(cutter.grid) < 0.1]).max(axis=1)
    assert near[~extra].max() < 0.3 < near[extra].min()
    np.testing.assert_allclose(beats.intervals[1:, 0], np.diff(beats.times))
    assert BeatCutter().grid[BeatCutter().read(tmp_path / "r.hea").curves[0, 0].argmax()] == 0


def test_a_deleted_beat_changes_the_rhythm(write):
    recording = read_ecg(write(gains() * trace() + noise()))
    found = analyze_recording(recording, Corrections(deleted=(REGULAR[4],)))
    assert len(found.beats) == len(REGULAR) - 1
    assert found.measurements["RR longest"] == pytest.approx(200, abs=1)


def test_a_long_recording_measures_like_ten_seconds_of_it(write):
    signals = simulate_twelve_leads(seconds=130, rate=200)
    signals[:, 4000:7000] = noise(1.0, (12, 3000))
    whole, start = (analyze_ecg(write(each, 200)) for each in (signals, signals[:, :2000]))
    np.testing.assert_allclose(whole.median_beat, start.median_beat, atol=0.15)
    for name in ("PR", "QRS", "QT", "heart rate"):
        assert whole.measurements[name] == pytest.approx(start.measurements[name], abs=6)


def test_a_strip_with_no_usable_lead_is_passed_over(public_data):
    assert np.isfinite(analyze_ecg(public_data / "af2017" / "A08164.hea").median_beat).all()


def test_the_sampling_rate_does_not_show(write, public_data):
    differences = []
    for path in sorted((public_data / "chapman").glob("*.hea"))[:20]:
        fast = analyze_ecg(path)
        slow = analyze_ecg(write(resample_poly(read_ecg(path).signals(), 1, 5, axis=1), 100))
        assert (fast.grid == slow.grid).all()
        shape = np.linalg.norm(fast.median_beat - slow.median_beat) / np.linalg.norm(
            fast.median_beat
        )
        names = ("QRS", "QT", "R V5")
        differences.append([shape, *(fast.measurements[n] - slow.measurements[n] for n in names)])
    assert (np.median(np.abs(differences), axis=0) < [0.05, 1.5, 2, 0.02]).all()


def test_intervals_agree_with_the_cardiologists_of_ludb(public_data):
    truth = pd.read_csv(public_data / "ludb" / "intervals.csv", index_col="record")
    truth = truth[truth.index % 4 == 3]  # the thresholds were chosen on the other half
    found = [analyze_ecg(public_data / "ludb" / f"{name}.hea").measurements for name in truth.index]
    errors = pd.DataFrame(found, truth.index)[truth.columns] - truth
    assert (errors.abs().mean() <= [10, 9, 16]).all()
    assert (errors.count() >= 0.95 * truth.count()).all()


def test_ptbxl_is_usable_and_its_axes_are_those_of_its_reports(public_data):
    sheet = pd.read_csv(public_data / "ptbxl" / "ptbxl_database.csv").query("strat_fold < 10")
    paths = [public_data / "ptbxl" / f"{name}.hea" for name in sheet.filename_lr]
    sheet = sheet.assign(path=paths)[[path.exists() for path in paths]]
    axes = pd.Series(
        [analyze_ecg(path).measurements["QRS axis"] for path in sheet.path], sheet.index
    )
    assert axes[sheet.heart_axis == "MID"].between(-30, 100).mean() > 0.93
    assert axes[sheet.heart_axis == "ALAD"].between(-100, -20).mean() > 0.8


@pytest.mark.parametrize("record", ["A00940", "A01615", "A02510"])
def test_the_dip_after_t_in_a_normal_handheld_ecg_is_no_heart_block(record, public_data):
    assert not analyze_ecg(public_data / "af2017" / f"{record}.hea").measurements["PR"] > 220
