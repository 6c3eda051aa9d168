from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from AnyQt.QtCore import QItemSelection, QItemSelectionModel, QSize, Qt
from AnyQt.QtWidgets import QTableView, QWidget
from Orange.base import Model
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.utils.headerview import HeaderView
from Orange.widgets.widget import Input, Msg, Output, OWWidget

from ..adapters.curves.explanations import Appraisal, Verdict, stretch_table
from ..adapters.curves.groups import ORDERS
from ..core.inputs import Progress, part_of
from .plots.explanation import MOST_PANELS, ExplanationPlot
from .shared.background import BackgroundWidget
from .shared.choice import NameChoice
from .shared.controls import text_label
from .shared.evidence import Findings
from .shared.recordings import RowsModel


class Update(NamedTuple):
    findings: Findings
    listing: tuple | None  # of the curves, if it changed
    problem: str  # with the chosen curve; the list stays, so that another can be chosen


def explain(
    known: Findings | None, model: Model, data: Table, name: str, chosen: Table, progress: Progress
) -> Update:
    """What is `known` of the same model and data is not worked out again."""
    appraisal = known.appraisal if known else Appraisal.of(model, data, part_of(progress, 0, 0.7))
    verdict, problem = None, ""
    try:
        verdict = Verdict.of(appraisal, chosen, name) if chosen else None
    except ValueError as error:
        problem = str(error)
    # Beside one of several diagnoses in a patient stand the mean curves of that diagnosis.
    shown = appraisal.names[verdict.output] if verdict and model.domain.class_var is None else name
    explanation = appraisal.explanation(shown, part_of(progress, 0 if known else 0.7, 1))
    same_list = known is not None and known.name == name
    listing = None if same_list else appraisal.listing(appraisal.output(name))
    return Update(Findings(appraisal, name, explanation, verdict), listing, problem)


class OWExplainCurves(BackgroundWidget):
    name = "Explain Curves"
    description = "See where on the curve a model finds its evidence, and which curves are unusual."
    icon = "icons/ExplainCurves.svg"
    priority = 100
    keywords = "importance, wavelengths, leads, interpret, contributions, mislabelled, typicality"

    graph_name = "plot"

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

    # By name. "" stands for all classes, all channels, and the curve itself.
    target = Setting("", schema_only=True)
    channel = Setting("", schema_only=True)
    derivative = Setting("", schema_only=True)
    selection = Setting([], schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self.model = self.data = self.curve = None
        self.findings: Findings | None = None
        self.listed_rows = np.empty(0, dtype=int)

        box = gui.hBox(self.controlArea, "Show")
        self.target_choice = NameChoice(self._target_chosen)
        self.channel_choice = NameChoice(lambda name: self._show(name, self.derivative))
        self.derivative_choice = NameChoice(lambda name: self._show(self.channel, name))
        for choice in self.target_choice, self.channel_choice, self.derivative_choice:
            choice.setMinimumContentsLength(8)
            box.layout().addWidget(choice)
        self.stretch_list = _List(gui.vBox(self.controlArea, "Evidence"), widest=28)
        self.stretch_list.setSelectionMode(QTableView.SingleSelection)
        self.stretch_list.clicked.connect(lambda index: self._show_stretch(index.row()))
        box = gui.vBox(self.controlArea, "Held-out predictions: select a curve to explain it")
        self.curve_list = _List(box, widest=16)
        self.curve_list.horizontalHeader().setSortIndicator(-1, Qt.AscendingOrder)
        self.curve_list.setSortingEnabled(True)
        self.curve_list.selectionModel().selectionChanged.connect(self._selection_changed)
        buttons = gui.hBox(box)
        self.unusual_button = gui.button(
            buttons, self, "Select Unusual", self.select_unusual, autoDefault=False
        )
        self.back_button = gui.button(
            buttons, self, "Back to All Curves", self.curve_list.clearSelection, autoDefault=False
        )

        self.caption = text_label(self.mainArea)
        self.plot = ExplanationPlot(self)
        self.mainArea.layout().addWidget(self.plot, stretch=1)
        self.on_done(None)

    def sizeHint(self) -> QSize:
        return QSize(1200, 680)

    @Inputs.model
    def set_model(self, model: Model | None) -> None:
        self.model, self.findings = model, None

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        if self.data is not None:  # a saved selection waits for the first data
            self.selection = []
        self.data, self.findings = data, None

    @Inputs.curve
    def set_curve(self, curve: Table | None) -> None:
        self.curve = curve
        self.Information.first_only(shown=curve is not None and len(curve) > 1)

    def handleNewSignals(self) -> None:
        self.cancel()
        if self.findings is None:
            self._present(None, ([], [], []))
        if self.model is None or not self.data:
            self._send()
            return
        self.selection = [row for row in self.selection if row < len(self.data)]
        chosen = self.curve[:1] if self.curve else self.data[self.selection[:1]]
        self.compute(explain, self.findings, self.model, self.data, self.target, chosen)

    def _target_chosen(self, name: str) -> None:
        self.target = name
        self.handleNewSignals()

    def on_done(self, result: Update | None) -> None:
        findings, listing, problem = result or (None, ([], [], []), "")
        if problem:
            self.Error.failed(problem)
        self._present(findings, listing)
        self._send()

    def _present(self, findings: Findings | None, listing: tuple | None) -> None:
        self.findings = findings
        if listing:
            headings, self.listed_rows, cells = listing
            self.curve_list.setEnabled(False)
            self.curve_list.show_rows(headings, cells)
            self._mark_selection()
        unusual = len(findings.appraisal.unusual) if findings else 0
        self.unusual_button.setText(f"Select {unusual:,} Unusual" if unusual else "None Unusual")
        self.unusual_button.setEnabled(bool(unusual))
        self.back_button.setEnabled(bool(findings and self.selection))
        names = findings.appraisal.names if findings else []
        several = findings is not None and findings.appraisal.model.domain.class_var is None
        automatic = "Leading diagnosis" if several else "All classes"
        self.target_choice.offer(automatic, names, self.target if self.target in names else "")
        self.target_choice.setVisible(len(names) > 1)
        self.stretch_list.show_rows(*findings.evidence() if findings else ([], []))
        self.caption.setText(findings.caption() if findings else "Connect a model and curves.")
        self._show(self.channel, self.derivative)

    def _mark_selection(self) -> None:
        view, selected = self.curve_list, QItemSelection()
        view.setEnabled(False)
        listed = np.flatnonzero(np.isin(self.listed_rows, self.selection))
        for place in view.model().mapFromSourceRows(listed.tolist()) if len(listed) else ():
            selected.select(*[view.model().index(int(place), 0)] * 2)
        flags = QItemSelectionModel.ClearAndSelect | QItemSelectionModel.Rows
        view.selectionModel().select(selected, flags)
        view.setEnabled(True)

    def _selection_changed(self) -> None:
        view = self.curve_list
        if view.isEnabled():  # not while it is being filled
            spans = view.selectionModel().selection()
            places = sorted({p for span in spans for p in range(span.top(), span.bottom() + 1)})
            self.selection = self.listed_rows[view.model().mapToSourceRows(places)].tolist()
            self.handleNewSignals()

    def select_unusual(self) -> None:
        """The most unusual comes first, and so is explained."""
        if self.findings:
            self.selection = self.findings.appraisal.unusual.tolist()
            self.curve_list.sortByColumn(len(self.curve_list.headings) - 1, Qt.AscendingOrder)
            self._mark_selection()
            self.handleNewSignals()

    @property
    def stretches(self) -> list:
        return self.findings.stretches if self.findings else []

    @property
    def channels(self) -> tuple[str, ...]:
        return self.findings.appraisal.model.layout.channels if self.findings else ("",)

    def _show_stretch(self, index: int) -> None:
        if index < len(self.stretches):
            stretch = self.stretches[index]
            self._show(self.channels[stretch.channel], ORDERS[stretch.order])

    def _show(self, channel: str, derivative: str) -> None:
        self.channel, self.derivative = channel, derivative
        channels, order = self.channels, ORDERS.index(derivative or ORDERS[0])
        shown = list(range(len(channels)))
        if len(channels) > MOST_PANELS:
            shown = [self.stretches[0].channel if self.stretches else 0]
        automatic = "All channels" if len(shown) == len(channels) else "Leading channel"
        self.channel_choice.offer(automatic, channels, channel if channel in channels else "")
        self.channel_choice.setVisible(len(channels) > 1)
        self.derivative_choice.offer(ORDERS[0], ORDERS[1:], derivative if order else "")
        if findings := self.findings:
            shown = [channels.index(channel)] if channel in channels else shown
            self.plot.show_explanation(
                findings.explanation, findings.verdict, self.stretches, shown, order
            )
        else:
            self.plot.show_nothing()

    def _send(self) -> None:
        data = self.findings.appraisal.data if self.findings else None
        verdict = self.findings and self.findings.verdict
        self.Outputs.data.send(data)
        self.Outputs.selected.send(data[self.selection] if data and self.selection else None)
        self.Outputs.similar.send(data[verdict.similar] if data and verdict else None)
        self.Outputs.stretches.send(data and stretch_table(self.stretches, self.channels))

    def send_report(self) -> None:
        if self.findings is None:
            return
        self.report_items([("Model", self.findings.appraisal.model.name)])
        self.report_plot()
        self.report_caption(self.caption.text())
        if self.stretch_list.headings:
            self.report_table("Evidence", self.stretch_list.table(), header_rows=1)
        if self.findings.appraisal.hardness is not None:
            self.report_table("Hardest curves", self.curve_list.table()[:11], header_rows=1)


class _ListModel(RowsModel):
    def sortColumnData(self, column: int) -> np.ndarray:
        """Numbers sort as numbers, and empty cells last."""
        cells = pd.Series([row[column] for row in self])
        numbers = pd.to_numeric(cells, errors="coerce")
        return (numbers if (numbers.notna() | (cells == "")).all() else cells).to_numpy()


class _List(QTableView):
    def __init__(self, parent: QWidget, widest: int):
        super().__init__(showGrid=False, alternatingRowColors=True, wordWrap=False)
        self.setHorizontalHeader(HeaderView(Qt.Horizontal))  # Qt's own visits every selected row
        self.setModel(_ListModel(parent=self))
        self.setSelectionBehavior(QTableView.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() + 6)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignLeft)
        self.horizontalHeader().setResizeContentsPrecision(30)
        self.setMinimumWidth(360)
        self._widest = widest * self.fontMetrics().averageCharWidth()  # of a column, at first
        self.headings: list[str] = []
        parent.layout().addWidget(self)

    def sizeHint(self) -> QSize:
        return QSize(480, 170)

    def show_rows(self, headings: list[str], rows: Sequence[Sequence[str]]) -> None:
        self.headings = headings
        self.model().wrap(rows)
        self.model().setHorizontalHeaderLabels(headings)
        for column in range(len(headings) - 1):  # the last one stretches
            self.resizeColumnToContents(column)
            self.setColumnWidth(column, min(self.columnWidth(column) + 4, self._widest))

    def table(self) -> list[Sequence[str]]:
        return [self.headings, *self.model()]
