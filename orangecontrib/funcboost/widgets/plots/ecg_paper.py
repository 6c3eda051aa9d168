"""A strip of ECG paper, and an overview of the whole recording. Only what shows is drawn."""

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QRectF, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtGui import QColor, QPainter
from AnyQt.QtWidgets import QWidget

from ...core.files.recordings.reader import Recording
from ...core.signals.beats import Beats

# Paper is light in a dark theme too.
PAPER, FINE, BOLD, INK = "#fffafa", "#fbe3e3", "#efb0b0", "#1a1a1a"
BEAT, REJECTED, MARKED = "#1f6fb4", (110, 110, 110, 80), (255, 190, 0, 80)
SECONDS_A_MM = 0.04
NO_SPANS = np.empty((0, 2))


def clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds, 2), 60)
    hours, minutes = divmod(int(minutes), 60)
    rest = f"{'0' * (seconds < 10)}{seconds:g}"
    return f"{hours}:{minutes:02}:{rest}" if hours else f"{minutes}:{rest}"


class ClockAxis(pg.AxisItem):
    STEPS = (1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400)

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        least = 70 * (high - low) / max(size, 1)
        return [(next((step for step in self.STEPS if step >= least), least), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [clock(value) if value >= 0 else "" for value in values]


class Spans(pg.GraphicsObject):
    """Shades stretches of time from the top of the plot to its bottom."""

    def __init__(self, color: tuple[int, int, int, int]):
        super().__init__()
        self.color, self.spans = QColor(*color), NO_SPANS

    def set_spans(self, spans: np.ndarray) -> None:
        self.spans = spans
        self.update()

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewRangeChanged(self) -> None:
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: object) -> None:
        view, pixel = self.boundingRect(), self.pixelWidth()
        seen = self.spans[(self.spans[:, 1] > view.left()) & (self.spans[:, 0] < view.right())]
        if not pixel or not len(seen):
            return
        # Spans that touch on the screen are joined: a day may have thousands.
        reach = np.maximum.accumulate(seen[:, 1]) + pixel
        first = np.flatnonzero(np.append(True, seen[1:, 0] > reach[:-1]))
        for start, stop in zip(seen[first, 0], reach[np.append(first[1:], 0) - 1], strict=True):
            painter.fillRect(QRectF(start, view.top(), stop - start, view.height()), self.color)


class TimePlot(pg.PlotWidget):
    def __init__(self, parent: QWidget, unit: str):
        super().__init__(parent, PAPER, axisItems={"bottom": ClockAxis("bottom")}, enableMenu=False)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setLabel("left", unit, color=INK)
        self.getAxis("left").setWidth(50)
        self.getAxis("left").enableAutoSIPrefix(False)
        for side in ("left", "bottom"):
            self.getAxis(side).setTextPen(INK)
        self.line = self.plot(pen=pg.mkPen(INK), connect="finite", antialias=True)
        self.rejected, self.marked = Spans(REJECTED), Spans(MARKED)
        self.addItem(self.rejected, ignoreBounds=True)
        self.addItem(self.marked, ignoreBounds=True)


class Paper(TimePlot):
    """Its squares are square: 0.04 s wide, as at 25 mm/s."""

    scrolled = Signal(float)  # by this share of the strip

    def __init__(self, parent: QWidget):
        super().__init__(parent, "mV")
        self.recording: Recording | None = None
        self.beats: Beats | None = None
        self.letters = np.empty(0, "S1")
        self.start, self.seconds, self.gain = 0.0, 6.0, 10.0
        self.rules = [self.plot(pen=pg.mkPen(color), connect="pairs") for color in (FINE, BOLD)]
        for rule in self.rules:
            rule.setZValue(-1)
        self.dots = self.plot(pen=None, symbol="o", symbolSize=6, symbolPen=None, symbolBrush=BEAT)
        self.labels: list[pg.TextItem] = []
        self.getViewBox().sigResized.connect(self.draw)

    def wheelEvent(self, event) -> None:  # type: ignore[no-untyped-def]
        turn = event.angleDelta()
        self.scrolled.emit(-(turn.x() or turn.y()) / 1200)

    def draw(self) -> None:
        start, stop = self.start, self.start + self.seconds
        times, values = self._trace(start, stop)
        known = values[np.isfinite(values)]
        middle = np.median(known) if len(known) else 0
        box = self.getViewBox()
        height = self.seconds / SECONDS_A_MM / self.gain * box.height() / max(box.width(), 1)
        bottom, top = middle - height / 2, middle + height / 2
        box.setRange(xRange=(start, stop), yRange=(bottom, top), padding=0)
        self.line.setData(times, values.clip(bottom - height, top + height))
        # With no samples, a level line would look like a heart that has stopped.
        self.line.setVisible(self.recording is not None and self.recording.intervals is None)
        for rule, mm in zip(self.rules, (1, 5), strict=True):
            across = _multiples(start, stop, mm * SECONDS_A_MM).repeat(2)
            up = _multiples(bottom, top, mm / self.gain).repeat(2)
            rule.setVisible(len(across) < box.width() / 1.5)  # 3 pixels apart at the least
            rule.setData(
                np.append(across, np.resize([start, stop], len(up))),
                np.append(np.resize([bottom, top], len(across)), up),
            )
        beats = self.beats.times if self.beats else np.empty(0)
        seen = np.arange(*beats.searchsorted([start, stop]))
        self.dots.setData(beats[seen], np.interp(beats[seen], times, values))
        lettered = seen[(seen > 0) & (seen <= len(self.letters))]
        self._write(beats[lettered], top, self.letters[lettered - 1])

    def _trace(self, start: float, stop: float) -> tuple[np.ndarray, np.ndarray]:
        """The visible samples; zeros where there are none, for an RR list's beats to sit on."""
        if self.recording is not None and len(self.recording.signal):
            rate, signal = self.recording.rate, self.recording.signal
            first = min(int(start * rate), len(signal) - 1)
            values = signal[first : int(stop * rate) + 2].astype(float)
            return (first + np.arange(len(values))) / rate, values
        return np.array([start, stop]), np.zeros(2)

    def _write(self, times: np.ndarray, top: float, letters: np.ndarray) -> None:
        while len(self.labels) < len(times):
            self.labels.append(pg.TextItem(color=BEAT, anchor=(0.5, 0)))
            self.addItem(self.labels[-1], ignoreBounds=True)
        for place, label in enumerate(self.labels):
            label.setVisible(place < len(times))
            if place < len(times):
                label.setPlainText(letters[place].decode())
                label.setPos(times[place], top)


class Overview(TimePlot):
    """The heart rate over the whole recording. A click or a drag moves the strip."""

    picked = Signal(float)
    POINTS = 600

    def __init__(self, parent: QWidget):
        super().__init__(parent, "per minute")
        self.setFixedHeight(110)
        self.window_span = Spans((31, 111, 180, 70))
        self.addItem(self.window_span, ignoreBounds=True)

    def show_beats(self, beats: Beats | None) -> None:
        times = rates = np.empty(0)
        if beats is not None and beats.linked.any():
            ends, intervals = beats.times[1:][beats.linked], beats.intervals[beats.linked]
            step = beats.duration / self.POINTS
            _, slot, count = np.unique(ends // step, return_inverse=True, return_counts=True)
            times, rates = (
                np.bincount(slot, ends) / count,
                60 * count / np.bincount(slot, intervals),
            )
        self.line.setData(
            times, rates, connect=np.diff(times, append=np.inf) < 3 + times[-1:].sum() / 200
        )
        self.setXRange(0, max(1, beats.duration) if beats is not None else 60, padding=0)
        self.setYRange(rates.min(initial=60) - 5, rates.max(initial=80) + 5)

    def mousePressEvent(self, event) -> None:  # type: ignore[no-untyped-def]
        self.picked.emit(self.getViewBox().mapSceneToView(self.mapToScene(event.pos())).x())

    def mouseMoveEvent(self, event) -> None:  # type: ignore[no-untyped-def]
        if event.buttons() & Qt.LeftButton:
            self.mousePressEvent(event)


def _multiples(low: float, high: float, step: float) -> np.ndarray:
    return step * (np.ceil(low / step) + np.arange(int((high - low) / step) + 1))
