"""ECG paper on the screen, with calipers and with beats that can be corrected."""

from typing import Any

import numpy as np
from AnyQt.QtCore import QLineF, QPointF, QRectF, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import QWidget

from ...core.ecg.codogram import letters, usual_alphabet
from ...core.ecg.review import Review
from ...core.signals.beats import Beats
from . import ecg_paper
from .drawing import CENTER, FAINT, WHITE, Drawing, DrawingView
from .ecg_paper import BEAT, PULSE, REJECTED, SHEET_WIDTH, SPEED, Trace
from .heart_rate import MARKED, NO_SPANS

SHEET, STRIP, MEDIAN = "sheet", "strip", "median"
CALIPERS = (0, 120, 85)
BEAT_WIDTH, FEWEST_COLUMNS = 50.0, 2  # mm of paper for a median beat, and room for this many
TEXT_SHARE = 0.014  # the size of text, as a share of the paper's width


class EcgView(DrawingView):
    """Set the public fields and call `lay_out`. Only the samples that show are read."""

    failed = Signal(str)
    scrolled = Signal(float)  # by this share of the paper's width
    double_clicked = Signal(float)  # at this time
    menu_wanted = Signal(float, object)  # at this time and this place on the screen

    def __init__(self, parent: QWidget):
        super().__init__(parent)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarAlwaysOff)
        self.viewport().setCursor(Qt.CrossCursor)
        self.review: Review | None = None
        self.kind, self.start, self.seconds, self.gain = STRIP, 0.0, 6.0, 10.0
        self.marks = NO_SPANS
        self.traces: list[Trace] = []
        self.calipers: QLineF | None = None
        self._paper, self._pressed = QRectF(), QPointF()

    @property
    def beats(self) -> Beats | None:
        if self.review is None:
            return None
        return self.review.lead_beats if self.kind == STRIP else self.review.joint_beats

    def lay_out(self) -> None:
        review, analysis = self.review, self.review and self.review.analysis
        width = SHEET_WIDTH if self.kind == SHEET else PULSE + SPEED * self.seconds
        if self.kind == MEDIAN and analysis:
            width = BEAT_WIDTH * max(ecg_paper.beat_columns(len(analysis.leads)), FEWEST_COLUMNS)
        size = self.viewport().size()
        paper = QRectF(0, 0, width, width * size.height() / max(size.width(), 1))
        traces = []
        if self.kind == MEDIAN:
            if analysis:
                beat = analysis.median_beat
                traces = ecg_paper.median_beats(beat, analysis.leads, analysis.grid, paper)
        elif review and review.recording.intervals is None:
            lay = ecg_paper.sheet if self.kind == SHEET else ecg_paper.strips
            try:
                traces = lay(review.recording, self.start, paper)
            except ValueError as error:  # the file may be gone by now
                self.failed.emit(str(error))
        scaled = not traces or traces[0].in_mv
        self.traces = (
            ecg_paper.with_gain(traces, self.gain)
            if scaled
            else ecg_paper.with_fitting_gain(traces)
        )
        self._paper, self.calipers = paper, None
        self.show_drawing(paper, self._draw)

    def reading(self) -> str:
        """What the calipers measure."""
        if self.calipers is None:
            return ""
        seconds = abs(self.calipers.dx()) / self.traces[0].speed
        rate = f" ({60 / seconds:.0f} /min)" if seconds >= 0.2 else ""
        height = f", {-self.calipers.dy() / self.gain:z.2f} mV" if self.traces[0].in_mv else ""
        return f"{1000 * seconds:.0f} ms{rate}{height}"

    def spelled(self, trace: Trace) -> tuple[np.ndarray, str]:
        """The times and the letters of a trace's beats."""
        beats = self.beats
        if beats is None:
            return np.empty(0), ""
        first, last = beats.times.searchsorted([trace.start, trace.stop]).clip(1, len(beats) - 1)
        return beats.times[first:last], letters(beats, usual_alphabet(beats))[
            first - 1 : last - 1
        ].tobytes().decode()

    def _draw(self, drawing: Drawing) -> None:
        paper, traces, size = self._paper, self.traces, TEXT_SHARE * self._paper.width()
        ecg_paper.draw_grid(drawing, paper)
        if self.review is None or self.beats is None:
            return
        if self.kind != MEDIAN:
            ecg_paper.shade(drawing, traces, self.beats.rejected, REJECTED)
            ecg_paper.shade(drawing, traces, self.marks, MARKED)
            ecg_paper.draw_row_marks(drawing, paper, traces, size)
            for trace in traces[-1:]:
                self._draw_beats(drawing, trace, self.beats, size)
        elif self.review.analysis:
            ecg_paper.draw_boundaries(drawing, traces, self.review.analysis.boundaries, size)
        else:
            reason = f"No median beat. {self.review.why_no_analysis}"
            drawing.paragraph(paper.adjusted(5, 5, -5, -5), reason, size)
        ecg_paper.draw_traces(drawing, paper, traces, size)
        if self.calipers is not None:
            self._draw_calipers(drawing, self.calipers, size)

    def _draw_beats(self, drawing: Drawing, trace: Trace, beats: Beats, size: float) -> None:
        """A dot below each beat, a cross where one was deleted, and in a strip the letters."""
        y = trace.box.bottom() - 2 * size
        times = beats.times[slice(*beats.times.searchsorted([trace.start, trace.stop]))]
        drawing.dots(trace.x(times), np.full(len(times), y), BEAT, 0.55 * size)

        def write(time: float, height: float, text: str, color: tuple) -> None:
            if trace.start <= time <= trace.stop:
                box = QRectF(trace.x(time) - 10, height - 5, 20, 10)
                drawing.text(box, text, size, color, True, CENTER)

        corrections = self.review.corrections if self.review else None
        for time in corrections.deleted if corrections else ():
            write(time, y, "×", FAINT)
        for time in corrections.added if corrections else ():
            write(time, y - size, "+", BEAT)
        if self.kind == STRIP:
            for time, letter in zip(*self.spelled(trace), strict=True):
                write(time, trace.box.top() + 2.5 * size, letter, BEAT)

    def _draw_calipers(self, drawing: Drawing, span: QLineF, size: float) -> None:
        legs = [QLineF(x, 0, x, self._paper.bottom()) for x in (span.x1(), span.x2())]
        drawing.line(legs, CALIPERS, 0.06 * size)
        jaws = [QLineF(span.x1(), y, span.x2(), y) for y in (span.y1(), span.y2())]
        drawing.line(jaws, CALIPERS, 0.1 * size)
        label = QRectF(0, 0, 15 * size, 1.5 * size)
        right, left = max(span.x1(), span.x2()) + 1, min(span.x1(), span.x2()) - 1 - label.width()
        x = right if right + label.width() < self._paper.right() else max(left, 0)
        label.moveTo(x, np.clip(span.y1() - size, 0, self._paper.bottom() - label.height()))
        drawing.fill(label, CALIPERS)
        drawing.text(label, self.reading(), size, WHITE, True, CENTER)

    def _time_at(self, point: QPointF) -> float | None:
        if self.kind == MEDIAN:
            return None
        return next((t.time_at(point.x()) for t in self.traces if t.box.contains(point)), None)

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self.lay_out()

    def wheelEvent(self, event: Any) -> None:
        turn = event.angleDelta()
        self.scrolled.emit(-(turn.x() or turn.y()) / 1200)

    def mousePressEvent(self, event: Any) -> None:
        self._pressed, self.calipers = self.millimeters(event), None
        self.viewport().update()

    def mouseMoveEvent(self, event: Any) -> None:
        if event.buttons() & Qt.LeftButton and self.traces:
            self.calipers = QLineF(self._pressed, self.millimeters(event))
            self.viewport().update()

    def mouseDoubleClickEvent(self, event: Any) -> None:
        time = self._time_at(self.millimeters(event))
        if time is not None and event.button() == Qt.LeftButton:
            self.double_clicked.emit(time)

    def contextMenuEvent(self, event: Any) -> None:
        if (time := self._time_at(self.millimeters(event))) is not None:
            self.menu_wanted.emit(time, event.globalPos())
