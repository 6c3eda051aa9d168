"""What the widgets that send out rows of recordings have in common."""

from collections.abc import Sequence

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QHeaderView, QTableView
from Orange.data import Table
from Orange.widgets.utils.itemmodels import PyTableModel
from Orange.widgets.widget import Msg

from ...adapters.ecg.tables import find_column, texts
from ...core.ecg import columns as names
from .background import BackgroundWidget

REPORTED_ROWS = 200
SEVERAL_ROWS = (
    "Some {} have several rows, which must stay together in a test.\n"
    "Use Diagnostic Test, or in Test and Score cross-validate by the feature 'fold'."
)


class RowsModel(PyTableModel):
    def data(self, index, role=Qt.DisplayRole):  # type: ignore[no-untyped-def]
        # A tooltip would read a file's name as markup.
        return None if role == Qt.ToolTipRole else super().data(index, role)


class RowsView(QTableView):
    """Rows of plain text."""

    def __init__(self, headings: Sequence[str]):
        super().__init__(showGrid=False, alternatingRowColors=True, wordWrap=True)
        self.headings = list(headings)
        self.rows: list[Sequence[str]] = []
        self.setModel(RowsModel(parent=self))
        self.setSelectionBehavior(QTableView.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() + 6)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignLeft)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.Interactive)
        self.setMinimumSize(440, 150)
        self.show_rows([])

    def show_rows(self, rows: Sequence[Sequence[str]]) -> None:
        self.rows = list(rows)
        self.model().wrap(self.rows)
        self.model().setHorizontalHeaderLabels(self.headings)


class ReasonsView(RowsView):
    """What was left out, and why. It shows only while there is any."""

    def __init__(self, heading: str):
        super().__init__([heading, "Reason"])
        self.verticalHeader().setDefaultSectionSize(3 * self.fontMetrics().lineSpacing())

    def show_rows(self, rows: Sequence[Sequence[str]]) -> None:
        super().show_rows(rows)
        self.setVisible(bool(rows))


class RecordingsWidget(BackgroundWidget, openclass=True):  # type: ignore[call-arg]
    """A subclass puts `reasons` in its layout, and calls `show_unusable` with what it left out."""

    want_main_area = False

    class Warning(BackgroundWidget.Warning):
        unusable = Msg("{} of the recordings cannot be used. They go to the output Unusable.")

    def __init__(self, heading: str = "Unusable") -> None:
        super().__init__()
        self.reasons = ReasonsView(heading)

    def show_unusable(self, unusable: Table | None) -> None:
        self.Warning.unusable(len(unusable or ()), shown=bool(unusable))
        rows = zip(labels(unusable), texts(unusable, names.REASON), strict=True) if unusable else ()
        self.reasons.show_rows(list(rows))

    def report_reasons(self) -> None:
        rows = self.reasons.rows
        if rows:
            self.report_table([self.reasons.headings, *rows[:REPORTED_ROWS]], header_rows=1)
        if len(rows) > REPORTED_ROWS:
            self.report_caption(f"And {len(rows) - REPORTED_ROWS:,} more.")


def has_folds(table: Table | None) -> bool:
    return table is not None and find_column(table.domain, names.FOLD) is not None


def labels(table: Table) -> list[str]:
    """What to call each row."""
    return [record or f"row {row}" for row, record in enumerate(texts(table, names.RECORD), 1)]
