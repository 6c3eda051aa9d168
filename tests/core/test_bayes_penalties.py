"""The closed forms against optimisers, and the plain model against scikit-learn's."""

from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import BernoulliNB, MultinomialNB

from orangecontrib.funcboost.core import RegularizedNB

FAMILIES = ["poisson", "normal", "bernoulli"]


def sample(family, classes=2, features=5):
    rng = np.random.default_rng(1)
    y = np.repeat(np.arange(classes), [60, 35, 45][:classes])
    theta = rng.normal(0, 0.5, (classes, features))[y]
    if family == "poisson":
        return rng.poisson(np.exp(theta + 1) * rng.uniform(0.5, 2, (len(y), 1))), y
    if family == "normal":
        return rng.normal(theta) * np.arange(1, features + 1) + 7, y
    return (rng.random(theta.shape) < expit(2 * theta)).astype(int), y


def raw(family, **settings):
    plain = {"gamma": 0, "reference": 0, "smoothing": 0, "calibrate": False}
    return RegularizedNB(family, **plain | settings)


def spread(family, X, y):
    if family != "normal":
        return np.ones(X.shape[1])
    return np.sqrt(sum(X[y == c].var(axis=0) * np.mean(y == c) for c in np.unique(y)))


def optimum(family, X, y, disease, feature, threshold):
    """The standardised weight that a general optimiser finds, and its objective."""
    rows = (y == 0) | (y == disease)
    x, ill = (X / spread(family, X, y))[rows, feature], y[rows] == disease
    exposure = X.sum(axis=1)[rows] / X.sum(axis=1).mean()

    def loss(point):
        base, up, down = point
        theta = base + (up - down) * ill
        if family == "poisson":
            likelihood = stats.poisson.logpmf(x, exposure * np.exp(theta))
        elif family == "normal":
            likelihood = stats.norm.logpdf(x, theta)
        else:
            likelihood = stats.bernoulli.logpmf(x, expit(theta))
        return threshold * (up + down) - likelihood.sum()

    bounds = [(-10, 10), (0, 10), (0, 10)]
    best = minimize(loss, np.zeros(3), bounds=bounds, method="L-BFGS-B", tol=1e-13)
    return best.x[1] - best.x[2], -best.fun


def gain(family, X, y, disease, feature, threshold=0):
    free, pooled = (optimum(family, X, y, disease, feature, t)[1] for t in (threshold, 1e3))
    return free - pooled


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("penalty", "tau"), [("none", 0), ("l1", 2), ("l1", 7)])
def test_l1_matches_an_optimiser(family, penalty, tau):
    X, y = sample(family)
    weights = raw(family, penalty=penalty, tau=tau).fit(X, y).coef_[0] * spread(family, X, y)
    expected = np.array([optimum(family, X, y, 1, j, tau)[0] for j in range(5)])
    assert_allclose(weights, expected, atol=1e-4)
    assert ((weights == 0) == (abs(expected) < 1e-7)).all()


@pytest.mark.parametrize("family", FAMILIES)
def test_l0_keeps_the_features_that_gain_most(family):
    X, y = sample(family)
    gains = np.array([gain(family, X, y, 1, j) for j in range(5)])
    full = raw(family, penalty="none").fit(X, y).coef_[0]
    tau = np.sort(gains)[2:4].mean()
    for settings in ({"tau": tau}, {"n_features": 2}):
        weights = raw(family, penalty="l0", **settings).fit(X, y).coef_[0]
        assert_allclose(weights, full * (gains > tau))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("penalty", "tau"), [("none", 0), ("l1", 1), ("l0", 0.5)])
def test_no_disease_can_improve_on_the_multiclass_fit(family, penalty, tau):
    X, y = sample(family, classes=3, features=3)
    weights = raw(family, penalty=penalty, tau=tau, gamma=3).fit(X, y).coef_ * spread(family, X, y)
    assert not np.allclose(
        weights, raw(family, penalty=penalty, tau=tau).fit(X, y).coef_ * spread(family, X, y)
    )
    for row, j in product(range(2), range(3)):
        threshold = 3 * abs(weights[1 - row, j]) + tau * (penalty == "l1")
        expected = optimum(family, X, y, row + 1, j, threshold)[0]
        if penalty == "l0" and gain(family, X, y, row + 1, j, threshold) <= tau:
            expected = 0
        assert weights[row, j] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("family", "peer"), [("poisson", MultinomialNB), ("bernoulli", BernoulliNB)]
)
@pytest.mark.parametrize("smoothing", [0.3, 1])
def test_the_plain_model_is_scikit_learns(family, peer, smoothing):
    X, y = sample(family, classes=3)
    weights = np.random.default_rng(0).uniform(0, 2, len(y))
    ours = raw(family, penalty="none", smoothing=smoothing).fit(X, y, weights)
    theirs = peer(alpha=smoothing).fit(X, y, weights)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-10)


def test_one_normal_feature_gives_the_linear_discriminant():
    X, y = sample("normal", classes=3, features=1)
    theirs = LinearDiscriminantAnalysis(solver="lsqr").fit(X, y).predict_proba(X)
    assert_allclose(raw("normal", penalty="none").fit(X, y).predict_proba(X), theirs, atol=1e-10)
