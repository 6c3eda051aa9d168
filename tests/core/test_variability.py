import numpy as np
import pytest

from orangecontrib.funcboost.core.signals.beats import beats_from_intervals
from orangecontrib.funcboost.core.signals.variability import (
    VARIABILITY,
    common_span,
    normal_intervals,
    variability,
)


def waving(seconds, low=0.03, high=0.02):
    """Intervals with one wave in the LF band and one in the HF band."""
    intervals, time = [], 0.0
    while time < seconds:
        waves = low * np.sin(2 * np.pi * 0.1 * time) + high * np.sin(2 * np.pi * 0.25 * time)
        intervals.append(0.8 + waves)
        time += intervals[-1]
    return np.array(intervals)


def test_known_waves_give_their_power_and_the_textbook_figures():
    intervals = waving(900)
    found, ms = variability(beats_from_intervals(intervals)), 1000 * intervals
    assert list(found) == list(VARIABILITY)
    assert found["LF"] == pytest.approx(30**2 / 2, rel=0.03)
    assert found["HF"] == pytest.approx(20**2 / 2, rel=0.05)
    assert found["SDNN"] == pytest.approx(ms.std(ddof=1))
    assert found["RMSSD"] == pytest.approx(np.sqrt(np.mean(np.diff(ms) ** 2)))
    assert found["SD1"] ** 2 + found["SD2"] ** 2 == pytest.approx(2 * found["SDNN"] ** 2, rel=0.01)


def test_premature_beats_and_gaps_are_no_variability():
    clean = waving(900)
    intervals = clean.copy()
    intervals[20::40] -= 0.3
    intervals[21::40] += 0.3
    intervals[500] = 60
    beats = beats_from_intervals(intervals)
    assert np.isnan(normal_intervals(beats)[[20, 21, 500]]).all()
    found, expected = variability(beats), variability(beats_from_intervals(clean))
    for name in ("SDNN", "RMSSD", "SD1", "SD2"):
        assert found[name] == pytest.approx(expected[name], rel=0.03)
    assert found["LF"] == pytest.approx(expected["LF"], rel=0.2)
    assert found["abnormal intervals"] == pytest.approx(5, abs=0.2)


@pytest.mark.parametrize("exponent, summed", [(0.58, False), (1.5, True)])
def test_fluctuation_exponent_of_white_noise_and_of_a_walk(exponent, summed):
    noise = np.random.default_rng(0).normal(0, 0.002, 5000)
    beats = beats_from_intervals(1 + (noise.cumsum() if summed else noise))
    assert variability(beats)["DFA alpha1"] == pytest.approx(exponent, abs=0.06)


def test_a_common_span_hides_the_length():
    random = np.random.default_rng(0)
    cohort = [
        beats_from_intervals(0.8 + random.normal(0, 0.003, count).cumsum())
        for count in [100, 800] * 40
    ]

    def ratio(span):
        sdnn = np.array([variability(beats, span)["SDNN"] for beats in cohort])
        return sdnn[1::2].mean() / sdnn[::2].mean()

    assert ratio(None) > 2
    assert ratio(common_span([beats.duration for beats in cohort])) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("seconds, span", [(10, None), (100, 300)])
def test_too_short_a_recording_has_none(seconds, span):
    assert np.isnan(list(variability(beats_from_intervals(waving(seconds)), span).values())).all()
