from collections import Counter
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QComboBox, QDoubleSpinBox, QFileDialog, QFormLayout, QMenu
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg, Output, OWWidget

from ..adapters.ecg.reading import file_cache
from ..adapters.ecg.tables import cohort_table, numbers, target_matrix, texts
from ..adapters.tables import listed
from ..core.ecg import columns as names
from ..core.ecg.cohort import EcgCohort, read_cohort
from ..core.ecg.people import NOT_IN_SHEET
from ..core.ecg.selection import OTHER, Labeller, Selection
from ..core.ecg.statements import LEVELS
from ..core.files.curves import Reading
from ..core.files.diagnoses import SheetColumns
from ..core.files.ecg_folder import SIMULATED
from ..core.files.record_column import Undecided
from ..core.files.recordings.reader import SUFFIXES, TABLE_SUFFIXES
from ..core.files.tables.dialect import Dialect
from ..core.inputs import Progress
from ..core.signals.beats import RATES
from .shared.controls import AUTOMATIC, text_label
from .shared.diagnosis_list import DiagnosisList
from .shared.paths import resolved_path, stored_path
from .shared.reading import ReadingForm
from .shared.recording_cells import RecordingCells, look_at
from .shared.recordings import SEVERAL_ROWS, RecordingsWidget, has_folds
from .shared.sheet_columns import SheetColumnsForm

SAMPLES = {
    "twelve leads": "A simulated twelve-lead cohort (no real patients)",
    "new twelve leads": "Simulated new twelve-lead recordings",
    "cohort": "A simulated cohort of rhythms (no real patients)",
    "new": "Simulated new recordings of rhythms",
}
UNITS = {"": "From the files", "V": "V", "mV": "mV", "uV": "µV", "counts": "Counts"}


class Imported(NamedTuple):
    cohort: EcgCohort
    table: Table | None = None
    counts: Sequence[tuple[str, int]] = ()  # of each diagnosis, the commonest first
    shown: Path | None = None  # the text recording whose `cells` are on show
    cells: Reading = Reading()
    sheet_cells: Reading = Reading()


def read(
    arguments: dict[str, Any], selection: Selection, shown: Path | None, progress: Progress
) -> Imported:
    cohort = read_cohort(**arguments, progress=progress, cache=file_cache())
    shown = shown if shown in cohort.tables else next(iter(cohort.tables), None)
    return select(cohort, selection, progress)._replace(
        shown=shown,
        cells=look_at(shown, arguments["options"].get("marks", {}), progress),
        sheet_cells=look_at(cohort.sheet.path, asdict(arguments["dialect"]), progress),
    )


def select(cohort: EcgCohort, selection: Selection, progress: Progress) -> Imported:
    counts = Labeller(selection, cohort.statements).counts(cohort.records)
    return Imported(cohort, cohort_table(cohort, selection) or None, counts.most_common())


class OWImportECG(RecordingsWidget):
    name = "Import ECG"
    description = "Open a folder of ECG recordings and join them with a sheet of diagnoses."
    icon = "icons/ImportECG.svg"
    priority = 110
    keywords = "import ecg, ekg, electrocardiogram, holter, wfdb, edf, dicom, rr, ptb-xl, diagnoses"
    want_main_area = True

    class Outputs:
        data = Output("Data", Table)

    class Error(RecordingsWidget.Error):
        no_recordings = Msg("No ECG could be read here. {}")
        none_ticked = Msg("No recording has a ticked diagnosis. Tick some under Diagnoses.")

    class Warning(RecordingsWidget.Warning):
        skipped = Msg("Files skipped: {:,}. The reasons are under Left Out.")
        unmatched = Msg("Unmatched ids: {:,}. The reasons are under Left Out.")
        notes = Msg("{}")

    class Information(OWWidget.Information):
        no_patients = Msg("No column names the patients, so each recording is another patient.")
        several_rows = Msg(SEVERAL_ROWS.format("patients"))

    paths: list = Setting([], schema_only=True)
    sample: str = Setting("cohort", schema_only=True)  # opened while there are no paths
    diagnoses: str | dict = Setting("", schema_only=True)  # "": the sheet among the recordings
    lead: str = Setting("", schema_only=True)
    rate: float = Setting(0.0, schema_only=True)
    unit: str = Setting("", schema_only=True)
    counts_a_millivolt: float = Setting(200.0, schema_only=True)
    marks: dict[str, Any] = Setting({}, schema_only=True)
    columns: dict[str, Any] = Setting({}, schema_only=True)
    sheet_dialect: dict[str, Any] = Setting({}, schema_only=True)
    level: str = Setting(Selection.level, schema_only=True)
    unticked: list[str] = Setting([], schema_only=True)
    renamed: dict[str, str] = Setting({}, schema_only=True)
    keep_others: bool = Setting(False, schema_only=True)

    def __init__(self) -> None:
        super().__init__("File or id")
        # Absolute, so that they survive saving the workflow in another folder.
        self.chosen = [resolved_path(self, path) for path in self.paths]
        self.sheet = resolved_path(self, self.diagnoses) if self.diagnoses else None
        self.cohort: EcgCohort | None = None
        self.counts: Sequence[tuple[str, int]] = ()
        self.summary: list[tuple[str, str]] = []
        self._add_recordings_box()
        self._add_sheet_box()
        gui.rubber(self.controlArea)
        self.summary_label = text_label(gui.vBox(self.mainArea, "Found"))
        self.tabs = gui.tabWidget(self.mainArea)
        self._add_diagnoses_tab()
        self.reasons.setMinimumSize(0, 0)
        gui.createTabPage(self.tabs, "Left Out").layout().addWidget(self.reasons)
        self.cells = RecordingCells(self.marks, self.reload)
        self.tabs.addTab(self.cells, "Cells")
        self._add_format_tab()
        self.tabs.setMinimumWidth(420)
        self.reload()

    def sizeHint(self) -> QSize:
        return QSize(880, 600)

    def _add_recordings_box(self) -> None:
        box = gui.vBox(self.controlArea, "Recordings")
        self.source_label = text_label(box)
        row = gui.hBox(box)
        gui.button(row, self, "Folder...", self.browse_folder, autoDefault=False)
        gui.button(row, self, "Files...", self.browse_files, autoDefault=False)
        row = gui.hBox(box)
        samples = QMenu(self)
        for sample, title in SAMPLES.items():
            samples.addAction(title, partial(self.open_sample, sample))
        gui.button(row, self, "Simulated", autoDefault=False).setMenu(samples)
        gui.button(row, self, "Reload", self.reload, autoDefault=False)
        form = QFormLayout()
        box.layout().addLayout(form)
        # Editable, as files with no channel named like an ECG lead add nothing to its list.
        self.lead_combo = QComboBox(editable=True)
        self.lead_combo.setToolTip(
            "For work on one lead. Automatic: II, or else the first ECG lead. Or type a name."
        )
        self.lead_combo.textActivated.connect(self.set_lead)
        form.addRow("Lead:", self.lead_combo)
        self.rate_spin = QDoubleSpinBox(maximum=RATES[1], suffix=" Hz", keyboardTracking=False)
        self.rate_spin.setSpecialValueText("From the files")
        self.rate_spin.setToolTip("Needed only for text files that do not tell theirs.")
        self.rate_spin.setValue(self.rate)
        self.rate_spin.valueChanged.connect(self.set_rate)
        form.addRow("Sampling rate:", self.rate_spin)
        self.unit_combo = QComboBox()
        self.unit_combo.addItems(list(UNITS.values()))
        self.unit_combo.setCurrentText(UNITS[self.unit])
        self.unit_combo.currentIndexChanged.connect(lambda index: self.set_unit([*UNITS][index]))
        form.addRow("Unit:", self.unit_combo)
        self.counts_spin = QDoubleSpinBox(minimum=0.01, maximum=1e9, suffix=" a mV")
        self.counts_spin.setKeyboardTracking(False)
        self.counts_spin.setValue(self.counts_a_millivolt)
        self.counts_spin.setVisible(self.unit == "counts")
        self.counts_spin.valueChanged.connect(lambda: self.set_unit(self.unit))
        form.addRow("", self.counts_spin)

    def _add_sheet_box(self) -> None:
        box = gui.vBox(self.controlArea, "Sheet of diagnoses")
        self.sheet_label = text_label(box)
        row = gui.hBox(box)
        gui.button(row, self, "Sheet...", self.browse_sheet, autoDefault=False)
        gui.button(row, self, "Find in Folder", lambda: self.open_sheet(None), autoDefault=False)
        self.columns_form = SheetColumnsForm(self.columns, self.reload)
        box.layout().addWidget(self.columns_form)

    def _add_diagnoses_tab(self) -> None:
        page = gui.createTabPage(self.tabs, "Diagnoses")
        self.level_box = gui.hBox(page)
        options = {"items": list(LEVELS), "sendSelectedValue": True, "callback": self.reselect}
        gui.widgetLabel(self.level_box, "Group the statements into:")
        self.level_combo = gui.comboBox(self.level_box, self, "level", **options)
        self.diagnosis_list = DiagnosisList(self.unticked, self.renamed, self.reselect)
        page.layout().addWidget(self.diagnosis_list)
        text = f'Keep recordings with only unticked diseases, as "{OTHER}"'
        gui.checkBox(page, self, "keep_others", text, callback=self.reselect)

    def _add_format_tab(self) -> None:
        page = gui.createTabPage(self.tabs, "Format")
        self.sheet_format = ReadingForm(self.sheet_dialect, self.reload)
        gui.vBox(page, "Sheet of diagnoses").layout().addWidget(self.sheet_format)
        self.text_format = ReadingForm(self.marks, self.reload)
        gui.vBox(page, "Text recordings").layout().addWidget(self.text_format)
        gui.rubber(page)

    def browse_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Recordings", self._start()):
            self.open_paths([Path(folder)])

    def browse_files(self) -> None:
        files, _ = QFileDialog.getOpenFileNames(self, "Recordings", self._start(), _only(SUFFIXES))
        if files:
            self.open_paths([Path(file) for file in files])

    def browse_sheet(self) -> None:
        file, _ = QFileDialog.getOpenFileName(
            self, "Diagnoses", self._start(), _only(TABLE_SUFFIXES)
        )
        if file:
            self.open_sheet(Path(file))

    def _start(self) -> str:
        return str(self.chosen[0].parent if self.chosen else Path.home())

    def open_sample(self, sample: str) -> None:
        self.sample = sample
        self.open_paths([])

    def open_paths(self, paths: list[Path]) -> None:
        """Folders or files; none for the simulated recordings."""
        self.chosen = paths
        self.marks.clear()
        self.unit = ""
        self.unit_combo.blockSignals(True)
        self.unit_combo.setCurrentIndex(0)
        self.unit_combo.blockSignals(False)
        # Another folder's sheet could give its diagnoses to recordings with the same ids.
        self.open_sheet(None)

    def open_sheet(self, sheet: Path | None) -> None:
        self.sheet = sheet
        for choices in (self.columns, self.sheet_dialect, self.unticked, self.renamed):
            choices.clear()
        self._store_paths()
        self.reload()

    def set_lead(self, lead: str) -> None:
        self.lead = "" if lead == AUTOMATIC else lead.strip()
        self.reload()

    def set_rate(self, rate: float) -> None:
        self.rate = rate
        self.reload()

    def set_unit(self, unit: str) -> None:
        self.unit, self.counts_a_millivolt = unit, self.counts_spin.value()
        self.reload()

    def workflowEnvChanged(self, key: str, value: object, oldvalue: object) -> None:
        self._store_paths()

    def _store_paths(self) -> None:
        self.paths = [stored_path(self, path) for path in self.chosen]
        self.diagnoses = stored_path(self, self.sheet) if self.sheet else ""

    def _selection(self) -> Selection:
        return Selection(self.level, list(self.unticked), dict(self.renamed), self.keep_others)

    def reload(self) -> None:
        sample = self.sample if self.sample in SAMPLES else "cohort"
        self.source_label.setText(listed([path.name for path in self.chosen]) or SAMPLES[sample])
        self.summary_label.setText("Reading...")
        self.counts_spin.setVisible(self.unit == "counts")
        self.cohort = None
        unit = self.counts_a_millivolt if self.unit == "counts" else self.unit
        options = {"unit": unit, "marks": deepcopy(self.marks)}
        arguments = {
            "paths": self.chosen or [SIMULATED[sample]],
            "sheet": self.sheet,
            "lead": self.lead or None,
            "rate": self.rate or None,
            "columns": SheetColumns(**self.columns),
            "dialect": Dialect(**self.sheet_dialect),
            "options": {name: value for name, value in options.items() if value},
        }
        self.compute(read, arguments, self._selection(), self.cells.shown)

    def reselect(self) -> None:
        """Other diagnoses need no second reading of the files."""
        if self.cohort is None:
            self.reload()
        else:
            self.compute(select, self.cohort, self._selection())

    def on_exception(self, ex: BaseException) -> None:
        super().on_exception(ex)
        if isinstance(ex, Undecided):
            self.sheet_label.setText(ex.sheet.name)
            self.columns_form.show_columns(ex.sheet.columns, SheetColumns())

    def on_done(self, result: Imported | None) -> None:
        imported = result or Imported(EcgCohort())
        cohort, table, counts = imported[:3]
        if cohort is not self.cohort:
            self._show_files(cohort)
            self.cells.show_file(cohort.tables, imported.shown, imported.cells)
            self.text_format.show_file(imported.cells.table)
            self.text_format.parentWidget().setVisible(bool(cohort.tables))
            self.sheet_format.show_file(imported.sheet_cells.table)
        if counts != self.counts or cohort is not self.cohort:
            meanings = cohort.statements.meanings if cohort.statements else {}
            self.diagnosis_list.show_diagnoses(counts, meanings)
        self.cohort, self.counts = cohort if result else None, counts

        self.reasons.show_rows(cohort.skipped + cohort.unmatched)
        has_text = cohort.tables or cohort.sheet.path or not cohort.files
        for tab, is_needed in enumerate([True, self.reasons.rows, cohort.tables, has_text]):
            self.tabs.setTabVisible(tab, bool(is_needed))
        if cohort.tables and not cohort.files:
            self.tabs.setCurrentWidget(self.cells)
        cause = cohort.skipped[0][1] if cohort.skipped else "Choose a folder with recordings."
        self.Error.no_recordings(cause, shown=bool(result) and not cohort.files)
        self.Error.none_ticked(shown=bool(cohort.files) and table is None)
        self.Warning.skipped(len(cohort.skipped), shown=bool(table and cohort.skipped))
        self.Warning.unmatched(len(cohort.unmatched), shown=bool(table and cohort.unmatched))
        self.Warning.notes(" ".join(cohort.notes), shown=bool(cohort.notes))
        self.Information.no_patients(shown=bool(table and counts) and not cohort.patients_from)
        self.Information.several_rows(shown=has_folds(table))
        self.summary = _summary(cohort, table) if table else []
        lines = [f"{label}: {text}" for label, text in self.summary]
        self.summary_label.setText("\n".join(lines) or "No recordings")
        if table is not None and len(self.chosen) == 1:
            table.name = self.chosen[0].name
        self.Outputs.data.send(table)

    def _show_files(self, cohort: EcgCohort) -> None:
        self.lead_combo.clear()
        leads = list(dict.fromkeys([AUTOMATIC, *cohort.channels[:200], self.lead or AUTOMATIC]))
        self.lead_combo.addItems(leads)
        self.lead_combo.setCurrentIndex(leads.index(self.lead or AUTOMATIC))
        sheet = cohort.sheet
        if self.sheet or not sheet.name:
            self.sheet_label.setText(self.sheet.name if self.sheet else "No sheet")
        else:
            self.sheet_label.setText(f"{sheet.name} (found with the recordings)")
        taken = sheet.taken._replace(patient=cohort.patients_from)
        self.columns_form.show_columns(sheet.columns, taken)
        self.level_box.setVisible(cohort.statements is not None)

    def send_report(self) -> None:
        sources = [("From", self.source_label.text()), ("Sheet", self.sheet_label.text())]
        if self.cohort and self.cohort.statements:
            sources.append(("Statements grouped into", self.level))
        self.report_items(sources + self.summary)
        rows = [
            [
                name,
                f"{count:,}",
                "left out" if name in self.unticked else self.renamed.get(name, name),
            ]
            for name, count in self.counts
        ]
        if rows:
            self.report_table([["Diagnosis", "Recordings", "Used as"], *rows], header_rows=1)
        self.report_reasons()


def _only(suffixes: tuple[str, ...]) -> str:
    return f"Readable files ({' '.join('*' + suffix for suffix in suffixes)});;All files (*)"


def _span(values: np.ndarray, text: Callable[[float], str]) -> str:
    return " to ".join(dict.fromkeys(map(text, (np.nanmin(values), np.nanmax(values)))))


def _length(seconds: float) -> str:
    size, unit = (3600, "h") if seconds >= 7200 else (60, "min") if seconds >= 120 else (1, "s")
    return f"{seconds / size:.3g} {unit}"


def _summary(cohort: EcgCohort, table: Table) -> list[tuple[str, str]]:
    patients = f"{len(set(texts(table, names.PATIENT))):,}"
    if source := cohort.patients_from:
        patients += f", by {source.strip('()')}" if source in NOT_IN_SHEET else f", by '{source}'"
    else:
        patients += ", as each recording was taken as another patient"
    if cohort.copies:
        patients += f". Copies of a recording are one patient ({cohort.copies:,} found)"
    leads = Counter(texts(table, names.LEADS)).most_common()
    rows = [
        ("Recordings", f"{len(table):,}, of {_span(numbers(table, names.DURATION), _length)}"),
        ("Patients", patients),
        ("Leads", (leads[0][0] or "none, only RR intervals") + (" in most" if leads[1:] else "")),
    ]
    if np.isfinite(rates := numbers(table, names.RATE)).any():
        rows.append(("Sampling rate", _span(rates, "{:.5g} Hz".format)))
    if np.isfinite(ages := numbers(table, names.AGE)).any():
        rows.append(("Age", _span(ages, "{:.0f}".format)))
    if sexes := Counter(filter(None, texts(table, names.SEX))):
        rows.append(("Sex", ", ".join(f"{count:,} {sex}" for sex, count in sorted(sexes.items()))))
    unknown = np.isnan(target_matrix(table)).all(axis=1).sum()
    if table.domain.class_vars and unknown:
        rows.append(("Without a diagnosis", f"{unknown:,}"))
    if unticked := len(cohort.files) - len(table):
        rows.append(("Left out for their unticked diagnoses", f"{unticked:,}"))
    return rows
