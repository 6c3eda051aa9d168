"""The look that all plots share: colors, axes, and a legend that never covers the data."""

from collections.abc import Iterable, Iterator
from html import escape
from math import ceil, floor, log10
from typing import Any, NamedTuple

import pyqtgraph as pg
from AnyQt.QtCore import QLineF, QRectF, Qt
from AnyQt.QtGui import QFontMetricsF, QPainter, QPalette
from AnyQt.QtWidgets import QGraphicsWidget, QSizePolicy, QWidget
from Orange.data import DiscreteVariable
from Orange.widgets.visualize.utils.plotutils import AxisItem, PlotItem, PlotWidget

type Color = tuple[int, ...]

# The first five are Okabe and Ito's, for color-blind readers. All show on white and on black.
_CLASS_COLORS = [
    (0, 114, 178),
    (213, 94, 0),
    (0, 158, 115),
    (204, 121, 167),
    (86, 180, 233),
    (150, 105, 60),
    (190, 40, 90),
    (125, 150, 50),
]
_SHADES = [0, 0.25, -0.2]  # toward white or black, for each further turn through the colors
_LINE_STYLES = [Qt.SolidLine, Qt.DashLine, Qt.DotLine]

GREY = (128, 128, 128)
# No class has either of these.
EVIDENCE_FOR, EVIDENCE_AGAINST = (245, 185, 0), (140, 100, 255)

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def class_color(index: int) -> Color:
    turn, place = divmod(index, len(_CLASS_COLORS))
    shade = _SHADES[turn % len(_SHADES)]
    toward = 255 if shade > 0 else 0
    return tuple(round(part + abs(shade) * (toward - part)) for part in _CLASS_COLORS[place])


def class_line(index: int) -> Qt.PenStyle:
    """Nobody tells over eight colors apart, so further classes differ in their dashes too."""
    return _LINE_STYLES[index // len(_CLASS_COLORS) % len(_LINE_STYLES)]


def value_colors(variable: DiscreteVariable) -> list[Color]:
    """A color for each value: those chosen in Orange's Color widget, or else ours."""
    if "colors" in variable.attributes or "palette" in variable.attributes:
        return [tuple(map(int, color)) for color in variable.colors]
    return [class_color(index) for index in range(len(variable.values))]


def text_color(widget: QWidget | QGraphicsWidget) -> Color:
    """Black or white, as the theme has it."""
    return widget.palette().color(QPalette.Text).getRgb()[:3]


class TitledAxis(AxisItem):
    """Ticks are plain numbers. Where they would be very long, a power of ten joins the title."""

    _title, _unit, _power = "", "", 0

    def __init__(self, orientation: str):
        super().__init__(orientation)
        self.enableAutoSIPrefix(False)

    def set_title(self, title: str, unit: str = "") -> None:
        self._title, self._unit = title, unit
        power = f"×10{str(self._power).translate(_SUPERSCRIPTS)}" if self._power else ""
        scale = f"{power} {unit}".strip()
        self.setLabel(escape(f"{title} ({scale})" if title and scale else title or scale))
        self.resizeEvent()  # centers the new label

    def setRange(self, low: float, high: float) -> None:
        super().setRange(low, high)
        largest = self.scale * max(abs(low), abs(high))
        plain_enough = self.logMode or not largest or 5e-3 <= largest < 1e6
        power = 0 if plain_enough else floor(log10(largest))
        if power != self._power:
            self._power = power
            self.set_title(self._title, self._unit)

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self.logMode:
            return super().tickStrings(values, scale, spacing)
        factor = scale / 10.0**self._power
        decimals = max(0, ceil(-log10(spacing * factor) - 1e-9))
        return [f"{value * factor:z.{decimals}f}" for value in values]


class LegendEntry(NamedTuple):
    name: str
    color: Color
    line: Qt.PenStyle | None = Qt.SolidLine  # None for a filled band


class Legend(QGraphicsWidget):
    """Names in rows that wrap to the plot's width. They are drawn as text, never as markup."""

    SWATCH, GAP, LONGEST_NAME = 22, 12, 220  # pixels

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[LegendEntry] = []
        self.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Fixed)
        self.setMaximumHeight(0)

    def set_entries(self, entries: Iterable[tuple]) -> None:
        self.entries = [LegendEntry(*entry) for entry in entries if entry[0]]
        self._fit_height()
        self.update()

    def resizeEvent(self, event: Any) -> None:
        self._fit_height()

    def _fit_height(self) -> None:
        height = max((place.bottom() for *_, place in self._placed()), default=0)
        self.setMaximumHeight(height)
        self.setMinimumHeight(height)

    def _placed(self) -> Iterator[tuple[LegendEntry, str, QRectF]]:
        metrics = QFontMetricsF(self.font())
        x, y, height = 0.0, 2.0, metrics.height() + 2
        for entry in self.entries:
            text = metrics.elidedText(entry.name, Qt.ElideRight, self.LONGEST_NAME)
            width = self.SWATCH + 4 + metrics.horizontalAdvance(text) + self.GAP
            if x and x + width > self.size().width():
                x, y = 0, y + height
            yield entry, text, QRectF(x, y, width, height)
            x += width

    def paint(self, painter: QPainter, *_: Any) -> None:
        painter.setFont(self.font())
        for entry, text, place in self._placed():
            left, middle = place.left(), place.center().y()
            if entry.line is None:
                swatch = QRectF(left, middle - 5, self.SWATCH, 10)
                painter.fillRect(swatch, pg.mkColor(*entry.color[:3], 150))
            else:
                painter.setPen(pg.mkPen(entry.color, width=3, style=entry.line))
                painter.drawLine(QLineF(left + 1, middle, left + self.SWATCH - 1, middle))
            painter.setPen(pg.mkColor(text_color(self)))
            flags = Qt.AlignLeft | Qt.AlignVCenter
            painter.drawText(place.adjusted(self.SWATCH + 4, 0, 0, 0), flags, text)


class Panel(PlotItem):
    """One pair of axes, with the legend below them."""

    def __init__(self, view: pg.ViewBox | None = None):
        axes = {side: TitledAxis(side) for side in ("left", "bottom")}
        super().__init__(viewBox=view, axisItems=axes, enableMenu=False)
        self.hideButtons()
        self.layout.setContentsMargins(4, 8, 12, 4)
        self.key = Legend()  # pyqtgraph takes `legend` for its own, which covers the data
        self.layout.addItem(self.key, 4, 1)

    def set_x_axis(self, title: str, unit: str = "", falling: bool = False) -> None:
        self.getAxis("bottom").set_title(title, unit)
        self.getViewBox().invertX(falling)

    def set_y_axis(self, title: str, unit: str = "") -> None:
        self.getAxis("left").set_title(title, unit)

    def set_legend(self, entries: Iterable[tuple]) -> None:
        """Each entry holds the fields of a `LegendEntry`. Those with no name are left out."""
        self.key.set_entries(entries)


class StyledPlot(PlotWidget):
    """A widget around one `Panel`, whose methods pyqtgraph lets it share."""

    PANEL: type[Panel] = Panel

    def __init__(self, parent: QWidget | None = None, view: pg.ViewBox | None = None):
        super().__init__(parent, plotItem=self.PANEL(view))
