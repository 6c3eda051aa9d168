import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.metrics import log_loss, recall_score

from orangecontrib.funcboost.core import LogitBoost
from orangecontrib.funcboost.core.boosting.additive import logitboost, newton
from orangecontrib.funcboost.core.curves.anchors import Anchors
from orangecontrib.funcboost.core.curves.scans import Scan
from orangecontrib.funcboost.core.curves.simulate import brownian_bridges
from orangecontrib.funcboost.core.curves.views import CurveSample, Units, View
from orangecontrib.funcboost.core.rows import LabelledRows

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def noise(rows, points=30, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, points)), np.arange(rows) % 2


@pytest.mark.parametrize("centred", [False, True])
def test_distances_are_those_of_a_window_moved_by_hand(centred):
    curves, grid, bins = noise(7, 20)[0][:, None], np.arange(20.0), 5
    sample = CurveSample(curves, grid, Units(np.zeros((1, 1)), np.ones((1, 1))))
    scan = Scan(View(0, 0, 0, bins, centred=centred), scaled=False, places=16)
    anchors = Anchors.cut(scan, sample, np.arange(3), np.random.default_rng(0))
    windows = np.array([[curve[at : at + bins] for at in range(16)] for curve in curves[:, 0]])
    if centred:
        windows -= windows.mean(axis=2, keepdims=True)
    for row, nearby in enumerate(anchors.nearby.T):
        own = nearby[len(nearby) // 2]
        apart = np.linalg.norm(windows - windows[row, own], axis=2)
        matches = (apart**2 < anchors.close[row]).sum(axis=1)
        expected = apart[:, own], apart[:, nearby].min(axis=1), apart.min(axis=1), matches**0.5
        assert_allclose(anchors.measure(sample)[:, row], expected, atol=5e-3)


@pytest.mark.parametrize("few_cases", [0, 1000], ids=["over features", "over cases"])
@pytest.mark.parametrize("classes", [2, 3])
def test_rounds_reach_an_optimisers_penalised_likelihood(monkeypatch, few_cases, classes):
    """With the ridge and each feature's share of it held still, the rounds are Newton's method."""
    rng, rows, count = np.random.default_rng(0), 60, 4
    features = rng.normal(size=(count, rows)).astype(np.float32)
    codes = (features[:classes] + rng.normal(size=(classes, rows))).argmax(axis=0)
    weights = rng.uniform(0.5, 1.5, rows)
    labelled = LabelledRows(
        np.arange(rows), codes, weights / weights.mean(), np.arange(rows), classes
    )
    monkeypatch.setattr(newton, "FEW_CASES", few_cases)
    monkeypatch.setattr(newton, "FIRST_RIDGE", 1.0)
    monkeypatch.setattr(newton, "LAST_RIDGE", 1.0)
    solver = newton._RidgeByCases if few_cases else newton._Ridge
    take_in, evenly = solver.take_in, np.full(count, 1 / count, dtype=np.float32)
    monkeypatch.setattr(solver, "take_in", lambda self, picked, _: take_in(self, picked, evenly))
    *_, (step, scores) = newton.newton_rounds(features, labelled, np.ones(count, dtype=bool), 200)

    def scores_of(flat):
        slopes, intercepts = np.split(flat.reshape(classes, -1), [count], axis=1)
        return slopes @ features + intercepts + np.log(labelled.shares)[:, None]

    def loss(flat):
        likelihood = log_softmax(scores_of(flat), axis=0)[codes, np.arange(rows)] @ labelled.weights
        return (flat.reshape(classes, -1) ** 2 @ [*[count] * count, 1]).sum() / 2 - likelihood

    best = log_softmax(scores_of(minimize(loss, np.zeros(classes * (count + 1))).x), axis=0)
    assert_allclose(log_softmax(scores, axis=0), best, atol=2e-3)
    assert_allclose(log_softmax(step.scores(features), axis=0), best, atol=2e-3)


@pytest.mark.parametrize("few_cases", [0, 1000], ids=["over features", "over cases"])
def test_a_case_with_no_weight_is_scored_as_a_new_one(monkeypatch, few_cases):
    monkeypatch.setattr(newton, "FEW_CASES", few_cases)
    X, y = noise(60, 20)
    features, allowed, rows = X.T.astype(np.float32), np.ones(20, dtype=bool), np.arange(60)
    labelled = LabelledRows(rows, y, 1.0 * (rows < 40), rows, 2)
    *_, (_, scores) = newton.newton_rounds(features, labelled, allowed, 3)
    *_, (without, _) = newton.newton_rounds(features[:, :40], labelled[:40], allowed, 3)
    assert_allclose(scores, without.scores(features), atol=0.02)


def test_a_pattern_is_found_wherever_it_sits():
    X, y = noise(300, 120)
    rng, spike = np.random.default_rng(1), np.array([0, 3, 6, 3, 0, -3, -6, -3, 0])
    for curve, kind in zip(X, y, strict=True):
        at = rng.integers(110)
        curve[at : at + 9] += spike if kind else -spike
    assert LogitBoost().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.9


@pytest.mark.parametrize("channels", [2, 7, 60])
def test_no_channel_is_overlooked(channels):
    X, y = noise(140, channels * 12)
    X = X.reshape(140, channels, 12)
    X[:, -1] += 3 * y[:, None]
    assert LogitBoost().fit(X[:40], y[:40]).score(X[40:], y[40:]) > 0.95


def test_noise_leaves_it_in_doubt():
    X, y = noise(1100)
    chances = LogitBoost().fit(X[:100], y[:100]).predict_proba(X[100:])
    assert log_loss(y[100:], chances) < np.log(2) + 0.03


def test_probabilities_are_calibrated_where_classes_overlap():
    X, y = brownian_bridges(3400, points=30)
    chances = LogitBoost().fit(X[:400], y[:400]).predict_proba(X[400:])
    assert chances.max(axis=1).mean() == pytest.approx(
        (chances.argmax(1) == y[400:]).mean(), abs=0.04
    )


def test_a_patients_own_shape_earns_no_confidence():
    shapes, y = noise(40)
    patients = np.repeat(np.arange(40), 5)
    X = shapes[patients] + noise(200, seed=1)[0] / 10
    strangers = noise(200, seed=2)[0]
    model = LogitBoost().fit(X, y[patients], groups=patients)
    assert model.history_.held_out.min() > 0.25
    assert model.predict_proba(strangers).max(axis=1).mean() < 0.7


def test_columns_beside_the_curve_are_used_and_may_have_gaps():
    X, y = noise(400)
    age = 50 + 20 * y + np.random.default_rng(1).normal(0, 4, 400)
    age[::20] = np.nan
    model = LogitBoost().fit(X[:200], y[:200], extra=age[:200])
    assert (model.predict(X[200:], extra=age[200:]) == y[200:]).mean() > 0.9
    with pytest.raises(ValueError, match="trained with 1 column"):
        model.predict(X)


def test_balancing_finds_more_of_a_rare_class():
    X, y = brownian_bridges(3000, points=30)
    rows = np.flatnonzero((y[:2000] == 0) | (np.arange(2000) < 200))
    found = [
        recall_score(
            y[2000:], LogitBoost(balance_classes=on).fit(X[rows], y[rows]).predict(X[2000:])
        )
        for on in (False, True)
    ]
    assert found[1] > max(found[0] + 0.2, 0.5)


def test_a_model_does_not_grow_with_the_curves(monkeypatch):
    monkeypatch.setattr(logitboost, "MOST_CURVES", 1500)
    X, y = brownian_bridges(4000, points=30)
    small, large = (LogitBoost(n_views=6).fit(X[:rows], y[:rows]) for rows in (300, 3000))
    assert len(pickle.dumps(large)) < 1.1 * len(pickle.dumps(small))
    assert large.score(X[3000:], y[3000:]) > 0.7
