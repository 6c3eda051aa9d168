"""A model of codograms reads all of a recording, and loses no short episode in it."""

import pickle
from pathlib import Path

import edfio
import numpy as np
import pytest
from Orange.classification import NaiveBayesLearner
from Orange.data import Domain
from Orange.preprocess import Impute

from orangecontrib.funcboost.adapters import PatientReports, heartbeat_table, measurement_table
from orangecontrib.funcboost.adapters.bayes import RegularizedNBLearner
from orangecontrib.funcboost.adapters.ecg.codogram import codogram_table, count_rows
from orangecontrib.funcboost.adapters.ecg.tables import cohort_table, import_ecg, texts
from orangecontrib.funcboost.adapters.ecg.word_counter import (
    code_rows,
    timelines,
    word_counter,
    word_of,
)
from orangecontrib.funcboost.adapters.report.course import find_course
from orangecontrib.funcboost.core.ecg.coding import Coded, Coding
from orangecontrib.funcboost.core.ecg.cohort import read_cohort
from orangecontrib.funcboost.core.ecg.simulate import simulate_ecg
from orangecontrib.funcboost.core.ecg.timeline import Timeline
from orangecontrib.funcboost.core.files.ecg_folder import SIMULATED
from orangecontrib.funcboost.core.signals.beats import beats_from_intervals

AF = "atrial fibrillation"
MINUTES = {
    "1-healthy": [("healthy", 20)],
    "2-short": [("healthy", 12), (AF, 1), ("healthy", 7)],
    "3-long": [("healthy", 1), (AF, 19)],
}


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    signals = {
        name: np.concatenate(
            [simulate_ecg(kind, 60 * minutes, 128, 1)[0] for kind, minutes in parts]
        )
        for name, parts in MINUTES.items()
    }
    signals["4-noise"] = np.random.default_rng(0).normal(size=128 * 300)
    for name, signal in signals.items():
        edfio.Edf([edfio.EdfSignal(signal, 128, label="II")]).write(folder / f"{name}.edf")
    return import_ecg([folder])


def counted(table, **coding):
    return count_rows(table, code_rows(table), Coding(**coding)).tables.data


def trained(learner=None, **coding):
    return (learner or RegularizedNBLearner())(counted(import_ecg([SIMULATED["cohort"]]), **coding))


@pytest.mark.parametrize("rows", ["spread", "equal", "whole", "windows", "version 0.1"])
def test_an_episode_is_found_wherever_it_lies(new, rows):
    saved = Path(__file__).parents[1] / "saved_work" / "bayes-of-interval-windows.pkcls"
    old = rows == "version 0.1"
    model = pickle.loads(saved.read_bytes()) if old else trained(rows=rows, alphabet="intervals")
    column = model.diagnoses.index(AF)
    predicted = model(new, model.Probs)
    assert predicted[0, column] < 0.1 and (predicted[1:3, column] > 0.5).all()
    assert np.isnan(predicted[3]).all()

    *found, noise = timelines(model, new)
    assert noise is None
    np.testing.assert_allclose([each.overall for each in found], predicted[:3])
    np.testing.assert_allclose([each.share(column) for each in found], [0, 0.05, 0.95], atol=0.03)
    np.testing.assert_allclose(found[1].episodes(column), [[720, 780]], atol=25)
    assert found[2].spans[0, 0] < 3 and found[2].spans[-1, 1] > 1195
    windows = word_counter(model.domain).windows(model.domain, new[1:2])
    np.testing.assert_allclose(model.probabilities(windows), found[1].probabilities)


def test_new_recordings_may_come_coded_in_another_way(new):
    model = trained(RegularizedNBLearner(preprocessors=[Impute()]), alphabet="intervals")
    column, expected = model.diagnoses.index(AF), model.probabilities(new)
    np.testing.assert_allclose(model.probabilities(codogram_table(new)), expected[:3])
    windows = counted(new[1:2], rows="windows", words=400)
    holding = (windows.get_column("window start") < 780) & (windows.get_column("window end") > 720)
    assert ((model.probabilities(windows)[:, column] > 0.5) == holding).all()


def test_a_diagnosis_may_be_named_like_a_word(tmp_path):
    rows = [f"simulated-{n:02},{['CAD; BBB', 'healthy', 'AAA'][n % 3]}" for n in range(1, 31)]
    (tmp_path / "sheet.csv").write_text("\n".join(["record,diagnosis", *rows]))
    cohort = cohort_table(read_cohort([SIMULATED["cohort"]], tmp_path / "sheet.csv"))
    data = codogram_table(cohort)
    assert [var.name for var in data.domain.class_vars] == ["AAA", "BBB", "CAD"]
    assert word_of(data.domain["CAD (word)"]) == "CAD"
    model = RegularizedNBLearner()(data)
    np.testing.assert_allclose(model.probabilities(cohort), model.probabilities(data))


def test_slow_hearts_keep_their_rows(public_data):
    files = sorted((public_data / "af2017").glob("*.hea"))[:60]
    slow = ["A01458", "A03831", "A07308"]
    table = import_ecg([*files, *(public_data / "af2017" / f"{name}.hea" for name in slow)])
    data = counted(table, words=55)
    assert set(slow) <= set(texts(data, "record")) and set(data.X.sum(axis=1)) == {55}


def steady(seconds, interval, seed=0):
    intervals = np.random.default_rng(seed).normal(interval, 0.03, round(seconds / interval))
    return Coded.of_beats(beats_from_intervals(intervals))


def test_only_shortness_excludes_and_length_leaves_no_mark():
    coding = Coding().settled([steady(60, 0.8, seed) for seed in range(9)])
    assert coding.count(steady(60, 2.4)).rows.sum() == coding.words
    assert "Too short" in coding.count(steady(30, 0.8)).reason
    # A longer recording gives the words of as many seconds, and so no more varied ones.
    assert np.ptp(coding.count(steady(3600, 0.8)).spans) == pytest.approx(coding.seconds, abs=2)


def test_a_stray_window_is_no_episode_and_a_gap_divides_one():
    sick = np.array([0, 0.9, 0, 0.3, 0.8, 0.7, 0.8, 0.1, 0.3, 0.3])
    starts = 10.0 * np.arange(10) + 100 * (np.arange(10) > 4)
    spans = np.column_stack([starts, starts + 10])
    timeline = Timeline(spans, np.column_stack([1 - sick, sick]), True, 0)
    assert timeline.episodes(1).tolist() == [[30, 50], [150, 170]]
    assert timeline.share(1) == 0.4 and timeline.decisive(1) == 4
    np.testing.assert_allclose(timeline.overall, [0.3, 0.7])


@pytest.mark.parametrize("features", [codogram_table, heartbeat_table, measurement_table])
def test_oranges_own_models_refuse_what_they_would_misjudge(features, new):
    recordings = import_ecg(
        [SIMULATED["twelve leads" if features is heartbeat_table else "cohort"]]
    )
    data = features(recordings[::3])
    data = data.transform(Domain(data.domain.attributes, data.domain.class_vars[0]))
    model = NaiveBayesLearner()(data)
    recordings = recordings.transform(Domain([], data.domain.class_var, recordings.domain.metas))
    np.testing.assert_array_equal(model(recordings[:12:3]), model(data[:4]))
    with pytest.raises(ValueError, match="1 of the recordings cannot be used"):
        model(new[3:])
    assert np.isnan(new[3:].transform(data.domain).X).all()
    if features is codogram_table:
        short = counted(recordings, rows="windows", words=60)
        with pytest.raises(ValueError, match="much longer"):
            NaiveBayesLearner()(short)(new[:3])


def test_a_positive_result_has_an_episode_even_at_a_low_threshold(new):
    reports = PatientReports(trained(), new[:1])
    disease = reports.model.diagnoses.index(AF)
    assert not len(find_course(reports, 0).episodes[disease])
    reports.positive[0, disease] = True
    ((start, stop), *_) = find_course(reports, 0).episodes[disease]
    timeline = reports.subjects[0].timeline
    assert start <= timeline.spans[timeline.decisive(disease), 0] < stop
