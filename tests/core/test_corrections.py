import numpy as np
import pytest

from orangecontrib.funcboost.core import codogram, find_beats
from orangecontrib.funcboost.core.ecg.simulate import simulate_ecg
from orangecontrib.funcboost.core.signals.beats import beats_from_intervals
from orangecontrib.funcboost.core.signals.corrections import Corrections

RATE = 250


def test_text_holds_all_corrections():
    corrections = Corrections().adding(1.25).deleting(3).accepting(10, 20.5).adding(7)
    assert Corrections.parse(str(corrections)) == corrections
    assert not Corrections.parse("") and not Corrections().adding(2).deleting(2.03)


@pytest.mark.parametrize("text", ["add", "add x", "add nan", "move 3", "accept 1"])
def test_other_text_is_refused(text):
    with pytest.raises(ValueError, match="ECG Viewer"):
        Corrections.parse(text)


@pytest.mark.parametrize("polarity", [1, -1])
def test_a_deleted_beat_joins_its_intervals_and_an_added_one_finds_its_peak(polarity):
    signal = polarity * simulate_ecg()[0]
    beats = find_beats(signal, RATE)
    fewer = Corrections().deleting(beats.times[5] + 0.02).apply(beats, signal, RATE)
    assert fewer.intervals[4] == pytest.approx(beats.intervals[4:6].sum())
    again = Corrections().adding(beats.times[5] - 0.03).apply(fewer, signal, RATE)
    np.testing.assert_allclose(again.times, beats.times, atol=0.001)
    np.testing.assert_allclose(again.amplitudes, beats.amplitudes, rtol=0.02)


def test_an_overruled_rejection_brings_its_beats_back():
    signal, times = simulate_ecg(seconds=90)
    signal[30 * RATE : 50 * RATE] += np.random.default_rng(0).normal(0, 0.7, 20 * RATE)
    beats = find_beats(signal, RATE)
    start, stop = beats.rejected[0, 0], beats.rejected[-1, 1]
    mended = Corrections().accepting(start, stop).apply(beats, signal, RATE)
    assert mended.usable_share == 1 and " " not in codogram(mended)
    assert np.mean([abs(mended.times - time).min() < 0.06 for time in times]) > 0.85


def test_gaps_that_the_user_left_alone_stay():
    beats = beats_from_intervals(np.array([1, 1, 4, 1, 1, 4, 1.0]))
    mended = Corrections().adding(4).deleting(8).apply(beats)
    np.testing.assert_equal(mended.intervals, [1, 1, 2, 2, 1, np.nan, 1])
