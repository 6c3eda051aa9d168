"""Work off the GUI thread, with progress and a Cancel button.

Orange's `ConcurrentWidgetMixin` has the worker emit signals from a child of the widget. That
crashes if the widget is deleted meanwhile, and waiting for it would freeze Canvas. So our worker
touches no Qt object: it writes to a plain `Task`, which a timer of the widget reads.
"""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any

from AnyQt.QtCore import QTimer
from AnyQt.QtWidgets import QToolButton
from Orange.widgets.widget import Msg, OWWidget

from .report import PlainReportWidget

POLL_MS = 10


class Cancelled(BaseException):
    """Raised by a progress callback. No `except Exception` in the work can swallow it."""


class Task:
    def __init__(self, executor: Executor, work: Callable, args: tuple):
        self.share_done, self.cancelled = 0.0, False
        self.future = executor.submit(work, *args, self._progress)

    def _progress(self, done: float, *_: object) -> None:
        if self.cancelled:
            raise Cancelled
        self.share_done = max(self.share_done, float(done))

    def cancel(self) -> None:
        self.cancelled = True
        self.future.cancel()


class BackgroundWidget(PlainReportWidget, openclass=True):  # type: ignore[call-arg]
    """Call `compute`, and override `on_done`. It gets None if the work fails or is cancelled."""

    class Error(OWWidget.Error):
        failed = Msg("{}")

    class Warning(OWWidget.Warning):
        cancelled = Msg("Cancelled. Change a setting or the input to start again.")

    def __init__(self) -> None:
        super().__init__()
        self.task: Task | None = None
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._timer = QTimer(self, interval=POLL_MS, timeout=self._poll)
        self.cancel_button = QToolButton(text="Cancel", clicked=self._cancel_clicked)
        self.statusBar().addPermanentWidget(self.cancel_button)
        self._show_busy(False)

    def compute(self, work: Callable, *args: Any) -> None:
        """Drop any running work and start `work(*args, progress)`. It must not touch the widget."""
        self.cancel()
        self.task = Task(self._worker, work, args)
        self._show_busy(True)

    def cancel(self) -> None:
        """Drop any running work, and the messages about earlier work."""
        if self.task is not None:
            self.task.cancel()
            self.task = None
            self._show_busy(False)
        self.Error.failed.clear()
        self.Warning.cancelled.clear()

    def on_done(self, result: Any) -> None:
        raise NotImplementedError

    def on_exception(self, ex: BaseException) -> None:
        out_of_memory = isinstance(ex, MemoryError)
        self.Error.failed("Out of memory. Use fewer rows or points." if out_of_memory else str(ex))
        self.on_done(None)

    def _cancel_clicked(self) -> None:
        self.cancel()
        self.Warning.cancelled()
        self.on_done(None)

    def _poll(self) -> None:
        task = self.task
        if task is None:
            return
        if not task.future.done():
            self.progressBarSet(round(100 * task.share_done, 1))
            return
        self.task = None
        try:
            if (error := task.future.exception()) is not None:
                self.on_exception(error)
            else:
                self.on_done(task.future.result())
        finally:
            if self.task is None:  # `on_done` may have started more work
                self._show_busy(False)

    def _show_busy(self, busy: bool) -> None:
        self.cancel_button.setEnabled(busy)
        self.cancel_button.setVisible(busy)
        self.setInvalidated(busy)
        if busy:
            self.progressBarInit()
            self._timer.start()
        else:
            self.progressBarFinished()
            self._timer.stop()

    def onDeleteWidget(self) -> None:
        self.cancel()
        self._worker.shutdown(wait=False)
        super().onDeleteWidget()
