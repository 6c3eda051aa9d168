import shutil
import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from AnyQt.QtCore import QItemSelection, QItemSelectionModel
from Orange.widgets.tests.base import WidgetTest
from widget_harness import Harness

from orangecontrib.funcboost.adapters.curves.transforms import TransformCurves
from orangecontrib.funcboost.adapters.learners import KernelNeighborsLearner
from orangecontrib.funcboost.adapters.patients import patient_ids
from orangecontrib.funcboost.adapters.tables import Layout
from orangecontrib.funcboost.core.curves.axis import Axis
from orangecontrib.funcboost.widgets import owcurvefile
from orangecontrib.funcboost.widgets.owcurvefile import NO_CLASS, NO_PATIENT, NUMBER, OWCurveFile

MESSY = Path(__file__).parents[1] / "files" / "messy-curves"
MARKUP = "<img src=x>"


class TestCurveFile(Harness, WidgetTest):
    WIDGET = OWCurveFile

    def open(self, text):
        (self.folder / "a.csv").write_text(text, encoding="utf-8")
        self.widget.open([self.folder / "a.csv"])
        return self.output()

    def test_samples_keep_other_columns_out_of_the_features(self):
        table = self.output()
        assert table.X.shape == (193, 100) and [v.name for v in table.domain.metas] == ["fat"]
        for source, rows in (("growth", 93), ("bridges", 200)):
            self.widget.source_choice.choose(source)
            assert len(self.output()) == rows

    def test_every_messy_file(self):
        expected = np.loadtxt(MESSY / "unlabelled-numeric-header.csv", delimiter=",")
        for path in MESSY.glob("*.[ctx]*"):
            self.widget.open([path])
            np.testing.assert_allclose(
                [Layout.of(self.output().domain).grid, *self.output().X], expected
            )

    def test_patients_class_choice_and_markup(self):
        table = self.open(f"Subject ID,1,2,class,site\n007,1,2,{MARKUP},x\n007,3,1,b,y\n")
        assert list(patient_ids(table)) == ["007", "007"]
        assert MARKUP not in self.report() and "&lt;img" in self.report()
        self.widget.class_choice.choose("site")
        assert self.output().domain.class_var.values == ("x", "y")
        self.widget.class_choice.choose(NO_CLASS)
        assert self.output().domain.class_var is None

    def test_patients_with_several_curves_get_folds(self):
        rows = "".join(f"p{i // 3},{i},0,{'ab'[i // 3 % 2]}\n" for i in range(30))
        folds = self.open("patient,1,2,class\n" + rows).get_column("fold").reshape(10, 3)
        assert (folds == folds[:, :1]).all() and len(np.unique(folds)) == 5
        assert self.widget.Information.several_rows.is_shown()
        assert "fold" not in self.open("patient,1,2,class\np,1,2,a\n,2,2,a\n,3,2,b\n").domain
        self.open("fold,1,2,class\n1,1,2,a\n1,2,2,a\n2,3,2,b\n")
        assert not self.widget.Information.several_rows.is_shown()

    def test_grid_values_that_round_to_one_name(self):
        table = self.open("1.0000001,1.0000002,2,class\n1,2,3,a\n")
        assert list(Layout.of(table.domain).grid) == [1.0000001, 1.0000002, 2]

    def test_an_ambiguous_file_is_shown_and_can_be_settled(self):
        assert self.open("age,1,2\n5,.1,.5\n6,.2,.1\n9,.3,.3\n") is None
        assert "Choose the layout" in self.widget.about.text()
        assert self.widget.marker.model.index(0, 0).data() == "age"
        self.widget.form.choose("layout", "columns")
        assert self.output().X.shape == (2, 3) and not self.widget.Error.active
        assert self.output(widget=self.create_widget(OWCurveFile, self.saved())).X.shape == (2, 3)
        self.widget.form.choose("layout", None)
        assert self.output() is None

    def test_several_tables_can_be_settled_and_old_workflows_read_the_first(self):
        table = "time,a,b\n" + "".join(f"{i},{i % 3}.5,{i % 4}.5\n" for i in range(6))
        assert self.open(f"OD\n{table}\nGFP\n{table}") is None
        assert "Several tables" in self.widget.about.text()
        old = self.create_widget(OWCurveFile, self.saved() | {"__version__": 2})
        assert self.output(widget=old).X.shape == (2, 6)
        assert old.tables_choice.currentText() == "Only the first"
        self.widget.tables_choice.choose("channels")
        assert self.output(widget=self.create_widget(OWCurveFile, self.saved())).X.shape == (2, 12)

    def test_the_controls_keep_their_width_when_a_file_is_opened(self):
        self.widget.show()
        before = self.widget.controlArea.sizeHint().width()
        self.open("1,2,class\n1,2,a\n")
        self.widget.grab()
        assert self.widget.controlArea.sizeHint().width() == before

    def test_a_file_that_is_gone(self):
        assert self.open("1,2,class\n1,2,a\n")
        (self.folder / "a.csv").unlink()
        self.widget.reload()
        assert self.output() is None and "not found" in str(self.widget.Error.failed)

    def test_two_widgets_keep_their_own_files(self):
        other = self.create_widget(OWCurveFile, reset_default_settings=False)
        other.open([MESSY / "long.csv"])
        other.form.choose("layout", "long")
        assert len(self.open("1,2,class\n1,2,a\n")) == 1 and len(self.output(widget=other)) == 12
        assert self.widget.options == {} and self.widget.paths != other.paths

    def test_a_workflow_moves_without_its_data_or_with_it(self):
        (self.folder / "old").mkdir()
        self.widget.open([shutil.copy(MESSY / "clean.csv", self.folder / "old")])
        self.output()
        with patch.object(
            OWCurveFile, "workflowEnv", lambda _: {"basedir": str(self.folder / "old")}
        ):
            self.widget.workflowEnvChanged("basedir", str(self.folder / "old"), None)
        with patch.object(OWCurveFile, "workflowEnv", lambda _: {"basedir": str(self.folder)}):
            assert len(self.output(widget=self.create_widget(OWCurveFile, self.saved()))) == 12
        new = (self.folder / "old").rename(self.folder / "new")
        with patch.object(OWCurveFile, "workflowEnv", lambda _: {"basedir": str(new)}):
            assert len(self.output(widget=self.create_widget(OWCurveFile, self.saved()))) == 12

    def test_cancel_leaves_no_stale_output(self):
        def endless(*_, progress, **__):
            while True:
                progress(0)
                time.sleep(0.005)

        with patch.object(owcurvefile, "read_curves", endless):
            self.widget.open([MESSY / "clean.csv"])
            self.widget.cancel_button.click()
            assert self.output() is None

    def select(self, top, left, bottom, right):
        marker = self.widget.marker
        cells = QItemSelection(marker.model.index(top, left), marker.model.index(bottom, right))
        marker.view.selectionModel().select(cells, QItemSelectionModel.ClearAndSelect)
        return marker

    def test_marks_on_the_cells_decide_and_are_saved(self):
        rows = "".join(f"{i % 2},{i // 2},{i}.5,{i * i % 5}.5,9.5\n" for i in range(6))
        self.open("Plate 1\nfoo,bar,1,2,3\n" + rows)
        self.select(2, 0, 5, 3).mark_block()
        assert self.output().X.shape == (4, 2)
        self.select(2, 0, 2, 0).mark_role("class")
        self.output()
        self.select(2, 1, 2, 1).mark_role("patient")
        self.output()
        table = self.output(widget=self.create_widget(OWCurveFile, self.saved()))
        assert table.X.tolist() == [[0.5, 0.5], [1.5, 1.5], [2.5, 4.5], [3.5, 4.5]]
        assert table.domain.class_var.name == "foo" and list(patient_ids(table)) == [*"0011"]
        self.widget.marker.clear_marks()
        assert self.output().X.shape == (6, 3)

    def test_rows_beyond_the_first_are_shown_on_scrolling(self):
        self.open("time,a\n" + "".join(f"{i},{i % 7}\n" for i in range(1000)))
        self.widget.marker.model.fetchMore(self.widget.marker.view.rootIndex())
        self.select(501, 0, 900, 1).mark_block()
        assert list(Layout.of(self.output().domain).grid) == list(range(500, 900))

    def test_the_patient_is_shown_and_can_be_chosen(self):
        rows = "".join(f"K{i // 3},{i % 2},{i},0,{'ab'[i // 3 % 2]}\n" for i in range(30))
        assert len(set(patient_ids(self.open("jar,day,1,2,class\n" + rows)))) == 10
        assert self.widget.patient_choice.currentText() == "Auto: jar"
        assert "10, told by 'jar'" in self.widget.about.text()
        self.widget.patient_choice.choose("day")
        assert set(patient_ids(self.output())) == {"0", "1"}
        self.widget.patient_choice.choose(NO_PATIENT)
        assert patient_ids(self.output()) is None
        assert "each was taken as another patient" in self.report()

    def test_a_numeric_target(self):
        self.widget.class_choice.choose("fat")
        table = self.output()
        assert table.domain.has_continuous_class and table.Y[0] == 22.5
        self.open("1,2,class\n1,2,0\n3,1,1\n")
        self.widget.kind_choice.choose(NUMBER)
        assert self.output().domain.has_continuous_class

    def test_a_column_of_numbers_that_an_old_workflow_chose_stays_classes(self):
        widget = self.create_widget(OWCurveFile, {"class_column": "fat", "__version__": 1})
        assert self.output(widget=widget).domain.has_discrete_class

    def test_the_axis_reaches_the_table(self):
        table = self.open("Wavenumber (cm-1),a [%T],b [%T]\n900,1,2\n800,3,1\n700,2,2\n")
        assert Layout.of(table.domain).axis == Axis("Wavenumber", "cm-1", True, "%T")

    def test_derivatives_saved_by_orange_are_not_taken_for_raw_curves(self):
        raw = self.output()
        derivatives = TransformCurves(derivative=2)(raw)
        for name in ("saved.tab", "saved.csv"):
            derivatives[:30].save(str(self.folder / name))
            self.widget.open([self.folder / name])
            reopened = self.output()
            ours, orange = (Layout.of(each.domain) for each in (reopened, derivatives))
            assert (ours.transform, ours.axis) == (orange.transform, orange.axis) and ours.transform
            np.testing.assert_allclose(reopened.X, derivatives.X[:30], rtol=1e-4)
        model = KernelNeighborsLearner()(derivatives)
        assert list(model(reopened)) == list(model(derivatives[:30]))
        with pytest.raises(ValueError, match="transform"):
            KernelNeighborsLearner()(raw)(reopened)
