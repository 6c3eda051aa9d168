import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.widgets.data.owrank import OWRank
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.tests.base import WidgetLearnerTestMixin, WidgetTest

from orangecontrib.funcboost.adapters.bayes import RegularizedNBLearner
from orangecontrib.funcboost.core.bayes.simulate import simulate_counts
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
