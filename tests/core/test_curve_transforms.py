from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from scipy.interpolate import make_lsq_spline, make_smoothing_spline
from scipy.spatial import ConvexHull
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from orangecontrib.funcboost.core.curves import elastic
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
    {"align": "elastic"},
    {"align": "elastic", "warps": True},
    {"baseline": "asymmetric", "msc": True},
    {"baseline": "rubberband"},
    {"baseline": "parabola"},
    {"gaps": "pace", "basis": "fpca"},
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


@pytest.mark.parametrize("steps", [STEPS[0], *STEPS[3:5], *STEPS[6:8], *STEPS[9:]], ids=str)
def test_units_do_not_matter(steps):
    curves = WAVE + 0.3 * noise(20, 150)
    other = transformed(1e-6 * curves, 1e5 * GRID, **steps)
    assert_allclose(1e6 * other, transformed(curves, **steps), atol=1e-6)


@pytest.mark.skipif(sklearn.__version__.startswith("1.5"), reason="its checks differ")
@parametrize_with_checks([CurveTransform(), CurveTransform(msc=True, basis="fpca")])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_nothing_reaches_across_a_cut():
    inside = (GRID >= 11) & (GRID <= 12)
    curve = np.where(inside, 1e6, np.where(GRID < 11, GRID, 100 + 3 * GRID))
    slopes = transformed(curve, cut_start=11, cut_stop=12, smooth=True, width=5, derivative=1)
    assert_allclose(slopes[0], np.where(GRID < 11, 1, 3)[~inside], atol=1e-5)
    even = CurveTransform(grid=GRID, cut_start=11, cut_stop=12, points=9).fit([curve])
    assert list(even.grid_) == [10, 10.5, 12.5, 13, 13.5, 14]
    with pytest.raises(ValueError, match="both ends"):
        transformed(curve, cut_start=11)


def test_scatter_is_corrected_against_the_training_mean():
    training, new = WAVE + 0.1 * noise(9, 150), 3 + 2 * WAVE + T**2
    factor, offset = np.polyfit(training.mean(axis=0), new, 1)
    corrected = CurveTransform(grid=GRID, msc=True).fit(training).transform([new])
    assert_allclose(corrected[0], (new - offset) / factor)


PEAKS = np.exp(-(((T - 0.3) / 0.015) ** 2)) + 2 * np.exp(-(((T - 0.7) / 0.02) ** 2))


def test_the_rubber_band_is_the_convex_hull():
    curve = PEAKS + (T - 0.4) ** 2 + 0.01 * noise(150)
    corners = np.sort(ConvexHull(np.c_[np.r_[GRID, 12], np.r_[curve, 1e9]]).vertices)[:-1]
    expected = curve - np.interp(GRID, GRID[corners], curve[corners])
    assert_allclose(transformed(curve, baseline="rubberband")[0], expected, atol=1e-9)


def test_baselines_leave_the_peaks():
    curve = PEAKS + 5 + T + 0.3 * np.sin(3 * T)
    assert_allclose(transformed(curve, baseline="asymmetric")[0], PEAKS, atol=0.08)
    expected = curve - np.polyval(np.polyfit(GRID, curve, 2), GRID)
    assert_allclose(transformed(curve, baseline="parabola")[0], expected, atol=1e-8)


def test_elastic_registration_finds_the_warps_that_made_new_curves():
    t = np.linspace(0, 1, 120)

    def timings(bends):
        return t + np.outer(bends, np.sin(np.pi * t))

    def shape(t):
        return np.sin(5 * np.pi * t) + t

    training, new = shape(timings(np.linspace(-0.1, 0.1, 11))), timings([-0.08, 0.03, 0.12])
    steps = {"grid": 5 + 2 * t, "align": "elastic"}
    aligned = CurveTransform(**steps).fit(training).transform(4 + 3 * shape(new))
    assert_allclose((aligned - 4) / 3, [shape(t)] * 3, atol=0.15)
    warps = CurveTransform(**steps, warps=True).fit(training).transform(shape(new))
    assert_allclose(warps, [5 + 2 * np.interp(t, each, t) for each in new], atol=0.03)


def test_the_elastic_path_is_the_best_of_all():
    cells, template, slopes = 7, noise(2, 1, 7)[0], noise(6, 1, 7)[1:]
    nodes, fine = np.arange(cells + 1), (np.arange(cells * 600) + 0.5) / 600

    def paths(down, across):
        if down == across == cells:
            yield [(down, across)]
        for i, j in product(range(1, 6), repeat=2):
            if max(down + i, across + j) <= cells:
                yield from ([(down, across), *rest] for rest in paths(down + i, across + j))

    def inner_products(path):
        places, speeds = np.interp(fine, nodes, path), np.diff(path)[fine.astype(int)]
        return slopes[:, 0, places.astype(int)] @ (template[0, fine.astype(int)] * speeds**0.5)

    every = [inner_products(np.interp(nodes, *np.transpose(path))) for path in paths(0, 0)]
    found = [inner_products(path) for path in elastic._best_paths(slopes, template, 0)]
    assert_allclose(np.diag(found), np.max(every, axis=0))


def test_pace_recovers_a_model_from_four_points_a_curve():
    rng, t = np.random.default_rng(0), np.linspace(0, 1, 60)
    functions = np.sqrt(2) * np.array([np.cos(np.pi * t), np.sin(np.pi * t)])
    truth = t + rng.normal(size=(600, 2)) * [2, 1] @ functions
    seen = rng.random(truth.shape).argsort(axis=1) < 4
    observed = np.where(seen, truth + rng.normal(0, 0.3, truth.shape), np.nan)
    fitted = CurveTransform(grid=t, basis="fpca").fit(observed)
    assert_allclose(np.abs(fitted.functions_[0][:2]), np.abs(functions), atol=0.2)

    # The conditional expectation under the true model, as the paper writes it.
    covariance = functions.T * [4, 1] @ functions
    best = [
        t
        + covariance[:, at]
        @ np.linalg.solve(covariance[at][:, at] + 0.09 * np.eye(4), y[at] - t[at])
        for at, y in zip(seen, observed, strict=True)
    ]
    assert np.std(fitted.transform(observed) - truth) < 1.05 * np.std(best - truth)


def test_pace_tells_sex_from_bone_density(public_data):
    visits = pd.read_csv(public_data / "curves" / "bone.csv")
    curves = visits.pivot_table("rspnbmd", "id", "age")
    steps = CurveTransform(grid=curves.columns, basis="fpca", coefficients=True)
    pipeline = make_pipeline(steps, StandardScaler(), SVC())
    sex = visits.groupby("id")["class"].first()
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    assert cross_val_score(pipeline, curves.to_numpy(), sex, cv=folds).mean() >= 0.66


def test_automatic_components_keep_a_small_one_and_leave_the_noise():
    functions = np.sin(np.pi * np.outer([1, 2, 3], T))
    curves = noise(200, 3) * [100, 10, 0.1] @ functions + 0.01 * noise(201, 150)[1:]
    assert transformed(curves, basis="fpca", coefficients=True).shape[1] in (3, 4)
    assert transformed(curves, basis="fpca", coefficients=True, variance=95).shape[1] == 1


def test_automatic_components_keep_the_oils_of_mayonnaise(public_data):
    table = pd.read_csv(public_data / "curves" / "mayonnaise.csv")
    steps = CurveTransform(basis="fpca", coefficients=True)
    scores = cross_val_score(
        make_pipeline(steps, LinearDiscriminantAnalysis()),
        table.filter(regex=r"^\d").to_numpy(),
        table["oil"],
        groups=table["sample"],
        cv=GroupKFold(5),
    )
    assert scores.mean() > 0.97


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
