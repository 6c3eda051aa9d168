from AnyQt.QtWidgets import QSizePolicy
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Output

from ..adapters.ecg.features import Derived
from ..adapters.ecg.measurements import (
    MeasurementChoice,
    describe_measurements,
    measurement_tables,
    summarize_measurements,
)
from ..core.inputs import Progress
from .shared.controls import ParameterForm, text_label
from .shared.recorders import FeaturesWidget
from .shared.recordings import RowsView

HEADINGS = ["Measurement", "Unit", "Median", "Middle 90%", "Measured"]
type Summary = list[list[str]]


def measure(data: Table, choice: MeasurementChoice, progress: Progress) -> tuple[Derived, Summary]:
    derived = measurement_tables(data, choice, progress)
    return derived, summarize_measurements(derived.data) if derived.data else []


class OWECGMeasurements(FeaturesWidget):
    name = "ECG Measurements"
    description = "Measure intervals, axes, amplitudes, rhythm and heart-rate variability."
    icon = "icons/ECGMeasurements.svg"
    priority = 145
    keywords = "ecg measurements, pr, qrs, qt, axis, st, heart rate variability, hrv, sdnn"
    want_main_area = True

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table, default=True)
        unusable = Output("Unusable", Table)

    settings_version = 1
    params: dict = Setting({})

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.form = ParameterForm(MeasurementChoice, self.params, self.update_output)
        gui.vBox(self.controlArea, "Measure").layout().addWidget(self.form)
        self.summary_label = text_label(gui.vBox(self.controlArea, "Result"))
        # It wraps to the controls' width, where Orange would cut it off.
        self.summary_label.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Preferred)
        gui.rubber(self.controlArea)
        self.summary = RowsView(HEADINGS)
        self.mainArea.layout().addWidget(self.summary, stretch=2)
        self.mainArea.layout().addWidget(self.reasons, stretch=1)
        self.on_done(None)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self.update_output()

    def update_output(self) -> None:
        if self.data:
            self.compute(measure, self.data, MeasurementChoice(**self.params))
        else:
            self.cancel()
            self.on_done(None)

    def on_done(self, result: tuple[Derived, Summary] | None) -> None:
        (data, unusable), summary = result or ((None, None), [])
        self.show_rows(data, unusable)
        self.summary.show_rows(summary)
        for column in range(len(HEADINGS) - 1):  # the last one stretches
            self.summary.resizeColumnToContents(column)
        self.summary_label.setText(
            f"Rows: {len(data):,}\n{describe_measurements(data.domain)}" if data else "No rows"
        )
        self.Outputs.data.send(data)
        self.Outputs.unusable.send(unusable)

    def send_report(self) -> None:
        self.report_items(self.form.report_rows())
        self.report_paragraph("Result", self.summary_label.text().replace("\n", ". "))
        if self.summary.rows:
            self.report_table([HEADINGS, *self.summary.rows], header_rows=1)
        self.report_reasons()
