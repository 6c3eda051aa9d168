"""Reading, transforming and plotting curves. `python benchmarks/speed_files.py` prints the rows."""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import cpu_time
from scipy.interpolate import make_smoothing_spline
from sklearn.decomposition import PCA

from orangecontrib.funcboost.core import read_curves
from orangecontrib.funcboost.core.curves.simulate import brownian_bridges
from orangecontrib.funcboost.core.curves.transform import CurveTransform

POINTS = 200
GRID = np.linspace(0, 1, POINTS)


def settle(widget, action):
    """Acts, waits for the widget's work and paints it. Returns the GUI thread's longest stall."""
    from AnyQt.QtWidgets import QApplication

    def stall(step):
        start = time.thread_time()
        step()
        return time.thread_time() - start

    stalls = [stall(action)]
    while widget.task is not None:
        time.sleep(0.005)
        stalls.append(stall(QApplication.processEvents))
    return max(*stalls, stall(widget.grab))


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
    ours = cpu_time(partial(settle, widget, partial(widget.open, [path])))
    yield (
        "Curve File widget",
        size,
        ours,
        "Orange's reader",
        cpu_time(partial(Table.from_file, str(path))),
    )

    def pivoted():
        return pd.read_csv(path).pivot(index=["id", "class"], columns="time", values="value")

    long = wide[:5000].rename_axis("id").reset_index().melt(["id", "class"], var_name="time")
    long.to_csv(path, index=False)
    ours, size = cpu_time(partial(read_curves, path)), f"{len(long):,} rows"
    yield "read_curves, long format", size, ours, "pandas read_csv and pivot", cpu_time(pivoted)


def transforming(count):
    size, curves = f"{count:,} x {POINTS}", brownian_bridges(count, POINTS)[0]

    def ours(**steps):
        return cpu_time(partial(CurveTransform(grid=GRID, **steps).fit_transform, curves))

    def splines():
        return make_smoothing_spline(GRID, curves.T, lam=POINTS * 0.02**4)(GRID)

    yield (
        "Smooth, given width",
        size,
        ours(smooth=True, width=2),
        "SciPy make_smoothing_spline",
        cpu_time(splines),
    )
    yield "Smooth, cross-validated", size, ours(smooth=True), None, None
    yield "Align by shift", size, ours(align=True), None, None
    components = ours(basis="fpca", functions=5, coefficients=True)
    yield (
        "Principal components",
        size,
        components,
        "scikit-learn PCA",
        cpu_time(partial(PCA(5).fit_transform, curves)),
    )


def widgets(count):
    from Orange.data import DiscreteVariable, Domain, Table
    from Orange.widgets.visualize.owlineplot import OWLinePlot

    from orangecontrib.funcboost.adapters.curves.transforms import TransformCurves
    from orangecontrib.funcboost.adapters.tables import curve_columns
    from orangecontrib.funcboost.widgets.owcurveplot import OWCurvePlot
    from orangecontrib.funcboost.widgets.owtransformcurves import OWTransformCurves

    size = f"{count:,} x {POINTS}"
    domain = Domain(curve_columns(GRID), DiscreteVariable("class", ("a", "b")))
    table = Table.from_numpy(domain, *brownian_bridges(count, POINTS))
    steps = {"smooth": True, "derivative": 1}
    core = cpu_time(partial(CurveTransform(grid=GRID, **steps).fit_transform, table.X))
    yield "Smooth and differentiate, core", size, core, None, None
    yield (
        "Smooth and differentiate, preprocessor",
        size,
        cpu_time(partial(TransformCurves(**steps), table)),
        None,
        None,
    )
    widget = OWTransformCurves()
    for name, value in steps.items():
        widget.form.set_value(name, value)
    yield (
        "Smooth and differentiate, widget",
        size,
        cpu_time(partial(settle, widget, partial(widget.set_data, table))),
        None,
        None,
    )

    plot, line_plot = OWCurvePlot(), OWLinePlot()
    show = partial(settle, plot, partial(plot.set_data, table))
    peer = cpu_time(lambda: (line_plot.set_data(table), line_plot.grab()))
    yield (
        "Curve Plot widget, depth included",
        size,
        cpu_time(show),
        "Orange's Line Plot, ranges only",
        peer,
    )
    stall = max(show(), settle(plot, partial(plot.select_across, (0.1, 2), (0.9, 0))))
    yield "Curve Plot, longest stall on showing and selecting", size, stall, None, None


def rows():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    import Orange.widgets.widget  # noqa: F401  WebEngine must load before the application starts
    from AnyQt.QtWidgets import QApplication

    rows.application = QApplication.instance() or QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        for count in (200, 20_000):
            yield from reading(Path(folder), count)
    for count in (200, 50_000):
        yield from transforming(count)
        yield from widgets(count)
