import pickle
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import edfio
import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from Orange.classification import RandomForestLearner
from Orange.data import Domain, StringVariable, Table
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.funcboost.adapters.ecg.codogram import codogram_table, recording_quality
from orangecontrib.funcboost.adapters.ecg.tables import cohort_table, import_ecg, read_cohort, texts
from orangecontrib.funcboost.adapters.learners import DistanceDiscriminantLearner
from orangecontrib.funcboost.adapters.tables import Layout, patient_ids
from orangecontrib.funcboost.cli import main
from orangecontrib.funcboost.core import codogram, read_ecg, trigram_counts
from orangecontrib.funcboost.core.ecg.simulate import simulate_ecg
from orangecontrib.funcboost.core.files.ecg_folder import SIMULATED
from orangecontrib.funcboost.widgets.owcodogram import OWCodogram
from orangecontrib.funcboost.widgets.owecgviewer import OWECGViewer
from orangecontrib.funcboost.widgets.owheartbeats import OWHeartbeats
from orangecontrib.funcboost.widgets.owimportecg import OWImportECG


class Recordings:
    """Writes recordings into a folder, and opens a widget of the class `KIND`."""

    def setUp(self):
        self.opened()
        self.folder = Path(self.enterContext(TemporaryDirectory())).resolve()

    def write(self, name, seconds=40, rate=128, seed=0, signal=None, folder=None):
        signal = simulate_ecg("healthy", seconds, rate, seed)[0] if signal is None else signal
        leads = [edfio.EdfSignal(signal, rate, label=label) for label in ("II", "V1")]
        edfio.Edf(leads).write((folder or self.folder) / f"{name}.edf")

    def write_noise(self, name="noise"):
        self.write(name, signal=np.random.default_rng(0).normal(size=128 * 40))

    def write_sheet(self, text, name="diagnoses.csv"):
        (self.folder / name).write_text(text)

    def opened(self, data=None, **settings):
        self.widget = self.create_widget(self.KIND, stored_settings=settings)
        if data is not None:
            self.send_signal(self.widget.Inputs.data, data)
        self.wait_until_finished(timeout=20_000)
        return self.widget

    def output(self, name="data"):
        return self.get_output(getattr(self.widget.Outputs, name), wait=20_000)

    def report(self):
        self.widget.report_html = ""
        self.widget.send_report()
        return self.widget.report_html


class TestImportECG(Recordings, WidgetTest):
    KIND = OWImportECG

    def test_opens_on_the_simulated_cohort(self):
        assert "simulated" in self.opened().source_label.text()
        assert len(self.output()) == 30 and len(self.output().domain.class_var.values) == 3

    def test_joins_the_sheet_and_lists_what_it_left_out(self):
        for name in ("00100", "00101", "00102", "stray"):
            self.write(name)
        (self.folder / "bad.edf").write_text("no ECG")
        self.write_sheet(
            "record,patient,diagnosis,age\n00100,p,AF; HTN,70\n00101,p,af,71\n"
            "00102,q,healthy,30\n<b>gone,r,AF,1\n",
            "list.csv",
        )
        widget = self.opened(paths=[str(self.folder)])
        data = self.output()
        assert texts(data, "record") == ["00100", "00101", "00102", "stray"]
        assert patient_ids(data).tolist() == ["p", "p", "q", "stray"]
        assert [var.name for var in data.domain.class_vars] == ["AF", "HTN"]
        np.testing.assert_equal(data.Y, [[1, 1], [1, 0], [0, 0], [np.nan, np.nan]])
        assert not data.domain.attributes and data.get_column("age")[0] == 70
        assert len(set(data.get_column("fold")[:2])) == 1 and widget.Warning.several_rows.is_shown()
        assert [row[0] for row in widget.reasons.rows] == ["bad.edf", "stray", "<b>gone"]
        assert "&lt;b&gt;gone" in self.report()
        widget.set_lead("V1")
        assert set(texts(self.output(), "lead")) == {"V1"}

    def test_asks_for_a_rate_that_the_file_does_not_tell(self):
        np.savetxt(self.folder / "a.txt", simulate_ecg()[0])
        widget = self.opened(paths=[str(self.folder)])
        assert self.output() is None and "sampling rate" in str(widget.Error.no_recordings)
        widget.rate_spin.setValue(250)
        assert self.output().get_column("duration") == [60] and not widget.Error.active

    def test_a_lead_with_an_odd_name_can_be_typed(self):
        edfio.Edf([edfio.EdfSignal(simulate_ecg()[0], 250, label="Chest")]).write(
            self.folder / "a.edf"
        )
        widget = self.opened(paths=[str(self.folder)])
        assert "it has Chest" in str(widget.Error.no_recordings)
        widget.lead_combo.setEditText("chest")
        QTest.keyClick(widget.lead_combo, Qt.Key_Return)
        assert texts(self.output(), "lead") == ["Chest"]

    def test_paths_follow_the_workflow_and_a_lost_folder_is_named(self):
        shutil.copytree(SIMULATED["new"], self.folder / "ecg")
        with patch.object(OWImportECG, "workflowEnv", lambda _: {"basedir": str(self.folder)}):
            widget = self.opened(paths=["ecg"])
            assert len(self.output()) == 3
        with patch.object(OWImportECG, "workflowEnv", lambda _: {"basedir": self.folder / "x"}):
            widget.workflowEnvChanged("basedir", None, None)
            assert widget.paths == ["../ecg"]
        shutil.rmtree(self.folder / "ecg")
        widget.reload()
        assert self.output() is None and "not found" in str(widget.Error.failed)


class TestCodogram(Recordings, WidgetTest):
    KIND = OWCodogram

    def test_rows_hide_the_length_and_the_widget_warns_of_it(self):
        for n in range(8):
            self.write(n, seconds=(40, 80)[n % 2], rate=(128, 250)[n % 2], seed=n)
        self.write_noise()
        self.write_sheet("record,diagnosis\n" + "".join(f"{n},{'ab'[n % 2]}\n" for n in range(8)))
        widget = self.opened(import_ecg([self.folder]))
        data = self.output()
        (words,) = set(data.X.sum(axis=1))
        text = codogram(read_ecg(self.folder / "1.edf").beats())
        np.testing.assert_equal(data.X[1], trigram_counts(text[: int(words) + 2]))
        assert texts(self.output("unusable"), "record") == ["noise"]
        assert "sampling rate and the length" in str(widget.Warning.confounded)

    def test_settings_do_not_find_the_beats_again(self):
        widget = self.opened(import_ecg([SIMULATED["cohort"]]))
        assert not widget.Warning.active
        with patch(
            "orangecontrib.funcboost.core.files.recordings.reader.find_beats",
            side_effect=AssertionError,
        ):
            widget.form.set_value("length", 2)
            widget.form.set_value("alphabet", "intervals")
            assert [var.name for var in self.output().domain.attributes][::35] == ["UU", "ZZ"]
            widget.form.set_value("rows", "whole")
            assert (self.output().X.sum(axis=1) == self.output().get_column("beats") - 3).all()
            widget.form.set_value("rows", "windows")
            widget.form.set_value("words", 20)
            data = self.output()
        assert len(data) > 50 and set(data.X.sum(axis=1)) == {20}
        assert len(set(zip(patient_ids(data), data.get_column("fold"), strict=True))) == 30
        assert widget.Warning.several_rows.is_shown() and "Words a row" in self.report()
        self.send_signal(widget.Inputs.data, None)
        assert self.output() is None and not widget.Warning.active

    def test_a_model_codes_new_recordings_as_it_was_trained(self):
        data = codogram_table(import_ecg([SIMULATED["cohort"]]))
        stored = pickle.dumps(Domain(data.domain.attributes))
        assert b"simulated" not in stored
        self.write("long", seconds=120)
        self.write_noise()
        new, domain = import_ecg([self.folder]), pickle.loads(stored)
        for table in (new, codogram_table(new[:1])):
            assert table.transform(domain).X[0].sum() == data.X[0].sum()
        assert np.isnan(new.transform(domain).X[1]).all()
        model = RandomForestLearner(random_state=0)(data)
        assert [verdict for verdict, _ in recording_quality(new, model.domain)] == [
            "good",
            "unusable",
        ]

    def test_a_model_reads_the_lead_that_it_was_trained_on(self):
        traces = [simulate_ecg(seed=seed)[0] for seed in range(2)]
        for name, labels in {"both": ["II", "V1"], "ii": ["II"], "watch": ["ECG"]}.items():
            leads = [edfio.EdfSignal(x, 250, label=n) for x, n in zip(traces, labels, strict=False)]
            edfio.Edf(leads).write(self.folder / f"{name}.edf")
        self.opened(cohort_table(read_cohort([self.folder], lead="V1")))
        trained, new = self.output(), import_ecg([self.folder])
        np.testing.assert_equal(new.transform(trained.domain).X[0], trained.X[0])
        _, lacking, unnamed = recording_quality(new, trained.domain)
        assert "has no lead V1" in lacking[1] and "lead" not in unnamed[1]

    def test_ready_made_codograms(self):
        rows = [["p1", "ABCDEFAB"], ["p2", "aaaa bbbbbb"], ["p3", "ABCXEFAB"]]
        table = Table.from_list(Domain([], None, [StringVariable(n) for n in ("id", "code")]), rows)
        self.opened(table)
        np.testing.assert_equal(self.output().X, [trigram_counts(text) for _, text in rows[:2]])
        assert "'X'" in texts(self.output("unusable"), "quality note")[0]
        self.send_signal(self.widget.Inputs.data, Table("iris"))
        assert self.output() is None and self.widget.Error.no_source.is_shown()

    def test_counts_from_the_command_line_code_new_recordings_too(self):
        main(["encode", str(SIMULATED["cohort"]), "--out", str(self.folder / "counts.tab")])
        self.opened(Table(str(self.folder / "counts.tab")))
        new = import_ecg([SIMULATED["new"]]).transform(self.output().domain)
        assert np.nanmax(new.X.sum(axis=1)) == self.output().X[0].sum()

    def test_rr_lists_get_the_interval_alphabet(self):
        np.savetxt(self.folder / "a.txt", np.diff(simulate_ecg(seconds=700)[1]))
        self.opened(import_ecg([self.folder]))
        assert self.output().domain.attributes[0].name == "UUU" and self.output().X.sum() == 597


class TestHeartbeats(Recordings, WidgetTest):
    KIND = OWHeartbeats

    def test_a_model_of_median_beats_reads_new_recordings_and_holds_no_names(self):
        cohort = import_ecg([SIMULATED["cohort"]])
        self.opened(cohort)
        data = self.output()
        assert len(data) == 30 and not self.widget.Warning.active
        stored = pickle.dumps(DistanceDiscriminantLearner()(data))
        assert b"simulated" not in stored
        model = pickle.loads(stored)
        np.testing.assert_allclose(model(cohort[:4], model.Probs), model(data[:4], model.Probs))

    def test_every_beat_in_several_leads(self):
        self.write("a")
        self.write_noise()
        params = {"rows": "every", "limit": 10, "interval_features": True}
        widget = self.opened(import_ecg([self.folder]), params=params, leads=["II", "V1"])
        layout = Layout.of(self.output().domain)
        assert layout.values(self.output()).shape == (10, 2, 88) and len(layout.others) == 4
        assert widget.Warning.several_rows.is_shown() and len(self.output("unusable")) == 1
        widget.set_leads("aVF")
        assert self.output() is None and "no lead aVF" in self.report()
        self.send_signal(widget.Inputs.data, Table("iris"))
        assert self.output() is None and "Import ECG" in str(widget.Error.failed)


class TestECGViewer(Recordings, WidgetTest):
    KIND = OWECGViewer

    def test_draws_only_what_shows_and_marks_words(self):
        self.write("a", seconds=600)
        data = import_ecg([self.folder])
        widget = self.opened(data[[0, 0]])
        assert widget.titles.stringList() == ["a"]
        widget.center_on(300)
        times = widget.paper.line.getData()[0]
        assert 297 <= times[0] < times[-1] < 303.1
        text = codogram(widget.paper.beats)
        assert "".join(x.toPlainText() for x in widget.paper.labels if x.isVisible()) in text
        widget.words_edit.setText(text[:3].lower())
        assert len(widget.marks) == trigram_counts(text) @ trigram_counts(text[:3])
        widget.next_button.click()
        assert np.isclose(widget.marks.mean(axis=1), widget.paper.start + 3, atol=0.01).any()
        widget.grab()
        assert "Quality: good" in self.report()

        (self.folder / "a.edf").unlink()
        self.send_signal(widget.Inputs.data, data)
        self.wait_until_finished()
        assert "not found" in str(widget.Error.failed) and widget.paper.recording is None
        self.send_signal(widget.Inputs.data, None)
        assert not widget.Error.active

    def test_noise_is_shaded(self):
        self.write_noise()
        widget = self.opened(import_ecg([self.folder]))
        assert widget.paper.rejected.spans.tolist() == [[0, 40]]
        widget.grab()
