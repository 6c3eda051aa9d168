"""What going through Orange costs: the learner, the widget and `funcboost run` beside the core."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from AnyQt.QtCore import QEventLoop, QTimer
from common import cpu_time
from Orange.data import DiscreteVariable, Domain, Table

from orangecontrib.funcboost.adapters.tables import curve_columns
from orangecontrib.funcboost.core.curves.simulate import brownian_bridges
from orangecontrib.funcboost.widgets.owadaboost import OWFunctionalAdaBoost
from orangecontrib.funcboost.widgets.owdepth import OWDepthClassifier
from orangecontrib.funcboost.widgets.owdiscriminant import OWDistanceDiscriminant
from orangecontrib.funcboost.widgets.owkernel import OWKernelNeighbors
from orangecontrib.funcboost.widgets.owlogitboost import OWLogitBoost
from orangecontrib.funcboost.widgets.owneighborboost import OWNeighborBoost
from orangecontrib.funcboost.workflows import application

WIDGETS = [
    OWDistanceDiscriminant,
    OWKernelNeighbors,
    OWDepthClassifier,
    OWFunctionalAdaBoost,
    OWNeighborBoost,
    OWLogitBoost,
]
SMALL, LONG, WIDE = (200, 100), (10_000, 200), (1_000, 4_000)

WORKFLOW = """<scheme version="2.0"><nodes>
<node id="0" qualified_name="{0}.owcurvefile.OWCurveFile" title="File" position="(0, 0)"/>
<node id="1" qualified_name="{0}.owlogitboost.OWLogitBoost" title="Fit" position="(0, 0)"/>
</nodes><links><link id="0" source_node_id="0" sink_node_id="1" source_channel="Data"
sink_channel="Data" enabled="true"/></links><node_properties><properties node_id="0"
format="literal">{{"source": "file", "paths": ["curves.csv"], "__version__": 1}}</properties>
</node_properties></scheme>""".format("orangecontrib.funcboost.widgets")
SAME_IN_THE_CORE = """
from orangecontrib.funcboost.core import LogitBoost, read_curves
curves = read_curves("curves.csv")
LogitBoost(grid=curves.grid).fit(curves.values, curves.labels)
"""
DISCOVERY = """
import time
from Orange.canvas.config import Config
from orangecanvas.registry import WidgetRegistry
discovery = Config.widget_discovery(WidgetRegistry())
entries = list(Config.widgets_entry_points())
discovery.run([entry for entry in entries if entry.name != "FuncBoost"])
start = time.process_time()
discovery.run([entry for entry in entries if entry.name == "FuncBoost"])
print(time.process_time() - start)
"""


def bridges(size):
    X, y = brownian_bridges(*size)
    domain = Domain(curve_columns(np.arange(size[1])), DiscreteVariable("class", ("a", "b")))
    return Table.from_numpy(domain, X, y)


def size_text(size):
    return "{:,} x {:,}".format(*size)


def fit_in_widget(widget, table):
    """Returns the longest time for which the GUI thread could not answer."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=20), [time.perf_counter()]
    timer.timeout.connect(lambda: (ticks.append(time.perf_counter()), widget.task or loop.quit()))
    timer.start()
    widget.set_data(table)
    widget.handleNewSignals()
    loop.exec()
    timer.stop()
    assert widget.model is not None
    return np.diff(ticks).max()


def time_to_cancel(widget, table, after):
    """From the click until the worker thread is free."""
    widget.set_data(table)
    widget.handleNewSignals()
    future = widget.task.future
    time.sleep(after)
    start = time.perf_counter()
    widget.cancel_button.click()
    while not future.done():
        time.sleep(0.005)
    return time.perf_counter() - start


def learner_rows(kind, size):
    table, learner, widget = bridges(size), kind.LEARNER(), kind()
    application().processEvents()
    name, text, stalls = kind.name, size_text(size), []
    core = learner.make_estimator()
    fit = cpu_time(lambda: core.fit(table.X, table.Y))
    both = fit + cpu_time(lambda: core.predict_proba(table.X))
    ours = cpu_time(lambda: learner(table).predict_proba(table))
    yield f"{name}, Orange learner: fit and predict", text, ours, "the core", both
    ours = cpu_time(lambda: stalls.append(fit_in_widget(widget, table)))
    yield f"{name}, widget: fit", text, ours, "the core", fit
    if size != SMALL:
        yield f"{name}, longest GUI stall (wall time)", text, max(stalls), None, None
        wait = time_to_cancel(widget, table, after=fit / 5)
        yield f"{name}, time to cancel (wall time)", text, wait, None, None
    widget.onDeleteWidget()


def process_time(folder, *arguments):
    before = os.times()
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def command_row(size):
    X, y = brownian_bridges(*size)
    with TemporaryDirectory() as folder:
        frame = pd.DataFrame(X.round(5)).assign(label=np.array(["a", "b"])[y])
        frame.to_csv(Path(folder, "curves.csv"), index=False)
        Path(folder, "fit.ows").write_text(WORKFLOW)
        ours = process_time(folder, "-m", "orangecontrib.funcboost.cli", "run", "fit.ows")
        core = process_time(folder, "-c", SAME_IN_THE_CORE)
    feature = "`funcboost run`: start, read a CSV file, fit Functional LogitBoost"
    return feature, size_text(size), ours, "a script on the core", core


def rows():
    application()
    for kind in WIDGETS:
        for size in SMALL, LONG, WIDE:
            yield from learner_rows(kind, size)
    yield from map(command_row, [SMALL, LONG])
    start = float(subprocess.check_output([sys.executable, "-c", DISCOVERY]))
    yield "The add-on's share of Canvas's start", "no cache", start, None, None
