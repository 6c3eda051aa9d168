from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QTabBar
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.owlearnerwidget import OWBaseLearner
from Orange.widgets.widget import Msg, Output

from ..adapters.bayes import RegularizedNBLearner, RegularizedNBModel
from ..core.bayes.tuning import AucCurve
from ..core.inputs import Progress, part_of
from .plots.auc import AucPlot
from .plots.style import LegendEntry, class_color, class_line, value_colors
from .shared.choice import NameChoice
from .shared.controls import text_label
from .shared.learner import LearnerWidget

# For each plot: its tab, its axis, and why it may be empty.
PLOTS = {
    "features": ("Number of features", "Features for each disease, best first", ""),
    "tau": ("Strength", "tau", "There is no penalty, so tau plays no part."),
    "gamma": ("Multiclass", "gamma", "The multiclass penalty needs two diseases or more."),
}
NOTE = "These scores guide the tuning, so they flatter it. Diagnostic Test gives honest ones."


class _Fit(NamedTuple):
    model: RegularizedNBModel
    curves: dict[str, AucCurve]
    coefficients: Table
    selected: Table


def _fit(learner: RegularizedNBLearner, data: Table, progress: Progress) -> _Fit:
    model = learner(data, part_of(progress, 0, 0.6))
    curves = model.estimator.auc_curves(part_of(progress, 0.6, 1))
    return _Fit(model, curves, model.coefficients(), model.select_features(data))


class OWRegularizedNB(LearnerWidget):
    name = "Regularized Naive Bayes"
    description = "Set each disease against the healthy, and find the few features that matter."
    icon = "icons/RegularizedNaiveBayes.svg"
    priority = 150
    keywords = "naive bayes, feature selection, counts, trigrams, Poisson, lasso, diagnosis"

    LEARNER = RegularizedNBLearner
    want_main_area = True
    resizing_enabled = True
    graph_name = "plot"

    reference = Setting("", schema_only=True)
    shown_plot = Setting("features")

    class Outputs(OWBaseLearner.Outputs):
        coefficients = Output("Coefficients", Table, explicit=True)
        selected = Output("Selected Data", Table)

    class Warning(LearnerWidget.Warning):
        no_features = Msg("No feature is left, so every row gets the classes' shares. Lower tau.")

    fit: _Fit | None = None

    def add_main_layout(self) -> None:
        self.reference_choice = NameChoice(self._reference_chosen)
        gui.vBox(self.controlArea, "Reference (healthy) class").layout().addWidget(
            self.reference_choice
        )
        super().add_main_layout()
        self.summary_label = text_label(gui.vBox(self.controlArea, "Model"))
        gui.rubber(self.controlArea)

        self.tabs = QTabBar(expanding=False)
        for title, *_ in PLOTS.values():
            self.tabs.addTab(title)
        self.tabs.setCurrentIndex(list(PLOTS).index(self.shown_plot))
        self.tabs.currentChanged.connect(self._tab_chosen)
        self.plot = AucPlot(self)
        self.mainArea.layout().addWidget(self.tabs)
        self.mainArea.layout().addWidget(self.plot, stretch=1)
        self.note_label = text_label(self.mainArea)
        self._offer_references()
        self.show_model()

    def sizeHint(self) -> QSize:
        return QSize(795, 590)

    @LearnerWidget.Inputs.data
    def set_data(self, data: Table | None) -> None:
        super().set_data(data)
        self._offer_references()

    def _offer_references(self) -> None:
        target = self.data.domain.class_var if self.data else None
        self.reference_choice.offer("Automatic", getattr(target, "values", ()), self.reference)
        self.reference_choice.setDisabled(bool(self.data) and target is None)

    def _reference_chosen(self, name: str) -> None:
        self.reference = name
        self.settings_changed()

    def _tab_chosen(self, index: int) -> None:
        self.shown_plot = list(PLOTS)[index]
        self._draw(self.shown_plot)

    def learner_arguments(self) -> dict[str, Any]:
        return super().learner_arguments() | {"reference": self.reference or None}

    def update_learner(self) -> None:
        self.form.controls["tau"].setEnabled(self.params["penalty"] != "none")
        for name, idle in [("smoothing", ["normal"]), ("exposure", ["normal", "bernoulli"])]:
            self.form.controls[name].setEnabled(self.params["family"] not in idle)
        super().update_learner()

    def start_fit(self) -> None:
        self.fit = None
        self.show_model()
        self.summary_label.setText("Learning...")
        self.compute(_fit, deepcopy(self.learner), self.data)

    def on_done(self, fit: _Fit | None) -> None:
        self.fit = fit
        super().on_done(fit and fit.model)
        self.Outputs.coefficients.send(fit and fit.coefficients)
        self.Outputs.selected.send(fit and fit.selected)

    def summary(self) -> dict[str, str]:
        if self.fit is None:
            return {}
        return {"Reference": self.fit.model.reference_name} | self.fit.model.estimator.summary()

    def show_model(self) -> None:
        lines = [f"{label}: {text}" for label, text in self.summary().items()]
        self.summary_label.setText("\n".join(lines) or "No model. Connect data with a class.")
        estimator = self.fit and self.fit.model.estimator
        self.Warning.no_features(shown=bool(estimator and not estimator.coef_.any()))
        self._draw(self.shown_plot)

    def _draw(self, along: str) -> None:
        _, axis, why_empty = PLOTS[along]
        self.plot.set_x_axis(axis)
        if self.fit is None or along not in self.fit.curves:
            self.plot.show_nothing()
            self.note_label.setText(why_empty if self.fit else "")
            return
        model = self.fit.model
        fitted, target = model.estimator.fitted, model.domain.class_var
        used = np.count_nonzero(fitted.rule.weights, axis=1).mean().round()
        chosen = {"features": used, "tau": fitted.tau, "gamma": fitted.gamma}[along]
        colors = (
            value_colors(target) if target else list(map(class_color, range(len(model.diagnoses))))
        )
        classes = model.estimator.classes_
        diseases = [
            LegendEntry(model.class_names[row], colors[classes[row]], class_line(classes[row]))
            for row in fitted.order[1:]
        ]
        self.plot.show_curve(self.fit.curves[along], chosen, diseases)
        self.note_label.setText(NOTE)

    def send_report(self) -> None:
        self.report_items([("Name", self.effective_learner_name())])
        self.report_items("Parameters", self.get_learner_parameters())
        if self.fit is None:
            return
        self.report_items("Model", {"Rows": len(self.fit.selected)} | self.summary())
        for along in filter(self.fit.curves.__contains__, PLOTS):
            self._draw(along)
            self.report_plot()
        self.report_caption(NOTE)
        self._draw(self.shown_plot)
