"""Curves on their true axis, in class colors. Every widget that shows curves draws on this."""

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QGraphicsPathItem

from ...adapters.curves.groups import CurveGroups, Group, shown_unit
from ...core.roles import NO, YES
from .style import (
    GREY,
    Color,
    LegendEntry,
    Panel,
    StyledPlot,
    class_color,
    class_line,
    text_color,
    value_colors,
)

# Qt paints on the GUI thread, so only this much is drawn at a time.
MOST_CURVES, MOST_SEGMENTS, MOST_POINTS = 500, 50_000, 2000
FEWEST_CURVES = 60  # however long they are
MOST_GROUPS = 100
MOST_NAMED = 24  # groups with a mean and a line in the legend
MOST_RANGES = 6  # more bands would blur into one
_INK = 500.0  # for wide and antialiased lines, which are slow; in heights of the plot


class CurveView(pg.ViewBox):
    """The wheel zooms, dragging pans, and a right click shows everything again."""

    def __init__(self) -> None:
        super().__init__(enableMenu=False)

    def mouseClickEvent(self, event: pg.GraphicsScene) -> None:
        if event.button() == Qt.RightButton:
            event.accept()
            self.enableAutoRange()


class CurvePanel(Panel):
    def __init__(self, view: pg.ViewBox | None = None):
        super().__init__(view or CurveView())
        self._ink = _INK

    def reset(self) -> None:
        """Remove all that is drawn, and zoom to whatever is drawn next."""
        self.clear()
        self._ink = _INK
        self.set_legend([])
        self.set_x_axis("")
        self.set_y_axis("")
        self.enableAutoRange()

    def add_curves(
        self,
        grid: np.ndarray,
        curves: np.ndarray,
        color: Color,
        alpha: int = 255,
        width: float = 1,
        style: Qt.PenStyle = Qt.SolidLine,
    ) -> pg.PlotCurveItem:
        """One curve, or one in each row. NaN is not drawn. Use `drawable` to choose among many."""
        grid, curves = _thinned(grid, np.atleast_2d(curves))
        known = ~np.isnan(curves)
        joined, values = np.pad(known[:, 1:], ((0, 0), (0, 1)))[known], curves[known]
        height = np.ptp(values) if values.size else 0
        ink = np.nansum(np.abs(np.diff(curves))) / (height or 1) + values.size / 50
        fine = ink <= self._ink / (1 if width > 1 else 4)  # thin lines leave some for wide ones
        if fine:
            self._ink -= ink
        item = pg.PlotCurveItem(
            np.broadcast_to(grid, curves.shape)[known],
            values,
            connect=joined,
            pen=pg.mkPen((*color[:3], alpha), width=width if fine else 1, style=style),
            antialias=bool(fine),
        )
        self.addItem(item)
        return item

    def add_band(
        self, grid: np.ndarray, low: np.ndarray, high: np.ndarray, color: Color, alpha: int = 50
    ) -> None:
        """The area between two curves."""
        grid, low, high = (values[~np.isnan(low)] for values in (grid, low, high))
        if len(grid) > MOST_POINTS // 4:
            starts = _bins(grid, MOST_POINTS // 4)
            low, high = np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)
            grid = np.append(grid[starts[:-1]], grid[-1])
        item = QGraphicsPathItem(pg.arrayToQPath(np.r_[grid, grid[::-1]], np.r_[low, high[::-1]]))
        item.setPen(pg.mkPen(None))
        item.setBrush(pg.mkBrush(*color[:3], alpha))
        item.setZValue(-1)
        self.addItem(item)

    def add_stretch(self, start: float, stop: float, color: Color, alpha: int, tip: str) -> None:
        """A stretch of the axis, shaded from top to bottom."""
        if sum(text_color(self)) > 384:  # a bright band would glare in a dark theme
            alpha = alpha * 3 // 5
        pen, brush = pg.mkPen(*color, alpha), pg.mkBrush(*color, alpha)
        item = pg.LinearRegionItem((start, stop), movable=False, pen=pen, brush=brush)
        item.setToolTip(tip)
        item.setZValue(-2)
        self.addItem(item, ignoreBounds=True)

    def add_bold(self, grid: np.ndarray, curve: np.ndarray, entry: LegendEntry) -> None:
        """A curve that stands for a class, above the others."""
        self.add_curves(grid, curve, entry.color, width=3, style=entry.line).setZValue(1)

    def start(self, data: CurveGroups, channel: int) -> None:
        """Leave only the legend and the axes' titles, at the same zoom."""
        self.clear()
        self._ink = _INK
        self.set_legend(group_entry(data, group) for group in data.groups[:MOST_NAMED])
        factor, unit = shown_unit(data.grid, data.axis.unit)
        self.getAxis("bottom").setScale(factor)
        self.set_x_axis(data.axis.title or "Grid", unit, data.axis.falling)
        self.set_y_axis(data.value_title(channel), data.axis.value_unit)

    def show_groups(
        self,
        data: CurveGroups | None,
        channel: int = 0,
        curves: bool = True,
        faint: bool = False,
        share: float = 1,
    ) -> np.ndarray:
        """Each class's mean, over its curves or its range. Returns the rows that are drawn.

        `faint` makes a background for curves that are added afterwards. A preview may ask for a
        `share` of the usual number of curves.
        """
        if data is None or not data.groups:
            self.reset()
            return np.empty(0, dtype=int)
        self.start(data, channel)
        grid, total = data.grid, sum(len(group.rows) for group in data.groups)
        groups = data.groups[: MOST_GROUPS if curves else MOST_NAMED]
        shown = [drawable(group.rows, data, share * len(group.rows) / total) for group in groups]
        count = sum(map(len, shown))
        alpha = int(np.clip(700 / np.sqrt(count), 40, 150) / (2.5 if faint else 1))
        for group, rows in zip(groups, shown, strict=True):
            entry = group_entry(data, group)
            if curves and data.observed is not None:
                self._add_observations(data, rows, channel, entry.color)
            if curves:
                self.add_curves(grid, data.lines(rows, channel), entry.color, alpha)
            if (count < total or not curves) and len(groups) <= MOST_RANGES:
                self.add_band(grid, group.low[channel], group.high[channel], entry.color, 30)
            # A mean would pass for one of the curves that stand out.
            if len(groups) <= MOST_NAMED and not (curves and faint):
                self.add_bold(grid, group.mean[channel], entry)
        return np.concatenate(shown) if curves else np.empty(0, dtype=int)

    def _add_observations(
        self, data: CurveGroups, rows: np.ndarray, channel: int, color: Color
    ) -> None:
        assert data.observed is not None
        curves, points = np.nonzero(data.observed[rows, channel])
        values = data.curves[rows[curves], channel, points]
        brush = pg.mkBrush(*color, 130)
        self.addItem(pg.ScatterPlotItem(data.grid[points], values, size=4, pen=None, brush=brush))


class CurvePlot(StyledPlot):
    PANEL = CurvePanel

    def sizeHint(self) -> QSize:
        return QSize(480, 380)


def group_entry(data: CurveGroups, group: Group) -> LegendEntry:
    """How a group is drawn."""
    if group.value is None:
        return LegendEntry(group.name, GREY)
    color = class_color(0) if data.column is None else value_colors(data.column)[group.value]
    bare = data.column is not None and group.name.lower() in YES | NO
    name = f"{data.column}: {group.name}" if bare else group.name
    return LegendEntry(name, color, class_line(group.value))


def drawable(rows: np.ndarray, data: CurveGroups, share: float = 1) -> np.ndarray:
    """The rows, or as many of them as `share` of the plot's budget allows, evenly spread."""
    length = len(data.grid) if data.observed is None else len(data.grid) // 4 + 1
    count = int(np.ceil(share * np.clip(MOST_SEGMENTS // length, FEWEST_CURVES, MOST_CURVES)))
    return rows if len(rows) <= count else rows[np.linspace(0, len(rows) - 1, count).astype(int)]


def _bins(grid: np.ndarray, count: int) -> np.ndarray:
    return np.linspace(0, len(grid), count, endpoint=False).astype(int)


def _thinned(grid: np.ndarray, curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Long curves as the least and greatest value of each stretch, so that no spike is lost."""
    if len(grid) <= MOST_POINTS:
        return grid, curves
    starts = _bins(grid, MOST_POINTS // 2)
    extremes = [edge.reduceat(curves, starts, axis=1) for edge in (np.fmin, np.fmax)]
    return grid[starts].repeat(2), np.stack(extremes, axis=2).reshape(len(curves), MOST_POINTS)
