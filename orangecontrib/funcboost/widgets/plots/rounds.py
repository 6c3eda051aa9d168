"""A booster's error round by round."""

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QWidget
from numpy.typing import ArrayLike

from ...core.validation.stopping import History
from .style import GREY, Color, StyledPlot, class_color, text_color


class RoundPlot(StyledPlot):
    """Errors are shares of the rows, unless `error_title` names another measure."""

    def __init__(self, parent: QWidget, error_title: str = ""):
        super().__init__(parent)
        self.set_x_axis("Round")
        self.set_y_axis(error_title or "Error", "" if error_title else "%")
        self._factor = 1 if error_title else 100
        self.setMinimumWidth(320)

    def sizeHint(self) -> QSize:
        return QSize(440, 340)

    def show_history(self, history: History | None) -> None:
        self.clear()
        legend = []

        def draw(name: str, x: ArrayLike, y: ArrayLike, color: Color, line: Qt.PenStyle) -> None:
            dot = {"symbol": "o", "symbolBrush": color} if np.size(x) == 1 else {}
            pen = pg.mkPen(color, width=2, style=line)
            self.plot(np.array(x), self._factor * np.array(y), pen=pen, antialias=True, **dot)
            legend.append((name, color, line))

        if history is not None:
            lines = {"Training": history.training, "Held out": history.held_out}
            for index, (name, errors) in enumerate(lines.items()):
                if len(errors):
                    draw(name, range(1, len(errors) + 1), errors, class_color(index), Qt.SolidLine)
            last = max(len(history.training), len(history.held_out), 5)
            if history.unboosted is not None:
                level = [history.unboosted] * 2
                draw("Held out, unboosted", [0, last], level, text_color(self), Qt.DashLine)
            worst = max(history.unboosted or 0, *history.training, *history.held_out, 0) or 0.01
            draw(f"Rounds kept: {history.kept}", [history.kept] * 2, [0, worst], GREY, Qt.DotLine)
            self.setRange(xRange=(0, last), yRange=(0, self._factor * worst))
            whole = (1, 1) if last <= 12 else (None, None)  # there is no round 2.5
            self.getAxis("bottom").setTickSpacing(*whole)
        self.set_legend(legend)
