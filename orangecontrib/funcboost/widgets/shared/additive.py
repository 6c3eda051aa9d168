"""The base of the widgets whose boosters also use columns beside the curve."""

from contextlib import suppress
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QListWidget, QListWidgetItem
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting

from ...adapters.learners import columns_beside_curve, measurements
from ...adapters.tables import Mismatch, listed
from .curve_learner import BoosterWidget


class AdditiveWidget(BoosterWidget, openclass=True):  # type: ignore[call-arg]
    """ECG measurements count unless they are unticked, and other columns only if ticked."""

    # Never a default for new widgets: a column such as the fat content may give the class away.
    extra = Setting([], schema_only=True)
    unused = Setting([], schema_only=True)

    def add_main_layout(self) -> None:
        super().add_main_layout()
        self.extra_list = QListWidget(maximumHeight=110)
        self.extra_list.itemChanged.connect(self._tick_changed)
        self.extra_box = gui.vBox(self.controlArea, "Also use these columns")
        self.extra_box.setToolTip(
            "Columns beside the curve, such as age and sex.\n"
            "Tick none from which the target was derived."
        )
        self.extra_box.layout().addWidget(self.extra_list)
        self._list_columns(None)

    @BoosterWidget.Inputs.data
    def set_data(self, data: Table | None) -> None:
        super().set_data(data)
        self._list_columns(self.data)

    def _list_columns(self, data: Table | None) -> None:
        """Ticked names stay even if this data lacks them, so a choice is never lost unseen."""
        names, self._measured = list(self.extra), measurements(data.domain) if data else []
        if data is not None:
            with suppress(Mismatch):
                names = [var.name for var in columns_beside_curve(data.domain)] + names
        used = {*self.extra, *self._measured} - set(self.unused)
        self.extra_list.clear()
        for name in dict.fromkeys(names):
            item = QListWidgetItem(name)
            item.setCheckState(Qt.Checked if name in used else Qt.Unchecked)
            self.extra_list.addItem(item)
        self.extra_box.setHidden(not names)

    def _tick_changed(self, item: QListWidgetItem) -> None:
        name, ticked = item.text(), item.checkState() == Qt.Checked
        self.extra = [each for each in self.extra if each != name]
        self.unused = [each for each in self.unused if each != name]
        if ticked != (name in self._measured):
            (self.extra if ticked else self.unused).append(name)
        self.settings_changed()

    def learner_arguments(self) -> dict[str, Any]:
        return super().learner_arguments() | {"extra": self.extra, "unused": self.unused}

    def get_learner_parameters(self) -> list[tuple[str, str]]:
        used = listed(self.model.extra if self.model else self.extra, limit=12)
        beside = [("Columns beside the curve", used)] if used else []
        return super().get_learner_parameters() + beside
