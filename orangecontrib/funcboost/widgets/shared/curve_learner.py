"""The bases of the widgets that learn from curves."""

from typing import Any

from Orange.base import Learner
from Orange.widgets import gui
from Orange.widgets.utils.owlearnerwidget import OWBaseLearner
from Orange.widgets.widget import Input, Msg

from ...adapters.learners import LEFT_OUT
from ...adapters.tables import listed
from ..plots.rounds import RoundPlot
from .controls import text_label
from .learner import LearnerWidget


class CurveLearnerWidget(LearnerWidget, openclass=True):  # type: ignore[call-arg]
    """Shows what the fit chose."""

    class Warning(LearnerWidget.Warning):
        left_out = Msg(LEFT_OUT)

    def setup_layout(self) -> None:
        super().setup_layout()
        self.summary_label = text_label(gui.vBox(self.controlArea, "Model"))
        self.summary_label.setMinimumWidth(260)
        gui.rubber(self.controlArea)
        self.show_model()

    def summary(self) -> dict[str, str]:
        return self.model.estimator.summary() if self.model else {}

    def show_model(self) -> None:
        lines = [f"{label}: {text}" for label, text in self.summary().items()]
        self.summary_label.setText("\n".join(lines) or "No model. Connect curves with a target.")
        left_out = self.model.left_out if self.model else ()
        self.Warning.left_out(listed(left_out), shown=bool(left_out))

    def start_fit(self) -> None:
        self.show_model()
        self.summary_label.setText("Learning...")
        super().start_fit()

    def send_report(self) -> None:
        self.report_items([("Name", self.effective_learner_name())])
        self.report_items("Parameters", self.get_learner_parameters())
        if self.model:
            layout = self.model.layout
            self.report_items("Model", self.summary())
            data = {
                "Curves": len(self.data),
                "Grid": f"{len(layout.grid)} points from {layout.grid[0]:g} to {layout.grid[-1]:g}",
                "Channels": ", ".join(layout.channels) or None,
                "Target": listed(self.model.domain.class_vars),
                "Left out": listed(self.model.left_out) or None,
            }
            self.report_items("Data", data)


class BoosterWidget(CurveLearnerWidget, openclass=True):  # type: ignore[call-arg]
    """Also plots the error round by round."""

    ERROR_TITLE = ""  # where the error is no share of the rows

    want_main_area = True
    resizing_enabled = True
    graph_name = "plot"

    def setup_layout(self) -> None:
        self.plot = RoundPlot(self, self.ERROR_TITLE)
        self.mainArea.layout().addWidget(self.plot)
        super().setup_layout()

    def show_model(self) -> None:
        super().show_model()
        self.plot.show_history(self.model.estimator.history_ if self.model else None)

    def send_report(self) -> None:
        super().send_report()
        if self.model:
            self.report_plot()


class BaseBoosterWidget(BoosterWidget, openclass=True):  # type: ignore[call-arg]
    """Boosts the learner on its input."""

    class Inputs(OWBaseLearner.Inputs):
        base = Input("Learner", Learner)

    base: Learner | None = None

    @Inputs.base
    def set_base(self, base: Learner | None) -> None:
        self.base = base
        self.learner = self.model = None
        self.base_label.setText(self.base_name())

    def base_name(self) -> str:
        return self.base.name if self.base else "The default. Connect a learner to boost another."

    def add_main_layout(self) -> None:
        self.base_label = text_label(gui.vBox(self.controlArea, "Base learner"))
        self.base_label.setText(self.base_name())
        super().add_main_layout()

    def learner_arguments(self) -> dict[str, Any]:
        return super().learner_arguments() | {"estimator": self.base}

    def get_learner_parameters(self) -> list[tuple[str, str]]:
        base = self.base.name if self.base else "The default"
        return [("Base learner", base), *super().get_learner_parameters()]
