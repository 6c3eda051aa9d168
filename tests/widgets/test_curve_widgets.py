import numpy as np
import pytest
from AnyQt.QtCore import QPointF, Qt
from AnyQt.QtTest import QTest
from Orange.data import DiscreteVariable, Domain, StringVariable, Table
from Orange.widgets.tests.base import WidgetTest
from orangewidget.io import SvgFormat
from widget_harness import Harness

from orangecontrib.funcboost.adapters.tables import Layout, curve_columns
from orangecontrib.funcboost.core.curves.axis import Axis
from orangecontrib.funcboost.widgets.owcurveplot import NO_GROUPS, OWCurvePlot
from orangecontrib.funcboost.widgets.owtransformcurves import OWTransformCurves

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


class CurveHarness(Harness):
    @pytest.fixture(autouse=True)
    def fixtures(self, curve_table):
        self.curve_table = curve_table

    def give(self, table):
        self.send_signal(self.widget.Inputs.data, table)
        return self.output()


class TestCurvePlot(CurveHarness, WidgetTest):
    WIDGET = OWCurvePlot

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
            for show in ("means", "differences", "boxplot", "curves"):
                self.widget.form.set_value("show", show)
                self.widget.select([0])
                self.widget.grab()
        assert self.give(Table("iris")) is None and "no curves" in str(self.widget.Error.failed)
        assert self.give(empty[:0]) is None and not self.widget.Error.active

    def test_a_large_table_is_sketched_before_it_is_measured(self):
        self.send_signal(self.widget.Inputs.data, levels(range(20_000)))
        assert self.widget.plot.plotItem.curves and "first sample" in self.widget.caption.text()
        assert len(self.output()) == 20_000 and "Curves: 20,000" in self.widget.caption.text()

    def test_a_few_dozen_long_curves_are_all_drawn(self):
        self.give(self.curve_table(np.linspace(0, 10, 5000), 38))
        assert len(self.widget.drawn) == 38

    def test_where_the_groups_differ_and_by_how_much(self):
        table = self.curve_table(np.linspace(0, 10, 41), 80)
        self.widget.form.set_value("test", True)
        self.widget.form.set_value("show", "differences")
        self.give(table)
        _, start, stop, p = self.widget.differences[0]
        assert 4 <= start < 6 < stop <= 8 and p == 0.001
        assert f"at {start:.1f} to {stop:.1f}" in self.widget.caption.text()
        drawn = self.widget.plot.plotItem.curves[-1].yData
        np.testing.assert_allclose(drawn, table.X[table.Y == 1].mean(0) - table.X.mean(0))
        self.widget.choices["group_by"].choose(NO_GROUPS)
        assert self.output() and "needs two groups" in self.widget.caption.text()

    def test_axes_have_the_titles_units_and_direction_of_the_data(self):
        columns = curve_columns([1, 2, 3], axis=Axis("Shift", "ppm", True, "V"))
        self.widget.form.set_value("derivative", 1)
        self.give(Table.from_numpy(Domain(columns), 1e13 * np.eye(3)))
        self.widget.grab()
        left, bottom = map(self.widget.plot.getAxis, ("left", "bottom"))
        assert bottom.labelText == "Shift (ppm)" and self.widget.plot.view.xInverted()
        assert left.labelText == "1st derivative (×10¹³ V/ppm)"
        assert left.tickStrings([0, 5e12], 1, 5e12) == ["0.0", "0.5"]

    def test_sparse_curves_are_drawn_only_where_they_were_seen(self):
        values = np.full((2, 8), np.nan)
        values[0, [0, 2]], values[1, [5, 7]] = (1, 3), (5, 5)
        self.give(Table.from_numpy(Domain(curve_columns(range(8))), values))
        mean = self.widget.shown.groups[0].mean[0]
        np.testing.assert_array_equal(mean, [1, 2, 3, np.nan, np.nan, 5, 5, 5])
        self.widget.select_across((6, 0), (6, 9))
        assert len(self.get_output(self.widget.Outputs.selected)) == 1

    def test_the_picture_can_be_saved_for_print(self):
        self.give(levels())
        self.widget.grab()
        SvgFormat.write(str(self.folder / "a.svg"), getattr(self.widget, self.widget.graph_name))
        assert "&lt;img src=x&gt;" in (self.folder / "a.svg").read_text()

    def test_input_removed_during_the_work(self):
        self.send_signal(self.widget.Inputs.data, levels(range(20_000)))
        assert self.give(None) is None and self.widget.caption.text() == "No curves."


class TestTransformCurves(CurveHarness, WidgetTest):
    WIDGET = OWTransformCurves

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

    def test_a_ticked_crop_crops_and_a_cut_gets_both_ends(self):
        self.give(self.curve_table(np.arange(20)))
        controls = self.widget.form.controls
        assert not controls["start"].tick.isChecked()
        controls["start"].tick.click()
        controls["start"].spin.setValue(5)
        controls["cut_stop"].tick.click()
        assert list(Layout.of(self.output().domain).grid) == [5, 6, 7, 8, *range(12, 20)]

    def test_warps_are_curves_that_a_model_can_compute(self):
        self.widget.form.set_value("align", "elastic")
        table = self.curve_table(channels=["I", "II"], rows=10)
        self.give(table)
        warps = self.get_output(self.widget.Outputs.warps)
        assert warps.X.shape == (10, 30) and (np.diff(warps.X) > 0).all()
        np.testing.assert_allclose(table[:3].transform(warps.domain).X, warps.X[:3])

    def test_a_workflow_of_the_first_release_keeps_its_components(self):
        stored = {"params": {"basis": "fpca", "coefficients": True}, "__version__": 1}
        self.widget = self.create_widget(OWTransformCurves, stored)
        assert (
            self.widget.params["variance"] == 99 and self.give(self.curve_table()).X.shape[1] == 2
        )

    def test_failures_leave_no_stale_output(self):
        assert self.give(self.curve_table())
        self.widget.form.set_value("start", 50.0)
        assert self.output() is None and "from 0 to 10" in str(self.widget.Error.failed)
        self.widget.form.set_value("start", None)
        self.widget.form.set_value("basis", "fpca")
        assert self.give(levels([1, 1])) is None and "differ" in str(self.widget.Error.failed)
        assert self.give(Table("iris")) is None and "no curves" in str(self.widget.Error.failed)
        assert self.give(None) is None and not self.widget.Error.active
