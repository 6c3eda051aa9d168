from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import (
    QFileDialog,
    QFormLayout,
    QTableWidget,
    QTableWidgetItem,
    QTabWidget,
)
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg, Output

from ..adapters.curves.files import curves_to_table
from ..adapters.curves.groups import CurveGroups
from ..adapters.tables import listed
from ..core.files.curves import Curves, LayoutError, Reading, read_curves
from ..core.files.samples import CREDITS, SAMPLES, read_sample, simulated_bridges
from ..core.inputs import Progress, part_of
from .plots.curves import CurvePlot
from .shared.background import BackgroundWidget
from .shared.choice import NameChoice
from .shared.controls import text_label
from .shared.paths import resolved_path, stored_path
from .shared.reading import ReadingForm
from .shared.recordings import RecordingsWidget
from .shared.report import plain

FILES = "Curves (*.csv *.tsv *.txt *.tab *.dat *.ts *.gz *.xlsx *.xlsm *.xls);;All files (*)"
NO_CLASS = "(no class)"


@dataclass(frozen=True)
class Loaded:
    curves: Curves
    table: Table
    groups: CurveGroups


def load(chosen: dict[str, Any], paths: list[Path], progress: Progress) -> Loaded:
    source, column = chosen["source"], chosen["class_column"]
    class_column = {"": None, NO_CLASS: ""}.get(column, column)
    if source == "file":
        options = chosen["options"]
        reading = part_of(progress, 0, 0.9)
        curves = read_curves(paths, class_column=class_column, progress=reading, **options)
    elif source == "bridges":
        curves = simulated_bridges(chosen["bridges"], chosen["seed"])
    else:
        curves = read_sample(source, class_column)
    table = curves_to_table(curves, paths[0].stem if source == "file" else SAMPLES[source])
    return Loaded(curves, table, CurveGroups.of(table, progress=part_of(progress, 0.9, 1)))


class OWCurveFile(BackgroundWidget):
    name = "Curve File"
    description = "Read curves from a file or a folder, or take a sample."
    icon = "icons/CurveFile.svg"
    priority = 10
    keywords = "curves, spectra, time series, functional data, load, open, csv, excel, ucr"

    graph_name = "plot.plotItem"

    class Outputs:
        data = Output("Data", Table)

    class Warning(BackgroundWidget.Warning):
        notes = Msg("{}")
        several_rows = RecordingsWidget.Warning.several_rows

    source = Setting("tecator", schema_only=True)
    paths: list[str] = Setting([], schema_only=True)  # several for a file a channel
    options: dict[str, Any] = Setting({}, schema_only=True)  # those that the user overruled
    class_column = Setting("", schema_only=True)  # "" for automatic
    bridges = Setting(200)
    seed = Setting(0)

    def __init__(self) -> None:
        super().__init__()
        self.files = [resolved_path(self, path) for path in self.paths]
        self.loaded: Loaded | None = None
        self.columns: list[str] = []
        self._add_source_box()
        self.form = ReadingForm(self.options, self.reload)
        self.form_box = gui.vBox(self.controlArea, "Read as")
        self.form_box.layout().addWidget(self.form)
        # The control area does not widen when the form appears.
        self.origin.setMinimumWidth(self.form.widest)
        box = gui.vBox(self.controlArea, "Class")
        self.class_choice = NameChoice(self._class_chosen)
        box.layout().addWidget(self.class_choice)
        gui.rubber(self.controlArea)

        self.plot = CurvePlot()
        self.cells = QTableWidget(editTriggers=QTableWidget.NoEditTriggers)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.plot, "Curves")
        self.tabs.addTab(self.cells, "First cells")
        self.mainArea.layout().addWidget(self.tabs)
        self.channel_choice = NameChoice(lambda _: self._draw())
        self.tabs.setCornerWidget(self.channel_choice)
        self.about = text_label(self.mainArea)
        self.reload()

    def sizeHint(self) -> QSize:
        return QSize(790, 540)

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
            self.class_column = ""
        self.files = files
        self.paths = [stored_path(self, file) for file in files]
        self.set_source("file")

    def workflowEnvChanged(self, key: str, value: Any, oldvalue: Any) -> None:
        if key == "basedir":
            self.paths = [stored_path(self, file) for file in self.files]

    def set_source(self, source: str) -> None:
        if source != self.source:
            self.source, self.class_column = source, ""
        self.columns = []
        self.reload()

    def _class_chosen(self, name: str) -> None:
        self.class_column = name
        self.reload()

    def reload(self) -> None:
        own = self.source == "file"
        self.source_choice.setCurrentIndex(self.source_choice.findData(self.source))
        self.file_buttons.setVisible(own and bool(self.files))
        self.form_box.setVisible(own)
        self.simulation.setVisible(self.source == "bridges")
        self.class_choice.setEnabled(self.source != "bridges")
        self.origin.setText(self._origin())
        self.origin.setToolTip("".join(f"<p>{plain(file)}</p>" for file in self.files) * own)
        self.Warning.clear()
        if own and not self.files:
            self.cancel()
            self.on_done(None)
        else:
            chosen = {
                name: getattr(self, name) for name in ("source", "class_column", "bridges", "seed")
            }
            self.compute(load, chosen | {"options": dict(self.options)}, self.files)

    def _origin(self) -> str:
        if self.source != "file":
            return CREDITS.get(self.source, "")
        return "\n".join(file.name for file in self.files) or "Choose a file or a folder."

    def on_exception(self, ex: Exception) -> None:
        super().on_exception(ex)
        self.about.setText(str(ex))  # the status bar cuts long advice short
        if isinstance(ex, LayoutError):
            self._show_reading(ex.reading)
            self.tabs.setCurrentWidget(self.cells)

    def on_done(self, loaded: Loaded | None) -> None:
        self.loaded, guess = loaded, ""
        if loaded:
            curves = loaded.curves
            self.columns = [curves.class_column or "", *curves.other]
            guess = "" if self.class_column else f" ({curves.class_column or 'none'})"
            self.Warning.notes(" ".join(curves.notes[:10]), shown=bool(curves.notes))
            folded = len(loaded.table.domain.metas) > len(curves.other.columns)
            self.Warning.several_rows(shown=folded)
            self.tabs.setCurrentWidget(self.plot)
        self.class_choice.offer(f"Automatic{guess}", [*self.columns, NO_CLASS], self.class_column)
        self._show_reading(loaded.curves.reading if loaded else Reading())
        facts = [f"{label}: {text}." for label, text in self._facts()]
        self.about.setText("\n".join([" ".join(facts), *(curves.notes[:4] if loaded else ())]))
        channels = loaded.groups.channels if loaded else ("",)
        self.channel_choice.offer(channels[0], channels[1:], "")
        self.channel_choice.setVisible(len(channels) > 1)
        self._draw()
        self.Outputs.data.send(loaded.table if loaded else None)

    def _show_reading(self, reading: Reading) -> None:
        self.form.show_reading(reading)
        self.tabs.setTabEnabled(1, bool(reading.corner))
        self.cells.setRowCount(len(reading.corner))
        self.cells.setColumnCount(max(map(len, reading.corner), default=0))
        for row, cells in enumerate(reading.corner):
            for column, cell in enumerate(cells):
                self.cells.setItem(row, column, QTableWidgetItem(cell[:100]))

    def _draw(self) -> None:
        self.plot.reset()
        groups = self.loaded.groups if self.loaded else None
        self.plot.show_groups(groups, self.channel_choice.currentIndex())

    def _facts(self) -> list[tuple[str, str]]:
        if not self.loaded:
            return []
        curves, groups = self.loaded.curves, self.loaded.groups.groups
        facts = {
            "Curves": f"{len(curves.values):,}",
            "Grid": f"{len(curves.grid):,} points, {curves.grid[0]:g} to {curves.grid[-1]:g}",
            "Channels": listed(curves.channels, 3),
            "Classes": listed([f"{g.name[:30]} ({len(g.rows):,})" for g in groups if g.name], 4),
            "Patients in": curves.patient_column,
            "Kept as metas": listed([name[:30] for name in curves.other], 4),
        }
        return [(label, text) for label, text in facts.items() if text]

    def send_report(self) -> None:
        own = self.source == "file"
        source = (
            [("File", self._origin()), *self.form.report_rows()]
            if own
            else [(SAMPLES[self.source], self._origin())]
        )
        self.report_items(source + self._facts())
        if self.loaded:
            self.report_plot()
            for note in self.loaded.curves.notes:
                self.report_caption(note)
