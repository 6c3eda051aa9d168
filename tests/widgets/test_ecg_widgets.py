import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import edfio
import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.funcboost.adapters.ecg.tables import texts
from orangecontrib.funcboost.adapters.tables import patient_ids
from orangecontrib.funcboost.core.ecg.simulate import simulate_ecg
from orangecontrib.funcboost.core.files.ecg_folder import SIMULATED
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
        for seed, name in enumerate(("00100", "00101", "00102", "stray")):
            self.write(name, seed=seed)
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
        edfio.Edf([edfio.EdfSignal(simulate_ecg()[0], 250, label="EMG")]).write(
            self.folder / "a.edf"
        )
        widget = self.opened(paths=[str(self.folder)])
        assert "it has EMG" in str(widget.Error.no_recordings)
        widget.lead_combo.setEditText("emg")
        QTest.keyClick(widget.lead_combo, Qt.Key_Return)
        assert texts(self.output(), "lead") == ["EMG"]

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
