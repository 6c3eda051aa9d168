"""Class means under bands that mark stretches, above a strip with the weight of each place."""

import numpy as np
import pyqtgraph as pg
from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import QWidget
from Orange.widgets.visualize.utils.plotutils import PlotItem

from ...adapters.curves.explanations import ORDERS, Explanation, Verdict
from ...core.curves.grid import derivative
from ..shared.report import plain
from .curves import CurvePlot, CurveView, group_entry

TELLING, FOR, AGAINST = (240, 170, 20), (40, 160, 80), (170, 70, 200)
ORDER_COLORS = (130, 130, 130), (0, 150, 160), (200, 110, 0)
MOST_BANDS = 8


class ExplanationPlot(CurvePlot):
    """The strip is part of the same plot item, so a saved image or a report has both."""

    def __init__(self, parent: QWidget):
        super().__init__(parent)
        self.setMinimumWidth(420)
        self.strip = PlotItem(viewBox=CurveView(), enableMenu=False)
        self.strip.hideButtons()
        self.strip.setFixedHeight(130)
        self.strip.setXLink(self.plotItem)
        self.strip.getViewBox().setMouseEnabled(y=False)
        self.strip.getAxis("left").enableAutoSIPrefix(False)
        self.strip_legend = self.strip.addLegend(offset=(5, -1), colCount=len(ORDERS))
        self.strip_legend.anchor((0, 0), (0, 0))
        for plot in self.plotItem, self.strip:
            plot.getAxis("left").setWidth(70)
        self.plotItem.layout.addItem(self.strip, 5, 0, 1, 3)

    def show_explanation(
        self, explanation: Explanation | None, verdict: Verdict | None, channel: int, order: int
    ) -> None:
        self.reset()
        self.strip.clear()
        if explanation is None:
            for plot in self.plotItem, self.strip:
                plot.setLabel("left", "")
                plot.setRange(xRange=(0, 1), yRange=(0, 1))
            return
        data = explanation.groups[order]
        self.show_groups(data, channel, curves=False)
        self.setLabel(
            "left", plain(", ".join(filter(None, [data.channels[channel], ORDERS[order]])))
        )
        legend = [group_entry(data, group) for group in data.groups]
        ink = self.palette().color(QPalette.Text)
        if verdict is None:
            legend.insert(0, ("tells classes apart", TELLING))
        else:
            for group in data.groups:
                if len(rows := np.intersect1d(group.rows, verdict.similar)):
                    self.add_curves(
                        data.grid, data.curves[rows, channel], group_entry(data, group).color
                    )
            own = derivative(verdict.curve[channel], data.grid, order)
            self.add_curves(data.grid, own, ink.getRgb(), width=2).setZValue(2)
            legend[:0] = [("this curve", ink.getRgb()[:3]), ("for", FOR), ("against", AGAINST)]
        self.set_legend(legend)
        self._add_bands((verdict or explanation).stretches, verdict is not None, channel, order)

        weights = verdict.contributions.places if verdict else 100 * explanation.importance
        self.strip.setLabel("left", "Part of the score" if verdict else "Importance (%)")
        self.strip.getAxis("left").resizeEvent()  # centers the new label
        self.strip_legend.setLabelTextColor(ink)
        for name, color, line in zip(ORDERS, ORDER_COLORS, weights[channel], strict=True):
            pen, brush = pg.mkPen(color), pg.mkBrush(*color, 50)
            self.strip.plot(data.grid, line, pen=pen, brush=brush, fillLevel=0, name=name)
        low, high = min(weights.min(), 0), max(weights.max(), 0)
        self.strip.setYRange(low, high + 0.45 * (high - low))  # room for the legend

    def _add_bands(self, stretches: list, one_curve: bool, channel: int, order: int) -> None:
        """Stretches that count in another derivative than the one on show are fainter."""
        for stretch in stretches[:MOST_BANDS]:
            if stretch.channel != channel:
                continue
            color = AGAINST if stretch.share < 0 else FOR if one_curve else TELLING
            strength = abs(stretch.share / stretches[0].share) * (
                1 if stretch.order == order else 0.3
            )
            band = pg.LinearRegionItem(
                (stretch.start, stretch.stop),
                movable=False,
                pen=pg.mkPen(*color, 30 + int(90 * strength)),
                brush=pg.mkBrush(*color, 10 + int(80 * strength)),
            )
            band.setToolTip(
                f"{stretch.start:g} to {stretch.stop:g}, {ORDERS[stretch.order].lower()}: "
                f"{stretch.share:.0%}"
            )
            band.setZValue(-2)
            self.addItem(band, ignoreBounds=True)
