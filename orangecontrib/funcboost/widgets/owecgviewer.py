import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from AnyQt.QtCore import QSize, QStringListModel, Qt
from AnyQt.QtWidgets import QComboBox, QLineEdit, QListView, QScrollBar
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, OWWidget

from ..adapters.ecg.tables import Source, diagnoses, sources, texts
from ..core.ecg import columns as names
from ..core.ecg.coding import judge
from ..core.ecg.codogram import letters, usual_alphabet, word_times
from ..core.files.recordings.reader import Recording, read_ecg
from ..core.inputs import Progress, part_of
from ..core.parameters import parameter
from ..core.signals.beats import Beats
from .plots.ecg_paper import NO_SPANS, Overview, Paper, clock
from .shared.background import BackgroundWidget
from .shared.controls import ParameterForm, text_label
from .shared.recordings import labels

TICKS = 100  # of the scroll bar, a second


@dataclass
class Strip:
    seconds: int = parameter(6, "Width", choices={n: f"{n} s" for n in (3, 6, 10, 20)})
    gain: int = parameter(10, "Gain", choices={n: f"{n} mm/mV" for n in (5, 10, 20, 40)})


def load(source: Source, progress: Progress) -> tuple[Recording, Beats]:
    recording = read_ecg(*source, part_of(progress, 0, 0.3))
    return recording, recording.beats(part_of(progress, 0.3, 1))


class OWECGViewer(BackgroundWidget):
    name = "ECG Viewer"
    description = "See a recording on ECG paper, with its beats, letters and rejected stretches."
    icon = "icons/ECGViewer.svg"
    priority = 120
    keywords = "ecg viewer, ekg, trace, strip, holter, beats, trigram"
    graph_name = "paper.plotItem"

    class Inputs:
        data = Input("Data", Table)

    class Information(OWWidget.Information):
        foreign_words = Msg("The words of this recording have only the letters {}.")
        no_trace = Msg("A list of RR intervals has beats but no trace.")

    params: dict = Setting({})
    words: str = Setting("")
    row: int = Setting(0, schema_only=True)  # not the id, which would put a name in the workflow

    def __init__(self) -> None:
        super().__init__()
        self.sources: list[Source] = []
        self.marks = NO_SPANS

        box = gui.vBox(self.controlArea, "Recording")
        self.titles = QStringListModel(self)
        self.list = QListView(uniformItemSizes=True, editTriggers=QListView.NoEditTriggers)
        self.list.setModel(self.titles)
        self.list.selectionModel().currentChanged.connect(self._row_chosen)
        box.layout().addWidget(self.list)
        self.summary_label = text_label(box)
        self.form = ParameterForm(Strip, self.params, self.show_strip)
        self.lead_combo = QComboBox()
        self.lead_combo.textActivated.connect(self.show_lead)
        self.form.form.insertRow(0, "Lead:", self.lead_combo)
        gui.vBox(self.controlArea, "Paper").layout().addWidget(self.form)
        box = gui.vBox(self.controlArea, "Mark Trigrams")
        self.words_edit = QLineEdit(self.words, placeholderText="For example: ACE, FDB")
        self.words_edit.textChanged.connect(self.mark_words)
        box.layout().addWidget(self.words_edit)
        row = gui.hBox(box)
        self.marks_label = text_label(row)
        self.next_button = gui.button(row, self, "Next", self.show_next_mark, autoDefault=False)

        self.paper, self.overview = Paper(self), Overview(self)
        self.scroll_bar = QScrollBar(Qt.Horizontal)
        for part in (self.paper, self.scroll_bar, self.overview):
            self.mainArea.layout().addWidget(part)
        self.scroll_bar.valueChanged.connect(self.show_strip)
        self.paper.scrolled.connect(self._scroll_by)
        self.overview.picked.connect(self.center_on)
        self.on_done(None)

    def sizeHint(self) -> QSize:
        return QSize(1050, 560)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.cancel()
        self.on_done(None)
        self.sources, titles = [], []
        try:
            if data:
                # A table of beats or windows has many rows a recording.
                data = data[~pd.Series(texts(data, names.FILE)).duplicated().to_numpy()]
                self.sources, titles = sources(data), _titles(data)
        except ValueError as error:
            self.Error.failed(str(error))
        self.titles.setStringList(titles)
        if titles:
            self.list.setCurrentIndex(self.titles.index(self.row if self.row < len(titles) else 0))

    def _row_chosen(self) -> None:
        if self.list.currentIndex().isValid():
            self.row = self.list.currentIndex().row()
            self.on_done(None)
            self.compute(load, self.sources[self.row])

    def show_lead(self, lead: str) -> None:
        self.compute(load, self.sources[self.row]._replace(lead=lead))

    def on_done(self, result: tuple[Recording, Beats] | None) -> None:
        recording, beats = self.paper.recording, self.paper.beats = result or (None, None)
        if recording is not None or not self.Error.failed.is_shown():  # a blank lead keeps the rest
            self.lead_combo.clear()
        if recording is not None and beats is not None:
            self.lead_combo.addItems(recording.leads)
            self.lead_combo.setCurrentText(recording.lead)
            self.paper.letters = letters(beats, usual_alphabet(beats))
        self.summary_label.setText("" if beats is None else _summary(beats))
        self.Information.no_trace(shown=recording is not None and recording.intervals is not None)
        self.overview.show_beats(beats)
        for plot in (self.paper, self.overview):
            plot.rejected.set_spans(NO_SPANS if beats is None else beats.rejected)
        self.mark_words(self.words)
        self.show_strip()

    def show_strip(self) -> None:
        paper, bar = self.paper, self.scroll_bar
        paper.seconds, paper.gain = self.params["seconds"], self.params["gain"]
        duration = 0 if paper.beats is None else paper.beats.duration
        bar.setMaximum(int(np.clip(np.ceil((duration - paper.seconds) * TICKS), 0, 2**30)))
        bar.setPageStep(int(paper.seconds * TICKS))
        bar.setSingleStep(bar.pageStep() // 20)
        paper.start = bar.value() / TICKS
        paper.draw()
        shown = np.array([[paper.start, paper.start + paper.seconds]])
        self.overview.window_span.set_spans(shown if duration else NO_SPANS)

    def _scroll_by(self, share: float) -> None:
        self.scroll_bar.setValue(
            self.scroll_bar.value() + round(share * self.scroll_bar.pageStep())
        )

    def center_on(self, time: float) -> None:
        self.scroll_bar.setValue(round(np.clip((time - self.paper.seconds / 2) * TICKS, 0, 2**30)))

    def mark_words(self, text: str) -> None:
        self.words, self.marks, beats = text, NO_SPANS, self.paper.beats
        words = list(dict.fromkeys(re.findall(r"\w+", text.upper())))
        self.Information.foreign_words.clear()
        if beats is not None:
            alphabet = usual_alphabet(beats)
            self.Information.foreign_words(alphabet, shown=not set("".join(words)) <= set(alphabet))
            self.marks = word_times(beats, alphabet, words)
        for plot in (self.paper, self.overview):
            plot.marked.set_spans(self.marks + [-0.12, 0.12])
        self.marks_label.setText(f"Found: {len(self.marks):,}" if words else "")
        self.next_button.setEnabled(bool(len(self.marks)))

    def show_next_mark(self) -> None:
        """The first to the right of the middle of the strip; after the last, the first again."""
        middles = self.marks.mean(axis=1)
        later = middles[middles > self.paper.start + self.paper.seconds / 2 + 0.05]
        at_end = self.scroll_bar.value() == self.scroll_bar.maximum()
        self.center_on(middles[0] if at_end or not len(later) else later[0])

    def send_report(self) -> None:
        if self.paper.recording is not None:
            title = self.list.currentIndex().data()
            items = [("Recording", title), ("Lead", self.paper.recording.lead)]
            self.report_items([*items, *self.form.report_rows(), ("Marked", self.words or None)])
            self.report_plot()
            self.report_caption(self.summary_label.text().replace("\n", ". "))


def _titles(data: Table) -> list[str]:
    """Each recording's id with its diagnoses."""
    return [
        f"{label}: {', '.join(found)}" if found else label
        for label, found in zip(labels(data), diagnoses(data), strict=True)
    ]


def _summary(beats: Beats) -> str:
    verdict, reason = judge(beats)
    rate = f", {beats.heart_rate:.0f} a minute" if beats.linked.any() else ""
    lines = [f"Length: {clock(round(beats.duration))}", f"Beats: {len(beats):,}{rate}"]
    return "\n".join([*lines, f"Quality: {verdict}", *filter(None, [reason])])
