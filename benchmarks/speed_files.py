"""Reading curves. `python benchmarks/speed_files.py` prints the rows."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import cpu_time

from orangecontrib.funcboost.core import read_curves
from orangecontrib.funcboost.core.curves.simulate import brownian_bridges

POINTS = 200
GRID = np.linspace(0, 1, POINTS)


def open_in(widget, path, paint):
    from AnyQt.QtWidgets import QApplication

    widget.open([path])
    while widget.task is not None:
        time.sleep(0.005)
        QApplication.processEvents()
    if paint:
        widget.grab()


def reading(folder, count):
    from Orange.data import Table

    from orangecontrib.funcboost.widgets.owcurvefile import OWCurveFile

    size, path = f"{count:,} x {POINTS}", folder / "wide.csv"
    curves, classes = brownian_bridges(count, POINTS)
    wide = pd.DataFrame(curves.round(5), columns=GRID.round(5))
    wide["class"] = np.array(["a", "b"])[classes]
    wide.to_csv(path, index=False)
    pandas = cpu_time(partial(pd.read_csv, path))
    yield "read_curves", size, cpu_time(partial(read_curves, path)), "pandas read_csv", pandas
    widget = OWCurveFile()
    orange = cpu_time(partial(Table.from_file, str(path)))
    for title, paint in (
        ("Curve File widget", False),
        ("Curve File widget, preview painted", True),
    ):
        ours = cpu_time(partial(open_in, widget, path, paint))
        yield title, size, ours, "Orange's reader", orange

    def pivoted():
        return pd.read_csv(path).pivot(index=["id", "class"], columns="time", values="value")

    long = wide[:5000].rename_axis("id").reset_index().melt(["id", "class"], var_name="time")
    long.to_csv(path, index=False)
    ours, size = cpu_time(partial(read_curves, path)), f"{len(long):,} rows"
    yield "read_curves, long format", size, ours, "pandas read_csv and pivot", cpu_time(pivoted)


def rows():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    import Orange.widgets.widget  # noqa: F401  WebEngine must load before the application starts
    from AnyQt.QtWidgets import QApplication

    rows.application = QApplication.instance() or QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        for count in (200, 20_000):
            yield from reading(Path(folder), count)
