import re
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from AnyQt.QtWidgets import QApplication, QFileDialog
from Orange.classification import TreeLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.regression import LinearRegressionLearner, MeanLearner
from Orange.widgets.evaluate.owcalibrationplot import OWCalibrationPlot
from Orange.widgets.evaluate.owconfusionmatrix import OWConfusionMatrix
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.evaluate.owrocanalysis import OWROCAnalysis
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.funcboost.adapters.bayes import RegularizedNBLearner
from orangecontrib.funcboost.widgets.owdiagnostictest import OWDiagnosticTest

FEATURES = [ContinuousVariable(f"feature {letter}") for letter in "abcdefghij"]
AF = r"<b>AF $\x$"
y = np.arange(120) % 3


def simulated(seed, targets, Y):
    X = np.random.default_rng(seed).normal(1.5 * np.eye(10)[y])
    sites = np.array(["north", "south", "<i>west"], dtype=object).repeat(40)[:, None]
    return Table.from_numpy(Domain(FEATURES, targets, [StringVariable("site")]), X, Y, sites)


DATA, OTHER = (simulated(seed, DiscreteVariable("d", ("healthy", AF, "MI")), y) for seed in (0, 1))
SEVERAL = simulated(
    0, [DiscreteVariable(name, ("no", "yes")) for name in (AF, "MI")], np.eye(3)[y][:, 1:]
)
NUMBERS = simulated(0, ContinuousVariable("fat"), y * 1.0)


class TestDiagnosticTest(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWDiagnosticTest)
        self.send("learners", RegularizedNBLearner(), 1)

    def send(self, name, value, *index):
        self.send_signal(getattr(self.widget.Inputs, name), value, *index, widget=self.widget)

    def output(self, name):
        return self.get_output(getattr(self.widget.Outputs, name), widget=self.widget, wait=60_000)

    def scores(self, data):
        self.send("data", data)
        return self.output("scores")

    def header(self):
        table = self.widget.tabs.sheets["scores"].table
        return [table.horizontalHeaderItem(column).text() for column in range(table.columnCount())]

    def tick_all_columns(self):
        for action in self.widget.column_button.menu().actions():
            action.setChecked(True)
        return self.output("scores")

    def test_opens_on_the_short_table(self):
        scores, table = self.scores(DATA), self.widget.tabs.sheets["scores"].table
        assert self.widget.tabs.currentIndex() == 0
        assert " ".join(self.header()) == (
            "Disease Against Patients AUC Sensitivity Specificity Threshold Features"
        )
        assert list(scores.metas[:, 2]) == ["healthy"] * 3 + ["everyone else"] * 3
        assert table.item(1, 3).text().startswith(f"{scores.X[0, 0]:.3f}")
        assert "each row was taken as another patient" in self.widget.summary_label.text()
        assert self.scores(None) is None
        assert not table.rowCount()
        assert self.output("model") is None

    def test_columns_and_a_prevalence_can_be_chosen(self):
        self.scores(DATA)
        model = self.output("model")
        assert {"True +", "PPV", "LR+", "Brier", "Slope low"} <= {
            var.name for var in self.tick_all_columns().domain.attributes
        }
        self.widget.controls.use_prevalence.click()
        line = self.output("scores")[0]
        found, false = 0.05 * line["Sensitivity"], 0.95 * (1 - line["Specificity"])
        self.assertAlmostEqual(line["PPV at 5%"], found / (found + false))
        assert self.output("model") is model

    def test_confusion_matrix_agrees_with_the_table(self):
        for data in (DATA, DATA[y < 2], SEVERAL):
            line, results = self.scores(data)[0], self.output("results")
            for kind in (OWROCAnalysis, OWCalibrationPlot, OWConfusionMatrix):
                viewer = self.create_widget(kind)
                self.send_signal(viewer.Inputs.evaluation_results, results, widget=viewer)
                assert not list(viewer.Error.active)
            self.assertAlmostEqual(
                int(viewer.tablemodel.item(3, 3).text()) / 40, line["Sensitivity"]
            )

    def test_predictions_calls_what_a_test_on_the_same_cohort_counts(self):
        self.send("test_data", OTHER)
        line, viewer = self.scores(DATA)[0], self.create_widget(OWPredictions)
        self.send_signal(viewer.Inputs.data, OTHER, widget=viewer)
        self.send_signal(viewer.Inputs.predictors, self.output("model"), 1, widget=viewer)
        results = self.get_output(viewer.Outputs.evaluation_results, widget=viewer)
        self.assertAlmostEqual(np.mean(results.predicted[0, y == 1] == 1), line["Sensitivity"])

    def test_a_model_is_tested_on_either_input(self):
        self.scores(DATA)
        self.send("models", self.output("model"), 1)
        self.send("learners", None, 1)
        assert self.output("scores") is None
        assert "were trained on" in str(self.widget.Error.failed)
        on_data = self.scores(OTHER)
        self.send("test_data", OTHER)
        np.testing.assert_array_equal(self.scores(None).X, on_data.X)

    def test_the_choices_reach_the_outputs_and_are_stored_as_plain_values(self):
        self.scores(SEVERAL)
        self.send("learners", TreeLearner(), 2)
        chosen = {"disease": "MI", "learner": "tree", "fold_column": "site", "test_fold": "north"}
        for name, value in chosen.items():
            self.output("scores")
            self.widget.choices[name].choose(value)
        assert self.output("results").domain.class_var.name == "MI"
        assert set(self.output("predictions").get_column("site")) == {"north"}
        assert self.output("model").name == "tree"
        assert self.output("comparison").metas[0, 0].startswith("tree against")
        assert chosen.items() <= self.widget.settingsHandler.pack_data(self.widget).items()

    def test_the_report_keeps_names_as_text_and_intervals_whole(self):
        self.scores(DATA)
        self.widget.choices["subgroup"].choose("site")
        self.tick_all_columns()
        self.widget.create_report_html()
        html = self.widget.report_html
        assert "&lt;b&gt;AF" in html
        assert not re.search("<b>AF|<i>west", html)
        assert set(re.findall(r'white-space: (\w+)">[^<]*\d–\d', html)) == {"nowrap"}
        assert html.count("<img") == 4

    def test_every_plot_is_shown_and_saved(self):
        self.send("learners", LinearRegressionLearner(), 2)
        tabs, starts = self.widget.tabs, {"pdf": b"%PDF", "svg": b"<?xml"}
        self.widget.show()
        tabs.setCurrentIndex(1)
        for data, suffix in [(DATA, "svg"), (NUMBERS, "pdf")]:
            self.scores(data)
            for index in range(tabs.plot_choice.count()):
                tabs.plot_choice.setCurrentIndex(index)
                tabs.plot_choice.activated.emit(index)
                assert tabs.figure.widget().figure.axes[0].lines
                with TemporaryDirectory() as folder:
                    answer = f"{folder}/plot", f"{suffix.upper()} (*.{suffix})"
                    with patch.object(QFileDialog, "getSaveFileName", return_value=answer):
                        self.widget.save_graph()
                    assert Path(folder, f"plot.{suffix}").read_bytes().startswith(starts[suffix])
        with patch.object(QFileDialog, "getSaveFileName", return_value=answer):
            self.widget.save_graph()
        assert self.widget.Error.not_saved.is_shown()

    def test_a_table_is_copied_as_text(self):
        self.scores(DATA)
        self.widget.copy_to_clipboard()
        assert QApplication.clipboard().text().splitlines()[2].startswith(f"{AF}\thealthy\t40 / 40")

    def test_one_failing_learner_does_not_stop_the_rest(self):
        self.send("learners", MeanLearner(), 2)
        assert len(self.scores(DATA)) == 6
        assert "mean failed" in str(self.widget.Error.learner_failed)

    def test_bad_data_gets_a_message(self):
        for data, message in [
            (NUMBERS, "numeric"),
            (DATA[:0], "no rows"),
            (DATA[y == 0], "same diagnosis"),
            (DATA.transform(Domain(FEATURES)), "no diagnosis"),
            (DATA.transform(Domain([], DATA.domain.class_var)), "no features"),
        ]:
            assert self.scores(data) is None
            assert message in str(self.widget.Error.failed)

    def test_input_removed_during_a_test_leaves_nothing(self):
        self.send("data", DATA)
        assert self.scores(None) is None
