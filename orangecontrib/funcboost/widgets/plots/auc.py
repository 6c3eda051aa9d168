"""Cross-validated AUC along one setting of naive Bayes."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QSize, Qt
from AnyQt.QtWidgets import QWidget

from ...core.bayes.tuning import AucCurve
from .style import GREY, LegendEntry, StyledPlot, text_color

MOST_TICKS = 8


class AucPlot(StyledPlot):
    def __init__(self, parent: QWidget):
        super().__init__(parent)
        self.set_y_axis("AUC in the inner folds")

    def sizeHint(self) -> QSize:
        return QSize(380, 360)

    def show_nothing(self) -> None:
        self.clear()
        self.getAxis("bottom").setTicks([[]])
        self.set_legend([])

    def show_curve(self, curve: AucCurve, chosen: float, diseases: Sequence[LegendEntry]) -> None:
        """The axis is logarithmic, with zero one step before the first positive value."""
        self.clear()
        ink, legend = text_color(self), [*diseases] if len(diseases) > 1 else []
        positive = curve.values[curve.values > 0]
        least = positive[0] ** 2 / positive[1] if len(positive) > 1 else 0.1
        places = np.log(np.maximum(curve.values, least))
        for (name, color, style), auc in zip(legend, curve.auc.T, strict=False):
            line = self.plot(places, auc, pen=pg.mkPen(color, style=style), antialias=True)
            line.curve.setToolTip(f"<p>{escape(name)}</p>")
        self.plot(
            places,
            curve.mean,
            pen=pg.mkPen(ink, width=2),
            symbol="o",
            symbolSize=5,
            symbolBrush=ink,
            symbolPen=None,
            antialias=True,
        )
        low, high = curve.auc.min(), curve.auc.max()
        span = min(low, high - 0.02), high
        pen = pg.mkPen(GREY, width=2, style=Qt.DotLine)
        self.plot([np.log(max(chosen, least))] * 2, span, pen=pen)
        self._label_ticks(places, curve.values)
        mean = "Mean" if legend else diseases[0].name
        self.set_legend([(mean, ink), (f"In use: {chosen:.3g}", GREY, Qt.DotLine), *legend])
        self.autoRange(padding=0.06)

    def _label_ticks(self, places: np.ndarray, values: np.ndarray) -> None:
        ticks: list[tuple[float, str]] = []
        for place, value in zip(places, values, strict=True):
            if not ticks or place - ticks[-1][0] >= np.ptp(places) / MOST_TICKS:
                ticks.append((place, f"{value:g}"))
        self.getAxis("bottom").setTicks([ticks])
