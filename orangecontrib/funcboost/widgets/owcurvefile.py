from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QFileDialog, QFormLayout, QLabel, QTabWidget
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg, Output, OWWidget

from ..adapters.curves.files import curves_to_table
from ..adapters.curves.groups import CurveGroups
from ..adapters.patients import patient_ids
from ..adapters.tables import listed
from ..core.ecg.columns import FOLD
from ..core.files.curves import Curves, LayoutError, Reading, read_curves
from ..core.files.layouts.guess import LAYOUTS
from ..core.files.layouts.headings import ROLES
from ..core.files.layouts.several import TABLES
from ..core.files.samples import CREDITS, SAMPLES, read_sample, simulated_bridges
from ..core.inputs import Progress, part_of
from .plots.curves import CurvePlot
from .shared.background import BackgroundWidget
from .shared.cells import CellMarker
from .shared.choice import NameChoice
from .shared.controls import text_label
from .shared.paths import resolved_path, stored_path
from .shared.reading import ReadingForm
from .shared.recordings import SEVERAL_ROWS, has_folds
from .shared.report import plain

FILES = (
    "All files (*);;Text and Excel (*.csv *.tsv *.txt *.tab *.dat *.ts *.gz *.xlsx *.xlsm *.xls)"
)
NO_CLASS, NO_PATIENT = "(no class)", "(each curve is another)"
CLASSES, NUMBER = "Classes", "A number"
PREVIEW = 0.3  # of the curves that Curve Plot would draw; a band shows the range of all


@dataclass(frozen=True)
class Loaded:
    curves: Curves
    table: Table
    groups: CurveGroups
    patients: str  # what was taken for them, in words


def load(source: str, paths: list[Path], options: dict[str, Any], progress: Progress) -> Loaded:
    if source == "file":
        curves = read_curves(paths, progress=part_of(progress, 0, 0.9), **options)
    elif source == "bridges":
        curves = simulated_bridges(**options)
    else:
        curves = read_sample(source, **options)
    table = curves_to_table(curves, paths[0].stem if source == "file" else SAMPLES[source])
    groups = CurveGroups.of(table, progress=part_of(progress, 0.9, 1))
    return Loaded(curves, table, groups, _patients_text(table, curves.patient_column))


def _patients_text(table: Table, column: str | None) -> str:
    ids = patient_ids(table)
    unknown = len(table) if ids is None else list(ids).count(None)
    count = unknown + len(set(() if ids is None else ids) - {None})
    if not column:
        copies = f", but for {len(table) - count:,} exact copies" if count < len(table) else ""
        return f"no column groups the curves, so each was taken as another patient{copies}"
    return f"{count:,}, told by '{column}'" + (f" ({unknown:,} with no id)" if unknown else "")


class OWCurveFile(BackgroundWidget):
    name = "Curve File"
    description = "Read curves from a file or a folder, or take a sample."
    icon = "icons/CurveFile.svg"
    priority = 10
    keywords = "curves, spectra, time series, functional data, load, open, csv, excel, ucr"

    graph_name = "plot"

    class Outputs:
        data = Output("Data", Table)

    class Warning(BackgroundWidget.Warning):
        notes = Msg("{}")

    class Information(OWWidget.Information):
        several_rows = Msg(SEVERAL_ROWS.format("patients or samples"))

    settings_version = 3
    source = Setting("tecator", schema_only=True)
    paths: list = Setting([], schema_only=True)  # several for a file a channel
    options: dict[str, Any] = Setting({}, schema_only=True)  # those that the user overruled
    marks: dict[str, Any] = Setting({}, schema_only=True)  # on the file's cells
    class_column = Setting("", schema_only=True)  # "" for automatic, as in the next two
    target_kind = Setting("", schema_only=True)
    patient_column = Setting("", schema_only=True)
    bridges = Setting(200)
    seed = Setting(0)

    def __init__(self) -> None:
        super().__init__()
        self.files = [resolved_path(self, path) for path in self.paths]
        self.loaded: Loaded | None = None
        self.columns: list[str] = []
        self._add_source_box()
        self.form = ReadingForm(self.options, self.reload, LAYOUTS)
        self._add_tables_choice()
        self.form_box = gui.vBox(self.controlArea, "Read as")
        self.form_box.layout().addWidget(self.form)
        # The control area does not widen when the form appears.
        self.origin.setMinimumWidth(self.form.widest)
        self._add_columns_box()
        gui.rubber(self.controlArea)

        self.plot = CurvePlot()
        self.marker = CellMarker(self.marks, ROLES, self._marked)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.plot, "Curves")
        self.tabs.addTab(self.marker, "Cells")
        self.mainArea.layout().addWidget(self.tabs, stretch=1)
        self.channel_choice = NameChoice(lambda _: self._draw())
        self.tabs.setCornerWidget(self.channel_choice)
        self.about = text_label(self.mainArea)
        self.reload()

    @classmethod
    def migrate_settings(cls, settings: dict[str, Any], version: int) -> None:
        if version < 2 and settings.get("class_column"):  # numbers too were read as classes
            settings["target_kind"] = CLASSES
        if version < 3 and settings.get("paths"):  # later tables and sheets were never read
            settings["options"] = {**settings.get("options", {}), "tables": "first"}

    def sizeHint(self) -> QSize:
        return QSize(980, 600)

    def _add_tables_choice(self) -> None:
        self.tables_choice = NameChoice(lambda name: self.form.choose("tables", name or None))
        for choice, title in {"": "Automatic", **TABLES}.items():
            self.tables_choice.addItem(title, choice)
        self.tables_choice.setToolTip("What the tables or sheets after the first one are")
        before = max(label.sizeHint().width() for label in self.form.findChildren(QLabel))
        label = QLabel("Several tables:")
        self.form.form.insertRow(1, label, self.tables_choice)
        self.form.widest += max(label.sizeHint().width() - before, 0)

    def _add_columns_box(self) -> None:
        form = QFormLayout(fieldGrowthPolicy=QFormLayout.AllNonFixedFieldsGrow)
        self.columns_box = gui.widgetBox(self.controlArea, "Columns", orientation=form)
        self.class_choice = NameChoice(partial(self._chosen, "class_column"))
        self.kind_choice = NameChoice(partial(self._chosen, "target_kind"))
        self.patient_choice = NameChoice(partial(self._chosen, "patient_column"))
        self.patient_choice.setToolTip("Curves of one patient or sample stay together in a test")
        form.addRow("Target:", self.class_choice)
        form.addRow("It holds:", self.kind_choice)
        form.addRow("Patient:", self.patient_choice)

    def _add_source_box(self) -> None:
        box = gui.vBox(self.controlArea, "Source")
        self.source_choice = NameChoice(self.set_source)
        for source, title in {"file": "Your own file or folder", **SAMPLES}.items():
            self.source_choice.addItem(title, source)
        box.layout().addWidget(self.source_choice)
        row = gui.hBox(box)
        button = partial(gui.button, row, self, autoDefault=False)
        button("File…", callback=self._browse)
        button("Folder…", callback=self._browse_folder, tooltip="A file for each curve")
        self.file_buttons = gui.hBox(box)
        button = partial(gui.button, self.file_buttons, self, autoDefault=False)
        button(
            "Add Channel…", callback=self._browse_channel, tooltip="Another file on the same cases"
        )
        button("Reload", callback=self.reload)
        self.simulation = gui.widgetBox(box, orientation=QFormLayout())
        for name, label, low in (("bridges", "Curves:", 2), ("seed", "Random seed:", 0)):
            spin = gui.spin(
                None,
                self,
                name,
                low,
                100_000,
                callback=self.reload,
                alignment=Qt.AlignRight,
                keyboardTracking=False,
            )
            self.simulation.layout().addRow(label, spin)
        self.origin = text_label(box)

    def _start_folder(self) -> str:
        return str(self.files[0].parent) if self.files else self.workflowEnv().get("basedir") or ""

    def _browse(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Open Curves", self._start_folder(), FILES)[0]:
            self.open([path])

    def _browse_folder(self) -> None:
        if path := QFileDialog.getExistingDirectory(self, "Open Folder", self._start_folder()):
            self.open([path])

    def _browse_channel(self) -> None:
        if path := QFileDialog.getOpenFileName(self, "Add Channel", self._start_folder(), FILES)[0]:
            self.open([*self.files, path])

    def open(self, paths: list) -> None:
        """Read a file, a folder, or a file for each channel."""
        files = [Path(path).absolute() for path in paths]
        if not self.files or files[0].name != self.files[0].name:  # not just moved
            self.options.clear()
            self.marks.clear()
            self._forget_columns()
        self.files = files
        self.paths = [stored_path(self, file) for file in files]
        self.set_source("file")

    def workflowEnvChanged(self, key: str, value: Any, oldvalue: Any) -> None:
        if key == "basedir":
            self.paths = [stored_path(self, file) for file in self.files]

    def set_source(self, source: str) -> None:
        if source != self.source:
            self.source = source
            self._forget_columns()
        self.columns = []
        self.tabs.setCurrentWidget(self.plot)
        self.reload()

    def _forget_columns(self) -> None:
        self.class_column = self.target_kind = self.patient_column = ""

    def _chosen(self, setting: str, name: str) -> None:
        if setting == "class_column":
            self.target_kind = ""
        setattr(self, setting, name)
        self.reload()

    def _marked(self) -> None:
        roles = self.marks.get("roles", {}).values()
        self.class_column = "" if "class" in roles else self.class_column
        self.patient_column = "" if "patient" in roles else self.patient_column
        self.reload()

    def reload(self) -> None:
        own = self.source == "file"
        self.source_choice.setCurrentIndex(self.source_choice.findData(self.source))
        self.file_buttons.setVisible(own and bool(self.files))
        self.form_box.setVisible(own)
        self.tables_choice.setCurrentIndex(
            self.tables_choice.findData(self.options.get("tables", ""))
        )
        self.simulation.setVisible(self.source == "bridges")
        self.columns_box.setEnabled(self.source != "bridges")
        self.origin.setText(self._origin())
        self.origin.setToolTip("".join(f"<p>{plain(file)}</p>" for file in self.files if own))
        self.Warning.clear()
        if own and not self.files:
            self.cancel()
            self.on_done(None)
        else:
            self.compute(load, self.source, self.files, self._arguments())

    def _arguments(self) -> dict[str, Any]:
        if self.source == "bridges":
            return {"count": self.bridges, "seed": self.seed}
        chosen = {
            "class_column": {"": None, NO_CLASS: ""}.get(self.class_column, self.class_column),
            "numeric": {CLASSES: False, NUMBER: True}.get(self.target_kind),
            "patient_column": {"": None, NO_PATIENT: ""}.get(
                self.patient_column, self.patient_column
            ),
        }
        if self.source == "file":
            chosen |= self.options | {"marks": deepcopy(self.marks)}
        return chosen

    def _origin(self) -> str:
        if self.source != "file":
            return CREDITS.get(self.source, "")
        return "\n".join(file.name for file in self.files) or "Choose a file or a folder."

    def on_exception(self, ex: BaseException) -> None:
        super().on_exception(ex)
        self.about.setText(str(ex))  # the status bar cuts long advice short
        if isinstance(ex, LayoutError) and ex.reading.table:
            self._show_reading(ex.reading)
            self.tabs.setCurrentWidget(self.marker)

    def on_done(self, loaded: Loaded | None) -> None:
        self.loaded = loaded
        notes = loaded.curves.notes if loaded else ()
        self.Warning.notes(" ".join(notes[:10]), shown=bool(notes))
        # A column of folds that the file itself brings says nothing of its patients.
        added_folds = loaded and has_folds(loaded.table) and FOLD not in loaded.curves.other
        self.Information.several_rows(shown=bool(added_folds))
        self._offer_columns(loaded.curves if loaded else None)
        self._show_reading(loaded.curves.reading if loaded else Reading())
        facts = [f"{label}: {text}." for label, text in self._facts()]
        self.about.setText("\n".join([" ".join(facts), *notes[:4]]))
        channels = loaded.groups.channels if loaded else ("",)
        self.channel_choice.offer(channels[0], channels[1:], "")
        self.channel_choice.setVisible(len(channels) > 1)
        self._draw()
        self.Outputs.data.send(loaded.table if loaded else None)

    def _offer_columns(self, curves: Curves | None) -> None:
        target = kind = patient = None
        if curves:
            self.columns = [curves.class_column or "", *curves.other]
            target, patient = curves.class_column or "none", curves.patient_column or "none"
            if curves.labels is not None:
                kind = (NUMBER if curves.labels.dtype.kind == "f" else CLASSES).lower()
        for choice, found, names, chosen in (
            (self.class_choice, target, [*self.columns, NO_CLASS], self.class_column),
            (self.kind_choice, kind, [CLASSES, NUMBER], self.target_kind),
            (self.patient_choice, patient, [*self.columns, NO_PATIENT], self.patient_column),
        ):
            choice.offer(f"Auto: {found}" if found and not chosen else "Automatic", names, chosen)

    def _show_reading(self, reading: Reading) -> None:
        self.form.show_file(reading.table, reading.layout)
        shown = reading.table if self.source == "file" else None
        self.marker.show_file(shown, reading.block)
        self.tabs.setTabEnabled(1, shown is not None or self.tabs.currentWidget() is self.marker)

    def _draw(self) -> None:
        self.plot.reset()
        groups = self.loaded.groups if self.loaded else None
        self.plot.show_groups(groups, self.channel_choice.currentIndex(), share=PREVIEW)

    def _facts(self) -> list[tuple[str, str]]:
        if not self.loaded:
            return []
        curves, groups = self.loaded.curves, self.loaded.groups.groups
        span = f"{curves.grid[0]:g} to {curves.grid[-1]:g} {self.loaded.groups.axis.unit}".strip()
        sizes = [f"{group.name[:30]} ({len(group.rows):,})" for group in groups if group.name]
        numeric = self.loaded.table.domain.has_continuous_class
        facts = {
            "Curves": f"{len(curves.values):,}",
            "Grid": f"{len(curves.grid):,} points, {span}",
            "Channels": listed(curves.channels, 3),
            "Classes": "" if numeric else listed(sizes, 4),
            "Numeric target": curves.class_column if numeric else "",
            "Patients": self.loaded.patients,
            "Kept as metas": listed([name[:30] for name in curves.other], 4),
        }
        return [(label, text) for label, text in facts.items() if text]

    def send_report(self) -> None:
        own = self.source == "file"
        tables = [("Several tables", TABLES.get(self.options.get("tables", ""), ""))]
        source = (
            [
                ("File", self._origin()),
                *self.form.report_rows(),
                *tables,
                *self.marker.report_rows(),
            ]
            if own
            else [(SAMPLES[self.source], self._origin())]
        )
        self.report_items(source + self._facts())
        if self.loaded:
            self.report_plot()
            for note in self.loaded.curves.notes:
                self.report_caption(note)
