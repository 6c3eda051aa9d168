import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from Orange.classification import LogisticRegressionLearner, TreeLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.widgets.data.owrank import OWRank
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.tests.base import WidgetLearnerTestMixin, WidgetTest

from orangecontrib.funcboost.adapters.bayes import RegularizedNBLearner
from orangecontrib.funcboost.adapters.ecg.codogram import codogram_table
from orangecontrib.funcboost.adapters.ecg.tables import import_ecg
from orangecontrib.funcboost.core.bayes.simulate import simulate_counts
from orangecontrib.funcboost.core.files.ecg_folder import SIMULATED
from orangecontrib.funcboost.widgets.owpatientreport import OWPatientReport
from orangecontrib.funcboost.widgets.owregularizednb import OWRegularizedNB

X, y, _ = simulate_counts(40, 30, diseases=2, features=20, informative=4, effect=0.8)
FEATURES = [ContinuousVariable(f"<b>{j}") for j in range(20)]
DATA = Table.from_numpy(Domain(FEATURES, DiscreteVariable("d", ("healthy", "<b>AF", "MI"))), X, y)
SEVERAL = Table.from_numpy(
    Domain(FEATURES, [DiscreteVariable(name, ("no", "yes")) for name in ("<b>AF", "MI")]),
    X,
    np.eye(3)[y][:, 1:],
)


def report_of(widget):
    widget.create_report_html()
    return widget.report_html


class TestRegularizedNB(WidgetTest, WidgetLearnerTestMixin):
    def setUp(self):
        self.widget = self.create_widget(OWRegularizedNB, stored_settings={"auto_apply": False})
        self.init()

    def fit(self, data):
        self.widget.auto_apply = True
        self.send_signal(self.widget.Inputs.data, data)
        return self.get_output(self.widget.Outputs.model)

    def test_send_report(self):
        """In place of Orange's, whose report window crashes Qt 5 where there is no display."""
        for data in (DATA, None):
            self.fit(data)
            assert ("Reference" in report_of(self.widget)) == (data is not None)

    def test_outputs_follow_the_settings_and_go_with_the_data(self):
        self.fit(DATA)
        self.widget.form.set_value("n_features", 2)
        self.widget.reference_choice.choose("MI")
        coefficients = self.get_output(self.widget.Outputs.coefficients)
        selected = self.get_output(self.widget.Outputs.selected)
        assert [var.name for var in coefficients.domain.attributes] == ["gain", "healthy", "<b>AF"]
        assert set(coefficients.metas[:, 0]) == {var.name for var in selected.domain.attributes}
        assert len(coefficients) <= 4
        assert self.fit(None) is None
        assert self.get_output(self.widget.Outputs.selected) is None

    def test_a_stored_reference_waits_for_its_data(self):
        self.widget = self.create_widget(OWRegularizedNB, stored_settings={"reference": "MI"})
        assert self.fit(DATA).reference_name == "MI"
        assert self.fit(DATA[y < 2]) is None
        assert "'MI' has no rows" in str(self.widget.Error.failed)

    def test_a_penalty_that_leaves_nothing_is_pointed_out(self):
        self.fit(DATA)
        self.widget.form.set_value("tau", 1e6)
        assert not self.get_output(self.widget.Outputs.selected).domain.attributes
        assert self.widget.Warning.no_features.is_shown()

    def test_the_report_has_three_plots_and_no_markup_from_names(self):
        for data in (DATA, SEVERAL):
            self.fit(data)
            assert set(self.widget.fit.curves) == {"features", "tau", "gamma"}
            assert "<b>AF" not in report_of(self.widget)

    def test_works_in_rank_and_predictions(self):
        rank = self.create_widget(OWRank)
        self.send_signal(rank.Inputs.scorer, RegularizedNBLearner(), 1, widget=rank)
        self.send_signal(rank.Inputs.data, DATA, widget=rank)
        scores = self.get_output(rank.Outputs.scores, widget=rank)
        assert np.allclose(scores.X[:, -1], RegularizedNBLearner()(DATA).gains())
        predictions = self.create_widget(OWPredictions)
        self.send_signal(predictions.Inputs.data, DATA, widget=predictions)
        self.send_signal(predictions.Inputs.predictors, self.fit(DATA), 1, widget=predictions)
        results = self.get_output(predictions.Outputs.evaluation_results, widget=predictions)
        assert (results.predicted == y).mean() > 0.9


class TestPatientReport(WidgetTest):
    def setUp(self):
        self.widget = self.create_widget(OWPatientReport)

    def probabilities(self, model, data):
        self.send_signals([(self.widget.Inputs.model, model), (self.widget.Inputs.data, data)])
        return self.get_output(self.widget.Outputs.probabilities, wait=20_000)

    def test_says_what_each_number_means(self):
        for data in (DATA, SEVERAL):
            found = self.probabilities(RegularizedNBLearner()(data), data[y == 1])
            assert found.X[:, 0].mean() > 0.7
            text = self.widget.page.toPlainText()
            assert "<b>AF: " in text
            assert "Compared with: healthy, MI." in text
            assert text.count("are not excluded") == 2
            for words in ("Odds\n<b>", "research only", "cohort's mix", "not assessed"):
                assert words in text
            assert "&lt;b&gt;AF" in report_of(self.widget)

    def test_another_learners_model_is_not_called_calibrated(self):
        model = TreeLearner()(DATA)
        assert np.allclose(self.probabilities(model, DATA).X, model(DATA, model.Probs)[:, 1:])
        assert "may not be calibrated" in self.widget.page.toPlainText()

    def test_data_of_another_kind_is_refused(self):
        for learner in (RegularizedNBLearner(), TreeLearner()):
            assert self.probabilities(learner(DATA), Table("iris")) is None
            assert "lacks features" in str(self.widget.Error.failed)
            assert not self.widget.names.rowCount()

    def test_new_recordings_are_coded_and_noise_gets_no_number(self):
        cohort = codogram_table(import_ecg([SIMULATED["cohort"]]))
        selected = RegularizedNBLearner(n_features=10)(cohort).select_features(cohort)
        with TemporaryDirectory() as folder:
            shutil.copy(next(SIMULATED["new"].glob("*.edf")), Path(folder, "a.edf"))
            noise = np.column_stack(
                [np.arange(15_000) / 250, np.random.default_rng(0).normal(size=15_000)]
            )
            np.savetxt(Path(folder, "b.csv"), noise, "%.4f", ",", header="time,ECG", comments="")
            for model in (
                RegularizedNBLearner()(cohort),
                RegularizedNBLearner()(selected),
                LogisticRegressionLearner()(cohort),  # which would fill the gaps with means
            ):
                found = self.probabilities(model, import_ecg([folder]))
                assert list(found.get_column("quality")) == ["good", "unusable"]
                assert found.X[0].max() > 0.8
                assert np.isnan(found.X[1]).all()
                self.widget.list.setCurrentIndex(self.widget.names.index(0))
                assert f"about {cohort.X[0].sum() + 4:.0f} beats" in self.widget.page.toPlainText()
                self.widget.list.setCurrentIndex(self.widget.names.index(1))
                assert "No result" in self.widget.page.toPlainText()
                assert "%" not in self.widget.page.toPlainText()
