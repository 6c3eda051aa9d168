from AnyQt.QtCore import QItemSelectionModel, QModelIndex, QSize, QStringListModel
from AnyQt.QtWidgets import QListView, QTextBrowser
from Orange.base import Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..adapters.diagnosis.patient_report import PatientReports
from ..adapters.tables import listed
from .shared.background import BackgroundWidget
from .shared.patient_page import patient_page


class OWPatientReport(BackgroundWidget):
    name = "Patient Report"
    description = "For a new recording: each disease's probability, the reasons, and the quality."
    icon = "icons/PatientReport.svg"
    priority = 170
    keywords = "patient, diagnosis, probability, explain, ECG, print, predictions"

    class Inputs:
        data = Input("Data", Table)
        model = Input("Model", Model)

    class Outputs:
        probabilities = Output("Probabilities", Table)

    class Warning(BackgroundWidget.Warning):
        unusable = Msg("No result for unusable recordings: {}.")

    # A place in the list: a name would put a patient's id into the saved workflow.
    current = Setting(0, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.model: Model | None = None
        self.reports: PatientReports | None = None

        self.names = QStringListModel(self)
        self.list = QListView(editTriggers=QListView.NoEditTriggers, uniformItemSizes=True)
        self.list.setModel(self.names)
        self.list.setLayoutMode(QListView.Batched)
        self.list.setMaximumWidth(220)
        self.list.selectionModel().currentChanged.connect(self._recording_chosen)
        gui.vBox(self.controlArea, "Recordings").layout().addWidget(self.list)
        self.page = QTextBrowser(openLinks=False)
        self.page.document().setDocumentMargin(12)
        self.mainArea.layout().addWidget(self.page)
        self.on_done(None)

    def sizeHint(self) -> QSize:
        return QSize(790, 560)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.model = model

    def handleNewSignals(self) -> None:
        self.cancel()
        if self.data and self.model is not None:
            self._show(None, "Reading the recordings...")
            self.compute(PatientReports, self.model, self.data)
        else:
            self.on_done(None)

    def on_done(self, reports: PatientReports | None) -> None:
        self._show(reports, "Connect a model and new recordings.")
        self.Outputs.probabilities.send(reports and reports.table())

    def _show(self, reports: PatientReports | None, placeholder: str) -> None:
        self.reports = reports
        recordings = reports.recordings if reports else []
        self.names.setStringList(
            [each.name + ("" if len(each.rows) else " (unusable)") for each in recordings]
        )
        self.page.setPlainText(placeholder)
        unusable = [each.name for each in recordings if not len(each.rows)]
        self.Warning.unusable(listed(unusable), shown=bool(unusable))
        if recordings:
            index = self.names.index(self.current if self.current < len(recordings) else 0)
            self.list.selectionModel().setCurrentIndex(index, QItemSelectionModel.ClearAndSelect)

    def _recording_chosen(self, index: QModelIndex) -> None:
        if self.reports and index.isValid():
            self.current = index.row()
            self.page.setHtml(patient_page(self.reports, self.current))

    def send_report(self) -> None:
        if self.reports:
            self.report_items([("Model", getattr(self.reports.model, "name", None))])
            self.report_raw(patient_page(self.reports, self.current))
