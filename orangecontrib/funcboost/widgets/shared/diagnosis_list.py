"""A cohort's diagnoses with their counts, to tick, rename and merge."""

from collections.abc import Callable, Mapping, Sequence

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import (
    QHBoxLayout,
    QHeaderView,
    QInputDialog,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

DIAGNOSIS, COUNT, NEW_NAME = range(3)


class DiagnosisList(QWidget):
    """Keeps `unticked` and `renamed`, a widget's settings, and calls `changed` after each edit."""

    def __init__(self, unticked: list[str], renamed: dict[str, str], changed: Callable[[], object]):
        super().__init__()
        self.unticked, self.renamed, self._changed = unticked, renamed, changed
        self.items: dict[str, QTreeWidgetItem] = {}
        self.tree = QTreeWidget(rootIsDecorated=False, uniformRowHeights=True)
        self.tree.setHeaderLabels(["Diagnosis", "Recordings", "Rename to"])
        self.tree.setSelectionMode(QTreeWidget.ExtendedSelection)
        self.tree.setEditTriggers(QTreeWidget.NoEditTriggers)
        header = self.tree.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(DIAGNOSIS, QHeaderView.Stretch)
        header.setSectionResizeMode(COUNT, QHeaderView.ResizeToContents)
        header.resizeSection(NEW_NAME, 130)
        self.tree.itemDoubleClicked.connect(lambda item: self.tree.editItem(item, NEW_NAME))
        self.tree.itemChanged.connect(self._edited)

        buttons = QHBoxLayout()
        for text, action in (
            ("Tick All", lambda: self.tick_only(list(self.items))),
            ("Tick None", lambda: self.tick_only([])),
            ("Rename or Merge...", self._ask_name),
        ):
            button = QPushButton(text, autoDefault=False)
            button.clicked.connect(action)
            buttons.addWidget(button)
        button.setToolTip("Select diagnoses first. Those that get one name become one diagnosis.")
        button.setEnabled(False)
        self.tree.itemSelectionChanged.connect(lambda: button.setEnabled(bool(self._selected())))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.tree)
        layout.addLayout(buttons)

    def show_diagnoses(
        self, counts: Sequence[tuple[str, int]], meanings: Mapping[str, str]
    ) -> None:
        self.tree.clear()
        self.items = {}
        for name, count in counts:
            text = f"{name}: {meanings[name]}" if name in meanings else name
            item = self.items[name] = QTreeWidgetItem([text, f"{count:,}"])
            item.setFlags(item.flags() | Qt.ItemIsEditable | Qt.ItemIsUserCheckable)
            item.setTextAlignment(COUNT, Qt.AlignRight | Qt.AlignVCenter)
        self._show_choices()
        self.tree.addTopLevelItems(list(self.items.values()))

    def tick_only(self, names: Sequence[str]) -> None:
        self.unticked[:] = sorted({*self.unticked, *self.items}.difference(names))
        self._show_choices()
        self._changed()

    def rename(self, names: Sequence[str], new_name: str) -> None:
        """An empty name gives each its own again."""
        for name in names:
            self.renamed.pop(name, None)
            if new_name.strip() not in ("", name):
                self.renamed[name] = new_name.strip()
        self._show_choices()
        self._changed()

    def _show_choices(self) -> None:
        self.tree.blockSignals(True)
        unticked = set(self.unticked)
        for name, item in self.items.items():
            item.setCheckState(DIAGNOSIS, Qt.Unchecked if name in unticked else Qt.Checked)
            item.setText(NEW_NAME, self.renamed.get(name, ""))
        self.tree.blockSignals(False)

    def _selected(self) -> list[str]:
        return [name for name, item in self.items.items() if item.isSelected()]

    def _edited(self, item: QTreeWidgetItem, column: int) -> None:
        if column == NEW_NAME:
            edited = [name for name, each in self.items.items() if each is item]
            self.rename(edited, item.text(NEW_NAME))
        else:
            states = {name: each.checkState(DIAGNOSIS) for name, each in self.items.items()}
            self.tick_only([name for name, state in states.items() if state == Qt.Checked])

    def _ask_name(self) -> None:
        names = self._selected()
        first = self.renamed.get(names[0], names[0])
        name, accepted = QInputDialog.getText(self, "Rename or Merge", "New name:", text=first)
        if accepted:
            self.rename(names, name)
