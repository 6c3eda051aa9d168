import pickle
from copy import deepcopy

import numpy as np
import pytest
from Orange.classification import KNNLearner, LogisticRegressionLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table
from Orange.evaluation import CA, CrossValidation
from Orange.modelling import TreeLearner
from Orange.preprocess import Normalize, Preprocess
from Orange.regression import LinearRegressionLearner
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from orangecontrib.funcboost.adapters import learners as ours
from orangecontrib.funcboost.adapters.foreign import OrangeBase
from orangecontrib.funcboost.adapters.tables import Layout, Mismatch
from orangecontrib.funcboost.core import KernelNeighbors

LEARNERS = [
    ours.DistanceDiscriminantLearner(),
    ours.KernelNeighborsLearner(),
    ours.DepthClassifierLearner(),
    ours.FunctionalAdaBoostLearner(n_rounds=5),
    ours.NeighborBoostLearner(n_rounds=5),
    ours.FunctionalLogitBoostLearner(n_rounds=10),
]
every_learner = pytest.mark.parametrize("learner", LEARNERS, ids=str)


def accuracy(model, table):
    return np.mean(model(table) == table.Y)


@every_learner
def test_learners_give_what_the_core_gives(learner, curve_table):
    grid = np.linspace(0, 3, 20) ** 2
    train, test = curve_table(grid), curve_table(grid, seed=1)
    train = Table.from_numpy(train.domain, train.X, train.Y, W=np.linspace(1, 3, 40))
    train = train.add_column(StringVariable("patient"), [f"p{i // 4}" for i in range(40)], True)
    core = learner.make_estimator(grid=grid.round(6))
    core.fit(train.X, train.Y, train.W, np.arange(40) // 4)
    np.testing.assert_allclose(learner(train).predict_proba(test), core.predict_proba(test.X))


@every_learner
def test_models_resample_channels_or_name_the_mismatch(learner, curve_table):
    model = learner(curve_table(channels=["a", "b"]))
    assert accuracy(model, curve_table(np.linspace(-1, 11, 77), channels=["a", "b"], seed=1)) > 0.8
    with pytest.raises(Mismatch, match="0 to 5"):
        model(curve_table(np.linspace(0, 5, 30), channels=["a", "b"]))
    with pytest.raises(Mismatch, match="no curves"):
        model(Table("iris").transform(Domain(Table("iris").domain.attributes)))


@every_learner
def test_missing_labels_an_absent_class_gaps_and_no_rows(learner, curve_table):
    plain = curve_table()
    X, y = plain.X.copy(), 2 * plain.Y
    X[0], X[1, 3:9], y[2] = np.nan, np.nan, np.nan
    domain = Domain(plain.domain.attributes, DiscreteVariable("c", tuple("xyz")))
    table = Table.from_numpy(domain, X, y)
    model = learner(table)
    chances = model.predict_proba(table)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert not chances[:, 1].any()
    assert model.predict_proba(table[:0]).shape == (0, 3)


@every_learner
def test_saved_models_hold_no_patients_or_paths(learner, curve_table):
    table = curve_table()
    names = tuple(f"Secret {i}" for i in range(10))
    table = table.add_column(DiscreteVariable("Patient", names), np.arange(40) % 10)
    table = table.add_column(StringVariable("file"), ["/home/Secret"] * 40, True)
    table.name = "Secret"
    model = learner(table)
    model.instances = model.original_data = table
    saved = pickle.dumps(model)
    assert b"Secret" not in saved
    np.testing.assert_allclose(pickle.loads(saved).predict_proba(table), model.predict_proba(table))


@every_learner
def test_learners_can_be_copied_and_rebuilt_from_their_params(learner):
    assert repr(type(learner)(**learner.params)) == repr(deepcopy(learner)) == repr(learner)


def test_other_columns_are_left_out_with_a_warning(curve_table):
    table, learner = curve_table(), ours.KernelNeighborsLearner()
    with pytest.warns(UserWarning, match="left out: fat"):
        model = learner(table.add_column(ContinuousVariable("fat"), table.Y * 1e3))
    np.testing.assert_equal(model.predict_proba(table), learner(table).predict_proba(table))


def test_sparse_tables_single_rows_and_arrays(curve_table):
    table = curve_table()
    model = ours.DepthClassifierLearner()(table.to_sparse())
    expected = ours.DepthClassifierLearner()(table)(table)
    assert model(table[3]) == expected[3]
    for given in table.to_sparse(), table.X, sparse.csr_matrix(table.X):
        np.testing.assert_equal(model(given), expected)


def test_unfit_targets_are_named(curve_table):
    table, learner = curve_table(), ours.KernelNeighborsLearner()
    points = table.domain.attributes
    for class_vars, message in [([], "no class"), (points[:1], "numeric")]:
        with pytest.raises(ValueError, match=message):
            learner(table.transform(Domain(points[1:], class_vars)))
    with pytest.raises(ValueError, match="no rows"):
        learner(table[:0])


def test_a_preprocessor_is_fitted_on_the_training_rows_and_applied_to_new_ones(curve_table):
    train, test = curve_table(), curve_table(seed=1)
    mean, spread = train.X.mean(axis=0), train.X.std(axis=0)
    core = KernelNeighbors(grid=Layout.of(train.domain).grid)
    core.fit((train.X - mean) / spread, train.Y)
    model = ours.KernelNeighborsLearner(preprocessors=Normalize())(train)
    expected = core.predict_proba((test.X - mean) / spread)
    np.testing.assert_allclose(model.predict_proba(test), expected, atol=1e-4)


@pytest.mark.parametrize("booster", [ours.FunctionalAdaBoostLearner, ours.NeighborBoostLearner])
@pytest.mark.parametrize(
    "base", [*LEARNERS[:3], TreeLearner(), KNNLearner(), LogisticRegressionLearner()], ids=str
)
def test_any_learner_can_be_boosted(booster, base, curve_table):
    model = pickle.loads(pickle.dumps(booster(estimator=base, n_rounds=6)(curve_table())))
    assert accuracy(model, curve_table(seed=1)) > 0.8


def test_weights_reach_a_base_that_normalizes(curve_table):
    table, weights = curve_table(), np.linspace(0.1, 2, 40) ** 3
    base = OrangeBase(LogisticRegressionLearner(preprocessors=Normalize()))
    scaled = (table.X - table.X.mean(axis=0)) / table.X.std(axis=0)
    expected = LogisticRegression().fit(scaled, table.Y, weights).predict_proba(scaled)
    base.fit(table.X, table.Y, weights)
    np.testing.assert_allclose(base.predict_proba(table.X), expected, atol=1e-3)


def test_a_regression_learner_is_refused_as_the_base(curve_table):
    with pytest.raises(ValueError, match="does not predict classes"):
        ours.NeighborBoostLearner(estimator=LinearRegressionLearner())(curve_table())


@pytest.mark.parametrize("base", [KNNLearner, ours.KernelNeighborsLearner])
def test_the_base_keeps_its_preprocessors(base, curve_table):
    class Refuse(Preprocess):
        def __call__(self, data):
            raise ValueError("was applied")

    with pytest.raises(ValueError, match="was applied"):
        ours.FunctionalAdaBoostLearner(estimator=base(preprocessors=Refuse()))(curve_table())


def test_columns_beside_the_curve_count_only_on_request(curve_table):
    table = curve_table(rows=80)
    labels = np.random.default_rng(1).integers(2, size=80)  # unrelated to the curves
    table = Table.from_numpy(table.domain, table.X, labels)
    with_age = table.add_column(ContinuousVariable("age"), 40 + 20 * labels, to_metas=True)
    asked = ours.FunctionalLogitBoostLearner(extra=["age"], n_rounds=20)
    unasked = ours.FunctionalLogitBoostLearner(n_rounds=20)
    used, unused = CA(CrossValidation(k=2)(with_age, [asked, unasked], suppresses_exceptions=False))
    assert used > 0.9 > 0.7 > unused
    with pytest.raises(Mismatch, match="age"):
        asked(with_age)(table)
    with pytest.raises(ValueError, match="age"):
        asked(table)
