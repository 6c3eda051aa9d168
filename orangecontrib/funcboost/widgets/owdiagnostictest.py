from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from AnyQt.QtCore import QSize
from AnyQt.QtGui import QStandardItem, QStandardItemModel
from AnyQt.QtWidgets import QFormLayout, QTableView
from Orange.base import Learner
from Orange.data import Domain, Table
from Orange.evaluation import Results
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, MultiInput, Output, OWWidget

from ..adapters.bayes_tables import diagnosis_names
from ..adapters.diagnosis.diagnostic import RATES, DiagnosticTest
from ..adapters.tables import find_patient, listed
from ..core.inputs import Progress
from ..core.roles import healthy_class
from ..core.validation.intervals import Estimate
from ..core.validation.scores import FEWEST_PATIENTS, Finding
from .shared.background import BackgroundWidget
from .shared.choice import NameChoice
from .shared.controls import text_label

HEADER = ["Disease", "Against", "Patients", *RATES.values(), "Threshold", "Features"]
LEGEND = (
    "In brackets: 95% intervals, from resampling the patients. Patients: with / without the "
    "disease. Each fold chooses its threshold on its own training patients; the median is shown."
)


class _Done(NamedTuple):
    test: DiagnosticTest | None = None
    results: Results | None = None
    scores: Table | None = None
    predictions: Table | None = None


def _run(start: Callable[[Progress], DiagnosticTest], disease: str, progress: Progress) -> _Done:
    return _prepare_outputs(start(progress), disease, progress)


def _prepare_outputs(test: DiagnosticTest, disease: str, progress: Progress) -> _Done:
    if not test.outcomes:
        return _Done(test)
    results = test.results(disease)
    progress(1)
    return _Done(test, results, test.scores(), results.get_augmented_data(results.learner_names))


class OWDiagnosticTest(BackgroundWidget):
    name = "Diagnostic Test"
    description = "Cross-validate by patient: AUC, sensitivity and specificity for each disease."
    icon = "icons/DiagnosticTest.svg"
    priority = 160
    keywords = "cross validation, patient, group, sensitivity, specificity, AUC, test and score"

    class Inputs:
        data = Input("Data", Table, default=True)
        learners = MultiInput("Learner", Learner)

    class Outputs:
        results = Output("Evaluation Results", Results)
        scores = Output("Scores", Table, default=True)
        predictions = Output("Predictions", Table)

    class Error(BackgroundWidget.Error):
        learner_failed = Msg("{}")

    class Warning(BackgroundWidget.Warning):
        left_out = Msg("Rows left out for lack of a diagnosis or of any feature: {}.")
        too_few = Msg(f"Fewer than {FEWEST_PATIENTS} patients on one side, so not tested: {{}}.")

    class Information(OWWidget.Information):
        no_healthy = Msg("Choose the healthy class to compare each disease with it, too.")

    n_folds = Setting(5)
    healthy = Setting("", schema_only=True)
    patient = Setting("", schema_only=True)
    disease = Setting("", schema_only=True)

    want_control_area = False

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.learners: list[Learner | None] = []
        self.test: DiagnosticTest | None = None

        self.choices = {
            name: NameChoice(partial(self._chosen, name))
            for name in ("healthy", "patient", "disease")
        }
        self.choices["disease"].setToolTip("Whose results go to ROC Analysis and Confusion Matrix.")
        row = gui.hBox(self.mainArea, "Cross-validation")
        folds = gui.spin(
            None, self, "n_folds", FEWEST_PATIENTS, 10, callback=self._start, keyboardTracking=False
        )
        left, right = QFormLayout(), QFormLayout()
        left.addRow("Healthy class:", self.choices["healthy"])
        left.addRow("Patient:", self.choices["patient"])
        right.addRow("Folds:", folds)
        right.addRow("Disease to output:", self.choices["disease"])
        for form in (left, right):
            row.layout().addLayout(form)
            row.layout().addSpacing(16)

        status = gui.hBox(self.mainArea)
        self.summary_label = text_label(status)
        status.layout().setStretch(0, 1)
        status.layout().addWidget(self.cancel_button)
        self.table = QStandardItemModel(self)
        self.view = QTableView(
            editTriggers=QTableView.NoEditTriggers, showGrid=False, wordWrap=False
        )
        self.view.setModel(self.table)
        self.view.verticalHeader().hide()
        self.view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.view.horizontalHeader().setMaximumSectionSize(220)
        self.mainArea.layout().addWidget(self.view, stretch=1)
        text_label(self.mainArea).setText(LEGEND)
        self._offer_choices()
        self._show()

    def sizeHint(self) -> QSize:
        return QSize(790, 460)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data = data
        self._offer_choices()

    @Inputs.learners
    def set_learner(self, index: int, learner: Learner | None) -> None:
        self.learners[index] = learner

    @Inputs.learners.insert
    def insert_learner(self, index: int, learner: Learner | None) -> None:
        self.learners.insert(index, learner)

    @Inputs.learners.remove
    def remove_learner(self, index: int) -> None:
        del self.learners[index]

    def handleNewSignals(self) -> None:
        self._start()

    def _offer_choices(self) -> None:
        domain = Domain([]) if self.data is None else self.data.domain
        names, several = diagnosis_names(domain), len(domain.class_vars) > 1
        healthy = "no disease" if several else healthy_class(names)
        columns = [*domain.metas, *(var for var in domain.attributes if var.is_discrete)]
        offers = {
            "healthy": (healthy or "none", [] if several else names),
            "patient": (find_patient(domain) or "each row is one", [var.name for var in columns]),
            "disease": (names[0] if several else "all", names if several else []),
        }
        if self.data is not None and self.disease not in offers["disease"][1]:
            self.disease = ""
        for name, (automatic, options) in offers.items():
            self.choices[name].offer(f"Automatic: {automatic}", options, getattr(self, name))
            self.choices[name].setEnabled(self.choices[name].count() > 1)

    def _chosen(self, setting: str, name: str) -> None:
        if name == getattr(self, setting):
            return
        setattr(self, setting, name)
        if setting == "disease" and self.test:
            self.compute(_prepare_outputs, self.test, self.disease)
        else:
            self._start()

    def _start(self) -> None:
        self.cancel()
        learners = [learner for learner in self.learners if learner is not None]
        if self.data is None or not learners:
            self.on_done(None)
            return
        self.test = None
        self._show()
        self.summary_label.setText("Testing...")
        settings = self.healthy or None, self.patient or None, self.n_folds
        self.compute(_run, partial(DiagnosticTest, self.data, learners, *settings), self.disease)

    def on_done(self, done: _Done | None) -> None:
        self.test, results, scores, predictions = done or _Done()
        self._show()
        self.Outputs.results.send(results)
        self.Outputs.scores.send(scores)
        self.Outputs.predictions.send(predictions)

    def _show(self) -> None:
        test = self.test
        self.summary_label.setText(_summary(test) if test else "Connect data and a learner.")
        self.table.clear()
        self.view.clearSpans()
        self.table.setHorizontalHeaderLabels(HEADER)
        for learner, rows in self._tables():
            self.table.appendRow(_item(learner, bold=True))
            self.view.setSpan(self.table.rowCount() - 1, 0, 1, len(HEADER))
            for row in rows:
                self.table.appendRow(list(map(_item, row)))
        for column in range(len(HEADER)):
            self.view.resizeColumnToContents(column)
            self.view.setColumnWidth(column, self.view.columnWidth(column) + 6)

        failures = [f"{name} failed: {why}" for name, why in test.failures] if test else []
        self.Error.learner_failed("\n".join(failures), shown=bool(failures))
        self.Warning.left_out(test and test.left_out, shown=bool(test and test.left_out))
        untested = test.untested() if test else []
        self.Warning.too_few(listed(untested), shown=bool(untested))
        self.Information.no_healthy(shown=bool(test and test.target and test.healthy is None))

    def _tables(self) -> list[tuple[str, list[list[str]]]]:
        """Each learner's name and rows of text."""
        if self.test is None:
            return []
        return [
            (learner, [[*self.test.titles(each), *_cells(each)] for each in outcome.findings])
            for learner, outcome in self.test.outcomes
        ]

    def send_report(self) -> None:
        if self.test is None:
            return
        self.report_paragraph(_summary(self.test))
        for learner, rows in self._tables():
            self.report_table(learner, [HEADER, *rows], header_rows=1)
        for name, why in self.test.failures:
            self.report_paragraph(name, f"Failed: {why}")
        self.report_caption(LEGEND)


def _summary(test: DiagnosticTest) -> str:
    trial, rows = test.trial, len(test.data)
    if find_patient(test.data.domain) is None:
        return f"{rows} rows in {trial.folds.max() + 1} folds. With no patient column, each row is a patient."
    text = f"{trial.reference.n_patients} patients in {trial.folds.max() + 1} folds, none of which splits a patient."
    if trial.reference.pooled:
        return f"{text} Their {rows} rows are pooled by patient."
    if rows > trial.reference.n_patients:
        return f"{text} Labels differ within patients, so each of the {rows} rows is scored."
    return text


def _cells(finding: Finding) -> list[str]:
    patients = "" if finding.disease is None else "{} / {}".format(*finding.patients)
    if np.isnan(finding.auc.value):
        return [patients, "too few", "", "", "", ""]
    return [
        patients,
        "{:.3f} ({:.2f}-{:.2f})".format(*finding.auc),
        _percent(finding.sensitivity),
        _percent(finding.specificity),
        "" if finding.disease is None else f"{finding.threshold:.3g}",
        f"{finding.features:.0f}",
    ]


def _percent(rate: Estimate) -> str:
    return "{:.0f}% ({:.0f}-{:.0f})".format(*np.multiply([*rate], 100))


def _item(text: str, bold: bool = False) -> QStandardItem:
    item = QStandardItem(text)
    font = item.font()
    font.setBold(bold)
    item.setFont(font)
    return item
