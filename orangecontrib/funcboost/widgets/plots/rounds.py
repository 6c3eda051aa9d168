"""A booster's error round by round."""

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtGui import QPalette
from AnyQt.QtWidgets import QWidget
from Orange.widgets.visualize.utils.plotutils import PlotWidget

from ...core.validation.stopping import History

TRAINING, HELD_OUT, GREY = "#3a9bdc", "#e8542f", "#888888"


class RoundPlot(PlotWidget):
    def __init__(self, parent: QWidget):
        super().__init__(parent, enableMenu=False)
        self.setLabel("bottom", "Round")
        self.setLabel("left", "Error (%)")
        self.getAxis("left").enableAutoSIPrefix(False)
        self.setMinimumWidth(320)
        self.legend = self.addLegend(offset=(-10, 10))

    def sizeHint(self) -> QSize:
        return QSize(440, 340)

    def show_history(self, history: History | None) -> None:
        self.clear()
        if history is None:
            return
        ink = self.palette().color(QPalette.Text).name()
        self.legend.setLabelTextColor(ink)
        for name, errors, color in [
            ("Training", history.training, TRAINING),
            ("Held out", history.held_out, HELD_OUT),
        ]:
            if len(errors):
                rounds = np.arange(1, len(errors) + 1)
                dot = {"symbol": "o", "symbolBrush": color} if len(errors) == 1 else {}
                self.plot(rounds, 100 * errors, pen=_pen(color), name=name, antialias=True, **dot)
        last = max(len(history.training), len(history.held_out), 5)
        if history.unboosted is not None:
            level = [100 * history.unboosted] * 2
            self.plot([0, last], level, pen=_pen(ink, Qt.DashLine), name="Held out, unboosted")
        worst = max(0.01, history.unboosted or 0, *history.training, *history.held_out)
        kept = [history.kept] * 2, [0, 100 * worst]
        self.plot(*kept, pen=_pen(GREY, Qt.DotLine), name=f"Rounds kept: {history.kept}")
        self.setRange(xRange=(0, last), yRange=(0, 140 * worst))  # room for the legend


def _pen(color: str, style: Qt.PenStyle = Qt.SolidLine) -> object:
    return pg.mkPen(color, width=2, style=style)
