"""Curves on their true axis, in class colors. Every widget that shows curves draws on this."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QGraphicsPathItem, QWidget
from Orange.widgets.visualize.owscatterplotgraph import LegendItem
from Orange.widgets.visualize.utils.plotutils import PlotWidget

from ...adapters.curves.groups import Color, CurveGroups
from ..shared.report import plain

# Qt paints on the GUI thread, so only this much is drawn at a time.
MOST_CURVES, MOST_SEGMENTS, MOST_POINTS = 500, 30_000, 2000
MOST_GROUPS = 100
MOST_NAMED = 15  # groups with a band, a mean and a line in the legend
_INK = 500.0  # for wide and antialiased lines, which are slow; in heights of the plot


class CurvePlot(PlotWidget):
    """The wheel zooms, dragging pans, and a right click shows everything again."""

    def __init__(self, parent: QWidget | None = None, view: pg.ViewBox | None = None):
        super().__init__(parent, viewBox=view or CurveView(), enableMenu=False)
        for side in ("left", "bottom"):
            self.getAxis(side).enableAutoSIPrefix(False)
        self.hideButtons()
        self.legend = LegendItem()
        self.legend.setParentItem(self.getViewBox())
        self.legend.restoreAnchor(((0, 0), (0, 0)))
        self.legend.hide()
        self._ink = _INK

    def sizeHint(self) -> QSize:
        return QSize(480, 380)

    def reset(self) -> None:
        """Remove all that is drawn, and zoom to whatever is drawn next."""
        self.clear()
        self._ink = _INK
        self.set_legend([])
        self.setLabel("left", "")
        self.enableAutoRange()

    def set_legend(self, entries: Sequence[tuple[str, Color]]) -> None:
        self.legend.clear()
        named = [(name, color) for name, color in entries[:MOST_NAMED] if name]
        for name, color in named:
            dot = pg.ScatterPlotItem(pen=color, brush=color, size=10)
            self.legend.addItem(dot, plain(name if len(name) <= 40 else name[:39] + "…"))
        self.legend.setVisible(bool(named))

    def add_curves(
        self,
        grid: np.ndarray,
        curves: np.ndarray,
        color: Color,
        alpha: int = 255,
        width: float = 1,
        style: Qt.PenStyle = Qt.SolidLine,
    ) -> pg.PlotCurveItem:
        """One curve, or one in each row. Use `drawable` to choose among many."""
        grid, curves = _thinned(grid, np.atleast_2d(curves))
        joined = np.tile(np.arange(len(grid)) < len(grid) - 1, len(curves))
        travel = np.abs(np.diff(curves)).sum() / (np.ptp(curves) or 1) if curves.size else 0
        ink = travel + curves.size / 50
        fine = ink <= self._ink / (1 if width > 1 else 4)  # thin lines leave some for wide ones
        self._ink -= ink * fine
        item = pg.PlotCurveItem(
            np.tile(grid, len(curves)),
            curves.ravel(),
            connect=joined,
            pen=pg.mkPen((*color[:3], alpha), width=width if fine else 1, style=style),
            antialias=bool(fine),
        )
        self.addItem(item)
        return item

    def add_band(
        self, grid: np.ndarray, low: np.ndarray, high: np.ndarray, color: Color, alpha: int = 50
    ) -> QGraphicsPathItem:
        if len(grid) > MOST_POINTS // 4:
            starts = _bins(grid, MOST_POINTS // 4)
            low, high = np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
            grid = np.append(grid[starts[:-1]], grid[-1])
        item = QGraphicsPathItem(pg.arrayToQPath(np.r_[grid, grid[::-1]], np.r_[low, high[::-1]]))
        item.setPen(pg.mkPen(None))
        item.setBrush(pg.mkBrush(*color[:3], alpha))
        item.setZValue(-1)
        self.addItem(item)
        return item

    def add_bold(self, grid: np.ndarray, curve: np.ndarray, color: Color) -> None:
        """A curve that stands for a class, above the others."""
        darker = tuple(int(0.8 * part) for part in color)
        self.add_curves(grid, curve, darker, width=3).setZValue(1)

    def start(self, data: CurveGroups, channel: int) -> None:
        """Leave only the legend and the channel's name, at the same zoom."""
        self.clear()
        self._ink = _INK
        self.set_legend([(group.name, group.color) for group in data.groups])
        self.setLabel("left", plain(data.channels[channel]))

    def show_groups(
        self, data: CurveGroups | None, channel: int = 0, curves: bool = True, faint: bool = False
    ) -> np.ndarray:
        """Each class's mean, over its curves or its range. Returns the rows that are drawn.

        `faint` makes a background for curves that are added afterwards.
        """
        if data is None or not data.groups:
            self.reset()
            return np.empty(0, dtype=int)
        self.start(data, channel)
        grid, total = data.grid, sum(len(group.rows) for group in data.groups)
        groups = data.groups[: MOST_GROUPS if curves else MOST_NAMED]
        shown = [drawable(group.rows, grid, len(group.rows) / total) for group in groups]
        count = sum(map(len, shown))
        alpha = int(np.clip(900 / np.sqrt(count), 50, 200) / (2.5 if faint else 1))
        for group, rows in zip(groups, shown, strict=True):
            if curves:
                self.add_curves(grid, data.curves[rows, channel], group.color, alpha)
            if len(groups) > MOST_NAMED:
                continue
            if count < total or not curves:
                self.add_band(grid, group.low[channel], group.high[channel], group.color, 30)
            if not (curves and faint):  # a mean would pass for one of the curves that stand out
                self.add_bold(grid, group.mean[channel], group.color)
        return np.concatenate(shown) if curves else np.empty(0, dtype=int)


class CurveView(pg.ViewBox):
    def __init__(self) -> None:
        super().__init__(enableMenu=False)

    def mouseClickEvent(self, event: pg.GraphicsScene) -> None:
        if event.button() == Qt.RightButton:
            event.accept()
            self.enableAutoRange()


def drawable(rows: np.ndarray, grid: np.ndarray, share: float = 1) -> np.ndarray:
    """The rows, or as many of them as `share` of the plot's budget allows, evenly spread."""
    most = min(MOST_CURVES, MOST_SEGMENTS // min(len(grid), MOST_POINTS))
    count = int(np.ceil(most * share))
    return rows if len(rows) <= count else rows[np.linspace(0, len(rows) - 1, count).astype(int)]


def _bins(grid: np.ndarray, count: int) -> np.ndarray:
    return np.linspace(0, len(grid), count, endpoint=False).astype(int)


def _thinned(grid: np.ndarray, curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Long curves as the least and greatest value of each stretch, so that no spike is lost."""
    if len(grid) <= MOST_POINTS:
        return grid, curves
    starts = _bins(grid, MOST_POINTS // 2)
    extremes = [edge.reduceat(curves, starts, axis=1) for edge in (np.minimum, np.maximum)]
    return grid[starts].repeat(2), np.stack(extremes, axis=2).reshape(len(curves), MOST_POINTS)
