import re
from dataclasses import replace

from AnyQt.QtCore import QSignalBlocker
from AnyQt.QtWidgets import QComboBox, QLineEdit
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Output

from ..adapters.ecg.features import Derived
from ..adapters.ecg.heartbeats import heartbeat_tables
from ..adapters.tables import Layout, listed
from ..core.ecg.heartbeats import BeatCutter
from .shared.controls import ParameterForm, text_label
from .shared.recorders import FeaturesWidget

OF_EVERY_BEAT = ("limit", "minus_median", "annotations")
LEAD_CHOICES = {
    "shared": "All that the recordings share",
    "own": "The one chosen in Import ECG",
    "named": "These:",
}


class OWHeartbeats(FeaturesWidget):
    name = "Heartbeats"
    description = "Cut ECG recordings into beats, as curves for the functional learners."
    icon = "icons/Heartbeats.svg"
    priority = 140
    keywords = "heartbeats, ecg, beat, median, qrs, twelve leads, curves, arrhythmia"

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table, default=True)
        unusable = Output("Unusable", Table)

    settings_version = 2
    params: dict = Setting({}, schema_only=True)
    lead_choice: str = Setting("shared", schema_only=True)
    leads: list[str] = Setting([], schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.params = dict(self.params)
        self.form = ParameterForm(BeatCutter, self.params, self.update_output)
        self.lead_combo = QComboBox()
        for choice, label in LEAD_CHOICES.items():
            self.lead_combo.addItem(label, choice)
        self.lead_combo.activated.connect(lambda: self.choose_leads(self.lead_combo.currentData()))
        self.leads_edit = QLineEdit(", ".join(self.leads), placeholderText="Such as: II, V1")
        self.leads_edit.editingFinished.connect(lambda: self.set_leads(self.leads_edit.text()))
        self.form.form.insertRow(1, "Leads:", self.lead_combo)
        self.form.form.insertRow(2, "", self.leads_edit)
        gui.vBox(self.controlArea, "Beats").layout().addWidget(self.form)
        self.summary_label = text_label(gui.vBox(self.controlArea, "Result"))
        self.controlArea.layout().addWidget(self.reasons, stretch=100)
        gui.rubber(self.controlArea)
        self.update_output()

    @classmethod
    def migrate_settings(cls, settings: dict, version: int) -> None:
        if version >= 2:
            return
        if "leads" in settings:  # a workflow keeps its lead and its kind of median
            settings["lead_choice"] = "named" if settings["leads"] else "own"
            settings["params"] = {**settings.get("params", {}), "together": False}
            settings["any_recorders"] = True
        elif version == 1:  # the defaults that Orange remembered
            settings.pop("params", None)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self.update_output()

    def choose_leads(self, choice: str) -> None:
        self.lead_choice = choice
        self.update_output()

    def set_leads(self, text: str) -> None:
        leads = list(dict.fromkeys(filter(None, map(str.strip, re.split("[,;]", text)))))
        self.leads_edit.setText(", ".join(leads))
        if leads != self.leads:
            self.leads = leads
            self.choose_leads("named")

    def update_output(self) -> None:
        self.lead_combo.setCurrentIndex(self.lead_combo.findData(self.lead_choice))
        self.leads_edit.setEnabled(self.lead_choice == "named")
        cutter = BeatCutter(**self.params)
        for name in OF_EVERY_BEAT:
            self.form.controls[name].setEnabled(cutter.rows == "every")
        if cutter.rows != "every":
            cutter = replace(cutter, **{name: getattr(BeatCutter, name) for name in OF_EVERY_BEAT})
        for name, seconds in zip(("before", "after"), cutter.extent, strict=True):
            with QSignalBlocker(self.form.controls[name].spin):  # it shows the automatic value
                self.form.controls[name].spin.setValue(seconds)
        if self.data:
            leads = {"shared": None, "own": (), "named": tuple(self.leads)}[self.lead_choice]
            self.compute(heartbeat_tables, self.data, cutter, leads)
        else:
            self.cancel()
            self.on_done(None)

    def on_done(self, result: Derived | None) -> None:
        data, unusable = result or (None, None)
        self.show_rows(data, unusable)
        self.summary_label.setText(_summary(data) if data else "No curves")
        self.Outputs.data.send(data)
        self.Outputs.unusable.send(unusable)

    def send_report(self) -> None:
        named = self.lead_choice == "named" and self.leads_edit.text()
        rows = zip(self.form.controls.values(), self.form.report_rows(), strict=True)
        enabled = [row for control, row in rows if control.isEnabled()]
        self.report_items([("Leads", named or LEAD_CHOICES[self.lead_choice]), *enabled])
        self.report_paragraph("Result", self.summary_label.text().replace("\n", ". "))
        self.report_reasons()


def _summary(data: Table) -> str:
    leads = Layout.of(data.domain).channels
    return (
        f"Curves: {len(data):,}\nLeads: {listed(leads, 12) or 'one'}\n"
        f"Class: {listed(data.domain.class_vars) or 'none'}"
    )
