import shutil
import time
from ast import literal_eval
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtTest import QTest
from Orange.data import DiscreteVariable, Domain, StringVariable, Table
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.funcboost.adapters.tables import Layout, curve_columns, patient_ids
from orangecontrib.funcboost.widgets import owcurvefile
from orangecontrib.funcboost.widgets.owcurvefile import NO_CLASS, OWCurveFile
from orangecontrib.funcboost.widgets.owcurveplot import NO_GROUPS, OWCurvePlot
from orangecontrib.funcboost.widgets.owtransformcurves import OWTransformCurves

MESSY = Path(__file__).parents[1] / "files" / "messy-curves"
MARKUP = "<img src=x>"


def levels(heights=(*range(11), 100), classes=None):
    """Flat curves, so that it is plain which of them a line crosses."""
    domain = Domain(
        curve_columns([0, 1, 4]), DiscreteVariable("c", (MARKUP, "b")), [StringVariable("id")]
    )
    y = np.zeros(len(heights)) if classes is None else np.array(classes, dtype=float)
    return Table.from_numpy(
        domain, np.outer(heights, np.ones(3)), y, np.full((len(y), 1), MARKUP, object)
    )


class Common(WidgetTest):
    __test__ = False

    @pytest.fixture(autouse=True)
    def fixtures(self, tmp_path, curve_table):
        self.folder, self.curve_table = tmp_path, curve_table

    def setUp(self):
        self.widget = self.create_widget(self.WIDGET)
        self.wait_until_finished()

    def output(self, widget=None):
        widget = widget or self.widget
        return self.get_output(widget.Outputs.data, widget=widget)

    def saved(self):
        return literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget)))

    def report(self):
        self.widget.create_report_html()
        return self.widget.report_html

    def give(self, table):
        self.send_signal(self.widget.Inputs.data, table)
        return self.output()


class TestCurveFile(Common):
    __test__, WIDGET = True, OWCurveFile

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
        assert "&lt;img" in self.widget.plot.legend.items[0][1].text
        self.widget.class_choice.choose("site")
        assert self.output().domain.class_var.values == ("x", "y")
        self.widget.class_choice.choose(NO_CLASS)
        assert self.output().domain.class_var is None

    def test_patients_with_several_curves_get_folds_and_a_warning(self):
        rows = "".join(f"p{i // 3},{i},0,{'ab'[i // 3 % 2]}\n" for i in range(30))
        folds = self.open("patient,1,2,class\n" + rows).get_column("fold").reshape(10, 3)
        assert (folds == folds[:, :1]).all() and len(np.unique(folds)) == 5
        assert self.widget.Warning.several_rows.is_shown()
        assert "fold" not in self.open("patient,1,2,class\np,1,2,a\n,2,2,a\n,3,2,b\n").domain
        assert not self.widget.Warning.several_rows.is_shown()

    def test_grid_values_that_round_to_one_name(self):
        table = self.open("1.0000001,1.0000002,2,class\n1,2,3,a\n")
        assert list(Layout.of(table.domain).grid) == [1.0000001, 1.0000002, 2]

    def test_an_ambiguous_file_is_shown_and_can_be_settled(self):
        assert self.open("age,1,2\n5,.1,.5\n6,.2,.1\n9,.3,.3\n") is None
        assert "Choose the layout" in self.widget.about.text()
        assert self.widget.cells.item(0, 0).text() == "age"
        self.widget.form.choose("layout", "columns")
        assert self.output().X.shape == (2, 3) and not self.widget.Error.active
        assert self.output(self.create_widget(OWCurveFile, self.saved())).X.shape == (2, 3)
        self.widget.form.choose("layout", None)
        assert self.output() is None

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
        assert len(self.open("1,2,class\n1,2,a\n")) == 1 and len(self.output(other)) == 12
        assert self.widget.options == {} and self.widget.paths != other.paths

    def test_a_workflow_moves_with_its_data(self):
        (self.folder / "old").mkdir()
        self.widget.open([shutil.copy(MESSY / "clean.csv", self.folder / "old")])
        self.output()
        with patch.object(
            OWCurveFile, "workflowEnv", lambda _: {"basedir": str(self.folder / "old")}
        ):
            self.widget.workflowEnvChanged("basedir", str(self.folder / "old"), None)
        assert self.saved()["paths"] == ["clean.csv"]
        new = (self.folder / "old").rename(self.folder / "new")
        with patch.object(OWCurveFile, "workflowEnv", lambda _: {"basedir": str(new)}):
            assert len(self.output(self.create_widget(OWCurveFile, self.saved()))) == 12

    def test_cancel_leaves_no_stale_output(self):
        def endless(*_, progress, **__):
            while True:
                progress(0)
                time.sleep(0.005)

        with patch.object(owcurvefile, "read_curves", endless):
            self.widget.open([MESSY / "clean.csv"])
            self.widget.cancel_button.click()
            assert self.output() is None


class TestCurvePlot(Common):
    __test__, WIDGET = True, OWCurvePlot

    def selected(self):
        table = self.get_output(self.widget.Outputs.selected)
        return [] if table is None else list(table.X[:, 0])

    def test_depth_and_outliers_are_within_the_class(self):
        table = self.give(levels([*range(11), 100, *range(95, 106)], [0] * 12 + [1] * 11))
        assert list(np.flatnonzero(table.get_column("outlier"))) == [11]
        assert table.get_column("depth")[12:].argmax() == 5
        self.widget.outlier_button.click()
        assert self.selected() == [100]
        self.widget.choices["group_by"].choose(NO_GROUPS)
        assert not self.output().get_column("outlier").any()

    def test_selecting(self):
        self.give(levels())
        self.widget.select_across((0.5, 1.5), (3, 4.5))
        assert self.selected() == [2, 3, 4] and self.output().get_column("Selected").sum() == 3
        self.widget.select_at((2, 7.01), (0.1, 0.1), Qt.ShiftModifier)
        self.widget.select_at((2, 3), (0.1, 0.1), Qt.AltModifier)
        assert self.selected() == [2, 4, 7]
        self.widget.select_at((2, 50), (0.1, 0.1))
        assert self.selected() == []

    def test_a_real_click(self):
        self.give(levels())
        plot = self.widget.plot
        self.widget.show()
        self.widget.grab()
        place = plot.mapFromScene(plot.view.mapViewToScene(QPointF(3, 100)))
        QTest.mouseClick(plot.viewport(), Qt.LeftButton, pos=place)
        assert self.selected() == [100]

    def test_a_saved_selection_waits_for_its_data_and_fits_no_other(self):
        self.give(levels())
        self.widget.select([1, 11])
        saved = self.saved()
        for table, expected in ((levels(), [1, 100]), (levels([1, 2]), [])):
            self.widget = self.create_widget(OWCurvePlot, dict(saved))
            self.give(None)
            self.give(table)
            assert self.selected() == expected
            self.give(levels(range(12)))
            assert self.selected() == []

    def test_subset_tooltip_and_report(self):
        table = levels()
        self.give(table)
        self.send_signal(self.widget.Inputs.subset, table[:3])
        assert "In the subset: 3" in self.widget.caption.text()
        tip = self.widget.describe((2, 100), (0.1, 0.1))
        assert "Row 12" in tip and "outlier: yes" in tip and MARKUP not in tip
        self.widget.choices["only"].choose(MARKUP)
        assert MARKUP not in self.report()

    def test_a_line_selects_curves_that_are_not_drawn(self):
        self.give(levels(range(3000)))
        self.widget.select_across((1, -1), (1, 1999.5))
        assert len(self.selected()) == 2000 > len(self.widget.drawn)

    def test_awkward_data_in_every_view(self):
        empty = levels([np.nan, 1, 1], [0, np.nan, 1])
        tables = [empty, empty[:1], levels([5]), self.curve_table(channels=["I", "II"])]
        for table in [*tables, self.curve_table(np.arange(2100), 4)]:
            assert len(self.give(table)) == len(table)
            for show in ("means", "boxplot", "curves"):
                self.widget.form.set_value("show", show)
                self.widget.select([0])
                self.widget.grab()
        assert self.give(Table("iris")) is None and "no curves" in str(self.widget.Error.failed)
        assert self.give(empty[:0]) is None and not self.widget.Error.active

    def test_input_removed_during_the_work(self):
        self.send_signal(self.widget.Inputs.data, levels(range(20_000)))
        assert self.give(None) is None and self.widget.caption.text() == "No curves."


class TestTransformCurves(Common):
    __test__, WIDGET = True, OWTransformCurves

    def test_the_preprocessor_does_what_the_data_shows(self):
        table = self.curve_table(channels=["I", "II"])
        for name, value in {
            "smooth": True,
            "start": 2.0,
            "basis": "fpca",
            "coefficients": True,
        }.items():
            self.widget.form.set_value(name, value)
        self.widget = self.create_widget(OWTransformCurves, self.saved())
        result = self.give(table)
        assert result.domain[0].name == "I PC1" and self.widget.Information.learnt.is_shown()
        preprocessor = self.get_output(self.widget.Outputs.preprocessor)
        np.testing.assert_allclose(preprocessor(table).X, result.X)
        assert "cross-validated" in self.report()

    def test_failures_leave_no_stale_output(self):
        assert self.give(self.curve_table())
        self.widget.form.set_value("start", 50.0)
        assert self.output() is None and "from 0 to 10" in str(self.widget.Error.failed)
        self.widget.form.set_value("start", None)
        self.widget.form.set_value("basis", "fpca")
        assert self.give(levels([1, 1])) is None and "differ" in str(self.widget.Error.failed)
        assert self.give(Table("iris")) is None and "no curves" in str(self.widget.Error.failed)
        assert self.give(None) is None and not self.widget.Error.active
