"""A curve plot with Orange's tools: select by a click or a line, pan, zoom, and tooltips."""

from collections.abc import Callable
from typing import Any

import pyqtgraph as pg
from AnyQt.QtCore import QLineF, QPointF, Qt, pyqtSignal
from AnyQt.QtWidgets import QGraphicsLineItem, QToolTip, QWidget
from Orange.widgets.visualize.utils.plotutils import HelpEventDelegate

from ...core.curves.picking import Point
from .curves import CurvePlot, CurveView

_REACH = 4  # pixels


class SelectingView(CurveView):
    clicked = pyqtSignal(tuple, tuple, object)  # point, reach, keys held
    crossed = pyqtSignal(tuple, tuple, object)  # the ends of a line, keys held

    def __init__(self) -> None:
        super().__init__()
        self.selecting = True
        self.line = QGraphicsLineItem(self)
        self.line.setPen(pg.mkPen((128, 128, 128), width=2))
        self.line.hide()

    def point(self, position: QPointF) -> Point:
        point = self.mapToView(position)
        return point.x(), point.y()

    def reach(self) -> Point:
        width, height = self.viewPixelSize()
        return _REACH * width, _REACH * height

    def mouseClickEvent(self, event: Any) -> None:
        if self.selecting and event.button() == Qt.LeftButton:
            event.accept()
            self.clicked.emit(self.point(event.pos()), self.reach(), event.modifiers())
        else:
            super().mouseClickEvent(event)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if not (self.selecting and axis is None and event.button() == Qt.LeftButton):
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        ends = event.buttonDownPos(), event.pos()
        self.line.setLine(QLineF(*ends))
        self.line.setVisible(not event.isFinish())
        if event.isFinish():
            self.crossed.emit(*map(self.point, ends), event.modifiers())


class SelectablePlot(CurvePlot):
    """`describe(point, reach)` gives the tooltip. Orange's Zoom/Select box calls the buttons."""

    def __init__(self, parent: QWidget, describe: Callable[[Point, Point], str]):
        view = SelectingView()
        super().__init__(parent, view)
        self.view, self._describe = view, describe
        self._tooltips = HelpEventDelegate(self._show_tooltip)
        self.scene().installEventFilter(self._tooltips)

    def _show_tooltip(self, event: Any) -> bool:
        point = self.view.point(self.view.mapFromScene(event.scenePos()))
        text = self._describe(point, self.view.reach())
        QToolTip.showText(event.screenPos(), text, widget=self)
        return bool(text)

    def _set_tool(self, selecting: bool, mode: int) -> None:
        self.view.selecting = selecting
        self.view.setMouseMode(mode)

    def select_button_clicked(self) -> None:
        self._set_tool(True, pg.ViewBox.PanMode)

    def pan_button_clicked(self) -> None:
        self._set_tool(False, pg.ViewBox.PanMode)

    def zoom_button_clicked(self) -> None:
        self._set_tool(False, pg.ViewBox.RectMode)

    def reset_button_clicked(self) -> None:
        self.enableAutoRange()
