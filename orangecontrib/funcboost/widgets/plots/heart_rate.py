"""Plots of a recording's beats: the heart rate, the tachogram and the Poincaré plot."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QRectF, Qt
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtGui import QColor, QPainter
from AnyQt.QtWidgets import QWidget
from Orange.widgets.visualize.utils.plotutils import AxisItem, GraphicsView

from ...core.signals.beats import Beats
from ...core.signals.variability import normal_intervals
from .ecg_paper import BEAT, REJECTED, clock, clock_step, merged
from .style import EVIDENCE_FOR, GREY, Color, Panel, StyledPlot, class_color, text_color

MARKED, SHOWN = (*EVIDENCE_FOR, 80), (*BEAT, 70)
NORMAL, ABNORMAL = class_color(0), class_color(1)
NO_SPANS = np.empty((0, 2))
CELLS = 500, 150  # across and up; of the points in one cell, one is drawn


class ClockAxis(AxisItem):
    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        return [(clock_step(70 * (high - low) / max(size, 1)), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [clock(value) if value >= 0 else "" for value in values]


class Spans(pg.GraphicsObject):
    """Shades stretches of time from the top of the plot to its bottom."""

    def __init__(self, plot: Any, color: Color):
        super().__init__()
        self.color, self.spans = QColor(*color), NO_SPANS
        plot.addItem(self, ignoreBounds=True)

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
        for start, stop in merged(seen, pixel):  # a day may have thousands
            box = QRectF(start, view.top(), max(stop - start, pixel), view.height())
            painter.fillRect(box, self.color)


def heart_rates(beats: Beats, points: int) -> tuple[np.ndarray, np.ndarray]:
    """Times and rates a minute, averaged down to about this many points. A gap is NaN."""
    ends, intervals = beats.times[1:][beats.linked], beats.intervals[beats.linked]
    step = max(beats.duration, 1) / points
    _, slot, count = np.unique(ends // step, return_inverse=True, return_counts=True)
    times, rates = np.bincount(slot, ends) / count, 60 * count / np.bincount(slot, intervals)
    gaps = 1 + np.flatnonzero(np.diff(times) > 3 + 3 * step)
    return np.insert(times, gaps, times[gaps]), np.insert(rates, gaps, np.nan)


class Overview(StyledPlot):
    """The heart rate over the whole recording. A click or a drag moves the paper."""

    picked = Signal(float)

    def __init__(self, parent: QWidget):
        super().__init__(parent)
        self.plotItem.setAxisItems({"bottom": ClockAxis("bottom")})
        self.set_y_axis("Rate", "/min")
        self.setMouseEnabled(False, False)
        self.setFixedHeight(110)
        self.line = self.plot(connect="finite", antialias=True)
        self.rejected, self.marked, self.shown = (Spans(self, c) for c in (REJECTED, MARKED, SHOWN))

    def show_beats(self, beats: Beats | None) -> None:
        times, rates = heart_rates(beats, 600) if beats else np.empty((2, 0))
        self.line.setData(times, rates, pen=pg.mkPen(text_color(self)))
        self.rejected.set_spans(NO_SPANS if beats is None else beats.rejected)
        self.setXRange(0, 60 if beats is None else max(1, beats.duration), padding=0)
        self.setYRange(np.nanmin(rates, initial=60) - 5, np.nanmax(rates, initial=80) + 5)

    def mousePressEvent(self, event: Any) -> None:
        self.picked.emit(self.getViewBox().mapSceneToView(self.mapToScene(event.pos())).x())

    def mouseMoveEvent(self, event: Any) -> None:
        if event.buttons() & Qt.LeftButton:
            self.mousePressEvent(event)


class IntervalPlots(GraphicsView):
    """A tachogram, and below it the Poincaré plot of the stretch that the tachogram shows."""

    double_clicked = Signal(float)  # at this time
    menu_wanted = Signal(float, object)  # at this time and this place on the screen

    def __init__(self, parent: QWidget):
        super().__init__(parent)
        self.setCentralItem(layout := pg.GraphicsLayout())
        self.tachogram, self.poincare = Panel(), Panel()
        layout.addItem(self.tachogram, 0, 0)
        layout.addItem(self.poincare, 1, 0)
        layout.layout.setAlignment(self.poincare, Qt.AlignHCenter)
        layout.geometryChanged.connect(
            lambda: self.poincare.setMaximumWidth(layout.height() / 2 + 60)
        )
        self.tachogram.setAxisItems({"bottom": ClockAxis("bottom")})
        self.tachogram.set_y_axis("RR interval", "ms")
        self.tachogram.setMouseEnabled(True, False)
        self.poincare.set_x_axis("RR interval", "ms")
        self.poincare.set_y_axis("Next RR interval", "ms")
        self.poincare.setMouseEnabled(False, False)
        self.poincare.setAspectLocked()
        self.poincare.set_legend(
            [("Normal", NORMAL, None), ("Premature or a pause", ABNORMAL, None)]
        )
        self.poincare.addItem(pg.InfiniteLine(angle=45, pen=pg.mkPen(GREY)), ignoreBounds=True)
        self.rejected, self.marked = (Spans(self.tachogram, color) for color in (REJECTED, MARKED))
        self.dots = {
            panel: [
                panel.plot(pen=None, symbol="o", symbolPen=None, symbolBrush=color)
                for color in (NORMAL, ABNORMAL)
            ]
            for panel in (self.tachogram, self.poincare)
        }
        self._times = self._intervals = np.empty(0)
        self._normal = np.empty(0, bool)
        self._reach = 0.0, 1.0
        self.tachogram.sigXRangeChanged.connect(self._draw)

    def show_beats(self, beats: Beats | None, keep_range: bool = False) -> None:
        self._times = self._intervals = np.empty(0)
        self.rejected.set_spans(NO_SPANS if beats is None else beats.rejected)
        if beats is not None and beats.linked.any():
            self._times, self._intervals = beats.times[1:], 1000 * beats.intervals
            self._normal = np.isfinite(normal_intervals(beats))
            # A few artifacts in a day would squeeze all other intervals together.
            low, high = np.nanquantile(self._intervals, [0.0002, 0.9998])
            self._reach = low - 40, high + 40
            self.tachogram.setYRange(*self._reach)
            self.poincare.setRange(xRange=self._reach, yRange=self._reach)
            self.tachogram.setLimits(xMin=0, xMax=beats.duration, minXRange=min(3, beats.duration))
            if not keep_range:
                self.tachogram.setXRange(0, beats.duration, padding=0)
        self._draw()

    def center_on(self, time: float) -> None:
        half = min(np.ptp(self.tachogram.viewRange()[0]), 60) / 2
        self.tachogram.setXRange(time - half, time + half, padding=0)

    def _draw(self) -> None:
        span = self.tachogram.viewRange()[0]
        seen = slice(self._times.searchsorted(span[0]), self._times.searchsorted(span[1], "right"))
        times, intervals, normal = self._times[seen], self._intervals[seen], self._normal[seen]
        height = np.ptp(self._reach) / CELLS[1]
        self._scatter(self.tachogram, times, intervals, normal, (np.ptp(span) / CELLS[0], height))
        pairs = intervals[:-1], intervals[1:], normal[:-1] & normal[1:]
        self._scatter(self.poincare, *pairs, (height, height))

    def _scatter(
        self, panel: Panel, x: np.ndarray, y: np.ndarray, normal: np.ndarray, cell: tuple
    ) -> None:
        known, few = np.isfinite(x + y), len(x) < 2000
        for dots, kind in zip(self.dots[panel], (normal, ~normal), strict=True):
            points = np.flatnonzero(known & kind)
            if not few:
                cells = x[points] // cell[0] * 1e6 + y[points] // cell[1]
                points = points[np.unique(cells, return_index=True)[1]]
            dots.setData(x[points], y[points], symbolSize=6 if len(x) < 300 else 3)

    def _time_at(self, event: Any) -> float | None:
        box, point = self.tachogram.getViewBox(), self.mapToScene(event.pos())
        inside = len(self._times) and box.sceneBoundingRect().contains(point)
        return box.mapSceneToView(point).x() if inside else None

    def mouseDoubleClickEvent(self, event: Any) -> None:
        if (time := self._time_at(event)) is not None:
            self.double_clicked.emit(time)

    def contextMenuEvent(self, event: Any) -> None:
        if (time := self._time_at(event)) is not None:
            self.menu_wanted.emit(time, event.globalPos())
