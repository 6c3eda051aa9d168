"""Cross-validated AUC along one setting of naive Bayes."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtGui import QColor, QPalette
from AnyQt.QtWidgets import QWidget
from Orange.widgets.visualize.utils.plotutils import PlotWidget

from ...core.bayes.tuning import AucCurve
from ..shared.report import plain

MOST_IN_LEGEND = 8
MOST_TICKS = 8


class AucPlot(PlotWidget):
    def __init__(self, parent: QWidget):
        super().__init__(parent, enableMenu=False)
        self.setLabel("left", "AUC in the inner folds")
        self.getAxis("left").enableAutoSIPrefix(False)
        self.plotItem.setContentsMargins(4, 8, 10, 4)
        self.legend = self.addLegend(offset=(-10, -10))

    def sizeHint(self) -> QSize:
        return QSize(380, 360)

    def show_nothing(self) -> None:
        self.clear()
        self.getAxis("bottom").setTicks([[]])

    def show_curve(
        self, curve: AucCurve, chosen: float, diseases: Sequence[tuple[str, QColor]]
    ) -> None:
        """The axis is logarithmic, with zero one step before the first positive value."""
        self.clear()
        ink, background = (self.palette().color(role) for role in (QPalette.Text, QPalette.Base))
        background.setAlpha(210)
        self.legend.setLabelTextColor(ink)
        self.legend.setBrush(background)
        positive = curve.values[curve.values > 0]
        least = positive[0] ** 2 / positive[1] if len(positive) > 1 else 0.1
        places = np.log(np.maximum(curve.values, least))
        if len(diseases) > 1:
            for (name, color), auc in zip(diseases, curve.auc.T, strict=True):
                listed = plain(name) if len(diseases) <= MOST_IN_LEGEND else None
                line = self.plot(places, auc, pen=pg.mkPen(color), name=listed, antialias=True)
                line.curve.setToolTip(f"<p>{plain(name)}</p>")
        self.plot(
            places,
            curve.mean,
            pen=pg.mkPen(ink, width=2),
            symbol="o",
            symbolSize=5,
            symbolBrush=ink,
            symbolPen=None,
            name="Mean" if len(diseases) > 1 else plain(diseases[0][0]),
            antialias=True,
        )
        low, high = curve.auc.min(), curve.auc.max()
        span = min(low, high - 0.02), high
        pen = pg.mkPen("#888888", width=2, style=Qt.DotLine)
        self.plot([np.log(max(chosen, least))] * 2, span, pen=pen, name=f"In use: {chosen:.3g}")
        self._label_ticks(places, curve.values)
        rising = curve.mean[-1] > curve.mean[0]
        self.legend.setOffset((-10 if rising else 10, -10))  # the corner that the lines leave free
        self.autoRange(padding=0.06)

    def _label_ticks(self, places: np.ndarray, values: np.ndarray) -> None:
        ticks: list[tuple[float, str]] = []
        for place, value in zip(places, values, strict=True):
            if not ticks or place - ticks[-1][0] >= np.ptp(places) / MOST_TICKS:
                ticks.append((place, f"{value:g}"))
        self.getAxis("bottom").setTicks([ticks])
