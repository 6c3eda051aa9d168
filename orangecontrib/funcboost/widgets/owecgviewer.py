import re
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from AnyQt.QtCore import QPoint, QSize, Qt
from AnyQt.QtWidgets import QComboBox, QLineEdit, QMenu, QScrollBar, QTabBar
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..adapters.ecg.corrections import recording_key, with_corrections
from ..adapters.ecg.features import recording_features
from ..adapters.ecg.reading import sources
from ..adapters.ecg.tables import diagnoses, texts
from ..core.ecg import columns as names
from ..core.ecg.batch import Source
from ..core.ecg.codogram import usual_alphabet, word_times
from ..core.ecg.review import Review
from ..core.inputs import Progress
from ..core.parameters import parameter
from ..core.signals.corrections import Corrections
from .plots.ecg_paper import SHEET_SECONDS, duration_text
from .plots.ecg_view import MEDIAN, SHEET, STRIP, EcgView
from .plots.heart_rate import NO_SPANS, IntervalPlots, Overview
from .shared.background import BackgroundWidget
from .shared.controls import ParameterForm, text_label
from .shared.record_list import RecordList
from .shared.recordings import labels

TICKS = 100  # of the scroll bar, a second
REACH = 0.15  # seconds: a click this near a beat is on it
INTERVALS = "intervals"
_EDITING = "Double-click to add or delete a beat, or to accept a grey stretch."
VIEWS = {  # each tab's title, and what the mouse does there
    SHEET: ("All Leads", f"Drag to measure. {_EDITING}"),
    STRIP: ("One Lead", f"Drag to measure. {_EDITING}"),
    MEDIAN: ("Median Beats", "Drag to measure. Dashed lines are the measured boundaries."),
    INTERVALS: ("Intervals", f"Turn the wheel to zoom the upper plot. {_EDITING}"),
}


@dataclass
class PaperChoice:
    seconds: int = parameter(6, "Width", choices={n: f"{n} s" for n in (3, 6, 10, 20)})
    gain: int = parameter(10, "Gain", choices={n: f"{n} mm/mV" for n in (5, 10, 20, 40)})


def _measured(review: Review) -> Review:
    _ = review.measurements  # while still in the background
    return review


def _load(source: Source, progress: Progress) -> Review:
    return _measured(Review.of(source, progress))


def _correct(review: Review, corrections: Corrections, progress: Progress) -> Review:
    return _measured(review.corrected(corrections, progress))


class OWECGViewer(BackgroundWidget):
    name = "ECG Viewer"
    description = "See a recording on ECG paper, measure it with calipers, and correct its beats."
    icon = "icons/ECGViewer.svg"
    priority = 120
    keywords = (
        "ecg viewer, ekg, twelve leads, strip, holter, calipers, tachogram, poincare, trigram"
    )
    graph_name = "shown_scene"
    settings_version = 2

    class Inputs:
        data = Input("Data", Table)

    class Outputs:
        data = Output("Data", Table)

    class Error(BackgroundWidget.Error):
        too_late = Msg(
            "The features of this data were computed before the corrections.\n"
            "Put the viewer right after Import ECG."
        )

    class Information(OWWidget.Information):
        foreign_words = Msg("The words of this recording have only the letters {}.")

    params: dict = Setting({})
    words: str = Setting("")
    view: str = Setting(SHEET)
    row: int = Setting(0, schema_only=True)  # not the id, which would put a name in the workflow
    corrections: dict = Setting({}, schema_only=True)  # their text, by `recording_key`
    auto_send: bool = Setting(True)

    @classmethod
    def migrate_settings(cls, settings: dict, version: int) -> None:
        if version < 2:
            settings["view"] = STRIP

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.sources: list[Source] = []
        self.records: list[str] = []
        self.review: Review | None = None
        self.history: list[Corrections] = []  # the last is in force
        self.marks = NO_SPANS
        self._add_controls()
        self._add_plots()
        self.on_done(None)

    def _add_controls(self) -> None:
        box = gui.vBox(self.controlArea, "Recording")
        self.list = RecordList()
        self.list.chosen.connect(self._row_chosen)
        box.layout().addWidget(self.list)
        self.summary_label = text_label(box)
        self.form = ParameterForm(PaperChoice, self.params, self.show_paper)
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

        box = gui.vBox(self.controlArea, "Corrections")
        self.corrections_label = text_label(box)
        row = gui.hBox(box)
        self.undo_button = gui.button(row, self, "Undo", self.undo, autoDefault=False)
        clear = partial(self.correct, Corrections())
        self.clear_button = gui.button(row, self, "Clear", clear, autoDefault=False)
        gui.auto_send(self.buttonsArea, self, "auto_send")

    def _add_plots(self) -> None:
        self.tabs = QTabBar(expanding=False)
        for title, _ in VIEWS.values():
            self.tabs.addTab(title)
        self.paper, self.intervals = EcgView(self), IntervalPlots(self)
        self.scroll_bar, self.overview = QScrollBar(Qt.Horizontal), Overview(self)
        layout = self.mainArea.layout()
        layout.addWidget(self.tabs)
        self.measurements_label = text_label(self.mainArea)
        for plot in (self.paper, self.intervals):
            layout.addWidget(plot, stretch=1)
            plot.double_clicked.connect(self.correct_at)
            plot.menu_wanted.connect(self._show_menu)
        layout.addWidget(self.scroll_bar)
        layout.addWidget(self.overview)
        self.hint_label = text_label(self.mainArea)
        self.tabs.currentChanged.connect(lambda index: self.show_view(list(VIEWS)[index]))
        self.scroll_bar.valueChanged.connect(self.show_paper)
        self.paper.failed.connect(self.Error.failed)
        self.paper.scrolled.connect(self._scroll_by)
        self.overview.picked.connect(self.center_on)

    def sizeHint(self) -> QSize:
        return QSize(1200, 680)

    @property
    def shown_view(self) -> str:
        return list(VIEWS)[self.tabs.currentIndex()]

    @property
    def shown_scene(self) -> Any:
        return (self.intervals if self.shown_view == INTERVALS else self.paper).scene()

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.cancel()
        self.on_done(None)
        self.data, self.sources, self.records, titles = None, [], [], []
        try:
            if data:
                # A table of beats or windows has many rows a recording.
                firsts = data[~pd.Series(texts(data, names.FILE)).duplicated().to_numpy()]
                self.sources, self.records = sources(firsts), texts(firsts, names.RECORD)
                self.data, titles = data, _titles(firsts)
        except ValueError as error:
            self.Error.failed(str(error))
        self.commit.now()
        self.list.show_titles(titles, self.row)

    @gui.deferred
    def commit(self) -> None:
        data = None if self.data is None else with_corrections(self.data, self.corrections)
        stale = data is not None and data is not self.data and bool(recording_features(data.domain))
        self.Error.too_late(shown=stale)
        self.Outputs.data.send(None if stale else data)

    @property
    def _key(self) -> str:
        return recording_key(self.records[self.row], self.sources[self.row].path)

    def _source(self) -> Source:
        source = self.sources[self.row]
        return source._replace(corrections=self.corrections.get(self._key, source.corrections))

    def _row_chosen(self, row: int) -> None:
        self.row = row
        self.on_done(None)
        self.compute(_load, self._source())

    def show_lead(self, lead: str) -> None:
        self.compute(_load, self._source()._replace(lead=lead))

    def on_exception(self, ex: BaseException) -> None:
        """A blank lead leaves the one before it on the paper."""
        shown = self.review
        super().on_exception(ex)
        self.on_done(shown)

    def on_done(self, review: Review | None) -> None:
        same = bool(review and self.review)
        self.review = self.paper.review = review
        self.history = self.history if same else [review.corrections] if review else []
        self.lead_combo.clear()
        if review is not None:
            recording = review.recording
            self.lead_combo.addItems(recording.leads or [recording.lead])
            if self.lead_combo.findText(recording.lead) < 0:  # it was derived from other leads
                self.lead_combo.addItem(recording.lead)
            self.lead_combo.setCurrentText(recording.lead)
        self.summary_label.setText(_summary(review) if review else "")
        measurements = review.measurements if review else []
        self.measurements_label.setText(
            "      ".join(f"{m.name} {m.text}".replace(" ", "\xa0") for m in measurements)
        )
        self.intervals.show_beats(review.lead_beats if review else None, keep_range=same)
        self._show_corrections()
        self.mark_words(self.words)
        self.show_view(self.view)

    def show_view(self, wanted: str) -> None:
        """Show this view, or if the recording has no such one, the first that it has."""
        self.view, offered = wanted, list(VIEWS)
        if self.review and self.review.recording.intervals is not None:
            offered = [INTERVALS]
        elif self.review and len(self.review.recording.ecg_leads) < 2:
            offered.remove(SHEET)
        shown = wanted if wanted in offered else offered[0]
        self.tabs.blockSignals(True)
        for index, view in enumerate(VIEWS):
            self.tabs.setTabEnabled(index, view in offered)
        self.tabs.setCurrentIndex(list(VIEWS).index(shown))
        self.tabs.blockSignals(False)
        self.hint_label.setText(VIEWS[shown][1])
        self.paper.setVisible(shown != INTERVALS)
        self.intervals.setVisible(shown == INTERVALS)
        self.form.setEnabled(shown != INTERVALS)
        self.form.controls["seconds"].setEnabled(shown == STRIP)
        self.paper.kind = STRIP if shown == INTERVALS else shown
        self.overview.show_beats(self.paper.beats)
        self.show_paper()

    def show_paper(self) -> None:
        paper, bar = self.paper, self.scroll_bar
        paper.seconds = SHEET_SECONDS if paper.kind == SHEET else self.params["seconds"]
        paper.gain = self.params["gain"]
        duration = self.review.lead_beats.duration if self.review else 0
        if self.review:  # between two recordings, the layout stays as it is
            for part in (bar, self.overview):
                part.setVisible(self.shown_view in (SHEET, STRIP) and duration > paper.seconds)
        bar.setMaximum(int(np.clip(np.ceil((duration - paper.seconds) * TICKS), 0, 2**30)))
        bar.setPageStep(int(paper.seconds * TICKS))
        bar.setSingleStep(bar.pageStep() // 20)
        paper.start = bar.value() / TICKS
        paper.lay_out()
        shown = np.array([[paper.start, paper.start + paper.seconds]])
        self.overview.shown.set_spans(shown if duration else NO_SPANS)

    def _scroll_by(self, share: float) -> None:
        bar = self.scroll_bar
        bar.setValue(bar.value() + round(share * bar.pageStep()))

    def center_on(self, time: float) -> None:
        self.scroll_bar.setValue(round(np.clip((time - self.paper.seconds / 2) * TICKS, 0, 2**30)))

    def edits_at(self, time: float) -> dict[str, Corrections]:
        """What can be corrected at this time, the likeliest wish first."""
        beats, edits = self.paper.beats, {}
        if beats is None or not 0 <= time <= beats.duration:
            return {}
        now, distances = self.history[-1], np.abs(beats.times - time)
        for start, stop in beats.rejected:
            if start <= time <= stop:
                edits["Accept This Stretch"] = now.accepting(start, stop)
        if distances.min(initial=np.inf) <= REACH:
            return {"Delete This Beat": now.deleting(beats.times[distances.argmin()]), **edits}
        return {**edits, "Add a Beat Here": now.adding(time)}

    def correct_at(self, time: float) -> None:
        if edits := self.edits_at(time):
            self.correct(next(iter(edits.values())))

    def _show_menu(self, time: float, place: QPoint) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WA_DeleteOnClose)
        for title, corrections in self.edits_at(time).items():
            menu.addAction(title, partial(self.correct, corrections))
        menu.popup(place)

    def correct(self, corrections: Corrections) -> None:
        self.history.append(corrections)
        self._apply_corrections()

    def undo(self) -> None:
        self.history.pop()
        self._apply_corrections()

    def _apply_corrections(self) -> None:
        text, key = str(self.history[-1]), self._key
        self.corrections = {**self.corrections, key: text}
        if text == self.sources[self.row].corrections:
            del self.corrections[key]
        self._show_corrections()
        self.commit.deferred()
        self.compute(_correct, self.review, self.history[-1])

    def _show_corrections(self) -> None:
        now = self.history[-1] if self.history else Corrections()
        counts = {"added": now.added, "deleted": now.deleted, "accepted": now.accepted}
        made = [f"{len(times)} {what}" for what, times in counts.items() if times]
        self.corrections_label.setText(", ".join(made) or "None in this recording")
        self.undo_button.setEnabled(len(self.history) > 1)
        self.clear_button.setEnabled(bool(now))

    def mark_words(self, text: str) -> None:
        self.words, self.marks = text, NO_SPANS
        words = list(dict.fromkeys(re.findall(r"\w+", text.upper())))
        self.Information.foreign_words.clear()
        if self.review is not None:
            alphabet = usual_alphabet(beats := self.review.lead_beats)
            self.Information.foreign_words(alphabet, shown=not set("".join(words)) <= set(alphabet))
            self.marks = word_times(beats, alphabet, words)
        self.paper.marks = self.marks + [-0.12, 0.12]
        self.paper.viewport().update()
        for plot in (self.overview, self.intervals):
            plot.marked.set_spans(self.paper.marks)
        self.marks_label.setText(f"{len(self.marks):,} found" if words else "")
        self.next_button.setEnabled(bool(len(self.marks)))

    def show_next_mark(self) -> None:
        """The first to the right of the middle of the paper; after the last, the first again."""
        middles = self.marks.mean(axis=1)
        later = middles[middles > self.paper.start + self.paper.seconds / 2 + 0.05]
        at_end = self.scroll_bar.value() == self.scroll_bar.maximum()
        time = middles[0] if at_end or not len(later) else later[0]
        self.center_on(time)
        if self.shown_view == INTERVALS:
            self.intervals.center_on(time)

    def send_report(self) -> None:
        if self.review is not None:
            items = [("Recording", self.list.titles[self.row])]
            items += [(each.name, each.text) for each in self.review.measurements]
            if self.review.corrections:
                items.append(("Corrections", self.corrections_label.text()))
            self.report_items([*items, ("Marked", self.words or None)])
            if self.shown_view == INTERVALS:
                self.report_plot(self.shown_scene)
            else:
                self.report_raw(self.paper.as_html())
            self.report_caption(self.summary_label.text().replace("\n", ". "))


def _titles(data: Table) -> list[str]:
    """Each recording's id with its diagnoses."""
    return [
        f"{label}: {', '.join(found)}" if found else label
        for label, found in zip(labels(data), diagnoses(data), strict=True)
    ]


def _summary(review: Review) -> str:
    beats, (verdict, reason) = review.joint_beats, review.quality
    lines = [
        f"Length: {duration_text(beats.duration)}, {len(beats):,} beats",
        f"Quality: {verdict}",
    ]
    return "\n".join([*lines, reason]).strip()
