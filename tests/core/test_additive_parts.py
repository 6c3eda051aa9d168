"""The parts of LogitBoost and L2Boost, each against an independent answer."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import log_expit, log_softmax
from sklearn.linear_model import Ridge

from orangecontrib.funcboost.core.boosting.additive import descent, linear, newton
from orangecontrib.funcboost.core.boosting.additive.bins import Bins
from orangecontrib.funcboost.core.boosting.additive.blend import blend
from orangecontrib.funcboost.core.boosting.additive.targets import Classes, Diagnoses, Numbers
from orangecontrib.funcboost.core.curves.anchors import MEASURES, Anchors
from orangecontrib.funcboost.core.curves.scans import Scan
from orangecontrib.funcboost.core.curves.views import CurveSample, Units, View

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

ROWS, FEATURES = 60, 4


def plain_sample(curves):
    units = Units(np.zeros((1, 1)), np.ones((1, 1)))
    return CurveSample(curves[:, None], np.arange(curves.shape[1], dtype=float), units)


@pytest.mark.parametrize("stride", [1, 3])
@pytest.mark.parametrize("centred", [False, True])
def test_measures_are_those_of_a_window_moved_by_hand(centred, stride):
    curves, starts = np.random.default_rng(0).normal(size=(7, 20)), range(0, 16, stride)
    sample, rng = plain_sample(curves), np.random.default_rng(0)
    scan = Scan(View(0, 0, 0, 5, centred=centred), False, len(starts), stride)
    anchors = Anchors.cut(scan, sample, np.arange(3), rng, (*MEASURES, "count of matches"))
    windows = np.array([[curve[at : at + 5] for at in starts] for curve in curves])
    if centred:
        windows -= windows.mean(axis=2, keepdims=True)
    for row, nearby in enumerate(anchors.nearby.T):
        own = nearby[len(nearby) // 2]
        apart = np.linalg.norm(windows - windows[row, own], axis=2)
        short = (anchors.close[row] - apart**2).clip(0)
        distances = apart[:, own], apart[:, nearby].min(1), apart.min(1), apart.max(1)
        matches = np.sqrt([short[:, nearby].sum(1), short.sum(1), (short > 0).sum(1)])
        assert_allclose(anchors.measure(sample)[:, row], [*distances, *matches], atol=5e-3)
        assert_allclose(anchors.locate(sample)[2][2, row], apart.argmin(axis=1) * stride)


def task(kind, outputs):
    """Features, targets, and the log likelihood of each curve given the scores."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(FEATURES, ROWS)).astype(np.float32)
    noisy = features[:outputs] + rng.normal(size=(outputs, ROWS))
    values, likelihood = {
        Classes: (noisy == noisy.max(axis=0), lambda s, y: y * log_softmax(s, axis=0)),
        Diagnoses: (noisy > 1, lambda s, y: log_expit((2 * y - 1) * s)),
        Numbers: (noisy, lambda s, y: -((s - y) ** 2) / 2),
    }[kind]
    weights = rng.uniform(0.5, 1.5, (outputs if kind is Diagnoses else 1, ROWS))
    return features, kind(values * 1.0, weights, np.arange(ROWS)).weighted(1), likelihood


@pytest.fixture(
    params=[
        *product([0, 1000], [(Classes, 2), (Classes, 3), (Numbers, 1)]),
        (0, (Diagnoses, 3)),
    ],
    ids=lambda param: f"{param[1][0].__name__}-{param[1][1]}-{param[0]}",
)
def solved(request, monkeypatch):
    """Each solver with each kind of target. Newton's works over features or over curves."""
    few_curves, (kind, outputs) = request.param
    monkeypatch.setattr(newton, "FEW_CURVES", few_curves)
    return descent.descent_rounds if kind is Diagnoses else newton.newton_rounds, kind, outputs


def test_rounds_reach_an_optimisers_penalised_likelihood(monkeypatch, solved):
    """The ridge and each feature's share of it are held still."""
    solver, kind, outputs = solved
    features, targets, likelihood = task(kind, outputs)
    for module in newton, descent:
        monkeypatch.setattr(module, "gains_of", lambda _, rows: np.ones((len(rows), FEATURES), "f"))
    *_, step = solver(features, targets, np.ones(FEATURES, dtype=bool), np.ones(100))

    def scores_of(flat):
        slopes, intercepts = np.split(flat.reshape(outputs, -1), [FEATURES], axis=1)
        return slopes @ features + intercepts

    def loss(flat):
        penalty = (flat.reshape(outputs, -1) ** 2 @ [*[FEATURES] * FEATURES, 1]).sum() / 2
        fit = likelihood(targets.baseline() + scores_of(flat), targets.values)
        return penalty - (fit * targets.weights).sum()

    best = scores_of(minimize(loss, np.zeros(outputs * (FEATURES + 1))).x)
    assert_allclose(step.scores, best, atol=3e-3)
    assert_allclose(step.slopes @ features[step.chosen] + step.intercepts[:, None], best, atol=3e-3)


def test_a_curve_with_no_weight_is_scored_as_a_new_one(solved):
    solver, kind, outputs = solved
    features, targets, _ = task(kind, outputs)
    allowed, ridges = np.ones(FEATURES, dtype=bool), np.array([1, 0.3])
    *_, step = solver(features, targets.weighted(np.arange(ROWS) < 40), allowed, ridges)
    *_, without = solver(features[:, :40], targets[:40].weighted(1), allowed, ridges)
    expected = without.slopes @ features[without.chosen] + without.intercepts[:, None]
    assert_allclose(step.scores, expected, atol=0.02)


@pytest.mark.parametrize("points", [10, 100], ids=["few points", "more points than curves"])
def test_linear_terms_are_scikit_learns_ridge_regression(monkeypatch, points):
    monkeypatch.setattr(linear, "RIDGES", np.array([0.01]))
    rng = np.random.default_rng(0)
    curves, y = rng.normal(size=(ROWS, points)), rng.normal(size=ROWS)
    sample, held = plain_sample(curves), np.arange(ROWS) >= 40
    fit = linear.LinearFit.of(
        sample,
        Bins.of_each_channel(sample, 0),
        Numbers(y[None], np.ones((1, ROWS)), np.arange(ROWS)),
        [held],
    )
    standard = (curves - curves.mean(axis=0)) / curves.std(axis=0)
    for fold, rows in (0, slice(40)), (None, slice(None)):
        alpha = 0.01 * standard[rows].var(axis=0).sum() * len(y[rows])
        expected = Ridge(alpha).fit(standard[rows], y[rows]).predict(standard) - y.mean()
        model = fit.model(fold)
        assert_allclose(
            model.terms[0].scores(sample, None)[0] + model.intercepts, expected, atol=1e-6
        )


def test_each_diagnosis_is_weighed_as_its_true_log_odds_are():
    rng = np.random.default_rng(0)
    scores, true = rng.normal(size=(2, 2, 20_000)), np.array([[1.5, 0], [0.5, 1]])[..., None]
    had = rng.logistic(size=(2, 20_000)) < (true * scores).sum(axis=0) - [[0], [3]]
    targets = Diagnoses(had * 1.0, np.ones(had.shape), np.arange(20_000))
    assert_allclose(blend(scores, np.array([1.0, 0.0]), targets)[0], true, atol=0.1)
