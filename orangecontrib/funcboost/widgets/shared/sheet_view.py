"""A `Sheet` on screen and in a printed report."""

from collections.abc import Iterator

from AnyQt.QtCore import Qt
from AnyQt.QtGui import QStandardItem, QStandardItemModel
from AnyQt.QtWidgets import QTableView, QVBoxLayout, QWidget

from ...adapters.diagnosis.sheet import Sheet
from .controls import text_label
from .report import plain

LONG_TEXT = 45  # characters, beyond which a cell wraps
PAGE_WIDTH = 124  # in characters of the report's tables, on A4 or Letter


class SheetView(QWidget):
    """The table, with each section under its title in bold, and the note below."""

    def __init__(self) -> None:
        super().__init__()
        self.table = QStandardItemModel(self)
        self.view = QTableView(editTriggers=QTableView.NoEditTriggers, showGrid=False)
        self.view.setModel(self.table)
        self.view.setHorizontalScrollMode(QTableView.ScrollPerPixel)
        self.view.verticalHeader().hide()
        self.view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.view.horizontalHeader().setDefaultAlignment(Qt.AlignLeft)
        self.view.horizontalHeader().setMaximumSectionSize(320)
        QVBoxLayout(self).setContentsMargins(0, 0, 0, 0)
        self.layout().addWidget(self.view, stretch=1)
        self.note = text_label(self)

    def show_sheet(self, sheet: Sheet | None) -> None:
        header, sections = sheet.texts() if sheet else ([], [])
        self.table.clear()
        self.view.clearSpans()
        self.table.setHorizontalHeaderLabels(header)
        for title, rows in sections:
            self.table.appendRow(_item(title, bold=True))
            self.view.setSpan(self.table.rowCount() - 1, 0, 1, len(header))
            for row in rows:
                self.table.appendRow(list(map(_item, row)))
        for column in range(len(header)):
            self.view.resizeColumnToContents(column)
            self.view.setColumnWidth(column, self.view.columnWidth(column) + 6)
        for number in range(self.table.rowCount()):
            cells = (self.table.item(number, column) for column in range(len(header)))
            if (
                any(cell and len(cell.text()) > LONG_TEXT for cell in cells)
                and self.view.columnSpan(number, 0) == 1
            ):
                self.view.resizeRowToContents(number)
        self.note.setText(sheet.note if sheet else "")
        self.note.setVisible(bool(self.note.text()))


def _item(text: str, bold: bool = False) -> QStandardItem:
    item = QStandardItem(text)
    font = item.font()
    font.setBold(bold)
    item.setFont(font)
    return item


def sheet_html(sheet: Sheet) -> str:
    """Numbers never break across lines. What is too wide for a page goes on in another table."""
    header, sections = sheet.texts()
    words = {heading.title for heading in sheet.headings if heading.style is None}
    names = [j for j, title in enumerate(header) if title in words]
    styles = ["normal" if title in words else "nowrap" for title in header]

    def line(tag: str, cells: list[str], columns: list[int]) -> str:
        made = (
            f'<{tag} style="white-space: {styles[j]}">{plain(cells[j])}</{tag}>' for j in columns
        )
        return f'<tr style="break-inside: avoid">{"".join(made)}</tr>'

    def table(columns: list[int]) -> str:
        body = ""
        for title, all_rows in sections:
            rows = [row for row in all_rows if any(row[j] for j in columns if j not in names)]
            if not rows:
                continue
            body += f'<tr style="break-after: avoid"><th colspan="{len(columns)}" '
            wrapping = "nowrap" if len(title) < PAGE_WIDTH else "normal"
            body += f'style="white-space: {wrapping}">{plain(title)}</th></tr>'
            body += "".join(line("td", row, columns) for row in rows)
        head = f'<thead style="border-bottom: 1px solid">{line("th", header, columns)}</thead>'
        style = "font-size: 10px; border-collapse: collapse; margin: 8px 0"
        return f'<table style="{style}">{head}{body}</table>'

    cells = [header, *(row for _, rows in sections for row in rows)]
    widths = [max(map(len, column)) + 2 for column in zip(*cells, strict=True)]
    tables = "".join(map(table, _pages(widths, names))) if sections else ""
    return f'{tables}<p style="font-size: 10px; padding: 0 6px">{plain(sheet.note)}</p>'


def _pages(widths: list[int], names: list[int]) -> Iterator[list[int]]:
    """Runs of columns that fit a page. Each repeats the columns of `names`, which may wrap."""
    taken = sum(min(widths[j], 18) for j in names)
    run: list[int] = []
    for column in (j for j in range(len(widths)) if j not in names):
        if run and taken + sum(widths[j] for j in [*run, column]) > PAGE_WIDTH:
            yield sorted(names + run)
            run = []
        run.append(column)
    yield sorted(names + run)
