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
    steps = 0
    while not destroyed.is_set():  # a signal sent from here while the widget goes would crash
        steps += 1
        progress(steps / 1e5)
    progress(1)
    finished.release()

application, finished = QApplication([]), threading.Semaphore(0)
for _ in range(20):
    widget, started, destroyed = Busy(), threading.Event(), threading.Event()
    widget.compute(work, started, destroyed)
    started.wait()
    sip.delete(widget)  # with no warning to the widget, as at the end of a test or of Canvas
    destroyed.set()
    application.processEvents()
    assert finished.acquire(timeout=60)
"""


def test_work_outlives_its_widget():
    result = subprocess.run([sys.executable, "-c", DESTROY_BUSY_WIDGETS], capture_output=True)
    assert result.returncode == 0, result.stderr
