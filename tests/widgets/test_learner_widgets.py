import ast
import time
from threading import Event
from unittest.mock import patch

import numpy as np
import pytest
from AnyQt.QtCore import Qt
from Orange.classification import KNNLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.evaluation import RMSE, CrossValidation
from Orange.widgets.evaluate.owconfusionmatrix import OWConfusionMatrix
from Orange.widgets.evaluate.owpredictions import OWPredictions
from Orange.widgets.evaluate.owrocanalysis import OWROCAnalysis
from Orange.widgets.evaluate.owtestandscore import OWTestAndScore
from Orange.widgets.model.owloadmodel import OWLoadModel
from Orange.widgets.model.owsavemodel import OWSaveModel
from Orange.widgets.tests.base import WidgetTest

from orangecontrib.funcboost.adapters import curves_to_table
from orangecontrib.funcboost.core import read_sample
from orangecontrib.funcboost.core.parameters import parameters
from orangecontrib.funcboost.widgets.owadaboost import OWFunctionalAdaBoost
from orangecontrib.funcboost.widgets.owdepth import OWDepthClassifier
from orangecontrib.funcboost.widgets.owdiscriminant import OWDistanceDiscriminant
from orangecontrib.funcboost.widgets.owkernel import OWKernelNeighbors
from orangecontrib.funcboost.widgets.owl2boost import OWL2Boost
from orangecontrib.funcboost.widgets.owlogitboost import OWLogitBoost
from orangecontrib.funcboost.widgets.owneighborboost import OWNeighborBoost

WAIT = 30_000


class LearnerChecks:
    @pytest.fixture(autouse=True)
    def _fixtures(self, curve_table, tmp_path):
        self.curves, self.folder = curve_table, tmp_path

    def setUp(self):
        self.widget = self.create_widget(self.WIDGET, stored_settings={"params": {"n_rounds": 8}})
        self.data = self.curves()

    def output(self, signal):
        return self.get_output(signal, widget=signal.widget, wait=WAIT)

    def fit(self, data):
        self.send_signal(self.widget.Inputs.data, data, widget=self.widget)
        return self.output(self.widget.Outputs.model)

    def feed(self, kind, **inputs):
        widget = self.create_widget(kind)
        signals = [(getattr(widget.Inputs, name), value) for name, value in inputs.items()]
        self.send_signals(signals, widget=widget)
        return widget

    def test_scores_reach_roc_analysis_and_confusion_matrix(self):
        learner = self.output(self.widget.Outputs.learner)
        scorer = self.feed(OWTestAndScore, train_data=self.data, learner=learner)
        self.process_events(lambda: not scorer.processingState, timeout=WAIT)
        results = self.output(scorer.Outputs.evaluations_results)
        assert np.mean(results.predicted == results.actual) > 0.8
        assert self.feed(OWROCAnalysis, evaluation_results=results).curve_data(1, 0).merged.is_valid
        matrix = self.feed(OWConfusionMatrix, evaluation_results=results)
        matrix.select_correct()
        assert len(self.output(matrix.Outputs.selected_data)) > 32

    # Or else every later Load Model would open this file, even once it is gone.
    @patch.multiple(OWLoadModel, create=True, recent_paths=[], store_recent_paths=lambda *_: None)
    def test_a_saved_model_predicts_the_same_on_another_grid(self):
        model = self.fit(self.data)
        saver = self.feed(OWSaveModel, model=model)
        saver.filename = str(self.folder / "model.pkcls")
        saver.save_file()
        loader = self.create_widget(OWLoadModel)
        loader.add_path(saver.filename)
        loader.open_file()
        new = self.curves(np.linspace(-1, 11, 50), seed=1)
        shown = self.feed(OWPredictions, data=new, predictors=self.output(loader.Outputs.model))
        results = self.output(shown.Outputs.evaluation_results)
        np.testing.assert_allclose(results.probabilities[0], model.predict_proba(new))
        self.send_signal(shown.Inputs.data, self.curves(np.arange(5)), widget=shown)
        assert "does not cover" in str(shown.Error.predictor_failed)

    def test_controls_reach_the_learner_and_survive_as_literals(self):
        chosen = {}
        for name, declared in parameters(self.WIDGET.LEARNER.ESTIMATOR).items():
            flags = [True, False] if isinstance(declared.default, bool) else None
            options = declared.choices or flags or [declared.low, declared.high]
            chosen[name] = next(value for value in options if value != declared.default)
            self.widget.form.set_value(name, chosen[name])
        assert chosen.items() <= self.output(self.widget.Outputs.learner).params.items()
        stored = ast.literal_eval(repr(self.widget.settingsHandler.pack_data(self.widget)))
        assert self.create_widget(self.WIDGET, stored_settings=stored).params == chosen

    def test_bad_data_gives_a_message_and_no_stale_model(self):
        points = self.data.domain.attributes
        for bad in [
            self.data[:0],
            self.data[::2],
            Table("iris"),
            self.data.transform(Domain(points)),
            self.data.transform(Domain(points[1:], points[0])),
            self.data.transform(Domain([], self.data.domain.class_var)),
        ]:
            assert self.fit(self.data) and not list(self.widget.Error.active)
            assert self.fit(bad) is None and list(self.widget.Error.active)
        assert self.fit(None) is None and not list(self.widget.Error.active)

    def test_left_out_columns_are_named_and_stay_text(self):
        domain = Domain(self.data.domain.attributes, DiscreteVariable("<i>c", ("<i>a", "<i>b")))
        table = Table.from_numpy(domain, self.data.X, self.data.Y)
        self.widget.name_line_edit.setText("<i>name")
        self.fit(table.add_column(ContinuousVariable("<i>fat"), table.Y))
        assert "<i>fat" in str(self.widget.Warning.left_out)
        self.widget.create_report_html()
        assert "&lt;i&gt;fat" in self.widget.report_html and "<i>" not in self.widget.report_html
        self.fit(self.data)
        assert not self.widget.Warning.left_out.is_shown()

    def test_it_fits_the_screen(self):
        self.fit(self.data)
        self.check_minimum_size(self.widget)

    def test_the_status_bar_counts_the_input(self):
        self.fit(self.data)
        assert "40" in self.widget.info._StateInfo__input_summary.brief


class TestDistanceDiscriminant(LearnerChecks, WidgetTest):
    WIDGET = OWDistanceDiscriminant


class TestDepthClassifier(LearnerChecks, WidgetTest):
    WIDGET = OWDepthClassifier


class TestKernelNeighbors(LearnerChecks, WidgetTest):
    WIDGET = OWKernelNeighbors

    def check_that_it_stops_a_fit(self, action):
        started, stopped = Event(), Event()

        def endless(learner, data, progress):
            started.set()
            try:
                for _ in range(3000):
                    progress(0.5)
                    time.sleep(0.01)
            finally:
                stopped.set()

        self.process_events()
        assert self.fit(self.data)
        with patch.object(self.WIDGET.LEARNER, "fit_storage", endless):
            self.send_signal(self.widget.Inputs.data, self.data)
            assert started.wait(10) and self.widget.isInvalidated()
            action()
            assert stopped.wait(1)
        self.process_events()
        assert not self.widget.isInvalidated() and not list(self.widget.Error.active)

    def test_cancel(self):
        self.check_that_it_stops_a_fit(self.widget.cancel_button.click)
        assert self.output(self.widget.Outputs.model) is None
        assert self.widget.Warning.cancelled.is_shown()

    def test_input_removed_during_a_fit(self):
        self.check_that_it_stops_a_fit(lambda: self.fit(None))
        assert self.output(self.widget.Outputs.model) is None

    def test_widget_deleted_during_a_fit(self):
        self.check_that_it_stops_a_fit(self.widget.onDeleteWidget)

    def test_it_shows_what_it_chose(self):
        for label, text in self.fit(self.data).estimator.summary().items():
            assert f"{label}: {text}" in self.widget.summary_label.text()

    def test_outdated_settings_give_way_to_defaults(self):
        stored = {"params": {"derivative": 7, "gone": 1}}
        assert self.create_widget(self.WIDGET, stored).params == self.widget.params


class BoosterChecks(LearnerChecks):
    def test_the_plot_shows_the_history(self):
        history = self.fit(self.data).estimator.history_
        training = self.widget.plot.listDataItems()[0]
        np.testing.assert_allclose(training.yData, 100 * history.training)
        assert history.reason in self.widget.summary_label.text()
        self.fit(None)
        assert not self.widget.plot.listDataItems()


class TestFunctionalAdaBoost(BoosterChecks, WidgetTest):
    WIDGET = OWFunctionalAdaBoost

    def test_the_connected_learner_is_the_base(self):
        self.send_signal(self.widget.Inputs.base, KNNLearner())
        assert isinstance(self.fit(self.data).estimator.estimator.learner, KNNLearner)
        self.send_signal(self.widget.Inputs.base, None)
        assert self.output(self.widget.Outputs.model).estimator.estimator is None


class TestNeighborBoost(BoosterChecks, WidgetTest):
    WIDGET = OWNeighborBoost


class TestLogitBoost(BoosterChecks, WidgetTest):
    WIDGET = OWLogitBoost

    def test_ticked_columns_wait_for_data_that_arrives_later(self):
        data = self.data.add_column(ContinuousVariable("age"), np.arange(40), to_metas=True)
        assert self.fit(data).extra == ()
        self.widget.extra_list.item(0).setCheckState(Qt.Checked)
        stored = self.widget.settingsHandler.pack_data(self.widget)
        self.widget = self.create_widget(self.WIDGET, stored_settings=stored)
        assert self.fit(None) is None
        assert self.fit(data).extra == (data.domain["age"],)
        assert self.fit(self.data) is None and "age" in str(self.widget.Error.failed)


class TestL2Boost(WidgetTest):
    def test_a_quantity_reaches_test_and_score_and_predictions(self):
        data = curves_to_table(read_sample("tecator", class_column="fat"), "tecator")
        widget = self.create_widget(OWL2Boost)
        self.send_signal(widget.Inputs.data, data[::2], widget=widget)
        model = self.get_output(widget.Outputs.model, widget=widget, wait=WAIT)
        shown = self.create_widget(OWPredictions)
        self.send_signals(
            [(shown.Inputs.data, data[1::2]), (shown.Inputs.predictors, model)], widget=shown
        )
        assert RMSE(self.get_output(shown.Outputs.evaluation_results, widget=shown))[0] < 2
        low, high = model.predict_interval(data[1::2]).T
        assert 0.8 < np.mean((low <= data.Y[1::2]) & (data.Y[1::2] <= high)) < 1
        assert RMSE(CrossValidation(k=2)(data, [widget.learner]))[0] < 2

    def test_classes_get_a_message(self):
        widget = self.create_widget(OWL2Boost)
        self.send_signal(widget.Inputs.data, Table("iris"), widget=widget)
        assert "one numeric column" in str(widget.Error.data_error)
