"""The base of the widgets that turn recordings into features for a learner."""

from collections.abc import Callable
from typing import Any

from Orange.data import Table
from Orange.widgets import gui
from Orange.widgets.settings import Setting
from Orange.widgets.widget import Msg

from ...adapters.ecg.confounding import OVERRULE, recorder_differences
from ...core.inputs import Progress, part_of
from .recordings import RecordingsWidget


class FeaturesWidget(RecordingsWidget, openclass=True):  # type: ignore[call-arg]
    """Checks the recorders before `compute(work, data, ...)`. A subclass has `update_output`."""

    class Warning(RecordingsWidget.Warning):
        confounded = Msg(
            "The {} of the recordings differs between the classes.\n"
            "A learner may tell the recorders or the clinics apart, not the diagnoses."
        )

    any_recorders: bool = Setting(False, schema_only=True)

    def __init__(self) -> None:
        super().__init__()
        self._differences: list[str] = []
        gui.checkBox(self.buttonsArea, self, "any_recorders", OVERRULE, callback=self.update_output)
        gui.rubber(self.buttonsArea)

    def update_output(self) -> None:
        raise NotImplementedError

    def compute(self, work: Callable, *args: Any) -> None:
        self._differences = differences = []
        overruled = self.any_recorders

        def checked(progress: Progress) -> Any:
            differences.extend(recorder_differences(args[0], overruled, part_of(progress, 0, 0.05)))
            return work(*args, part_of(progress, 0.05, 1))

        super().compute(checked)

    def show_rows(self, data: Table | None, unusable: Table | None) -> None:
        self.show_unusable(unusable)
        shown = bool(data and self._differences)
        self.Warning.confounded(" and the ".join(self._differences), shown=shown)
