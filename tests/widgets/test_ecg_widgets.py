import shutil
from unittest.mock import patch

import edfio
import numpy as np
from AnyQt.QtCore import Qt
from AnyQt.QtTest import QTest
from Orange.widgets.tests.base import WidgetTest
from Orange.widgets.tests.utils import simulate
from widget_harness import RhythmHarness

from orangecontrib.funcboost.adapters.ecg.reading import read_beats, sources
from orangecontrib.funcboost.adapters.ecg.tables import texts
from orangecontrib.funcboost.adapters.patients import patient_ids
from orangecontrib.funcboost.core.ecg.simulate import simulate_ecg
from orangecontrib.funcboost.core.files.ecg_folder import SIMULATED
from orangecontrib.funcboost.widgets.owimportecg import OWImportECG


class TestImportECG(RhythmHarness, WidgetTest):
    WIDGET = OWImportECG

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
        assert len(set(data.get_column("fold")[:2])) == 1
        assert widget.Information.several_rows.is_shown()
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

    def test_a_workflow_moves_with_or_without_its_data(self):
        def workflow_in(folder):
            return patch.object(OWImportECG, "workflowEnv", lambda _: {"basedir": str(folder)})

        shutil.copytree(SIMULATED["new"], self.folder / "a/ecg")
        with workflow_in(self.folder / "a"):
            self.opened(paths=["ecg"]).workflowEnvChanged("basedir", None, None)
            saved = self.saved()
        with workflow_in(self.folder / "elsewhere"):
            self.opened(**saved)
            assert len(self.output()) == 3
        (self.folder / "a").rename(self.folder / "b")
        with workflow_in(self.folder / "b"):
            widget = self.opened(**saved)
            assert len(self.output()) == 3
        shutil.rmtree(self.folder / "b")
        widget.reload()
        assert self.output() is None and "not found" in str(widget.Error.failed)

    def test_asks_which_column_holds_the_diagnoses_and_shows_what_it_took(self):
        for seed, name in enumerate("abc"):
            self.write(name, seed=seed)
        self.write_sheet("record,ward,group,rhythm\na,w,case,AF\nb,w,case,MI\nc,z,control,SR\n")
        widget = self.opened(paths=[str(self.folder)])
        assert self.output() is None and "Diagnosis columns" in str(widget.Error.failed)
        form = widget.columns_form
        form.diagnoses.findItems("rhythm", Qt.MatchExactly)[0].setCheckState(Qt.Checked)
        assert texts(self.output(), "diagnosis") == ["AF", "MI", "SR"]
        assert [combo.currentText() for combo in form.combos.values()] == [
            "Auto: record",
            "Auto: none",
            "Automatic",
        ]
        assert "taken as another patient" in self.report() and widget.Information.active
        simulate.combobox_activate_item(form.combos["patient"], "ward")
        assert texts(self.output(), "patient") == ["w", "w", "z"]
        assert not widget.Information.no_patients.is_shown()
        self.opened(**self.saved())
        assert texts(self.output(), "patient") == ["w", "w", "z"]

    def test_asks_what_a_comma_means(self):
        self.write("a")
        self.write_sheet('record,dx\na,"AF, gout"\n')
        widget = self.opened(paths=[str(self.folder)])
        assert self.output() is None and "Commas" in str(widget.Error.failed)
        simulate.combobox_activate_item(widget.columns_form.combos["commas"], "Belong to names")
        combo = self.opened(**self.saved()).columns_form.combos["commas"]
        assert texts(self.output(), "diagnosis") == ["AF, gout"]
        assert combo.currentText() == "Belong to names"
        simulate.combobox_activate_item(combo, "Separate diagnoses")
        assert [var.name for var in self.output().domain.class_vars] == ["AF", "gout"]

    def test_diagnoses_are_ticked_and_merged(self):
        for seed, name in enumerate("abcd"):
            self.write(name, seed=seed)
        self.write_sheet("record,dx\na,AF\nb,<i>flutter\nc,MI\nd,healthy\n")
        items = self.opened(paths=[str(self.folder)]).diagnosis_list.items
        items["MI"].setCheckState(0, Qt.Unchecked)
        items["<i>flutter"].setText(2, "AF")
        assert texts(self.output(), "diagnosis") == ["AF", "AF", "healthy"]
        assert "&lt;i&gt;flutter" in self.report()
        widget = self.opened(**self.saved())
        widget.controls.keep_others.click()
        assert texts(self.output(), "diagnosis") == ["AF", "AF", "other", "healthy"]
        widget.controls.keep_others.click()
        widget.diagnosis_list.tick_only([])
        assert self.output() is None and widget.Error.none_ticked.is_shown()

    def test_marked_cells_are_saved_and_reach_later_widgets(self):
        signal, times = simulate_ecg("healthy", 20, 250)
        rows = np.column_stack([np.arange(len(signal)) / 250, np.sin(signal), 512 + 200 * signal])
        np.savetxt(self.folder / "a.csv", rows, "%.3f,%.3f,%d", header="t,Resp,Pulse", comments="")
        widget = self.opened(paths=[str(self.folder)])
        assert self.output() is None and widget.tabs.currentWidget() is widget.cells
        widget.cells.marker.view.selectColumn(2)
        widget.cells.marker.mark_role("lead")
        widget.unit_combo.setCurrentText("Counts")
        self.opened(**self.saved())
        recording = sources(self.output())[0].open()
        np.testing.assert_allclose(recording.signal, signal + 2.56, atol=0.006)
        assert len(read_beats(self.output())[0]) == len(times)
