"""Heartbeats and ECG Measurements."""

import pickle
from unittest.mock import patch

import edfio
import numpy as np
import pytest
from Orange.classification import RandomForestLearner
from Orange.data import DiscreteVariable, Domain, Table
from Orange.widgets.tests.base import WidgetTest
from scipy.signal import butter, sosfiltfilt
from sklearn.metrics import roc_auc_score
from widget_harness import Harness

from orangecontrib.funcboost.adapters.ecg.features import recording_quality
from orangecontrib.funcboost.adapters.ecg.heartbeats import heartbeat_table
from orangecontrib.funcboost.adapters.ecg.measurements import measurement_table
from orangecontrib.funcboost.adapters.ecg.tables import import_ecg, left_out, texts
from orangecontrib.funcboost.adapters.learners import (
    DistanceDiscriminantLearner,
    FunctionalLogitBoostLearner,
)
from orangecontrib.funcboost.adapters.origins import shared_step
from orangecontrib.funcboost.adapters.tables import Layout
from orangecontrib.funcboost.core.ecg import analysis
from orangecontrib.funcboost.core.ecg.analysis import analyze_ecg
from orangecontrib.funcboost.core.ecg.simulate_leads import simulate_twelve_leads
from orangecontrib.funcboost.core.files.ecg_folder import SIMULATED
from orangecontrib.funcboost.core.files.recordings.leads import STANDARD_LEADS
from orangecontrib.funcboost.widgets.owecgmeasurements import OWECGMeasurements
from orangecontrib.funcboost.widgets.owheartbeats import OWHeartbeats

BLOCK = "right bundle branch block"
NOISE = np.random.default_rng(0).normal(0, 0.3, (12, 2500))


class TwelveLeadHarness(Harness):
    """Also writes simulated twelve-lead recordings into the folder."""

    def write(self, name, signals=None, leads=STANDARD_LEADS, seed=0):
        signals = simulate_twelve_leads(rate=250, seed=seed) if signals is None else signals
        rows = dict(zip(STANDARD_LEADS, signals, strict=True))
        channels = [edfio.EdfSignal(rows[n], 250, label=n, physical_dimension="mV") for n in leads]
        path = self.folder / f"{name}.edf"
        path.parent.mkdir(exist_ok=True)
        edfio.Edf(channels).write(path)
        return path

    def cohort(self, count=24):
        lines = ["record,diagnosis,age,sex"]
        for seed in range(count):
            self.write(f"train/p{seed}", simulate_twelve_leads({BLOCK: seed % 2}, 10, 250, seed))
            lines.append(f"p{seed},{['healthy', BLOCK][seed % 2]},{40 + seed},{'MF'[seed % 3 > 0]}")
        (self.folder / "train" / "diagnoses.csv").write_text("\n".join(lines))
        return import_ecg([self.folder / "train"])


class TestHeartbeats(TwelveLeadHarness, WidgetTest):
    WIDGET = OWHeartbeats

    def test_all_shared_leads_are_used_and_a_saved_workflow_keeps_its_lead(self):
        path = self.write("a")
        self.opened(import_ecg([self.folder]))
        layout = Layout.of(self.output().domain)
        assert layout.channels == STANDARD_LEADS and layout.axis.value_unit == "mV"
        np.testing.assert_array_equal(
            layout.values(self.output())[0], analyze_ecg(path).median_beat
        )
        self.write("b", leads=["V5", "II", "V1"], seed=1)
        data = import_ecg([self.folder])
        self.opened(data)
        assert Layout.of(self.output().domain).channels == ("II", "V1", "V5")
        self.opened(data, __version__=1, leads=[], params={"before": 0.25, "after": 0.45})
        assert self.output().X.shape == (2, 88)

    def test_a_model_of_median_beats_reads_new_recordings_and_holds_no_names(self):
        cohort = import_ecg([SIMULATED["cohort"]])
        self.opened(cohort)
        data = self.output()
        assert len(data) == 30 and not self.widget.Warning.active
        stored = pickle.dumps(DistanceDiscriminantLearner()(data))
        assert b"simulated" not in stored
        model = pickle.loads(stored)
        np.testing.assert_allclose(model(cohort[:4], model.Probs), model(data[:4], model.Probs))

    def test_classes_from_different_recorders_are_refused_until_the_user_insists(self):
        low_pass, lines = butter(4, 25, fs=250, output="sos"), ["record,diagnosis"]
        for seed in range(16):
            signals = simulate_twelve_leads(rate=250, seed=seed)
            self.write(seed, sosfiltfilt(low_pass, signals) if seed % 2 else signals)
            lines.append(f"{seed},{['healthy', 'ill'][seed % 2]}")
        (self.folder / "diagnoses.csv").write_text("\n".join(lines))
        data = import_ecg([self.folder])
        widget = self.opened(data)
        assert self.output() is None and "filtered differently" in str(widget.Error.failed)
        widget.controls.any_recorders.click()
        assert len(self.output()) == 16 and widget.Warning.confounded.is_shown()
        self.opened(data[1::2])
        assert len(self.output()) == 8

    def test_every_beat_in_several_leads(self):
        self.write("a")
        self.write("noise", NOISE)
        params = {"rows": "every", "limit": 4, "interval_features": True}
        widget = self.opened(import_ecg([self.folder]), params=params)
        widget.set_leads("II; V1")
        layout = Layout.of(self.output().domain)
        curves = layout.values(self.output())
        assert curves.shape == (4, 2, 88) and len(layout.others) == 4
        assert (layout.grid[curves[:, 0].argmax(axis=1)] == 0).all()
        assert len(self.output("unusable")) == left_out(self.output())[0]["count"] == 1
        widget.set_leads("V9")
        assert self.output() is None and "no lead V9" in self.report()
        self.send_signal(widget.Inputs.data, Table("iris"))
        assert self.output() is None and "Import ECG" in str(widget.Error.failed)


class TestECGMeasurements(TwelveLeadHarness, WidgetTest):
    WIDGET = OWECGMeasurements

    def test_the_columns_are_those_of_the_core_and_each_file_is_analyzed_once(self):
        cohort = self.cohort(4)
        with patch.object(analysis, "measure_ecg", wraps=analysis.measure_ecg) as measuring:
            beats = heartbeat_table(cohort)
            self.opened(beats)
            data = self.output()
            np.testing.assert_array_equal(cohort.transform(data.domain).X, data.X)
        assert measuring.call_count == 4
        np.testing.assert_array_equal(data.X[:, : beats.X.shape[1]], beats.X)
        expected = analyze_ecg(texts(data, "file")[1]).measurements | {"age": 41, "sex": 0}
        others = Layout.of(data.domain).others
        assert [var.name for var in others] == list(expected)
        np.testing.assert_array_equal(data[1, others].X[0], list(expected.values()))
        assert "QTc" in self.report() and "12 leads" in self.report()
        np.testing.assert_array_equal(heartbeat_table(measurement_table(cohort)).X, data.X)

    def test_a_saved_model_measures_new_recordings_whatever_their_labels(self):
        data = measurement_table(heartbeat_table(self.cohort()))
        stored = pickle.dumps(FunctionalLogitBoostLearner()(data))
        assert self.folder.name.encode() not in stored
        model = pickle.loads(stored)
        self.write("new/a", seed=100)
        self.write("new/b", simulate_twelve_leads({BLOCK: 1}, 10, 250, 101))
        self.write("new/c", NOISE)
        self.write("new/d", leads=["II"], seed=102)
        new = import_ecg([self.folder / "new"])
        sick = model.probabilities(new)[:, model.diagnoses.index(BLOCK)]
        assert sick[0] < 0.5 < sick[1] and np.isnan(sick[2:]).all()
        assert np.isnan(model(new)[2:]).all()
        verdicts, reasons = zip(*recording_quality(new, model.domain), strict=True)
        assert verdicts == ("good", "good", "unusable", "unusable") and "no lead I" in reasons[3]
        domain = Domain([], DiscreteVariable("diagnosis", ["RBBB", "x"]), new.domain.metas)
        labelled = Table.from_numpy(domain, new.X, np.array([0.0, 1, 0, 1]), new.metas)
        np.testing.assert_array_equal(model.probabilities(labelled), model.probabilities(new))

    def test_a_short_episode_in_a_long_new_recording_is_found(self):
        model = FunctionalLogitBoostLearner()(measurement_table(heartbeat_table(self.cohort())))
        healthy = simulate_twelve_leads(seconds=180, rate=250, seed=100)
        episode = simulate_twelve_leads({BLOCK: 1}, 30, 250, 101)
        self.write("new/a", healthy)
        self.write("new/b", np.hstack([healthy[:, :30_000], episode, healthy[:, 37_500:]]))
        self.write("new/c", episode[:, :2500])
        new, block = import_ecg([self.folder / "new"]), model.diagnoses.index(BLOCK)
        sick = model.probabilities(new)[:, block]
        assert sick[0] < 0.5 < sick[1:].min()
        np.testing.assert_array_equal(
            model.probabilities(heartbeat_table(new))[:2, block], sick[:2]
        )
        reader = shared_step(model.domain.attributes[0])
        _, timeline, short = reader.timelines(model, new)
        assert short is None and timeline.episodes(block).tolist() == [[120, 150]]
        assert len(reader.windows(model.domain, new[1:2])) == len(timeline.spans) == 18

    def test_any_learner_can_use_them(self):
        cohort = self.cohort()
        data = measurement_table(cohort)
        model = RandomForestLearner(random_state=0)(data[:16])
        probabilities = model(cohort[16:], model.Probs)
        np.testing.assert_array_equal(probabilities, model(data[16:], model.Probs))
        assert roc_auc_score(cohort.Y[16:], probabilities[:, 1]) > 0.9

    def test_the_length_of_a_trace_does_not_show(self):
        signals = simulate_twelve_leads(seconds=40, rate=250)
        self.write("long", signals)
        self.write("short", signals[:, :3000])
        self.opened(heartbeat_table(import_ecg([self.folder])))
        np.testing.assert_allclose(*self.output().X, atol=0.01, rtol=0.01)

    def test_rr_lists_get_variability_over_one_span(self):
        # Each list repeats five minutes, so every span of that length holds the same intervals.
        cycle = (
            0.75 + 0.05 * np.sin(2 * np.pi * np.arange(400) / 400) + 0.01 * (-1) ** np.arange(400)
        )
        for repeats in (1, 2, 12):
            np.savetxt(self.folder / f"rr{repeats}.txt", np.tile(cycle, repeats), "%.4f")
        widget = self.opened(import_ecg([self.folder]))
        data = self.output()
        assert "QRS" not in data.domain and "over 300 seconds" in self.report()
        assert data.get_column("SDNN") == pytest.approx(1000 * cycle.std(ddof=1), rel=0.01)
        assert data.get_column("RMSSD") == pytest.approx(20, rel=0.01)
        widget.form.set_value("variability", "never")
        assert self.output() is None and "Nothing is left" in str(widget.Error.failed)
