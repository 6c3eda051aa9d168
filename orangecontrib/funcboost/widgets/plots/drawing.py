"""Drawing in millimeters, the same on the screen and on paper."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyqtgraph as pg
from AnyQt.QtCore import QBuffer, QLineF, QPointF, QRectF, Qt
from AnyQt.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPen
from AnyQt.QtWidgets import QGraphicsItem, QGraphicsScene, QGraphicsView, QWidget

from .style import Color

INK, FAINT, WHITE = (26, 26, 26), (105, 105, 105), (255, 255, 255)
TEXT = 2.8  # mm: the size of ordinary text, about 8 points
LEFT, CENTER, RIGHT = Qt.AlignLeft, Qt.AlignHCenter, Qt.AlignRight
_FONT_UNITS = 20  # to a millimeter, as fonts come only in whole sizes
_REPORT_PIXELS = 2000
_SCENE_UNITS = 4  # to a millimeter: the size at which Orange saves a scene as a picture


def _font(size: float, bold: bool) -> QFont:
    font = QFont()
    font.setFamilies(["Arial", "Helvetica", "Liberation Sans", "Nimbus Sans"])
    font.setPixelSize(round(size * _FONT_UNITS))
    font.setBold(bold)
    font.setHintingPreference(QFont.PreferNoHinting)
    return font


def text_width(text: str, size: float, bold: bool = False) -> float:
    return QFontMetricsF(_font(size, bold)).horizontalAdvance(text) / _FONT_UNITS


class Drawing:
    """A painter whose unit is a millimeter. Text is never read as markup."""

    def __init__(self, painter: QPainter):
        self.painter = painter
        painter.setRenderHints(QPainter.Antialiasing | QPainter.TextAntialiasing)

    def text(
        self,
        box: QRectF,
        text: str,
        size: float = TEXT,
        color: Color = INK,
        bold: bool = False,
        align: Any = LEFT,
        least_size: float = np.inf,
    ) -> float:
        """One line in the middle of the box's height. Gives its width.

        A text that is too long shrinks down to `least_size`, and is then cut short.
        """
        text = " ".join(text.split())
        width = text_width(text, size, bold)
        if width > box.width() and least_size < size:
            size = max(least_size, round(size * box.width() / width - 0.06, 1))
        metrics = QFontMetricsF(_font(size, bold))
        text = metrics.elidedText(text, Qt.ElideRight, box.width() * _FONT_UNITS)
        self._write(box, text, size, color, bold, align | Qt.AlignVCenter | Qt.TextDontClip)
        return text_width(text, size, bold)

    def paragraph(self, box: QRectF, text: str, size: float = TEXT, color: Color = INK) -> float:
        """Wrapped text from the top of the box. Gives its height."""
        return self._write(box, text, size, color, False, LEFT | Qt.AlignTop | Qt.TextWordWrap)

    def _write(
        self, box: QRectF, text: str, size: float, color: Color, bold: bool, flags: Any
    ) -> float:
        painter = self.painter
        painter.save()
        painter.scale(1 / _FONT_UNITS, 1 / _FONT_UNITS)
        painter.setFont(_font(size, bold))
        painter.setPen(QColor(*color))
        scaled = QRectF(box.topLeft() * _FONT_UNITS, box.size() * _FONT_UNITS)
        used = painter.drawText(scaled, flags, text)
        painter.restore()
        return used.height() / _FONT_UNITS

    def fill(self, box: QRectF, color: Color) -> None:
        self.painter.fillRect(box, QColor(*color))

    def line(
        self,
        ends: QLineF | list[QLineF],
        color: Color = INK,
        width: float = 0.2,
        style: Qt.PenStyle = Qt.SolidLine,
    ) -> None:
        self.painter.setPen(QPen(QColor(*color), width, style, Qt.FlatCap))
        for line in ends if isinstance(ends, list) else [ends]:
            self.painter.drawLine(line)

    def curve(self, x: np.ndarray, y: np.ndarray, color: Color = INK, width: float = 0.25) -> None:
        """A line through points, with a gap at each NaN."""
        if np.isfinite(y).any():
            pen = QPen(QColor(*color), width, Qt.SolidLine, Qt.RoundCap, Qt.RoundJoin)
            self.painter.setPen(pen)
            self.painter.setBrush(Qt.NoBrush)
            self.painter.drawPath(pg.arrayToQPath(x.astype(float), y.astype(float), "finite"))

    def area(self, x: np.ndarray, y: np.ndarray, color: Color) -> None:
        self.painter.fillPath(pg.arrayToQPath(x.astype(float), y.astype(float)), QColor(*color))

    def dots(self, x: np.ndarray, y: np.ndarray, color: Color, size: float) -> None:
        self.painter.setPen(Qt.NoPen)
        self.painter.setBrush(QColor(*color))
        for point in zip(x.tolist(), y.tolist(), strict=True):
            self.painter.drawEllipse(QPointF(*point), size / 2, size / 2)

    @contextmanager
    def within(self, box: QRectF) -> Iterator[None]:
        self.painter.save()
        self.painter.setClipRect(box, Qt.IntersectClip)
        yield
        self.painter.restore()


class _DrawnItem(QGraphicsItem):
    def __init__(self) -> None:
        super().__init__()
        self.box = QRectF()
        self.draw: Callable[[Drawing], object] = id
        self.setScale(_SCENE_UNITS)

    def boundingRect(self) -> QRectF:
        return self.box

    def paint(self, painter: QPainter, *_: Any) -> None:
        drawing = Drawing(painter)
        with drawing.within(self.box):
            drawing.fill(self.box, WHITE)  # paper is light in a dark theme too
            self.draw(drawing)


class DrawingView(QGraphicsView):
    """Shows a drawing at the width of the widget."""

    def __init__(self, parent: QWidget):
        super().__init__(parent, horizontalScrollBarPolicy=Qt.ScrollBarAlwaysOff)
        self.setScene(QGraphicsScene(self))
        self.setAlignment(Qt.AlignLeft | Qt.AlignTop)
        self._item = _DrawnItem()
        self.scene().addItem(self._item)

    def show_drawing(self, box: QRectF, draw: Callable[[Drawing], object]) -> None:
        self._item.prepareGeometryChange()
        self._item.box, self._item.draw = box, draw
        self.scene().setSceneRect(self._item.sceneBoundingRect())
        self._fit()
        self._item.update()

    def as_html(self) -> str:
        """A picture for Orange's report, sharp whatever the size of the window."""
        size = self.sceneRect().size()
        image = QImage((size * _REPORT_PIXELS / size.width()).toSize(), QImage.Format_RGB32)
        painter = QPainter(image)
        self.scene().render(painter)
        painter.end()
        image.save(file := QBuffer(), "PNG")
        content = bytes(file.data().toBase64()).decode()
        return f'<img style="width: 100%" src="data:image/png;base64,{content}"/>'

    def millimeters(self, event: Any) -> QPointF:
        """Where in the drawing a mouse event happened."""
        return self._item.mapFromScene(self.mapToScene(event.pos()))

    def resizeEvent(self, event: Any) -> None:
        super().resizeEvent(event)
        self._fit()

    def _fit(self) -> None:
        if width := self.sceneRect().width():
            zoom = self.viewport().width() / width
            self.resetTransform()
            self.scale(zoom, zoom)
