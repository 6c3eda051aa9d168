import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn.base import clone

from orangecontrib.funcboost.core import (
    AdaBoost,
    DistanceDiscriminant,
    L2Boost,
    LogitBoost,
    NeighborBoost,
)
from orangecontrib.funcboost.core.boosting.explain import (
    contributions,
    importance,
    similar,
    stretches,
)
from orangecontrib.funcboost.core.boosting.held_out import held_out_importance
from orangecontrib.funcboost.core.files.samples import read_sample

BOOSTERS = [LogitBoost(), AdaBoost(), NeighborBoost(DistanceDiscriminant())]
GRID = np.arange(100)


def differing_in_a_tenth(start, rows=400, classes=2):
    """Simulated: smooth noise everywhere, and a bump by class from `start` to `start + 10`."""
    rng, y = np.random.default_rng(start), np.arange(rows) % classes
    X = rng.normal(size=(rows, 8)) @ np.sin(np.outer(np.arange(1, 9), GRID) / 30) / 2
    X[:, start : start + 10] += np.outer(y, np.hanning(10))
    return X + rng.normal(0, 0.2, X.shape), y


@pytest.mark.parametrize("start", [5, 80])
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


def test_each_diagnosis_has_its_own_stretch_and_adds_up_to_its_log_odds():
    X, first = differing_in_a_tenth(10, rows=160)
    Y = np.column_stack([first, np.arange(160) // 2 % 2])
    X[:, 70:80] += np.outer(Y[:, 1], np.hanning(10))
    model = LogitBoost().fit(X, Y)
    for index, place in enumerate([15, 75]):
        leading = held_out_importance(model, X, Y, class_index=index).stretches[0]
        assert leading.start <= place <= leading.stop < leading.start + 30
        expected = logit(model.predict_proba(X[:1])[0, index])
        assert contributions(model, X[0], index).score == pytest.approx(expected, abs=1e-3)


def test_a_quantity_adds_up_from_the_curve_and_from_columns_of_numbers_and_text():
    X, level = differing_in_a_tenth(45, rows=150, classes=3)
    sex = np.random.default_rng(0).choice(["f", "m"], 150)
    extra, y = pd.DataFrame({"noise": X[::-1, 0], "sex": sex}), 10 + level + (sex == "m") / 2
    model = L2Boost().fit(X, y, extra=extra)
    for row, expected in enumerate(model.predict(X[:3], extra=extra[:3])):
        parts = contributions(model, X[row], extra=extra.iloc[row])
        assert parts.places.sum() + parts.extra.sum() + parts.base == pytest.approx(expected)
    found = held_out_importance(model, X, y, extra=extra)
    assert found.stretches[0].start <= 50 <= found.stretches[0].stop
    assert found.extra[1] > 0.03 > found.extra[0]


def test_similar_curves_are_alike_where_it_matters():
    X, y = differing_in_a_tenth(45, rows=200)
    weights = importance(LogitBoost().fit(X, y), X, y)
    nearest = np.array([similar(curve, X[:, None], GRID, weights) for curve in X[:10, None]])
    assert (nearest[:, 0] == np.arange(10)).all()
    assert (y[nearest] == y[:10, None]).mean() > 0.8


@pytest.mark.parametrize("seed", range(5))
def test_the_leading_stretch_of_tecator_is_the_fat_band(seed):
    curves = read_sample("tecator")
    model = LogitBoost(grid=curves.grid, random_state=seed).fit(curves.values, curves.labels)
    first = held_out_importance(model, curves.values, curves.labels).stretches[0]
    assert first.start <= 930 <= first.stop and first.found == first.folds


def test_growth_tells_sex_in_adolescence():
    curves = read_sample("growth")
    model = LogitBoost(grid=curves.grid).fit(curves.values, curves.labels)
    first = held_out_importance(model, curves.values, curves.labels).stretches[0]
    assert first.start >= 10 and first.stop >= 15


def test_coin_tosses_for_repeated_patients_seldom_get_stretches():
    rng, patients, found = np.random.default_rng(0), np.arange(60) // 3, []
    for _ in range(20):
        X = rng.normal(size=(20, 20)).cumsum(axis=1)[patients] + rng.normal(0, 0.1, (60, 20))
        y = rng.permutation(20)[patients] % 2
        model = LogitBoost(n_views=4, quick=True).fit(X, y, groups=patients)
        found.append(bool(held_out_importance(model, X, y, patients).stretches))
    assert sum(found) <= 2


def test_a_model_that_lives_on_a_column_gets_no_stretches():
    X, y = np.random.default_rng(0).normal(size=(100, 20)), np.arange(100) % 2
    age = 50 + 20 * y + np.random.default_rng(1).normal(0, 3, 100)
    found = held_out_importance(LogitBoost().fit(X, y, extra=age), X, y, extra=age)
    assert found.beats_chance and not found.stretches and found.extra[0] == pytest.approx(1)
