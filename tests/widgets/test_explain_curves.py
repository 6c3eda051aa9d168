import ast
import pickle

import numpy as np
import pytest
from AnyQt.QtCore import Qt
from Orange.classification import KNNLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.funcboost.adapters.curves.groups import span_text
from orangecontrib.funcboost.adapters.learners import (
    FunctionalAdaBoostLearner,
    FunctionalL2BoostLearner,
    FunctionalLogitBoostLearner,
    KernelNeighborsLearner,
)
from orangecontrib.funcboost.adapters.tables import curve_columns
from orangecontrib.funcboost.core.curves.axis import Axis
from orangecontrib.funcboost.widgets.owexplain import OWExplainCurves

MISLABELLED = 7


def noisy_curves(channels=None):
    """Simulated: the classes differ only from 60 to 70, in the last channel. "<i>a" has no rows."""
    y = np.arange(80) % 2
    X = np.random.default_rng(0).normal(size=(80, 100 * len(channels or [""])))
    X[:, -40:-30] += 3 * y[:, None]
    y[MISLABELLED] = 1 - y[MISLABELLED]
    class_var = DiscreteVariable("kind", ("<i>a", "<i>b", "<i>c"))
    return Table.from_numpy(Domain(curve_columns(range(100), channels), class_var), X, y + 1)


DATA = noisy_curves()


@pytest.mark.parametrize(
    "grid, text",
    [
        ([12000, 12004, 12008], "12000 to 12008"),
        ([850, 852.0202, 854.0404], "850 to 854"),
        ([0, 0.004, 0.008], "0 to 0.008"),
        ([-0.02, -0.01, -1e-17], "-0.02 to 0"),
    ],
)
def test_a_stretch_is_named_as_finely_as_the_grid(grid, text):
    assert span_text(grid[0], grid[-1], np.array(grid)) == text


class TestExplainCurves(WidgetTest):
    @pytest.fixture(autouse=True)
    def _fixtures(self, curve_table):
        self.curves = curve_table

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.adaboost = FunctionalAdaBoostLearner(early_stopping=False, n_rounds=20)(DATA)
        cls.logitboost = FunctionalLogitBoostLearner()(DATA)

    def setUp(self):
        self.widget = self.create_widget(OWExplainCurves)

    def output(self, name):
        return self.get_output(getattr(self.widget.Outputs, name), self.widget, wait=30_000)

    def explain(self, model, data=DATA):
        inputs = self.widget.Inputs
        self.send_signals([(inputs.model, model), (inputs.data, data)], widget=self.widget)
        return self.output("stretches")

    def listed(self, heading):
        headings, *rows = self.widget.curve_list.table()
        cells = [row[headings.index(heading)] for row in rows]
        return np.array(cells)[self.widget.listed_rows.argsort()]

    def listed_terms_add_up(self):
        *terms, total = (float(row[2]) for row in self.widget.stretch_list.table()[1:])
        return sum(terms) == pytest.approx(total, abs=0.005 * np.abs([*terms, total]).sum())

    def test_unrelated_labels_get_no_bands_and_held_out_predictions(self):
        # Half of each true class gets each label. The benchmark measures how often chance misleads.
        data = Table.from_numpy(DATA.domain, DATA.X, 1 + np.arange(80) // 2 % 2)
        model = FunctionalLogitBoostLearner()(data)
        for each in model, pickle.loads(pickle.dumps(model)):
            assert not len(self.explain(each, data))
            assert "no better than chance" in self.widget.caption.text()
            assert np.mean(self.listed("True") == self.listed("Predicted")) < 0.65

    def test_labels_of_new_curves_change_neither_predictions_nor_their_explanation(self):
        X, results = DATA.X + np.random.default_rng(1).normal(0, 0.3, DATA.X.shape), []
        for values in ("<i>a", "<i>b", "<i>c"), ("<i>a", "<i>c", "<i>b"), ("x", "<i>b", "PVC"):
            domain = Domain(DATA.domain.attributes, DiscreteVariable("kind", values))
            self.explain(self.logitboost, Table.from_numpy(domain, X, DATA.Y))
            self.widget.curve_list.selectRow(1)
            similar = self.output("similar").X.tolist()
            results.append(
                (similar, list(self.listed("Predicted")), self.widget.findings.evidence())
            )
        assert results[0] == results[1] == results[2]

    def test_an_unusual_training_curve_can_be_selected(self):
        X = DATA.X.copy()
        X[30] += 6 * np.sin(np.arange(100) / 3)
        data = Table.from_numpy(DATA.domain, X, DATA.Y)
        for learner in KernelNeighborsLearner(), FunctionalLogitBoostLearner():
            self.explain(learner(data), data)
            self.widget.unusual_button.click()
            selected = self.output("selected")
            assert data.ids[30] in selected.ids and len(selected) <= 8
            assert (selected.get_column("typicality") < 0.05).all()
            self.widget.curve_list.sortByColumn(0, Qt.DescendingOrder)
            self.widget.curve_list.selectRow(0)
            assert self.output("selected").ids.tolist() == [data.ids[-1]]

    def test_each_diagnosis_is_shown_on_all_twelve_leads_in_ms_and_mv(self):
        leads = ["I", "II", "III", "aVR", "aVL", "aVF", "V1", "V2", "V3", "V4", "V5", "V6"]
        X = np.random.default_rng(0).normal(size=(80, 12, 20))
        Y = np.column_stack([np.arange(80) % 2, np.arange(80) % 8 < 3])
        X[:, 2, 4:8] += 3 * Y[:, :1]
        X[:, 6, 12:16] += 3 * Y[:, 1:]
        X[5, 0] = np.nan
        columns = curve_columns(np.arange(20) / 100, leads, Axis("Time", "s", value_unit="mV"))
        targets = [DiscreteVariable(name, ("no", "yes")) for name in ("MI", "block")]
        data = Table.from_numpy(Domain(columns, targets), X.reshape(80, -1), Y)
        assert (
            self.explain(FunctionalLogitBoostLearner(quick=True)(data), data)[0]["channel"] == "III"
        )
        self.widget.target_choice.choose("block")
        start, stop, _ = self.output("stretches").X[0]
        assert start < 0.135 < stop
        assert (
            self.widget.stretch_list.table()[1][0] == f"V1: {1000 * start:g} to {1000 * stop:g} ms"
        )
        panels = self.widget.plot.panels
        assert len(panels) == 12 and panels[2].getAxis("bottom").labelText == "ms"
        assert panels[0].getAxis("left").labelText == "Value (mV)"
        self.send_signal(self.widget.Inputs.curve, data[5:6])
        assert self.output("stretches") and "probability of block" in self.widget.caption.text()
        assert self.listed_terms_add_up() and len(self.output("similar")) == 5

    def test_a_quantity_adds_up_to_its_prediction(self):
        y = DATA.X[:, 60:70].mean(axis=1)
        data = Table.from_numpy(
            Domain(DATA.domain.attributes, ContinuousVariable("fat")), DATA.X, y
        )
        model = FunctionalL2BoostLearner(quick=True)(data)
        start, stop, _ = self.explain(model, data).X[0]
        assert (
            start < 65 < stop and np.corrcoef(self.listed("Predicted").astype(float), y)[0, 1] > 0.8
        )
        self.widget.curve_list.selectRow(1)
        assert self.output("similar") and self.listed_terms_add_up()
        total = float(self.widget.stretch_list.table()[-1][2])
        assert total == pytest.approx(model(data)[1], rel=0.01)

    def test_the_leading_stretch_is_where_the_classes_differ(self):
        for model in self.adaboost, self.logitboost:
            start, stop, _ = self.explain(model).X[0]
            assert start < 65 < stop and stop - start < 50
        self.check_minimum_size(self.widget)

    def test_the_hardest_curve_is_the_mislabelled_one_and_can_be_selected(self):
        self.explain(self.adaboost)
        assert self.output("selected") is None and self.output("similar") is None
        self.widget.curve_list.selectRow(0)
        assert self.output("selected").ids.tolist() == [DATA.ids[MISLABELLED]]
        assert self.output("data").get_column("hardness").argmax() == MISLABELLED
        similar = self.output("similar")
        assert len(similar) == 5 and DATA.ids[MISLABELLED] not in similar.ids
        assert (DATA.Y[MISLABELLED] != similar.Y).all()
        self.widget.back_button.click()
        assert self.output("selected") is None

    def test_a_selection_survives_saving_but_not_new_data(self):
        self.explain(self.logitboost)
        self.widget.curve_list.selectRow(3)
        stored = ast.literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget)))
        self.widget = self.create_widget(OWExplainCurves, stored_settings=stored)
        self.explain(self.logitboost, None)
        self.explain(self.logitboost)
        assert self.output("selected").ids.tolist() == [DATA.ids[3]]
        self.explain(self.logitboost, DATA[10:])
        assert self.output("selected") is None

    def test_a_new_curve_is_explained_and_names_stay_text(self):
        self.explain(self.logitboost)
        self.send_signal(
            self.widget.Inputs.curve, DATA[1:2].transform(Domain(DATA.domain.attributes))
        )
        start, stop, share = self.output("stretches").X[0]
        assert start < 65 < stop and share > 0
        assert "probability of <i>c" in self.widget.caption.text()
        self.widget.create_report_html()
        assert "&lt;i&gt;c" in self.widget.report_html and "<i>" not in self.widget.report_html

    def test_channels_and_columns_beside_the_curve(self):
        data = noisy_curves(["I", "II"]).add_column(ContinuousVariable("age"), np.arange(80), True)
        stretches = self.explain(FunctionalLogitBoostLearner(extra=["age"])(data), data)
        assert stretches[0]["channel"] == "II"
        self.widget.curve_list.selectRow(1)
        assert len(self.output("similar")) == 5
        assert self.listed_terms_add_up() and list(self.widget.plot.panels) == [0, 1]

    def test_unlabelled_data_and_an_empty_curve(self):
        X = DATA.X.copy()
        X[0] = np.nan
        data = Table.from_numpy(Domain(DATA.domain.attributes), X)
        for model in self.adaboost, self.logitboost:
            assert not len(self.explain(model, data)) and "targets" in self.widget.caption.text()
            self.widget.curve_list.selectRow(0)
            assert self.output("similar") is None and "no values" in str(self.widget.Error.failed)
            self.send_signal(self.widget.Inputs.model, model)
            assert len(self.output("data")) == 80
            self.widget.curve_list.selectRow(1)
            assert len(self.output("similar")) == 5 and not self.widget.Error.failed.is_shown()

    def test_what_cannot_be_explained_leaves_no_stale_output(self):
        for model, data, message in [
            (KNNLearner()(DATA), DATA, "Connect a model of curves"),
            (self.adaboost, self.curves(), "does not cover"),
            (self.adaboost, DATA[:0], ""),
            (None, DATA, ""),
        ]:
            assert self.explain(self.logitboost)
            assert self.explain(model, data) is None and self.output("data") is None
            assert message in "".join(map(str, self.widget.Error.active))
