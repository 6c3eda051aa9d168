"""AdaBoost and neighbor boosting."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from orangecontrib.funcboost.core import (
    AdaBoost,
    DepthClassifier,
    DistanceDiscriminant,
    KernelNeighbors,
    NeighborBoost,
)
from orangecontrib.funcboost.core.curves.simulate import brownian_bridges
from orangecontrib.funcboost.core.rows import LabelledRows
from orangecontrib.funcboost.core.validation.stopping import choose, held_out_masks

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

LEARNERS = [DistanceDiscriminant, KernelNeighbors, DepthClassifier]
TEXTBOOK = {"use_views": False, "early_stopping": False}
each_booster = pytest.mark.parametrize("booster", [AdaBoost, NeighborBoost])
each_learner = pytest.mark.parametrize("learner", LEARNERS)


def shifted(rows, classes=2, apart=1.0, points=6, seed=0):
    y = np.arange(rows) % classes
    return np.random.default_rng(seed).normal(size=(rows, points)) + apart * y[:, None], y


def hidden_bump(rows, seed):
    """The classes differ on a short quiet stretch, and loud noise fills the rest."""
    curves, y = shifted(rows, apart=0, points=48, seed=seed)
    curves[:, 16:32] *= 0.02
    curves[:, 22:26] += 0.1 * y[:, None]
    return curves, y


def assert_probabilities(model, curves):
    chances = model.predict_proba(curves)
    assert (chances >= 0).all()
    assert_allclose(chances.sum(axis=1), 1)


@pytest.mark.parametrize("classes, step", [(2, 1.0), (3, 1.0), (4, 0.5)])
@pytest.mark.filterwarnings("ignore:.*algorithm.*:FutureWarning")
def test_textbook_adaboost_is_scikit_learns(classes, step):
    (X, y), (new, _) = shifted(200, classes), shifted(300, classes, seed=1)
    weights = np.random.default_rng(0).uniform(1, 2, 200)
    stump = DecisionTreeClassifier(max_depth=1)
    theirs = AdaBoostClassifier(stump, n_estimators=20, learning_rate=step, random_state=0)
    if "algorithm" in theirs.get_params():  # the default was another until scikit-learn 1.6
        theirs.set_params(algorithm="SAMME")
    theirs.fit(X, y, weights)
    ours = AdaBoost(stump, n_rounds=20, learning_rate=step, **TEXTBOOK).fit(X, y, weights)
    assert_allclose(ours.votes_, theirs.estimator_weights_)
    assert_allclose(1 - ours.history_.training, list(theirs.staged_score(X, y, weights)))
    assert_array_equal(ours.predict(new), theirs.predict(new))


def test_neighbor_boosting_steps_as_documented():
    X, y = shifted(40)
    seen = []

    class Stump(DecisionTreeClassifier):
        def fit(self, X, y, sample_weight=None):
            seen.append(np.ones(len(y)) if sample_weight is None else sample_weight)
            return super().fit(X, y, sample_weight)

    model = NeighborBoost(Stump(max_depth=1), n_rounds=5, learning_rate=0.5, **TEXTBOOK).fit(X, y)
    apart = np.sqrt(np.trapezoid((X[:, None] - X) ** 2)) + np.diag(np.full(40, np.inf))
    scores = np.zeros(40)
    for weights, rule, vote in zip(seen, model.rules_, model.votes_, strict=False):
        assert_allclose(weights, expit(scores) / expit(scores).mean(), rtol=1e-5)
        wrong = np.flatnonzero(rule.scores(model._sample(X)[0]).argmax(axis=0) != y)
        assert vote == pytest.approx(np.log(40 / len(wrong) - 1))
        distances = np.maximum(apart / np.median(apart[wrong].min(axis=1)), 1)
        proposals = {q: [0.5] for q in wrong}
        for q in wrong:
            for i in np.lexsort([apart[q], -expit(scores) / distances[q]])[:5]:
                proposals.setdefault(i, []).append(
                    (0.5 if y[i] == y[q] else -0.5) / distances[q, i]
                )
        for i, steps in proposals.items():
            scores[i] += max(steps)
    assert len(model.rules_) == 5


@each_booster
@each_learner
def test_boosting_finds_a_stretch_that_the_learner_misses(booster, learner):
    train, test = hidden_bump(60, seed=0), hidden_bump(200, seed=1)
    assert learner().fit(*train).score(*test) < 0.7
    assert booster(learner(), n_rounds=20).fit(*train).score(*test) > 0.9


@each_booster
@each_learner
def test_patients_give_nothing_away(booster, learner):
    """Each patient has near copies of one curve, and a class that has nothing to do with it."""
    X, y = shifted(60, apart=0, points=20)
    patients = np.repeat(np.arange(60), 4)
    X, y = X[patients] + shifted(240, apart=0, points=20, seed=1)[0] / 100, y[patients]
    history = booster(learner(), n_rounds=8).fit(X, y, groups=patients).history_
    assert min(*history.held_out, history.unboosted) > 0.3
    if learner is KernelNeighbors:
        assert history.training[0] > 0.2
        assert booster(learner(), n_rounds=8).fit(X, y).history_.held_out[-1] < 0.05


@pytest.mark.parametrize("rows, patients", [(12, 2), (40, 7), (3000, 12), (3000, 900)])
def test_no_inner_fold_splits_a_patient(rows, patients):
    rng = np.random.default_rng(0)
    owners = np.arange(rows) % patients
    labelled = LabelledRows(np.arange(rows), rng.integers(3, size=rows), np.ones(rows), owners, 3)
    masks = list(held_out_masks(labelled.codes, owners, seed=0))
    assert masks and np.sum(masks, axis=0).max() == 1
    assert all(set(owners[held]).isdisjoint(owners[~held]) for held in masks)


@each_booster
def test_a_class_seen_only_in_the_held_out_fold_is_still_learned(booster):
    X, y = shifted(1600, apart=5)
    X[0], y[0] = -20, 2
    model = booster(KernelNeighbors(0), n_rounds=3).fit(X, y)
    assert model.predict(X[:1]) == [2]


def test_only_a_clear_gain_cuts_the_rounds():
    rows = np.arange(100)
    last = 1.0 * (rows < 30)
    assert choose(np.array([rows > 72, last]), np.ones(100), rows) == 1
    assert choose(np.array([rows < 10, last]), np.ones(100), rows) == 0


@each_booster
def test_the_learner_alone_is_kept_where_rounds_do_worse(booster):
    X, y = shifted(120, apart=0.6, points=100)
    model = booster(KernelNeighbors(0), n_rounds=1, n_views=1).fit(X, y)
    assert model.history_.kept == 0 and "alone did better" in model.summary()["Why"]
    assert_allclose(model.predict_proba(X), KernelNeighbors(0).fit(X, y).predict_proba(X))


@each_booster
def test_thousands_of_rounds_at_a_high_step(booster):
    X, y = shifted(30, apart=0.5)
    settings = {"n_rounds": 2000, "n_views": 1, "learning_rate": 10, "early_stopping": False}
    model = booster(DistanceDiscriminant(), **settings).fit(X, y)
    assert np.isfinite(model.votes_).all()
    assert_probabilities(model, X)


@each_booster
@pytest.mark.parametrize("use_views", [True, False])
@pytest.mark.parametrize(
    "base",
    [
        DecisionTreeClassifier(),
        KNeighborsClassifier(3),
        RidgeClassifier(),
        make_pipeline(StandardScaler(), RidgeClassifier()),
    ],
    ids=["perfect", "no weights", "no probabilities", "pipeline"],
)
def test_other_bases(booster, base, use_views):
    (X, y), (new, truth) = shifted(40, apart=2), shifted(100, apart=2, seed=1)
    model = booster(base, n_rounds=5, use_views=use_views)
    chances = model.fit(X, y).predict_proba(new)
    assert_probabilities(model, new)
    assert model.score(new, truth) > 0.8
    assert_array_equal(model.fit(X, y).predict_proba(new), chances)


@each_booster
def test_a_useless_base_ends_at_once_and_says_why(booster):
    X, y = shifted(40)
    model = booster(DummyClassifier(), n_rounds=10_000).fit(X, y)
    assert "Round 1 was no better than chance" in model.summary()["Why"]
    assert_allclose(model.predict_proba(X), 0.5)
    assert_allclose(model.hardness(X, y), y)


@each_booster
def test_the_grid_may_be_given_to_the_base(booster):
    (X, y), grid = shifted(30), np.geomspace(1, 100, 6)
    outer = booster(KernelNeighbors(), n_rounds=5, grid=grid).fit(X, y).predict_proba(X)
    inner = booster(KernelNeighbors(grid=grid), n_rounds=5).fit(X, y).predict_proba(X)
    assert_array_equal(inner, outer)
    assert not np.allclose(booster(n_rounds=5).fit(X, y).predict_proba(X), outer)


def test_rounds_keep_to_the_derivative_of_the_base():
    model = AdaBoost(DepthClassifier(derivative=1), n_rounds=10).fit(*hidden_bump(30, seed=0))
    assert {view.order for rule in model.rules_ for view in rule.views} == {1}


@each_booster
@each_learner
def test_a_mislabelled_curve_is_the_hardest(booster, learner):
    X, y = shifted(40, apart=4)
    y[7] = 0
    assert booster(learner(), n_rounds=10).fit(X, y).hardness(X, y).argmax() == 7


def test_a_fit_can_be_cancelled():
    def cancel(done):
        if done > 0.001:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        AdaBoost(n_rounds=10_000).fit(*shifted(40), progress=cancel)


@each_learner
def test_no_matrix_of_all_pairs_is_held(learner):
    X, y = brownian_bridges(6000, points=10)
    tracemalloc.start()
    for model in learner(), NeighborBoost(learner(), n_rounds=3):
        assert model.fit(X, y).score(X, y) > 0.7
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(X) ** 2  # a byte a pair
