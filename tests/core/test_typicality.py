"""Models of curves know a curve that is unlike those they learned from."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from orangecontrib.funcboost.core import (
    AdaBoost,
    DepthClassifier,
    DistanceDiscriminant,
    KernelNeighbors,
    LogitBoost,
    brownian_bridges,
    read_curves,
)
from orangecontrib.funcboost.core.validation.auc import auc

MODELS = [DistanceDiscriminant, KernelNeighbors, DepthClassifier, AdaBoost, LogitBoost]


@pytest.mark.parametrize("rows", [30, 600])
def test_ordinary_curves_get_p_values_that_hold(rows):
    X, y = brownian_bridges(rows + 2000, points=40)
    model = DistanceDiscriminant().fit(X[:rows], y[:rows])
    p_values = model.typicality(X[rows:])
    assert np.mean(p_values < 0.05) < 0.07
    assert 0.4 < np.mean(p_values) < 0.65
    assert (model.trust(X[rows:]) == 1).all()


def test_a_patients_own_repeats_do_not_make_new_patients_look_unusual():
    X, y = brownian_bridges(540, points=40)
    patients = np.repeat(np.arange(40), 4)
    repeats = X[patients] + np.random.default_rng(0).normal(0, 1e-3, (160, 40))
    model = DistanceDiscriminant().fit(repeats, y[patients], groups=patients)
    assert np.mean(model.typicality(X[40:]) < 0.05) < 0.07
    assert (model.trust(X[40:]) == 1).all()


def test_a_class_left_out_of_training_is_unusual(public_data):
    curves = read_curves(public_data / "curves" / "phoneme.csv")
    X, y = curves.values, curves.labels
    known = (y != y[0]) & (np.arange(len(y)) % 2 == 0)
    p_values = DistanceDiscriminant().fit(X[known], y[known]).typicality(X[1::2])
    assert auc(-p_values, y[1::2] == y[0]) > 0.8


@pytest.mark.parametrize("make", MODELS)
def test_a_soil_is_no_oil(make, public_data):
    oils, soils = (read_curves(public_data / "curves" / f"{n}.csv") for n in ("mayonnaise", "soil"))
    strange = np.array([np.interp(oils.grid, soils.grid, soil) for soil in soils.values[::20]])
    model = make(grid=oils.grid).fit(oils.values[::3], oils.labels[::3])
    shares = [np.mean(oils.labels[::3] == name) for name in model.classes_]
    assert_allclose(model.predict_proba(strange), np.tile(shares, (len(strange), 1)))
    assert model.typicality(strange).max() < 0.02


def test_a_rare_kind_of_training_curve_is_not_strange():
    X, y = brownian_bridges(3000, points=20)
    X[[5, 1001, 2007]] += 500
    assert (DistanceDiscriminant().fit(X, y).trust(X[[5, 1001, 2007]] + 0.1) == 1).all()


def test_a_saved_model_gives_the_same_p_values_and_none_for_an_empty_curve():
    X, y = brownian_bridges(60, points=20)
    model = DistanceDiscriminant().fit(X[:40], y[:40])
    X[-1] = np.nan
    p_values = pickle.loads(pickle.dumps(model)).typicality(X[40:])
    assert_array_equal(p_values, model.typicality(X[40:]))
    assert np.isnan(p_values).tolist() == [False] * 19 + [True]
