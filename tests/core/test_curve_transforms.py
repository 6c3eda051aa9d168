from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import make_lsq_spline, make_smoothing_spline
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from orangecontrib.funcboost.core.curves.boxplot import functional_boxplot
from orangecontrib.funcboost.core.curves.grid import trapezoid_weights
from orangecontrib.funcboost.core.curves.picking import crossing, nearest
from orangecontrib.funcboost.core.curves.simulate import brownian_bridges
from orangecontrib.funcboost.core.curves.transform import CurveTransform

T = np.linspace(0, 1, 150) ** 1.6  # uneven
GRID = 10 + 4 * T
WAVE = np.sin(2 * np.pi * T)


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def transformed(curves, grid=GRID, **steps):
    return CurveTransform(grid=grid, **steps).fit_transform(np.atleast_2d(curves))


def test_crop_keeps_gaps_and_resampling_reaches_ends_between_points():
    curve = np.where(np.arange(150) == 80, np.nan, 3 * GRID)
    assert_array_equal(transformed(curve, start=11, stop=13)[0], curve[(GRID >= 11) & (GRID <= 13)])
    assert_allclose(transformed(curve, start=11, stop=13, points=5)[0], 3 * np.linspace(11, 13, 5))
    with pytest.raises(ValueError, match="from 10 to 14"):
        transformed(curve, start=20)
    with pytest.raises(ValueError, match="need 3 points"):
        transformed([1, 2], [0, 1], derivative=2)


def test_derivatives_are_in_true_units():
    rate = 2 * np.pi / 4
    assert_allclose(
        transformed(WAVE, derivative=1)[0, :-5], rate * np.cos(2 * np.pi * T[:-5]), atol=0.02
    )
    assert_allclose(transformed(WAVE, derivative=2)[0, :-5], -(rate**2) * WAVE[:-5], atol=0.05)


def test_smoothing_is_scipys_smoothing_spline():
    curve = WAVE + 0.2 * noise(150)
    expected = make_smoothing_spline(T, curve, lam=150 * 0.03**4)(T)
    assert_allclose(transformed(curve, smooth=True, width=3)[0], expected, atol=1e-6)


@pytest.mark.parametrize("level", [0.01, 0.5])
def test_cross_validation_finds_nearly_the_best_width(level):
    curves = WAVE + level * noise(30, 150)

    def error(width):
        return np.std(transformed(curves, smooth=True, width=width) - WAVE)

    assert error(None) < 1.1 * min(map(error, np.geomspace(0.1, 30, 30))) < 0.6 * level


def test_center_and_scale_go_by_the_axis_not_by_the_count_of_points():
    result = transformed([5 + 3 * WAVE, 1e8 + WAVE, np.full(150, 1e8)], center=True, scale=True)
    assert_allclose(result, [np.sqrt(2) * WAVE] * 2 + [np.zeros(150)], atol=1e-3)


def test_alignment_brings_new_peaks_to_the_place_of_the_training_peaks():
    def peaks(places):
        return np.exp(-(((T - places[:, None]) / 0.04) ** 2))

    aligner = CurveTransform(grid=GRID, align=True).fit(peaks(np.linspace(0.42, 0.58, 21)))
    aligned = aligner.transform(7 + 2 * peaks(np.array([0.433, 0.5, 0.571])))
    assert_allclose(aligned, 7 + 2 * peaks(np.full(3, 0.5)), atol=0.05)


def test_bases_give_known_coefficients():
    curve = 2 + 3 * np.sqrt(2) * WAVE - np.sqrt(2) * np.cos(4 * np.pi * T)
    found = transformed(curve, basis="fourier", functions=5, coefficients=True)
    assert_allclose(found[0], [2, 3, 0, 0, -1], atol=1e-9)
    knots = np.pad(np.quantile(GRID, np.linspace(0, 1, 6)), 3, "edge")
    spline = make_lsq_spline(GRID, curve, knots, w=np.sqrt(trapezoid_weights(GRID)))
    assert_allclose(transformed(curve, basis="bspline", functions=8)[0], spline(GRID), atol=1e-8)


@pytest.mark.parametrize("rows", [40, 400])
def test_principal_components_are_the_functions_that_made_the_curves(rows):
    functions = np.sqrt(2) * np.sin(np.pi * np.outer([1, 2], T))
    scores = np.linalg.qr(noise(rows, 2) - noise(rows, 2).mean(axis=0))[0] * [3, 1]
    curves = 1e4 + T + scores @ functions
    fitted = CurveTransform(grid=GRID, basis="fpca", coefficients=True).fit(curves)
    assert_allclose(np.abs(fitted.functions_[0]), np.abs(functions), atol=0.01)
    assert_allclose(np.abs(fitted.transform(curves)), np.abs(scores), atol=0.002)
    assert_allclose(transformed(curves, basis="fpca"), curves, rtol=1e-10)


STEPS = [
    {"smooth": True},
    {"derivative": 1},
    {"points": 7, "center": True, "scale": True},
    {"align": True},
    {"basis": "bspline"},
    {"basis": "fourier", "coefficients": True},
    {"basis": "fpca", "smooth": True, "align": True},
]


@pytest.mark.parametrize("steps", STEPS, ids=str)
@pytest.mark.parametrize("points", [2, 3, 40])
def test_awkward_curves_and_a_table_against_its_parts(steps, points):
    curves = noise(12, 2, points)
    curves[0], curves[1, :, 1:], curves[2], curves[3, 0, 0] = np.nan, np.nan, 5, np.inf
    given = curves.copy()
    fitted = CurveTransform(**steps).fit(curves)
    result = fitted.transform(curves)
    assert np.isnan(result[0]).all() and np.isfinite(result[1:]).all()
    assert_allclose(fitted.transform(curves[5:7]), result[5:7], atol=1e-10)
    assert fitted.transform(curves[:0]).shape == (0, *result.shape[1:])
    assert_array_equal(curves, given)


@pytest.mark.parametrize("steps", [STEPS[0], *STEPS[3:5], STEPS[6]], ids=str)
def test_units_do_not_matter(steps):
    curves = WAVE + 0.3 * noise(20, 150)
    other = transformed(1e-6 * curves, 1e5 * GRID, **steps)
    assert_allclose(1e6 * other, transformed(curves, **steps), atol=1e-6)


def test_in_a_pipeline():
    steps = CurveTransform(basis="fpca", functions=3, coefficients=True)
    scores = cross_val_score(make_pipeline(steps, LogisticRegression()), *brownian_bridges(400))
    assert 0.68 < scores.mean() < 0.81


def test_bridges_have_the_mean_and_variance_of_their_definition():
    curves, classes = brownian_bridges(20_000, points=11)
    t = np.linspace(0, 1, 11)
    for label in (0, 1):
        assert_allclose(curves[classes == label].mean(axis=0), label * 2.4 * t * (1 - t), atol=0.02)
        assert_allclose(curves[classes == label].var(axis=0), t * (1 - t), atol=0.015)


def test_boxplot_against_its_definition():
    curves = WAVE + np.linspace(-1, 1, 11)[:, None] + 0.05 * noise(11, 150)
    curves[4, 70] += 5
    box = functional_boxplot(curves[:, None], GRID)
    inside = [
        (np.minimum(a, b) <= curves) & (curves <= np.maximum(a, b))
        for a, b in combinations(curves, 2)
    ]
    depth = np.mean(inside, axis=0) @ trapezoid_weights(GRID)
    assert_allclose(box.depth, depth)
    assert_array_equal(box.deepest[0], curves[5])
    assert_array_equal(box.central[1][0], curves[np.argsort(-depth)[:6]].max(axis=0))
    curves[0, 30] -= 5
    assert list(np.flatnonzero(functional_boxplot(curves[:, None], GRID).outliers)) == [0]


def test_picking_against_dense_sampling():
    grid, curves = np.array([0, 1, 1.5, 4]), noise(200, 4)
    x = np.linspace(0.5, 3, 2501)
    above = np.array([np.interp(x, grid, curve) for curve in curves]) > np.linspace(1, -0.2, 2501)
    expected = np.flatnonzero(above.any(axis=1) & ~above.all(axis=1))
    assert_array_equal(crossing(curves, grid, (3, -0.2), (0.5, 1)), expected)
    assert_array_equal(crossing(curves, grid, (1, 9), (1, 0)), np.flatnonzero(curves[:, 1] > 0))
    assert not len(crossing(curves, grid, (5, -9), (6, 9)))
    assert nearest(curves, grid, (4, curves[7, 3]), (0.01, 0.01)) == 7
    assert nearest(curves, grid, (2, 50), (0.01, 0.01)) is None
