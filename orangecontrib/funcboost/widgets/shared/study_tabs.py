"""The results of Diagnostic Test: the short table in front, and the rest behind tabs."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from AnyQt.QtGui import QImage
from AnyQt.QtWidgets import (
    QApplication,
    QComboBox,
    QFileDialog,
    QHBoxLayout,
    QLabel,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from ...adapters.diagnosis.diagnostic import DiagnosticReport
from ..plots.figure import FigureView, Inches, Painter, figure_html, save_figure
from ..plots.validation import DRAWINGS, FOREST, FigureTopic, size_in_inches
from .sheet_view import SheetView

SHEETS = ["scores", "comparison", "subgroups", "cohort", "left_out"]
FILE_KINDS = {"PDF (*.pdf)": "pdf", "SVG (*.svg)": "svg", "PNG (*.png)": "png"}
FOREST_HEIGHT_ON_PAGE = 7.5  # inches


class StudyTabs(QTabWidget):
    """`bars` has, by a tab's title, the row above it, to which the widget adds its controls."""

    def __init__(self) -> None:
        super().__init__()
        self.report: DiagnosticReport | None = None
        self.sheets = {name: SheetView() for name in SHEETS}
        self.figure, self.plot_choice = FigureView(), QComboBox()
        self.plot_choice.setSizeAdjustPolicy(QComboBox.AdjustToContents)
        self.plot_choice.activated.connect(self._draw)
        pages = {name.replace("_", " ").capitalize(): view for name, view in self.sheets.items()}
        self.bars: dict[str, QHBoxLayout] = {}
        for title, view in ({"Scores": None, "Plots": self.figure} | pages).items():
            page, self.bars[title] = QWidget(), QHBoxLayout()
            layout = QVBoxLayout(page)
            layout.setContentsMargins(6, 6, 6, 6)
            layout.addLayout(self.bars[title])
            layout.addWidget(view, stretch=1)
            self.addTab(page, title)
        self.bars["Plots"].addWidget(QLabel("Plot:"))
        self.bars["Plots"].addWidget(self.plot_choice)

    def show_report(self, report: DiagnosticReport | None) -> None:
        self.report = report
        for name, view in self.sheets.items():
            view.show_sheet(getattr(report, name) if report else None)
        if report is not None:
            chosen = self.plot_choice.currentText()
            self.plot_choice.clear()
            self.plot_choice.addItems(DRAWINGS[type(report.study)])
            self.plot_choice.setCurrentText(chosen)
        self._draw()

    def _subject(self) -> FigureTopic:
        assert self.report is not None
        study: Any = self.report.study  # one of diagnoses wherever there is a disease
        learner, disease = self.report.learner, self.report.disease
        diseases = [] if disease is None else list(study.findings(learner))
        return FigureTopic(study, learner, disease or 0, diseases)

    def _drawing(self, kind: str, subject: FigureTopic) -> tuple[Painter, Inches]:
        draw = DRAWINGS[type(subject.study)][kind]
        return lambda axes: draw(axes, subject), size_in_inches(kind, subject)

    def _current(self) -> tuple[Painter, Inches]:
        return self._drawing(self.plot_choice.currentText(), self._subject())

    def _draw(self) -> None:
        if self.report is None:
            self.figure.show_figure(None)
            return
        painter, (_, height) = self._current()
        tall = self.plot_choice.currentText() == FOREST
        self.figure.show_figure(painter, round(100 * height) if tall else 0)

    def save_plot(self) -> None:
        """Ask where. Raises OSError if the file cannot be written."""
        if self.report is None:
            return
        title = self.plot_choice.currentText()
        start = str(Path.home() / title)
        path, chosen = QFileDialog.getSaveFileName(self, "Save Plot", start, ";;".join(FILE_KINDS))
        if not path:
            return
        if (kind := Path(path).suffix[1:].lower()) not in FILE_KINDS.values():
            kind = FILE_KINDS[chosen]
            path += f".{kind}"
        save_figure(*self._current(), path, kind)

    def copy_to_clipboard(self) -> None:
        """The plot as a picture, or the table on show as text with tabs."""
        if self.report is None:
            return
        if self.figure.parent() is self.currentWidget():
            save_figure(*self._current(), buffer := BytesIO(), "png")
            QApplication.clipboard().setImage(QImage.fromData(buffer.getvalue()))
            return
        name = next(k for k, view in self.sheets.items() if view.parent() is self.currentWidget())
        QApplication.clipboard().setText(getattr(self.report, name).as_text())

    def figures_html(self) -> Iterator[str]:
        """Every plot. A long forest plot is cut to pages, and one of a lone disease left out."""
        subject = self._subject()
        for kind in DRAWINGS[type(subject.study)]:
            if kind != FOREST:
                yield figure_html(*self._drawing(kind, subject))
            elif (count := len(subject.diseases)) > 1:
                pages = 1 + int(size_in_inches(kind, subject)[1] / FOREST_HEIGHT_ON_PAGE)
                for page in range(pages):
                    part = subject.diseases[page * count // pages : (page + 1) * count // pages]
                    yield figure_html(*self._drawing(kind, subject._replace(diseases=part)))
