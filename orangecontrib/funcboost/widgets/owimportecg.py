from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from AnyQt.QtWidgets import QComboBox, QDoubleSpinBox, QFileDialog, QFormLayout
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg, Output

from ..adapters.ecg.tables import cohort_table, diagnoses, numbers, read_cohort, texts
from ..adapters.tables import listed
from ..core.ecg import columns as names
from ..core.ecg.cohort import Cohort
from ..core.files.ecg_folder import SIMULATED
from ..core.files.recordings.reader import SUFFIXES, TABLE_SUFFIXES
from ..core.inputs import Progress
from ..core.signals.beats import RATES
from .shared.controls import AUTOMATIC, text_label
from .shared.paths import resolved_path, stored_path
from .shared.recordings import RecordingsWidget

SAMPLES = {"cohort": "A simulated cohort (no real patients)", "new": "Simulated new recordings"}


def load(
    paths: list[Path], sheet: Path | None, lead: str, rate: float, progress: Progress
) -> tuple[Cohort, Table]:
    cohort = read_cohort(paths, sheet, lead or None, rate or None, progress)
    table = cohort_table(cohort)
    table.name = paths[0].name if len(paths) == 1 else "recordings"
    return cohort, table


class OWImportECG(RecordingsWidget):
    name = "Import ECG"
    description = "Open a folder of ECG recordings and join them with a sheet of diagnoses."
    icon = "icons/ImportECG.svg"
    priority = 110
    keywords = "import ecg, ekg, electrocardiogram, holter, wfdb, edf, dicom, rr, diagnoses"

    class Outputs:
        data = Output("Data", Table)

    class Error(RecordingsWidget.Error):
        no_recordings = Msg("No ECG could be read here. {}")

    class Warning(RecordingsWidget.Warning):
        skipped = Msg("Files skipped: {}. The widget lists them with the reasons.")
        unmatched = Msg("Unmatched ids: {}. The widget lists them with the reasons.")
        notes = Msg("{}")

    paths: list[str] = Setting([], schema_only=True)
    sample: str = Setting("cohort", schema_only=True)  # opened while there are no paths
    diagnoses: str = Setting("", schema_only=True)  # "": the sheet among the recordings
    lead: str = Setting("", schema_only=True)
    rate: float = Setting(0.0, schema_only=True)

    def __init__(self) -> None:
        super().__init__("File or id")
        # Absolute, so that they survive saving the workflow in another folder.
        self.chosen = [resolved_path(self, path) for path in self.paths]
        self.sheet = resolved_path(self, self.diagnoses) if self.diagnoses else None
        self.summary: list[tuple[str, str]] = []

        box = gui.vBox(self.controlArea, "Recordings")
        self.source_label = text_label(box)
        row = gui.hBox(box)
        gui.button(row, self, "Folder...", self.browse_folder, autoDefault=False)
        gui.button(row, self, "Files...", self.browse_files, autoDefault=False)
        gui.button(row, self, "Simulated", lambda: self.open_paths([]), autoDefault=False)
        gui.button(row, self, "Reload", self.reload, autoDefault=False)
        form = QFormLayout()
        box.layout().addLayout(form)
        # Editable, as files with no channel named like an ECG lead add nothing to its list.
        self.lead_combo = QComboBox(editable=True)
        self.lead_combo.setToolTip("Automatic: II, or else the first ECG lead. Or type a name.")
        self.lead_combo.textActivated.connect(self.set_lead)
        form.addRow("Lead:", self.lead_combo)
        self.rate_spin = QDoubleSpinBox(maximum=RATES[1], suffix=" Hz", keyboardTracking=False)
        self.rate_spin.setSpecialValueText("From the files")
        self.rate_spin.setToolTip("Needed only for text traces that have no time column.")
        self.rate_spin.setValue(self.rate)
        self.rate_spin.valueChanged.connect(self.set_rate)
        form.addRow("Sampling rate:", self.rate_spin)

        box = gui.vBox(self.controlArea, "Diagnoses")
        self.sheet_label = text_label(box)
        row = gui.hBox(box)
        gui.button(row, self, "Sheet...", self.browse_sheet, autoDefault=False)
        gui.button(row, self, "Find in Folder", lambda: self.open_sheet(None), autoDefault=False)

        self.summary_label = text_label(gui.vBox(self.controlArea, "Found"))
        self.controlArea.layout().addWidget(self.reasons, stretch=100)
        gui.rubber(self.controlArea)
        self.reload()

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

    def open_paths(self, paths: list[Path]) -> None:
        """Folders or files; none for the simulated recordings."""
        self.chosen = paths
        # Another folder's sheet could give its diagnoses to recordings with the same ids.
        self.open_sheet(None)

    def open_sheet(self, sheet: Path | None) -> None:
        self.sheet = sheet
        self._store_paths()
        self.reload()

    def set_lead(self, lead: str) -> None:
        self.lead = "" if lead == AUTOMATIC else lead.strip()
        self.reload()

    def set_rate(self, rate: float) -> None:
        self.rate = rate
        self.reload()

    def workflowEnvChanged(self, key: str, value: object, oldvalue: object) -> None:
        self._store_paths()

    def _store_paths(self) -> None:
        self.paths = [stored_path(self, path) for path in self.chosen]
        self.diagnoses = stored_path(self, self.sheet) if self.sheet else ""

    def reload(self) -> None:
        sample = self.sample if self.sample in SAMPLES else "cohort"
        self.source_label.setText(listed([path.name for path in self.chosen]) or SAMPLES[sample])
        self.summary_label.setText("Reading...")
        self.compute(load, self.chosen or [SIMULATED[sample]], self.sheet, self.lead, self.rate)

    def on_done(self, result: tuple[Cohort, Table] | None) -> None:
        cohort, table = result or (Cohort([], [], self.sheet), None)
        table = table or None
        self.show_rows(table)
        self.reasons.show_rows(cohort.skipped + cohort.unmatched)
        cause = cohort.skipped[0][1] if cohort.skipped else "Choose a folder with recordings."
        self.Error.no_recordings(cause, shown=bool(result) and table is None)
        self.Warning.skipped(len(cohort.skipped), shown=bool(table and cohort.skipped))
        self.Warning.unmatched(len(cohort.unmatched), shown=bool(table and cohort.unmatched))
        self.Warning.notes(" ".join(cohort.notes), shown=bool(cohort.notes))

        self.lead_combo.clear()
        leads = list(dict.fromkeys([AUTOMATIC, *cohort.leads[:200], self.lead or AUTOMATIC]))
        self.lead_combo.addItems(leads)
        self.lead_combo.setCurrentIndex(leads.index(self.lead or AUTOMATIC))
        found = "" if self.sheet else " (found with the recordings)"
        self.sheet_label.setText(cohort.sheet.name + found if cohort.sheet else "No sheet")
        self.summary = _summary(table) if table else []
        lines = [f"{label}: {text}" for label, text in self.summary]
        self.summary_label.setText("\n".join(lines) or "No recordings")
        self.Outputs.data.send(table)

    def send_report(self) -> None:
        sources = [("From", self.source_label.text()), ("Sheet", self.sheet_label.text())]
        self.report_items(sources + self.summary)
        self.report_reasons()


def _only(suffixes: tuple[str, ...]) -> str:
    return f"Readable files ({' '.join('*' + suffix for suffix in suffixes)});;All files (*)"


def _span(values: np.ndarray, text: Callable[[float], str]) -> str:
    return " to ".join(dict.fromkeys(map(text, (np.nanmin(values), np.nanmax(values)))))


def _length(seconds: float) -> str:
    size, unit = (3600, "h") if seconds >= 7200 else (60, "min") if seconds >= 120 else (1, "s")
    return f"{seconds / size:.3g} {unit}"


def _summary(table: Table) -> list[tuple[str, str]]:
    patients = len(set(texts(table, names.PATIENT)))
    rows = [
        ("Recordings", f"{len(table):,} (patients: {patients:,})"),
        ("Length", _span(numbers(table, names.DURATION), _length)),
        ("Leads", listed(table.domain[names.LEAD].values)),
    ]
    if np.isfinite(rates := numbers(table, names.RATE)).any():
        rows.append(("Sampling rate", _span(rates, "{:.5g} Hz".format)))
    if counts := Counter(name for each in diagnoses(table) for name in each):
        rows.append(("Diagnoses", listed([f"{k} ({n:,})" for k, n in counts.most_common()], 20)))
    return rows
