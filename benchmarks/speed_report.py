"""ECG Viewer and Patient Report, on real twelve-lead ECGs and on a simulated day. No peer."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import edfio
import numpy as np
from common import DATA, cpu_time

from orangecontrib.funcboost.adapters import (
    PatientReports,
    RegularizedNBLearner,
    import_ecg,
    measurement_table,
)
from orangecontrib.funcboost.core.ecg.simulate import simulate_ecg
from orangecontrib.funcboost.widgets.owecgviewer import OWECGViewer
from orangecontrib.funcboost.widgets.report.page import save_pdf
from orangecontrib.funcboost.workflows import application

RATE, PAGES = 250, 20


def rows():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app, viewer = application(), OWECGViewer()

    def shown(action, *args):
        def work():
            action(*args)
            while viewer.task:
                viewer.task.future.result()
                app.processEvents()
            viewer.grab()

        return cpu_time(work, repeats=1)

    recordings = import_ecg([DATA / "ptbxl"])
    shown(viewer.set_data, recordings)
    yield "ECG Viewer, the next ECG", "12 leads, 10 s", shown(viewer.list.choose, 1), None, None
    with TemporaryDirectory() as folder:
        day = np.tile(simulate_ecg("healthy", 600, RATE, 0)[0], 144)
        edfio.Edf([edfio.EdfSignal(day, RATE, label="II")]).write(Path(folder, "day.edf"))
        size = f"24 hours at {RATE} Hz"
        yield "ECG Viewer, opening", size, shown(viewer.set_data, import_ecg([folder])), None, None
        yield "ECG Viewer, scrolling", size, shown(viewer.center_on, 40_000), None, None
        yield "ECG Viewer, a correction", size, shown(viewer.correct_at, 40_000), None, None
        viewer.set_data(None)

        model = RegularizedNBLearner()(measurement_table(recordings))
        reports = PatientReports(model, import_ecg([DATA / "chapman"])[:PAGES])
        seconds = cpu_time(lambda: save_pdf(Path(folder, "all.pdf"), reports, range(PAGES)))
        yield "Patient Report, a PDF", f"{PAGES} twelve-lead ECGs", seconds, None, None
