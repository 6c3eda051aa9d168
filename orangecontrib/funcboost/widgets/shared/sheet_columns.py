"""Choosers that show which columns of a sheet of diagnoses were taken, and overrule that."""

from collections.abc import Callable, Sequence
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QComboBox, QFormLayout, QListWidget, QListWidgetItem, QWidget

from ...core.ecg.people import NOT_IN_SHEET
from ...core.files.diagnoses import SheetColumns
from .controls import AUTOMATIC

_LABELS = {"": "None", True: "Separate diagnoses", False: "Belong to names"}


class SheetColumnsForm(QWidget):
    """Keeps in `chosen`, a widget's `Setting({})`, the fields of `SheetColumns` that are set."""

    def __init__(self, chosen: dict[str, Any], changed: Callable[[], object]):
        super().__init__()
        self.chosen, self._changed = chosen, changed
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setFieldGrowthPolicy(QFormLayout.AllNonFixedFieldsGrow)
        self.combos = {role: self._combo(role) for role in ("record", "patient", "commas")}
        self.combos["commas"].setToolTip("Also slashes and 'and', within a cell of diagnoses.")
        self.combos["record"].setToolTip("The column that names the files or their folders.")
        self.combos["patient"].setToolTip("One patient's recordings stay on one side of a test.")
        self.diagnoses = QListWidget(maximumHeight=5 * self.fontMetrics().lineSpacing())
        self.diagnoses.setToolTip("Columns that list diagnoses, or hold yes and no for one each.")
        self.diagnoses.itemChanged.connect(lambda: self.choose("diagnoses", self.ticked()))
        form.addRow("Record:", self.combos["record"])
        form.addRow("Patient:", self.combos["patient"])
        form.addRow("Diagnosis:", self.diagnoses)
        form.addRow("Commas:", self.combos["commas"])

    def _combo(self, role: str) -> QComboBox:
        combo = QComboBox(minimumContentsLength=16)
        combo.setSizeAdjustPolicy(QComboBox.AdjustToMinimumContentsLengthWithIcon)
        combo.activated.connect(lambda index: self.choose(role, combo.itemData(index)))
        return combo

    def ticked(self) -> list[str]:
        items = map(self.diagnoses.item, range(self.diagnoses.count()))
        return [item.text() for item in items if item.checkState() == Qt.Checked]

    def choose(self, role: str, value: str | list[str] | bool | None) -> None:
        """None leaves the choice to the reader."""
        self.chosen.pop(role, None)
        if value is not None:
            self.chosen[role] = value
        self._changed()

    def show_columns(self, columns: Sequence[str], taken: SheetColumns) -> None:
        """`taken` has None for what could not be decided."""
        offered: dict[str, Sequence] = {"record": columns, "patient": ["", *columns, *NOT_IN_SHEET]}
        offered["commas"] = [True, False]
        for role, combo in self.combos.items():
            chosen, found = self.chosen.get(role), getattr(taken, role)
            combo.clear()
            guessed = chosen is None and found is not None
            combo.addItem(f"Auto: {found or 'none'}" if guessed else AUTOMATIC, None)
            for value in dict.fromkeys([*offered[role], *filter(None, [chosen])]):
                combo.addItem(_LABELS.get(value, value), value)
            combo.setCurrentIndex(0 if chosen is None else combo.findData(chosen))
        used = self.chosen.get("diagnoses", taken.diagnoses or ())
        self.diagnoses.clear()
        for name in dict.fromkeys([*used, *columns]):
            item = QListWidgetItem(name)
            item.setCheckState(Qt.Checked if name in used else Qt.Unchecked)
            self.diagnoses.addItem(item)
        for chooser in (self.combos["record"], self.combos["commas"], self.diagnoses):
            chooser.setEnabled(bool(columns))
