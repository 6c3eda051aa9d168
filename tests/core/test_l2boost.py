import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict

from orangecontrib.funcboost.core import L2Boost

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def peaks(rows, seed=0):
    """Simulated: the number is the height of a peak that wanders, with an error of 0.2."""
    rng = np.random.default_rng(seed)
    height, place = rng.uniform(1, 5, (rows, 1)), rng.uniform(10, 50, (rows, 1))
    X = height * np.exp(-(((np.arange(60) - place) / 3) ** 2)) + rng.normal(0, 0.1, (rows, 60))
    return X, height[:, 0] + rng.normal(0, 0.2, rows)


X, Y = peaks(200)
NEW, TRUTH = peaks(1000, seed=1)


@pytest.fixture(scope="module")
def model():
    return L2Boost().fit(X, Y)


def rmse(predicted, truth):
    return np.sqrt(np.mean((np.ravel(predicted) - truth) ** 2))


def test_it_comes_close_to_the_noise(model):
    assert rmse(model.predict(NEW), TRUTH) < 0.25
    assert model.history_.held_out[model.history_.kept - 1] == pytest.approx(0.23, abs=0.04)


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_intervals_hold_their_share(model, coverage):
    low, high = model.predict_interval(NEW, coverage=coverage).T
    assert np.mean((low <= TRUTH) & (high >= TRUTH)) == pytest.approx(coverage, abs=0.06)


def test_an_empty_or_strange_curve_gets_the_mean_and_a_wide_interval(model):
    curves = np.array([np.full(60, np.nan), 500 * np.sin(np.arange(60))])
    assert_allclose(model.predict(curves), Y.mean())
    low, high = model.predict_interval(curves).T[..., None]
    assert_allclose(((low <= Y) & (high >= Y)).mean(axis=1), 0.9, atol=0.01)


def test_the_units_of_the_number_change_nothing(model):
    other = L2Boost().fit(X, 1e-9 * Y + 1e-6).predict_interval(NEW[:20])
    assert_allclose((other - 1e-6) * 1e9, model.predict_interval(NEW[:20]), atol=0.01)


def test_the_terms_add_up_to_the_prediction(model):
    sample, contrast = model._sample(NEW[:9])[0], model.contrast(0)
    windows = model.window_terms(sample, np.empty((9, 0)), contrast)
    total = sum(each.amounts.reshape(-1, 9).sum(axis=0) for each in windows)
    assert_allclose(total + model.base_score(contrast), model.predict(NEW[:9]), atol=1e-4)


def test_a_saved_model_predicts_the_same(model):
    loaded = pickle.loads(pickle.dumps(model))
    assert_array_equal(loaded.predict_interval(NEW[:9]), model.predict_interval(NEW[:9]))


def test_replicates_do_not_narrow_the_interval():
    rng, samples = np.random.default_rng(0), np.repeat(np.arange(60), 3)
    curves, y = rng.normal(size=(60, 30))[samples], rng.normal(size=60)[samples]
    model = L2Boost().fit(curves + rng.normal(0, 0.05, curves.shape), y, groups=samples)
    assert np.ptp(model.predict_interval(curves[:1])) > 2.7  # a normal one is 3.3 wide


def test_a_column_beside_the_curve_is_used():
    shift = np.arange(1000) % 2
    extra = np.array(["cold", "warm"])[shift]
    model = L2Boost(n_views=8).fit(X, Y + 3 * shift[:200], extra=extra[:200])
    assert rmse(model.predict(NEW, extra), TRUTH + 3 * shift) < 0.35


def test_a_constant_and_missing_numbers():
    model = L2Boost(n_views=4).fit(X[:30], np.where(np.arange(30) < 5, np.nan, 7))
    assert_allclose(model.predict_interval(NEW[:3]), 7)


def test_fat_in_meat_is_predicted_far_better_than_by_pls(public_data):
    table = pd.read_csv(public_data / "curves" / "tecator.csv").drop_duplicates()
    spectra, fat = table.iloc[:, :100].to_numpy(), table.fat.to_numpy()
    pls = GridSearchCV(PLSRegression(), {"n_components": [8, 12, 16]}, cv=3)
    folds = KFold(3, shuffle=True, random_state=0)
    ours, theirs = (
        rmse(cross_val_predict(m, spectra, fat, cv=folds), fat) for m in (L2Boost(), pls)
    )
    assert ours < 0.4 * theirs
