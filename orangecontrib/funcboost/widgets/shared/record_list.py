"""A list of recordings to choose from, with a box to search it."""

from collections.abc import Sequence

from AnyQt.QtCore import QModelIndex, QStringListModel
from AnyQt.QtCore import pyqtSignal as Signal
from AnyQt.QtWidgets import QLineEdit, QListView, QVBoxLayout, QWidget


class RecordList(QWidget):
    chosen = Signal(int)  # an index into `titles`

    def __init__(self) -> None:
        super().__init__()
        self.titles: list[str] = []
        self._shown: list[int] = []
        self.search = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.view = QListView(uniformItemSizes=True, editTriggers=QListView.NoEditTriggers)
        self.view.setModel(QStringListModel(self))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.search)
        layout.addWidget(self.view)
        self.search.textChanged.connect(self._filter)
        self.view.selectionModel().currentChanged.connect(self._current_changed)

    def show_titles(self, titles: Sequence[str], current: int = 0) -> None:
        self.titles = list(titles)
        self.search.clear()
        self._filter("")
        self.choose(current if current < len(titles) else 0)

    def choose(self, index: int) -> None:
        """Do what the user would do."""
        if index in self._shown:
            self.view.setCurrentIndex(self.view.model().index(self._shown.index(index)))

    def _filter(self, text: str) -> None:
        wanted = text.casefold()
        self._shown = [i for i, title in enumerate(self.titles) if wanted in title.casefold()]
        self.view.model().setStringList([self.titles[index] for index in self._shown])

    def _current_changed(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit(self._shown[index.row()])
