import re
from dataclasses import replace

from AnyQt.QtWidgets import QLineEdit
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Output

from ..adapters.ecg.heartbeats import BeatReader, Heartbeats
from ..adapters.tables import listed
from ..core.ecg.heartbeats import BeatCutter
from .shared.controls import ParameterForm, text_label
from .shared.recordings import RecordingsWidget

OF_EVERY_BEAT = ("limit", "minus_median", "annotations")


class OWHeartbeats(RecordingsWidget):
    name = "Heartbeats"
    description = "Cut ECG recordings into beats, as curves for the functional learners."
    icon = "icons/Heartbeats.svg"
    priority = 140
    keywords = "heartbeats, ecg, beat, median, qrs, curves, arrhythmia"

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table, default=True)
        unusable = Output("Unusable", Table)

    params: dict = Setting({})
    leads: list[str] = Setting([], schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.form = ParameterForm(BeatCutter, self.params, self.update_output)
        self.leads_edit = QLineEdit(", ".join(self.leads), placeholderText="As in Import ECG")
        self.leads_edit.setToolTip(
            "One lead or several, such as: II, V1. Beats are found in the first."
        )
        self.leads_edit.editingFinished.connect(lambda: self.set_leads(self.leads_edit.text()))
        self.form.form.insertRow(1, "Leads:", self.leads_edit)
        gui.vBox(self.controlArea, "Beats").layout().addWidget(self.form)
        self.summary_label = text_label(gui.vBox(self.controlArea, "Result"))
        self.controlArea.layout().addWidget(self.reasons, stretch=100)
        gui.rubber(self.controlArea)
        self.update_output()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self.update_output()

    def set_leads(self, text: str) -> None:
        leads = list(dict.fromkeys(filter(None, map(str.strip, re.split("[,;]", text)))))
        self.leads_edit.setText(", ".join(leads))
        if leads != self.leads:
            self.leads = leads
            self.update_output()

    def update_output(self) -> None:
        cutter = BeatCutter(**self.params)
        for name in OF_EVERY_BEAT:
            self.form.controls[name].setEnabled(cutter.rows == "every")
        if cutter.rows != "every":
            cutter = replace(cutter, **{name: getattr(BeatCutter, name) for name in OF_EVERY_BEAT})
        if self.data:
            self.compute(BeatReader(cutter, tuple(self.leads)).tables, self.data)
        else:
            self.cancel()
            self.on_done(None)

    def on_done(self, result: Heartbeats | None) -> None:
        data, unusable = result or (None, None)
        self.show_rows(data, unusable)
        self.summary_label.setText(
            f"Curves: {len(data):,}\nClass: {listed(data.domain.class_vars) or 'none'}"
            if data
            else "No curves"
        )
        self.Outputs.data.send(data)
        self.Outputs.unusable.send(unusable)

    def send_report(self) -> None:
        leads = self.leads_edit.text() or self.leads_edit.placeholderText()
        rows = zip(self.form.controls.values(), self.form.report_rows(), strict=True)
        self.report_items(
            [("Leads", leads), *(row for control, row in rows if control.isEnabled())]
        )
        self.report_paragraph("Result", self.summary_label.text().replace("\n", ". "))
        self.report_reasons()
