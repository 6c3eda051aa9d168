"""Spectra from Orange-Spectroscopy go straight into our learners. Skipped where it is absent."""

import pickle

import numpy as np
import pytest
from Orange.data import Domain, Table

from orangecontrib.funcboost.adapters.learners import KernelNeighborsLearner
from orangecontrib.funcboost.adapters.tables import Layout, Mismatch

steps = pytest.importorskip("orangecontrib.spectroscopy.preprocess")
getx = pytest.importorskip("orangecontrib.spectroscopy.data").getx


@pytest.fixture(scope="module")
def collagen():
    return Table("collagen")[::3]


def test_it_reads_our_grid(curve_table):
    np.testing.assert_allclose(getx(curve_table([1, 2.5, 7])), [1, 2.5, 7])


@pytest.mark.parametrize(
    "step",
    [
        steps.Cut(lowlim=1000, highlim=1700),
        steps.SavitzkyGolayFiltering(window=9, deriv=2),
        steps.Normalize(),
        steps.RubberbandBaseline(),
        steps.Interpolate(np.linspace(1000, 1700, 90)),
    ],
    ids=lambda step: type(step).__name__,
)
def test_a_model_applies_its_preprocessing_to_raw_spectra(step, collagen):
    train, test = collagen[::2], collagen[1::2]
    model = pickle.loads(pickle.dumps(KernelNeighborsLearner()(step(train))))
    assert np.mean(model(test) == test.Y) > 0.85
    np.testing.assert_allclose(
        model.predict_proba(test), model.predict_proba(step(test)), atol=1e-6
    )

    grid = Layout.of(test.domain).grid
    finer = np.union1d(grid, (grid[1:] + grid[:-1]) / 2)
    remeasured = steps.Interpolate(finer)(test)
    domain = remeasured.domain
    raw = Domain([var.copy(None) for var in domain.attributes], domain.class_vars)
    remeasured = Table.from_numpy(raw, remeasured.X, remeasured.Y)
    np.testing.assert_equal(model(remeasured), model(test))
    with pytest.raises(Mismatch, match="does not cover"):
        model(steps.Cut(lowlim=1200, highlim=1500)(test))
