"""A widget that is destroyed in the middle of its work takes nothing down with it."""

import subprocess
import sys

DESTROY_BUSY_WIDGETS = """
import threading
from AnyQt import sip
from AnyQt.QtWidgets import QApplication
from orangecontrib.funcboost.widgets.shared.background import BackgroundWidget

class Busy(BackgroundWidget):
    name = "Busy"

def work(started, destroyed, progress):
    started.set()
    destroyed.wait()
    for step in range(1000):
        progress(step / 1000)
    return "finished"

application = QApplication([])
for _ in range(20):
    widget, started, destroyed = Busy(), threading.Event(), threading.Event()
    widget.compute(work, started, destroyed)
    future = widget.task.future
    started.wait()
    sip.delete(widget)  # with no warning to the widget, as at the end of a test or of Canvas
    destroyed.set()
    application.processEvents()
    assert future.result() == "finished"
"""


def test_work_outlives_its_widget():
    result = subprocess.run([sys.executable, "-c", DESTROY_BUSY_WIDGETS], capture_output=True)
    assert result.returncode == 0, result.stderr
