from functools import partial
from typing import Any

from AnyQt.QtCore import QSize
from AnyQt.QtWidgets import QGridLayout, QLabel, QMenu, QPushButton, QWidget
from Orange.base import Learner, Model
from Orange.data import Domain, Table
from Orange.evaluation import Results
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Input, Msg, MultiInput, Output

from ..adapters.diagnosis import remarks, sheets
from ..adapters.diagnosis.diagnostic import Choices, DiagnosticReport, DiagnosticTest
from ..adapters.diagnosis.participants import side_columns
from ..adapters.diagnosis.split import Design, possible_parts
from ..adapters.diagnosis.wording import CLINIC, words_for
from ..adapters.targets import diagnosis_names
from ..core.validation.intervals import FEWEST_PATIENTS
from ..core.validation.thresholds import BALANCED, SENSITIVITY, SPECIFICITY
from .shared.background import BackgroundWidget
from .shared.choice import NameChoice
from .shared.controls import text_label
from .shared.sheet_view import sheet_html
from .shared.study_tabs import SHEETS, StudyTabs

PLACES = {  # each control's label, row and column; only one of two in a place ever applies
    "patient": ("Patient:", 0, 0),
    "healthy": ("Healthy class:", 1, 0),
    "disease": ("Disease:", 2, 0),
    "fold_column": ("Split by:", 0, 1),
    "n_folds": ("Folds:", 1, 1),
    "test_fold": ("Test on:", 1, 1),
    "learner": ("Learner:", 2, 1),
    "goal": ("Threshold:", 0, 2),
    "level": ("To reach:", 1, 2),
}
HINTS = {
    "patient": "The column whose rows belong together, and are never split.",
    "healthy": "Each disease is also set against this class.",
    "fold_column": "A column of ready-made folds or of hospitals.",
    "test_fold": "Test on this part alone, and learn from the others.",
    "goal": "What the threshold of each disease aims for.",
    "learner": "Whose model goes out, and is compared with the others.",
    "disease": "The disease in the plots. Of several targets, the one in Confusion Matrix.",
    "subgroup": "A numeric column is cut into thirds.",
}


class OWDiagnosticTest(BackgroundWidget):
    name = "Diagnostic Test"
    description = "Validate by patient or sample, in folds or on a second cohort, with intervals."
    icon = "icons/DiagnosticTest.svg"
    priority = 160
    keywords = (
        "cross validation, external validation, patient, sample, sensitivity, specificity, AUC, "
        "ROC, calibration, threshold, RMSE, test and score"
    )

    class Inputs:
        data = Input("Data", Table, default=True)
        test_data = Input("Test Data", Table)
        learners = MultiInput("Learner", Learner)
        models = MultiInput("Model", Model)

    class Outputs:
        results = Output("Evaluation Results", Results)
        scores = Output("Scores", Table, default=True)
        predictions = Output("Predictions", Table)
        model = Output("Model", Model)
        comparison = Output("Comparison", Table)
        subgroups = Output("Subgroups", Table)

    class Error(BackgroundWidget.Error):
        learner_failed = Msg("{}")
        not_saved = Msg("The plot was not saved: {}")

    class Warning(BackgroundWidget.Warning):
        remarks = Msg("{}")

    n_folds = Setting(5)
    healthy = Setting("", schema_only=True)
    patient = Setting("", schema_only=True)
    fold_column = Setting("", schema_only=True)
    test_fold = Setting("", schema_only=True)
    shared_ids = Setting(True, schema_only=True)
    goal = Setting("", schema_only=True)
    level = Setting(90.0, schema_only=True)
    learner = Setting("", schema_only=True)
    disease = Setting("", schema_only=True)
    subgroup = Setting("", schema_only=True)
    columns = Setting(list(sheets.SHORT_TABLE))
    use_prevalence = Setting(False, schema_only=True)
    prevalence = Setting(5.0, schema_only=True)

    settings_version = 2
    want_control_area = False
    graph_name = "tabs.figure"

    @classmethod
    def migrate_settings(cls, settings: dict, version: int) -> None:
        """Version 2 only added settings, whose defaults do what version 1 did."""

    def __init__(self) -> None:
        super().__init__()
        self.data: Table | None = None
        self.test_data: Table | None = None
        self.learners: list[Learner | None] = []
        self.models: list[Model | None] = []
        self.test: DiagnosticTest | None = None
        self.found: DiagnosticReport | None = None
        self._sent: dict[str, Any] = {}

        self.choices = {name: NameChoice(partial(self._chosen, name)) for name in HINTS}
        self.labels: dict[str, QLabel] = {}
        for name, hint in HINTS.items():
            self.choices[name].setToolTip(hint)
            self.choices[name].setMinimumContentsLength(6)  # three in a row fit a small screen
        self._add_design_box()
        self.summary_label = text_label(self.mainArea)
        self.tabs = StudyTabs()
        self.mainArea.layout().addWidget(self.tabs, stretch=1)
        self._add_tab_controls()
        self._show()

    def _add_design_box(self) -> None:
        spin = partial(gui.spin, None, self, keyboardTracking=False)
        self.fields: dict[str, QWidget] = self.choices | {
            "n_folds": spin("n_folds", FEWEST_PATIENTS, 10, callback=self._redesign),
            "level": spin("level", 50, 99.9, spinType=float, decimals=1, callback=self._start),
        }
        self.fields["level"].setSuffix("%")
        box, grid = gui.vBox(self.mainArea, box=True), QGridLayout()
        box.layout().addLayout(grid)
        for name, (title, row, column) in PLACES.items():
            self.labels[name] = QLabel(title)
            grid.addWidget(self.labels[name], row, 2 * column)
            grid.addWidget(self.fields[name], row, 2 * column + 1)
            grid.setColumnStretch(2 * column + 1, 1)
        title = "An id that is in both Data and Test Data is the same patient"
        gui.checkBox(box, self, "shared_ids", title, callback=self._redesign)

    def _add_tab_controls(self) -> None:
        self.column_button = QPushButton("Columns", autoDefault=False)
        self.column_button.setMenu(menu := QMenu(self))
        for group in sheets.GROUPS:
            action = menu.addAction(group)
            action.setCheckable(True)
            action.setChecked(group in self.columns)
            action.toggled.connect(self._columns_chosen)
        self.prevalence_box = box = gui.hBox(None)
        title = "Predictive values for a prevalence of"
        gui.checkBox(box, self, "use_prevalence", title, callback=self._start)
        gui.doubleSpin(
            box,
            self,
            "prevalence",
            0.01,
            99,
            decimals=2,
            callback=self._start,
            keyboardTracking=False,
        ).setSuffix("%")
        added = {
            "Scores": [self.column_button, box],
            "Plots": [QPushButton("Save Plot...", autoDefault=False, clicked=self.save_graph)],
            "Subgroups": [QLabel("By:"), self.choices["subgroup"]],
        }
        for title, controls in added.items():
            for control in controls:
                self.tabs.bars[title].addWidget(control)
            self.tabs.bars[title].addStretch()

    def sizeHint(self) -> QSize:
        return QSize(900, 620)

    @Inputs.data
    def set_data(self, data: Table | None) -> None:
        self.data, self.test = data, None

    @Inputs.test_data
    def set_test_data(self, data: Table | None) -> None:
        self.test_data, self.test = data, None

    @Inputs.learners
    def set_learner(self, index: int, learner: Learner | None) -> None:
        self.learners[index] = learner

    @Inputs.learners.insert
    def insert_learner(self, index: int, learner: Learner | None) -> None:
        self.learners.insert(index, learner)

    @Inputs.learners.remove
    def remove_learner(self, index: int) -> None:
        del self.learners[index]

    @Inputs.models
    def set_model(self, index: int, model: Model | None) -> None:
        self.models[index] = model

    @Inputs.models.insert
    def insert_model(self, index: int, model: Model | None) -> None:
        self.models.insert(index, model)

    @Inputs.models.remove
    def remove_model(self, index: int) -> None:
        del self.models[index]

    def handleNewSignals(self) -> None:
        self._start()

    def _chosen(self, setting: str, name: str) -> None:
        if name == getattr(self, setting):
            return
        setattr(self, setting, name)
        if setting == "fold_column":
            self.test_fold = ""
        if setting in ("patient", "healthy", "fold_column", "test_fold"):
            self.test = None
        self._start()

    def _columns_chosen(self) -> None:
        self.columns = [
            each.text() for each in self.column_button.menu().actions() if each.isChecked()
        ]
        self._start()

    def _redesign(self) -> None:
        self.test = None
        self._start()

    def _tables(self) -> tuple[Table | None, Table | None]:
        """Saved models need no training data, so for them one table of either input will do."""
        if self.data is None and not any(self.learners):
            return self.test_data, None
        return self.data, self.test_data

    def _start(self) -> None:
        self.cancel()
        data, test_data = self._tables()
        learners, models = (list(filter(None, each)) for each in (self.learners, self.models))
        if data is None or not (learners or models):
            self.on_done(None)
            return
        if self.test is None:
            names = self.patient, self.healthy, self.n_folds, self.fold_column, self.test_fold
            self.test = DiagnosticTest(data, test_data, Design(*names, self.shared_ids))
            self.found = None
        choices = Choices(
            self.goal or BALANCED,
            self.level / 100,
            self.learner,
            self.disease,
            self.columns,
            self.prevalence / 100 if self.use_prevalence else None,
            self.subgroup,
        )
        self.compute(self.test.run, learners, models, choices)
        if self.found is None:
            self._show()

    def on_done(self, found: DiagnosticReport | None) -> None:
        self.found = found
        self._show()
        for name in ("results", "predictions", "model"):
            # Choosing a column of the table must not make the widgets downstream work again.
            if (value := found and getattr(found, name)) is not self._sent.get(name, self):
                self._sent[name] = value
                getattr(self.Outputs, name).send(value)
        for name in ("scores", "comparison", "subgroups"):
            getattr(self.Outputs, name).send(found and getattr(found, name).table())

    def _show(self) -> None:
        found = self.found
        idle = "" if self.Error.failed.is_shown() else "Connect data, and a learner or a model."
        self.summary_label.setText(found.summary if found else "Testing..." if self.task else idle)
        self.tabs.show_report(found)
        self._offer_choices()
        self._show_what_applies()
        failures, warnings = (found.failures, remarks.warnings(found.study)) if found else ([], [])
        self.Error.learner_failed("\n".join(failures), shown=bool(failures))
        self.Warning.remarks("\n".join(warnings), shown=bool(warnings))

    def _offer_choices(self) -> None:
        (data, test_data), found = self._tables(), self.found
        domain = Domain([]) if data is None else data.domain
        beside = side_columns(domain)
        scored = beside if test_data is None else side_columns(test_data.domain)
        parts = {} if data is None else possible_parts(data)
        offers = {
            "patient": ("Automatic", [var.name for var in beside]),
            "healthy": ("Automatic", diagnosis_names(domain)),
            "fold_column": ("Random folds", list(parts)),
            "test_fold": ("Each in turn", parts.get(self.fold_column, [])),
            "goal": (BALANCED, [SENSITIVITY, SPECIFICITY]),
            "subgroup": ("Automatic", [var.name for var in scored]),
            "learner": ("Automatic", []),
            "disease": ("Automatic", []),
        }
        if found is not None:
            for name, (automatic, options) in remarks.automatic_choices(found).items():
                offers[name] = f"Auto: {automatic}", offers[name][1] or options
        for name, (automatic, options) in offers.items():
            # A learner or disease that is not there stays stored, but the automatic one is used.
            waiting = name in ("learner", "disease") and getattr(self, name) not in options
            self.choices[name].offer(automatic, options, "" if waiting else getattr(self, name))

    def _show_what_applies(self) -> None:
        (data, test_data), found = self._tables(), self.found
        classes = data is None or not data.domain.has_continuous_class
        learning = any(self.learners) or not any(self.models)
        shown = {
            "healthy": classes,
            "disease": self.choices["disease"].count() > 2,
            "n_folds": learning and not self.fold_column,
            "test_fold": bool(self.fold_column) and test_data is None,
            "goal": classes and learning,
            "level": classes and learning and bool(self.goal),
            "learner": self.choices["learner"].count() > 2,
        }
        for name, applies in shown.items():
            self.labels[name].setVisible(applies)
            self.fields[name].setVisible(applies)
        words = words_for(found.study.cohort) if found else CLINIC
        self.labels["patient"].setText(f"{words.patient.title()}:")
        self.labels["disease"].setText(f"{words.disease.title()}:")
        self.labels["healthy"].setText("Healthy class:" if words == CLINIC else "Reference class:")
        self.column_button.setVisible(classes)
        self.prevalence_box.setVisible(classes and "Predictive values" in self.columns)
        in_doubt = found.study.split.ids_in_both if found else test_data is not None
        self.controls.shared_ids.setVisible(bool(in_doubt) and not self.task)

    def save_graph(self) -> None:
        self.Error.not_saved.clear()
        try:
            self.tabs.save_plot()
        except OSError as error:
            self.Error.not_saved(error.strerror or error)

    def copy_to_clipboard(self) -> None:
        self.tabs.copy_to_clipboard()

    def send_report(self) -> None:
        if (found := self.found) is None:
            return
        self.report_raw("<style>h2 { break-after: avoid }</style>")
        self.report_paragraph(
            " ".join([found.summary, *remarks.warnings(found.study), *found.failures])
        )
        for sheet in (getattr(found, name) for name in SHEETS):
            if sheet.rows or sheet is found.left_out:
                self.report_raw(sheet.title, sheet_html(sheet))
        self.report_raw("Plots", "".join(self.tabs.figures_html()))
