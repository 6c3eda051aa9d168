from AnyQt.QtCore import QSignalBlocker
from AnyQt.QtWidgets import QComboBox
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output

from ..adapters.ecg.codogram import (
    Codograms,
    adopt_counts,
    codogram_columns,
    count_rows,
    saved_coding,
)
from ..adapters.ecg.tables import has_recordings
from ..adapters.ecg.word_counter import code_rows
from ..core.ecg.coding import Coded, Coding
from ..core.inputs import Progress, part_of
from .shared.controls import ParameterForm, text_label
from .shared.recorders import FeaturesWidget

FEW_WORDS = 20


def encode(
    data: Table,
    column: str | None,
    found: dict[str | None, list[Coded]],
    coding: Coding,
    progress: Progress,
) -> Codograms:
    """`found` keeps the codograms of `data`, so that other settings need not find beats again."""
    if column not in found:
        found[column] = code_rows(data, column, part_of(progress, 0, 0.95))
    return count_rows(data, found[column], coding, column, part_of(progress, 0.95, 1))


class OWCodogram(FeaturesWidget):
    name = "Codogram"
    description = "Spell each ECG in Uspenskiy's six letters and count its trigrams."
    icon = "icons/Codogram.svg"
    priority = 130
    keywords = "codogram, ecg, trigram, uspenskiy, letters, words, heart rate variability"

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table, default=True)
        unusable = Output("Unusable", Table)

    class Error(FeaturesWidget.Error):
        no_source = Msg("The data has neither recordings nor codograms. Connect Import ECG.")

    class Warning(FeaturesWidget.Warning):
        length_shows = Msg("With all the words, a learner can read each recording's length.")
        few_words = Msg("A row has only {} words. Recordings this short suit Heartbeats better.")

    settings_version = 2
    params: dict = Setting({}, schema_only=True)
    column: str = Setting("")  # of ready-made codograms; "": the recordings, if there are any

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.found: dict[str | None, list[Coded]] = {}
        self.counted = False  # the data has its counts already
        self.params = dict(self.params)
        self.form = ParameterForm(Coding, self.params, self.update_output)
        self.source_combo = QComboBox()
        self.source_combo.activated.connect(
            lambda: self.set_column(self.source_combo.currentData())
        )
        self.form.form.insertRow(0, "Letters from:", self.source_combo)
        gui.vBox(self.controlArea, "Coding").layout().addWidget(self.form)
        self.summary_label = text_label(gui.vBox(self.controlArea, "Result"))
        self.summary_label.setWordWrap(False)
        self.controlArea.layout().addWidget(self.reasons, stretch=100)
        gui.rubber(self.controlArea)
        self.on_done(None)

    @classmethod
    def migrate_settings(cls, settings: dict, version: int) -> None:
        if version < 2 and "controlAreaVisible" in settings:  # a workflow, which must still run
            settings["any_recorders"] = True
        elif version == 1:  # the defaults that Orange remembered
            settings.pop("params", None)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data, self.found = data or None, {}
        self.counted = bool(data and saved_coding(data))
        self.source_combo.clear()
        if self.counted:
            self.source_combo.addItem("The counts in the table", "")
        elif data:
            if has_recordings(data.domain):
                self.source_combo.addItem("The recordings", "")
            for name in codogram_columns(data):
                self.source_combo.addItem(f"Column '{name}'", name)
            self.source_combo.setCurrentIndex(max(0, self.source_combo.findData(self.column)))
        self.form.setEnabled(not self.counted)
        self.Error.no_source(shown=bool(data) and not self.source_combo.count())
        self.update_output()

    def set_column(self, column: str) -> None:
        self.column = column
        self.source_combo.setCurrentIndex(self.source_combo.findData(column))
        self.update_output()

    def update_output(self) -> None:
        self.form.controls["words"].setEnabled(self.params["rows"] != "whole")
        if self.counted:
            self.compute(adopt_counts, self.data)
        elif not self.source_combo.count():
            self.cancel()
            self.on_done(None)
        else:
            column = self.source_combo.currentData() or None
            self.compute(encode, self.data, column, self.found, Coding(**self.params))

    def on_done(self, result: Codograms | None) -> None:
        (data, unusable), coding = result or ((None, None), Coding())
        self.show_rows(data, unusable)
        self.Warning.length_shows(shown=bool(data) and coding.rows == "whole")
        few = bool(data) and not self.params["words"] and (coding.words or FEW_WORDS) < FEW_WORDS
        self.Warning.few_words(coding.words, shown=few)
        if data and coding.words:
            with QSignalBlocker(spin := self.form.controls["words"].spin):  # the automatic number
                spin.setValue(coding.words)
        self.summary_label.setText(
            f"Rows: {len(data):,}\nWords a row: {coding.words or 'all'}\n"
            f"Features: {len(data.domain.attributes):,} "
            f"({data.domain.attributes[0].name} to {data.domain.attributes[-1].name})"
            if data
            else "No rows"
        )
        self.Outputs.data.send(data)
        self.Outputs.unusable.send(unusable)

    def send_report(self) -> None:
        settings = [] if self.counted else self.form.report_rows()
        self.report_items([("Letters from", self.source_combo.currentText()), *settings])
        self.report_paragraph("Result", self.summary_label.text().replace("\n", ". "))
        self.report_reasons()
