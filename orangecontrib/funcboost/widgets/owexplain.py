from collections.abc import Sequence
from typing import Any

import numpy as np
from AnyQt.QtCore import QItemSelection, QItemSelectionModel, QSize, Qt
from AnyQt.QtWidgets import QTableView, QWidget
from Orange.base import Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.headerview import HeaderView
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..adapters.curves.explanations import ORDERS, Explanation, Verdict, span_text, stretch_table
from ..adapters.tables import listed
from ..core.inputs import Progress
from .plots.explanation import ExplanationPlot
from .shared.background import BackgroundWidget
from .shared.choice import NameChoice
from .shared.controls import text_label
from .shared.recordings import RowsModel
from .shared.report import percent


class OWExplainCurves(BackgroundWidget):
    name = "Explain Curves"
    description = "See where on the curve a boosted model tells the classes apart."
    icon = "icons/ExplainCurves.svg"
    priority = 100
    keywords = "importance, wavelengths, interpret, contributions, mislabelled"

    graph_name = "plot.plotItem"

    class Inputs:
        model = Input("Model", Model)
        data = Input("Data", Table, default=True)
        curve = Input("Curve", Table)

    class Outputs:
        selected = Output("Selected Data", Table, default=True)
        data = Output("Data", Table)
        similar = Output("Similar Curves", Table)
        stretches = Output("Stretches", Table)

    class Information(OWWidget.Information):
        first_only = Msg("Of the curves on the input Curve, the first is explained.")

    # By name; "" follows the leading stretch.
    channel = Setting("", schema_only=True)
    derivative = Setting("", schema_only=True)
    selection = Setting([], schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.model = self.data = self.curve = None
        self.explanation: Explanation | None = None
        self.verdict: Verdict | None = None
        self.listed_rows = np.empty(0, dtype=int)

        box = gui.vBox(self.controlArea, "Show")
        self.derivative_choice = NameChoice(lambda name: self._show(self.channel, name))
        self.channel_choice = NameChoice(lambda name: self._show(name, self.derivative))
        box.layout().addWidget(self.derivative_choice)
        box.layout().addWidget(self.channel_choice)
        self.stretch_list = _List(gui.vBox(self.controlArea, "Stretches"))
        self.stretch_list.setSelectionMode(QTableView.SingleSelection)
        self.stretch_list.clicked.connect(lambda index: self._show_stretch(index.row()))
        box = gui.vBox(self.controlArea, "Select a curve to explain it")
        self.curve_list = _List(box)
        self.curve_list.selectionModel().selectionChanged.connect(self._selection_changed)
        self.back_button = gui.button(
            box, self, "Back to All Curves", self.curve_list.clearSelection, autoDefault=False
        )

        self.caption = text_label(self.mainArea)
        self.plot = ExplanationPlot(self)
        self.mainArea.layout().addWidget(self.plot, stretch=1)
        self.on_done(None)

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.model, self.explanation = model, None

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        if self.data is not None:  # a saved selection waits for the first data
            self.selection = []
        self.data, self.explanation = data, None

    @Inputs.curve
    def set_curve(self, curve: Table | None) -> None:
        self.curve = curve
        self.Information.first_only(shown=curve is not None and len(curve) > 1)

    def handleNewSignals(self) -> None:
        self.cancel()
        if self.explanation is None:
            self.curve_list.setEnabled(False)
        if self.model is None or not self.data:
            self.on_done(None)
            return
        self.selection = [row for row in self.selection if row < len(self.data)]
        chosen = self.curve[:1] if self.curve else self.data[self.selection[:1]]
        self.compute(_explain, self.explanation, self.model, self.data, chosen)

    def on_done(self, result: tuple | None) -> None:
        self.explanation, listing, self.verdict, problem = result or (None, ([], [], []), None, "")
        if problem:
            self.Error.failed(problem)
        if listing:
            self._list_curves(*listing)
        self.back_button.setEnabled(bool(self.explanation and self.selection))
        self._list_stretches()
        self._show(self.channel, self.derivative)
        self._send()

    def _list_curves(self, headings: list[str], rows: np.ndarray, cells: list) -> None:
        view, selected = self.curve_list, QItemSelection()
        view.setEnabled(False)
        self.listed_rows = rows
        view.show_rows(headings, cells)
        for place in np.flatnonzero(np.isin(rows, self.selection)).tolist():
            selected.select(*[view.model().index(place, 0)] * 2)
        view.selectionModel().select(
            selected, QItemSelectionModel.Select | QItemSelectionModel.Rows
        )
        view.setEnabled(True)

    def _selection_changed(self) -> None:
        if self.curve_list.isEnabled():  # not while it is being filled
            spans = self.curve_list.selectionModel().selection()
            places = sorted({p for span in spans for p in range(span.top(), span.bottom() + 1)})
            self.selection = self.listed_rows[places].tolist()
            self.handleNewSignals()

    @property
    def stretches(self) -> list:
        shown = self.verdict or self.explanation
        return shown.stretches if shown else []

    @property
    def channels(self) -> tuple[str, ...]:
        return self.explanation.model.layout.channels if self.explanation else ("",)

    def _list_stretches(self) -> None:
        rows = [
            (
                span_text(each, self.explanation.model.layout.grid),
                ", ".join(filter(None, [self.channels[each.channel], ORDERS[each.order]])),
                f"{abs(each.share):.0%}"
                + ((" for" if each.share > 0 else " against") if self.verdict else ""),
            )
            for each in self.stretches
            if self.explanation
        ]
        self.stretch_list.show_rows(["Stretch", "Seen in", "Share"], rows)

    def _show_stretch(self, index: int) -> None:
        stretch = self.stretches[index]
        self._show(self.channels[stretch.channel], ORDERS[stretch.order])

    def _show(self, channel: str, derivative: str) -> None:
        self.channel, self.derivative = channel, derivative
        self.channel_choice.offer("Leading channel", self.channels, channel)
        self.channel_choice.setVisible(len(self.channels) > 1)
        self.derivative_choice.offer("Leading derivative", ORDERS, derivative)
        leading = next(((s.channel, s.order) for s in self.stretches), (0, 0))
        self.plot.show_explanation(
            self.explanation,
            self.verdict,
            self.channels.index(channel) if channel in self.channels else leading[0],
            ORDERS.index(derivative) if derivative in ORDERS else leading[1],
        )
        self.caption.setText(self._caption())

    def _caption(self) -> str:
        if self.explanation is None:
            return "Connect a boosted model and its training curves."
        if self.verdict is None:
            text = "Class means and ranges, with the stretches that the model relies on."
        else:
            text = (
                f"The model calls this curve {self.verdict.class_name}, with probability "
                f"{percent(self.verdict.probability)}. Thin lines are the curves most like it."
            )
        if extra := self.explanation.model.extra:
            text += f" It also uses {listed(extra)}"
            parts = self.verdict and self.verdict.contributions
            text += f": {parts.extra.sum():+.2f} of its score {parts.score:+.2f}." if parts else "."
        if not self.explanation.model.estimator.history_.kept:
            text += " Boosting kept no round, so no stretch stands out."
        return text

    def _send(self) -> None:
        data = self.explanation and self.explanation.data
        self.Outputs.data.send(data)
        self.Outputs.selected.send(data[self.selection] if data and self.selection else None)
        self.Outputs.similar.send(data[self.verdict.similar] if data and self.verdict else None)
        self.Outputs.stretches.send(data and stretch_table(self.stretches, self.channels))

    def send_report(self) -> None:
        if self.explanation is None:
            return
        self.report_items([("Model", self.explanation.model.name)])
        self.report_plot()
        self.report_caption(self.caption.text())
        self.report_table("Stretches", self.stretch_list.table(), header_rows=1)
        if self.explanation.hardness is not None:
            self.report_table("Hardest curves", self.curve_list.table()[:11], header_rows=1)


def _explain(
    known: Explanation | None, model: Model, data: Table, chosen: Table, progress: Progress
) -> tuple[Explanation, Any, Verdict | None, str]:
    explanation = known or Explanation.of(model, data, progress)
    listing = None if known else explanation.listing()
    try:
        return explanation, listing, Verdict.of(explanation, chosen) if chosen else None, ""
    except ValueError as error:  # the list stays, so that another curve can be chosen
        return explanation, listing, None, str(error)


class _List(QTableView):
    def __init__(self, parent: QWidget):
        super().__init__(showGrid=False, alternatingRowColors=True, wordWrap=False)
        self.setHorizontalHeader(HeaderView(Qt.Horizontal))  # Qt's own visits every selected row
        self.setModel(RowsModel(parent=self))
        self.setSelectionBehavior(QTableView.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() + 6)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignLeft)
        self.horizontalHeader().setResizeContentsPrecision(30)
        self.setMinimumWidth(320)
        self.headings: list[str] = []
        parent.layout().addWidget(self)

    def sizeHint(self) -> QSize:
        return QSize(320, 170)

    def show_rows(self, headings: list[str], rows: Sequence[Sequence[str]]) -> None:
        self.headings = headings
        self.model().wrap(rows)
        self.model().setHorizontalHeaderLabels(headings)
        for column in range(len(headings) - 1):  # the last one stretches
            self.resizeColumnToContents(column)

    def table(self) -> list[Sequence[str]]:
        return [self.headings, *self.model()]
