from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.ndimage import median_filter

from orangecontrib.funcboost.core import codogram, find_beats, read_ecg, trigram_counts
from orangecontrib.funcboost.core.ecg.coding import Coded, Coding, judge
from orangecontrib.funcboost.core.ecg.codogram import USPENSKIY, word_times
from orangecontrib.funcboost.core.ecg.simulate import (
    NORMAL,
    RHYTHMS,
    VENTRICULAR,
    draw_beats,
    simulate_ecg,
)
from orangecontrib.funcboost.core.files.recordings.reader import read_beat_types
from orangecontrib.funcboost.core.signals.arrays import running_median
from orangecontrib.funcboost.core.signals.beats import Beats, beats_from_intervals

RATE = 250


def known(times, amplitudes):
    return Beats(np.array(times), np.array(amplitudes), np.ones(len(times) - 1, bool), times[-1])


def f1(found, true, within=0.05):
    hits = sum(abs(found - time).min(initial=9) <= within for time in true)
    return 2 * hits / (len(found) + len(true))


@pytest.mark.parametrize("rhythm", RHYTHMS)
@pytest.mark.parametrize("rate", [100, 128, 360, 1000])
def test_finds_every_beat_of_every_rhythm(rhythm, rate):
    signal, times = simulate_ecg(rhythm, 60, rate)
    beats = find_beats(signal, rate)
    assert f1(beats.times, times, 0.01) == 1
    assert beats.linked.all() and judge(beats) == ("good", "")


@pytest.mark.parametrize("rate", [128, 250, 1000])
def test_measured_beats_spell_the_true_letters_despite_hum_and_wander(rate):
    random = np.random.default_rng(0)
    times, heights = random.uniform(0.7, 1.1, 200).cumsum(), random.uniform(0.7, 1.3, 200)
    signal = draw_beats(times, heights, times[-1] + 1, rate)
    clock = np.arange(len(signal)) / rate
    beats = find_beats(signal + 0.03 * np.sin(100 * np.pi * clock) + 0.3 * np.sin(clock), rate)
    np.testing.assert_allclose(beats.times, times, atol=0.002)
    np.testing.assert_allclose(beats.amplitudes, 1.22 * heights, rtol=0.08)
    true = codogram(known(times, heights))
    assert np.mean([a == b for a, b in zip(codogram(beats), true, strict=True)]) > 0.95


@pytest.mark.parametrize(
    "change", [np.negative, lambda x: x / 1e3, lambda x: x * 1e3, lambda x: x + 1e8]
)
def test_letters_ignore_polarity_units_and_offset(change):
    signal = simulate_ecg("ventricular ectopy")[0]
    assert codogram(find_beats(change(signal), RATE)) == codogram(find_beats(signal, RATE))


@pytest.mark.parametrize(
    "start, stop, damage",
    [
        (20, 20.05, lambda x: x + 30),
        (20, 21, lambda x: x * np.nan),
        (20, 21, lambda x: x * np.inf),
        (20, 21, lambda x: x * 0),
        (0, 15, lambda x: x * 0 + 5),
        (20, 35, lambda x: np.random.default_rng(0).normal(0, 1, len(x))),
        (0, 15, lambda x: np.random.default_rng(0).normal(0, 0.005, len(x))),
    ],
)
def test_no_interval_spans_damage_and_the_rest_is_unharmed(start, stop, damage):
    signal, times = simulate_ecg(seconds=90)
    part = slice(round(start * RATE), round(stop * RATE))
    signal[part] = damage(signal[part])
    beats = find_beats(signal, RATE)

    def far(times):
        return times[(times < start - 3) | (times > stop + 3)]

    assert f1(far(beats.times), far(times)) == 1
    middle = (start + stop) / 2
    assert any(first <= middle <= last for first, last in beats.rejected)
    assert codogram(beats).count(" ") == (start > 0)


NOISES = {
    "white": lambda noise, t: noise,
    "brown": lambda noise, t: noise.cumsum(),
    "bursts": lambda noise, t: noise * np.exp(np.sin(4 * t)),
    "spikes": lambda noise, t: noise / np.roll(noise, 9),
    "flat": lambda noise, t: 0 * t,
    "missing": lambda noise, t: np.nan * t,
    "last bit": lambda noise, t: np.round(0.17 * noise),
    "hum": lambda noise, t: np.sin(100 * np.pi * t) + 0.05 * noise,
    "sine": lambda noise, t: np.sin(7 * t),
    "calibration": lambda noise, t: np.sign(np.sin(5 * t)) + 0.01 * noise,
}


@pytest.mark.parametrize("kind", NOISES)
def test_hours_of_noise_have_no_beats(kind):
    clock = np.arange(2 * 3600 * 128) / 128
    beats = find_beats(NOISES[kind](np.random.default_rng(0).normal(size=len(clock)), clock), 128)
    assert len(beats.times) == len(beats.amplitudes) == 0
    assert codogram(beats) == "" and judge(beats)[0] == "unusable"


@pytest.mark.parametrize("t_wave", [(0.25, 0.045, 2), (0.3, 0.03, 2), (0.25, 0.04, 3)])
def test_t_waves_taller_than_r_are_no_beats(t_wave):
    times = np.arange(1, 59, 0.85)
    signal = draw_beats(times, np.ones(len(times)), 60, RATE, (*NORMAL[:4], t_wave))
    assert f1(find_beats(signal, RATE).times, times) == 1


def test_normal_beats_are_found_among_far_taller_ones():
    times = np.arange(1, 59, 0.6)
    heights = np.where(np.arange(len(times)) % 3, 1.0, 5)
    noise = np.random.default_rng(0).normal(0, 0.01, 60 * RATE)
    assert f1(find_beats(draw_beats(times, heights, 60, RATE) + noise, RATE).times, times) == 1


def test_neither_p_waves_nor_noise_fill_long_pauses():
    atria = np.arange(1, 119, 0.9)
    times = atria[np.arange(len(atria)) % 14 < 8]
    signal = draw_beats(times, np.ones(len(times)), 120, RATE, NORMAL[1:])
    signal += draw_beats(atria, np.full(len(atria), 1.5), 120, RATE, NORMAL[:1])
    signal += np.random.default_rng(0).normal(0, 0.01, len(signal))
    assert f1(find_beats(signal, RATE).times, times) == 1


def test_paced_beats_are_beats():
    times = np.arange(1, 59, 0.85)
    signal = draw_beats(times, np.ones(len(times)), 60, 1000, VENTRICULAR)
    signal[(1000 * times).astype(int) - 50] += 8
    assert f1(find_beats(signal, 1000).times, times) == 1


@pytest.mark.parametrize("spare", [0, 0.02, 0.1])
def test_a_beat_at_the_very_end_is_whole_or_left_out(spare):
    times = np.arange(1, 11.0)
    beats = find_beats(draw_beats(times, np.ones(10), 10 + spare, RATE), RATE)
    assert len(beats) == 9 + (spare == 0.1)
    assert np.ptp(beats.amplitudes) < 0.1


def test_two_seconds_give_beats_but_no_word():
    beats = find_beats(simulate_ecg(seconds=2.2)[0], RATE)
    assert len(beats) == 2
    assert "Too short" in Coding(words=5, alphabet="uspenskiy").count(Coded.of_beats(beats)).reason


def test_a_long_recording_has_no_seams():
    signal, times = simulate_ecg("atrial fibrillation", 1900, 128)
    beats = find_beats(signal, 128)
    np.testing.assert_allclose(beats.times, times, atol=0.01)
    assert beats.linked.all()


@given(
    arrays(float, st.integers(0, 900), elements=st.floats(width=32)),
    st.sampled_from([50, 128, 250.5]),
)
def test_any_numbers_give_well_formed_beats(signal, rate):
    beats = find_beats(signal, rate)
    assert (np.diff(beats.times) > 0).all() and (beats.amplitudes > 0).all()
    assert set(codogram(beats)) <= set("ABCDEF ")


@pytest.mark.parametrize("signal, rate", [(np.zeros((9, 2)), 250), ([0.0], 0), ([0.0], np.nan)])
def test_bad_arguments_are_refused(signal, rate):
    with pytest.raises(ValueError, match="must be"):
        find_beats(signal, rate)


@given(st.lists(st.tuples(st.integers(1, 4), st.integers(3, 6)), min_size=3, max_size=30))
def test_letters_follow_the_table_of_signs_with_ties_as_plus(beats):
    table = dict(zip(["+++", "--+", "+-+", "-+-", "++-", "---"], "ABCDEF", strict=True))
    expected = ""
    for (r0, t0), (r1, t1) in zip(beats[:-2], beats[1:-1], strict=True):
        expected += table["".join("-+"[rise] for rise in (r1 >= r0, t1 >= t0, r1 * t0 >= r0 * t1))]
    heights, intervals = np.array(beats).T / 7
    assert codogram(known(np.append(0, intervals[:-1].cumsum()), heights)) == expected


@given(st.text("ABCDEF ", max_size=80))
def test_counts_match_a_plain_count(text):
    counted = Counter(text[i : i + 3] for i in range(len(text)))
    expected = [counted["".join(word)] for word in product("ABCDEF", repeat=3)]
    assert trigram_counts(text).tolist() == expected


def test_other_letters_are_refused():
    with pytest.raises(ValueError, match="'G'"):
        trigram_counts("ABG")


def test_interval_letters_grade_the_change_and_stop_at_gaps():
    intervals = np.array([1, 0.8, 0.76, 0.75, 0.75, 0.8, 1, 9, 1, 1, np.nan, 1, 0.5])
    assert codogram(beats_from_intervals(intervals)) == "UVWXYZ X U"


def test_words_are_located_where_they_are_counted():
    beats = find_beats(simulate_ecg()[0], RATE)
    text = codogram(beats)
    spans = word_times(beats, USPENSKIY, [text[:3]])
    assert len(spans) == sum(text.startswith(text[:3], i) for i in range(len(text)))
    assert spans[0].tolist() == beats.times[[1, 3]].tolist()


@pytest.mark.parametrize(
    "letters, words", [([900] * 9, 597), ([62, 82, 102], 60), ([9] + [302] * 9, 100)]
)
def test_rows_hold_as_many_words_as_nearly_all_recordings_have(letters, words):
    assert Coding().settled([Coded.of_text("A" * count) for count in letters]).words == words


@pytest.mark.parametrize("record", ["101", "114", "203", "208"])
def test_annotated_beats_are_found(public_data, record):
    path = public_data / "mitdb" / record
    assert f1(read_ecg(path).beats().times, read_beat_types(path)[0], 0.15) > 0.985


def steady(per_minute, seconds, rate, waves=NORMAL):
    """A trace whose waves crowd together as the heart gets faster, and its beats."""
    random, interval = np.random.default_rng(0), 60 / per_minute
    times = (interval * random.normal(1, 0.015, int(seconds / interval))).cumsum() - interval / 2
    slow, quick = min(1, (interval / 0.8) ** 0.6), min(1, interval / 0.2)
    scales = [slow if abs(at) > 0.1 else quick for at, _, _ in waves]
    waves = [(at * k, width * k, top) for (at, width, top), k in zip(waves, scales, strict=True)]
    times = times[times < seconds - 0.1]
    signal = draw_beats(times, np.ones(len(times)), seconds, rate, waves)
    return signal + random.normal(0, 0.015, len(signal)), times


@pytest.mark.parametrize("waves", [NORMAL, VENTRICULAR], ids=["narrow", "wide"])
@pytest.mark.parametrize("per_minute", [25, 200, 240, 270, 300])
@pytest.mark.parametrize("seconds, rate", [(10, 500), (60, 128)])
def test_very_slow_and_very_fast_hearts(per_minute, waves, seconds, rate):
    signal, times = steady(per_minute, seconds, rate, waves)
    beats = find_beats(signal, rate)
    assert f1(beats.times, times) > 0.99 and judge(beats) == ("good", "")


@pytest.mark.parametrize("per_minute", [18, 340, 450, 600])
def test_beyond_those_the_limit_is_named(per_minute):
    signal, times = steady(per_minute, 30, 500)
    for beats in (find_beats(signal, 500), beats_from_intervals(np.diff(times))):
        verdict, reason = judge(beats)
        assert verdict == "unusable" and "25 to 300" in reason
        assert float(reason.split()[5]) == pytest.approx(per_minute, rel=0.03)


def test_a_pause_in_a_clean_trace_is_an_interval():
    times = np.array([0.5, 1.4, 2.3, 7.2, 8.1, 9.0])
    signal = draw_beats(times, np.ones(6), 10, RATE)
    beats = find_beats(signal + np.random.default_rng(0).normal(0, 0.01, len(signal)), RATE)
    np.testing.assert_allclose(beats.intervals, np.diff(times), atol=0.005)
    assert judge(beats) == ("good", "")


@pytest.mark.parametrize("record, per_minute", [("A00078", 230), ("A07251", 152)])
def test_real_tachycardias_are_not_noise(public_data, record, per_minute):
    beats = read_ecg(public_data / "af2017" / record).beats()
    assert judge(beats)[0] == "good" and beats.heart_rate == pytest.approx(per_minute, rel=0.03)


def test_exports_of_an_infant_a_mouse_and_a_moving_electrode(public_data):
    infant, mouse, moved = (
        read_ecg(public_data.parent / "exports" / f"{name}.edf").beats()
        for name in ("infant-270bpm", "mouse-600bpm", "electrode-motion")
    )
    assert len(infant) == 87 and infant.heart_rate == pytest.approx(270, abs=1)
    assert "25 to 300" in judge(mouse)[1]
    np.testing.assert_allclose(moved.rejected, [[20, 60]], atol=0.5)
    assert moved.heart_rate == pytest.approx(78, abs=1)


def test_bumps_on_a_calm_baseline_are_no_beats_but_interpolated_beats_are():
    times = np.arange(1, 59, 1.1)
    extra, clock = times[5::6] + 0.5, np.arange(60 * RATE) / RATE
    signal = draw_beats(times, np.ones(len(times)), 60, RATE)
    signal += np.random.default_rng(0).normal(0, 0.01, len(signal))
    since = np.maximum(clock - extra[:, None], 0)
    bumps = (2 * (1 - np.exp(-((since / 0.02) ** 2))) * np.exp(-since / 0.15)).sum(axis=0)
    assert f1(find_beats(signal + bumps, RATE).times, times) == 1
    beats = find_beats(signal + draw_beats(extra, np.ones(len(extra)), 60, RATE, VENTRICULAR), RATE)
    assert f1(beats.times, np.concatenate([times, extra])) == 1 and beats.linked.all()


@pytest.mark.parametrize("record", ["106", "119", "208", "223"])
def test_real_ventricular_beats_are_not_motion(public_data, record):
    path = public_data / "mitdb" / record
    found, (times, types) = read_ecg(path).beats().times, read_beat_types(path)
    assert np.mean([abs(found - time).min() < 0.15 for time in times[types == 2]]) > 0.99


def test_leads_together_outlast_a_blank_a_noisy_and_a_broken_one():
    signal, times = simulate_ecg("ventricular ectopy")
    noise = np.random.default_rng(0).normal(size=len(signal))
    broken = np.where(np.arange(len(signal)) < 50 * RATE, signal, np.nan)
    beats = find_beats([np.nan * signal, 0 * signal, noise, -signal, broken + 0.05 * noise], RATE)
    assert f1(beats.times, times, 0.01) == 1 and beats.linked.all()


@given(arrays(float, st.integers(1, 30), elements=st.floats(-9, 9)), st.sampled_from([7, 9, 21]))
def test_the_running_median_is_scipys(values, span):
    expected = median_filter(values, min(span, len(values) - 1 | 1), mode="mirror")
    np.testing.assert_equal(running_median(values, span), expected)
