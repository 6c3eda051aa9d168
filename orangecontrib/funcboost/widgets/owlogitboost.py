from contextlib import suppress
from typing import Any

from AnyQt.QtCore import Qt
from AnyQt.QtWidgets import QListWidget, QListWidgetItem
from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting

from ..adapters.learners import FunctionalLogitBoostLearner, columns_beside_curve
from ..adapters.tables import Mismatch
from .shared.curve_learner import BoosterWidget


class OWLogitBoost(BoosterWidget):
    name = "Functional LogitBoost"
    description = "Classify curves by boosted distances. The learner to try first."
    icon = "icons/FunctionalLogitBoost.svg"
    priority = 40
    keywords = "curves, spectra, time series, boosting, logistic"

    LEARNER = FunctionalLogitBoostLearner

    # Never a default for new widgets: a column such as the fat content may give the class away.
    extra = Setting([], schema_only=True)

    def add_main_layout(self) -> None:
        super().add_main_layout()
        self.extra_list = QListWidget(maximumHeight=90)
        self.extra_list.itemChanged.connect(self._extra_changed)
        self.extra_box = gui.vBox(self.controlArea, "Also use these columns")
        self.extra_box.setToolTip(
            "Numeric columns beside the curve, such as age. Connect data to see them.\n"
            "Tick none from which the class was derived."
        )
        self.extra_box.layout().addWidget(self.extra_list)
        self._list_columns(None)

    @BoosterWidget.Inputs.data
    def set_data(self, data: Table | None) -> None:
        super().set_data(data)
        self._list_columns(self.data)

    def _list_columns(self, data: Table | None) -> None:
        """Ticked names stay even if this data lacks them, so a choice is never lost unseen."""
        names = list(self.extra)
        if data is not None:
            with suppress(Mismatch):
                names = [var.name for var in columns_beside_curve(data.domain)] + names
        self.extra_list.clear()
        for name in dict.fromkeys(names):
            item = QListWidgetItem(name)
            item.setCheckState(Qt.Checked if name in self.extra else Qt.Unchecked)
            self.extra_list.addItem(item)
        self.extra_box.setHidden(not names)

    def _extra_changed(self) -> None:
        items = map(self.extra_list.item, range(self.extra_list.count()))
        self.extra = [item.text() for item in items if item.checkState() == Qt.Checked]
        self.settings_changed()

    def learner_arguments(self) -> dict[str, Any]:
        return super().learner_arguments() | {"extra": self.extra}

    def get_learner_parameters(self) -> list[tuple[str, str]]:
        extra = [("Columns beside the curve", ", ".join(self.extra))] if self.extra else []
        return super().get_learner_parameters() + extra
