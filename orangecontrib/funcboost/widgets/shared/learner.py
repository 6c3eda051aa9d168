"""The base of all learner widgets."""

from copy import deepcopy
from typing import Any

from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.owlearnerwidget import OWBaseLearner
from Orange.widgets.utils.sql import check_sql_input

from .background import BackgroundWidget
from .controls import ParameterForm


class LearnerWidget(OWBaseLearner, BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    """Fits `LEARNER` in the background, with a control for each parameter of its estimator."""

    HAND_MADE: tuple[str, ...] = ()  # parameters that get no generated control

    params = Setting({})

    class Error(OWBaseLearner.Error, BackgroundWidget.Error):
        pass

    class Warning(OWBaseLearner.Warning, BackgroundWidget.Warning):
        pass

    def add_main_layout(self) -> None:
        self.form = ParameterForm(
            self.LEARNER.ESTIMATOR, self.params, self.settings_changed, skip=self.HAND_MADE
        )
        if self.params:
            gui.vBox(self.controlArea, "Parameters").layout().addWidget(self.form)

    def learner_arguments(self) -> dict[str, Any]:
        """Extend this with whatever has no generated control."""
        return dict(self.params)

    def create_learner(self) -> Any:
        return self.LEARNER(preprocessors=self.preprocessors, **self.learner_arguments())

    def get_learner_parameters(self) -> list[tuple[str, str]]:
        return self.form.report_rows()

    @OWBaseLearner.Inputs.data
    @check_sql_input
    def set_data(self, data: Table | None) -> None:
        super().set_data(data)
        self.data = data  # which targets will do is for the learner to say
        self.Error.data_error.clear()

    def update_model(self) -> None:
        self.cancel()
        self.model = None
        if self.check_data():
            self.start_fit()
        else:
            self.on_done(None)

    def start_fit(self) -> None:
        self.compute(deepcopy(self.learner), self.data)

    def on_done(self, model: Any) -> None:
        self.model = model
        if model is not None:
            model.name = self.effective_learner_name()
        self.show_model()
        self._send_model()

    def show_model(self) -> None:
        """Display `self.model`, which may be None, and send any further outputs."""
