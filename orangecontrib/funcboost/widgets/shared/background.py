"""Work off the GUI thread, with progress and a Cancel button."""

from collections.abc import Callable
from typing import Any

from Orange.widgets import gui
from Orange.widgets.utils.concurrent import ConcurrentWidgetMixin, TaskState
from Orange.widgets.widget import Msg, OWWidget

from .report import PlainReportWidget


class Cancelled(BaseException):
    """Raised by a progress callback. No `except Exception` in the work can swallow it."""


class BackgroundWidget(PlainReportWidget, ConcurrentWidgetMixin, openclass=True):  # type: ignore[call-arg]
    """Call `compute`, and override `on_done`. It gets None if the work fails or is cancelled."""

    class Error(OWWidget.Error):
        failed = Msg("{}")

    class Warning(OWWidget.Warning):
        cancelled = Msg("Cancelled. Change a setting or the input to start again.")

    def __init__(self) -> None:
        PlainReportWidget.__init__(self)
        ConcurrentWidgetMixin.__init__(self)
        self.cancel_button = gui.button(
            self.buttonsArea, self, "Cancel", callback=self._cancel_clicked, autoDefault=False
        )
        self.cancel_button.setEnabled(False)

    def compute(self, work: Callable, *args: Any) -> None:
        """Drop any running work and start `work(*args, progress)`. It must not touch the widget."""
        self.cancel()
        self.start(_run, work, args)
        self.cancel_button.setEnabled(True)

    def cancel(self) -> None:
        """Drop any running work, and the messages about earlier work."""
        super().cancel()
        self.cancel_button.setEnabled(False)
        self.Error.failed.clear()
        self.Warning.cancelled.clear()

    def _cancel_clicked(self) -> None:
        self.cancel()
        self.Warning.cancelled()
        self.on_done(None)

    def _on_task_done(self, future: Any) -> None:
        self.cancel_button.setEnabled(False)
        super()._on_task_done(future)

    def on_exception(self, ex: Exception) -> None:
        out_of_memory = isinstance(ex, MemoryError)
        self.Error.failed("Out of memory. Use fewer rows or points." if out_of_memory else str(ex))
        self.on_done(None)

    def onDeleteWidget(self) -> None:
        self.cancel()  # `shutdown` would freeze Canvas until the work next reports its progress
        super().onDeleteWidget()


def _run(work: Callable, args: tuple, state: TaskState) -> Any:
    def progress(done: float, *_: object) -> None:
        if state.is_interruption_requested():
            raise Cancelled
        state.set_progress_value(100 * float(done))

    return work(*args, progress)
