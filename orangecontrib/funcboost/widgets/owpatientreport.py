from collections.abc import Sequence
from pathlib import Path

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QFileDialog
from Orange.base import Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..adapters.report.page import PatientPage
from ..adapters.report.results import PatientReports
from ..adapters.tables import listed
from ..core.inputs import Progress
from .plots.drawing import CENTER, FAINT, Drawing, DrawingView
from .report.page import PAGE, draw_page, page_count, save_pdf
from .shared.background import BackgroundWidget
from .shared.choice import NameChoice
from .shared.record_list import RecordList

NO_INPUT = "Connect a model, and new recordings or curves."


def _save(
    path: Path, reports: PatientReports, subjects: Sequence[int], disease: str, progress: Progress
) -> Path:
    save_pdf(path, reports, subjects, disease, progress)
    return path


class OWPatientReport(BackgroundWidget):
    name = "Patient Report"
    description = "A page for each new recording or curve: its results, and the evidence on it."
    icon = "icons/PatientReport.svg"
    priority = 170
    keywords = "patient, diagnosis, probability, explain, ECG, print, PDF, predictions, episodes"
    graph_name = "shown_scene"
    settings_version = 2

    class Inputs:
        data = Input("Data", Table)
        model = Input("Model", Model)

    class Outputs:
        probabilities = Output("Probabilities", Table)

    class Warning(BackgroundWidget.Warning):
        unusable = Msg("No result for {}. The page of each says why.")

    class Information(OWWidget.Information):
        saved = Msg("Saved {}.")

    # A place in the list: a name would put a patient's id into the saved workflow.
    current = Setting(0, schema_only=True)
    disease = Setting("", schema_only=True)

    @classmethod
    def migrate_settings(cls, settings: dict, version: int) -> None:
        settings.setdefault("disease", "")

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.model: Model | None = None
        self.reports: PatientReports | None = None
        self.page: PatientPage | None = None

        self.list = RecordList()
        self.list.chosen.connect(self._subject_chosen)
        self.list.setMaximumWidth(220)
        gui.vBox(self.controlArea, "Recordings or Curves").layout().addWidget(self.list)
        self.disease_choice = NameChoice(self._disease_chosen)
        gui.vBox(self.controlArea, "Show Evidence On").layout().addWidget(self.disease_choice)
        self.save_box = gui.hBox(self.controlArea, "Save as PDF")
        gui.button(self.save_box, self, "This One...", self._save_one, autoDefault=False)
        gui.button(self.save_box, self, "All...", self._save_all, autoDefault=False)
        self.view = DrawingView(self)
        # A bar that came and went would change the zoom, and so the need for it.
        self.view.setVerticalScrollBarPolicy(Qt.ScrollBarAlwaysOn)
        self.mainArea.layout().addWidget(self.view)
        self._show_reports(None, NO_INPUT)

    def sizeHint(self) -> QSize:
        return QSize(1280, 760)

    @property
    def shown_scene(self) -> object:
        return self.view.scene()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.model = model

    def handleNewSignals(self) -> None:
        self.cancel()
        self.Information.saved.clear()
        self._show_reports(None, "Working...")
        if self.data and self.model is not None:
            self.compute(PatientReports, self.model, self.data)
        else:
            self.on_done(None)

    def on_done(self, result: PatientReports | PatientPage | Path | None) -> None:
        """Three kinds of work end here: predicting, preparing a page, and saving."""
        if self.reports is None:
            assert result is None or isinstance(result, PatientReports)
            self.Outputs.probabilities.send(result and result.table())
            self._show_reports(result, "" if self.data and self.model else NO_INPUT)
        elif isinstance(result, PatientPage):
            self._show_page(result)
        else:
            if isinstance(result, Path):
                self.Information.saved(result.name)
            self.list.setEnabled(True)
            self.disease_choice.setEnabled(True)
            self._show_page(self.page)

    def _show_reports(self, reports: PatientReports | None, placeholder: str) -> None:
        self.reports = reports
        self._show_page(None, placeholder)
        subjects = reports.subjects if reports else []
        diseases = [reports.model.diagnoses[each] for each in reports.diseases] if reports else []
        self.disease_choice.offer(
            "The main result", diseases, self.disease if self.disease in diseases else ""
        )
        withheld = [each.name for each in subjects if each.withheld]
        self.Warning.unusable(listed(withheld), shown=bool(withheld))
        self.list.setEnabled(True)
        self.disease_choice.setEnabled(True)
        self.list.show_titles(_titles(reports) if reports else [], self.current)

    def _subject_chosen(self, index: int) -> None:
        self.current = index
        self._prepare_page()

    def _disease_chosen(self, name: str) -> None:
        self.disease, page = name, self.page
        if page is None:
            self._prepare_page()
        else:
            self.compute(lambda progress: page.about(name))

    def _prepare_page(self) -> None:
        if self.reports:
            self._show_page(None)  # another patient's page must not stand under this one's name
            self.compute(PatientPage.of, self.reports, self.current, self.disease)

    def _show_page(self, page: PatientPage | None, placeholder: str = "") -> None:
        self.page, count = page, page_count(page) if page else 1
        self.save_box.setEnabled(page is not None)

        def draw(drawing: Drawing) -> None:
            if page is None:
                drawing.text(PAGE, placeholder, 4.5, FAINT, align=CENTER)
                return
            for number in range(count):
                draw_page(drawing, page, number)
                drawing.painter.translate(0, PAGE.height())

        self.view.show_drawing(PAGE.adjusted(0, 0, 0, (count - 1) * PAGE.height()), draw)

    def _save_one(self) -> None:
        self._ask_and_save([self.current])

    def _save_all(self) -> None:
        self._ask_and_save(range(len(self.list.titles)))

    def _ask_and_save(self, subjects: Sequence[int]) -> None:
        folder = self.workflowEnv().get("basedir") or Path.home()
        dialog = QFileDialog(self, "Save as PDF", str(Path(folder, "report.pdf")), "PDF (*.pdf)")
        dialog.setAcceptMode(QFileDialog.AcceptSave)
        dialog.setDefaultSuffix("pdf")
        if dialog.exec():
            self.save(Path(dialog.selectedFiles()[0]), subjects)

    def save(self, path: Path, subjects: Sequence[int]) -> None:
        self.Information.saved.clear()
        for control in (self.list, self.disease_choice, self.save_box):  # they would cancel it
            control.setEnabled(False)
        self.compute(_save, path, self.reports, subjects, self.disease)

    def send_report(self) -> None:
        if self.page:
            self.report_raw(self.view.as_html())


def _titles(reports: PatientReports) -> list[str]:
    titles = []
    for index, subject in enumerate(reports.subjects):
        found = "no result" if subject.withheld else reports.positive_for(index)
        titles.append(f"{subject.name}: {found}" if found else subject.name)
    return titles
