"""Transforming and plotting curves, beside SciPy, scikit-learn, scikit-fda and Line Plot.

The curves are simulated.
"""

import os
import time
from functools import partial

import numpy as np
from common import cpu_time
from scipy.interpolate import make_smoothing_spline
from sklearn.decomposition import PCA

from orangecontrib.funcboost.core.curves.differences import difference_p_values
from orangecontrib.funcboost.core.curves.simulate import brownian_bridges
from orangecontrib.funcboost.core.curves.transform import CurveTransform

POINTS = 200
GRID = np.linspace(0, 1, POINTS)
ALONE = {
    "Smooth, cross-validated": {"smooth": True},
    "Asymmetric baseline": {"baseline": "asymmetric"},
    "Rubber band": {"baseline": "rubberband"},
    "Scatter correction": {"msc": True},
    "Align by shift": {"align": True},
}


def transform_time(curves, **steps):
    grid = np.linspace(0, 1, curves.shape[1])
    return cpu_time(partial(CurveTransform(grid=grid, **steps).fit_transform, curves))


def transforming(count):
    size, (curves, classes) = f"{count:,} x {POINTS}", brownian_bridges(count, POINTS)
    ours = transform_time(curves, smooth=True, width=2)
    spline = partial(make_smoothing_spline, GRID, lam=POINTS * 0.02**4)
    some = curves[:200]
    one_by_one = cpu_time(lambda: [spline(curve)(GRID) for curve in some]) * count / len(some)
    yield "Smooth, given width", size, ours, "SciPy, a curve a call as 1.13 needs", one_by_one
    for name, steps in ALONE.items():
        yield name, size, transform_time(curves, **steps), None, None
    ours = transform_time(curves, basis="fpca", functions=5, coefficients=True)
    theirs = cpu_time(partial(PCA(5).fit_transform, curves))
    yield "Principal components", size, ours, "scikit-learn PCA", theirs
    seen = np.random.default_rng(0).random(curves.shape) < 0.02
    yield "PACE", size, transform_time(np.where(seen, curves, np.nan)), None, None
    ours = cpu_time(partial(difference_p_values, curves, classes))
    yield "Test where classes differ", size, ours, None, None


def registering(count, points):
    from skfda import FDataGrid
    from skfda.preprocessing.registration import FisherRaoElasticRegistration

    t = np.linspace(0, 1, points)
    timing = t + np.outer(np.linspace(-0.12, 0.12, count), np.sin(np.pi * t))
    curves = np.exp(-(((timing - 0.3) / 0.07) ** 2)) + np.exp(-(((timing - 0.65) / 0.1) ** 2))
    theirs = cpu_time(partial(FisherRaoElasticRegistration().fit_transform, FDataGrid(curves, t)))
    ours = transform_time(curves, align="elastic")
    yield "Elastic registration", f"{count} x {points}", ours, "scikit-fda", theirs


def widgets(count):
    from AnyQt.QtWidgets import QApplication
    from Orange.data import DiscreteVariable, Domain, Table
    from Orange.widgets.visualize.owlineplot import OWLinePlot

    from orangecontrib.funcboost.adapters.tables import curve_columns
    from orangecontrib.funcboost.widgets.owcurveplot import OWCurvePlot
    from orangecontrib.funcboost.widgets.owtransformcurves import OWTransformCurves

    size = f"{count:,} x {POINTS}"
    domain = Domain(curve_columns(GRID), DiscreteVariable("class", ("a", "b")))
    table = Table.from_numpy(domain, *brownian_bridges(count, POINTS))

    def show(widget):
        """The GUI thread's CPU time until a picture has curves. Returns when all work is done."""
        start = time.thread_time()
        widget.set_data(table)
        widget.grab()
        first = time.thread_time() - start
        while getattr(widget, "task", None):
            time.sleep(0.005)
            QApplication.processEvents()
        widget.grab()
        return first

    widget = OWTransformCurves()
    widget.form.set_value("smooth", True)
    widget.form.set_value("derivative", 1)
    yield "Smooth and differentiate, widget", size, cpu_time(partial(show, widget)), None, None
    plot, line_plot = OWCurvePlot(), OWLinePlot()
    theirs, whole = min(show(line_plot) for _ in range(3)), cpu_time(partial(show, plot))
    first = min(show(plot) for _ in range(3)) if count > 3000 else whole
    yield "Curve Plot, first picture", size, first, "Orange's Line Plot", theirs
    yield "Curve Plot, with every curve's depth", size, whole, None, None


def rows():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    import Orange.widgets.widget  # noqa: F401  WebEngine must load before the application starts
    from AnyQt.QtWidgets import QApplication

    rows.application = QApplication.instance() or QApplication([])
    for count in (200, 10_000):
        yield from transforming(count)
    for count in (200, 50_000):
        yield from widgets(count)
    yield from registering(40, 100)
    yield from registering(10, 300)
