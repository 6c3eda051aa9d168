import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

from orangecontrib.funcboost.core import AdaBoost, DistanceDiscriminant, LogitBoost, NeighborBoost
from orangecontrib.funcboost.core.boosting.explain import (
    contributions,
    importance,
    similar,
    stretches,
)
from orangecontrib.funcboost.core.files.samples import read_sample

BOOSTERS = [LogitBoost(), AdaBoost(), NeighborBoost(DistanceDiscriminant())]
GRID = np.arange(100)


def differing_in_a_tenth(start, rows=400, classes=2):
    """Simulated: smooth noise everywhere, and a bump by class from `start` to `start + 10`."""
    rng, y = np.random.default_rng(start), np.arange(rows) % classes
    X = rng.normal(size=(rows, 8)) @ np.sin(np.outer(np.arange(1, 9), GRID) / 30) / 2
    X[:, start : start + 10] += np.outer(y, np.hanning(10))
    return X + rng.normal(0, 0.2, X.shape), y


@pytest.mark.parametrize("start", [5, 45, 80])
@pytest.mark.parametrize("booster", BOOSTERS, ids=repr)
def test_importance_peaks_where_the_classes_differ(booster, start):
    X, y = differing_in_a_tenth(start)
    model = clone(booster).fit(X[:150], y[:150])
    found = importance(model, X[:150], y[:150])
    assert found.sum() == pytest.approx(1)
    assert start <= found.sum(axis=(0, 1)).argmax() < start + 10

    def accuracy_without(blank):
        return model.score(np.where(blank, np.nan, X[150:]), y[150:])

    first = stretches(found, GRID)[0]
    named = (first.start <= GRID) & (first.stop >= GRID)
    others = [accuracy_without(np.roll(named, by)) for by in (30, 50, 70)]
    assert accuracy_without(named) < min(others) - 0.15


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("booster", BOOSTERS, ids=repr)
def test_contributions_add_up_to_the_score_behind_the_probabilities(booster, classes):
    X, y = differing_in_a_tenth(30, rows=63, classes=classes)
    model = clone(booster).fit(X[:60], y[:60])
    for curve, logs in zip(X[60:], np.log(model.predict_proba(X[60:])), strict=True):
        for index in range(classes):
            parts = contributions(model, curve, index)
            expected = logs[index] - np.delete(logs, index).mean()
            assert_allclose([parts.places.sum() + parts.base, parts.score], expected, atol=1e-3)


def test_a_column_beside_the_curve_gets_its_own_part():
    X, y = np.random.default_rng(0).normal(size=(100, 20)), np.arange(100) % 2
    age = 50 + 20 * y + np.random.default_rng(1).normal(0, 3, 100)
    model = LogitBoost().fit(X, y, extra=age)
    parts = contributions(model, X[1], 1, extra=[75])
    against, chance = model.predict_proba(X[1:2], extra=[75])[0]
    assert parts.score == pytest.approx(np.log(chance / against), abs=1e-3)
    assert parts.extra[0] > abs(parts.places.sum())


def test_similar_curves_are_alike_where_it_matters():
    X, y = differing_in_a_tenth(45, rows=200)
    model = LogitBoost().fit(X, y)
    nearest = np.array([similar(model, curve, X, importance(model, X, y)) for curve in X[:10]])
    assert (nearest[:, 0] == np.arange(10)).all()
    assert (y[nearest] == y[:10, None]).mean() > 0.8


@pytest.mark.parametrize("name, inside", [("tecator", 930), ("growth", 14)])
def test_it_names_the_fat_band_and_adolescence(name, inside):
    curves = read_sample(name)
    model = LogitBoost(grid=curves.grid).fit(curves.values, curves.labels)
    named = stretches(importance(model, curves.values, curves.labels), curves.grid)
    assert any(stretch.start <= inside <= stretch.stop for stretch in named[:2])
