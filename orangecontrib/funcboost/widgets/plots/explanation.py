"""Curves under bands that mark stretches: all channels side by side, or one above its evidence."""

from html import escape
from math import ceil

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QWidget
from Orange.widgets.visualize.utils.plotutils import GraphicsView

from ...adapters.curves.explanations import Explanation, Verdict
from ...adapters.curves.groups import ORDERS, CurveGroups, derivative_axis, shown_unit, span_text
from ...core.curves.grid import derivative
from .curves import MOST_NAMED, CurvePanel, group_entry
from .style import EVIDENCE_AGAINST, EVIDENCE_FOR, GREY, Legend, text_color

MOST_PANELS = 24


class ExplanationPlot(GraphicsView):
    """A panel for each channel on show, with one legend for all."""

    def __init__(self, parent: QWidget):
        super().__init__(parent)
        self.setMinimumWidth(400)
        self.sheet = pg.GraphicsLayout()
        self.setCentralItem(self.sheet)
        self.grid, self.key = self.sheet.addLayout(0, 0), Legend()
        self.grid.setContentsMargins(0, 0, 0, 0)
        self.grid.setSpacing(0)
        self.sheet.layout.addItem(self.key, 1, 0)
        self.panels: dict[int, CurvePanel] = {}
        self.strip: CurvePanel | None = None

    def sizeHint(self) -> QSize:
        return QSize(620, 480)

    def show_nothing(self) -> None:
        self._arrange([])
        self.key.set_entries([])

    def show_explanation(
        self,
        explanation: Explanation,
        verdict: Verdict | None,
        stretches: list,
        channels: list[int],
        order: int,
    ) -> None:
        data, ink = explanation.groups, text_color(self)
        self._arrange(channels)
        legend = [group_entry(data, group) for group in data.groups[:MOST_NAMED]]
        for channel, panel in self.panels.items():
            panel.reset()
            for group, entry in zip(data.groups, legend, strict=False):
                mean = derivative(group.mean[channel], data.grid, order)
                panel.add_curves(
                    data.grid, mean, entry.color, 255, 1.5 if verdict else 2, entry.line
                )
            if verdict:
                own = derivative(verdict.curve[channel], data.grid, order)
                panel.add_curves(data.grid, own, ink, width=2.5).setZValue(2)
            _add_bands(panel, stretches, channel, data)
        self._title(data, order)
        marks: list[tuple] = [("relied on", EVIDENCE_FOR, None)]
        if verdict:
            legend.insert(0, ("this curve", ink))  # type: ignore[arg-type]
            marks = [("raises it", EVIDENCE_FOR, None), ("lowers it", EVIDENCE_AGAINST, None)]
        self.key.set_entries([*legend, *(marks if stretches else [])])
        if self.strip is not None:
            self._draw_strip(self.strip, explanation, verdict if stretches else None, channels[0])

    def _arrange(self, channels: list[int]) -> None:
        """Down the columns, so that twelve leads stand as on ECG paper."""
        if channels == list(self.panels):
            return
        self.grid.clear()
        rows = min(len(channels), max(3, ceil(len(channels) / 4)))
        self.panels = {channel: CurvePanel() for channel in channels}
        panels = list(self.panels.values())
        self.strip = CurvePanel() if len(channels) == 1 else None
        for index, panel in enumerate(panels):
            self.grid.addItem(panel, index % rows, index // rows)
        if len(panels) > 3:
            self._make_compact(panels)
        if self.strip is not None:
            self.strip.setFixedHeight(150)
            self.strip.getViewBox().setMouseEnabled(y=False)
            self.grid.addItem(self.strip, 1, 0)
            panels.append(self.strip)
            for panel in panels:
                panel.getAxis("left").setWidth(64)
        for panel in panels:
            panel.sigXRangeChanged.connect(self._follow)

    def _make_compact(self, panels: list[CurvePanel]) -> None:
        font = self.font()
        font.setPointSizeF(0.85 * font.pointSizeF())
        for panel in panels:
            panel.layout.setContentsMargins(2, 0, 6, 0)
            for side in ("left", "bottom"):
                panel.getAxis(side).setStyle(tickFont=font, maxTickLevel=1)
        # With equal room for each view, the edge's axes take none of it.
        for panel in panels:
            panel.layout.setColumnPreferredWidth(1, 100)
            panel.layout.setRowPreferredHeight(2, 100)

    def _follow(self, source: pg.ViewBox, span: tuple[float, float]) -> None:
        """pyqtgraph's own link lines views up on the screen, which is wrong side by side."""
        for panel in filter(None, [*self.panels.values(), self.strip]):
            if not np.allclose(panel.viewRange()[0], span, rtol=1e-9, atol=0):
                panel.setXRange(*span, padding=0)

    def _title(self, data: CurveGroups, order: int) -> None:
        """Axes that panels share are numbered and named only along the sheet's edges."""
        axis, panels = derivative_axis(data.axis, order), list(self.panels.values())
        factor, unit = shown_unit(data.grid, axis.unit)
        rows = self.grid.layout.rowCount()
        x_title = (axis.title or "Grid") if len(panels) <= rows or not unit else ""
        one_scale = bool(data.axis.value_unit)  # as leads are read
        for index, (channel, panel) in enumerate(self.panels.items()):
            name = escape(data.channels[channel])
            panel.setTitle(f"<b>{name}</b>" if name else None, color=text_color(self), size="9pt")
            lowest = self.strip is None and (index % rows == rows - 1 or panel is panels[-1])
            panel.getAxis("bottom").setScale(factor)
            panel.getAxis("bottom").setStyle(showValues=lowest or self.strip is not None)
            panel.set_x_axis(x_title if lowest else "", unit if lowest else "", axis.falling)
            panel.getAxis("left").setStyle(showValues=index < rows or not one_scale)
            if index < rows:
                panel.set_y_axis(ORDERS[order] if order else "Value", axis.value_unit)
        if self.strip is not None:
            self.strip.reset()
            self.strip.getAxis("bottom").setScale(factor)
            self.strip.set_x_axis(x_title, unit, axis.falling)
        panels[0].setXRange(data.grid[0], data.grid[-1], padding=0.01)
        spans = [span for panel in panels if (span := panel.vb.childrenBounds()[1])]
        for panel in panels if one_scale and spans else ():
            panel.setYRange(np.min(spans), np.max(spans), padding=0.03)

    def _draw_strip(
        self, strip: CurvePanel, explanation: Explanation, verdict: Verdict | None, channel: int
    ) -> None:
        grid, importance = explanation.groups.grid, explanation.importance
        zero = np.zeros(len(grid))
        if verdict and verdict.contributions:
            line = verdict.contributions.places[channel].sum(axis=0)
            strip.add_band(grid, zero, np.maximum(line, 0), EVIDENCE_FOR, 150)
            strip.add_band(grid, np.minimum(line, 0), zero, EVIDENCE_AGAINST, 150)
            strip.add_curves(grid, line, text_color(self))
            strip.set_y_axis("Adds")
        elif importance and importance.stretches:
            folds = 100 * importance.by_fold[:, channel].sum(axis=1)
            strip.add_band(grid, folds.min(axis=0), folds.max(axis=0), GREY, 70)
            strip.add_curves(grid, 100 * importance.places[channel].sum(axis=0), text_color(self))
            strip.set_y_axis("Importance", "%")
            strip.setYRange(0, 100 * importance.by_fold.sum(axis=2).max())
            self.key.set_entries([*self.key.entries, ("range of the folds", GREY, None)])
        strip.setXRange(grid[0], grid[-1], padding=0.01)


def _add_bands(panel: CurvePanel, stretches: list, channel: int, data: CurveGroups) -> None:
    """The larger a stretch's share, the stronger its band."""
    margin = np.diff(data.grid).min() / 2  # or a stretch of one point would not show
    for each in stretches:
        if each.channel == channel:
            color = EVIDENCE_FOR if each.share > 0 else EVIDENCE_AGAINST
            alpha = 30 + int(60 * abs(each.share / stretches[0].share))
            tip = f"{span_text(each.start, each.stop, data.grid, data.axis.unit)}: {each.share:.0%}"
            panel.add_stretch(each.start - margin, each.stop + margin, color, alpha, escape(tip))
