"""A file's cells, on which the user marks the block of numbers, its names and columns' roles."""

from collections.abc import Callable
from functools import partial
from typing import Any

from AnyQt.QtCore import QAbstractTableModel, QModelIndex, Qt
from AnyQt.QtGui import QColor, QFont
from AnyQt.QtWidgets import (
    QHBoxLayout,
    QLabel,
    QMenu,
    QPushButton,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from ...core.files.tables.block import Block
from ...core.files.tables.table import TableFile

# Translucent, so that they suit a dark theme too.
_DATA, _NAMES, _ROLE = QColor(0, 114, 178, 40), QColor(230, 159, 0, 90), QColor(0, 158, 115, 70)
_MORE_CELLS = 100_000  # shown at a time, as the user scrolls down
_NO_PARENT = QModelIndex()


class _CellModel(QAbstractTableModel):
    def __init__(self, table: TableFile, block: Block | None, roles: dict[int, str]):
        super().__init__()
        self.table, self.block, self.roles = table, block, roles
        self.width = max(map(len, table.rows))
        self.complete = len(table.rows) >= table.text.lines

    def rowCount(self, parent: QModelIndex = _NO_PARENT) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: QModelIndex = _NO_PARENT) -> int:
        return self.width

    def canFetchMore(self, parent: QModelIndex) -> bool:
        return not self.complete

    def fetchMore(self, parent: QModelIndex) -> None:
        count = self.rowCount()
        wanted = count + _MORE_CELLS // max(self.width, 20) + 1
        try:
            longer = self.table.down_to(wanted)
        except ValueError:  # the file changed; reading it again will say how
            longer = self.table
        self.complete = len(longer.rows) < wanted
        if len(longer.rows) > count:
            self.beginInsertRows(parent, count, len(longer.rows) - 1)
            self.table = longer
            self.endInsertRows()

    def data(self, index: QModelIndex, role: int = Qt.DisplayRole) -> Any:
        row, column, block = index.row(), index.column(), self.block
        if role == Qt.DisplayRole:
            return "".join(self.table.rows[row][column : column + 1])[:100]
        if block is None or not 0 <= column - block.left < block.width:
            return None
        if role == Qt.FontRole and row == block.header:
            font = QFont()
            font.setBold(True)
            return font
        if role == Qt.BackgroundRole and block.role(column - block.left) != "skip":
            if row == block.header:
                return _NAMES
            if block.start <= row < (block.stop or row + 1):
                return _ROLE if column + 1 in self.roles else _DATA
        return None

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.DisplayRole
    ) -> Any:
        if role != Qt.DisplayRole:
            return None
        title = self.roles.get(section + 1) if orientation == Qt.Horizontal else None
        return f"{section + 1}: {title}" if title else str(section + 1)


class CellMarker(QWidget):
    """Keeps in `marks`, a widget's `Setting({})`, the arguments of `Marks` that the user set.

    `roles` gives the title of each role that a column may have. "skip" leaves a column out.
    """

    def __init__(self, marks: dict[str, Any], roles: dict[str, str], changed: Callable[[], object]):
        super().__init__()
        self.marks, self.roles, self._changed = marks, roles, changed
        self.model: _CellModel | None = None
        self.view = QTableView(selectionMode=QTableView.ExtendedSelection, wordWrap=False)
        self.view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        menu = QMenu(self)
        for role, title in [*roles.items(), (None, "Automatic")]:
            menu.addAction(title, partial(self.mark_role, role))
        button = partial(QPushButton, autoDefault=False)
        self._marking = [
            button("Block", clicked=self.mark_block, toolTip="Read only the selected cells"),
            button(
                "Header", clicked=self.mark_header, toolTip="This row has the names or the grid"
            ),
            button("Role", toolTip="What the selected columns hold"),
        ]
        self._marking[-1].setMenu(menu)
        self._clear = button("Clear Marks", clicked=self.clear_marks)
        buttons = QHBoxLayout()
        for part in (QLabel("Mark the selection as:"), *self._marking):
            buttons.addWidget(part)
        buttons.addStretch()
        buttons.addWidget(self._clear)
        layout = QVBoxLayout(self)
        layout.addWidget(self.view)
        layout.addLayout(buttons)

    def show_file(self, table: TableFile | None, block: Block | None = None) -> None:
        """Shade what was read as the `block`."""
        bars = self.view.horizontalScrollBar(), self.view.verticalScrollBar()
        places = [bar.value() for bar in bars]
        marked = self.marks.get("roles", {})
        titles = {column: self.roles.get(role, role) for column, role in marked.items()}
        self.model = _CellModel(table, block, titles) if table else None
        self.view.setModel(self.model)
        if self.model:
            self.view.selectionModel().selectionChanged.connect(self._enable_buttons)
            for column in titles:
                self.view.resizeColumnToContents(column - 1)
            for bar, place in zip(bars, places, strict=True):
                bar.setValue(place)
        self._enable_buttons()

    def mark_block(self) -> None:
        """A selection that reaches the last row or column on show includes all beyond it."""
        assert self.model is not None
        rows, columns = self._selected()
        last_row = None if rows[-1] == self.model.rowCount() else rows[-1]
        last_column = None if columns[-1] == self.model.columnCount() else columns[-1]
        self._set(rows=[rows[0], last_row], columns=[columns[0], last_column])

    def mark_header(self) -> None:
        self._set(header=self._selected()[0][0])

    def mark_role(self, role: str | None) -> None:
        roles = self.marks.get("roles", {}) | dict.fromkeys(self._selected()[1], role)
        self._set(roles={column: role for column, role in roles.items() if role})

    def clear_marks(self) -> None:
        self.marks.clear()
        self._changed()

    def report_rows(self) -> list[tuple[str, str]]:
        return [("Marked on the cells", ", ".join(self.marks))] if self.marks else []

    def _set(self, **marks: Any) -> None:
        self.marks.update(marks)
        self._changed()

    def _selected(self) -> tuple[list[int], list[int]]:
        """The rows and the columns, counted from 1."""
        parts = list(self.view.selectionModel().selection()) if self.model else []
        rows = {row + 1 for part in parts for row in (part.top(), part.bottom())}
        columns = {c + 1 for part in parts for c in range(part.left(), part.right() + 1)}
        return sorted(rows), sorted(columns)

    def _enable_buttons(self) -> None:
        for button in self._marking:
            button.setEnabled(bool(self._selected()[0]))
        self._clear.setEnabled(bool(self.marks))
