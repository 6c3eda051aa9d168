"""What must hold for every classifier of curves."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from orangecontrib.funcboost.core import (
    AdaBoost,
    DepthClassifier,
    DistanceDiscriminant,
    KernelNeighbors,
    LogitBoost,
    NeighborBoost,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

LEARNERS = [DistanceDiscriminant(), KernelNeighbors(), DepthClassifier()]
MODELS = [
    *LEARNERS,
    KernelNeighbors(local=True),
    *(boost(base, n_rounds=6) for boost in (AdaBoost, NeighborBoost) for base in LEARNERS),
    LogitBoost(n_views=12),
]
GRID = np.linspace(0, 1, 24)


@pytest.fixture(params=MODELS, ids=repr, scope="module")
def make(request):
    return lambda **params: clone(request.param).set_params(**params)


def bumps(rows=36, classes=3, noise=0.1, grid=GRID, seed=0):
    """Each class has a bump in a place of its own."""
    y = np.arange(rows) % classes
    shapes = np.exp(-(((grid - (y[:, None] + 1) / (classes + 1)) / 0.15) ** 2))
    return shapes + np.random.default_rng(seed).normal(0, noise, shapes.shape), y


X, Y = bumps()
NEW, TRUTH = bumps(30, seed=1)
NOISY, _ = bumps(noise=0.8)  # on these, models err and their probabilities can tell them apart
NOISY_NEW, _ = bumps(30, noise=0.8, seed=1)


@pytest.fixture(scope="module")
def fitted(make):
    return make().fit(NOISY, Y)


@pytest.fixture(scope="module")
def expected(fitted):
    return fitted.predict_proba(NOISY_NEW)


def assert_probabilities(model, curves):
    probabilities = model.predict_proba(curves)
    assert probabilities.shape == (len(curves), len(model.classes_))
    assert (probabilities >= 0).all()
    assert_allclose(probabilities.sum(axis=1), 1)
    predicted = model.predict(curves)[:, None] == model.classes_
    assert_array_equal(probabilities[predicted], probabilities.max(axis=1))
    assert "nan" not in str(model.summary())


def assert_learns(model, curves=NEW, truth=TRUTH):
    assert_probabilities(model, curves)
    assert model.score(curves, truth) >= 0.9


def test_works_in_scikit_learn(make):
    pipeline = make_pipeline(FunctionTransformer(np.negative), make(grid=GRID))
    assert cross_val_score(pipeline, X, Y, cv=2).min() >= 0.9
    with pytest.raises(NotFittedError):
        make().predict(X)


def test_a_second_fit_and_a_pickle_give_the_same(make, expected):
    model = make().fit(X[:, :5], Y % 2).fit(NOISY, Y)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(NOISY_NEW), expected)


def test_inputs_are_left_as_they_were(make):
    curves, weights = X.copy(), np.linspace(1, 2, len(X))
    curves[0, 3] = np.nan
    curves.flags.writeable = weights.flags.writeable = False
    assert_learns(make().fit(curves, Y, weights), curves, Y)


def test_a_prediction_does_not_depend_on_the_other_rows(fitted, expected):
    alone = [fitted.predict_proba(curve[None])[0] for curve in NOISY_NEW[:5]]
    assert_allclose(alone, expected[:5], atol=1e-4)
    wild = np.vstack([np.full(len(GRID), 1e30), NOISY_NEW])
    assert_allclose(fitted.predict_proba(wild)[1:], expected, atol=1e-4)
    assert_probabilities(fitted, wild)
    assert fitted.predict_proba(X[:0]).shape == (0, 3)


@pytest.mark.parametrize("scale, offset", [(1e-40, 0), (1e40, 0), (1, 1e8)])
def test_units_change_nothing(make, expected, scale, offset):
    model = make(grid=850 + 200 * scale**0.1 * GRID).fit(NOISY * scale + offset, Y)
    assert_allclose(model.predict_proba(NOISY_NEW * scale + offset), expected, atol=1e-3)


@pytest.mark.parametrize("names", [["я", "b", "a"], [2.0, -1.0, 0.0]])
def test_class_names_change_nothing(make, fitted, expected, names):
    model = make().fit(NOISY, [names[code] for code in Y])
    assert list(model.classes_) == sorted(names)
    assert_allclose(model.predict_proba(NOISY_NEW), expected[:, np.argsort(names)])
    assert_array_equal(model.predict(NOISY_NEW), np.array(names)[fitted.predict(NOISY_NEW)])


@pytest.mark.parametrize("container", [pd.DataFrame, sparse.csr_array, np.ndarray.tolist])
def test_containers_change_nothing(make, expected, container):
    model = make().fit(container(NOISY), pd.Series(Y, dtype="category"))
    assert_allclose(model.predict_proba(container(NOISY_NEW)), expected, atol=1e-6)


def test_rows_with_no_weight_class_or_values_are_left_out(make, expected):
    curves = np.vstack([50 * X[:3], np.full(len(GRID), np.nan), NOISY])
    model = make().fit(curves, [2, None, np.nan, 1, *Y], [0, *[7] * (len(curves) - 1)])
    assert_allclose(model.predict_proba(NOISY_NEW), expected)


def test_weights_settle_a_conflict(make):
    curves, labels = np.vstack([X, X]), np.r_[Y, (Y + 1) % 3]
    weights = np.repeat([1000, 1], len(X))
    assert_learns(make().fit(curves, labels, weights))
    assert_learns(make().fit(curves, labels, weights[::-1]), NEW, (TRUTH + 1) % 3)


def test_gaps_are_bridged_along_the_curve(make):
    grid = GRID**2
    gapped = np.where(np.random.default_rng(0).random(X.shape) < 0.2, np.nan, NOISY)
    gapped[0] = np.where(GRID[5] == GRID, 0.3, np.nan)  # one observed point
    bridged = [np.interp(grid, grid[~np.isnan(row)], row[~np.isnan(row)]) for row in gapped]
    by_hand = make(grid=grid).fit(bridged, Y).predict_proba(bridged)
    assert_allclose(make(grid=grid).fit(gapped, Y).predict_proba(gapped), by_hand)


def test_an_empty_curve_gets_the_class_shares(fitted):
    assert_allclose(fitted.predict_proba(np.full((1, len(GRID)), np.nan)), 1 / 3)


def test_every_channel_counts_whatever_its_units(make):
    def leads(curves):
        still = 1e9 * (1 + np.random.default_rng(len(curves)).normal(0, 0.01, curves.shape) * GRID)
        return np.stack([still, curves * 1e-9, 0 * curves], axis=1)

    model = make(**{"n_rounds": 20} if "n_rounds" in make().get_params() else {}).fit(leads(X), Y)
    assert_learns(model, leads(NEW))
    with pytest.raises(ValueError, match="3 channel"):
        model.predict(NEW)


def test_a_stray_value_does_not_spoil_the_other_curves(make):
    if isinstance(make(), DistanceDiscriminant):
        pytest.skip("class means follow stray values, as the manual says")
    curves = X.copy()
    curves[4, 10] = 99999
    assert_learns(make().fit(curves, Y))


def test_beats_of_one_patient_can_be_learned(make, expected):
    model = make().fit(NOISY, Y, groups=["Ann"] * len(Y))
    assert_allclose(model.predict_proba(NOISY_NEW), expected)


def test_a_patient_for_each_class(make):
    assert_learns(make().fit(X, Y, groups=Y))


@pytest.mark.parametrize(
    "curves",
    [X.round(), X[:, [6, 12]], X[:, [5, 12, 18]], np.outer(Y, np.ones(24)), Y[:, None]],
    ids=["ties", "two points", "three points", "constant duplicates", "one point"],
)
def test_degenerate_curves_are_learned(make, curves):
    assert_learns(make().fit(curves, Y), curves, Y)


def test_identical_curves_leave_it_in_doubt(make):
    model = make().fit(np.ones((20, 8)), np.arange(20) % 2)
    assert_allclose(model.predict_proba([[1] * 8, range(8)]), 0.5, atol=0.1)


@pytest.mark.parametrize("rows", [2, 3, 21])
def test_a_class_with_one_row(make, rows):
    curves, labels = bumps(2 * rows, classes=2)
    kept = [1, *range(0, 2 * rows - 2, 2)]
    model = make().fit(curves[kept], labels[kept])
    assert_probabilities(model, curves)
    assert not model.predict(curves[::2]).any()


def test_a_class_whose_rows_all_weigh_nothing_is_never_predicted(make):
    model = make().fit(X, Y, Y != 1)
    assert not model.predict_proba(NEW)[:, 1].any()
    assert_learns(model, NEW[TRUTH != 1], TRUTH[TRUTH != 1])


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"y": 0 * Y}, "two classes"),
        ({"sample_weight": Y == 1}, "two classes"),
        ({"X": np.nan * X}, "two curves"),
        ({"y": np.nan * Y}, "no rows with a class"),
        ({"X": X[:0], "y": Y[:0]}, "no rows"),
        ({"X": X[:, :0]}, "no points"),
        ({"X": X[0]}, "Reshape"),
        ({"X": [[1, 2], [3]], "y": [0, 1]}, "equally many"),
        ({"X": [["a", "b"], ["c", "d"]], "y": [0, 1]}, "must be numbers"),
        ({"X": np.where(X[6, 2] == X, -np.inf, X)}, "Curve 7 has an infinite"),
        ({"y": X[:, 0]}, "continuous"),
        ({"y": Y[1:]}, "36 labels"),
        ({"groups": Y[1:]}, "36 patient"),
        ({"sample_weight": 0 * Y}, "weights are zero"),
        ({"sample_weight": Y - 1}, "not negative"),
        ({"sample_weight": np.nan * Y}, "finite"),
    ],
)
def test_bad_input_gets_a_plain_message(make, changes, message):
    with pytest.raises(ValueError, match=message):
        make().fit(**{"X": X, "y": Y} | changes)


@pytest.mark.parametrize("grid", [GRID[1:], GRID[::-1], GRID.round(1), np.nan * GRID])
def test_a_bad_grid_is_refused(make, grid):
    with pytest.raises(ValueError, match="The grid"):
        make(grid=grid).fit(X, Y)


def test_new_curves_are_checked(fitted):
    with pytest.raises(ValueError, match="24 points"):
        fitted.predict(X[:, 1:])
    with pytest.raises(ValueError, match="infinite"):
        fitted.predict(X + np.inf)


def test_progress_rises(make):
    reported = []
    make().fit(X, Y, progress=reported.append)
    assert [0, *reported, 1] == sorted([0, *reported, 1])


def awkward_task(seed):
    """Tiny samples with ties, gaps, wild values, weights and grids, and few patients."""
    rng = np.random.default_rng(seed)
    rows, channels, points = rng.integers([2, 1, 1], [14, 3, 12])
    curves = rng.normal(size=(rows, channels, points)).round(rng.choice([0, 9]))
    curves *= 10.0 ** rng.choice([0, 0, 0, -200, 12, 200], (rows, 1, rng.choice([1, points])))
    curves[2:][rng.random(curves[2:].shape) < rng.choice([0, 0.5])] = np.nan
    grid = np.cumsum(np.sort(10 ** rng.uniform(rng.choice([-1, -12]), 0, points)))
    weights = 10 ** rng.uniform(rng.choice([0, -3, -300]), 0, rows)
    labels = np.r_[0, 1, rng.integers(4, size=rows - 2)]
    return grid, curves, labels, weights, rng.integers(rng.choice([2, 4, 99]), size=rows)


@settings(max_examples=12)
@given(seed=st.integers(0, 10**6))
def test_any_sample_gives_probabilities(make, seed):
    grid, curves, *others = awkward_task(seed)
    assert_probabilities(make(grid=grid).fit(curves, *others), np.vstack([curves, -curves]))


def test_an_empty_channel_takes_the_training_mean(make):
    leads, new = (np.stack([each, each[:, ::-1]], axis=1) for each in (NOISY, NOISY_NEW))
    model = make().fit(leads, Y)
    filled, new[:, 1] = new.copy(), np.nan
    filled[:, 1] = leads[:, 1].mean(axis=0)
    assert_allclose(model.predict_proba(new), model.predict_proba(filled), atol=1e-4)
    assert np.isnan(new[:, 1]).all()
