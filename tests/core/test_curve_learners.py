"""The three learners against their definitions, written out the slow way."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import savgol_filter
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from orangecontrib.funcboost.core import DepthClassifier, DistanceDiscriminant, KernelNeighbors
from orangecontrib.funcboost.core.curves.depth import depth_within
from orangecontrib.funcboost.core.curves.distances import squared_distances
from orangecontrib.funcboost.core.curves.grid import derivative, trapezoid_weights
from orangecontrib.funcboost.core.curves.simulate import brownian_bridges
from orangecontrib.funcboost.core.curves.views import CurveSample, Units, View, random_view
from orangecontrib.funcboost.core.files.samples import read_sample
from orangecontrib.funcboost.core.learners.kernel import BANDWIDTHS
from orangecontrib.funcboost.core.rows import LabelledRows
from orangecontrib.funcboost.core.validation.calibration import fit_calibration

RNG = np.random.default_rng(0)
GRID = np.cumsum(RNG.uniform(0.2, 1, 15))
Y = np.arange(45) % 3
X = RNG.normal(size=(45, 15)).cumsum(axis=1) + Y[:, None] * np.sin(GRID)
NEW = RNG.normal(size=(60, 15)).cumsum(axis=1) + np.sin(GRID)
WEIGHTS = RNG.integers(1, 5, 45)


def distances(curves, others, order=0):
    gaps = derivative(curves, GRID, order)[:, None] - derivative(others, GRID, order)
    return np.sqrt(np.trapezoid(gaps**2, GRID))


def depth_by_definition(curve, reference, grid, order):
    def inside(band):
        held = (np.min(band, axis=0) <= curve) & (curve <= np.max(band, axis=0))
        return np.trapezoid(1.0 * held, grid) / np.ptp(grid)

    sizes = range(2, order + 1)
    return sum(np.mean([inside(band) for band in combinations(reference, j)]) for j in sizes)


@given(
    arrays(int, array_shapes(min_dims=2, max_dims=2, min_side=3), elements=st.integers(0, 3)),
    st.integers(2, 3),
)
def test_depth_with_ties(curves, order):
    grid = GRID[: curves.shape[1]]
    slow = [depth_by_definition(curve, curves, grid, order) for curve in curves]
    assert_allclose(depth_within(curves.T, trapezoid_weights(grid), order), slow)


@pytest.mark.parametrize("curves", [X, X.round()], ids=["distinct", "tied"])
@pytest.mark.parametrize("trim, band_curves", [(0.2, 2), (0.0, 2), (0.5, 3)])
def test_depth_classifier_takes_the_least_trimmed_weighted_distance(curves, trim, band_curves):
    means = []
    for code in range(3):
        own = curves[code == Y]
        depth = np.array([depth_by_definition(curve, own, GRID, band_curves) for curve in own])
        depth[depth.argsort()[: int(trim * len(own))]] = 0
        means.append(np.average(distances(NEW, own), axis=1, weights=depth * WEIGHTS[code == Y]))
    model = DepthClassifier(0, trim, band_curves, grid=GRID).fit(curves, Y, WEIGHTS)
    assert_array_equal(model.predict(NEW), np.argmin(means, axis=0))
    ratios = model.rule_.scores(model._sample(NEW)[0]) / means
    assert_allclose(ratios, ratios[0, 0], rtol=1e-4)


def typical_distance(order=0):
    pairs = np.sort(distances(X, X, order)[np.triu_indices(len(X), 1)])
    return pairs[len(pairs) // 2]


def kernel_chances(scaled, allowed=1):
    votes = (softmax(-(scaled**2) / 2 - 1e9 * (1 - allowed), axis=1) * WEIGHTS) @ np.eye(3)[Y]
    return votes / votes.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_kernel_formula(order):
    model = KernelNeighbors(order, bandwidth=0.3, grid=GRID).fit(X, Y, WEIGHTS)
    slow = kernel_chances(distances(NEW, X, order) / (0.3 * typical_distance(order)))
    assert_allclose(model.predict_proba(NEW), slow, atol=1e-5)


def test_local_kernel_formula():
    model = KernelNeighbors(0, 0.5, local=True, neighbor=7, grid=GRID).fit(X, Y, WEIGHTS)
    apart = distances(NEW, X)
    slow = kernel_chances(apart / (0.5 * np.sort(apart)[:, [6]]))
    assert_allclose(model.predict_proba(NEW), slow, atol=1e-5)


@pytest.mark.parametrize("patients", [np.arange(45), np.arange(45) // 9])
def test_bandwidth_has_the_least_brier_score_without_the_own_patient(patients):
    def brier(bandwidth):
        scaled = distances(X, X) / (bandwidth * typical_distance())
        chances = kernel_chances(scaled, allowed=patients[:, None] != patients)
        return ((chances - np.eye(3)[Y]) ** 2).sum(axis=1) @ WEIGHTS

    model = KernelNeighbors(0, grid=GRID).fit(X, Y, WEIGHTS, patients)
    assert model.bandwidth_ == min(BANDWIDTHS, key=brier)


def test_a_curve_outside_every_kernel_goes_to_its_nearest_neighbor():
    far = 2 * NEW
    model = KernelNeighbors(0, bandwidth=0.001, grid=GRID).fit(X, Y)
    assert_array_equal(model.predict(far), Y[distances(far, X).argmin(axis=1)])


@pytest.mark.parametrize("classes", [2, 3])
def test_discriminant_is_fishers_on_differences_of_distances(classes):
    kept = classes > Y
    curves, y = np.repeat(X[kept], WEIGHTS[kept], axis=0), np.repeat(Y[kept], WEIGHTS[kept])
    means = np.array([curves[y == code].mean(axis=0) for code in range(classes)])

    def features(curves):
        return np.hstack([np.diff(distances(curves, means, order)) for order in range(3)])

    fisher = LinearDiscriminantAnalysis(solver="lsqr").fit(features(curves), y)
    model = DistanceDiscriminant(grid=GRID).fit(X[kept], Y[kept], WEIGHTS[kept])
    # Ours has a small ridge.
    assert_allclose(model.predict_proba(NEW), fisher.predict_proba(features(NEW)), atol=0.02)


def test_discriminant_names_the_derivative_that_separates():
    slopes = RNG.normal(0, 0.05, (45, 1)) + (Y > 0)[:, None]
    curves = RNG.normal(0, 30, (45, 1)) + slopes * GRID + RNG.normal(0, 0.05, X.shape)
    summary = DistanceDiscriminant(grid=GRID).fit(curves, Y > 0).summary()
    assert max(summary, key=lambda name: int(summary[name].split("%")[0])) == "First derivative"


@pytest.mark.parametrize("learner", [KernelNeighbors, DepthClassifier])
def test_spectra_get_a_derivative_and_bridges_none(learner):
    spectra = read_sample("tecator")
    assert learner(grid=spectra.grid).fit(spectra.values, spectra.labels).derivative_ > 0
    assert learner().fit(*brownian_bridges(300)).summary()["Derivative"] == "The curves themselves"


@pytest.mark.parametrize(
    "model",
    [KernelNeighbors(3), KernelNeighbors(bandwidth=0), DepthClassifier(trim=1)],
    ids=repr,
)
def test_bad_parameters_are_named(model):
    with pytest.raises(ValueError, match="(derivative|bandwidth|trim) must be"):
        model.fit(X, Y)


def test_derivatives_are_exact_for_a_parabola_on_an_uneven_grid():
    parabola = 1e8 + 3 * GRID**2 - GRID
    assert_allclose(derivative(parabola, GRID, 1), 6 * GRID - 1, atol=1e-5)
    assert_allclose(derivative(parabola, GRID, 2), 6, atol=1e-5)


@pytest.mark.parametrize("order", [1, 2])
def test_derivatives_on_an_even_grid_are_savitzky_and_golays(order):
    slow = savgol_filter(X, 5, 2, deriv=order, delta=0.5)
    assert_allclose(derivative(X, np.arange(15) / 2, order), slow, atol=1e-9)


def test_a_view_averages_its_window_in_bins():
    sample = CurveSample(X[:, None], np.arange(15.0), Units(np.zeros((1, 1)), np.ones((1, 1))))
    slow = X[:, 2:14].reshape(45, 4, 3).mean(axis=2)
    assert_allclose(sample.means(View(0, 0, 2, 4, 3)).T, slow, atol=1e-5)


@given(st.integers(1, 300))
def test_random_views_lie_on_the_grid_and_cover_it(points):
    curves = np.zeros((1, 2, points))
    sample, rng = CurveSample(curves, np.arange(points), Units.of(curves)), np.random.default_rng(0)
    seen = np.zeros((2, points), dtype=bool)
    for view in (random_view(sample, (0,), 24, rng) for _ in range(200)):
        assert 0 <= view.start < view.stop <= points and view.bins <= 24
        seen[view.channel, view.start : view.stop] = True
    assert seen.all()


def test_distances_keep_their_precision_beside_an_offset():
    curves = (1e4 + X.T).astype(np.float32)
    slow = ((curves.T[:, None].astype(float) - curves.T) ** 2).sum(axis=2)
    assert_allclose(squared_distances(curves, curves), slow, atol=1e-3)


def test_a_reference_sample_keeps_a_rare_class_and_its_share():
    rows, rng = np.arange(5000), np.random.default_rng(0)
    labelled = LabelledRows(rows, 1 * (rows < 50), rng.uniform(0.5, 1, 5000), rows, 2)
    samples = [labelled.at_most(128, rng) for _ in range(100)]
    assert all(len(some) == 128 and some.codes.any() for some in samples)
    assert np.mean([some.shares[1] for some in samples]) == pytest.approx(0.01, rel=0.1)


def test_sharpness_recovers_the_factor_behind_the_labels():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(3, 5000))
    codes = (2.5 * scores + rng.gumbel(size=scores.shape)).argmax(axis=0)
    assert fit_calibration(scores, codes, np.ones(5000), False)[0] == pytest.approx(2.5, rel=0.05)
